"""A trial's estimate of the log hazard ratio."""

from collections.abc import Callable, Collection, Mapping
from types import MappingProxyType
from typing import cast

from ..engine.parts import Normal
from ..errors import InputError, renaming
from ..evaluation.result_types import gives_number
from ..numeric.given import Exact, Given, spell
from ..numeric.ops import Ops
from ..numeric.settle import Result, at_first_precision
from ..spec import domains
from ..spec.forms import TRIAL, EstimateForm, Values
from ..spec.inputs import DEFAULTS
from .arguments import Inputs, expect_type, named, one_of, read, trial_size, variance
from .recipe import Recipe

_INPUT_OF = TRIAL.parts()._asdict()
_SIGNED = {"o_minus_e": "from_logrank", "z": "from_z", "sign": "from_logrank_p"}
"""The keyword that a flip negates in each log-rank form, and the method that takes it."""


def estimate_variance(se: Given | None, var: Given | None, events: Given | None, allocation: Given | None) -> Exact:
    if one_of(se=se, var=var, events=events)[0] != "events":
        return variance("trial_", se=se, var=var)
    size = dict(trial_size(se, var, events, allocation))
    return cast("Exact", at_first_precision(lambda ops: TRIAL.variance(Values(ops, size))))


def _variance(se: Given | None, var: Given | None, events: Given | None, allocation: Given | None) -> Exact:
    """Events give the variance only if nothing else does."""
    return estimate_variance(se, var, events if se is None and var is None else None, allocation)


def _required(given: Mapping[str, Given | None]) -> Inputs:
    return tuple((_INPUT_OF[keyword], read(_INPUT_OF[keyword], value, keyword)) for keyword, value in given.items())


def _read_trial(ops: Ops, inputs: Inputs) -> Normal:
    return TRIAL.read(Values(ops, dict(inputs)))


