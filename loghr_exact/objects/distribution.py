"""A prior or posterior of the log hazard ratio."""

from collections.abc import Callable
from numbers import Integral
from typing import TYPE_CHECKING, TypeAlias, cast

from ..engine import approximation, conflict
from ..engine.mixture import Mixture
from ..engine.parts import Normal
from ..errors import InputError, NotApplicableError
from ..evaluation.result_types import gives_list, gives_number, gives_pair
from ..numeric.given import Given, spell
from ..numeric.given import exact as read_exact
from ..numeric.ops import Num, Ops
from ..numeric.settle import Result, at_first_precision
from ..spec.declaring import PROPER
from ..spec.forms import TRIAL
from ..spec.inputs import DEFAULTS
from .arguments import expect_type, read
from .estimate import Estimate, estimate_variance, expect_estimate
from .question import Question
from .recipe import Recipe
from .rules import Benefit, Criteria, rule_inputs
from .univariate import HazardRatio, Univariate

if TYPE_CHECKING:
    from ..engine.continuum import Continuum
    from .hyperparameter import Hyperparameter

History: TypeAlias = "Distribution | Estimate"


def as_normal(_: Ops, name: str, built: Mixture) -> Normal:
    if built.only_normal is None:
        raise InputError(f"{name} must be one normal, not a mixture or a flat prior")
    return built.only_normal


def one_normal(name: str, value: object) -> Recipe[Normal]:
    """The one normal that an estimate or a distribution is."""
    expect_type(name, value, Distribution | Estimate, "a Normal or an Estimate")
    return value if isinstance(value, Estimate) else Recipe._made(as_normal, name, value)


def _same(mixture: Mixture) -> Mixture:
    return mixture


def _component(mixture: Mixture, index: int) -> Mixture:
    return Mixture.of(mixture.parts[index])


def _continuum(mixture: Mixture) -> "Continuum":
    from ..engine.continuum import Continuum  # Loads NumPy.

    if not isinstance(part := mixture.parts[0], Continuum):
        raise NotApplicableError("this distribution has no continuous hyperparameter")
    return part


def _named_hyperparameter(mixture: Mixture, name: str | None) -> tuple["Continuum", str]:
    part = _continuum(mixture)
    own = part.family.hyperparameter
    offered = ("precision", "link_sd") if own in ("precision", "link_sd") else (own,)
    if name is not None and name not in offered:
        raise NotApplicableError(f"name = {name!r}: must be {' or '.join(offered)}")
    return part, name or own


def _effect(mixture: Mixture, study: int | None) -> Mixture:
    from ..engine import hyperparameters  # Loads NumPy.

    part = _continuum(mixture)
    if not (count := len(part.family.studies)):
        raise NotApplicableError("only a MAP prior has an overall effect and study effects")
    if study is None:
        return hyperparameters.overall_effect(part)
    if study not in range(1, count + 1):
        raise InputError(f"study = {spell(study)}: must be from 1 to {count}")
    return hyperparameters.study_effect(part, int(study) - 1)


