"""The known mistakes with the link, the heterogeneity and their priors."""

from collections.abc import Callable, Iterator

from ...engine import hyperparameters, priors
from ...engine.continuum import Continuum
from ...engine.mixture import Mixture
from ...numeric.ops import Num
from ...spec.analysis import Analysis
from ...spec.declaring import STUDIES
from ...spec.forms import HISTORY
from .changed_steps import Mistake, Slip, each, hyperparameter_to, hyperprior_of, plugged_in, theta_variance_to
from .of_variances import precision_as
from .targets import SCALES, has, has_link_sd_prior, is_continuous


def _link_variance_times(words: str, above: int, below: int) -> list[Slip]:
    def scale(a: Analysis, value: Num) -> Num:
        return value * a.ops.sqrt(a.ops.one * above / below)

    form = f"the link variance is {words}"
    return [
        Slip(form, inputs=each((*SCALES, "heterogeneity"), scale)),
        Slip(
            form,
            stages={"informative": hyperparameter_to(lambda ops, sd: sd * ops.sqrt(ops.one * above / below))},
            when=has("log_heterogeneity_mean"),
        ),
        *precision_as(form, lambda ops, precision: precision * below / above),
    ]


def _plug_ins() -> Iterator[Slip]:
    sources = {
        "prior": hyperprior_of,
        "posterior given the studies": lambda a, part: part,
        "posterior": lambda a, part: part.update(a.estimate) if a.estimate else part,
    }
    summaries: dict[str, Callable[[Continuum], Num]] = {
        "mean": lambda part: hyperparameters.mean(part, part.family.hyperparameter),
        "median": lambda part: hyperparameters.quantile(part, part.family.hyperparameter, part.ops.one / 2),
    }
    for source, of in sources.items():
        for summary, point in summaries.items():
            change = plugged_in(lambda a, part, of=of, point=point: point(of(a, part)))  # type: ignore[misc]
            yield Slip(
                f"the {summary} of its {source} is plugged in", stages={"informative": change}, when=is_continuous
            )
    scale = plugged_in(lambda a, part: part.family.parameters[0])
    yield Slip("the scale of its prior is plugged in", stages={"informative": scale}, when=has_link_sd_prior)
    mode = plugged_in(lambda a, part: (a["precision_shape"] - 1) / a["precision_rate"])
    yield Slip("the mode of its prior is plugged in", stages={"informative": mode}, when=has("precision_shape"))

    def at_mean_precision(a: Analysis, prior: Mixture) -> Mixture:
        precision = prior.average([a["precision" + a.layout.groups[index]] for index in prior.live])
        return Mixture.of(priors.commensurate(a.read(HISTORY), precision))

    yield Slip(
        "the prior mean precision is plugged in", stages={"informative": at_mean_precision}, when=has("precision_1")
    )


HYPERPARAMETER_MISTAKES = [
    Mistake(
        "heterogeneity-factor-2",
        "One study's link variance is 1 / precision = 2 heterogeneity²: heterogeneity enters twice, precision once.",
        *_link_variance_times("doubled", 2, 1),
        *_link_variance_times("halved", 1, 2),
        Slip(
            "heterogeneity enters for the past studies but not for the new one",
            stages={"informative": theta_variance_to(lambda anchor_var, link_var: anchor_var)},
            when=STUDIES.is_met,
        ),
    ),
    Mistake(
        "rate-as-scale",
        "precision_rate is the Gamma's rate; a function that takes a scale needs 1 / rate.",
        Slip("the rate is used as a scale", inputs={"precision_rate": lambda a, rate: 1 / rate}),
    ),
    Mistake(
        "precision-plugged-in",
        "Average over the posterior of the precision, discount or heterogeneity instead of fixing one value.",
        *_plug_ins(),
    ),
]
