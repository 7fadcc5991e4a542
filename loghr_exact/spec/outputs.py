"""Every output. Those that describe the prior or posterior are declared here."""

from collections.abc import Callable, Iterator, Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Literal, cast

from ..engine import conflict, quantiles
from ..engine.meta_analysis import KnownHeterogeneity
from ..engine.mixture import ABOVE, BELOW, Mixture
from ..engine.parts import Normal
from ..generated import kernels
from ..numeric.ops import Num
from . import declaring
from .analysis import Analysis
from .declaring import SEARCH, Column, Compute, Group, Output, Table, location, probability, ratio, size, spread, under
from .design_outputs import DECISIONS, OF_THE_DESIGN

if TYPE_CHECKING:
    from ..engine.continuum import Continuum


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
    need = declaring.Need(f"a continuous prior on the {words}", lambda layout: name in layout.model.hyperparameters)
    bounds = declaring.ZERO_TO_ONE if name == "discount" else declaring.NOT_NEGATIVE

    def summary(suffix: str, meaning: str, compute: Compute) -> Output:
        return Output(
            f"{name}_{suffix}", f"{meaning} of the {words}", compute, needs=(need,), bounds=bounds, hyperparameter=name
        )

    def mean(a: Analysis) -> Num:
        from ..engine import hyperparameters

        return hyperparameters.mean(_continuum(a), name)

    def quantile(a: Analysis, share: Num, side: int) -> Num:
        from ..engine import hyperparameters

        return hyperparameters.quantile(_continuum(a), name, share, side)

    yield summary("mean", "mean", mean)
    yield summary("median", "median", lambda a: quantile(a, a.ops.one / 2, BELOW))
    yield summary("lower", "lower limit", lambda a: quantile(a, kernels.central_tail(a.ops, a["level"]), BELOW))
    yield summary("upper", "upper limit", lambda a: quantile(a, kernels.central_tail(a.ops, a["level"]), ABOVE))


def studies_of(a: Analysis) -> Sequence[Normal]:
    """Their own estimates."""
    if a.layout.continuous:
        return _continuum(a).family.studies
    return cast(KnownHeterogeneity, a.informative).meta_analysis.studies


def of_studies(a: Analysis, index: int | None = None) -> Mixture:
    """The overall effect, or the own effect of the study with this index."""
    if not a.layout.continuous:
        known = cast(KnownHeterogeneity, a.informative).meta_analysis
        return Mixture.of((known.update(a.estimate) if a.estimate else known).effect(index))
    from ..engine.hyperparameters import overall_effect, study_effect

    return overall_effect(_continuum(a)) if index is None else study_effect(_continuum(a), index)


def _effect(prefix: str, j: str, words: str, **options: Any) -> Iterator[Output]:
    def of(summary: Callable[[Mixture, Analysis], Num]) -> Compute:
        return lambda a, *index: summary(of_studies(a, *index), a)

    def limit(end: Callable[[Mixture, Num], Num], name: str, opposite: str) -> Output:
        compute = of(lambda mixture, a: end(mixture, a["level"]))
        flipped = f"-{prefix}_{opposite}{j}"
        return location(f"{prefix}_{name}{j}", f"{name} limit of {words}", compute, flipped, **located)

    options |= {"needs": (declaring.STUDIES,)}
    located = {**options, "least_scale": of(lambda mixture, _: spread(mixture))}
    yield location(f"{prefix}_mean{j}", f"mean of {words}", of(lambda mixture, _: mixture.mean), **located)
    yield size(f"{prefix}_sd{j}", f"sd of {words}", of(lambda mixture, _: mixture.sd), **options)
    yield limit(quantiles.lower, "lower", "upper")
    yield limit(quantiles.upper, "upper", "lower")


def _effect_probability(side: int, word: str, opposite: str) -> Output:
    def compute(a: Analysis) -> Num:
        effect = of_studies(a)
        effect.check_resolves(a.threshold)
        return effect.tail(a.threshold, side)

    meaning = f"probability that the overall effect is {word} log `threshold_hr`"
    return probability(
        f"effect_prob_{word}", meaning, compute, f"effect_prob_{opposite}", needs=(declaring.STUDIES,), shown="request"
    )


def _tail(side: int, word: str, opposite: str) -> Output:
    meaning = f"P(hazard ratio {'<' if side == BELOW else '>'} `threshold_hr`)"
    return probability(f"prob_{word}", meaning, lambda a: a.at_threshold.tail(a.threshold, side), f"prob_{opposite}")


