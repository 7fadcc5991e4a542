"""A distribution of θ as the definitions see it: weighted normals, or an integral of them, times a likelihood.

Nothing here is arranged to keep digits. The audit proves that what the engine does equals this.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import sympy as sp
from sympy import Expr

from . import normal, tails
from .algebra import log_normal
from .hyperpriors import offset
from .symbols import estimate, estimate_var, mean, order, prior_mean, prior_var, sd, side, var, x

BELOW, ABOVE = 1, -1


class integral(sp.Function):  # type: ignore[misc]
    """integral(variable, integrand): over the whole line, or over `distance` up to 0."""


class smaller(sp.Function):  # type: ignore[misc]
    """The smaller of two numbers."""


class larger(sp.Function):  # type: ignore[misc]
    """The larger of two numbers."""


class Normal(NamedTuple):
    mean: Expr
    var: Expr

    def at(self, formula: Expr, **others: Expr | int) -> Expr:
        """A derived formula in `mean` and `var` or `sd`, for this normal."""
        named = {"x": x, "side": side, "order": order}
        values = {named[name]: sp.sympify(value) for name, value in others.items()}
        return formula.xreplace({mean: self.mean, var: self.var, sd: sp.sqrt(self.var), **values})

    def predictive(self, sampling_var: Expr) -> "Normal":
        values = {prior_mean: self.mean, prior_var: self.var, estimate_var: sampling_var}
        return Normal(normal.predictive.mean.xreplace(values), normal.predictive.var.xreplace(values))

    def evidence(self, data: "Normal") -> Expr:
        return sp.exp(log_normal(estimate, *self.predictive(data.var)).xreplace({estimate: data.mean}))

    def update(self, data: "Normal") -> "Normal":
        return Normal(*normal.update(*self, *data)[:2])


class Component(NamedTuple):
    """One normal; or, if it has a `density`, a normal at each `offset` of a hyperparameter."""

    weight: Expr
    normal: Normal
    density: Expr | None = None
    """Of the offset, up to a constant factor."""

    def average(self, value: Expr) -> Expr:
        if self.density is None:
            return value
        return integral(offset, value * self.density) / integral(offset, self.density)

    @property
    def mean(self) -> Expr:
        return self.average(self.normal.mean)

    @property
    def second_moment(self) -> Expr:
        return self.average(self.normal.var + (self.normal.mean - self.mean) ** 2) + self.mean**2

    def times_likelihood(self, data: Normal) -> "Component":
        """By Bayes' rule each normal is updated, and its weight and density are multiplied by its evidence."""
        evidence = self.normal.evidence(data)
        density = None if self.density is None else self.density * evidence
        return Component(self.weight * self.average(evidence), self.normal.update(data), density)


class Belief:
    def __init__(self, components: Sequence[Component]) -> None:
        self.components = components
        self.total = sp.Add(*(component.weight for component in components))

    @staticmethod
    def of(part: Normal, density: Expr | None = None) -> "Belief":
        return Belief([Component(sp.S.One, part, density)])

    @property
    def is_normal(self) -> bool:
        return len(self.components) == 1 and self.components[0].density is None

    def weight(self, index: int) -> Expr:
        return self.components[index].weight / self.total

    def summed(self, value: Callable[[Component], Expr]) -> Expr:
        return sp.Add(*(component.weight * value(component) for component in self.components)) / self.total

    def expect(self, formula: Expr, **others: Expr | int) -> Expr:
        return self.summed(lambda component: component.average(component.normal.at(formula, **others)))

    def update(self, data: Normal) -> "Belief":
        return Belief([component.times_likelihood(data) for component in self.components])

    def predictive(self, sampling_var: Expr) -> "Belief":
        return Belief([c._replace(normal=c.normal.predictive(sampling_var)) for c in self.components])

    def robustify(self, borrow_weight: Expr, vague: Normal) -> "Belief":
        informative = [c._replace(weight=borrow_weight * c.weight / self.total) for c in self.components]
        return Belief([*informative, Component(1 - borrow_weight, vague)])

    @property
    def mean(self) -> Expr:
        return self.summed(lambda component: component.mean)

    @property
    def var(self) -> Expr:
        return self.summed(lambda component: component.second_moment) - self.mean**2

    def tail(self, point: Expr, which: int) -> Expr:
        return self.expect(tails.tail, x=point, side=which)

    def density(self, point: Expr, derivative: int = 0) -> Expr:
        return self.expect(_DENSITY_DERIVATIVES[derivative], x=point)


_DENSITY_DERIVATIVES = [sp.diff(tails.density, x, times) for times in range(3)]
