"""What `formula` prints as code, `prove` proves."""

import pytest

import loghr_exact as lx
from loghr_exact.audit import signs
from loghr_exact.cli.main import main
from loghr_exact.proving.counterexamples import Search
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


@pytest.fixture(scope="module")
def robust_map(tmp_path_factory):
    path = tmp_path_factory.mktemp("printed") / "map.R"
    names = ",".join({*MODELS["map-fixed"].example_inputs, "study_loghr_2", "study_se_2", *TRIAL, *ROBUST})
    assert main(["formula", "map-fixed", "--given", names, "--to", "r", "-o", str(path)]) == 0
    return path.read_text()


@pytest.mark.parametrize(
    ("more", "is_right"),
    [
        ("", True),
        ("var <- weight_1 * (var_1 + mean_1^2) + (1 - weight_1) * (var_2 + mean_2^2) - mean^2", True),
        ("var <- weight_1 * var_1 + weight_2 * var_2 + weight_1 * weight_2 * (mean_1 - mean_2)^2", True),
        ("var_1 <- var_1 * trial_loghr / trial_loghr\n{var}", False),
        ("var <- max(var, 1e-40)", False),
        ("mean <- mean + 1e-200\n{var}", False),
        ("mean_1 <- ifelse(trial_loghr > 1e6, 0, mean_1)\n{var}", False),
        ("weight_1 <- ifelse(borrow_weight == 1, 0, weight_1)\n{var}", False),
    ],
)
def test_a_long_formula_is_proved_in_stages_only_if_right(tmp_path, monkeypatch, robust_map, more, is_right):
    monkeypatch.setattr(Search, "_first", lambda *_, **__: None)
    if not is_right:  # Writing it out in full is slow, and is not what is tested here.
        monkeypatch.setattr(signs, "_MOST_PRODUCTS", 200_000)
    var = next(line for line in robust_map.splitlines() if line.startswith("var <-"))
    (tmp_path / "map.R").write_text(robust_map + more.format(var=var) + "\nsd <- sqrt(var)\n")
    report = lx.prove("map-fixed", tmp_path / "map.R", outputs="var,sd" if is_right else "var", overall_sd=2)
    assert report.passed == is_right, str(report)
