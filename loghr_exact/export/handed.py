"""A model's prior or posterior as the finite mixture that another program can hold."""

from collections.abc import Mapping
from typing import NamedTuple

from .. import __version__
from ..engine.approximation import USUAL_COMPONENTS, is_finite
from ..engine.mixture import Mixture
from ..engine.parts import improper
from ..errors import PrecisionError
from ..evaluation.exact import Case
from ..numeric.given import Given, spell
from ..numeric.ops import Ops
from ..numeric.settle import at_first_precision
from ..objects.arguments import Inputs
from ..objects.distribution import Distribution
from ..spec.analysis import Analysis
from ..spec.layout import layout_of

_WORST_USUAL_ERROR = 0.01
"""A mixture whose cdf may be off by more is another prior, and is written only for one who chose its size."""


class Handed(NamedTuple):
    mixture: Distribution
    what: str
    """A sentence on what it is, and one on how close."""
    inputs: list[str]
    """Each as name=value."""


def _current(ops: Ops, model: str, inputs: Inputs) -> Mixture:
    values = dict(inputs)
    return Analysis(layout_of(model, frozenset(values)), values, ops).current


def handed(model: str, inputs: Mapping[str, Given], components: int | None = None) -> Handed:
    """With a trial's estimate it is the posterior. A finite mixture is shortened only if `components` is given."""
    case = Case.read(model, inputs)
    mixture = Distribution._made(_current, model, tuple(case.values.items()), searched=case.layout.continuous)
    built, error = at_first_precision(mixture._build), 0.0
    if not built.is_proper:
        improper()
    if components is not None or not is_finite(built):
        mixture, error = mixture.approximate(components=USUAL_COMPONENTS if components is None else components)
    if components is None and error > _WORST_USUAL_ERROR:
        raise PrecisionError(
            f"{USUAL_COMPONENTS} normals cannot stand in for this distribution: their cdf may be off by {error:g}. "
            "Choose a prior with lighter tails, or give --components (up to 20) to write the mixture whatever its error"
        )
    stage = "posterior, which includes the trial," if case.layout.has_estimate else "prior"
    closeness = f"Approximated: its cdf is off by at most {error:g}." if error else "Exact, to the nearest doubles."
    what = f"The {stage} of the log hazard ratio under the model {model}, from loghr-exact {__version__}. {closeness}"
    return Handed(mixture, what, [f"{name}={spell(value)}" for name, value in case.values.items()])
