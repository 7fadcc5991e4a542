"""Priors and what is computed from them, written once for every number system."""

from importlib import import_module
from typing import Any


def load(module: str) -> Any:
    """An engine module that imports NumPy, which closed forms do without."""
    return import_module(f".{module}", __name__)
