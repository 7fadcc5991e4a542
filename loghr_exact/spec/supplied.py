"""An analysis in which objects stand in for some of the named inputs."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from typing import Any, NamedTuple, Self

from ..engine.looks import Design
from ..engine.mixture import Mixture
from ..engine.parts import Flat, Normal
from ..lazy import lazy
from ..numeric.ops import Num, Ops
from .analysis import Analysis
from .forms import TRIAL, Form
from .layout import Layout
from .models import MODELS, Model

_FLAT = MODELS["no-borrowing"]
_ANY_PRIOR = replace(_FLAT, name="a distribution")
"""Like no borrowing, it has no inputs of its own."""


@lru_cache(maxsize=256)
def _layout(model: Model, given: frozenset[str], components: int | None) -> Layout:
    """`components` is that of a supplied prior, and 0 if it is continuous."""
    layout = Layout(model, given)
    if components is not None:
        layout.components, layout.continuous = components, components == 0
    return layout


class SuppliedPrior(NamedTuple):
    """A model to build the prior from; or a prior that is built already, with what a layout says of it."""

    model: Model
    built: Mixture | None = None
    components: int | None = None

    @staticmethod
    def of(prior: Mixture) -> "SuppliedPrior":
        # A precision or discount of 0 is a limit of proper priors, and has their limits. No borrowing is not.
        borrows_nothing = any(isinstance(part, Flat) and part.centre is None for part in prior.parts)
        finite = all(isinstance(part, Normal | Flat) for part in prior.parts)
        return SuppliedPrior(_FLAT if borrows_nothing else _ANY_PRIOR, prior, len(prior.parts) if finite else 0)


class SuppliedAnalysis(Analysis):
    """`normals` stand in for forms, such as the trial or the vague part."""

    made_from: Analysis | None = None
    """The analysis that `under` made this one from."""

    def __init__(
        self, ops: Ops, prior: SuppliedPrior, values: Mapping[str, Num], normals: Mapping[Form, Normal]
    ) -> None:
        given = frozenset(values).union(*[form.usual_names() for form in normals])
        super().__init__(_layout(prior.model, given, prior.components), values, ops)
        self.supplied_prior, self.normals = prior, normals
        if prior.built:
            self.informative = prior.built

    def read(self, form: Form, j: str = "") -> Any:
        return self.normals[form] if form in self.normals else super().read(form, j)

    def under(
        self, further: Mapping[str, Num], design_prior: Mixture | None = None, so_far: Normal | None = None
    ) -> Self:
        """The same design, with further inputs such as `true_hr`, another design prior, or the data so far."""
        values = dict(self.values)
        if not self.layout.looks:  # The planned trial becomes the one look, which leaves `trial_*` for the data.
            values = {name: value for name, value in values.items() if name not in TRIAL.spread_names()}
            if "trial_events" in self:
                values["look_events_1"] = self["trial_events"]
            else:
                values["look_se_1"] = self.ops.sqrt(self.estimate_var)
        values |= further
        prior = self.supplied_prior
        if design_prior:  # What needs a proper prior now needs that of the design prior.
            prior = prior._replace(model=SuppliedPrior.of(design_prior).model)
        varied = type(self)(self.ops, prior, values, {**self.normals, TRIAL: so_far} if so_far else self.normals)
        if not (so_far and self.layout.is_as_run):  # Else the data give their look its size.
            varied.made_from, varied.rules, varied.known_means = self, self.rules, self.known_means
        varied.check_look()
        if design_prior:
            varied.design_prior = design_prior
        return varied

    @lazy
    def design(self) -> Design:
        """It is the same whatever the true effect or the design prior. So a power curve computes it once."""
        return self.made_from.design if self.made_from else Design.of(self.with_benefit_below(self.prior), self.rules)