class Estimate(Recipe[Normal]):
    """A log hazard ratio with its `se`, its `var`, or the number of `events` behind it.

    Beside an se, a variance or limits, the events only place the data among the looks of a design.
    """

    _given: Mapping[str, Given]

    def __init__(
        self,
        loghr: Given,
        *,
        se: Given | None = None,
        var: Given | None = None,
        events: Given | None = None,
        allocation: Given | None = None,
    ) -> None:
        spread = _variance(se, var, events, allocation)
        self._start(Normal, read("trial_loghr", loghr, "loghr"), spread)
        self._keep(allocation, loghr=loghr, se=se, var=var, events=events)

    @classmethod
    def from_hr(
        cls,
        hr: Given,
        lower: Given | None = None,
        upper: Given | None = None,
        level: Given = DEFAULTS["level"],
        *,
        se: Given | None = None,
        var: Given | None = None,
        events: Given | None = None,
        allocation: Given | None = None,
    ) -> "Estimate":
        """As published: centred on log `hr`, with the se that the interval's log width implies.

        Without an interval, give the `se` or `var` of the log hazard ratio, or the `events`.
        """
        if all(spread is None for spread in (lower, upper, se, var, events)):
            raise InputError("a hazard ratio needs its limits (lower and upper), or one of se, var and events")
        if lower is None and upper is None:
            return cls._with_spread({"hr": hr}, se, var, events, allocation)
        one_of(interval=upper if lower is None else lower, se=se, var=var)
        given = {"hr": hr, "lower": lower, "upper": upper, "level": level}
        with renaming({name: keyword for keyword, name in _INPUT_OF.items()}):
            return cls._made(_read_trial, _required(given))._keep(allocation, **given, events=events)

    @classmethod
    def from_logrank(
        cls, o_minus_e: Given, logrank_var: Given, *, events: Given | None = None, allocation: Given | None = None
    ) -> "Estimate":
        """(O − E) / V with variance 1 / V. O − E is the observed less the expected events on treatment."""
        given = {"o_minus_e": o_minus_e, "logrank_var": logrank_var}
        return cls._made(_read_trial, _required(given))._keep(allocation, **given, events=events)

    @classmethod
    def from_z(
        cls,
        z: Given,
        *,
        se: Given | None = None,
        var: Given | None = None,
        events: Given | None = None,
        allocation: Given | None = None,
    ) -> "Estimate":
        """`z` times the se. A `z` below 0 is a lower hazard on treatment."""
        return cls._with_spread({"z": z}, se, var, events, allocation)

    @classmethod
    def from_logrank_p(
        cls,
        logrank_p: Given,
        sign: Given,
        *,
        se: Given | None = None,
        var: Given | None = None,
        events: Given | None = None,
        allocation: Given | None = None,
    ) -> "Estimate":
        """From a two-sided p-value. `sign` is -1 for a lower hazard on treatment, and 1 for a higher one."""
        return cls._with_spread({"logrank_p": logrank_p, "sign": sign}, se, var, events, allocation)

    @classmethod
    def _with_spread(
        cls,
        centre: Mapping[str, Given],
        se: Given | None,
        var: Given | None,
        events: Given | None,
        allocation: Given | None,
    ) -> "Estimate":
        inputs = *_required(centre), ("trial_var", _variance(se, var, events, allocation))
        return cls._made(_read_trial, inputs)._keep(allocation, **centre, se=se, var=var, events=events)

    def _keep(self, allocation: Given | None, **given: Given | None) -> "Estimate":
        named("trial_", events=given["events"])  # Beside another spread, nothing else has checked them.
        # An unequal allocation is kept even beside an se, since the events that a design needs depend on it.
        if allocation is not None and 2 * read("trial_allocation", allocation, "allocation") != 1:
            given["allocation"] = allocation
        self.__dict__["_given"] = {name: value for name, value in given.items() if value is not None}
        return self

    @property
    def given(self) -> Mapping[str, Given]:
        """The numbers that it was made from, as they were given."""
        return MappingProxyType(self._given)

    def as_inputs(self, form: EstimateForm, j: str = "") -> dict[str, Given]:
        """The same numbers under the names of a model's inputs."""
        names, given = form.parts(j)._asdict(), dict(self._given)
        if form is not TRIAL and self.has_own_spread:  # Only the trial has looks to be placed among.
            given.pop("events", None)
        return {names[keyword]: value for keyword, value in given.items()}

    @property
    def has_own_spread(self) -> bool:
        """Whether its se was given, in some form, rather than taken from its events."""
        return not self._given.keys().isdisjoint(["se", "var", "lower", "logrank_var"])

    @gives_number
    def loghr(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda normal: normal.mean, digits, exact)

    @gives_number
    def se(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda normal: normal.sd, digits, exact)

    @gives_number
    def var(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda normal: normal.var, digits, exact)

    def flip(self) -> "Estimate":
        """The same estimate with control over treatment."""
        given = {name: domains.REAL.read(name, value) for name, value in self._given.items()}
        if "allocation" in given:
            given["allocation"] = 1 - given["allocation"]
        for signed in given.keys() & {"loghr", *_SIGNED}:
            given[signed] = -given[signed]
        if "hr" in given:
            given["hr"] = 1 / given["hr"]
        if "lower" in given:
            given["lower"], given["upper"] = 1 / given["upper"], 1 / given["lower"]
        return _from_keywords(given)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={spell(value)}" for name, value in self._given.items())
        return f"{_maker(self._given).__qualname__}({arguments})"


def _maker(keywords: Collection[str]) -> Callable[..., Estimate]:
    """What takes these keywords."""
    methods = (method for keyword, method in {"hr": "from_hr", **_SIGNED}.items() if keyword in keywords)
    return next((getattr(Estimate, method) for method in methods), Estimate)


def _from_keywords(given: Mapping[str, Given]) -> Estimate:
    return _maker(given)(**given)


def expect_estimate(trial: Estimate) -> Recipe[Normal]:
    expect_type("trial", trial, Estimate, "an Estimate, such as Estimate(-0.25, se=0.2)")
    return trial
