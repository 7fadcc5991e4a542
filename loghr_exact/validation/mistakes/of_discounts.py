"""The known mistakes with the discounts of a power prior."""

from collections.abc import Callable

from ...engine.mixture import total
from ...numeric.ops import Num
from ...spec.analysis import Analysis
from .changed_steps import Mistake, Slip, as_given, each, in_shape_of

_DISCOUNTS = "discount", "discount_j"


def _rescaled(a: Analysis, discount: Num) -> Num:
    return discount / total(as_given(a, "discount"))


def _for_all(form: str, choose: Callable[[list[Num]], Num]) -> Slip:
    return Slip(form, inputs={"discount_j": lambda a, _: choose(as_given(a, "discount"))})


DISCOUNT_MISTAKES = [
    Mistake(
        "discount-on-se",
        "A discount divides the variance, so it divides the se by its square root.",
        Slip("the se is divided by the discount, which squares it", inputs=each(_DISCOUNTS, lambda a, d: d * d)),
        Slip(
            "the variance is divided by the root of the discount", inputs=each(_DISCOUNTS, lambda a, d: a.ops.sqrt(d))
        ),
    ),
    Mistake(
        "discounts-rescaled",
        "Use each discount as it is given: they are powers, not weights, and need not sum to 1.",
        Slip("the discounts are rescaled to sum to 1", inputs={"discount_j": _rescaled}),
    ),
    Mistake(
        "one-discount-for-all",
        "Divide each study's variance by its own discount, and pool the studies after that.",
        _for_all("every study gets the first discount", lambda discounts: discounts[0]),
        _for_all("every study gets the last discount", lambda discounts: discounts[-1]),
        _for_all("every study gets the mean discount", lambda discounts: total(discounts) / len(discounts)),
        Slip("every study counts in full", inputs={"discount_j": lambda a, d: in_shape_of(d, a.ops.one)}),
    ),
]
