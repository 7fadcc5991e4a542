"""`prove` on the models whose numbered groups give one prior: judgements, and discounted studies."""

import pytest

import loghr_exact as lx


def judged(write, model, code, **pinned):
    return lx.prove(model, write(code, "formulas.R"), **pinned).outputs


def check_refuted(model, output, verdict):
    """The counterexample is one that `evaluate` takes, and at which it gives the value that is called ours."""
    assert verdict.verdict == "refuted", verdict.reason
    ours = lx.evaluate(model, output, **verdict.counterexample)[output]
    assert ours == pytest.approx(float(verdict.ours), rel=1e-6)
    assert float(verdict.theirs) != float(verdict.ours)


def pooling(count, weight="discount_j / study_se_j^2"):
    numbers = [str(j + 1) for j in range(count)]
    weights = "".join(f"w{j} <- {weight.replace('_j', '_' + j)}\n" for j in numbers)
    return f"""{weights}var <- 1 / (1 / trial_se^2 + {" + ".join(f"w{j}" for j in numbers)})
mean <- var * (trial_loghr / trial_se^2 + {" + ".join(f"w{j} * study_loghr_{j}" for j in numbers)})
prob_below <- pnorm(-mean / sqrt(var))
"""


@pytest.mark.parametrize("count", [1, 2, 3])
def test_discounted_studies_are_proved(write, count):
    assert [one.verdict for one in judged(write, "power-studies", pooling(count)).values()] == ["proved"] * 3


@pytest.mark.parametrize("count", [1, 2, 3])
@pytest.mark.parametrize("weight", ["(discount_j / study_se_j)^2", "max(discount_j, 0.001) / study_se_j^2"])
def test_a_wrong_discount_is_refuted(write, count, weight):
    check_refuted(
        "power-studies", "mean", judged(write, "power-studies", pooling(count, weight), outputs="mean")["mean"]
    )


THROUGH_TWO = """s <- log(prior_hr_2 / prior_hr_1) / (qnorm(prior_p_2) - qnorm(prior_p_1))
mean <- log(prior_hr_1) - s * qnorm(prior_p_1)
"""


def test_two_judgements_are_met_exactly(write):
    code = THROUGH_TWO + "sd <- s\nfitted_p_1 <- pnorm((log(prior_hr_1) - mean) / s)\nfitted_hr_2 <- prior_hr_2"
    assert [one.verdict for one in judged(write, "elicit-quantiles", code).values()] == ["proved"] * 4


def test_a_file_that_reads_one_judgement_is_judged_with_two(write):
    assert judged(write, "elicit-quantiles", "fitted_p_1 <- prior_p_1")["fitted_p_1"].verdict == "proved"
    check_refuted("elicit-quantiles", "mean", judged(write, "elicit-quantiles", "mean <- log(prior_hr_1)")["mean"])


def probit_regression(count):
    def average(term):
        return f"({' + '.join(term.replace('_j', f'_{j + 1}') for j in range(count))}) / {count}"

    return f"""x <- {average("log(prior_hr_j)")}
z <- {average("qnorm(prior_p_j)")}
s <- ({average("(log(prior_hr_j) - x)^2")}) / ({average("(log(prior_hr_j) - x) * qnorm(prior_p_j)")})
mean <- x - s * z
"""


@pytest.mark.parametrize(
    ("code", "pinned"),
    [
        (probit_regression(3), {}),
        (probit_regression(12), {}),
        (probit_regression(3), {"prior_p_1": 0.25, "prior_p_2": 0.5, "prior_p_3": 0.75}),
        (probit_regression(4), {"prior_hr_2": 1, "prior_p_2": 0.5}),
        (THROUGH_TWO, {"prior_p_3": 0.5}),
        (THROUGH_TWO.replace("_2", "_4"), {}),
    ],
    ids=["three", "twelve", "quartiles", "median of 1", "one ignored", "a gap"],
)
def test_a_closed_form_for_three_or_more_judgements_is_refuted(write, code, pinned):
    check_refuted("elicit-quantiles", "mean", judged(write, "elicit-quantiles", code, **pinned)["mean"])


def test_a_fit_is_not_proved_even_where_a_closed_form_is_right(write):
    symmetric = {
        "prior_hr_1": 0.4,
        "prior_hr_2": 0.8,
        "prior_hr_3": 1.6,
        "prior_p_1": 0.1,
        "prior_p_2": 0.5,
        "prior_p_3": 0.9,
    }
    verdict = judged(write, "elicit-quantiles", "mean <- log(prior_hr_2)", **symmetric)["mean"]
    assert verdict.verdict == "unproved" and "a search" in verdict.reason
