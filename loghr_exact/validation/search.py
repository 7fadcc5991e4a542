"""Look for an input on which an implementation fails, and shrink it to a small one."""

import time
from collections.abc import Callable, Collection
from functools import cache, partial
from typing import Any

from hypothesis import HealthCheck, Phase, Verbosity, find, reject, settings
from hypothesis import strategies as st
from hypothesis.errors import Flaky, NoSuchExample

from ..errors import InputError
from ..evaluation.exact import Case
from ..spec.inputs import domain_of
from ..spec.models import Model
from ..spec.selection import find_output
from .vectors.designs import STAGES, designed
from .vectors.drawing import USUAL_GROUPS, Inputs, Worded, drawn, has_free_groups, stripped, with_whole_weights
from .vectors.judgements import as_inputs, without_judgements
from .vectors.other_forms import FORMS
from .vectors.plans import PLANS, drawn_plan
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
        wide = st.builds(lambda digits, power: float(f"{digits}e{power - 1}"), st.integers(1, 99), st.integers(-3, 2))
    fractions = st.integers(0, 99).map(lambda n: n / 100)
    return st.one_of(wide, fractions.map(range_of(name).at), fractions.map(real_range_of(name).at))


@cache
def _cases_with(names: tuple[str, ...]) -> st.SearchStrategy[Inputs]:
    return st.tuples(*map(_values, names)).map(lambda values: dict(zip(names, values, strict=True)))


def cases_of(
    model: Model, without: Collection[str] = (), most_groups: int = USUAL_GROUPS, forms: bool = False
) -> st.SearchStrategy[Inputs]:
    """Legal inputs in the columns of the model's vectors; with `forms`, in those of that tier too."""
    shapes = st.tuples(st.integers(1, most_groups) if has_free_groups(model) else st.just(0), st.booleans())
    cases = shapes.flatmap(lambda shape: _cases_with(tuple(wide_names(model, *shape)))).map(with_whole_weights)
    if forms:
        cases = st.builds(lambda inputs, form: form.rewrite(model, inputs), cases, st.sampled_from(FORMS))
    return cases.map(lambda inputs: stripped(inputs, without)).filter(partial(_is_legal, model))


def judgements_of(model: Model, without: Collection[str] = ()) -> st.SearchStrategy[Inputs]:
    """Legal inputs with three or more judgements, in any order. Probabilities may tie."""

    @st.composite
    def cases(draw: st.DrawFn) -> Inputs:
        hundredths = draw(st.lists(st.integers(20, 250), min_size=3, max_size=MOST_GROUPS, unique=True))
        percents = st.lists(st.integers(1, 99), min_size=len(hundredths), max_size=len(hundredths))
        rising = dict(zip(sorted(hundredths), sorted(draw(percents.filter(lambda ps: len(set(ps)) > 1))), strict=True))
        rest = draw(_cases_with(tuple(without_judgements(dict.fromkeys(wide_names(model, 0, draw(st.booleans())))))))
        return as_inputs([n / 100 for n in hundredths], [rising[n] / 100 for n in hundredths]) | stripped(rest, without)

    return cases().filter(partial(_is_legal, model))


def designs_of(model: Model, without: Collection[str] = ()) -> st.SearchStrategy[Worded]:
    """Legal inputs in the columns and ranges of the tier "designs"."""

    @st.composite
    def designs(draw: st.DrawFn) -> Worded:
        prior = drawn(model, f"search-{draw(st.integers(0, 99))}", robust=draw(st.booleans()))
        fraction_for = cache(lambda _name: draw(st.integers(0, 99)) / 100)
        return stripped(designed(prior, draw(st.sampled_from(STAGES)), fraction_for), without)

    return designs().filter(partial(_is_legal, model))


def plans_of(model: Model, without: Collection[str] = ()) -> st.SearchStrategy[Worded]:
    """The kinds of case in the tier "plans", with other numbers."""

    @st.composite
    def plans(draw: st.DrawFn) -> Worded:
        plan, key = draw(st.sampled_from(PLANS)), f"search-{draw(st.integers(0, 9999))}"
        try:
            cases = drawn_plan(model, plan, key)
        except InputError:  # These numbers make its boundaries cross.
            reject()
        return stripped(draw(st.sampled_from(cases)), without)

    return plans().filter(partial(_is_legal, model))


def _is_legal(model: Model, inputs: Worded) -> bool:
    try:
        case = Case.read(model.name, inputs)
        if "futility_threshold_hr" in inputs:
            case.value(find_output("critical_loghr"))
    except InputError:  # The inputs are drawn apart, so limits may be upside down and boundaries may cross.
        return False
    return True


def _cases_in(model: Model, without: Collection[str], tiers: Collection[str]) -> st.SearchStrategy[Worded]:
    forms = "forms" in tiers
    usual = partial(cases_of, most_groups=USUAL_GROUPS if forms else MOST_GROUPS, forms=forms)
    kinds: dict[tuple[str, ...], Callable[[Model, Collection[str]], st.SearchStrategy[Any]]] = {
        ("judgements", "hard-judgements"): judgements_of,
        ("ordinary", "hard", "forms"): usual,
        ("designs", "hard-designs"): designs_of,
        ("plans",): plans_of,
    }
    return st.one_of([kind(model, without) for own, kind in kinds.items() if set(own) & set(tiers)])


def search(
    model: Model, without: Collection[str], fails: Callable[[Worded], bool], seconds: float, tiers: Collection[str]
) -> tuple[Worded | None, int]:
    """The smallest failing input found in the time, and how many were tried."""
    deadline, tried = time.monotonic() + seconds, 0
    failing: list[Worded] = []

    def condition(inputs: Worded) -> bool:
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
    try:
        return find(_cases_in(model, without, tiers), condition, settings=options), tried
    except (_OutOfTime, NoSuchExample, Flaky):  # Flaky: the program failed on an input once, but not again.
        return (failing[-1] if failing else None), tried
