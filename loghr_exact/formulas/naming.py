"""The setting of derivations/, with a name for each quantity that a statistician would name.

The definitions run on these classes unchanged, and leave their steps behind.
"""

from collections.abc import Collection, Mapping, Sequence
from functools import cached_property

import sympy as sp
from sympy import Expr

from ..derivations import normal, symbols, tails
from ..derivations.beliefs import Belief, Component, Normal
from ..derivations.hyperpriors import offset
from ..derivations.models import PRIORS, Inputs
from ..derivations.setting import Requirement, Setting
from ..errors import NotApplicableError
from ..spec.inputs import domain_of
from .fit import named_fit
from .steps import Steps

# The derived update, multiplied out: precisions add, and so do the means that they weight.
_PRECISION = sp.expand(1 / normal.posterior.var)
_WEIGHTED_MEAN = sp.expand(sp.cancel(normal.posterior.mean / normal.posterior.var))
_SOURCES = {"hist": "the historical result", "trial": "the trial", "study": "study", "design": "the design prior"}


class NamedNormal(Normal):  # type: ignore[misc]
    steps: Steps
    label: str
    """The end of its steps' names."""
    words: str

    @classmethod
    def of(cls, part: Normal, steps: Steps, label: str, words: str) -> "NamedNormal":
        named = cls(*part)
        named.steps, named.label, named.words = steps, label, words
        return named

    def evidence(self, data: Normal) -> Expr:
        density = self.predictive(data.var).at(tails.density, x=data.mean)
        return self.steps.add(f"e{self.label}", f"predictive density of the estimate{self.words}", density)

    def update(self, data: Normal) -> Normal:
        precision, weighted = _after(self, data)
        var = self.steps.add(f"post_var{self.label}", f"posterior variance of θ{self.words}", 1 / precision)
        mean = self.steps.add(f"post_mean{self.label}", f"posterior mean of θ{self.words}", var * weighted)
        return Normal(mean, var)


def _after(prior: Normal, data: Normal) -> tuple[Expr, Expr]:
    values = {symbols.prior_mean: prior.mean, symbols.prior_var: prior.var}
    values |= {symbols.estimate: data.mean, symbols.estimate_var: data.var}
    return _PRECISION.xreplace(values), _WEIGHTED_MEAN.xreplace(values)


class _Pooled(NamedNormal):
    """The overall effect of a meta-analysis. Each stage is one sum over its studies, and uses no earlier stage."""

    count: int
    as_sums: Normal

    @classmethod
    def after(cls, count: int, part: Normal, as_sums: Normal, steps: Steps) -> "_Pooled":
        pooled = cls.of(part, steps, f"_study_{count + 1}", f" of study {count + 1}, given those before it")
        assert isinstance(pooled, _Pooled)
        pooled.count, pooled.as_sums = count, as_sums
        return pooled

    def update(self, data: Normal) -> Normal:
        (precision, weighted), count = _after(self.as_sums, data), self.count + 1
        words = f"of the overall effect, given {count} estimate{'s' * (count > 1)}"
        var = self.steps.add(f"pooled_var_{count}", f"variance {words}", 1 / precision)
        mean = self.steps.add(f"pooled_mean_{count}", f"mean {words}", var * weighted)
        return self.after(count, Normal(mean, var), Normal(weighted / precision, 1 / precision), self.steps)


class _NamedInputs(Inputs):  # type: ignore[misc]
    def __init__(self, names: Collection[str], steps: Steps) -> None:
        super().__init__(names)
        self.steps = steps

    def __getitem__(self, name: str) -> Expr:
        """An sd is declared positive, so that the root of its square is itself."""
        if name not in self.names:
            raise NotApplicableError(f"that formula needs {name} among the given inputs")
        low = domain_of(name).low
        is_count = "_events" in name or "_allocation" in name  # Their variance is to stay under one root.
        symbol = sp.Symbol(name, real=True, positive=(low is not None and low >= 0 and not is_count) or None)
        self.steps.inputs.add(symbol)
        return symbol

    def _named(self, letter: str, what: str, of_input: str, j: str, value: Expr) -> Expr:
        source = of_input.partition("_")[0]
        words = _SOURCES.get(source, source) + j.replace("_", " ")
        return self.steps.shortened(f"{letter}_{source}{j}", f"{what} of {words}", value)

    def variance(self, spread: str, j: str = "") -> Expr:
        return self._named("v", "variance", spread, j, super().variance(spread, j))

    def normal(self, centre: str, spread: str, j: str = "") -> Normal:
        mean, var = super().normal(centre, spread, j)
        letter = "y" if centre.endswith("loghr") else "m"
        named = Normal(
            self._named(letter, "log hazard ratio", centre, j, mean), self._named("v", "variance", spread, j, var)
        )
        return _Pooled.after(0, named, named, self.steps) if centre == "overall_mean" else named


