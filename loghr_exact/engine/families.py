"""Continuous priors: a hyperparameter with a density, and the normal prior on θ at each of its values."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

from ..generated import kernels
from ..numeric.ops import Num, Ops
from .parts import Normal


class Nodes(NamedTuple):
    """What is known at each value of the hyperparameter."""

    log_weight: Num
    offset: Num
    mean: Num
    var: Num
    """Of θ."""
    anchor_mean: Num
    anchor_var: Num
    """Of the historical or overall effect that θ is linked to, before the trial."""
    value: Num

    def updated(self, ops: Ops, estimate: Normal) -> "Nodes":
        prior = Normal(ops, self.mean, self.var)
        log_weight = kernels.log_joint_weight(ops, self.log_weight, prior.log_evidence(estimate))
        theta = prior.update(estimate)
        return Nodes(log_weight, self.offset, theta.mean, theta.var, self.anchor_mean, self.anchor_var, self.value)


Density = Callable[..., tuple[Num, Num]]
"""From an offset and the parameters: the hyperparameter's value, and the log density of the offset."""


class Tilt(NamedTuple):
    """For a prior of an sd whose tail is thin enough to leave the hazard ratio some moments."""

    density: Density
    """Times exp(order² sd² / 2), with the order as a last parameter."""
    tail_var: Callable[..., Num]
    """Far out, the density falls as a normal with this variance does."""


class Hyperprior(NamedTuple):
    """A density on the positive numbers. Each function takes the number system first and the parameters last."""

    density: Density
    tails: Callable[..., tuple[Num, Num]]
    """Its tail indices towards 0 and upwards, as derivations/moments.py defines them."""
    width: Callable[..., Num]
    """Roughly, of the density's peak on the scale of the offset. It only places the first panels and guesses."""
    has_upper_bound: bool
    tilt: Tilt | None

    @staticmethod
    def derived(name: str, width: Callable[..., Num], has_upper_bound: bool) -> "Hyperprior":
        """From the kernels that derivations/hyperpriors.py and moments.py emit under this name."""
        tilted = getattr(kernels, f"tilted_{name}_prior", None)
        tilt = Tilt(tilted, getattr(kernels, f"{name}_tail_variance")) if tilted else None
        density, tails = getattr(kernels, f"{name}_prior"), getattr(kernels, f"{name}_tails")
        return Hyperprior(density, tails, width, has_upper_bound, tilt)


class Quantity(NamedTuple):
    """What a hyperprior is the prior of."""

    name: str
    link_var: Callable[[Ops, Num], Num]
    theta_var: Callable[[Ops, Num, Num, Num], Num]
    """From the anchor's variance, the value and the link variance."""
    tails: Callable[[Ops, Num, Num], tuple[Num, Num]]
    """From the hyperprior's tail indices to those of θ's sd and of the strength of borrowing."""
    is_sd: bool
    """Whether it is an sd. If not it is a strength of borrowing, and narrows θ as it grows."""
    as_counterpart: Callable[[Ops, Num], Num] | None = None
    """A precision as a link sd, or the reverse."""


def _linked_var(ops: Ops, anchor_var: Num, value: Num, link_var: Num) -> Num:
    return kernels.marginal_variance(ops, anchor_var, link_var)


def _discounted_var(ops: Ops, anchor_var: Num, value: Num, link_var: Num) -> Num:
    return kernels.power_variance(ops, anchor_var, value)


def _no_link(ops: Ops, value: Num) -> Num:
    return ops.zero


PRECISION = Quantity(
    "precision",
    kernels.link_variance,
    _linked_var,
    kernels.tails_by_precision,
    is_sd=False,
    as_counterpart=kernels.link_sd_of_precision,
)
LINK_SD = Quantity(
    "link_sd",
    kernels.link_variance_of_sd,
    _linked_var,
    kernels.tails_by_sd,
    is_sd=True,
    as_counterpart=kernels.precision_of_link_sd,
)
HETEROGENEITY = Quantity("heterogeneity", kernels.link_variance_of_sd, _linked_var, kernels.tails_by_sd, is_sd=True)
DISCOUNT = Quantity("discount", _no_link, _discounted_var, kernels.tails_by_discount, is_sd=False)


