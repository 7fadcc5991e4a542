"""Put objects and named inputs together as an analysis, and ask it for the outputs that spec/ declares."""

from collections.abc import Mapping
from typing import Self

from ..engine.mixture import Mixture
from ..engine.parts import Normal
from ..evaluation.exact import output_value
from ..numeric.ops import Ops
from ..numeric.settle import Result, at_first_precision
from ..spec.forms import Form
from ..spec.models import MODELS
from ..spec.outputs import Output
from ..spec.selection import select
from ..spec.supplied import SuppliedAnalysis
from .arguments import Inputs
from .recipe import Recipe


def _analysis(ops: Ops, prior: Mixture | str, inputs: Inputs, *normals: tuple[Form, Normal]) -> SuppliedAnalysis:
    return SuppliedAnalysis(ops, MODELS[prior] if isinstance(prior, str) else prior, dict(inputs), dict(normals))


class Question(Recipe[SuppliedAnalysis]):
    def __init__(
        self, prior: Recipe[Mixture] | str, inputs: Inputs = (), normals: Mapping[Form, Recipe[Normal]] | None = None
    ) -> None:
        """`prior` is a distribution, or the name of a model. `normals` stand in for forms of input."""
        searched = not isinstance(prior, str) and prior._searched
        self._start(_analysis, prior, inputs, *(normals or {}).items(), searched=searched)

    def _find(self, name: str) -> Output:
        """The output, if its needs are met."""
        return select(at_first_precision(self._build).layout, (name,)).outputs[0]

    def _answer(self, name: str, digits: int | None = None, exact: bool = False) -> Result:
        return output_value(self, self._find(name), digits, exact)

    def _under(self, design_prior: Recipe[Mixture] | None = None, truth: Inputs = ()) -> Self:
        """The same design, with the true effect given by a design prior or by further inputs."""
        searched = self._searched or (design_prior is not None and design_prior._searched)
        return self._made(_under, self, design_prior, truth, searched=searched)


def _under(_: Ops, design: SuppliedAnalysis, design_prior: Mixture | None, truth: Inputs) -> SuppliedAnalysis:
    return design.under(design_prior, dict(truth))
