"""A trial's estimate of the log hazard ratio."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from ..engine import priors
from ..engine.parts import Normal
from ..generated import kernels
from ..numeric.given import Exact, Given, spell
from ..numeric.ops import Num, Ops
from ..numeric.settle import Result, at_first_precision
from ..spec import domains
from ..spec.forms import EstimateForm
from .recipe import Recipe, one_of, variance


def estimate_variance(se: Given, var: Given, events: Given, allocation: Given) -> Exact:
    if one_of(se=se, var=var, events=events)[0] != "events":
        return variance(se=se, var=var)
    numbers = domains.POSITIVE.read("events", events), domains.PROBABILITY.read("allocation", allocation)
    return at_first_precision(lambda ops: kernels.events_variance(ops, *numbers))


def _from_ratio(ops: Ops, hr: Num, var: Num) -> Normal:
    return Normal(ops, ops.log(hr), var)


class Estimate(Recipe):
    """A log hazard ratio with its `se`, its `var`, or the number of `events` behind it."""

    _given: Mapping[str, Given]

    def __init__(
        self, loghr: Given, *, se: Given = None, var: Given = None, events: Given = None, allocation: Given = "0.5"
    ) -> None:
        spread = estimate_variance(se, var, events, allocation)
        self._start(Normal, domains.REAL.read("loghr", loghr), spread)
        self._keep(allocation, loghr=loghr, se=se, var=var, events=events)

    @classmethod
    def from_hr(
        cls,
        hr: Given,
        lower: Given = None,
        upper: Given = None,
        level: Given = "0.95",
        *,
        se: Given = None,
        var: Given = None,
        events: Given = None,
        allocation: Given = "0.5",
    ) -> "Estimate":
        """As published: centred on log `hr`, with the se that the interval's log width implies.

        Without an interval, give the `se` or `var` of the log hazard ratio, or the `events`.
        """
        ratio = domains.HAZARD_RATIO.read("hr", hr)
        if one_of(interval=upper if lower is None else lower, se=se, var=var, events=events)[0] != "interval":
            spread = estimate_variance(se, var, events, allocation)
            return cls._made(_from_ratio, ratio, spread)._keep(allocation, hr=hr, se=se, var=var, events=events)
        bounds = domains.HAZARD_RATIO.read("lower", lower), domains.HAZARD_RATIO.read("upper", upper)
        made = cls._made(priors.from_published, ratio, *bounds, domains.LEVEL.read("level", level))
        return made._keep(allocation, hr=hr, lower=lower, upper=upper, level=level)

    def _keep(self, allocation: Given, **given: Given) -> "Estimate":
        # An unequal allocation is kept even beside an se, since the events that a design needs depend on it.
        if allocation is not None and 2 * domains.PROBABILITY.read("allocation", allocation) != 1:
            given["allocation"] = allocation
        self.__dict__["_given"] = {name: value for name, value in given.items() if value is not None}
        return self

    @property
    def given(self) -> Mapping[str, Given]:
        """The numbers that it was made from, as they were given."""
        return MappingProxyType(self._given)

    def as_inputs(self, form: EstimateForm, j: str = "") -> dict[str, Given]:
        """The same numbers under the names of a model's inputs. A form that takes no events gets their variance."""
        parts = "loghr", "se", "var", "hr", "lower", "upper", "level", "events", "allocation"
        names, given = dict(zip(parts, form.names(j), strict=False)), dict(self._given)
        if "events" in given and "events" not in names:
            given["var"] = self.var(exact=True)
        return {names[name]: value for name, value in given.items() if name in names}

    def loghr(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda normal: normal.mean, digits, exact)

    def se(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda normal: normal.sd, digits, exact)

    def var(self, *, digits: int | None = None, exact: bool = False) -> Result:
        return self._value(lambda normal: normal.var, digits, exact)

    def flip(self) -> Any:
        """The same estimate with control over treatment."""
        given = {name: domains.REAL.read(name, value) for name, value in self._given.items()}
        if "allocation" in given:
            given["allocation"] = 1 - given["allocation"]
        if "loghr" in given:
            return Estimate(-given.pop("loghr"), **given)
        if "lower" in given:
            given["lower"], given["upper"] = 1 / given["upper"], 1 / given["lower"]
        return Estimate.from_hr(1 / given.pop("hr"), **given)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={spell(value)}" for name, value in self._given.items())
        return f"Estimate{'.from_hr' * ('hr' in self._given)}({arguments})"