class Distribution(Univariate):
    """A mixture of normals on θ, the log hazard ratio of treatment over control."""

    def _next(self, function: Callable[..., Mixture], *arguments: object) -> "Distribution":
        return self._then(Distribution, function, *arguments)

    def update(self, trial: Estimate) -> "Distribution":
        """The posterior after a trial's estimate."""
        return self._next(Mixture.update, expect_estimate(trial))

    def robustify(self, *, borrow_weight: Given, vague: "Distribution") -> "Distribution":
        """`borrow_weight` on this distribution and the rest on the vague normal, which becomes the last component."""
        normal = one_normal("vague", vague)
        return self._next(Mixture.robustify, read("borrow_weight", borrow_weight), normal)

    def _robust_parts(self) -> tuple["Distribution", Recipe[Normal]]:
        """The informative distribution and the vague normal that `robustify` was given."""
        function, arguments = self._steps[-1]
        if function is Mixture.flip:
            informative, vague = self._without_last_step(Distribution)._robust_parts()
            return informative.flip(), vague._then(Recipe, Normal.flip)
        if function is not Mixture.robustify:
            raise NotApplicableError("the prior has no borrow_weight: end it with robustify(borrow_weight=, vague=)")
        return self._without_last_step(Distribution), cast("Recipe[Normal]", arguments[-1])

    def flip(self) -> "Distribution":
        """The same with control over treatment."""
        return self._next(Mixture.flip)

    def approximate(self, components: int = approximation.USUAL_COMPONENTS) -> tuple["Distribution", float]:
        """A mixture of this many normals, and a bound on the largest difference between its cdf and this one.

        A vague part stays as it is, and is not counted. A mixture with no more normals than that is its own answer.
        """
        most = approximation.MOST_COMPONENTS
        if isinstance(components, bool) or not isinstance(components, Integral) or components < 1:
            raise InputError(f"components = {components!r}: must be a whole number, 1 or more")
        if approximation.is_small(at_first_precision(self._build), components):
            return self, 0.0
        if components > most:
            raise InputError(f"components = {components}: at most {most} are fitted")
        mixture, error = self._approximated(int(components))
        mixture.__dict__["_unit_sds"] = self._unit_sds
        return mixture, approximation.rounded_up(error)

    def _approximated(self, components: int) -> tuple["Distribution", float]:
        function, arguments = self._steps[-1]
        if function is Mixture.flip or function is Mixture.robustify:
            # The result ends with the same step, so that its borrow_weight can still be varied.
            mixture, error = self._without_last_step(Distribution)._approximated(components)
            share = float(cast("Num", arguments[0])) if arguments else 1
            return mixture._next(function, *arguments), share * error
        if approximation.is_small(at_first_precision(self._build), components):
            return self, 0.0
        rows, error = at_first_precision(lambda ops: approximation.fitted(self._build(ops), components))
        exact_rows = tuple(tuple(read_exact("a fitted value", number) for number in row) for row in rows)
        few = Distribution._made(approximation.of_rows, exact_rows)
        is_robust = at_first_precision(self._build).robust
        return self._next(approximation.with_informative, few) if is_robust else few, error

    def predictive(
        self,
        *,
        se: Given | None = None,
        var: Given | None = None,
        events: Given | None = None,
        allocation: Given | None = None,
    ) -> "Distribution":
        """The distribution of the estimate that such a trial will give."""
        if not PROPER.is_met(at_first_precision(Question(self)._build).layout):
            raise NotApplicableError(f"predictive needs {PROPER.what}")
        return self._then(Predictive, Mixture.predictive, estimate_variance(se, var, events, allocation))

    @property
    def hr(self) -> HazardRatio:
        """The same distribution on the hazard-ratio scale."""
        return self._then(HazardRatio, _same)

    @property
    def components(self) -> list["Distribution"]:
        """In the order given. A continuous prior is one component."""
        return [self._next(_component, index) for index in range(len(at_first_precision(self._build).parts))]

    @gives_list
    def weights(self, *, digits: int | None = None, exact: bool = False) -> list[Result]:
        def weight(index: int) -> Result:
            return self._value(lambda mixture: mixture.weights.values[index], digits, exact)

        return [weight(index) for index in range(len(at_first_precision(self._build).parts))]

    @gives_number
    def borrow_prob(self, *, digits: int | None = None, exact: bool = False) -> Result:
        """The probability of the informative part of a robustified prior."""
        return self._value(Mixture.borrow_prob, digits, exact)

    def _against(self, trial: Estimate) -> Question:
        return Question(self, normals={TRIAL: expect_estimate(trial)})

    @gives_number
    def hist_weight(self, trial: Estimate, *, digits: int | None = None, exact: bool = False) -> Result:
        """w in posterior mean = w · prior mean + (1 − w) · estimate."""
        return self._against(trial)._answer("hist_weight", digits, exact)

    @gives_number
    def discrepancy(self, trial: Estimate, *, digits: int | None = None, exact: bool = False) -> Result:
        """(estimate − predictive mean) / predictive sd."""
        return self._against(trial)._answer("discrepancy", digits, exact)

    @gives_number
    def conflict_p(self, trial: Estimate, *, digits: int | None = None, exact: bool = False) -> Result:
        """Twice the smaller predictive tail at the estimate."""
        return self._against(trial)._answer("conflict_p", digits, exact)

    def success(
        self,
        *,
        threshold_hr: Given | None = None,
        success_prob: Given | None = None,
        criteria: Criteria | None = None,
        benefit: Benefit = "below",
    ) -> bool:
        """Whether every criterion is met, decided exactly. By default, P(hazard ratio < 1) > 0.975."""
        return Question(self, rule_inputs(benefit, criteria, threshold_hr, success_prob))._answer("success") == 1

    @gives_number
    def mode(self, *, digits: int | None = None, exact: bool = False) -> Result:
        """The highest mode; of equal ones, the lowest."""
        return Question(self)._answer("mode", digits, exact)

    @gives_pair
    def shortest_interval(
        self, level: Given = DEFAULTS["level"], *, digits: int | None = None
    ) -> tuple[Result, Result]:
        question = Question(self, (("level", read("level", level)),))
        return question._answer("shortest_lower", digits), question._answer("shortest_upper", digits)

    @gives_number
    def ess(
        self,
        definition: str | None = None,
        *,
        unit_sd: Given | None = None,
        digits: int | None = None,
        exact: bool = False,
    ) -> Result:
        """The effective sample size: "moment", "elir" or "morita".

        `unit_sd` is by default 2, which counts events; for a mixture from RBesT, it is the file's `sigma`.
        """
        if definition not in ("moment", "elir", "morita"):
            raise InputError(f'definition = {definition!r}: ess has three; name "moment", "elir" or "morita"')
        return Question(self, (("unit_sd", self._unit_sd(unit_sd)),))._answer(f"ess_{definition}", digits, exact)

    def hyperparameter(self, name: str | None = None) -> "Hyperparameter":
        """Its "precision", "link_sd", "discount" or "heterogeneity"; by default the one that was given a prior."""
        from .hyperparameter import Hyperparameter  # Loads NumPy.

        return self._then(Hyperparameter, _named_hyperparameter, name)

    def overall_effect(self) -> "Distribution":
        """Of a MAP prior or its posterior."""
        return self._next(_effect, None)

    def study_effect(self, study: int) -> "Distribution":
        """The shrinkage estimate of a MAP prior's study, counting from 1."""
        return self._next(_effect, study)

    def _repr_svg_(self) -> str | None:
        """What a notebook shows."""
        from . import canvas, drawing  # Loads matplotlib.

        if not at_first_precision(self._build).is_proper:
            return None
        return canvas.svg(drawing.density_figure({repr(self.hr).strip("<>"): self._in_floats()}))

    def _in_floats(self) -> Mixture:
        """For drawing."""
        from ..numeric.arrays import ARRAYS  # Loads NumPy.

        return at_first_precision(lambda ops: self._build(ops).converted(ARRAYS))


class Predictive(Distribution):
    """The distribution of a trial's estimate. With a precision or discount of 0, its mean is the limit."""

    def _mean(self, mixture: Mixture) -> Num:
        return conflict.predictive_mean(mixture)

    def flip(self) -> Distribution:
        return self._then(Predictive, Mixture.flip)
