"""Tell numerical noise from a small mistake of formula, and say at which tolerance it passes.

Noise is small and has no direction. The errors of a wrong formula have one sign, or the sign of the value, or that
of the value's response to some input.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from decimal import Decimal
from statistics import median

import numpy as np

from ...spec.inputs import domain_of, split_index
from ..grouping import grouped
from ..verdicts.comparison import WRONG, Comparison
from ..verdicts.true_values import Reference
from .moved_inputs import samples

NUMERICAL_NOISE = "numerical-noise"
_FEWEST, _MOST_PROBED = 5, 60
_MOST_JUDGEMENTS_PROBED = 12
"""Each input that is moved takes a new fit, whose time grows as the cube of their number."""
_TYPICAL_DIGITS, _LEAST_DIGITS = 3, 2
_SHARE_SMALL, _SHARE_LEANING = 0.8, 0.9
_SMALL_CHANCE = Decimal("1e-3")
"""An error of a probability that is small whatever the probability."""
_FEWEST_RESPONSES = 10
"""Among fewer, the signs of noise would follow one of the many inputs by chance."""


def _is_small(comparison: Comparison) -> bool:
    if not comparison.error.is_finite() or comparison.is_simulated or comparison.bound:
        return False
    is_close_chance = comparison.output.is_probability and comparison.error <= _SMALL_CHANCE
    return not comparison.is_out_of_range and (comparison.correct_digits >= _LEAST_DIGITS or is_close_chance)


def _true(comparison: Comparison) -> Decimal:
    assert comparison.truth and comparison.truth.value is not None
    return comparison.truth.value


def _sign(comparison: Comparison) -> int:
    return 1 if (comparison.claimed or 0) > _true(comparison) else -1


def _lean(products: Sequence[float]) -> bool:
    above = sum(product > 0 for product in products)
    return max(above, len(products) - above) >= _SHARE_LEANING * len(products)


def _responses(reference: Reference, wrong: Sequence[Comparison]) -> Iterator[list[float]]:
    """For each input, the errors' signs times the values' responses to scaling that input, and to shifting it."""
    products = defaultdict(list)
    quick = [c for c in wrong if reference.layouts[c.row].judgements <= _MOST_JUDGEMENTS_PROBED]
    for sample in samples(reference, quick[:_MOST_PROBED]):
        names = [name for name in sample.inputs if not (domain_of(name).words or domain_of(name).only)]
        moves = 1 - 1e-6 * np.eye(len(names) + 1)[:, 1:]
        values = sample.values({n: sample.inputs[n] * moves[:, [i]] for i, n in enumerate(names)}, len(moves))
        for name, moved in zip(names, values[1:], strict=True):
            given = dict(zip(sample.rows, sample.inputs[name], strict=True))
            for comparison, before, after in zip(sample.comparisons, values[0], moved, strict=True):
                if abs(after - before) > 1e-11 * abs(before):
                    products[name, "scaled"].append(product := _sign(comparison) * (after - before))
                    products[name, "shifted"].append(product * given[comparison.row])
    for (name, _), found in products.items():
        # Numbered inputs are many, so one that most of the failures lack would lean by chance too often.
        is_rare = split_index(name)[1] and 2 * len(found) < len(quick[:_MOST_PROBED])
        if len(found) >= min(len(wrong), _FEWEST_RESPONSES) and not is_rare:
            yield found


def noise_among(reference: Reference, failures: Sequence[Comparison]) -> list[Comparison]:
    """Those unexplained failures of one output, or of one with all its numbers, that are noise.

    A number that too few cases have to show a direction, such as fitted_p_12, goes with the others.
    """
    by_number = grouped([c for c in failures if c.verdict == WRONG], lambda comparison: comparison.output).values()
    noisy = [c for wrong in by_number for c in _noise_of_one(reference, wrong)]
    rare = [c for wrong in by_number if len(wrong) < _FEWEST for c in wrong if _is_small(c)]
    return noisy + rare if noisy else []


def _noise_of_one(reference: Reference, wrong: Sequence[Comparison]) -> list[Comparison]:
    small = list(filter(_is_small, wrong))
    if (
        len(small) < max(_FEWEST, _SHARE_SMALL * len(wrong))
        or median(c.correct_digits for c in wrong) < _TYPICAL_DIGITS
    ):
        return []
    middle = Decimal("0.5") if small[0].output.is_probability else 0
    if _lean([_sign(c) for c in small]) or _lean([_sign(c) * (1 if _true(c) > middle else -1) for c in small]):
        return []
    with np.errstate(all="ignore"):
        return [] if any(map(_lean, _responses(reference, small))) else small


def _option(name: str, noisy: Sequence[Comparison]) -> str:
    """The next power of ten above every error."""
    if min(comparison.correct_digits for comparison in noisy) >= _LEAST_DIGITS:
        worst = max(c.error / c.truth.scale for c in noisy if c.truth)
        return f"--rtol {name}=1e{worst.adjusted() + 1}"
    return f"--atol {name}=1e{max(comparison.error for comparison in noisy).adjusted() + 1}"


def described(noisy: Sequence[Comparison]) -> tuple[str, str]:
    """What the program does, and the advice."""
    by_name = grouped(noisy, lambda comparison: split_index(comparison.output.name)[0])
    digits = ", ".join(f"{min(c.correct_digits for c in its):.1f} in {name}" for name, its in by_name.items())
    options = " ".join(_option(name, its) for name, its in by_name.items())
    return (
        f"the program is right to fewer digits than were asked for (at worst {digits})",
        "The errors are small and lean neither way, as those of a root finder or an integral do. "
        f"Tighten its tolerance, or, if these digits are enough, these values pass with {options}",
    )
