"""A prior or posterior of the log hazard ratio."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..engine import conflict, load
from ..engine.mixture import Mixture
from ..engine.parts import Flat, Normal, Part
from ..errors import InputError, NotApplicableError, UndefinedError
from ..generated import kernels
from ..numeric.given import Given, spell
from ..numeric.settle import Result, at_first_precision
from ..spec import domains
from .estimate import Estimate, estimate_variance
from .recipe import expect_type
from .univariate import HazardRatio, Univariate

if TYPE_CHECKING:
    from .hyperparameter import Hyperparameter


def as_normal(name: str, built: Mixture | Normal) -> Normal:
    """The one normal that an estimate or a distribution is."""
    normal = built if isinstance(built, Normal) else built.only_normal
    if normal is None:
        raise InputError(f"{name} must be one normal, not a mixture or a flat prior")
    return normal


def expect_normal(name: str, value: object) -> None:
    expect_type(name, value, Distribution | Estimate, "a Normal or an Estimate")


def _robustify(mixture: Mixture, borrow_weight: Any, vague: Mixture) -> Mixture:
    return mixture.robustify(borrow_weight, as_normal("vague", vague))


def _same(mixture: Mixture) -> Mixture:
    return mixture


def _component(mixture: Mixture, index: int) -> Mixture:
    return Mixture.of(mixture.parts[index])


def _continuum(mixture: Mixture) -> Any:
    if isinstance(mixture.parts[0], Normal | Flat):
        raise NotApplicableError("this distribution has no continuous hyperparameter")
    return mixture.parts[0]


def _named_hyperparameter(mixture: Mixture, name: str | None) -> tuple[Part, str]:
    own = _continuum(mixture).family.hyperparameter
    offered = ("precision", "link_sd") if own in ("precision", "link_sd") else (own,)
    if name is not None and name not in offered:
        raise NotApplicableError(f"name = {name!r}: must be {' or '.join(offered)}")
    return mixture.parts[0], name or own


def _effect(mixture: Mixture, study: int | None) -> Any:
    part, effects = _continuum(mixture), load("hyperparameters")
    if not (count := len(part.family.studies)):
        raise NotApplicableError("only a MAP prior has an overall effect and study effects")
    if study is None:
        return effects.overall_effect(part)
    if study not in range(1, count + 1):
        raise InputError(f"study = {spell(study)}: must be from 1 to {count}")
    return effects.study_effect(part, int(study) - 1)


class Distribution(Univariate):
    """A mixture of normals on θ, the log hazard ratio of treatment over control."""

    def _next(self, function: Any, *arguments: Any) -> "Distribution":
        follower: Distribution = self._then(Distribution, function, *arguments)
        return follower

    def update(self, trial: Estimate) -> "Distribution":
        """The posterior after a trial's estimate."""
        return self._next(Mixture.update, _estimate(trial))

    def robustify(self, *, borrow_weight: Given, vague: "Distribution") -> "Distribution":
        """`borrow_weight` on this distribution and the rest on the vague normal, which becomes the last component."""
        expect_normal("vague", vague)
        return self._next(_robustify, domains.SHARE.read("borrow_weight", borrow_weight), vague)

    def flip(self) -> "Distribution":
        """The same with control over treatment."""
        return self._next(Mixture.flip)

    def _expect_prediction(self, name: str) -> None:
        """A precision or discount of 0 is a limit of proper priors, and has their limits. No borrowing is not."""
        if any(isinstance(part, Flat) and part.centre is None for part in at_first_precision(self._build).parts):
            raise NotApplicableError(f"{name} needs a proper prior")

    def predictive(
        self, *, se: Given = None, var: Given = None, events: Given = None, allocation: Given = "0.5"
    ) -> "Distribution":
        """The distribution of the estimate that such a trial will give."""
        self._expect_prediction("predictive")
        return self._next(Mixture.predictive, estimate_variance(se, var, events, allocation))

    @property
    def hr(self) -> HazardRatio:
        """The same distribution on the hazard-ratio scale."""
        ratio: HazardRatio = self._then(HazardRatio, _same)
        return ratio

    @property
    def components(self) -> list["Distribution"]:
        """In the order given. A continuous prior is one component."""
        return [self._next(_component, index) for index in range(len(at_first_precision(self._build).parts))]

    def weights(self, *, digits: int | None = None, exact: bool = False) -> list[Result]:
        count = len(at_first_precision(self._build).parts)
        return [self._value(lambda m, j=j: m.weights.values[j], digits, exact) for j in range(count)]  # type: ignore[misc]

    def borrow_prob(self, *, digits: int | None = None, exact: bool = False) -> Result:
        """The probability of the informative part of a robustified prior."""
        return self._value(Mixture.borrow_prob, digits, exact)

    def _against(self, trial: Estimate, compute: Any, digits: int | None, exact: bool) -> Result:
        estimate = _estimate(trial)
        return self._value(lambda prior: compute(prior, estimate._build(prior.ops)), digits, exact)

    def hist_weight(self, trial: Estimate, *, digits: int | None = None, exact: bool = False) -> Result:
        """w in posterior mean = w · prior mean + (1 − w) · estimate."""
        if self._searched or len(at_first_precision(self._build).parts) > 1:
            raise NotApplicableError("hist_weight needs a prior of one normal")
        return self._against(trial, lambda m, y: conflict.historical_weight(m.parts[0], y.var), digits, exact)

    def discrepancy(self, trial: Estimate, *, digits: int | None = None, exact: bool = False) -> Result:
        """(estimate − predictive mean) / predictive sd."""
        self._expect_prediction("discrepancy")
        return self._against(trial, lambda m, y: conflict.discrepancy(m.predictive(y.var), y), digits, exact)

    def conflict_p(self, trial: Estimate, *, digits: int | None = None, exact: bool = False) -> Result:
        """Twice the smaller predictive tail at the estimate."""
        self._expect_prediction("conflict_p")
        return self._against(trial, lambda m, y: conflict.conflict_p(m.predictive(y.var), y), digits, exact)

    def mode(self, *, digits: int | None = None, exact: bool = False) -> Result:
        """The highest mode; of equal ones, the lowest."""
        return self._value(load("mode").mode, digits, exact, searched=True)

    def shortest_interval(self, level: Given = "0.95", *, digits: int | None = None) -> tuple[Result, Result]:
        mass, found = domains.LEVEL.read("level", level), {}

        def ends(mixture: Mixture) -> Any:
            if mixture not in found:
                found[mixture] = load("shortest").shortest_interval(mixture, mass)
            return found[mixture]

        return self._value(lambda m: ends(m)[0], digits, False, True), self._value(
            lambda m: ends(m)[1], digits, False, True
        )

    def ess(
        self, definition: str | None = None, *, unit_sd: Given = None, digits: int | None = None, exact: bool = False
    ) -> Result:
        """The effective sample size: "moment", "elir" or "morita".

        `unit_sd` is by default 2, which counts events; for a mixture from RBesT, it is the file's `sigma`.
        """
        if definition not in ("moment", "elir", "morita"):
            raise InputError(f'definition = {definition!r}: ess has three; name "moment", "elir" or "morita"')
        sd, information = self._unit_sd(unit_sd), getattr(load("information"), definition)
        return self._value(
            lambda m: kernels.sample_size(m.ops, information(m), sd), digits, exact, definition != "moment"
        )

    def hyperparameter(self, name: str | None = None) -> "Hyperparameter":
        """Its "precision", "link_sd", "discount" or "heterogeneity"; by default the one that was given a prior."""
        from .hyperparameter import Hyperparameter  # Loads NumPy.

        found: Hyperparameter = self._then(Hyperparameter, _named_hyperparameter, name)
        return found

    def overall_effect(self) -> "Distribution":
        """Of a MAP prior or its posterior."""
        return self._next(_effect, None)

    def study_effect(self, study: int) -> "Distribution":
        """The shrinkage estimate of a MAP prior's study, counting from 1."""
        return self._next(_effect, study)

    def _repr_svg_(self) -> str | None:
        """What a notebook shows."""
        plots = import_module("..pages.plots", __package__)
        try:
            return str(plots.svg(plots.plot_densities({repr(self.hr).strip("<>"): self})))
        except UndefinedError:
            return None


def _estimate(trial: Estimate) -> Estimate:
    expect_type("trial", trial, Estimate, "an Estimate, such as Estimate(-0.25, se=0.2)")
    return trial
