"""Look for an input on which an implementation fails, and shrink it to a small one."""

import time
from collections.abc import Callable, Collection
from decimal import Decimal
from functools import cache

from hypothesis import HealthCheck, Phase, Verbosity, find, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky, NoSuchExample

from ..errors import InputError
from ..evaluation.exact import Case
from ..spec.inputs import domain_of
from ..spec.models import Model
from .vectors.drawing import USUAL_GROUPS, Inputs, stripped, with_whole_weights
from .vectors.other_forms import FORMS
from .vectors.ranges import range_of, real_range_of
from .vectors.wide import MOST_GROUPS, wide_names


class _OutOfTime(BaseException):
    """Not an Exception, which Hypothesis would take for a finding."""


@cache  # Building a strategy takes far longer than drawing from it.
def _values(name: str) -> st.SearchStrategy[float]:
    """Short decimals, from the ordinary range to far outside it. They shrink towards round ones."""
    domain = domain_of(name)
    hundredths = st.integers(1, 99).map(lambda n: n / 100)
    if domain.high is not None and domain.high < 2:
        wide = hundredths
    elif domain.low is None or domain.low < 0:
        wide = st.integers(-50, 50).map(lambda n: n / 10) | st.integers(-500, 500).map(lambda n: n / 100)
    else:
        wide = st.builds(
            lambda digits, power: float(Decimal(digits).scaleb(power - 1)), st.integers(1, 99), st.integers(-3, 2)
        )
    fractions = st.integers(0, 99).map(lambda n: n / 100)
    return st.one_of(wide, fractions.map(range_of(name).at), fractions.map(real_range_of(name).at))


@cache
def _cases_with(names: tuple[str, ...]) -> st.SearchStrategy[Inputs]:
    return st.tuples(*map(_values, names)).map(lambda values: dict(zip(names, values, strict=True)))


def cases_of(
    model: Model, without: Collection[str] = (), most_groups: int = USUAL_GROUPS, forms: bool = False
) -> st.SearchStrategy[Inputs]:
    """Legal inputs in the columns of the model's vectors; with `forms`, in those of that tier too."""

    def is_legal(inputs: Inputs) -> bool:
        try:
            Case.read(model.name, inputs)
        except InputError:  # The inputs are drawn apart, so a lower limit may lie above its upper one.
            return False
        return True

    shapes = st.tuples(st.integers(1, most_groups) if model.group else st.just(0), st.booleans())
    cases = shapes.flatmap(lambda shape: _cases_with(tuple(wide_names(model, *shape)))).map(with_whole_weights)
    if forms:
        cases = st.builds(lambda inputs, form: form.rewrite(model, inputs), cases, st.sampled_from(FORMS))
    return cases.map(lambda inputs: stripped(inputs, without)).filter(is_legal)


def search(
    model: Model, without: Collection[str], fails: Callable[[Inputs], bool], seconds: float, forms: bool = False
) -> tuple[Inputs | None, int]:
    """The smallest failing input found in the time, and how many were tried."""
    deadline, tried = time.monotonic() + seconds, 0
    failing: list[Inputs] = []

    def condition(inputs: Inputs) -> bool:
        nonlocal tried
        if time.monotonic() > deadline:
            raise _OutOfTime
        tried += 1
        if found := fails(inputs):
            failing.append(inputs)
        return found

    options = settings(
        max_examples=10**9,
        database=None,
        deadline=None,
        derandomize=True,
        phases=[Phase.generate, Phase.shrink],
        suppress_health_check=list(HealthCheck),
        verbosity=Verbosity.quiet,
    )
    cases = cases_of(model, without, USUAL_GROUPS if forms else MOST_GROUPS, forms)
    try:
        return find(cases, condition, settings=options), tried
    except (_OutOfTime, NoSuchExample, Flaky):  # Flaky: the program failed on an input once, but not again.
        return (failing[-1] if failing else None), tried
