"""What `formula` prints as code, `prove` proves."""

import pytest

import loghr_exact as lx
from loghr_exact.cli.main import main
from loghr_exact.spec.models import MODELS

TRIAL, ROBUST = ["trial_loghr", "trial_se"], ["borrow_weight", "vague_mean", "vague_sd"]
LANGUAGES = [("r", "R"), ("sas", "sas"), ("python", "py")]
FINITE = [name for name, model in MODELS.items() if not model.hyperparameters]
CASES = [
    *((model, TRIAL, LANGUAGES[place % 3]) for place, model in enumerate(FINITE)),
    *(("normal", ["trial_events", "true_hr"], language) for language in LANGUAGES),
    ("commensurate", TRIAL + ROBUST, LANGUAGES[0]),
]


@pytest.mark.parametrize(("model", "given", "language"), CASES, ids=lambda x: x if isinstance(x, str) else x[-1])
def test_printed_code_is_proved(tmp_path, model, given, language):
    path, names = tmp_path / f"printed.{language[1]}", ",".join([*MODELS[model].example_inputs, *given])
    assert main(["formula", model, "--given", names, "--to", language[0], "-o", str(path)]) == 0
    report = lx.prove(model, path)
    assert report.passed, str(report)
