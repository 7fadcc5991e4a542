"""Prove that the engine computes each output's definition: record the real calculation, and compare the two exactly.

An example only chooses the branches that are recorded. Each proof holds for all inputs that take those branches.
"""

import math
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, partial

from ..derivations.beliefs import ABOVE
from ..derivations.models import PRIORS
from ..derivations.outputs import DEFINITIONS
from ..derivations.proof import Claim
from ..derivations.setting import Largest, Setting, Smallest, Solves
from ..errors import UndefinedError
from ..recording.recorder import Recorder
from ..recording.terms import Term, in_order
from ..spec.analysis import Analysis
from ..spec.inputs import domain_of, split_index
from ..spec.layout import layout_of
from ..spec.models import MODELS
from ..spec.outputs import OUTPUTS
from ..spec.selection import applicable, find_output
from .comparison import Comparison
from .exact_algebra import MOST_UNKNOWNS, ONE, ZERO, Algebra, Ratio
from .proved_cases import Example, examples


class Recorded:
    """One example, on the recorder and in the definitions."""

    def __init__(self, example: Example) -> None:
        self.example = example
        self.layout = layout_of(example.model, frozenset(example.inputs))
        self.recorder = recorder = Recorder(example.inputs)
        self.analysis = Analysis(self.layout, recorder.inputs, recorder)
        self._terms: dict[str, Term | None] = {}
        self._comparisons: dict[tuple[str, ...], Comparison] = {}

    @cached_property
    def setting(self) -> Setting:
        return Setting(self.example.model, self.example.inputs)

    def term(self, name: str) -> Term | None:
        """None where the output is undefined, infinite or "none", which leaves no formula to prove."""
        if name not in self._terms:
            try:
                value = find_output(name).compute(self.analysis)
            except UndefinedError:
                value = None
            self._terms[name] = None if value is None or value is math.inf else self.recorder.term_of(value)
        return self._terms[name]

    def _finite_term(self, name: str) -> Term:
        if (term := self.term(name)) is None:
            raise UndefinedError(f"{name} has no formula here")
        return term

    def _input(self, algebra: Algebra, name: str) -> Ratio:
        """An unknown, written so that the algebra sees what is positive: the input, 1 less it, or a rise in events."""
        low, rising = domain_of(name).low, self.example.rising
        unknown = algebra.function(f"input {name}", positive=low is not None and bool(low >= 0))
        if name in rising[1:]:
            return self._input(algebra, rising[rising.index(name) - 1]) + unknown
        return unknown / (unknown + 1) if "_allocation" in name or "success_prob" in name else unknown

    def _new_comparison(self) -> Comparison:
        comparison = Comparison(self._input, self._finite_term, mirrored=self.setting.benefit == ABOVE)
        if self.setting.stated and (hyperprior := self.setting.stated.hyperprior) is not None:
            comparison.algebra.assume_integral("offset", comparison.formula(hyperprior), ONE)
        return comparison

    def _comparison(self, abbreviated: list[str]) -> Comparison:
        """Outputs share one algebra, and so their common steps, while it has room."""
        key = tuple(abbreviated)
        if key not in self._comparisons or 3 * len(self._comparisons[key].algebra.unknowns) > MOST_UNKNOWNS:
            self._comparisons[key] = comparison = self._new_comparison()
            for other in abbreviated:
                term, positive = self._finite_term(other), find_output(other).bounds[0] >= 0
                if term.operation == "negate":  # With benefit above, later steps use the boundary's mirror image.
                    (term,) = term.arguments
                comparison.closed[term] = comparison.algebra.new(other, positive=positive)
            if weights := [self._finite_term(other) for other in abbreviated if other.startswith("weight_")]:
                comparison.closed[weights[-1]] = ONE - sum(map(comparison, weights[:-1]), ZERO)
        return self._comparisons[key]

    def _abbreviated(self, name: str) -> list[str]:
        """The boundaries or components that this output is made from. Each has its own proof, so can be an unknown."""
        layout = self.layout
        if layout.looks and find_output(name).over_looks:
            boundaries = [f"{stop}_loghr{j}" for stop in ("critical", "futility") for j in layout.looks]
            return [boundary for boundary in boundaries if self.term(boundary) is not None]
        if layout.components < 2 or not layout.has_estimate or split_index(name)[1]:
            return []
        steps = set(in_order([self._finite_term(name)]))
        groups = [[f"{part}_{j + 1}" for j in range(layout.components)] for part in ("weight", "mean", "var")]
        used = [group for group in groups if all(self.term(other) in steps for other in group)]
        return [other for group in used for other in group] if groups[1] in used else []

    def definition(self, name: str) -> object:
        template, index = split_index(name)
        return DEFINITIONS[template](self.setting, *([index - 1] if index else []))

    def _holds(self, name: str, test: Callable[[Comparison], bool]) -> bool:
        """Abbreviated if that suffices, which is quicker; else written out in the inputs."""
        abbreviated = self._abbreviated(name)
        return test(self._comparison(abbreviated)) or (bool(abbreviated) and test(self._comparison([])))

    def is_proved(self, name: str) -> bool:
        term, definition = self._finite_term(name), self.definition(name)
        return self._holds(name, lambda comparison: comparison.is_defined_by(term, definition))

    def has_true_slope(self, name: str) -> bool:
        return self._holds(name, lambda comparison: comparison.has_true_slope(self._finite_term(name)))


def _claims(recorded: Recorded, proved: set[str]) -> Iterator[Claim]:
    """Every example of an output has the same statement, and so they count as one proof."""
    for output in applicable(recorded.layout):
        name, template = output.name, split_index(output.name)[0]
        if not recorded.example.covers(template) or (term := recorded.term(name)) is None:
            continue
        proved.add(template)
        title = f"{recorded.example.name}: {name}"
        yield Claim(title, f"The recorded `{template}` is as defined.", "proof", partial(recorded.is_proved, name))
        has_one_root = [step.operation for step in in_order([term])].count("root") == 1
        is_root = has_one_root and isinstance(recorded.definition(name), Solves | Smallest | Largest)
        if is_root and not recorded.layout.continuous:
            statement = f"The slope in the search for `{template}` is the derivative of its equation."
            yield Claim(f"{title} slope", statement, "proof", partial(recorded.has_true_slope, name))


def _all_reached(what: str, declared: Mapping[str, object], defined: Mapping[str, object], proved: set[str]) -> Claim:
    missing = sorted(declared.keys() - (defined.keys() & proved))
    statement = f"Every {what} is defined, and has been compared with its definition."
    return Claim(
        f"every-{what}",
        statement + f" Not so: {', '.join(missing)}." * bool(missing),
        "definition",
        lambda: not missing,
    )


def identities() -> Iterator[Claim]:
    outputs: set[str] = set()
    models: set[str] = set()
    for example in examples():
        models.add(example.model)
        yield from _claims(Recorded(example), outputs)
    yield _all_reached("model", MODELS, PRIORS, models)
    yield _all_reached("output", OUTPUTS, DEFINITIONS, outputs)
