"""The forms in which a quantity may be given: which names go together, and how they are read."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from ..engine import priors
from ..engine.parts import Normal
from ..errors import InputError
from ..generated import kernels
from ..numeric.ops import Num, Ops
from .inputs import DEFAULTS, domain_of, split_index

LOOK_KEYS = "events", "se", "success_prob", "futility_prob", "futility_hr", "futility_predictive", "observed_events"
_DEFAULTS = {name: domain_of(name).read(name, text) for name, text in DEFAULTS.items()}


class Values:
    """Inputs by name, each with its default if it was not given: enough to read a form."""

    def __init__(self, ops: Ops, values: Mapping[str, Num]) -> None:
        self.ops, self.values = ops, values

    def __contains__(self, name: str) -> bool:
        return name in self.values

    def __getitem__(self, name: str) -> Num:
        if name in self.values:
            return self.values[name]
        default = _DEFAULTS[split_index(name)[0]]
        return default if self.ops.rigorous else self.ops.cast(default)


def at_most_one(given: Collection[str], *names: str) -> None:
    present = [name for name in names if name in given]
    if len(present) > 1:
        raise InputError(f"give {present[0]} or {present[1]}, not both")


def exactly_one(given: Collection[str], *names: str) -> None:
    at_most_one(given, *names)
    if not any(name in given for name in names):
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


class EstimateNames(NamedTuple):
    """The input that holds each part of an estimate. The fields are the keywords of an `Estimate`."""

    loghr: str
    se: str
    var: str
    hr: str
    lower: str
    upper: str
    level: str
    events: str
    allocation: str
    o_minus_e: str
    logrank_var: str
    z: str
    logrank_p: str
    sign: str

    @property
    def centres(self) -> list[str]:
        return [self.loghr, self.hr, self.o_minus_e, self.z, self.logrank_p]

    @property
    def spreads(self) -> list[str]:
        return [self.se, self.var, self.lower, self.events, self.logrank_var]

    @property
    def companions(self) -> list[tuple[str, str]]:
        """Pairs of which the first means nothing without the second."""
        mutual = (self.lower, self.upper), (self.o_minus_e, self.logrank_var), (self.logrank_p, self.sign)
        return [(self.lower, self.hr), (self.upper, self.hr), *mutual, *((other, one) for one, other in mutual)]


@dataclass(frozen=True)
class EstimateForm(NormalForm):
    """A normal that may also be given as published: as a hazard ratio or a log-rank test, with limits or events."""

    @lru_cache(maxsize=4096)  # noqa: B019  The three forms live as long as the program.
    def parts(self, j: str = "") -> EstimateNames:
        prefix = self.centre.partition("_")[0]
        others = "hr", "hr_lower", "hr_upper", *EstimateNames._fields[6:]
        return EstimateNames(*super().names(j), *(f"{prefix}_{part}{j}" for part in others))

    def published(self, j: str = "") -> list[str]:
        name = self.parts(j)
        return [name.hr, name.lower, name.upper, name.level]

    def names(self, j: str = "") -> list[str]:
        return list(self.parts(j))

    def spread_names(self, j: str = "") -> list[str]:
        return self.parts(j).spreads

    def check(self, given: Collection[str], j: str = "") -> None:
        name = self.parts(j)
        at_most_one(given, *name.centres)
        for one, other in name.companions:
            if one in given and other not in given:
                raise InputError(f"{other} is missing: {one} needs it")
        exactly_one(given, *name.centres)
        at_most_one(given, *name.spreads)
        if name.lower not in given and name.logrank_var not in given:
            exactly_one(given, name.se, name.var, *[name.lower] * (name.hr in given), name.events)

    def variance(self, values: Values, j: str = "") -> Num:
        name = self.parts(j)
        if name.var not in values and name.se not in values:
            return kernels.events_variance(values.ops, values[name.events], values[name.allocation])
        return self.spread.read(values, j)

    def read(self, values: Values, j: str = "") -> Normal:
        ops, name = values.ops, self.parts(j)
        if name.loghr in values:
            return Normal(ops, values[name.loghr], self.variance(values, j))
        if name.o_minus_e in values:
            return Normal(ops, *kernels.logrank_estimate(ops, values[name.o_minus_e], values[name.logrank_var]))
        if name.z in values:
            return priors.from_z(ops, values[name.z], self.variance(values, j))
        if name.logrank_p in values:
            z = kernels.z_of_p(ops, values[name.logrank_p], values[name.sign])
            return priors.from_z(ops, z, self.variance(values, j))
        if name.lower in values:
            hr, lower, upper, level = (values[one] for one in self.published(j))
            return priors.from_published(ops, hr, lower, upper, level, self.published(j))
        return Normal(ops, ops.log(values[name.hr]), self.variance(values, j))


@dataclass(frozen=True)
class TrialForm(EstimateForm):
    """For a design, the spread may come without an estimate. With one, events may stand beside another spread."""

    def has_estimate(self, given: Collection[str]) -> bool:
        name = self.parts()
        return any(one in given for one in (*name.centres, name.lower, name.upper, name.logrank_var, name.sign))

    def has_spread(self, given: Collection[str]) -> bool:
        return any(name in given for name in self.spread_names())

    def check(self, given: Collection[str], j: str = "") -> None:
        if self.has_estimate(given):
            name = self.parts()
            has_own_spread = any(spread in given for spread in name.spreads if spread != name.events)
            super().check({*given} - {name.events} if has_own_spread else given)
        else:
            at_most_one(given, *self.spread_names())


@dataclass(frozen=True)
class LookForm(Plain):
    """A look's events or se, and its own probabilities if it has any."""

    def names(self, j: str = "") -> list[str]:
        return [f"look_{part}{j}" for part in LOOK_KEYS]

    def check(self, given: Collection[str], j: str = "") -> None:
        exactly_one(given, *self.names(j)[:2])


Form = Plain | NormalForm
HISTORY = EstimateForm("hist_mean", Spread("hist_sd"))
STUDY = EstimateForm("study_loghr", Spread("study_se"))
TRIAL = TrialForm("trial_loghr", Spread("trial_se"))
VAGUE = NormalForm("vague_mean", Spread("vague_sd"))
OVERALL = NormalForm("overall_mean", Spread("overall_sd"))
DESIGN_PRIOR = NormalForm("design_mean", Spread("design_sd"))
LOOK = LookForm("look_events")
JUDGEMENT: tuple[Form, ...] = Plain("prior_hr"), Plain("prior_p")
CRITERION = Plain("threshold_hr"), Plain("success_prob")
DESIGN_SETTINGS = "futility_threshold_hr", *DESIGN_PRIOR.names(), "max_type_1_error", "spending", "spending_gamma"
SETTINGS = "level", "threshold_hr", "benefit", "success_prob", "true_hr", "target_power", "unit_sd"
