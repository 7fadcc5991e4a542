"""A trial's estimate of the log hazard ratio."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import cast

from ..engine.parts import Normal
from ..errors import renaming
from ..evaluation.result_types import gives_number
from ..numeric.given import Exact, Given, spell
from ..numeric.ops import Ops
from ..numeric.settle import Result, at_first_precision
from ..spec import domains
from ..spec.forms import TRIAL, EstimateForm, GivenValues
from ..spec.inputs import DEFAULTS
from .arguments import Inputs, expect_type, one_of, read, trial_size, variance
from .recipe import Recipe

_INTERVAL_KEYWORDS = {"trial_hr": "hr", "trial_hr_lower": "lower", "trial_hr_upper": "upper", "trial_level": "level"}


def estimate_variance(se: Given | None, var: Given | None, events: Given | None, allocation: Given | None) -> Exact:
    if one_of(se=se, var=var, events=events)[0] != "events":
        return variance("trial_", se=se, var=var)
    size = dict(trial_size(se, var, events, allocation))
    return cast("Exact", at_first_precision(lambda ops: TRIAL.variance(GivenValues(ops, size))))


def _read_trial(ops: Ops, inputs: Inputs) -> Normal:
    return TRIAL.read(GivenValues(ops, dict(inputs)))


class Estimate(Recipe[Normal]):
    """A log hazard ratio with its `se`, its `var`, or the number of `events` behind it."""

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
        spread = estimate_variance(se, var, events, allocation)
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
        ratio = "trial_hr", read("trial_hr", hr, "hr")
        if one_of(interval=upper if lower is None else lower, se=se, var=var, events=events)[0] != "interval":
            made = cls._made(_read_trial, (ratio, ("trial_var", estimate_variance(se, var, events, allocation))))
            return made._keep(allocation, hr=hr, se=se, var=var, events=events)
        given = {"hr": hr, "lower": lower, "upper": upper, "level": level}
        inputs = tuple((name, read(name, given[keyword], keyword)) for name, keyword in _INTERVAL_KEYWORDS.items())
        with renaming(_INTERVAL_KEYWORDS):
            return cls._made(_read_trial, inputs)._keep(allocation, **given)

    def _keep(self, allocation: Given | None, **given: Given | None) -> "Estimate":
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
        """The same numbers under the names of a model's inputs. A form that takes no events gets their variance."""
        parts = "loghr", "se", "var", "hr", "lower", "upper", "level", "events", "allocation"
        names, given = dict(zip(parts, form.names(j), strict=False)), dict(self._given)
        if "events" in given and "events" not in names:
            given["var"] = self.var(exact=True)
        return {names[name]: value for name, value in given.items() if name in names}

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
        if "loghr" in given:
            return Estimate(-given.pop("loghr"), **given)
        if "lower" in given:
            given["lower"], given["upper"] = 1 / given["upper"], 1 / given["lower"]
        return Estimate.from_hr(1 / given.pop("hr"), **given)

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={spell(value)}" for name, value in self._given.items())
        return f"Estimate{'.from_hr' * ('hr' in self._given)}({arguments})"


def expect_estimate(trial: Estimate) -> Recipe[Normal]:
    expect_type("trial", trial, Estimate, "an Estimate, such as Estimate(-0.25, se=0.2)")
    return trial
