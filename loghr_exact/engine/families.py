"""Continuous priors: a hyperparameter with a density, and the normal prior on θ at each of its values."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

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


@dataclass(frozen=True)
class Family:
    hyperparameter: str
    """What has the density: precision, link_sd, discount or heterogeneity."""
    density: Callable[..., tuple[Num, Num]]
    parameters: tuple[Num, ...]
    width: Num
    """Of the density's peak, on the scale of its offset."""
    tail_power: Num | None
    """P(variance > v) falls as v to minus this power. None if it falls faster than any."""
    anchor: Normal | None
    """The historical effect, or the prior of the overall effect; None if that is flat."""
    studies: tuple[Normal, ...] = ()

    def changed(self, change: Callable[[Normal], Normal]) -> "Family":
        return replace(self, anchor=self.anchor and change(self.anchor), studies=tuple(map(change, self.studies)))

    def converted(self, ops: Ops) -> "Family":
        return replace(
            self.changed(lambda normal: normal.converted(ops)),
            parameters=tuple(map(ops.cast, self.parameters)),
            width=ops.cast(self.width),
            tail_power=None if self.tail_power is None else ops.cast(self.tail_power),
        )

    @property
    def normals(self) -> list[Normal]:
        return [*([self.anchor] if self.anchor else []), *self.studies]

    def link_var(self, ops: Ops, value: Num) -> Num:
        return kernels.link_variance(ops, value) if self.hyperparameter == "precision" else value * value

    def theta_var(self, ops: Ops, anchor_var: Num, value: Num, link_var: Num) -> Num:
        if self.hyperparameter == "discount":
            return kernels.power_variance(ops, anchor_var, value)
        return kernels.marginal_variance(ops, anchor_var, link_var)

    def nodes(self, ops: Ops, offset: Num, estimate: Normal | None) -> Nodes:
        value, log_weight = self.density(ops, offset, *self.parameters)
        link_var = self.link_var(ops, value)
        studies = (Normal(ops, s.mean, kernels.marginal_variance(ops, s.var, link_var)) for s in self.studies)
        anchor = self.anchor or next(studies)
        for study in studies:
            log_weight = kernels.log_joint_weight(ops, log_weight, anchor.log_evidence(study))
            anchor = anchor.update(study)
        theta = Normal(ops, anchor.mean, self.theta_var(ops, anchor.var, value, link_var))
        if estimate:
            log_weight = kernels.log_joint_weight(ops, log_weight, theta.log_evidence(estimate))
            theta = theta.update(estimate)
        return Nodes(log_weight, offset, theta.mean, theta.var, anchor.mean, anchor.var, value)

    def has_moment(self, ops: Ops, order: int, estimates: int) -> bool:
        """Whether E[link sd to this power] is finite. Each estimate that meets a proper prior thins the tail by 1/2."""
        thinning = len(self.normals) - 1 + estimates
        return self.tail_power is None or ops.holds(2 * self.tail_power + thinning > order)

    def has_hr_moment(self, ops: Ops, order: int) -> bool:
        """Whether E[exp(order θ)] is finite before any trial: only a half-normal tail can outweigh it."""
        if self.density is not kernels.halfnormal_prior:
            return False
        scale, count = order * self.parameters[0], len(self.studies)
        if self.anchor is None:  # The overall effect's variance grows too, as heterogeneity² / count.
            return ops.holds(scale * scale * (count + 1) < count)
        # At scale 1 the exponentials cancel, and each study leaves a factor 1 / heterogeneity.
        return ops.holds(scale <= 1 if count >= 2 else scale < 1)


def gamma(ops: Ops, history: Normal, shape: Num, rate: Num) -> Family:
    return Family("precision", kernels.gamma_prior, (shape, rate), 1 / ops.sqrt(shape), shape, history)


def lognormal(ops: Ops, history: Normal, log_mean: Num, log_sd: Num) -> Family:
    return Family("precision", kernels.lognormal_prior, (log_mean, log_sd), log_sd, None, history)


def halfnormal(ops: Ops, history: Normal | None, scale: Num) -> Family:
    return Family("link_sd", kernels.halfnormal_prior, (scale,), ops.one / 2, None, history)


def halfcauchy(ops: Ops, history: Normal | None, scale: Num) -> Family:
    return Family("link_sd", kernels.halfcauchy_prior, (scale,), ops.one / 2, ops.one / 2, history)


def beta(ops: Ops, history: Normal, alpha: Num, beta: Num) -> Family:
    return Family("discount", kernels.beta_prior, (alpha, beta), ops.sqrt(1 / alpha + 1 / beta), alpha, history)


def meta_analytic(link: Callable[..., Family], ops: Ops, overall: Normal, scale: Num, *studies: Normal) -> Family:
    anchor = None if ops.holds(overall.var == math.inf) else overall
    return replace(link(ops, anchor, scale), hyperparameter="heterogeneity", studies=studies)
