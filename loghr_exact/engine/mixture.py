"""The one type that every prior and posterior has, and the summaries that need no search."""

import math
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from operator import add

from ..errors import NotApplicableError
from ..generated import kernels
from ..lazy import lazy
from ..numeric.balls import is_one_exact_number
from ..numeric.ops import Num, Ops, Undecided
from .parts import Flat, Normal, Part

BELOW, ABOVE = 1, -1
"""The `side` of a tail."""
RESOLUTION_SDS = 1000
"""A search to 1e-14 of this many sd of the narrowest part places a root to 1e-11 of that sd, before its last step."""
LOWEST_LOG_EVIDENCE = -1000
"""That of an estimate 45 sd away. A double rounds it by 1e-13; any more would spoil a weight's twelfth digit."""
LOST_LOG_EVIDENCE = -(10**12)
"""Down to this, rounding cannot hide a second part where one seems to have all the weight."""


def total(terms: Iterable[Num]) -> Num:
    """`sum` without the pass over an array that adding it to 0 would cost."""
    return reduce(add, terms)


def standard_deviation(ops: Ops, var: Num) -> Num:
    return var if var is math.inf else ops.sqrt(var)


class Weights:
    """Weights that sum to 1."""

    def __init__(self, ops: Ops, values: Sequence[Num]) -> None:
        self.ops = ops
        self.values = values

    def log(self, index: int) -> Num:
        return self.ops.log(self.values[index])


class LogWeights(Weights):
    """Weights in proportion to exp(log_joint), which keep their logs when they underflow. Those not named are 0."""

    def __init__(self, ops: Ops, log_joint: dict[int, Num], count: int) -> None:
        self.ops = ops
        self.log_joint = log_joint
        self.largest = reduce(ops.maximum, log_joint.values())
        scaled = {index: kernels.scaled_weight(ops, value, self.largest) for index, value in log_joint.items()}
        self.total = total(scaled.values())
        if ops.recorder:
            ops.recorder.label(largest=self.largest)
        self.values = [
            kernels.normalised_weight(ops, scaled[index], self.total) if index in scaled else ops.zero
            for index in range(count)
        ]

    @lazy
    def log_total(self) -> Num:
        return self.largest + self.ops.log(self.total)

    def log(self, index: int) -> Num:
        return self.log_joint[index] - self.log_total


def log_sum_exp(ops: Ops, terms: Sequence[Num]) -> Num:
    return terms[0] if len(terms) == 1 else LogWeights(ops, dict(enumerate(terms)), 0).log_total


