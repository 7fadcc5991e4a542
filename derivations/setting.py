"""What the definitions are stated in: a model with its inputs, and the forms that a definition can take."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import NamedTuple, TypeAlias

import sympy as sp
from sympy import Expr

from . import tails
from .beliefs import BELOW, Belief, Component, Normal
from .models import CENTRES, PRIORS, Inputs, Prior, as_evidence_on_overall, shrunk

distance = sp.Symbol("distance", real=True)
tuned = sp.Symbol("tuned")


class output(sp.Function):  # type: ignore[misc]
    """output(name): the value of another output, which has a definition of its own."""


class Solves(NamedTuple):
    """The output is `transform` of the number at which `equation` is 0."""

    equation: Callable[[Expr], Expr]
    transform: Callable[[Expr], Expr] | None = None


class Tuned(NamedTuple):
    """The output is the value of `tuned` at which a design's `chance` of success equals `target`.

    The design's `boundaries` move with it: each is the estimate at which its margin is 0, given those before it.
    """

    chance: Expr
    target: Expr
    boundaries: Sequence[sp.Symbol]
    margins: Sequence[Expr]


class Smallest(NamedTuple):
    parts: Sequence["Definition"]


class Largest(NamedTuple):
    parts: Sequence["Definition"]


class HazardRatio(NamedTuple):
    log: "Definition"


class IsPositive(NamedTuple):
    """The output is 1 if this is above 0, and else 0."""

    value: Expr


class AnyOf(NamedTuple):
    """The output is 1 if any of these is, and else 0."""

    parts: Sequence[IsPositive]


class Using(NamedTuple):
    """The output is a formula in the solutions of some equations."""

    solutions: Sequence[Solves]
    formula: Callable[..., Expr]


Definition: TypeAlias = Expr | Solves | Tuned | Smallest | Largest | HazardRatio | IsPositive | AnyOf | Using


def of(name: str) -> Expr:
    return output(sp.Symbol(name))


class Requirement(NamedTuple):
    """That the effect is on one `side` of `threshold` with more than this `probability`."""

    threshold: Expr
    probability: Expr
    side: int

    def margin(self, belief: Belief) -> Expr:
        return belief.tail(self.threshold, self.side) - self.probability


class Setting:
    """A model with the inputs that were given. Their values only say where benefit lies, and which looks are past."""

    def __init__(self, model: str, example: Mapping[str, float]) -> None:
        self.given, self.example = Inputs(example), example
        self.benefit = int(example.get("benefit", BELOW))
        self.stated = PRIORS[model](self.given)

    @property
    def informative(self) -> Prior:
        assert self.stated
        return self.stated

    def robustified(self, informative: Belief, borrow_weight: Expr | None = None) -> Belief:
        if borrow_weight is None and "borrow_weight" not in self.given.names:
            return informative
        weight = self.given["borrow_weight"] if borrow_weight is None else borrow_weight
        return informative.robustify(weight, self.given.normal("vague_mean", "vague_sd"))

    @cached_property
    def prior(self) -> Belief:
        return self.robustified(self.informative.belief)

    @cached_property
    def trial(self) -> Normal | None:
        has_estimate = any(f"trial_{centre}" in self.given.names for centre in CENTRES)
        return self.given.normal("trial_loghr", "trial_se") if has_estimate else None

    @property
    def estimate(self) -> Expr:
        assert self.trial
        return self.trial.mean

    @property
    def trial_var(self) -> Expr:
        return self.trial.var if self.trial else self.given.variance("trial_se")

    def after(self, data: Normal) -> Belief:
        """The posterior. Under the flat prior it is the likelihood."""
        return self.prior.update(data) if self.stated else Belief.of(data)

    def with_trial(self, prior: Belief) -> Belief:
        return prior.update(self.trial) if self.trial else prior

    @cached_property
    def by_bayes_rule(self) -> Belief:
        """What the outputs describe: the posterior if there is an estimate, else the prior."""
        return self.after(self.trial) if self.trial else self.prior

    @cached_property
    def current(self) -> Belief:
        """The same. A finite mixture is written in the outputs that give its components, which keeps proofs short."""
        components = self.by_bayes_rule.components
        if components[0].density is not None:
            return self.by_bayes_rule
        numbers = range(1, len(components) + 1)
        return Belief([Component(of(f"weight_{j}"), Normal(of(f"mean_{j}"), of(f"var_{j}"))) for j in numbers])

    @cached_property
    def predictive(self) -> Belief:
        return self.prior.predictive(self.trial_var)

    @cached_property
    def criteria(self) -> list[Requirement]:
        given, suffixes = self.given, ["", *self.given.numbered("threshold_hr")]
        return [
            Requirement(sp.log(given["threshold_hr" + j]), given["success_prob" + j], self.benefit) for j in suffixes
        ]

    @property
    def threshold(self) -> Expr:
        return self.criteria[0].threshold

    @property
    def outside(self) -> Expr:
        """The probability on each side of an equal-tailed interval."""
        return tails.central_tail.xreplace({tails.level: self.given["level"]})

    def sample_size(self, information: Expr) -> Expr:
        return self.given["unit_sd"] ** 2 * information

    @property
    def continuum(self) -> Component:
        """The informative part, given that the trial borrows."""
        return self.current.components[0]

    def effect(self, study: int | None = None) -> Belief:
        """The overall effect, with the trial as one more study; or one study's own effect."""
        overall, link = self.informative.overall, self.informative.hyperparameters["heterogeneity"] ** 2
        assert overall
        if self.trial:
            overall = overall.update(as_evidence_on_overall(self.trial, link))
        part = overall if study is None else shrunk(self.given.studies[study], overall, link)
        return Belief.of(part, self.continuum.density)
