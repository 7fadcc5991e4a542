"""Hypothesis against the oracle, and against the laws that every model must keep."""

import math

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from support import CONTINUOUS, FINITE, analyses, assert_matches_oracle, outputs_of

import loghr_exact as lx
from loghr_exact.audit.stored import differences, stored_cases
from loghr_exact.errors import RangeError
from loghr_exact.evaluation.exact import Case, read_input
from loghr_exact.spec.inputs import INPUTS, split_index
from loghr_exact.spec.selection import find_output

means = st.floats(-5, 5)
spreads = st.floats(-6, 3).map(lambda power: 10**power)
normals = st.builds(lambda mean, sd: lx.Normal(mean, sd=sd), means, spreads)
estimates = st.builds(lambda mean, se: lx.Estimate(mean, se=se), means, spreads)
mixtures = st.builds(
    lambda one, two, weight: one.robustify(borrow_weight=weight, vague=two), normals, normals, st.floats(0, 1)
)


def _holdable(model, inputs, output):
    """Whether a Decimal can hold the value: its exponent has 18 digits at most."""
    case = Case.read(model, inputs)
    try:
        case.value(output, 50)
    except lx.UndefinedError:
        pass
    except RangeError:
        assert abs(case.value(output)) in (0, math.inf)
        return False
    return True


@pytest.mark.parametrize("model", FINITE)
@settings(max_examples=25)
@given(data=st.data())
def test_closed_forms_agree_with_the_oracle_to_50_digits(model, data):
    inputs = data.draw(analyses(model))
    outputs = outputs_of(model, inputs)
    searched = data.draw(
        st.sampled_from([output for output in outputs if output.searched and output.name != "ess_elir"])
    )
    for output in [searched, *(output for output in outputs if not output.searched)]:
        if output.name == "average_type_1_error" and inputs.get("trial_se", 0) > 10:
            continue  # The oracle takes minutes over it when the trial is thousands of times wider than the prior.
        if _holdable(model, inputs, output):
            assert_matches_oracle(model, inputs, output, 50)


@pytest.mark.parametrize("model", CONTINUOUS)
@settings(max_examples=8)
@given(data=st.data())
def test_continuous_priors_agree_with_the_oracle_to_20_digits(model, data):
    inputs = data.draw(analyses(model, prior_only=False))
    outputs = [output for output in outputs_of(model, inputs) if not output.searched]
    for output in data.draw(st.lists(st.sampled_from(outputs), min_size=2, max_size=2, unique=True)):
        if _holdable(model, inputs, output):
            assert_matches_oracle(model, inputs, output, 20)


LEFT_TO_THE_ARRAYS = [
    case for case in stored_cases().values() if case.topic == "arrays only" and "bias" not in case.values
]  # A bias over a continuum takes too long even here.


@pytest.mark.parametrize("case", LEFT_TO_THE_ARRAYS, ids=lambda case: case.name)
def test_the_exact_path_gives_what_the_audit_leaves_to_the_arrays(case):
    found = lx.evaluate(case.model, list(case.values), digits=15, **case.inputs)
    assert not differences(case, {output: found[output] for output in case.values}, 1e-14)


def _flipped(inputs):
    """The inputs with control over treatment. Limits change places, and a stated probability turns around."""
    flipped = {}
    for name, value in inputs.items():
        number, how = read_input(name, value), INPUTS[split_index(name)[0]].flip
        other = name.replace("lower", "upper") if "lower" in name else name.replace("upper", "lower")
        number = -number if how == "negate" else 1 / number if how == "invert" else number
        flipped[other] = 1 - number if name.startswith("prior_p_") else number
    return flipped


@pytest.mark.parametrize("model", FINITE + CONTINUOUS)
@settings(max_examples=5)
@given(data=st.data())
def test_each_output_flips_as_declared(model, data):
    inputs = data.draw(analyses(model, prior_only=False))
    one, other = Case.read(model, inputs), Case.read(model, _flipped(inputs))
    outputs = [output for output in outputs_of(model, inputs) if output.flipped is not None and not output.searched]
    for output in outputs if model in FINITE else data.draw(st.lists(st.sampled_from(outputs), min_size=6, max_size=6)):
        mirror = find_output(output.flipped.removeprefix("-").removeprefix("1/") or output.name)
        try:
            value = one.value(output)
        except lx.UndefinedError:
            with pytest.raises(lx.UndefinedError):
                other.value(mirror)
            continue
        seen = other.value(mirror)
        if output.flipped.startswith("1/"):
            assert not 1e-300 < value < 1e300 or value * seen == pytest.approx(1, rel=1e-15, abs=0)
        else:
            assert value == pytest.approx(
                -seen if output.flipped.startswith("-") else seen, rel=0 if model in FINITE else 5e-16, abs=0
            )


@given(normals, estimates)
def test_precision_runs_from_no_borrowing_to_pooling(history, trial):
    none, pooled = (lx.commensurate(history, precision=end).update(trial) for end in (0, math.inf))
    assert (none.mean(exact=True), none.var(exact=True)) == (trial.loghr(exact=True), trial.var(exact=True))
    assert pooled.var(exact=True) == history.update(trial).var(exact=True)
    for precision, limit in (("1e-200", none), ("1e200", pooled)):
        assert lx.commensurate(history, precision=precision).update(trial).var() == pytest.approx(
            limit.var(), rel=3e-16, abs=0
        )


@given(normals, estimates, spreads)
def test_the_historical_weight_rises_with_precision(history, trial, precision):
    low, high = (
        lx.commensurate(history, precision=p).hist_weight(trial, exact=True) for p in (precision, 2 * precision)
    )
    assert 0 < low < high < 1


@given(mixtures, estimates, estimates)
def test_updates_commute(prior, one, two):
    first, second = prior.update(one).update(two), prior.update(two).update(one)
    assert (first.weights(), first.std(), first.cdf(0)) == (second.weights(), second.std(), second.cdf(0))


@given(mixtures, st.floats(-60, -0.31))
def test_a_quantile_returns_its_probability(mixture, power):
    probability = 10**power
    assert mixture.cdf(mixture.ppf(probability, digits=60)) == probability
    assert mixture.sf(mixture.isf(probability, digits=60)) == probability


@given(mixtures, means, spreads)
def test_the_probability_of_benefit_falls_with_the_estimate(prior, estimate, se):
    low, high = (prior.update(lx.Estimate(y, se=se)).logcdf(0) for y in (estimate, estimate + se))
    assert high <= low


@given(spreads, st.floats(1.001, 100), st.floats(0.01, 0.999))
def test_an_elicited_prior_returns_its_interval(lower, ratio, level):
    assert lx.elicit_interval(lower, lower * ratio, level=level).hr.interval(level) == (lower, lower * ratio)


@given(normals, normals, estimates, st.floats(0.05, 0.99))
def test_the_tipping_weight_tips(informative, vague, trial, probability):
    weight = lx.tipping_weight(informative, trial, vague=vague, success_prob=probability)
    assume(weight is not None and 1e-6 < weight < 1 - 1e-6)
    weight = lx.tipping_weight(informative, trial, vague=vague, success_prob=probability, digits=50)
    assert informative.robustify(borrow_weight=weight, vague=vague).update(trial).cdf(0) == probability