def _over_offset(value: Expr) -> Expr:
    return sp.Integral(value, (offset, -sp.oo, sp.oo))


class _Normalised(Component):  # type: ignore[misc]
    """Its density, if it has one, integrates to 1."""

    def average(self, value: Expr) -> Expr:
        return (
            _over_offset(value * self.density) if self.density is not None and offset in value.free_symbols else value
        )


class NamedBelief(Belief):  # type: ignore[misc]
    """Its weights add up to 1."""

    def __init__(self, components: Sequence[Component], steps: Steps) -> None:
        super().__init__([_Normalised(*component) for component in components])
        self.steps, self.total = steps, sp.S.One

    def update(self, data: Normal) -> Belief:
        updated, parts = [], [component.normal for component in self.components]
        for component, part in zip(self.components, parts, strict=True):
            assert isinstance(part, NamedNormal)
            evidence, density = part.evidence(data), component.density
            if density is not None:
                at_offset = evidence
                evidence = self.steps.add(
                    "marginal",
                    "predictive density of the estimate, over all values of the hyperparameter",
                    component.average(at_offset),
                )
                density = self.steps.add(
                    "post_density", "posterior density of the hyperparameter", density * at_offset / evidence
                )
            updated.append(Component(component.weight * evidence, part.update(data), density))
        unscaled = Belief(updated)
        for index, part in enumerate(parts):
            assert isinstance(part, NamedNormal)
            name, words = f"post_weight{part.label}", f"posterior weight{part.words.replace(' under ', ' of ')}"
            updated.append(updated[index]._replace(weight=self.steps.shortened(name, words, unscaled.weight(index))))
        return NamedBelief(updated[len(parts) :], self.steps)

    def predictive(self, sampling_var: Expr) -> Belief:
        return NamedBelief(super().predictive(sampling_var).components, self.steps)

    @property
    def var(self) -> Expr:
        """About the mean, since E[θ²] - mean² would lose digits."""
        centre = self.steps.shortened("centre", "mean", self.mean)
        return self.expect(symbols.var + (symbols.mean - centre) ** 2)


class NamedSetting(Setting):  # type: ignore[misc]
    def __init__(self, model: str, example: Mapping[str, float], steps: Steps) -> None:
        super().__init__("no-borrowing", example)
        self.steps, self.given = steps, _NamedInputs(example, steps)
        self.stated = PRIORS[model](self.given)
        if self.stated and self.given.judgements:
            (fit,) = self.stated.belief.components
            self.stated = self.stated._replace(belief=Belief.of(named_fit(fit.normal, steps)))

    def robustified(self, informative: Belief, borrow_weight: Expr | None = None) -> Belief:
        belief, own = super().robustified(informative, borrow_weight), len(informative.components)
        labels = [(f"_{j}", f" under component {j}") for j in range(1, own + 1)]
        if own == 1:
            labels = [("_0", " under the informative part") if len(belief.components) > 1 else ("", "")]
        if len(belief.components) > own:
            labels.append(("_vague", " under the vague part"))
            weights = [component.weight for component in belief.components]  # `robustify` has scaled them.
        else:
            weights = [belief.weight(index) for index in range(own)]
        named = [self._component(c, w, *label) for c, w, label in zip(belief.components, weights, labels, strict=True)]
        return NamedBelief(named, self.steps)

    def _component(self, component: Component, weight: Expr, label: str, words: str) -> Component:
        step, own, density = self.steps.shortened, label or "_0", component.density
        part = Normal(
            step(f"m{own}", f"prior mean of θ{words}", component.normal.mean),
            step(f"v{own}", f"prior variance of θ{words}", component.normal.var),
        )
        if density is not None:
            hyperprior = self.informative.hyperprior
            assert hyperprior is not None
            likelihood = sp.Mul(*(factor for factor in sp.Mul.make_args(density) if self.steps.key_of(factor)))
            density = step("hyperprior", "prior density of the hyperparameter", hyperprior) * likelihood
            if likelihood != 1:
                given = step("unscaled", "the hyperprior, times the likelihood of the studies", density)
                total = step("studies", "marginal likelihood of the studies", _over_offset(given))
                density = step("given_studies", "density of the hyperparameter, given the studies", given / total)
        if len(weight.free_symbols) > 1:
            weight = step(f"w{own}", f"prior weight{words.replace(' under ', ' of ')}", weight)
        return Component(weight, NamedNormal.of(part, self.steps, label, words), density)

    @cached_property
    def current(self) -> Belief:
        return self.by_bayes_rule

    @cached_property
    def criteria(self) -> list[Requirement]:
        return [
            one._replace(threshold=self.steps.add("cutoff", "threshold, as a log hazard ratio", one.threshold))
            for one in Setting.criteria.func(self)
        ]

    @property
    def outside(self) -> Expr:
        return self.steps.add("q", "probability beyond each limit", sp.together(super().outside))
