"""One case, or one block of rows, in one number system. Each stage is computed when an output first needs it."""

from collections.abc import Mapping
from typing import Any

from ..engine import decisions, quantiles
from ..engine.decisions import Criterion
from ..engine.mixture import Mixture, Posterior
from ..engine.parts import Normal, improper
from ..lazy import lazy
from ..numeric.given import exact
from ..numeric.ops import Num, Ops
from .forms import TRIAL, VAGUE, Form
from .inputs import INPUTS, split_index
from .layout import Layout

_DEFAULTS = {name: exact(name, declared.default) for name, declared in INPUTS.items() if declared.default}


class Analysis:
    def __init__(self, layout: Layout, values: Mapping[str, Num], ops: Ops) -> None:
        self.layout, self.values, self.ops = layout, values, ops

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> Num:
        if name in self.values:
            return self.values[name]
        default = _DEFAULTS[split_index(name)[0]]
        return default if self.ops.rigorous else self.ops.cast(default)

    def read(self, form: Form, j: str = "") -> Any:
        return form.read(self, j)

    def check(self) -> None:
        """Refuse inputs that do not fit together, whichever outputs are asked for."""
        _ = self.informative, self.estimate

    def check_proper(self) -> None:
        """Refuse a flat prior with no trial at all, of which the usual outputs would say next to nothing."""
        if not (self.layout.has_spread or self.prior.is_proper):
            improper()

    @lazy
    def informative(self) -> Mixture:
        model = self.layout.model
        groups = [tuple(self.read(form, j) for form in model.group) for j in self.layout.groups]
        return model.build(self.ops, *map(self.read, model.forms), *groups)

    @lazy
    def vague(self) -> Normal:
        normal: Normal = self.read(VAGUE)
        return normal

    @lazy
    def prior(self) -> Mixture:
        return self.informative.robustify(self["borrow_weight"], self.vague) if self.layout.robust else self.informative

    @lazy
    def estimate(self) -> Normal | None:
        return self.read(TRIAL) if self.layout.has_estimate else None

    @lazy
    def estimate_var(self) -> Num:
        return self.estimate.var if self.estimate else TRIAL.variance(self)

    @lazy
    def posterior(self) -> Posterior:
        assert self.estimate
        posterior = self.prior.update(self.estimate)
        posterior.check_weights()
        return posterior

    @lazy
    def current(self) -> Mixture:
        """What the outputs describe: the posterior if there is an estimate, else the prior."""
        return self.posterior if self.estimate else self.prior

    @lazy
    def predictive(self) -> Mixture:
        return self.prior.predictive(self.estimate_var)

    def log_of(self, name: str) -> Num:
        return self.ops.log(self[name])

    @lazy
    def threshold(self) -> Num:
        return self.log_of("threshold_hr")

    @property
    def at_threshold(self) -> Mixture:
        """`current`, once it is known that these numbers can place the threshold in it."""
        self.current.check_resolves(self.threshold)
        return self.current

    @lazy
    def criteria(self) -> list[Criterion]:
        suffixes = ["", *self.layout.further_criteria]
        return [Criterion(self.log_of("threshold_hr" + j), self["success_prob" + j]) for j in suffixes]

    @lazy
    def critical(self) -> Num:
        return decisions.critical_value(self.prior, self.estimate_var, self.criteria)

    @lazy
    def median(self) -> Num:
        return quantiles.median(self.current)

    @lazy
    def lower(self) -> Num:
        return quantiles.lower(self.current, self["level"])

    @lazy
    def upper(self) -> Num:
        return quantiles.upper(self.current, self["level"])

    @lazy
    def shortest(self) -> tuple[Num, Num]:
        from ..engine.shortest import shortest_interval  # It loads NumPy, which closed forms do without.

        return shortest_interval(self.current, self["level"])
