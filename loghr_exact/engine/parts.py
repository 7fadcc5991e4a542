"""The parts that a mixture is made of."""

import math
from collections.abc import Callable, Sequence
from typing import Any, NoReturn, TypeAlias, TypeVar

from ..errors import UndefinedError
from ..generated import kernels
from ..lazy import lazy
from ..numeric.ops import Num, Ops

Results = TypeVar("Results")
Kernel: TypeAlias = Callable[..., Any]
"""A kernel that takes (ops, mean, sd, ...)."""


class Part:
    """One normal, a flat prior, or a continuum of normals."""

    ops: Ops
    mean: Num
    var: Num
    has_variance = True
    symmetric_about: Num | None
    typical: "Normal"
    """A normal near the bulk, to start searches from."""

    def expect(self, kernel: Callable[..., Results], *arguments: Num) -> Results:
        """The kernel's results, averaged over the part's normals."""
        raise NotImplementedError

    def log_expect(self, log_kernel: Callable[..., Num], *arguments: Num) -> Num:
        """The log of the average of exp(kernel)."""
        return self.expect(log_kernel, *arguments)

    def tail(self, x: Num, side: Num) -> Num:
        return self.expect(kernels.normal_tail, x, side)

    def density(self, x: Num) -> Num:
        return self.expect(kernels.normal_density, x)

    def tail_and_density(self, x: Num, side: Num) -> Sequence[Num]:
        return self.expect(kernels.normal_tail_and_density, x, side)

    def log_hr_moment(self, order: int) -> Num:
        """Log of E[exp(order θ)]."""
        raise NotImplementedError

    def sampled(self, points: Num) -> "Part":
        """A finite stand-in whose density is right around these points, and far cheaper at very many."""
        return self

    def extreme_means(self) -> list[Num]:
        """Numbers between which the means of all its normals lie."""
        return [self.mean]

    def landmarks(self) -> list[tuple[Num, Num]]:
        """Means and sds that between them cover every feature of the density."""
        raise NotImplementedError

    def update(self, estimate: "Normal") -> "Part":
        raise NotImplementedError

    def log_evidence(self, estimate: "Normal", posterior: Any) -> Num:
        """The log predictive density of the estimate, given what `update` made of it."""
        raise NotImplementedError

    def predictive(self, estimate_var: Num) -> "Part":
        raise NotImplementedError

    def flip(self) -> "Part":
        raise NotImplementedError

    def converted(self, ops: Ops) -> "Part":
        raise NotImplementedError


class Normal(Part):
    """A normal distribution, or an estimate with its variance."""

    def __init__(self, ops: Ops, mean: Num, var: Num) -> None:
        self.ops = ops
        self.mean = self.symmetric_about = mean
        self.var = var

    @lazy
    def sd(self) -> Num:
        return self.ops.sqrt(self.var)

    @property
    def typical(self) -> "Normal":  # type: ignore[override]
        return self

    def expect(self, kernel: Callable[..., Results], *arguments: Num) -> Results:
        return kernel(self.ops, self.mean, self.sd, *arguments)

    # Every step of a root search needs these two, and they are much quicker than passing through `expect`.

    def density(self, x: Num) -> Num:
        return kernels.normal_density(self.ops, self.mean, self.sd, x)

    def tail_and_density(self, x: Num, side: Num) -> Sequence[Num]:
        return kernels.normal_tail_and_density(self.ops, self.mean, self.sd, x, side)

    def log_hr_moment(self, order: int) -> Num:
        return kernels.log_hr_moment(self.ops, self.mean, self.var, order)

    def landmarks(self) -> list[tuple[Num, Num]]:
        return [(self.mean, self.sd)]

    def update(self, estimate: "Normal") -> "Normal":
        return Normal(self.ops, *kernels.normal_update(self.ops, self.mean, self.var, estimate.mean, estimate.var))

    def log_evidence(self, estimate: "Normal", posterior: Part | None = None) -> Num:
        return kernels.log_evidence(self.ops, self.mean, self.var, estimate.mean, estimate.var)

    def predictive(self, estimate_var: Num) -> "Normal":
        return Normal(self.ops, self.mean, kernels.predictive_variance(self.ops, self.var, estimate_var))

    def flip(self) -> "Normal":
        return Normal(self.ops, -self.mean, self.var)

    def converted(self, ops: Ops) -> "Normal":
        return Normal(ops, ops.cast(self.mean), ops.cast(self.var))


def improper(*_: object, **__: object) -> NoReturn:
    raise UndefinedError(
        "the prior is flat (no borrowing, precision 0 or discount 0), so this is improper: it needs a trial estimate"
    )


class Flat(Part):
    """The limit of a normal whose variance grows without bound. It has a centre only if it came from one."""

    var = math.inf
    has_variance = False
    symmetric_about = None
    mean = typical = property(improper)
    expect = log_hr_moment = landmarks = improper

    def __init__(self, ops: Ops, centre: Num | None = None) -> None:
        self.ops = ops
        self.centre = centre

    def update(self, estimate: Normal) -> Normal:
        return estimate

    def predictive(self, estimate_var: Num) -> "Flat":
        return self

    def flip(self) -> "Flat":
        return self if self.centre is None else Flat(self.ops, -self.centre)

    def converted(self, ops: Ops) -> "Flat":
        return Flat(ops, None if self.centre is None else ops.cast(self.centre))
