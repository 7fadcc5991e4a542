"""Which look the data are at. `shares` holds the data's size over each look's, as exact rationals."""

from fractions import Fraction

BETWEEN, IN_DOUBT = 0, None
EXACTLY, NEARLY = Fraction(1, 10**7), Fraction(15, 100)


def look_of(shares):
    """The look, counted from 1, or BETWEEN or IN_DOUBT."""
    gaps = {j: abs(share - 1) for j, share in enumerate(shares, 1)}
    nearest = min(gaps, key=gaps.get)
    if gaps[nearest] <= EXACTLY:
        return nearest
    if shares[-1] > 1:
        return len(shares)
    near = sum(gap <= NEARLY for gap in gaps.values())
    return BETWEEN if near == 0 else nearest if near == 1 else IN_DOUBT


def looks_after(look, shares):
    """The looks that are still to come, counted from 1. Here the shares are of information."""
    if look in (BETWEEN, IN_DOUBT):
        return [j for j, share in enumerate(shares, 1) if share * (1 + EXACTLY) < 1]
    return list(range(look + 1, len(shares) + 1))
