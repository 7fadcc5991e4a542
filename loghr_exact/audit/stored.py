"""Values from a second implementation, which starts from prior × likelihood, and how a result is held to them."""

import json
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal, localcontext
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from ..spec.models import MODELS
from ..spec.selection import find_output

STORED_FILE = files(__package__) / "stored.json"
DECIMALS = Context(prec=60, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[])
"""The caller's own context may round coarsely, or trap."""
UNDEFINED = "undefined"
LOCATION_SCALE = Decimal("0.1")
"""About the sd of the cases. The error of a location nearer to 0 than this is judged against it."""

Number = Decimal | float | int | None


class StoredCase(NamedTuple):
    topic: str
    name: str
    model: str
    inputs: dict[str, str]
    values: dict[str, str | None]
    undefined: list[str]
    """The outputs that do not exist, such as the mean of a very heavy tail."""


def digits_of(model: str) -> int:
    """To how many the exact path is held."""
    return 15 if MODELS[model].hyperparameters else 30


def read_inputs(text: str) -> dict[str, str]:
    return dict(pair.split("=") for pair in text.split())


@cache
def stored_cases() -> dict[str, StoredCase]:
    cases = {}
    for case in json.loads(STORED_FILE.read_text(encoding="utf-8")):
        values = {name: text for name, text in case["values"].items() if text != UNDEFINED}
        undefined = [name for name in case["values"] if name not in values]
        inputs = read_inputs(case["inputs"])
        cases[case["name"]] = StoredCase(case["topic"], case["name"], case["model"], inputs, values, undefined)
    return cases


def agrees(found: Number, true: str | None, tolerance: float, scale: Decimal) -> bool:
    """Whether the error is within `tolerance` of the true value, or of `scale` if that is larger."""
    if found is None or true is None:
        return found is None and true is None
    with localcontext(DECIMALS):
        # What is too small for a double is 0.
        value, wanted = Decimal(found), Decimal(float(true) if isinstance(found, float) else true)
        if not (value.is_finite() and wanted.is_finite()):
            return value == wanted
        return abs(value - wanted) <= Decimal(tolerance) * max(abs(wanted), scale)


def differences(case: StoredCase, found: dict[str, Number], tolerance: float) -> list[str]:
    wrong = []
    for name, value in found.items():
        scale = LOCATION_SCALE if find_output(name).least_scale else Decimal(0)
        if not agrees(value, case.values[name], tolerance, scale):
            wrong.append(f"{name} is {value}, not {case.values[name]}")
    return wrong
