"""The normal that is fitted to judgements: as steps to print, and as functions that can be evaluated."""

from fractions import Fraction
from functools import lru_cache
from typing import Any

import mpmath
import numpy as np
import sympy as sp
from sympy import Expr

from ..derivations.beliefs import Normal
from ..derivations.judgements import least_squares_mean, sum_of_squares
from ..evaluation.exact import evaluate
from .functions import Least
from .steps import Steps

_MEAN, _SD = sp.Symbol("fit_mean", real=True), sp.Symbol("fit_sd", positive=True)
_GUARD_DIGITS = 5


def named_fit(fit: Normal, steps: Steps) -> Normal:
    mean, var, words = fit.mean, fit.var, "of θ under the normal that meets both judgements"
    if isinstance(mean, least_squares_mean):
        misses = "sum of the squared misses of the judged probabilities; of several minima, the fit is at the lowest"
        total = steps.add("sum_of_squares", misses, sum_of_squares(_MEAN, _SD, *mean.args))
        words = "of θ under the fitted normal"
        mean = Least(_MEAN, total, mean)
        sd = Least(_SD, total, sp.sqrt(var))
        mean = steps.add("m_0", f"mean {words}", mean)
        return Normal(mean, steps.add("v_0", f"variance {words}", steps.add("s_0", f"sd {words}", sd) ** 2))
    return Normal(steps.add("m_0", f"mean {words}", mean), steps.add("v_0", f"variance {words}", var))


@lru_cache  # One formula holds the same fit many times.
def _fitted(output: str, *judgements: Any, digits: int | None = None) -> Any:
    """The mean or sd that `evaluate` finds for hr_1, p_1, hr_2, p_2 and so on."""
    names = (f"prior_{part}_{j + 1}" for j in range(len(judgements) // 2) for part in ("hr", "p"))
    return evaluate("elicit-quantiles", output, digits=digits, **dict(zip(names, judgements, strict=True)))[output]


def fitted(output: str, *judgements: Any) -> Any:
    """For `lambdify`, which may pass arrays."""
    return np.vectorize(_fitted, otypes=[float], excluded={0})(output, *judgements)[()]


class _OfFit(sp.Function):  # type: ignore[misc]
    output: str

    def _eval_evalf(self, bits: int) -> Expr | None:
        digits = mpmath.libmp.prec_to_dps(bits) + _GUARD_DIGITS
        numbers = [x if x.is_Number else x.evalf(digits) for x in self.args]
        if not all(x.is_Number for x in numbers):
            return None
        exact = (Fraction(*sp.Rational(x).as_numer_denom()) for x in numbers)
        return sp.Float(str(_fitted(self.output, *exact, digits=digits)), precision=bits)

    def _pythoncode(self, printer: Any) -> str:
        numbers = ", ".join(map(printer._print, self.args))
        return f"{printer._module_format(f'{__name__}.fitted')}({self.output!r}, {numbers})"

    _numpycode = _pythoncode


class FittedMean(_OfFit):
    """FittedMean(hr_1, p_1, hr_2, p_2, ...): the mean of the normal with the least sum of squared misses."""

    output, is_real = "mean", True


class FittedSd(_OfFit):
    """The sd that goes with it."""

    output, is_positive = "sd", True
