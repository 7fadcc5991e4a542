"""Every model: its inputs, and the prior that they give."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from ..engine import families, priors
from ..engine.meta_analysis import KnownHeterogeneity
from ..engine.mixture import Mixture
from ..engine.parts import Flat, Normal, Part
from ..lazy import lazy
from ..numeric.ops import Num, Ops
from .forms import (
    CRITERION,
    DESIGN_SETTINGS,
    HISTORY,
    LOOK,
    SETTINGS,
    STUDY,
    TRIAL,
    VAGUE,
    Form,
    NormalForm,
    Plain,
    Spread,
)

MOST_COMPONENTS = 10_000
MOST_STUDIES = 1_000


@dataclass(frozen=True, eq=False)
class Model:
    name: str
    prior: str
    forms: tuple[Form, ...]
    build: Callable[..., Mixture]
    """(ops, the value of each form, then a tuple for each numbered group) -> the prior."""
    example: str
    group: tuple[Form, ...] = ()
    most_groups: int = MOST_COMPONENTS
    hyperparameters: tuple[str, ...] = ()
    """Those with a continuous prior."""

    @lazy
    def own_inputs(self) -> list[str]:
        grouped = [name for form in self.group for name in form.names("_j")]
        return [*grouped, *(name for form in self.forms for name in form.names())]

    @property
    def usual_inputs(self) -> list[str]:
        """Its own inputs, each in its usual form."""
        grouped = [name for form in self.group for name in form.usual_names("_j")]
        return [*grouped, *(name for form in self.forms for name in form.usual_names())]

    @property
    def what_it_takes(self) -> str:
        """For a message."""
        return f"The model {self.name} takes {', '.join(self.usual_inputs) or 'only a trial'}"

    @lazy
    def inputs(self) -> frozenset[str]:
        return frozenset([*self.own_inputs, *COMMON_INPUTS])

    @property
    def example_inputs(self) -> dict[str, str]:
        return dict(pair.split("=") for pair in self.example.split())


COMMON_INPUTS = ["borrow_weight", *VAGUE.names(), *TRIAL.names(), *SETTINGS, *(f.name + "_j" for f in CRITERION)]
COMMON_INPUTS += [*LOOK.names("_j"), "trial_look", *DESIGN_SETTINGS]


def _one(part: Callable[..., Part]) -> Callable[..., Mixture]:
    return lambda *arguments: Mixture.of(part(*arguments))


def _lognormal(ops: Ops, history: Normal, log_precision: Normal) -> Mixture:
    return priors.continuous(families.lognormal, ops, history, log_precision.mean, log_precision.sd)


def _meta_analytic(hyperprior: families.Hyperprior, ops: Ops, overall: Normal, *rest: Num | tuple[Normal]) -> Mixture:
    """`rest` is the hyperprior's parameters, and then a group for each study."""
    parameters = [value for value in rest if not isinstance(value, tuple)]
    studies = [group[0] for group in rest if isinstance(group, tuple)]
    return priors.continuous(partial(families.meta_analytic, hyperprior), ops, overall, parameters, studies)


def _known_heterogeneity(ops: Ops, overall: Normal, heterogeneity: Num, *studies: tuple[Normal]) -> Mixture:
    return KnownHeterogeneity(ops, overall, heterogeneity, [study for (study,) in studies])


def _map(name: str, words: str, build: Callable[..., Mixture], example: str) -> Model:
    """`example` gives the inputs on the heterogeneity, in the order in which `build` takes them."""
    own = _plain(*(pair.partition("=")[0] for pair in example.split()))
    return Model(
        name,
        f"meta-analytic predictive, with {words}",
        (NormalForm("overall_mean", Spread("overall_sd")), *own),
        build,
        f"study_loghr_1=-0.6 study_se_1=0.1 study_loghr_2=-0.05 study_se_2=0.14 overall_mean=0 overall_sd=2 {example}",
        group=(STUDY,),
        most_groups=MOST_STUDIES,
    )


def _map_with(name: str, words: str, hyperprior: families.Hyperprior, example: str) -> Model:
    model = _map(name, f"a {words} prior on the between-study sd", partial(_meta_analytic, hyperprior), example)
    return replace(model, hyperparameters=("heterogeneity",))


def _plain(*names: str) -> tuple[Form, ...]:
    return tuple(map(Plain, names))


