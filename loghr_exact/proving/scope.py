"""The inputs that a claim is judged for: which are given, which are fixed, and the edges of their ranges."""

import math
from collections.abc import Iterator, Mapping
from itertools import combinations, product
from typing import NamedTuple

from flint import fmpq

from ..errors import InputError
from ..numeric.given import Exact
from ..spec import domains
from ..spec.declaring import VAGUE as NEEDS_VAGUE
from ..spec.declaring import Output
from ..spec.forms import CRITERION, DESIGN_PRIOR, JUDGEMENT, TRIAL, VAGUE, Form
from ..spec.inputs import domain_of, split_index
from ..spec.layout import Layout, layout_of
from ..spec.models import Model
from ..spec.selection import ignores_estimate

Point = Mapping[str, Exact]


def weights_among(names: frozenset[str]) -> list[str]:
    return sorted(name for name in names if domain_of(name) is domains.WEIGHT)


def edges_of(name: str) -> list[Exact]:
    """The ends of its range that are legal values. A weight's upper end is set by the others' being 0."""
    domain = domain_of(name)
    if choices_of(name):
        return []
    ends = [end for end, closed in zip((domain.low, domain.high), domain.closed, strict=True) if closed]
    return [*(end for end in ends if end is not None and end in (0, 1)), *[math.inf] * domain.takes_infinity]


def choices_of(name: str) -> list[Exact]:
    """All its values, if it has only a few."""
    domain = domain_of(name)
    return [fmpq(code) for code in domain.only or [code for _, code in domain.words]]


class Scope(NamedTuple):
    layout: Layout
    output: Output
    pinned: Point

    @property
    def free(self) -> list[str]:
        return sorted(self.layout.given - self.pinned.keys())

    def choices(self) -> Iterator[Point]:
        names = list(filter(choices_of, self.free))
        return (dict(zip(names, values, strict=True)) for values in product(*map(choices_of, names)))

    def edges(self) -> Iterator[Point]:
        """No input at an edge, then each one, then each two, and so on."""
        names = list(filter(edges_of, self.free))
        for count in range(len(names) + 1):
            for chosen in combinations(names, count):
                yield from (dict(zip(chosen, values, strict=True)) for values in product(*map(edges_of, chosen)))


def completed(model: Model, given: frozenset[str]) -> frozenset[str]:
    """With the inputs that must go with these. A variance, say, can be written without reading any mean."""

    def numbered(forms: tuple[Form, ...]) -> list[tuple[Form, str]]:
        templates = {name for form in forms for name in form.names("_j")}
        indices = {index for template, index in map(split_index, given) if template in templates}
        if forms == JUDGEMENT:  # There are at least two, and they are numbered without a gap.
            indices |= {*range(1, min(max([2, *filter(None, indices)]), model.most_groups) + 1)}
        return [(form, f"_{index}") for index in indices for form in forms]

    groups = numbered(model.group) or [(form, "_1") for form in model.group]
    optional = [form for form in (TRIAL, DESIGN_PRIOR) if not given.isdisjoint(form.names())]
    optional += [VAGUE] * (not given.isdisjoint(["borrow_weight", *VAGUE.names()]))
    for form, j in [*((form, "") for form in (*model.forms, *optional)), *groups, *numbered(CRITERION)]:
        usual = form.usual_names(j)
        centres = [name for name in form.names(j) if name.removesuffix(j).endswith(("_hr", "_o_minus_e"))]
        additions = [[], *([name] for name in (*usual, *centres)), usual]
        given = given.union(next((more for more in additions if _fits(form, j, given.union(more))), []))
    return given


def _fits(form: Form, j: str, given: frozenset[str]) -> bool:
    try:
        form.check(given, j)
    except InputError:
        return False
    return True


def scope_of(model: Model, given: frozenset[str], pinned: Point, output: Output, reads: set[str]) -> Scope:
    """`reads` are the inputs of their formula. If the trial's size is one, it is a formula for after the trial."""
    if not (reads.isdisjoint(TRIAL.spread_names()) or TRIAL.has_estimate(given) or ignores_estimate(output)):
        given = completed(model, given | {"trial_hr" if "trial_hr_lower" in given else "trial_loghr"})
    if not given.isdisjoint(VAGUE.names()) and NEEDS_VAGUE not in output.needs:
        given |= {"borrow_weight"}
    return Scope(layout_of(model.name, given), output, pinned)
