"""From the output names that were asked for to the outputs to compute."""

from collections.abc import Collection, Iterable
from functools import lru_cache
from typing import NamedTuple, TypeGuard

from ..errors import InputError, NotApplicableError
from .declaring import ESTIMATE, FINITE, JUDGEMENTS, LOOKS, SIZE, TRUE_HR, VAGUE, Output
from .forms import DESIGN_SETTINGS
from .inputs import split_index
from .layout import Layout
from .outputs import OUTPUTS
from .spelling import unknown_name

OutputNames = str | Iterable[str] | None
"""Names, as a list or with commas; "all" for every output that applies; None for the usual ones."""
ALL, UNSEARCHED = ("all",), ("all but searches",)


class Selection(NamedTuple):
    outputs: list[Output]
    named: bool
    """Whether the caller named them. If not, one that is undefined is left out rather than refused."""


def is_output(name: str) -> bool:
    return split_index(name)[0] in OUTPUTS and not name.endswith("_j")


@lru_cache(maxsize=8192)
def find_output(name: str) -> Output:
    if not is_output(name):
        raise unknown_name("an output", name, OUTPUTS, "loghr-exact explain")
    template, index = split_index(name)
    return OUTPUTS[template].numbered(index) if index else OUTPUTS[template]


def unmet_need(output: Output, layout: Layout) -> str | None:
    for need in output.needs:
        if not need.is_met(layout):
            return need.what
    if layout.has_vague and not layout.robust and VAGUE not in output.needs:
        return "borrow_weight, since a vague normal is given"
    index = split_index(output.name)[1]
    counted = (
        "looks" if LOOKS in output.needs else "judgements" if JUDGEMENTS in output.needs else "components or studies"
    )
    return f"at least {index} {counted}" if index and index > output.count(layout) else None


def numbered_names(names: Iterable[str], layouts: Collection[Layout]) -> list[str]:
    """The names, with one such as `shrunk_mean_j` replaced by `shrunk_mean_1`, `shrunk_mean_2` and so on."""
    found = []
    for name in names:
        if name.endswith("_j") and name in OUTPUTS:
            count = max(1, *(OUTPUTS[name].count(layout) for layout in layouts))
            found += [f"{name[:-1]}{j}" for j in range(1, count + 1)]
        else:
            found.append(name)
    return list(dict.fromkeys(found))


def applicable(layout: Layout) -> list[Output]:
    return [output for output in map(find_output, numbered_names(OUTPUTS, [layout])) if not unmet_need(output, layout)]


def ignores_estimate(output: Output) -> bool:
    """Whether it describes the design, as it stood before the trial's result was known."""
    return (
        output.shown in ("design", "spending") or TRUE_HR in output.needs or SIZE in output.needs
    ) and ESTIMATE not in output.needs


def _usual(layout: Layout) -> list[Output]:
    if layout.has_vague and not layout.robust:
        raise InputError(
            "borrow_weight is missing: without it, a vague normal serves only tipping_weight and calibrated_weight"
        )
    planned = bool(layout.looks) or not layout.given.isdisjoint(["true_hr", *DESIGN_SETTINGS])
    design = planned or (layout.has_spread and not layout.has_estimate)
    shown = {"always": True, "design": design, "looks": bool(layout.looks), "spending": layout.spends, "request": False}
    shown["fit"] = layout.judgements > 2  # Two are met exactly.
    return [
        output
        for output in applicable(layout)
        if shown[output.shown] and not (layout.components == 1 and FINITE in output.needs)
    ]


def names_of(outputs: OutputNames) -> tuple[str, ...] | None:
    if outputs is None:
        return None
    names = tuple(name.strip() for name in outputs.split(",")) if isinstance(outputs, str) else tuple(outputs)
    if not names or not all(names):
        raise InputError("outputs: name at least one, and leave none empty")
    return names


def are_named(names: tuple[str, ...] | None) -> TypeGuard[tuple[str, ...]]:
    return names not in (None, ALL, UNSEARCHED)


@lru_cache(maxsize=256)
def select(layout: Layout, names: tuple[str, ...] | None) -> Selection:
    if not are_named(names):
        outputs = [o for o in applicable(layout) if names == ALL or not o.searched] if names else _usual(layout)
        if layout.model.name == "no-borrowing" and not layout.has_estimate:
            # Only a design can do without the estimate.
            outputs = [output for output in outputs if ignores_estimate(output)]
            if not outputs:
                raise InputError("no-borrowing has a flat, improper prior: it needs a trial (trial_loghr and trial_se)")
        return Selection(outputs, named=False)
    outputs = [find_output(name) for name in numbered_names(names or (), [layout])]
    for output in outputs:
        if need := unmet_need(output, layout):
            raise NotApplicableError(f"{output.name} needs {need}")
    return Selection(outputs, named=True)