_NORMAL = NormalForm("prior_mean", Spread("prior_sd"))
_LINK = "link_sd", "precision"
_HISTORY = "hist_mean=-0.3 hist_sd=0.1"
_HALF = {"halfnormal": ("half-normal", families.halfnormal), "halfcauchy": ("half-Cauchy", families.halfcauchy)}

_DECLARED = [
    Model("no-borrowing", "flat; needs a trial", (), _one(Flat), ""),
    Model("normal", "a normal", (_NORMAL,), _one(lambda _, normal: normal), "prior_mean=-0.3 prior_sd=0.2"),
    Model(
        "elicit-interval",
        "the normal with a given central interval of the hazard ratio",
        _plain("prior_hr_lower", "prior_hr_upper", "prior_level"),
        _one(priors.from_interval),
        "prior_hr_lower=0.6 prior_hr_upper=1.4 prior_level=0.95",
    ),
    Model(
        "elicit-quantiles",
        "the normal with two given quantiles of the hazard ratio",
        _plain("prior_hr_1", "prior_p_1", "prior_hr_2", "prior_p_2"),
        _one(priors.from_quantiles),
        "prior_hr_1=0.85 prior_p_1=0.5 prior_hr_2=1.1 prior_p_2=0.95",
    ),
    Model(
        "mixture",
        "a mixture of normals",
        (),
        priors.mixture,
        "prior_weight_1=0.8 prior_mean_1=-0.4 prior_sd_1=0.1 prior_weight_2=0.2 prior_mean_2=0 prior_sd_2=2",
        group=(Plain("prior_weight"), _NORMAL),
    ),
    Model(
        "commensurate",
        "N(hist_mean, hist_var + 1 / precision)",
        (HISTORY, Plain("precision")),
        _one(lambda _, history, precision: priors.commensurate(history, precision)),
        f"{_HISTORY} precision=25",
    ),
    Model(
        "commensurate-discrete",
        "commensurate priors, mixed over a few precisions",
        (HISTORY,),
        priors.discrete,
        f"{_HISTORY} precision_1=1 prior_weight_1=0.5 precision_2=25 prior_weight_2=0.5",
        group=_plain("precision", "prior_weight"),
    ),
    Model(
        "commensurate-gamma",
        "commensurate, with a Gamma prior on precision",
        (HISTORY, *_plain("precision_shape", "precision_rate")),
        partial(priors.continuous, families.gamma),
        f"{_HISTORY} precision_shape=2 precision_rate=0.1",
        hyperparameters=_LINK,
    ),
    Model(
        "commensurate-lognormal",
        "commensurate, with a normal prior on log precision",
        (HISTORY, NormalForm("log_precision_mean", Spread("log_precision_sd"))),
        _lognormal,
        f"{_HISTORY} log_precision_mean=3 log_precision_sd=1",
        hyperparameters=_LINK,
    ),
    *(
        Model(
            f"commensurate-{name}",
            f"commensurate, with a {words} prior on the link sd, 1 / √precision",
            (HISTORY, Plain("link_scale")),
            partial(priors.continuous, link),
            f"{_HISTORY} link_scale=0.5",
            hyperparameters=_LINK,
        )
        for name, (words, link) in _HALF.items()
    ),
    Model(
        "power-fixed",
        "N(hist_mean, hist_var / discount)",
        (HISTORY, Plain("discount")),
        _one(lambda _, history, discount: priors.power(history, discount)),
        f"{_HISTORY} discount=0.5",
    ),
    Model(
        "power-beta",
        "the normalised power prior, with a Beta prior on the discount",
        (HISTORY, *_plain("discount_alpha", "discount_beta")),
        partial(priors.continuous, families.beta),
        f"{_HISTORY} discount_alpha=2 discount_beta=2",
        hyperparameters=("discount",),
    ),
    _map_with("map", "half-normal", families.HALFNORMAL, "heterogeneity_scale=0.5"),
    _map_with("map-halfcauchy", "half-Cauchy", families.HALFCAUCHY, "heterogeneity_scale=0.5"),
    _map_with("map-halft", "half-t", families.HALFT, "heterogeneity_scale=0.5 heterogeneity_df=4"),
    _map_with("map-lognormal", "log-normal", families.LOGNORMAL, "log_heterogeneity_mean=-2 log_heterogeneity_sd=0.7"),
    _map_with("map-uniform", "uniform", families.UNIFORM, "heterogeneity_max=1"),
    _map("map-fixed", "a known between-study sd", _known_heterogeneity, "heterogeneity=0.2"),
]
MODELS = {model.name: model for model in _DECLARED}
