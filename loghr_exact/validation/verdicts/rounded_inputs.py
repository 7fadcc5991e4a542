"""Whether some inputs that round to the printed ones give a claimed value."""

from collections.abc import Collection
from decimal import Decimal
from itertools import pairwise

import numpy as np

from ...evaluation.batch import Batch
from ...files.cells import PLAIN, half_unit
from ...numeric.wide import Array
from ...spec import domains
from ...spec.declaring import Output
from ...spec.forms import HISTORY, STUDY, TRIAL
from ...spec.inputs import domain_of, split_index
from ...tables.reading import Cases
from .comparison import Comparison
from .simulations import as_given
from .true_values import Reference, in_floats

_PROBABILITIES = (domains.LEVEL, domains.PROBABILITY, domains.UP_TO_CERTAINTY, domains.SHORT_OF_CERTAINTY)
_EVENTS = TRIAL.parts().events, HISTORY.parts().events, STUDY.parts("_j").events, "look_events_j"
_OF_PLANS = "look_observed_events_j", "look_futility_hr_j", "spending_gamma"
_CHOSEN = "threshold_hr", "threshold_hr_j", "futility_threshold_hr", "true_hr", "unit_sd", *_EVENTS, *_OF_PLANS
"""Inputs that are chosen or counted, never rounded: a threshold of 1 does not stand for 0.5 to 1.5."""
_LEAST_APART = 1e-9
_ROUNDS = 10
_LINE_POINTS = 9


def _is_chosen(name: str, text: str) -> bool:
    """A weight written as 0 or 1, or a precision as 0, is the end of its range, not a rounded 0.4 or 0.6."""
    domain = domain_of(name)
    return (
        split_index(name)[0] in _CHOSEN
        or domain in (*_PROBABILITIES, domains.SIGN, domains.LOOK_NUMBER)
        or (text in ("0", "1") and domain in (domains.SHARE, domains.WEIGHT))
        or (text == "0" and domain is domains.PRECISION)
    )


def _rounding(cases: Cases, name: str, text: str) -> tuple[Decimal, Decimal]:
    """How far below and above an input lie the values that are printed as it. An open end earns nothing."""
    if not (unit := cases.units.get(name)):
        return half_unit(Decimal(text)), half_unit(Decimal(text))
    below, above = (reach if reach.is_finite() else Decimal(0) for reach in unit.rounding(unit.written[text]))
    return below, above


class _Box:
    """The inputs that round to one row's. A point is an array by input; several are by input and point."""

    def __init__(self, reference: Reference, row: int, output: Output, exact_inputs: Collection[str]) -> None:
        self.case, self.output = reference.case(row), output
        texts = reference.measured_inputs(row)
        self.names = [
            name
            for name, text in texts.items()
            if PLAIN.fullmatch(text) and name not in exact_inputs and not _is_chosen(name, text)
        ]
        self.centre = np.array([float(texts[name]) for name in self.names])
        reach = np.array([_rounding(reference.cases, name, texts[name]) for name in self.names], float).reshape(-1, 2)
        kinds = [domain_of(name) for name in self.names]
        self.low = np.maximum(self.centre - reach[:, 0], [-np.inf if d.low is None else float(d.low) for d in kinds])
        self.high = np.minimum(self.centre + reach[:, 1], [np.inf if d.high is None else float(d.high) for d in kinds])
        self.weights = np.array([domain is domains.WEIGHT for domain in kinds], dtype=bool)
        judged = [f"prior_hr_{j + 1}" for j in range(self.case.layout.judgements)]
        self.rising = sorted(judged, key=lambda name: float(self.case.values[name]))

    def values(self, points: Array) -> Array:
        """NaN at a point whose weights cannot sum to 1 within their rounding, or whose judgements change order."""
        points, inside = points.copy(), np.ones(points.shape[1], bool)
        if self.weights.any():
            points[self.weights] *= self.centre[self.weights].sum() / points[self.weights].sum(axis=0)
            inside = ((points >= self.low[:, None] - 1e-15) & (points <= self.high[:, None] + 1e-15)).all(axis=0)
        columns = {name: np.asarray(float(value)) for name, value in self.case.values.items()}
        moved = columns | dict(zip(self.names, points, strict=True))
        for low, high in pairwise(self.rising):
            inside &= moved[high] > moved[low] * (1 + _LEAST_APART)
        points[:, ~inside] = self.centre[:, None]
        batch = Batch(self.case.layout, columns | dict(zip(self.names, points, strict=True)), (len(inside),), str)
        return np.where(inside, in_floats(batch, [self.output])[self.output.name], np.nan)

    def farthest(self, direction: float) -> tuple[Array, float]:
        """The point with the most extreme value found. Outputs are not monotone, so the interior is searched too."""
        count, width = len(self.names), self.high - self.low
        random = np.random.default_rng(0)
        points = self.low[:, None] + width[:, None] * np.hstack(
            [random.random((count, 128)), random.integers(0, 2, (count, 128))]
        )
        points = np.hstack([self.centre[:, None], points])
        best = points[:, np.argmax(np.nan_to_num(direction * self.values(points), nan=-np.inf))]
        for shrink in 0.4 ** np.arange(_ROUNDS):
            # Move each input alone, then all of them to their best at once.
            moves = np.eye(count)[:, :, None] * np.linspace(-1, 1, _LINE_POINTS) * (shrink * width)[:, None, None]
            lines = np.clip(best[:, None, None] + moves, self.low[:, None, None], self.high[:, None, None])
            heights = np.nan_to_num(direction * self.values(lines.reshape(count, -1)), nan=-np.inf)
            each = np.arange(count)
            together = lines[each, each, heights.reshape(count, -1).argmax(axis=1)]
            pair = np.stack([lines.reshape(count, -1)[:, heights.argmax()], together], axis=1)
            finals = np.nan_to_num(direction * self.values(pair), nan=-np.inf)
            best = pair[:, finals.argmax()]
        return best, direction * finals.max()

    def passes_through(self, end: Array, claimed: float, tolerance: float) -> bool:
        """Whether the value meets the claim on the way to `end`, rather than jumping over it as a mode can."""
        start, gaps = self.centre, []
        for _ in range(4):
            points = np.linspace(start, end, 33).T
            misses = self.values(points) - claimed
            if (np.abs(misses) <= tolerance).any():
                return True
            index = int(np.argmax(misses[:-1] * misses[1:] < 0))
            start, end = points[:, index], points[:, index + 1]
            gaps.append(abs(misses[index + 1] - misses[index]))
        return bool(gaps[-1] < gaps[0] / 1000)


def furthest(reference: Reference, exact_inputs: Collection[str], comparison: Comparison, side: int) -> float:
    """The highest true value (side 1) or the lowest (-1) that is found among the inputs that round to a row's."""
    box, given = _Box(reference, comparison.row, comparison.output, exact_inputs), as_given(comparison, side)
    return side * max(side * given, side * box.farthest(side)[1]) if box.names else given


def reachable(reference: Reference, comparison: Comparison, exact_inputs: Collection[str]) -> bool:
    box, truth = _Box(reference, comparison.row, comparison.output, exact_inputs), comparison.truth
    if not box.names or not truth or truth.value is None:
        return False
    claimed, tolerance = float(comparison.claimed or 0), float(comparison.allowed)
    direction = 1.0 if claimed > float(truth.value) else -1.0
    point, value = box.farthest(direction)
    if not direction * (value - claimed) >= -tolerance:
        return False
    may_jump = comparison.output.searched or box.case.layout.judgements > 2  # The best fit may pass to another minimum.
    return not may_jump or box.passes_through(point, claimed, tolerance)
