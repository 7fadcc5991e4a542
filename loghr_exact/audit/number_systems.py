"""Each function of each number system against its meaning, which mpmath computes."""

from collections.abc import Callable, Iterator
from functools import cache, partial
from itertools import product
from typing import NamedTuple

import mpmath
import numpy as np
from flint import arb, ctx, fmpq

from ..numeric.arrays import ARRAYS
from ..numeric.balls import Balls, FinalBalls
from ..numeric.floats import FLOATS
from ..numeric.ops import Function, Num, Ops
from .checks import Check, witness

TOPIC = "Number systems"
_BITS = 200
_BALL_TOLERANCE = 1e-45
_FLOAT_TOLERANCE = 1e-12
_MP = mpmath.MPContext()
_MP.dps = 90


class Meaning(NamedTuple):
    words: str
    function: Callable[..., mpmath.mpf]
    points: tuple[tuple[float, ...], ...]
    """For each argument. They lie on both sides of every switch between two methods."""


def _log_cdf(z: mpmath.mpf) -> mpmath.mpf:
    return _MP.log1p(-_MP.ncdf(-z)) if z > 0 else _MP.log(_MP.ncdf(z))


def _quantile(p: mpmath.mpf) -> mpmath.mpf:
    return _MP.sqrt(2) * _MP.erfinv(2 * p - 1)


_REAL = (-30.5, -3, -1e-9, 0, 0.3, 1, 8.25, 45)
_POSITIVE = (1e-30, 0.25, 1, 1.0000001, 2, 2.25, 1e12)
_SCORES = (-1500.5, -1400, -39, -21, *_REAL)
MEANINGS = {
    "cast": Meaning("x", lambda x: x, (_REAL,)),
    "exp": Meaning("exp x", _MP.exp, (_REAL,)),
    "expm1": Meaning("exp x − 1", _MP.expm1, (_REAL,)),
    "log": Meaning("log x", _MP.log, (_POSITIVE,)),
    "log1p": Meaning("log(1 + x)", _MP.log1p, ((-0.75, 0, *_POSITIVE),)),
    "sqrt": Meaning("√x", _MP.sqrt, (_POSITIVE,)),
    "norm_pdf": Meaning("the standard normal density", _MP.npdf, (_SCORES,)),
    "norm_cdf": Meaning("the standard normal distribution function", _MP.ncdf, (_SCORES,)),
    "norm_logcdf": Meaning("the log of the standard normal distribution function", _log_cdf, (_SCORES,)),
    "norm_ppf": Meaning("the standard normal quantile", _quantile, ((1e-20, 0.025, 0.4, 0.5, 0.6, 0.999999),)),
    "log_gamma_rest": Meaning(
        "log Γ(a) − a log a + a", lambda a: _MP.loggamma(a) - a * _MP.log(a) + a, ((0.001, 0.5, 3, 20, 26.5, 1e6),)
    ),
    "log_blend": Meaning(
        "log(1 − s + s exp x)", lambda s, x: _MP.log(1 - s + s * _MP.exp(x)), ((0.001, 0.75), (-40, -1e-9, 2, 599, 900))
    ),
    "hazard_ratio": Meaning("exp x", _MP.exp, (_REAL,)),
    "maximum": Meaning("the larger", max, ((-1, 2), (-3, 2, 5))),
    "minimum": Meaning("the smaller", min, ((-1, 2), (-3, 2, 5))),
    "sign": Meaning("the sign", _MP.sign, (_REAL,)),
    "quotient": Meaning("x / y", lambda x, y: x / y, ((-3, 0, 0.7), (-2, 0.3))),
    "probability": Meaning("x, from 0 to 1", lambda x: x, ((0, 0.3, 1),)),
}


@cache
def _true(name: str, point: tuple[float, ...]) -> mpmath.mpf:
    return MEANINGS[name].function(*map(_MP.mpf, point))


def _is_right(found: float | fmpq | arb, true: mpmath.mpf, rigorous: bool) -> bool:
    if not rigorous:
        return abs(float(found) - float(true)) <= _FLOAT_TOLERANCE * abs(float(true))
    ball = arb(found)
    middle, radius = (_MP.ldexp(*map(int, x.man_exp())) for x in (ball.mid(), ball.rad()))
    # The ball must hold the true value, which is itself rounded, and be narrow.
    holds = abs(middle - true) <= radius + abs(true) * _BALL_TOLERANCE * 1e-20
    return bool(holds and radius <= _BALL_TOLERANCE * (abs(true) or 1))


def _faults(ops: Ops, number: Callable[[float], Num], name: str) -> list[str]:
    if name not in MEANINGS:
        return ["the audit has no meaning for it"]
    wrong = []
    with ctx.workprec(_BITS), np.errstate(all="ignore"):
        for point in product(*MEANINGS[name].points):
            found = np.asarray(getattr(ops, name)(*map(number, point)), object).item()
            if not _is_right(found, _true(name, point), ops.rigorous):
                wrong.append(f"at {point} it is {found}")
    return wrong


def _rational(x: float) -> Num:
    return fmpq(*x.as_integer_ratio())


def checks() -> Iterator[Check]:
    with ctx.workprec(_BITS):
        balls = Balls(_BITS, _BITS // 2)
        systems: dict[str, tuple[Ops, Callable[[float], Num]]] = {
            "floats": (FLOATS, float),
            "arrays": (ARRAYS, lambda x: np.array([x], float)),
            "rationals": (balls, _rational),
            "balls": (balls, arb),
            "final balls": (FinalBalls(_BITS, _BITS // 2), arb),
            "arrays of balls": (balls.wide, lambda x: np.array([arb(x)], object)),
        }
    declared = [name for name, kind in Ops.__annotations__.items() if kind == Function]
    for name in dict.fromkeys([*MEANINGS, *declared]):
        words = MEANINGS[name].words if name in MEANINGS else "what it means"
        for system, (ops, number) in systems.items():
            statement = f"On {system}, `{name}` gives {words}."
            yield witness(TOPIC, f"{name} on {system}", statement, partial(_faults, ops, number, name))