@dataclass(frozen=True)
class Family:
    """A hyperprior on a quantity, and the normals that θ borrows from."""

    quantity: Quantity
    hyperprior: Hyperprior
    density: Density
    """The hyperprior's own, unless a calculation has tilted it."""
    parameters: tuple[Num, ...]
    width: Num
    anchor: Normal | None
    """The historical effect, or the prior of the overall effect; None if that is flat."""
    studies: tuple[Normal, ...] = ()
    known_rules: dict[Ops, Any] = field(default_factory=dict, compare=False)
    """Its Gauss rule in each system of balls, which its conversions and all its posteriors share."""

    @property
    def hyperparameter(self) -> str:
        return self.quantity.name

    def _changed(self, change: Callable[[Normal], Normal], **others: Any) -> "Family":
        anchor, studies = self.anchor and change(self.anchor), tuple(map(change, self.studies))
        return replace(self, anchor=anchor, studies=studies, **others)

    @cached_property
    def flipped(self) -> "Family":
        return self._changed(Normal.flip, known_rules={})

    def converted(self, ops: Ops) -> "Family":
        parameters, width = tuple(map(ops.cast, self.parameters)), ops.cast(self.width)
        return self._changed(lambda normal: normal.converted(ops), parameters=parameters, width=width)

    @property
    def normals(self) -> list[Normal]:
        return [*([self.anchor] if self.anchor else []), *self.studies]

    def link_var(self, ops: Ops, value: Num) -> Num:
        return self.quantity.link_var(ops, value)

    def theta_var(self, ops: Ops, anchor_var: Num, value: Num, link_var: Num) -> Num:
        return self.quantity.theta_var(ops, anchor_var, value, link_var)

    def nodes(self, ops: Ops, offset: Num, estimate: Normal | None) -> Nodes:
        nodes = self.at_value(ops, offset, *self.density(ops, offset, *self.parameters))
        return nodes.updated(ops, estimate) if estimate else nodes

    def at_value(self, ops: Ops, offset: Num, value: Num, log_weight: Num) -> Nodes:
        """After the studies, and before any trial."""
        link_var = self.link_var(ops, value)
        studies = (Normal(ops, s.mean, kernels.marginal_variance(ops, s.var, link_var)) for s in self.studies)
        anchor = self.anchor or next(studies)
        for study in studies:
            log_weight = kernels.log_joint_weight(ops, log_weight, anchor.log_evidence(study))
            anchor = anchor.update(study)
        theta_var = self.theta_var(ops, anchor.var, value, link_var)
        return Nodes(log_weight, offset, anchor.mean, theta_var, anchor.mean, anchor.var, value)

    def _tail_indices(self, ops: Ops) -> tuple[Num, Num]:
        low, high = self.hyperprior.tails(ops, *self.parameters)
        return self.quantity.tails(ops, ops.cast(low), ops.cast(high))

    def has_moment(self, ops: Ops, order: int, estimates: int) -> bool:
        """Whether E[θ's sd to this power] is finite, after the studies and this many estimates."""
        sd_index, _ = self._tail_indices(ops)
        # The first normal only locates the effect; each later one is evidence on the link.
        comparisons = len(self.normals) - 1 + estimates
        return ops.holds(kernels.sd_moment_margin(ops, sd_index, order, comparisons) > 0)

    def has_thin_tails(self, ops: Ops) -> bool:
        """Whether θ has moments of a high order, as it has under a half-normal prior but not under a half-Cauchy."""
        return self.has_moment(ops, 16, estimates=0)

    def has_mean_strength(self, ops: Ops) -> bool:
        """Whether the mean of the precision, or of the discount, is finite."""
        _, strength_index = self._tail_indices(ops)
        return ops.holds(kernels.mean_strength_margin(ops, strength_index) > 0)

    def tilted(self, ops: Ops, order: int) -> Density | None:
        """The density for E[exp(order θ)] before any trial, or None if that moment is infinite."""
        tilt, studies = self.hyperprior.tilt, len(self.studies)
        if tilt is None or not self.quantity.is_sd:
            return None
        tail_var = tilt.tail_var(ops, *self.parameters)
        if self.anchor is None:  # No rational scale makes this margin exactly 0.
            finite = ops.holds(kernels.flat_hr_moment_margin(ops, tail_var, order, studies) > 0)
        else:
            margin = kernels.hr_moment_margin(ops, tail_var, order)
            finite_at_zero = kernels.borderline_hr_moment_margin(ops, studies) > 0
            finite = ops.holds(margin >= 0 if finite_at_zero else margin > 0)
        return tilt.density if finite else None
