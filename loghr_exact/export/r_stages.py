"""Record one stage of an analysis at a time. Each sees the others only by name, as the R program's `case` holds them.

A mixture is recorded with two sample components, which `r_steps.py` turns into R's vectors.
"""

import math
from collections.abc import Callable, Collection, Sequence
from typing import Any, NamedTuple, cast

from ..engine.boundaries import Boundaries
from ..engine.looks import Design
from ..engine.mixture import Mixture, Posterior, Weights
from ..engine.parts import Flat, Normal
from ..errors import InputError
from ..numeric.ops import Num
from ..recording.branches import Branching
from ..spec.analysis import Analysis, Mirrored
from ..spec.forms import DESIGN_PRIOR, JUDGEMENT, STUDY, TRIAL, VAGUE, EstimateForm, Form, NormalForm, Values
from ..spec.inputs import domain_of, split_index
from ..spec.layout import Layout
from ..spec.models import Model

SAMPLES = 1, 2
GROUP = "_j"
Packed = Num | dict[str, Sequence[Num]] | None
"""A number, or an R list of vectors."""


class Presence:
    """`name in given`, as a branch of the recording."""

    def __init__(self, ops: Branching) -> None:
        self.ops = ops

    def __contains__(self, name: str) -> bool:
        arguments = f'"{name.removesuffix(GROUP)}", j' if name.endswith(GROUP) else f'"{name}"'
        return self.ops.holds(self.ops.symbol(f"given(case, {arguments})"))


class AnyLayout:
    """What a layout says, as branches of the recording. There are no looks, and there is one criterion."""

    looks: Sequence[str] = ()
    further_criteria: Sequence[str] = ()
    continuous = spends = is_as_run = False

    def __init__(self, model: Model, ops: Branching) -> None:
        self.model, self.ops, self.given = model, ops, Presence(ops)
        self.groups = [f"_{sample}" for sample in SAMPLES] if model.group else []
        self.studies = len(self.groups) if STUDY in model.group else 0
        self.judgements = len(self.groups) if model.group == JUDGEMENT else 0
        self.components = ops.symbol("case$components")

    def __getattr__(self, name: str) -> bool:
        if name not in FLAGS:
            raise AttributeError(name)
        return self.ops.holds(self.ops.symbol(f"case${name}"))


FLAGS = {
    "robust": ["borrow_weight"],
    "has_vague": ["borrow_weight", *VAGUE.names()],
    "has_estimate": [name for name in TRIAL.names() if TRIAL.has_estimate([name])],
    "has_spread": TRIAL.spread_names(),
    "has_design_prior": DESIGN_PRIOR.names(),
}
"""Each is true if any of these inputs is given."""


class _KnownWeights(Weights):
    def __init__(self, ops: Branching, values: Sequence[Num], logs: Sequence[Num]) -> None:
        super().__init__(ops, values)
        self.logs = logs

    def log(self, index: int) -> Num:
        return self.logs[index]


class _Updated(Mixture):
    """A posterior, or what the outputs describe, as another stage has left it."""

    prior: Mixture
    log_evidence: Num


def _vectors(a: "Staged", stage: str, field: str) -> list[Num]:
    return [a.ops.symbol(f"case${stage}${field}", sample) for sample in SAMPLES]


def _normals(a: "Staged", stage: str) -> list[Normal]:
    return [Normal(a.ops, *pair) for pair in zip(_vectors(a, stage, "mean"), _vectors(a, stage, "var"), strict=True)]


def _mixture(a: "Staged", stage: str) -> Mixture:
    return Mixture(_normals(a, stage), Weights(a.ops, _vectors(a, stage, "weight")), range(len(SAMPLES)))


def _updated(a: "Staged", stage: str) -> Mixture:
    weights = _KnownWeights(a.ops, _vectors(a, stage, "weight"), _vectors(a, stage, "log_weight"))
    mixture = _Updated(_normals(a, stage), weights, range(len(SAMPLES)))
    mixture.rounded_locations = [a.ops.symbol(f"case${stage}$estimate")]
    mixture.log_evidence = a.ops.symbol(f"case${stage}$log_evidence")
    mixture.prior = _mixture(a, "prior")
    return mixture


def _number(a: "Staged", stage: str) -> Num:
    return a.ops.symbol(f"case${stage}")


def _design(a: "Staged", stage: str) -> Design:
    return Design(a.ops, [Boundaries(a.estimate_var, _number(a, stage), None)])