class Mixture:
    """Weighted parts. If `robust`, the last is the vague one. `live` indexes those whose weight is not 0."""

    rounded_locations: Sequence[Num] = ()
    """Besides the point asked about, what the size of a mean's rounding error depends on."""

    def __init__(self, parts: Sequence[Part], weights: Weights, live: Sequence[int], robust: bool = False) -> None:
        self.ops = weights.ops
        self.parts, self.weights, self.live, self.robust = parts, weights, live, robust
        self.terms = [(weights.values[index], parts[index]) for index in live]
        self._twins: dict[Ops, Mixture] = {}

    @staticmethod
    def of(part: Part) -> "Mixture":
        return Mixture([part], Weights(part.ops, [part.ops.one]), [0])

    @staticmethod
    def weighted(ops: Ops, weights: Sequence[Num], parts: Sequence[Part], robust: bool = False) -> "Mixture":
        # Among normals, arrays carry a weight of 0 along harmlessly. Beside any other part it changes what is computed.
        is_zero = ops.every if all(type(part) is Normal for part in parts) else ops.holds
        live = [index for index, weight in enumerate(weights) if not is_zero(weight == 0)]
        return Mixture(parts, Weights(ops, weights), live, robust)

    def with_parts(self, parts: Sequence[Part]) -> "Mixture":
        changed = Mixture(parts, self.weights, self.live, self.robust)
        changed.rounded_locations = self.rounded_locations
        return changed

    def converted(self, ops: Ops) -> "Mixture":
        if ops is self.ops:
            return self
        if ops not in self._twins:
            weights = Weights(ops, [ops.cast(weight) for weight in self.weights.values])
            self._twins[ops] = Mixture([part.converted(ops) for part in self.parts], weights, self.live, self.robust)
        return self._twins[ops]

    def flip(self) -> "Mixture":
        return self.with_parts([part.flip() for part in self.parts])

    def sampled(self, points: Num) -> "Mixture":
        return self.with_parts([part.sampled(points) if i in self.live else part for i, part in enumerate(self.parts)])

    def predictive(self, estimate_var: Num) -> "Mixture":
        """The distribution of an estimate with this variance."""
        return self.with_parts([part.predictive(estimate_var) for part in self.parts])

    def robustify(self, borrow_weight: Num, vague: Normal) -> "Mixture":
        shares = [borrow_weight] if len(self.parts) == 1 else [borrow_weight * w for w in self.weights.values]
        weights = [*shares, kernels.vague_weight(self.ops, borrow_weight)]
        return Mixture.weighted(self.ops, weights, [*self.parts, vague], robust=True)

    def update(self, estimate: Normal) -> "Posterior":
        return Posterior(self, estimate)

    @property
    def only_normal(self) -> Normal | None:
        """The normal that this mixture is, if it is one."""
        return part if len(self.terms) == 1 and type(part := self.terms[0][1]) is Normal else None

    @lazy
    def proper(self) -> list[int]:
        return [index for index in self.live if type(self.parts[index]) is not Flat]

    @property
    def is_proper(self) -> bool:
        return len(self.proper) == len(self.live)

    @property
    def is_continuous_in_floats(self) -> bool:
        """Whether it has a continuous part, and is in floats."""
        is_continuous = any(type(part) not in (Normal, Flat) for _, part in self.terms)
        return is_continuous and not (self.ops.rigorous or self.ops.recorder)

    def average(self, values: Sequence[Num]) -> Num:
        """The weighted sum of one value for each live part."""
        if len(values) == 1:
            return values[0]
        return total(weight * value for (weight, _), value in zip(self.terms, values, strict=True))

    def _log_average(self, logs: Sequence[Num]) -> Num:
        if len(logs) == 1:
            return logs[0]
        return log_sum_exp(self.ops, [self.weights.log(i) + log for i, log in zip(self.live, logs, strict=True)])

    def expect(self, kernel: Callable[..., Sequence[Num]], *arguments: Num) -> list[Num]:
        """The average of each result of a kernel that has several."""
        results = [part.expect(kernel, *arguments) for _, part in self.terms]
        return [self.average(values) for values in zip(*results, strict=True)]

    @lazy
    def common_centre(self) -> Num | None:
        """The point that every part is symmetric about, if there is one."""
        first, *others = [part.symmetric_about for _, part in self.terms]
        return first if first is not None and all(c is not None and self.ops.same(first, c) for c in others) else None

    @lazy
    def symmetric_about(self) -> Num | None:
        """A known centre of symmetry. No enclosure could show that a median or mode is exactly there."""
        if self.common_centre is not None or not self.ops.rigorous:
            return self.common_centre
        if not is_one_exact_number(self.terms[0][0]):  # As after nearly every update.
            return None
        rows = [(part.mean, part.var, weight) for weight, part in self.terms if type(part) is Normal]
        if len(rows) < len(self.terms) or not all(is_one_exact_number(number) for row in rows for number in row):
            return None
        rows.sort()
        both_ends = rows[0][0] + rows[-1][0]
        return both_ends / 2 if rows == sorted((both_ends - m, v, w) for m, v, w in rows) else None

    def is_symmetric_about(self, x: Num) -> bool:
        return self.ops.rigorous and self.symmetric_about is not None and self.ops.same(x, self.symmetric_about)

    @lazy
    def mean(self) -> Num:
        means = [part.mean for _, part in self.terms]
        return means[0] if self.ops.rigorous and self.common_centre is not None else self.average(means)

    @lazy
    def has_variance(self) -> bool:
        return all(part.has_variance for _, part in self.terms)

    @lazy
    def var(self) -> Num:
        if not self.has_variance:
            return math.inf
        if len(self.terms) == 1:
            return self.terms[0][1].var
        return self.average([kernels.spread_about(self.ops, part.mean, part.var, self.mean) for _, part in self.terms])

    @property
    def sd(self) -> Num:
        return standard_deviation(self.ops, self.var)

    @lazy
    def outline(self) -> tuple[Normal, Num]:
        """A normal of about this place and spread, to start searches from, and the width of the finest feature."""
        ops, typical = self.ops, [part.typical for _, part in self.terms]
        mean = self.average([normal.mean for normal in typical])
        bulk = Normal(ops, mean, self.average([kernels.spread_about(ops, n.mean, n.var, mean) for n in typical]))
        if ops.recorder:
            ops.recorder.label(overall_mean=mean, overall_sd=bulk.sd)
        return bulk, reduce(ops.minimum, [RESOLUTION_SDS * normal.sd for normal in typical], bulk.sd)

    def extreme_means(self) -> list[Num]:
        """Numbers between which the means of all its normals lie."""
        return [mean for _, part in self.terms for mean in part.extreme_means()]

    def hr_moment(self, order: int) -> Num:
        logs = [part.log_hr_moment(order) for _, part in self.terms]
        return math.inf if any(log is math.inf for log in logs) else self.ops.hazard_ratio(self._log_average(logs))

    def check_resolves(self, x: Num) -> None:
        """Give up on floats that cannot place x among the parts to 12 digits of their spread."""
        if not self.ops.rigorous:
            self.ops.check_resolves([x, *self.rounded_locations], [part.typical.var for _, part in self.terms])

    def tail(self, x: Num, side: int) -> Num:
        if self.is_symmetric_about(x):
            return self.ops.one / 2
        return self.ops.probability(self.average([part.tail(x, side) for _, part in self.terms]))

    def log_tail(self, x: Num, side: int) -> Num:
        """A large tail keeps its digits as 1 less the other one; a small one, by staying on the log scale."""
        ops, other = self.ops, self.tail(x, -side)
        log = ops.choose(
            4 * other < 1,
            lambda: ops.log1p(-other),
            lambda: self._log_average([part.log_expect(kernels.normal_log_tail, x, side) for _, part in self.terms]),
        )
        # If the other tail failed, the choice was blind. Adding 0 turns a float's -0.0 into 0.0.
        return ops.where(ops.is_nan(other), ops.nan, log + ops.zero)

    def log_density(self, x: Num) -> Num:
        return self._log_average([part.log_expect(kernels.normal_log_density, x) for _, part in self.terms])

    def density(self, x: Num) -> Num:
        return self.ops.exp(self.log_density(x))

    def split_tail(self, x: Num, side: Num, with_density: bool = True) -> tuple[Num, Num, Num]:
        """A tail as (weight of the parts centred within it, small remainder), and the density at x.

        Between separated modes the remainder is all that places a quantile, and a plain sum would round it away.
        """
        where, recorder = self.ops.where, self.ops.recorder
        whole: Num = 0
        remainder: Num = 0
        density: Num = 0
        for weight, part in self.terms:
            within = side * (x - part.typical.mean) > 0
            turn = where(within, -1, 1)
            if with_density:
                small_tail, part_density = part.tail_and_density(x, side * turn)
                density = density + weight * part_density
            else:
                small_tail = part.expect(kernels.normal_tail, x, side * turn)
            whole = whole + where(within, weight, 0)
            remainder = remainder + turn * weight * small_tail
            if recorder:
                recorder.label(centred_within_tail=within, turn=turn)
        if recorder:
            recorder.label(weight_within=whole, remainder=remainder)
        return whole, remainder, density

    def borrow_prob(self) -> Num:
        if not self.robust:
            raise NotApplicableError("borrow_prob needs a robustified prior")
        if self.live[-1] != len(self.parts) - 1:
            return self.ops.one
        return self.ops.probability(total(self.weights.values[:-1]))


