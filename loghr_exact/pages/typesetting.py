"""Recorded terms as mathematics: in symbols, or with their numbers put in. latex2mathml turns the LaTeX into MathML."""

import math
import re
from collections.abc import Callable
from fractions import Fraction

from latex2mathml.converter import convert
from markupsafe import Markup

from ..recording.terms import Term

DIGITS = 5
_SUM, _PRODUCT, _ATOM = range(3)
_FUNCTIONS = {"exp": r"\exp", "log": r"\ln", "norm_cdf": r"\Phi", "norm_pdf": r"\varphi", "norm_ppf": r"\Phi^{-1}"}
_FUNCTIONS |= {"hazard_ratio": r"\exp"}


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


def bracketed(latex: str) -> str:
    return rf"\left({latex}\right)" if r"\frac" in latex else f"({latex})"


class Printer:
    """`spell` gives the text of a term that has a name, and None for one that is to be written out."""

    def __init__(self, spell: Callable[[Term], str | None], times: str) -> None:
        self.spell, self.times = spell, times

    def __call__(self, term: Term) -> str:
        return self._text(term)[0]

    def written_out(self, term: Term) -> str:
        """Even if it has a name itself."""
        return self._operation(term)[0]

    def _within(self, term: Term, tightness: int) -> str:
        text, own = self._text(term)
        return text if own >= tightness else bracketed(text)

    def _text(self, term: Term) -> tuple[str, int]:
        text = latex_number(float(Fraction(term.detail))) if term.is_constant else self.spell(term)
        if text is None:
            return self._operation(term)
        return text, _SUM if text.startswith("-") else _PRODUCT if r"\times" in text else _ATOM

    def _operation(self, term: Term) -> tuple[str, int]:
        first, last = (term.arguments[0], term.arguments[-1]) if term.arguments else (term, term)
        match term.operation:
            case "pi":
                return r"\pi", _ATOM
            case "add":
                return f"{self(first)} + {self._within(last, _SUM + self(last).startswith('-'))}", _SUM
            case "subtract":
                return f"{self(first)} - {self._within(last, _PRODUCT)}", _SUM
            case "negate" | "multiply" if term.operation == "negate" or first.detail == -1:
                return "-" + self._within(last, _PRODUCT), _SUM
            case "multiply" if last.detail == -1:
                return "-" + self._within(first, _PRODUCT), _SUM
            case "multiply" if first is last:
                return f"{{{self._within(first, _ATOM)}}}^2", _PRODUCT
            case "multiply":
                return self._within(first, _PRODUCT) + self.times + self._within(last, _PRODUCT), _PRODUCT
            case "divide":
                return rf"\frac{{{self(first)}}}{{{self(last)}}}", _PRODUCT
            case "sqrt":
                return rf"\sqrt{{{self(first)}}}", _ATOM
            case "abs":
                return rf"\left|{self(first)}\right|", _ATOM
            case "probability":
                return self._text(first)
        return _FUNCTIONS[term.operation] + bracketed(self(first)), _ATOM
