"""The recorder runs the unchanged engine, and its graph gives the engine's numbers."""

import pytest
from support import FINITE

import loghr_exact as lx
from loghr_exact.evaluation.exact import Case
from loghr_exact.recording.recorder import Recorder
from loghr_exact.spec.analysis import Analysis
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import applicable

SETTINGS = {"trial_loghr": "-0.25", "trial_se": "0.2", "true_hr": "0.7", "threshold_hr": "0.95", "success_prob": "0.9"}
ROBUST = {"borrow_weight": "0.7", "vague_mean": "0.1", "vague_sd": "2"}


@pytest.mark.parametrize("model", [*FINITE, "map", "power-beta"])
def test_a_replay_gives_the_value_of_every_output(model):
    inputs = MODELS[model].example_inputs | SETTINGS | (ROBUST if model != "no-borrowing" else {})
    layout, recorder = Case.read(model, inputs).layout, Recorder({name: float(x) for name, x in inputs.items()})
    analysis, true = Analysis(layout, recorder.inputs, recorder), lx.evaluate_arrays(model, "all", **inputs)
    for output in applicable(layout):
        if not (layout.continuous and output.name.startswith(("ess_elir", "shortest", "bias", "mse", "average"))):
            term = output.compute(analysis)
            value = float("nan") if term is None else float(term)
            assert value == pytest.approx(float(true[output.name]), rel=1e-9, abs=0, nan_ok=True), output.name
