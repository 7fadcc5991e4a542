"""Find the inputs that a program holds constant, and their values, by fitting the right formulas to its claims.

Each input is allowed a pull towards one value for all cases: 0 leaves it as given, and 1 makes it a constant. So one
fit finds any number of fixed inputs. It only proposes: the diagnosis checks the proposal on all cases.
"""

from collections.abc import Callable, Mapping, Sequence
from itertools import islice

import numpy as np
from scipy.special import expit, logit

from ...numeric.wide import Array
from ...spec.forms import SETTINGS, VAGUE
from ...spec.inputs import domain_of, split_index
from ...spec.layout import Layout
from ..grouping import grouped
from ..verdicts.comparison import Comparison
from ..verdicts.true_values import Reference
from .matching import THROUGH_NOISE
from .moved_inputs import Sample

INPUT_FIXED = "input-fixed"
_CHOICES = {*SETTINGS, "borrow_weight", *VAGUE.names()}
"""These may be found at another value even if the cases never vary them."""
_ROWS, _VALUES, _LAYOUTS, _STEPS = 16, 40, 6, 15
"""A fit takes this many cases, or more if it needs them for this many values."""
_NUDGE = 1e-6
_MOST_JUDGEMENTS = 5
_SPARE_VALUES = 3
"""Some value of an input fits any one claim, so there must be this many more claims than fixed inputs."""
_FARTHEST_VAGUE_MEAN = 5
"""Nobody types one beyond this. A fit goes there only to switch the vague part off."""
_TYPED_DIGITS = 3
Residuals = Callable[[Array], Array]
"""From points by variant and parameter to misfits by variant and comparison."""


def _unbounded(name: str, value: Array) -> Array:
    domain = domain_of(name)
    return np.asarray(value if domain.low is None or domain.low < 0 else (logit if domain.high == 1 else np.log)(value))


def _bounded(name: str, value: Array) -> Array:
    domain = domain_of(name)
    if domain.low is None or domain.low < 0:
        return value
    return np.asarray((expit if domain.high == 1 else np.exp)(np.clip(value, -30, 30)))


def _fixable(layout: Layout) -> list[str]:
    """Of numbered inputs, only the probabilities of a few judgements, as where a program takes quartiles."""
    single = [n for n in sorted(layout.given) if not (split_index(n)[1] or domain_of(n).words or domain_of(n).only)]
    return single + [f"prior_p_{j + 1}" for j in range(layout.judgements) if layout.judgements <= _MOST_JUDGEMENTS]


def _best_fit(residuals: Residuals, start: Array) -> Array:
    from scipy.optimize import least_squares

    def jacobian(point: Array) -> Array:
        found = residuals(np.vstack([point, point + _NUDGE * np.eye(len(point))]))
        return np.asarray((found[1:] - found[0]).T / _NUDGE)

    fit = least_squares(lambda point: residuals(point[None])[0], start, jacobian, xtol=1e-12, max_nfev=_STEPS)
    return np.asarray(fit.x)


