"""What several test files share: the reference cases, random inputs, and the comparison with the oracle."""

import json
import math
from decimal import Decimal
from pathlib import Path

import mpmath
import oracle
from hypothesis import strategies as st

import loghr_exact as lx
from loghr_exact.evaluation.exact import Case
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import applicable
from loghr_exact.validation.search import cases_of

ROOT = Path(__file__).parents[1]
EXAMPLES = ROOT / "examples"
DESIGN_FILE = ROOT / "tests" / "cases" / "designs.json"  # Its figures have 12 digits, and their own test.
PLAN_FILE = DESIGN_FILE.with_name("plans.json")  # Likewise, with about 10 digits.
CASE_FILES = [
    ROOT / "loghr_exact" / "audit" / "worked.json",
    *sorted({*DESIGN_FILE.parent.glob("*.json")} - {DESIGN_FILE, PLAN_FILE}),
]
CASES = [case for path in CASE_FILES for case in json.loads(path.read_text())]
FINITE = [name for name, model in MODELS.items() if not model.hyperparameters]
CONTINUOUS = [name for name in MODELS if name not in FINITE]

mp = mpmath.mp.clone()
mp.dps = 80


@st.composite
def analyses(draw, model, prior_only=True):
    """Legal inputs with spreads from 1e-4 to 990, on an overall scale from 1e-12 to 1 where the model allows."""
    inputs = draw(cases_of(MODELS[model]))
    if prior_only and model != "no-borrowing" and draw(st.integers(0, 3)) == 3:
        del inputs["trial_loghr"]
    if model in ("no-borrowing", "normal", "mixture"):
        scale = 10.0 ** draw(st.sampled_from([0, 0, -4, -12]))
        inputs |= {
            name: value * scale
            for name, value in inputs.items()
            if any(p in name for p in ("_mean", "_sd", "_se", "_loghr"))
        }
        inputs |= {"threshold_hr": 1.0, "true_hr": 1.0} if scale < 1 else {}
    return inputs


def outputs_of(model, inputs):
    return applicable(Case.read(model, inputs).layout)


def assert_matches_oracle(model, inputs, output, digits):
    """Within one unit of the last digit. A location near 0 is judged against its sd, as the oracle is."""
    try:
        expected = oracle.evaluate(model, inputs, [output.name], digits=digits + 3)[output.name]
    except oracle.Undefined:
        expected = "undefined"
    case = Case.read(model, inputs)
    try:
        found = case.value(output, digits)
    except lx.UndefinedError:
        found = "undefined"
    if not isinstance(found, Decimal) or expected is None or isinstance(expected, str):
        assert found == expected, output.name
    elif math.isinf(float(found)) and not found.is_finite():
        assert mp.mpf(expected) == float(found), output.name
    else:
        scale = max(abs(mp.mpf(expected)), case.settle(output.least_scale) * 1e-3 if output.least_scale else 0)
        assert abs(mp.mpf(str(found)) - mp.mpf(expected)) <= scale * mp.mpf(10) ** (1 - digits), output.name
