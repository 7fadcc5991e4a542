"""Put objects and named inputs together as an analysis, and ask it for the outputs that spec/ declares."""

from collections.abc import Callable, Mapping

from ..engine.mixture import Mixture
from ..engine.parts import Normal
from ..numeric.ops import Num, Ops
from ..numeric.settle import Result, at_first_precision
from ..spec.forms import Form
from ..spec.models import MODELS
from ..spec.selection import find_output, select
from ..spec.supplied import SuppliedAnalysis, SuppliedPrior
from .arguments import Inputs
from .recipe import Recipe


def _analysis(ops: Ops, prior: Mixture | str, inputs: Inputs, *normals: tuple[Form, Normal]) -> SuppliedAnalysis:
    supplied = SuppliedPrior(MODELS[prior]) if isinstance(prior, str) else SuppliedPrior.of(prior)
    return SuppliedAnalysis(ops, supplied, dict(inputs), dict(normals))


class Question(Recipe[SuppliedAnalysis]):
    def __init__(
        self, prior: Recipe[Mixture] | str, inputs: Inputs = (), normals: Mapping[Form, Recipe[Normal]] | None = None
    ) -> None:
        """`prior` is a distribution, or the name of a model. `normals` stand in for forms of input."""
        searched = not isinstance(prior, str) and prior._searched
        self._start(_analysis, prior, inputs, *(normals or {}).items(), searched=searched)

    def _answer(
        self,
        name: str,
        digits: int | None = None,
        exact: bool = False,
        *,
        vary: Callable[[SuppliedAnalysis], SuppliedAnalysis] | None = None,
        searched: bool = False,
    ) -> Result:
        """The output of this name. `vary` first adds to the analysis, and `searched` says if that brings integrals."""
        output = find_output(name)

        def compute(analysis: SuppliedAnalysis) -> Num | None:
            analysis = vary(analysis) if vary else analysis
            select(analysis.layout, (name,))  # Refuses an output whose needs are not met.
            return output.compute(analysis)

        layout = at_first_precision(self._build).layout
        return self._value(compute, digits, exact, searched or output.is_searched(layout), output.is_nested(layout))