def _log_tail(side: int, word: str, opposite: str) -> Output:
    return Output(
        f"log_prob_{word}",
        f"log `prob_{word}`",
        lambda a: a.at_threshold.log_tail(a.threshold, side),
        f"log_prob_{opposite}",
        is_log=True,
        bounds=declaring.NOT_POSITIVE,
    )


def _hazard_ratio_limit(end: str, opposite: str) -> Output:
    meaning = f"{end} end of the equal-tailed interval of the hazard ratio, exp `{end}`"
    return ratio(f"hr_{end}", meaning, attrgetter(end), f"1/hr_{opposite}")


def _shortest_limit(index: int, end: str, opposite: str) -> Output:
    meaning = f"{end} end of the shortest interval of θ at `level`"
    return location(f"shortest_{end}", meaning, lambda a: a.shortest[index], f"-shortest_{opposite}", **SEARCH)


def _fitted_p(a: Analysis, index: int) -> Num:
    log_hr = a.log_of(f"prior_hr_{index + 1}")
    a.informative.check_resolves(log_hr)
    return a.informative.tail(log_hr, BELOW)


_OF_FIT: dict[str, Any] = {"needs": (declaring.JUDGEMENTS,), "shown": "fit"}
_SIDES = (BELOW, "below", "above"), (ABOVE, "above", "below")
_PREDICTS: dict[str, Any] = {"needs": (declaring.ESTIMATE, declaring.PROPER)}

