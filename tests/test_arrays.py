"""The array path. benchmarks/accuracy.py, which CI runs, covers every output of every model."""

import tracemalloc

import numpy as np
import pytest
from support import CONTINUOUS, FINITE

import loghr_exact as lx

ROBUST = {"hist_mean": -0.4, "hist_sd": 0.1, "borrow_weight": 0.7, "vague_mean": 0, "vague_sd": 2, "trial_se": 0.2}


@pytest.mark.parametrize("model", FINITE + CONTINUOUS)
def test_the_validator_passes_the_array_path(cli, write, model):
    tier, outputs, rtol = ("all", "all", "1e-12") if model in FINITE else ("hard", "sd,prob_above", "1e-10")
    vectors = write(cli(f"vectors {model} --tier {tier}").out)
    results = write(cli(f"eval {model} --fast --format csv --outputs {outputs}", vectors).out, "results.csv")
    report = lx.validate(model, file=results, tier=tier, rtol=rtol)
    assert report.passed, str(report)


def test_broadcasting_with_boundary_values_and_rows_beyond_floats():
    precision, estimate = np.array([0, 1e-200, 25, 1e200, np.inf]), np.array([[-0.3], [0.5], [400.0]])
    names = ["mean", "upper", "borrow_prob", "tipping_weight", "critical_loghr"]
    found = lx.evaluate_arrays("commensurate", names, precision=precision, trial_loghr=estimate, **ROBUST)
    for row, column in np.ndindex(3, 5):
        exact = lx.evaluate("commensurate", names, precision=precision[column], trial_loghr=estimate[row, 0], **ROBUST)
        for name, value in exact.items():
            assert found[name][row, column] == pytest.approx(
                np.nan if value is None else value, rel=1e-12, abs=0, nan_ok=True
            )


def test_blocks_and_threads_keep_the_order_of_rows():
    estimate = np.random.default_rng(0).normal(0, 0.5, 200_001)
    found = lx.evaluate_arrays("commensurate", "prob_below", precision=25, trial_loghr=estimate, **ROBUST)["prob_below"]
    for row in (0, 65_535, 65_536, 200_000):
        exact = lx.evaluate("commensurate", "prob_below", precision=25, trial_loghr=estimate[row], **ROBUST)
        assert found[row] == pytest.approx(exact["prob_below"], rel=1e-12, abs=0)


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_data_frame_columns(library):
    frame = pytest.importorskip(library).DataFrame({"mean": [1, 3], "sd": [1.0, 2.0]})
    found = lx.evaluate_arrays("normal", "var", prior_mean=frame["mean"], prior_sd=frame["sd"])
    assert found["var"].tolist() == [1, 4]


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"prior_hr_lower": [[0.5, 0.6], [0.5, -1]]}, r"position \[1, 1\]: prior_hr_lower = -1"),
        ({"prior_level": np.r_[np.full(99_999, 0.9), np.nan]}, r"position \[99999\]: prior_level = nan"),
        ({"prior_hr_lower": [0.5, 0.6, 3]}, r"position \[2\]: prior_hr_lower = 3.0 must be below"),
        ({"prior_hr_lower": np.ma.array([0.5, 0.6], mask=[0, 1])}, r"position \[1\]"),
        ({"prior_hr_lower": [0.5, None]}, r"prior_hr_lower\[1\]"),
        ({"prior_hr_lower": [[0.5], [0.5, 0.6]]}, "prior_hr_lower is ragged"),
        ({"prior_hr_lower": [True]}, "real numbers"),
        ({"prior_hr_lower": [0.5, 0.6], "prior_level": [0.9] * 3}, "do not broadcast"),
    ],
)
def test_a_bad_element_is_named_with_its_position(change, words):
    with pytest.raises(ValueError, match=words):
        lx.evaluate_arrays(
            "elicit-interval", "mean", **{"prior_hr_lower": 0.5, "prior_hr_upper": 2, "prior_level": 0.9} | change
        )


def test_no_rows_give_empty_arrays():
    assert lx.evaluate_arrays("normal", "mean", prior_mean=np.empty((0, 2)), prior_sd=1)["mean"].shape == (0, 2)


def test_memory_beyond_the_result_stays_flat():
    def spare(rows):
        tracemalloc.start()
        estimate = np.linspace(-1, 1, rows)[:, None]
        found = lx.evaluate_arrays("commensurate", "mean", precision=np.arange(1, 1001), trial_loghr=estimate, **ROBUST)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return peak - found["mean"].nbytes

    assert spare(6000) < spare(1000) + 20e6


