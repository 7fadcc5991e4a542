"""Inputs as exact rationals."""

import math
import re
from fractions import Fraction

DEFAULTS = {
    "level": "0.95",
    "trial_level": "0.95",
    "trial_allocation": "0.5",
    "threshold_hr": "1",
    "success_prob": "0.975",
    "target_power": "0.8",
}
LOCATION = re.compile(r"_(mean|loghr|o_minus_e|z|sign)(_\d+)?$")


def _exact(value):
    if value == math.inf or (isinstance(value, str) and "inf" in value.lower()):
        return math.inf
    return Fraction(value)


class Inputs(dict):
    def __init__(self, given):
        given = {name: value for name, value in given.items() if value is not None and value != ""}
        super().__init__({name: x if name == "spending" else _exact(x) for name, x in (DEFAULTS | given).items()})

    def _finite(self):
        return {name: x for name, x in self.items() if isinstance(x, Fraction)}

    def variance(self, name):
        """The variance given as `name` (an sd or se) or as its `_var` twin; None if absent."""
        if name in self:
            return self[name] ** 2
        return self.get(re.sub(r"_s[de](?=_\d+$|$)", "_var", name))

    def indices(self, stem):
        return sorted(int(match[1]) for name in self if (match := re.fullmatch(stem + r"_(\d+)", name)))

    def length(self):
        """Digits in the longest numerator or denominator, which bounds how nearly two inputs can cancel."""
        finite = self._finite().values()
        return math.ceil(max(math.log10(max(abs(x.numerator), x.denominator)) for x in finite))

    def decades(self):
        """Orders of magnitude from 1 of the most extreme scale, probability or complement."""
        sizes = [max(abs(x), 1) if LOCATION.search(name) else abs(x) for name, x in self._finite().items() if x]
        sizes += [1 - x for x in sizes if x < 1]
        return math.ceil(max(abs(math.log10(x.numerator) - math.log10(x.denominator)) for x in sizes))
