"""The known mistakes in fitting a normal to judgements."""

from collections.abc import Callable
from functools import partial, reduce

from ...engine.judgements import MOST_JUDGEMENTS, fitted_normal
from ...engine.mixture import Mixture, total
from ...engine.parts import Normal
from ...numeric.ops import Num
from ...spec.analysis import Analysis
from ...spec.declaring import Compute
from .changed_steps import Mistake, Slip, as_given

Fit = Callable[[Analysis], Normal]


def _fitted_by(form: str, fit: Fit, fewest: int = 3, outputs: dict[str, Compute] | None = None) -> Slip:
    return Slip(
        form,
        stages={"informative": lambda a, _: Mixture.of(fit(a))},
        outputs=outputs or {},
        when=lambda layout: layout.judgements >= fewest,
    )


def _judgements(a: Analysis) -> list[tuple[Num, Num]]:
    return list(zip(as_given(a, "prior_hr"), as_given(a, "prior_p"), strict=True))


def _regression(a: Analysis, of_probits: bool) -> Normal:
    """Either line passes through the mean of the log hazard ratios and the mean of the probits."""
    logs, probits = zip(*((a.ops.log(hr), a.ops.norm_ppf(p)) for hr, p in _judgements(a)), strict=True)
    mean_log, mean_probit = total(logs) / len(logs), total(probits) / len(logs)
    x, z = [log - mean_log for log in logs], [probit - mean_probit for probit in probits]

    def products(ones: list[Num], others: list[Num]) -> Num:
        return total([one * other for one, other in zip(ones, others, strict=True)])

    sd = products(x, x) / products(x, z) if of_probits else products(x, z) / products(z, z)
    return Normal(a.ops, mean_log - sd * mean_probit, sd * sd)


def _through_two(first: int, second: int) -> Fit:
    return lambda a: fitted_normal(a.ops, _judgements(a)[first], _judgements(a)[second])


def _through_outer(a: Analysis) -> Normal:
    ratios, probabilities = as_given(a, "prior_hr"), as_given(a, "prior_p")
    lowest = reduce(a.ops.minimum, ratios), reduce(a.ops.minimum, probabilities)
    highest = reduce(a.ops.maximum, ratios), reduce(a.ops.maximum, probabilities)
    return fitted_normal(a.ops, lowest, highest)


def _of_ratios(a: Analysis) -> Normal:
    """A normal for the hazard ratio itself."""
    return fitted_normal(a.ops, *((a.ops.exp(hr), p) for hr, p in _judgements(a)))


def _by_delta_method(a: Analysis) -> Normal:
    ratio = _of_ratios(a)
    return Normal(a.ops, a.ops.log(ratio.mean), ratio.var / (ratio.mean * ratio.mean))


def _by_moments(a: Analysis) -> Normal:
    first_order = _by_delta_method(a)
    var = a.ops.log(1 + first_order.var)
    return Normal(a.ops, first_order.mean - var / 2, var)


def feedback_from(fit: Fit) -> dict[str, Compute]:
    """What a normal for the hazard ratio itself implies for each judgement."""

    def probability(index: int, a: Analysis) -> Num:
        normal = fit(a)
        return a.ops.norm_cdf((as_given(a, "prior_hr")[index] - normal.mean) / normal.sd)

    def quantile(index: int, a: Analysis) -> Num:
        normal = fit(a)
        return normal.mean + normal.sd * a.ops.norm_ppf(as_given(a, "prior_p")[index])

    return {
        f"{name}_{index + 1}": partial(compute, index)
        for name, compute in (("fitted_p", probability), ("fitted_hr", quantile))
        for index in range(MOST_JUDGEMENTS)
    }


_CARRIED_OVER = {"the delta method": _by_delta_method, "its moments": _by_moments}
JUDGEMENT_MISTAKES = [
    Mistake(
        "quantiles-regressed",
        "Choose the mean and sd that minimise the squared misses of the probabilities. A regression line weighs "
        "the tails more, and serves only to start that search.",
        _fitted_by("the probits are regressed on the log hazard ratios", partial(_regression, of_probits=True)),
        _fitted_by("the log hazard ratios are regressed on the probits", partial(_regression, of_probits=False)),
    ),
    Mistake(
        "two-judgements-used",
        "Fit all the judgements by least squares. If the program takes only two, test it on a tier that has no more, "
        "such as --tier all.",
        _fitted_by("only the first two judgements are used", _through_two(0, 1)),
        _fitted_by("only the lowest and the highest judgement are used", _through_outer),
        _fitted_by("only the first and the last judgement are used", _through_two(0, -1)),
    ),
    Mistake(
        "fitted-on-hr-scale",
        "Take the log of each judged hazard ratio, and fit the normal to those. In SHELF that is the log-normal fit.",
        *(
            _fitted_by(f"a normal is fitted to the hazard ratios, and taken to the log scale by {way}", fit, 2, outputs)
            for way, fit in _CARRIED_OVER.items()
            for outputs in (None, feedback_from(_of_ratios))
        ),
    ),
]
