"""What is known of Python's libraries, by the full name of each function and constant."""

from collections.abc import Callable, Mapping
from functools import partial

from . import functions as f
from .functions import NORMAL, ONE, TWO, ZERO, Folded, Known, call
from .tree import Expression

MODULES = ("math", "numpy", "scipy.special", "scipy.stats", "statistics")
NORM, NORMAL_DIST = "scipy.stats.norm", "statistics.NormalDist"


def _hypotenuse(x: Expression, y: Expression) -> Expression:
    return call("sqrt", call("add", call("power", x, TWO), call("power", y, TWO)))


_PLACE = {"loc": ZERO, "scale": ONE}
_POWER = Known(partial(call, "power"), "base exp")
_SHARED = {**f.ELEMENTARY, "fabs": f.ELEMENTARY["abs"], "pow": _POWER, "hypot": Known(_hypotenuse, "x y")}
_BY_OWNER = {
    "builtins": {
        "abs": f.ELEMENTARY["abs"],
        "min": Folded("minimum", least=2),
        "max": Folded("maximum", least=2),
        "pow": _POWER,
        "float": Known(f.as_number),
    },
    "math": {
        **{name: known for name, known in _SHARED.items() if name != "abs"},
        **{name: f.ERROR_FUNCTIONS[name] for name in ("erf", "erfc")},
        "log": Known(f.logarithm, "x", {"base": f.EULER}),
    },
    "numpy": {
        **_SHARED,
        "absolute": f.ELEMENTARY["abs"],
        "power": _POWER,
        "square": Known(lambda x: call("power", x, TWO)),
        **{name: Known(partial(call, name), "x y") for name in ("minimum", "maximum")},
        "clip": Known(lambda x, low, high: call("minimum", call("maximum", x, low), high), "a a_min a_max"),
        "logaddexp": Known(lambda x, y: call("log", call("add", call("exp", x), call("exp", y))), "x y"),
        "where": Known(f.where, "condition x y"),
    },
    "scipy.special": {
        **f.ERROR_FUNCTIONS,
        **{name: f.ELEMENTARY[name] for name in ("expm1", "log1p")},
        "logit": Known(f.logit),
        "expit": Known(f.inverse_logit),
        "ndtr": Known(NORMAL.standard_cdf),
        "ndtri": Known(NORMAL.standard_quantile),
        "log_ndtr": Known(lambda x: call("log", NORMAL.standard_cdf(x))),
    },
    NORM: {
        "pdf": Known(f.normal_density, "x", _PLACE),
        "logpdf": Known(partial(f.normal_density, log=ONE), "x", _PLACE),
        "cdf": Known(NORMAL.tail, "x", _PLACE),
        "logcdf": Known(partial(NORMAL.tail, log=ONE), "x", _PLACE),
        "sf": Known(partial(NORMAL.tail, lower=ZERO), "x", _PLACE),
        "logsf": Known(partial(NORMAL.tail, lower=ZERO, log=ONE), "x", _PLACE),
        "ppf": Known(NORMAL.quantile, "q", _PLACE),
        "isf": Known(partial(NORMAL.quantile, lower=ZERO), "q", _PLACE),
    },
}
FUNCTIONS = {f"{owner}.{name}": known for owner, table in _BY_OWNER.items() for name, known in table.items()}
CONSTANTS = {
    **dict.fromkeys(["math.pi", "numpy.pi"], f.PI),
    **dict.fromkeys(["math.e", "numpy.e"], f.EULER),
    "math.tau": call("multiply", TWO, f.PI),
}
FROZEN: dict[str, tuple[Mapping[str, Expression], Mapping[str, Callable[..., Expression]]]] = {
    NORM: (_PLACE, {name: known.build for name, known in _BY_OWNER[NORM].items()}),
    NORMAL_DIST: (
        {"mu": ZERO, "sigma": ONE},
        {"pdf": f.normal_density, "cdf": NORMAL.tail, "inv_cdf": NORMAL.quantile},
    ),
}
"""For the likes of `norm(m, s).cdf(x)`: the distribution's parameters, and its methods."""
HARMLESS = {*FUNCTIONS, *(f"builtins.{name}" for name in ("print", "round", "format", "str", "repr", "dict"))}
BUILTINS = {name.removeprefix("builtins."): name for name in HARMLESS if name.startswith("builtins.")}
USUAL_IMPORTS = {
    **{name: f"math.{name}" for name in [*_BY_OWNER["math"], "pi"]},
    **{name: f"scipy.special.{name}" for name in ("logit", "expit", "ndtr", "ndtri")},
    **{module.rpartition(".")[2]: module for module in (*MODULES, "scipy", NORM, NORMAL_DIST)},
    "np": "numpy",
}
"""What these names are taken for in an excerpt that imports nothing."""
