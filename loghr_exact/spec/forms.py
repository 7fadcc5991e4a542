"""The forms in which a quantity may be given: which names go together, and how they are read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from typing import Protocol

from ..engine import priors
from ..engine.parts import Normal
from ..errors import InputError
from ..generated import kernels
from ..numeric.ops import Num, Ops
from .inputs import DEFAULTS, domain_of


class Values(Protocol):
    @property
    def ops(self) -> Ops: ...

    def __contains__(self, name: str) -> bool: ...
    def __getitem__(self, name: str) -> Num: ...


class GivenValues:
    """Inputs on their own, with no model: enough to read a form."""

    def __init__(self, ops: Ops, values: Mapping[str, Num]) -> None:
        self.ops, self.values = ops, values

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> Num:
        return self.values[name] if name in self.values else domain_of(name).read(name, DEFAULTS[name])


def exactly_one(given: Collection[str], *names: str) -> None:
    present = [name for name in names if name in given]
    if len(present) > 1:
        raise InputError(f"give {present[0]} or {present[1]}, not both")
    if not present:
        raise InputError(f"{names[0]} is missing" + (f" (or give {' or '.join(names[1:])})" if names[1:] else ""))


@dataclass(frozen=True)
class Plain:
    """One number. `j` is the suffix of a numbered group, such as `_2`."""

    name: str

    def names(self, j: str = "") -> list[str]:
        return [self.name + j]

    def usual_names(self, j: str = "") -> list[str]:
        return [self.name + j]

    def check(self, given: Collection[str], j: str = "") -> None:
        exactly_one(given, *self.names(j))

    def read(self, values: Values, j: str = "") -> Num:
        return values[self.name + j]


@dataclass(frozen=True)
class Spread(Plain):
    """An sd or se, or its variance instead. It reads as the variance."""

    def names(self, j: str = "") -> list[str]:
        return [self.name + j, f"{self.name[:-3]}_var{j}"]

    def read(self, values: Values, j: str = "") -> Num:
        sd, var = self.names(j)
        return values[var] if var in values else values[sd] * values[sd]


@dataclass(frozen=True)
class NormalForm:
    centre: str
    spread: Spread

    def names(self, j: str = "") -> list[str]:
        return [self.centre + j, *self.spread.names(j)]

    def usual_names(self, j: str = "") -> list[str]:
        return [self.centre + j, self.spread.name + j]

    def check(self, given: Collection[str], j: str = "") -> None:
        exactly_one(given, self.centre + j)
        self.spread.check(given, j)

    def read(self, values: Values, j: str = "") -> Normal:
        return Normal(values.ops, values[self.centre + j], self.spread.read(values, j))


@dataclass(frozen=True)
class EstimateForm(NormalForm):
    """A normal that may also be given as published: a hazard ratio, with its interval in place of the spread."""

    def published(self, j: str = "") -> list[str]:
        prefix = self.centre.partition("_")[0]
        return [f"{prefix}_{part}{j}" for part in ("hr", "hr_lower", "hr_upper", "level")]

    def names(self, j: str = "") -> list[str]:
        return [*super().names(j), *self.published(j)]

    def spread_names(self, j: str = "") -> list[str]:
        return [*self.spread.names(j), self.published(j)[1]]

    def check(self, given: Collection[str], j: str = "") -> None:
        hr, lower, upper, _ = self.published(j)
        exactly_one(given, self.centre + j, hr)
        if lower in given or upper in given:
            for name in (hr, lower, upper):
                exactly_one(given, name)
        exactly_one(given, *self.spread_names(j))

    def variance(self, values: Values, j: str = "") -> Num:
        return self.spread.read(values, j)

    def read(self, values: Values, j: str = "") -> Normal:
        ops = values.ops
        if self.centre + j in values:
            return Normal(ops, values[self.centre + j], self.variance(values, j))
        hr, lower, upper, level = self.published(j)
        if lower in values:
            return priors.from_published(
                ops, values[hr], values[lower], values[upper], values[level], (hr, lower, upper)
            )
        return Normal(ops, ops.log(values[hr]), self.variance(values, j))


@dataclass(frozen=True)
class TrialForm(EstimateForm):
    """The spread may come from a number of events, and for a design it may come without an estimate."""

    def names(self, j: str = "") -> list[str]:
        return [*super().names(), "trial_events", "trial_allocation"]

    def spread_names(self, j: str = "") -> list[str]:
        return [*super().spread_names(), "trial_events"]

    def has_estimate(self, given: Collection[str]) -> bool:
        return any(name in given for name in (self.centre, *self.published()[:3]))

    def has_spread(self, given: Collection[str]) -> bool:
        return any(name in given for name in self.spread_names())

    def check(self, given: Collection[str], j: str = "") -> None:
        if self.has_estimate(given):
            super().check(given)
        elif self.has_spread(given):
            exactly_one(given, *self.spread_names())

    def variance(self, values: Values, j: str = "") -> Num:
        if "trial_events" in values:
            return kernels.events_variance(values.ops, values["trial_events"], values["trial_allocation"])
        return super().variance(values)


@dataclass(frozen=True)
class LookForm(Plain):
    """A look's events or se, and its own probabilities if it has any."""

    def names(self, j: str = "") -> list[str]:
        return [f"look_{part}{j}" for part in ("events", "se", "success_prob", "futility_prob")]

    def check(self, given: Collection[str], j: str = "") -> None:
        exactly_one(given, *self.names(j)[:2])


Form = Plain | NormalForm
HISTORY = EstimateForm("hist_mean", Spread("hist_sd"))
STUDY = EstimateForm("study_loghr", Spread("study_se"))
TRIAL = TrialForm("trial_loghr", Spread("trial_se"))
VAGUE = NormalForm("vague_mean", Spread("vague_sd"))
DESIGN_PRIOR = NormalForm("design_mean", Spread("design_sd"))
LOOK = LookForm("look_events")
CRITERION = Plain("threshold_hr"), Plain("success_prob")
DESIGN_SETTINGS = "futility_threshold_hr", *DESIGN_PRIOR.names(), "max_type_1_error"
SETTINGS = "level", "threshold_hr", "benefit", "success_prob", "true_hr", "target_power", "unit_sd"
