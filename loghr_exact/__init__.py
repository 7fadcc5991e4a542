"""Bayesian borrowing on the log hazard ratio, derived symbolically and exact to the last digit."""

from importlib import import_module

__version__ = "0.2.0"

# __init__.pyi lists the public names, as lines of `from .module import name as name`.
with open(__file__.removesuffix(".py") + ".pyi", encoding="utf-8") as _listing:
    _HOMES = {words[-1]: words[1] for words in map(str.split, _listing) if words[:1] == ["from"]}
__all__ = sorted(_HOMES)


# Each name loads on first use: start-up stays quick, and `derive` runs while the kernels are missing.
def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(_HOMES[name], __name__), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