class Posterior(Mixture):
    """A mixture after an estimate. A flat part predicts nothing, so beside a proper one it loses all its weight."""

    def __init__(self, prior: Mixture, estimate: Normal) -> None:
        ops = prior.ops
        self.prior, self.estimate, self.rounded_locations = prior, estimate, (estimate.mean,)
        self.parts = parts = [part.update(estimate) for part in prior.parts]
        self._proper = proper = prior.proper
        if not proper or (len(proper) == len(prior.live) and self._evidence_is_equal()):
            super().__init__(parts, prior.weights, prior.live, prior.robust)
        elif len(proper) == 1:
            weights = [ops.one if index in proper else ops.zero for index in range(len(parts))]
            super().__init__(parts, Weights(ops, weights), proper, prior.robust)
        else:
            super().__init__(parts, LogWeights(ops, self._log_joint(), len(parts)), proper, prior.robust)

    def check_weights(self) -> None:
        """Weights are differences of log evidences, which floats lose if every part is 45 sd from the estimate."""
        ops, weights = self.ops, self.weights
        if ops.rigorous or not isinstance(weights, LogWeights):
            return
        lowest = LOWEST_LOG_EVIDENCE * ops.leeway
        if ops.every(weights.largest >= lowest):
            return
        is_far, is_lost = weights.largest < lowest, weights.largest < LOST_LOG_EVIDENCE
        is_shared = total([weight * (1 - weight) for weight, _ in self.terms]) > 0
        if ops.holds(is_far & (is_shared | is_lost)):
            raise Undecided

    def _evidence_is_equal(self) -> bool:
        """Whether the estimate cannot tell the parts apart, so that exact weights stay exact."""
        ops, y, terms = self.prior.ops, self.estimate.mean, self.prior.terms
        if not ops.rigorous:
            return len(terms) == 1
        first = terms[0][1]
        return all(
            type(part) is type(first) is Normal
            and ops.every(part.var == first.var)
            and ops.every(abs(part.mean - y) == abs(first.mean - y))
            for _, part in terms[1:]
        )

    def _log_joint(self) -> dict[int, Num]:
        prior = self.prior
        return {
            index: kernels.log_joint_weight(
                prior.ops, prior.weights.log(index), prior.parts[index].log_evidence(self.estimate, self.parts[index])
            )
            for index in self._proper
        }

    @lazy
    def log_evidence(self) -> Num:
        """The log predictive density of the estimate."""
        if isinstance(self.weights, LogWeights) and self.weights is not self.prior.weights:
            return self.weights.log_total
        return log_sum_exp(self.ops, list(self._log_joint().values())) if self._proper else -math.inf
