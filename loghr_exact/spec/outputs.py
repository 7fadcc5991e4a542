"""Every output: its definition, what it needs, how its error is measured and what a flip makes of it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, cast

from ..engine import conflict, decisions, quantiles
from ..engine.mixture import ABOVE, BELOW, Mixture
from ..generated import kernels
from ..numeric.ops import Num
from .analysis import Analysis
from .forms import HISTORY
from .layout import Layout

if TYPE_CHECKING:
    from ..engine.continuum import Continuum

Compute = Callable[..., Num | None]
ANY_NUMBER, NOT_NEGATIVE, NOT_POSITIVE, ZERO_TO_ONE = (-math.inf, math.inf), (0, math.inf), (-math.inf, 0), (0, 1)


class Need(NamedTuple):
    what: str
    is_met: Callable[[Layout], bool]


ESTIMATE = Need("a trial estimate", lambda layout: layout.has_estimate)
SPREAD = Need("the trial's se or events", lambda layout: layout.has_spread)
TRUE_HR = Need("true_hr", lambda layout: "true_hr" in layout.given)
ROBUST = Need("borrow_weight and the vague normal", lambda layout: layout.robust)
VAGUE = Need("vague_mean and vague_sd", lambda layout: layout.has_vague)
FINITE = Need("a finite mixture", lambda layout: not layout.continuous)
ONE_NORMAL = Need("a prior of one normal", lambda layout: layout.components == 1)
PROPER = Need("a proper prior", lambda layout: layout.model.name != "no-borrowing")
COMMENSURATE = Need("the model commensurate", lambda layout: layout.model.name == "commensurate")
STUDIES = Need("a map model", lambda layout: layout.studies > 0)


@dataclass(frozen=True, eq=False)
class Output:
    name: str
    meaning: str
    compute: Compute
    """(analysis) -> value. If the name ends in `_j`, it also takes an index from 0."""
    flipped: str | None = ""
    """The same value in the flipped analysis: an output, after `-` or `1/` if need be. "" is itself; None is none."""
    needs: tuple[Need, ...] = ()
    least_scale: Compute | None = None
    """An error is judged against the value, or against this if it is larger."""
    shown: Literal["always", "design", "request"] = "always"
    searched: bool = False
    """Whether it needs an integral or a global search even for a finite mixture."""
    may_be_none: bool = False
    cost: int = 1
    """Roughly how many points of a grid it evaluates for a row."""
    bounds: tuple[float, float] = ANY_NUMBER
    """The range of its values, with both ends."""
    whole: bool = False
    """Whether it is a count, or 0 or 1."""

    def numbered(self, index: int) -> "Output":
        def at_index(compute: Compute) -> Compute:
            return lambda analysis: compute(analysis, index - 1)

        return replace(
            self,
            name=self.name.removesuffix("j") + str(index),
            compute=at_index(self.compute),
            least_scale=self.least_scale and at_index(self.least_scale),
            flipped=self.flipped and self.flipped.removesuffix("j") + str(index),
        )

    def count(self, layout: Layout) -> int:
        """How many of a numbered output there are."""
        return layout.studies if STUDIES in self.needs else layout.components


def _spread(mixture: Mixture) -> Num:
    """The sd; where that is infinite, the sd of the bulk, so that the tolerance stays finite."""
    if mixture.has_variance:
        return mixture.sd
    return mixture.outline[0].sd if mixture.is_proper else mixture.ops.zero


def _location(name: str, meaning: str, compute: Compute, flipped: str | None = "", **options: Any) -> Output:
    options.setdefault("least_scale", lambda a: _spread(a.current))
    return Output(name, meaning, compute, f"-{name}" if flipped == "" else flipped, **options)


def _ratio(name: str, meaning: str, log: Callable[[Analysis], Num], flipped: str | None, **options: Any) -> Output:
    return Output(name, meaning, lambda a: a.ops.hazard_ratio(log(a)), flipped, bounds=NOT_NEGATIVE, **options)


def _size(name: str, meaning: str, compute: Compute, flipped: str | None = "", **options: Any) -> Output:
    return Output(name, meaning, compute, flipped, bounds=NOT_NEGATIVE, **options)


def _probability(name: str, meaning: str, compute: Compute, flipped: str | None = "", **options: Any) -> Output:
    return Output(name, meaning, compute, flipped, bounds=ZERO_TO_ONE, **options)


def _one(analysis: Analysis) -> Num:
    return analysis.ops.one


# The searches and integrals load NumPy, which closed forms do without. So each is imported where it is used.


def _sample_size(definition: Literal["moment", "elir", "morita"], meaning: str, **options: Any) -> Output:
    def compute(a: Analysis) -> Num:
        from ..engine.information import elir, moment, morita

        information = {"moment": moment, "elir": elir, "morita": morita}[definition]
        return kernels.sample_size(a.ops, information(a.current), a["unit_sd"])

    return Output(f"ess_{definition}", meaning, compute, shown="request", **options)


def _mode(a: Analysis) -> Num:
    from ..engine.mode import mode

    return mode(a.current)


def _continuum(a: Analysis) -> "Continuum":
    """The part that every continuous model has first."""
    return cast("Continuum", a.current.parts[0])


def _hyperparameter(name: str, words: str) -> Iterator[Output]:
    need = Need(f"a continuous prior on the {words}", lambda layout: name in layout.model.hyperparameters)
    bounds = ZERO_TO_ONE if name == "discount" else NOT_NEGATIVE

    def summary(suffix: str, meaning: str, compute: Compute) -> Output:
        return Output(f"{name}_{suffix}", f"{meaning} of the {words}", compute, needs=(need,), bounds=bounds)

    def mean(a: Analysis) -> Num:
        from ..engine import hyperparameters

        return hyperparameters.mean(_continuum(a), name)

    def quantile(a: Analysis, probability: Num, side: int) -> Num:
        from ..engine import hyperparameters

        return hyperparameters.quantile(_continuum(a), name, probability, side)

    def tail(a: Analysis) -> Num:
        return kernels.central_tail(a.ops, a["level"])

    yield summary("mean", "mean", mean)
    yield summary("median", "median", lambda a: quantile(a, a.ops.one / 2, BELOW))
    yield summary("lower", "lower limit", lambda a: quantile(a, tail(a), BELOW))
    yield summary("upper", "upper limit", lambda a: quantile(a, tail(a), ABOVE))


def _overall_effect(a: Analysis) -> Mixture:
    from ..engine.hyperparameters import overall_effect

    return overall_effect(_continuum(a))


def _study_effect(a: Analysis, index: int) -> Mixture:
    from ..engine.hyperparameters import study_effect

    return study_effect(_continuum(a), index)


def _effect(prefix: str, j: str, words: str, view: Callable[..., Mixture], **options: Any) -> Iterator[Output]:
    def of(summary: Callable[[Mixture, Analysis], Num]) -> Compute:
        return lambda a, *index: summary(view(a, *index), a)

    def limit(end: Callable[[Mixture, Num], Num], name: str, opposite: str) -> Output:
        compute = of(lambda mixture, a: end(mixture, a["level"]))
        flipped = f"-{prefix}_{opposite}{j}"
        return _location(f"{prefix}_{name}{j}", f"{name} limit of {words}", compute, flipped, **located)

    options |= {"needs": (STUDIES,)}
    located = {**options, "least_scale": of(lambda mixture, _: _spread(mixture))}
    yield _location(f"{prefix}_mean{j}", f"mean of {words}", of(lambda mixture, _: mixture.mean), **located)
    yield _size(f"{prefix}_sd{j}", f"sd of {words}", of(lambda mixture, _: mixture.sd), **options)
    yield limit(quantiles.lower, "lower", "upper")
    yield limit(quantiles.upper, "upper", "lower")


def _tipping_precision(a: Analysis) -> Num | None:
    from ..engine.crossings import Linked, tipping_precision

    assert a.estimate
    linked = Linked(a.read(HISTORY), a.estimate, (a["borrow_weight"], a.vague) if a.layout.robust else ())
    return tipping_precision(linked, a.criteria)


def _events_needed(a: Analysis) -> Num | None:
    from ..engine.crossings import Sizing, events_needed

    return events_needed(Sizing(a.prior, a.criteria, a.log_of("true_hr"), a["target_power"], a["trial_allocation"]))


_PREDICTS: dict[str, Any] = {"needs": (ESTIMATE, PROPER)}
_DESIGN: dict[str, Any] = {"flipped": None, "shown": "design"}
_SEARCH: dict[str, Any] = {"shown": "request", "searched": True, "cost": 256}

_DECLARED = [
    _location("mean", "mean of θ", lambda a: a.current.mean),
    _size("var", "variance of θ", lambda a: a.current.var),
    _size("sd", "standard deviation of θ", lambda a: a.current.sd),
    _location("median", "median of θ", lambda a: a.median),
    _location("lower", "lower end of the equal-tailed interval at `level`", lambda a: a.lower, "-upper"),
    _location("upper", "its upper end", lambda a: a.upper, "-lower"),
    _ratio("hr_median", "median of the hazard ratio", lambda a: a.median, "1/hr_median"),
    _ratio("hr_lower", "exp `lower`", lambda a: a.lower, "1/hr_upper"),
    _ratio("hr_upper", "exp `upper`", lambda a: a.upper, "1/hr_lower"),
    _size("hr_mean", "mean of the hazard ratio, E[exp θ]", lambda a: a.current.hr_moment(1), None),
    _ratio("hr_of_mean", "exp E[θ], which is not the mean hazard ratio", lambda a: a.current.mean, "1/hr_of_mean"),
    _probability(
        "prob_below",
        "P(hazard ratio < `threshold_hr`)",
        lambda a: a.at_threshold.tail(a.threshold, BELOW),
        "prob_above",
    ),
    _probability(
        "prob_above",
        "P(hazard ratio > `threshold_hr`)",
        lambda a: a.at_threshold.tail(a.threshold, ABOVE),
        "prob_below",
    ),
    _probability(
        "success",
        "1 if every success criterion is met, else 0",
        lambda a: decisions.success(a.current, a.criteria),
        None,
        whole=True,
    ),
    Output(
        "log_prob_below",
        "log `prob_below`",
        lambda a: a.at_threshold.log_tail(a.threshold, BELOW),
        "log_prob_above",
        bounds=NOT_POSITIVE,
    ),
    Output(
        "log_prob_above",
        "log `prob_above`",
        lambda a: a.at_threshold.log_tail(a.threshold, ABOVE),
        "log_prob_below",
        bounds=NOT_POSITIVE,
    ),
    _size("density", "density of θ at log `threshold_hr`", lambda a: a.at_threshold.density(a.threshold)),
    Output("log_density", "log `density`", lambda a: a.at_threshold.log_density(a.threshold), least_scale=_one),
    _probability(
        "weight_j",
        "weight of component j, in the order given; the vague normal is last",
        lambda a, j: a.current.weights.values[j],
        needs=(FINITE,),
    ),
    _location(
        "mean_j",
        "mean of component j",
        lambda a, j: a.current.parts[j].mean,
        needs=(FINITE,),
        least_scale=lambda a, j: _spread(Mixture.of(a.current.parts[j])),
    ),
    _size("var_j", "variance of component j", lambda a, j: a.current.parts[j].var, needs=(FINITE,)),
    _probability(
        "borrow_prob", "probability of the informative part", lambda a: a.current.borrow_prob(), needs=(ROBUST,)
    ),
    _probability(
        "hist_weight",
        "w in mean = w · prior mean + (1 − w) · estimate",
        lambda a: conflict.historical_weight(a.prior.parts[0], a.estimate_var),
        needs=(SPREAD, ONE_NORMAL),
    ),
    _location(
        "predictive_mean",
        "mean of the trial estimate under the prior",
        lambda a: conflict.predictive_mean(a.predictive),
        needs=(SPREAD, PROPER),
        least_scale=lambda a: _spread(a.predictive),
    ),
    _size("predictive_sd", "its standard deviation", lambda a: a.predictive.sd, needs=(SPREAD, PROPER)),
    _size(
        "predictive_density",
        "its density at the estimate",
        lambda a: conflict.predictive_density(a.posterior),
        **_PREDICTS,
    ),
    Output("log_predictive_density", "log of that", lambda a: a.posterior.log_evidence, least_scale=_one, **_PREDICTS),
    _location(
        "discrepancy",
        "(estimate − predictive mean) / predictive sd",
        lambda a: conflict.discrepancy(a.predictive, a.estimate),
        least_scale=_one,
        **_PREDICTS,
    ),
    _probability(
        "conflict_p",
        "twice the smaller predictive tail",
        lambda a: conflict.conflict_p(a.predictive, a.estimate),
        **_PREDICTS,
    ),
    _probability(
        "tipping_weight",
        "the smallest `borrow_weight` at which the decision changes, if any",
        lambda a: decisions.tipping_weight(a.informative, a.vague, a.estimate, a.criteria),
        None,
        needs=(VAGUE,),
        shown="request",
        may_be_none=True,
    ),
    _size(
        "tipping_precision",
        "the smallest positive `precision` at which the decision changes, if any",
        _tipping_precision,
        None,
        needs=(COMMENSURATE, ESTIMATE),
        may_be_none=True,
        **_SEARCH,
    ),
    _location(
        "critical_loghr",
        "the estimate below which every success criterion is met",
        lambda a: a.critical,
        needs=(SPREAD,),
        least_scale=lambda a: a.ops.sqrt(a.estimate_var),
        **_DESIGN,
    ),
    _ratio("critical_hr", "exp `critical_loghr`", lambda a: a.critical, needs=(SPREAD,), **_DESIGN),
    _probability(
        "type_1_error",
        "probability of success at the null: the least beneficial of the criteria's thresholds",
        lambda a: decisions.power(a.ops, a.critical, a.estimate_var, decisions.null_effect(a.ops, a.criteria)),
        needs=(SPREAD,),
        **_DESIGN,
    ),
    _probability(
        "power",
        "probability of success if the hazard ratio is `true_hr`",
        lambda a: decisions.power(a.ops, a.critical, a.estimate_var, a.log_of("true_hr")),
        needs=(SPREAD, TRUE_HR),
        **_DESIGN,
    ),
    _probability(
        "assurance",
        "probability of success under the prior",
        lambda a: decisions.assurance(a.prior, a.critical, a.estimate_var),
        needs=(SPREAD, PROPER),
        **_DESIGN,
    ),
    _size(
        "events_needed",
        "the fewest events from which every larger number gives `target_power`, if that is a million or fewer",
        _events_needed,
        None,
        needs=(TRUE_HR,),
        whole=True,
        may_be_none=True,
        **_SEARCH,
    ),
    _sample_size("moment", "`unit_sd`² / `var`", bounds=NOT_NEGATIVE),
    _sample_size("elir", "`unit_sd`² · E[−(log p)″]", searched=True, cost=512, bounds=NOT_NEGATIVE),
    _sample_size(
        "morita",
        "`unit_sd`² · (−(log p)″ at the mode − 1 / (100 · largest component variance))",
        needs=(FINITE,),
        searched=True,
        cost=256,
    ),
    _location("mode", "highest mode of θ; of equal ones, the lowest", _mode, **_SEARCH),
    _location(
        "shortest_lower",
        "lower end of the shortest interval at `level`",
        lambda a: a.shortest[0],
        "-shortest_upper",
        **_SEARCH,
    ),
    _location("shortest_upper", "its upper end", lambda a: a.shortest[1], "-shortest_lower", **_SEARCH),
    *_hyperparameter("link_sd", "link sd"),
    *_hyperparameter("precision", "precision"),
    *_hyperparameter("discount", "discount"),
    *_hyperparameter("heterogeneity", "between-study sd"),
    *_effect("effect", "", "the overall effect", _overall_effect),
    *_effect("shrunk", "_j", "study j's own effect", _study_effect, shown="request"),
]
OUTPUTS = {output.name: output for output in _DECLARED}
