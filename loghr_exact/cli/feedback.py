"""What `eval` tells of a prior that was fitted to judgements."""

from collections.abc import Mapping
from typing import TYPE_CHECKING, cast

from ..spec.inputs import DEFAULTS
from .sources import say_misfits

if TYPE_CHECKING:
    from ..objects.experts import Expert
    from ..objects.rules import Benefit


def _typed_expert(inputs: Mapping[str, str | None]) -> "list[Expert]":
    """The one whose quantiles are among the inputs; nobody, if they differ from case to case."""
    from ..objects.experts import Expert

    numbers = sorted(name.removeprefix("prior_hr_") for name in inputs if name.startswith("prior_hr_"))
    hr, p = ([cell for j in numbers if (cell := inputs[f"prior_{part}_{j}"])] for part in ("hr", "p"))
    return [Expert("the expert", hr, p)] if len(hr) == len(p) == len(numbers) else []


def give_feedback(experts: "list[Expert]", inputs: Mapping[str, str | None], in_full: bool) -> None:
    """Without `in_full`, only a bad fit is told of. An input that differs from case to case is None."""
    if not experts and (in_full or "prior_hr_3" in inputs):  # Two pairs are fitted exactly.
        experts = _typed_expert(inputs)
        say_misfits(experts)
    threshold = inputs.get("threshold_hr") or inputs.get("threshold_hr_1") or DEFAULTS["threshold_hr"]
    benefit = cast("Benefit", inputs.get("benefit") or DEFAULTS["benefit"])
    for expert in experts if in_full else ():
        print(f"\n{expert.feedback(threshold, benefit).table}")
