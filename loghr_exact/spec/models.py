"""Every model: its inputs, and the prior that they give."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ..engine import priors
from ..engine.judgements import MOST_JUDGEMENTS, fitted_normal
from ..engine.meta_analysis import KnownHeterogeneity
from ..engine.mixture import Mixture
from ..engine.parts import Flat, Normal, Part
from ..lazy import lazy
from ..numeric.ops import Num, Ops
from . import forms
from .continuous import CONTINUOUS, DISCOUNT, HETEROGENEITY, LINK_SD, PRECISION, Hyperprior, Quantity
from .forms import HISTORY, JUDGEMENT, STUDY, Form, NormalForm, Plain, Spread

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
    wording: str = ""
    """For a methods text, with inputs in braces; and {history}, {normal}, {studies}, {judgements} and the like."""
    group: tuple[Form, ...] = ()
    most_groups: int = MOST_COMPONENTS
    quantity: Quantity | None = None
    hyperprior: Hyperprior | None = None
    """Of a continuous prior."""

    @property
    def hyperparameters(self) -> tuple[str, ...]:
        return self.quantity.hyperparameters if self.quantity else ()

    @property
    def groups_are_components(self) -> bool:
        """Else they are studies or judgements, which together give one prior."""
        return Plain("prior_weight") in self.group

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


COMMON_INPUTS = ["borrow_weight", *forms.VAGUE.names(), *forms.TRIAL.names(), *forms.SETTINGS]
COMMON_INPUTS += [form.name + "_j" for form in forms.CRITERION]
COMMON_INPUTS += [*forms.LOOK.names("_j"), "trial_look", *forms.DESIGN_SETTINGS]


def _one(part: Callable[..., Part]) -> Callable[..., Mixture]:
    return lambda *arguments: Mixture.of(part(*arguments))


def _plain(*names: str) -> tuple[Form, ...]:
    return tuple(map(Plain, names))


_NORMAL = NormalForm("prior_mean", Spread("prior_sd"))
_LOG_PRECISION = NormalForm("log_precision_mean", Spread("log_precision_sd"))
"""It may be given with its variance, as any normal may."""
_OWN_EXAMPLES = {"log_precision_mean": "3", "log_precision_sd": "1"}
"""A precision is far larger than the sds that a parameter's own example suits."""
_HISTORY = "hist_mean=-0.3 hist_sd=0.1"
_STUDIES = "study_loghr_1=-0.6 study_se_1=0.1 study_loghr_2=-0.05 study_se_2=0.14 overall_mean=0 overall_sd=2"


def _continuous(quantity: Quantity, hyperprior: Hyperprior) -> Model:
    inputs = {parameter.input_of(quantity): parameter for parameter in hyperprior.parameters}
    own_forms = (_LOG_PRECISION,) if list(inputs) == _LOG_PRECISION.usual_names() else _plain(*inputs)
    numerics, has_studies = hyperprior.numerics, quantity is HETEROGENEITY

    def build(_: Ops, anchor: Normal, *rest: Any) -> Mixture:
        """`rest` has the hyperprior's parameters, and then a group for each study."""
        parameters, studies = list[Num](), list[Normal]()
        for given in rest:
            if isinstance(given, tuple):
                studies += given
            else:
                parameters += [given.mean, given.sd] if isinstance(given, Normal) else [given]
        return priors.continuous(quantity.numerics, numerics, anchor, parameters, studies)

    examples = (f"{name}={_OWN_EXAMPLES.get(name, parameter.example)}" for name, parameter in inputs.items())
    in_braces = {parameter.keyword: f"{{{name}}}" for name, parameter in inputs.items()}
    return Model(
        hyperprior.model_on(quantity),
        quantity.summary.format(hyperprior.words),
        (forms.OVERALL if has_studies else HISTORY, *own_forms),
        build,
        " ".join([_STUDIES if has_studies else _HISTORY, *examples]),
        _worded(quantity, hyperprior.wording.format_map(in_braces)),
        group=(STUDY,) if has_studies else (),
        most_groups=MOST_STUDIES,
        quantity=quantity,
        hyperprior=hyperprior,
    )


def _worded(quantity: Quantity, how_it_is_set: str) -> str:
    return quantity.wording.replace("{hyperprior}", how_it_is_set)