_DECLARED = [
    *under(
        Group.LOG_SCALE,
        location("mean", "mean of θ", lambda a: a.current.mean, column=Column(Table.POSTERIOR, 3, "Mean log HR")),
        size("var", "variance of θ", lambda a: a.current.var),
        size(
            "sd", "standard deviation of θ", lambda a: a.current.sd, column=Column(Table.POSTERIOR, 4, "sd of log HR")
        ),
        location("median", "median of θ", lambda a: a.median),
        location("lower", "lower end of the equal-tailed interval of θ at `level`", lambda a: a.lower, "-upper"),
        location("upper", "upper end of the equal-tailed interval of θ at `level`", lambda a: a.upper, "-lower"),
    ),
    *under(
        Group.ANSWER,
        ratio(
            "hr_median",
            "median of the hazard ratio",
            lambda a: a.median,
            "1/hr_median",
            column=Column(Table.POSTERIOR, 1, "Median HR"),
        ),
        _hazard_ratio_limit("lower", "upper"),
        _hazard_ratio_limit("upper", "lower"),
    ),
    size(
        "hr_mean",
        "mean of the hazard ratio, E[exp θ]",
        lambda a: a.current.hr_moment(1),
        None,
        column=Column(Table.POSTERIOR, 2, "Mean HR"),
    ),
    ratio("hr_of_mean", "exp E[θ], which is not the mean hazard ratio", lambda a: a.current.mean, "1/hr_of_mean"),
    *under(Group.ANSWER, *(_tail(*side) for side in _SIDES), *DECISIONS),
    *(_log_tail(*side) for side in _SIDES),
    size("density", "density of θ at log `threshold_hr`", lambda a: a.at_threshold.density(a.threshold)),
    Output(
        "log_density", "log `density`", lambda a: a.at_threshold.log_density(a.threshold), is_log=True, least_scale=_one
    ),
    *under(
        Group.FIT,
        probability("fitted_p_j", "the fitted normal's probability below `prior_hr_j`", _fitted_p, None, **_OF_FIT),
        ratio(
            "fitted_hr_j",
            "the fitted normal's quantile of the hazard ratio at `prior_p_j`",
            lambda a, j: quantiles.quantile(a.informative, a[f"prior_p_{j + 1}"], BELOW),
            "1/fitted_hr_j",
            **_OF_FIT,
        ),
    ),
    *under(
        Group.COMPONENTS,
        probability(
            "weight_j",
            "weight of component j, in the order given; the vague normal is last",
            lambda a, j: a.current.weights.values[j],
            needs=(declaring.FINITE,),
        ),
        location(
            "mean_j",
            "mean of component j",
            lambda a, j: a.current.parts[j].mean,
            needs=(declaring.FINITE,),
            least_scale=lambda a, j: spread(Mixture.of(a.current.parts[j])),
        ),
        size("var_j", "variance of component j", lambda a, j: a.current.parts[j].var, needs=(declaring.FINITE,)),
    ),
    *under(
        Group.BORROWING,
        probability(
            "borrow_prob",
            "weight of the informative part: `borrow_weight`, updated by the trial",
            lambda a: a.current.borrow_prob(),
            column=Column(Table.CONFLICT, 6, "Borrowing probability"),
            needs=(declaring.ROBUST,),
        ),
        probability(
            "hist_weight",
            "the prior's share w in: posterior mean = w · prior mean + (1 − w) · estimate",
            lambda a: conflict.historical_weight(a.prior.parts[0], a.estimate_var),
            needs=(declaring.SPREAD, declaring.ONE_NORMAL),
            column=Column(Table.CONFLICT, 5, "Weight of the prior mean"),
        ),
    ),
    *under(
        Group.CONFLICT,
        location(
            "predictive_mean",
            "mean of the trial estimate under the prior",
            lambda a: conflict.predictive_mean(a.predictive),
            needs=(declaring.SPREAD, declaring.PROPER),
            least_scale=lambda a: spread(a.predictive),
            column=Column(Table.CONFLICT, 1, "Predicted log HR"),
        ),
        size(
            "predictive_sd",
            "standard deviation of the trial estimate under the prior",
            lambda a: a.predictive.sd,
            column=Column(Table.CONFLICT, 2, "Predictive sd"),
            needs=(declaring.SPREAD, declaring.PROPER),
        ),
        size(
            "predictive_density",
            "density of the trial estimate under the prior: the marginal likelihood",
            lambda a: conflict.predictive_density(a.posterior),
            **_PREDICTS,
        ),
        Output(
            "log_predictive_density",
            "log `predictive_density`",
            lambda a: a.posterior.log_evidence,
            is_log=True,
            least_scale=_one,
            **_PREDICTS,
        ),
        location(
            "discrepancy",
            "(estimate − predictive mean) / predictive sd",
            lambda a: conflict.discrepancy(a.predictive, a.estimate),
            column=Column(Table.CONFLICT, 3, "Discrepancy, in sds"),
            least_scale=_one,
            **_PREDICTS,
        ),
        probability(
            "conflict_p",
            "p-value for prior-data conflict: twice the smaller predictive tail at the estimate",
            lambda a: conflict.conflict_p(a.predictive, a.estimate),
            column=Column(Table.CONFLICT, 4, "Conflict p"),
            **_PREDICTS,
        ),
    ),
    *OF_THE_DESIGN,
    *under(
        Group.BORROWING,
        _sample_size(
            "moment",
            "effective sample size by moments: `unit_sd`² / `var`",
            column=Column(Table.PRIOR, 1, "Sample size: moment"),
            bounds=declaring.NOT_NEGATIVE,
        ),
        _sample_size(
            "elir",
            "effective sample size by the expected local information ratio: `unit_sd`² · E[−(log density)″]",
            searched=True,
            nested=True,
            cost=512,
            column=Column(Table.PRIOR, 2, "ELIR"),
            bounds=declaring.NOT_NEGATIVE,
        ),
        _sample_size(
            "morita",
            "Morita's effective sample size: "
            "`unit_sd`² · (−(log density)″ at the mode − 1 / (100 · largest component variance))",
            needs=(declaring.FINITE,),
            searched=True,
            cost=256,
            column=Column(Table.PRIOR, 3, "Morita"),
        ),
    ),
    *under(
        Group.LOG_SCALE,
        location("mode", "highest mode of θ; of equal ones, the lowest", _mode, **SEARCH),
        _shortest_limit(0, "lower", "upper"),
        _shortest_limit(1, "upper", "lower"),
    ),
    *under(
        Group.BORROWING,
        *_hyperparameter("link_sd", "link sd"),
        *_hyperparameter("precision", "precision"),
        *_hyperparameter("discount", "discount"),
        *_hyperparameter("heterogeneity", "between-study sd"),
    ),
    *under(
        Group.EFFECTS,
        *_effect("effect", "", "the overall effect"),
        *(_effect_probability(*side) for side in _SIDES),
        *_effect("shrunk", "_j", "study j's own effect", shown="request"),
    ),
]
OUTPUTS = {output.name: output for output in _DECLARED}


def outputs_in(table: Table) -> list[Output]:
    """From left to right."""
    positions = {o: o.column.position for o in OUTPUTS.values() if o.column and o.column.table is table}
    return sorted(positions, key=positions.__getitem__)