class _Fit:
    def __init__(self, parts: Sequence[Sample]) -> None:
        self.parts, comparisons = parts, [c for part in parts for c in part.comparisons]
        self.claimed = np.array([float(c.claimed or 0) for c in comparisons])
        self.margins = np.array([THROUGH_NOISE.margin(c) for c in comparisons])
        self.is_share = np.array([c.output.is_probability for c in comparisons])
        self.given = {
            name: _unbounded(name, np.concatenate([part.inputs[name] for part in parts if name in part.inputs]))
            for name in _fixable(parts[0].layout)
        }

    def _values(self, moved: Callable[[Sample], Mapping[str, Array | float]], variants: int) -> Array:
        values = np.hstack([part.values(moved(part), variants) for part in self.parts])
        return np.where(np.isfinite(values), values, 0)

    def _stretched(self, values: Array) -> Array:
        """A probability near 0 or 1 hardly responds to the inputs, but its log odds do."""
        return np.where(self.is_share, logit(np.clip(values, 1e-4, 1 - 1e-4)) / 10, np.arcsinh(values))

    def bears(self, names: Sequence[str]) -> list[str]:
        """Those of the inputs that the values respond to."""
        moves = 1e-3 * np.eye(len(names) + 1)[:, 1:]

        def moved(part: Sample) -> dict[str, Array]:
            present = [(i, name) for i, name in enumerate(names) if name in part.inputs]
            return {name: _bounded(name, _unbounded(name, part.inputs[name]) + moves[:, [i]]) for i, name in present}

        unmoved, *found = self._values(moved, len(moves))
        return [name for name, values in zip(names, found, strict=True) if not np.allclose(values, unmoved, 1e-10, 0)]

    def pulled(self, names: Sequence[str]) -> dict[str, float]:
        """Those inputs that the best fit makes constant, with their rough values."""
        centres = [np.median(self.given[name][np.isfinite(self.given[name])]) for name in names]

        def residuals(points: Array) -> Array:
            pulls, shifts = points.T.reshape(2, len(names), -1, 1)

            def moved(part: Sample) -> dict[str, Array]:
                given = {name: np.clip(_unbounded(name, column), -12, 12) for name, column in part.inputs.items()}
                return {
                    name: _bounded(name, given[name] + pull * (centre - given[name]) + shift)
                    for name, centre, pull, shift in zip(names, centres, pulls, shifts, strict=True)
                    if name in given
                }

            return np.asarray(self._stretched(self._values(moved, len(points))) - self._stretched(self.claimed))

        pulls, shifts = _best_fit(residuals, np.zeros(2 * len(names))).reshape(2, -1)
        return {
            name: centre + shift
            for name, centre, pull, shift in zip(names, centres, pulls, shifts, strict=True)
            if (pull > 0.5 if np.ptp(self.given[name]) else abs(shift) > 0.02)
        }

    def _misfits(self, fixed: Mapping[str, Array | float], variants: int = 1) -> Array:
        return np.asarray((self._values(lambda _: fixed, variants) - self.claimed) / self.margins)

    def settled(self, rough: Mapping[str, float]) -> dict[str, float]:
        """The best values for these inputs, each with the fewest digits that fit about as well."""

        def residuals(points: Array) -> Array:
            return self._misfits({n: _bounded(n, points[:, [i]]) for i, n in enumerate(rough)}, len(points))

        point = _best_fit(residuals, np.array(list(rough.values())))
        fixed = {name: float(_bounded(name, value)) for name, value in zip(rough, point, strict=True)}
        least = np.mean(self._misfits(fixed) ** 2)
        if least > 1:
            return {}
        # A root finder that errs to one side shifts the best value, as from 0.9 to 0.90002, so noise earns some room.
        as_good = least + min(100 * least, 0.03) + 1e-14
        for name in rough:  # An input that has no bearing on these outputs fits at any value.
            others = {other: value for other, value in fixed.items() if other != name}
            fixed = others if np.mean(self._misfits(others) ** 2) <= as_good else fixed
        for name, value in fixed.items():
            shorter = [x for places in range(13) if domain_of(name).contains(x := round(value, places) + 0.0)]
            costs = np.mean(self._misfits({**fixed, name: np.array(shorter)[:, None]}, len(shorter)) ** 2, axis=1)
            fixed[name] = next((x for x, cost in zip(shorter, costs, strict=True) if cost <= as_good), value)
        return fixed


def _sampled(reference: Reference, wrong: Sequence[Comparison]) -> list[Sample]:
    """A few cases, from the layouts that have the most inputs to fix."""
    groups = grouped(wrong, lambda comparison: reference.layouts[comparison.row])
    parts, room = [], max(_ROWS, _VALUES // len({comparison.output for comparison in wrong}))
    for layout in sorted(groups, key=lambda its: (-len(_fixable(its)), -len(groups[its])))[:_LAYOUTS]:
        if rows := set(islice(dict.fromkeys(c.row for c in groups[layout]), room)):
            parts.append(Sample(reference, layout, [c for c in groups[layout] if c.row in rows]))
            room -= len(rows)
    return parts


def proposed(reference: Reference, wrong: Sequence[Comparison]) -> dict[str, float]:
    """The constants that best account for these values; none if they fit badly."""
    numbers = [c for c in wrong if c.error.is_finite() and not (c.bound or c.output.whole)]
    numbers = [c for c in numbers if abs(float(c.claimed or 0)) < 1e100]
    distinct = len({comparison.claimed for comparison in numbers})
    if distinct <= _SPARE_VALUES:
        return {}
    with np.errstate(all="ignore"):
        fit = _Fit(_sampled(reference, numbers))
        names = fit.bears([name for name, given in fit.given.items() if np.isfinite(given).any()])
        varied = [name for name in names if np.ptp(fit.given[name])]
        # A simulation is too coarse to tell another value of a constant from any other bias.
        choices = (
            [] if any(c.is_simulated for c in numbers) else [n for n in names if n in _CHOICES and n not in varied]
        )
        rough = fit.pulled(varied + choices) if varied or choices else {}
        fixed = fit.settled(rough) if 0 < len(rough) <= distinct - _SPARE_VALUES else {}
    is_typed = all(value == float(f"{value:.{_TYPED_DIGITS}g}") for name, value in fixed.items() if name in choices)
    return fixed if is_typed and abs(fixed.get("vague_mean", 0)) < _FARTHEST_VAGUE_MEAN else {}


def described(fixed: Mapping[str, float]) -> tuple[str, str]:
    """What the program does, and the advice."""
    form = " and ".join(f"{name} is always {value:.12g}" for name, value in fixed.items())
    pins = " ".join(f"{name}={value:.12g}" for name, value in fixed.items())
    return form, f"If that is meant, add {pins} to the command. If not, make the program use what each case gives."