def _pack_mixture(mixture: Mixture) -> dict[str, Sequence[Num]]:
    if any(isinstance(part, Flat) and part.centre is not None for part in mixture.parts):
        raise InputError("a prior that is flat, by a precision or discounts of 0, is not exported; use no-borrowing")
    return {
        "weight": mixture.weights.values,
        "mean": [part.mean for part in mixture.parts],
        "var": [part.var for part in mixture.parts],
    }


def _pack_updated(mixture: Mixture) -> Packed:
    ops = mixture.ops
    packed = _pack_mixture(mixture) | {"log_weight": [mixture.weights.log(j) for j in range(len(mixture.parts))]}
    packed["estimate"] = mixture.rounded_locations or [ops.zero]
    return packed | ({"log_evidence": [mixture.log_evidence]} if isinstance(mixture, Posterior) else {})


class Stage(NamedTuple):
    meaning: str
    by_name: Callable[["Staged", str], Any]
    pack: Callable[[Any], Packed] = lambda number: number


STAGES = {
    "informative": Stage("The model's own prior.", _mixture, _pack_mixture),
    "prior": Stage("With the vague normal as its last component, if there is one.", _mixture, _pack_mixture),
    "estimate_var": Stage("The variance of the trial's estimate.", _number),
    "posterior": Stage("The prior after the trial's estimate.", _updated, _pack_updated),
    "current": Stage("What the outputs describe: the posterior if there is an estimate.", _updated, _pack_updated),
    "predictive": Stage("The trial's estimate, as the prior predicts it.", _mixture, _pack_mixture),
    "median": Stage("The median of θ.", _number),
    "lower": Stage("The lower end of the equal-tailed interval.", _number),
    "upper": Stage("Its upper end.", _number),
    "design": Stage("The critical estimate, mirrored if benefit is above.", _design, lambda one: one.looks[0].success),
}


def stage_of(form: Form, in_group: bool) -> str:
    name = form.centre.rpartition("_")[0] + "_normal" if isinstance(form, NormalForm) else form.name
    return name + GROUP * in_group


class WithVarianceApart(EstimateForm):
    """Each way to give an estimate takes its variance from one R function, whichever way that was given."""

    def variance(self, values: Values, j: str = "") -> Num:
        return cast(Branching, values.ops).symbol("variance()")


class Staged(Analysis):
    """The stages in `written_out` are calculated. The others, and the forms of the inputs, are only named."""

    ops: Branching

    def __init__(self, model: Model, ops: Branching, written_out: Collection[str]) -> None:
        super().__init__(cast(Layout, AnyLayout(model, ops)), {}, ops)
        # A flat prior has no vectors to hold it, so whatever needs it makes it again.
        flat = () if model.own_inputs else ("informative", "prior", "predictive")
        for name, stage in STAGES.items():
            if name not in (*written_out, *flat):
                setattr(self, name, stage.by_name(self, name))
        if self.layout.judgements and "informative" not in written_out:  # One normal's quantiles need no search.
            self.informative = Mixture.of(Normal(ops, *(ops.symbol(f"case$informative${x}") for x in ("mean", "var"))))

    def __contains__(self, name: str) -> bool:
        return not name.startswith("look_") and name in self.layout.given

    def __getitem__(self, name: str) -> Num:
        if (template := split_index(name)[0]) in self.layout.model.own_inputs:
            name = template  # An output of one judgement is written for each j in turn.
        return self.ops.symbol(f'input(case, "{name[:-2]}", j)' if name.endswith(GROUP) else f"case${name}")

    def read(self, form: Form, j: str = "") -> Any:
        if form in JUDGEMENT:  # The two are not samples of many: each has its own place in the closed form.
            return self.ops.symbol(f'input(case, "{form.names(j)[0]}")')
        stage, sample = f"case${stage_of(form, bool(j))}", int(j[1:]) if j else None
        if isinstance(form, NormalForm):
            return Normal(self.ops, *(self.ops.symbol(f"{stage}${field}", sample) for field in ("mean", "var")))
        number = self.ops.symbol(stage, sample)
        if sample and domain_of(form.name + j).takes_infinity:
            # A vector cannot branch by component, and need not: the general formula holds, as 1 / Inf is 0.
            self.ops.assume_false(number == math.inf)
        return number

    def mirrored_if_above(self, effect: Num) -> Num:
        """`benefit` is 1 or -1. A product spares each stage a second copy for the mirror image."""
        return self["benefit"] * effect

    def with_benefit_below(self, distribution: Mirrored) -> Mirrored:
        if isinstance(distribution, Normal):
            return Normal(self.ops, self.mirrored_if_above(distribution.mean), distribution.var)
        return distribution.with_parts(
            [self.with_benefit_below(p) if isinstance(p, Normal) else p for p in distribution.parts]
        )
