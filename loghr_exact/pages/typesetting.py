"""Recorded terms as mathematics: in symbols, or with their numbers put in. latex2mathml turns the LaTeX into MathML."""

import math
import re
from collections.abc import Callable
from fractions import Fraction
from functools import lru_cache

from latex2mathml.converter import convert
from markupsafe import Markup

from ..formulas.printer import ATOM, PRODUCT, SUM, Latex, Text
from ..recording.terms import Term

DIGITS = 5


@lru_cache(maxsize=4096)  # The priors of one report have most of their formulas in common.
def mathml(latex: str) -> Markup:
    """Only for LaTeX that this package wrote. Users' text never goes through it."""
    latex = re.sub(r"(^|[=(]\s*)-([0-9.]+)", r"\1{-\2}", latex)  # A sign, not a subtraction.
    return Markup(convert(rf"\displaystyle {latex}").replace(' xmlns="http://www.w3.org/1998/Math/MathML"', ""))


def summands(latex: str) -> list[str]:
    """A formula cut before each plus or minus that is outside all brackets, so that a line can break there."""
    pieces, depth = [""], 0
    for token in re.split(r"( [+-] |[(){}])", latex):
        depth += (token in ("(", "{")) - (token in (")", "}"))
        if depth == 0 and token in (" + ", " - ") and pieces[-1].count("|") % 2 == 0:
            pieces.append("{}")  # An empty operand keeps the sign from reading as that of a number.
        pieces[-1] += token
    return pieces


def latex_number(value: float, digits: int = DIGITS) -> str:
    if not math.isfinite(value):
        return r"\text{out of range}" if math.isnan(value) else r"\infty" if value > 0 else r"-\infty"
    mantissa, _, exponent = f"{value:.{digits}g}".partition("e")
    return rf"{mantissa}\times 10^{{{int(exponent)}}}" if exponent else mantissa


class Terms:
    """`spell` gives the text of a term that has a name, and None for one that is to be written out."""

    def __init__(self, spell: Callable[[Term], str | None], times: str) -> None:
        self.spell, self.latex = spell, Latex(times)

    def __call__(self, term: Term) -> str:
        return self._text(term).text

    def written_out(self, term: Term) -> str:
        """Even if it has a name itself."""
        return self._operation(term).text

    def _text(self, term: Term) -> Text:
        text = latex_number(float(Fraction(term.detail))) if term.is_constant else self.spell(term)
        if text is None:
            return self._operation(term)
        return Text(text, SUM if text.startswith("-") else PRODUCT if r"\times" in text else ATOM)

    def _operation(self, term: Term) -> Text:
        latex, parts = self.latex, [self._text(argument) for argument in term.arguments]
        match term.operation:
            case "pi":
                return Text(latex.pi)
            case "multiply" if term.arguments[0].detail == -1:
                return latex.negate(parts[1])
            case "multiply" if term.arguments[1].detail == -1:
                return latex.negate(parts[0])
            case "multiply" if term.arguments[0] is term.arguments[1]:
                return latex.power(parts[0], Text("2"))
            case "add" | "subtract" | "negate" | "multiply" | "divide":
                text: Text = getattr(latex, term.operation)(*parts)
                return text
            case "probability":
                return parts[0]
        return latex.call("exp" if term.operation == "hazard_ratio" else term.operation, *parts)