@pytest.mark.parametrize("model", ["commensurate", "commensurate-halfnormal"])
def test_a_row_does_not_depend_on_its_neighbours(model):
    own = {"precision": 0} if model == "commensurate" else {"link_scale": 0.5}
    inputs, names = ROBUST | own | {"trial_loghr": -0.6}, "mean,upper,borrow_prob,critical_loghr"
    together = lx.evaluate_arrays(model, names, **inputs | {"borrow_weight": [0, 0.5, 1]})
    for row, weight in enumerate([0, 0.5, 1]):
        alone = lx.evaluate(model, names, **inputs | {"borrow_weight": weight})
        assert {name: values[row] for name, values in together.items()} == pytest.approx(alone, rel=1e-12, abs=0)


def test_a_log_probability_next_to_one_is_not_rounding_noise():
    inputs = ROBUST | {"link_scale": 0.5, "trial_loghr": -1, "trial_se": 1e-4}
    assert lx.evaluate_arrays("commensurate-halfcauchy", "log_prob_below", **inputs)["log_prob_below"] == 0


def test_an_improper_row_is_refused():
    with pytest.raises(lx.UndefinedError, match=r"position \[1\].*improper"):
        lx.evaluate_arrays("commensurate", hist_mean=0, hist_sd=1, precision=[1, 0])


def test_series_must_have_the_same_index():
    pd = pytest.importorskip("pandas")
    means, sds = pd.Series([1.0, 2.0], ["a", "b"]), pd.Series([3.0, 4.0], ["b", "a"])
    with pytest.raises(lx.InputError, match="prior_mean and prior_sd have different indexes"):
        lx.evaluate_arrays("normal", prior_mean=means, prior_sd=sds)
    assert lx.evaluate_arrays("normal", prior_mean=means, prior_sd=sds[means.index])["sd"].tolist() == [4, 3]


def test_a_masked_value_is_never_used():
    masked, prior = np.ma.array([0.5, 0.6], mask=[0, 1]), lx.Normal(0, sd=1)
    ways_in = [prior.cdf, prior.ppf, lx.Design(prior, events=100).power]
    for function in [*ways_in, lambda x: lx.evaluate_arrays("normal", prior_mean=x, prior_sd=1)["mean"]]:
        for given in (masked, [masked, masked], np.ma.masked):
            with pytest.raises(lx.InputError, match="is masked"):
                function(given)
        assert function(np.ma.array([0.5, 0.6])).tolist() == function([0.5, 0.6]).tolist()


LOGRANK = {"trial_logrank_p": 0.05, "trial_events": 100}


@pytest.mark.parametrize("shape", [(4,), (200_000,), (400, 500)])
@pytest.mark.parametrize("between", [0, 0.5])
def test_a_bad_value_between_the_least_and_the_greatest_is_refused(shape, between):
    signs = np.resize([-1.0, 1.0], shape)
    signs.flat[-2] = between
    position = ", ".join(map(str, np.unravel_index(signs.size - 2, shape)))
    with pytest.raises(lx.InputError, match=rf"at position \[{position}\]: trial_sign = {between}"):
        lx.evaluate_arrays("no-borrowing", "mean", trial_sign=signs, **LOGRANK)


@pytest.mark.parametrize("bad", ["0", "0.5", "0.99999999999999999999", "-1.00000000000000000001"])
def test_every_way_in_refuses_the_same_values(cli, write, bad):
    signs = ["-1", "1"] * 1500
    signs[1234] = bad
    table = write("trial_sign,trial_logrank_p,trial_events,sd\n" + "".join(f"{sign},0.05,100,0.2\n" for sign in signs))
    for line in ("eval no-borrowing", "eval no-borrowing --fast", "validate no-borrowing"):
        run = cli(line, table)
        assert run.status == 2 and f"row 1236: trial_sign = {bad}: must be" in run.err
    assert cli(f"eval no-borrowing trial_logrank_p=0.05 trial_events=100 trial_sign=-1,{bad},1 --fast").status == 2
    with pytest.raises(lx.InputError, match="must be -1"):
        lx.evaluate_arrays("no-borrowing", "sd", trial_sign=signs, **LOGRANK)


@pytest.mark.parametrize("bad", ["1.5", "1.00000000000000000001"])
def test_a_look_is_a_whole_number_in_every_row(cli, write, bad):
    design = "no-borrowing trial_loghr=-0.3 trial_se=0.2 look_events_1=100 look_events_2=200"
    run = cli(f"eval {design} --outputs success --fast", write(f"trial_look\n0\n{bad}\n2\n"))
    assert run.status == 2 and f"row 3: trial_look = {bad}: must be" in run.err