def _known_heterogeneity(ops: Ops, overall: Normal, heterogeneity: Num, *studies: tuple[Normal]) -> Mixture:
    return KnownHeterogeneity(ops, overall, heterogeneity, [study for (study,) in studies])


def _continuous_on(*quantities: Quantity) -> list[Model]:
    return [_continuous(quantity, hyperprior) for quantity, hyperprior in CONTINUOUS if quantity in quantities]


_DECLARED = [
    Model(
        "no-borrowing", "flat; needs a trial", (), _one(Flat), "", "a flat prior, which leaves the trial's own estimate"
    ),
    Model(
        "normal",
        "a normal",
        (_NORMAL,),
        _one(lambda _, normal: normal),
        "prior_mean=-0.3 prior_sd=0.2",
        "a normal prior with {normal}",
    ),
    Model(
        "elicit-interval",
        "the normal with a given central interval of the hazard ratio",
        _plain("prior_hr_lower", "prior_hr_upper", "prior_level"),
        _one(priors.from_interval),
        "prior_hr_lower=0.6 prior_hr_upper=1.4 prior_level=0.95",
        "a normal prior that puts probability {prior_level} on hazard ratios from {prior_hr_lower} to "
        "{prior_hr_upper}, and so has {normal}",
    ),
    Model(
        "elicit-quantiles",
        "the normal that best fits two or more judged quantiles of the hazard ratio",
        (),
        _one(fitted_normal),
        "prior_hr_1=0.85 prior_p_1=0.5 prior_hr_2=1.1 prior_p_2=0.95",
        "a normal prior that is fitted to {judgements}, and so has {normal}",
        group=JUDGEMENT,
        most_groups=MOST_JUDGEMENTS,
    ),
    Model(
        "mixture",
        "a mixture of normals",
        (),
        priors.mixture,
        "prior_weight_1=0.8 prior_mean_1=-0.4 prior_sd_1=0.1 prior_weight_2=0.2 prior_mean_2=0 prior_sd_2=2",
        "a mixture of normals ({components})",
        group=(Plain("prior_weight"), _NORMAL),
    ),
    Model(
        "commensurate",
        "N(hist_mean, hist_var + 1 / precision)",
        (HISTORY, Plain("precision")),
        _one(lambda _, history, precision: priors.commensurate(history, precision)),
        f"{_HISTORY} precision=25",
        _worded(PRECISION, "a value of {precision}"),
    ),
    Model(
        "commensurate-discrete",
        "commensurate priors, mixed over a few precisions",
        (HISTORY,),
        priors.discrete,
        f"{_HISTORY} precision_1=1 prior_weight_1=0.5 precision_2=25 prior_weight_2=0.5",
        _worded(PRECISION, "a discrete prior ({components})"),
        group=_plain("precision", "prior_weight"),
    ),
    *_continuous_on(PRECISION, LINK_SD),
    Model(
        "power-fixed",
        "N(hist_mean, hist_var / discount)",
        (HISTORY, Plain("discount")),
        _one(lambda _, history, discount: priors.power(history, discount)),
        f"{_HISTORY} discount=0.5",
        "a power prior that raises the likelihood of {history} to the power {discount}",
    ),
    Model(
        "power-studies",
        "the product of several studies' likelihoods, each raised to its own discount",
        (),
        _one(priors.power_of_studies),
        "study_loghr_1=-0.6 study_se_1=0.1 discount_1=0.5 study_loghr_2=-0.05 study_se_2=0.14 discount_2=0.8",
        "a power prior that raises the likelihood of each study to its own discount ({studies}), and so has {normal}",
        group=(STUDY, Plain("discount")),
        most_groups=MOST_STUDIES,
    ),
    *_continuous_on(DISCOUNT, HETEROGENEITY),
    Model(
        "map-fixed",
        "meta-analytic predictive, with a known between-study sd",
        (forms.OVERALL, Plain("heterogeneity")),
        _known_heterogeneity,
        f"{_STUDIES} heterogeneity=0.2",
        _worded(HETEROGENEITY, "a fixed value of {heterogeneity}"),
        group=(STUDY,),
        most_groups=MOST_STUDIES,
    ),
]
MODELS = {model.name: model for model in _DECLARED}
