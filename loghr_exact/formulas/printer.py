"""The one printer of mathematics. It knows where brackets go; each language below it knows only its spellings."""

import re
import textwrap
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from .notation import Letter

LOOSE, SUM, QUOTIENT, PRODUCT, POWER, ATOM = range(6)


class Text(NamedTuple):
    text: str
    tightness: int = ATOM
    """How well it holds together: it is bracketed within anything tighter."""


class Printer:
    functions: ClassVar[Mapping[str, str]] = {}
    """Those whose spelling is not their name, with a {} for the arguments."""
    times, over, raised, pi, infinity = " * ", " / ", "^", "pi", "∞"

    def bracketed(self, text: str) -> str:
        return f"({text})"

    def within(self, part: Text, tightness: int) -> str:
        return part.text if part.tightness >= tightness else self.bracketed(part.text)

    def negate(self, part: Text) -> Text:
        return Text("-" + self.within(part, QUOTIENT), SUM)

    def add(self, first: Text, second: Text) -> Text:
        return Text(f"{self.within(first, SUM)} + {self.within(second, SUM + second.text.startswith('-'))}", SUM)

    def subtract(self, first: Text, second: Text) -> Text:
        return Text(f"{self.within(first, SUM)} - {self.within(second, QUOTIENT)}", SUM)

    def multiply(self, *factors: Text) -> Text:
        if len(factors) == 1:
            return factors[0]
        return Text(self.times.join(self.within(factor, PRODUCT) for factor in factors), PRODUCT)

    def divide(self, above: Text, below: Text) -> Text:
        return Text(self.within(above, QUOTIENT) + self.over + self.within(below, POWER), QUOTIENT)

    def power(self, base: Text, exponent: Text) -> Text:
        return Text(self.within(base, ATOM) + self.raised + self.within(exponent, ATOM), POWER)

    def call(self, function: str, *arguments: Text) -> Text:
        return Text(self.functions.get(function, function + "({})").format(", ".join(one.text for one in arguments)))


class Mathematics(Printer):
    """For people. It also has letters, roots and integrals."""

    def letter(self, letter: Letter) -> Text:
        raise NotImplementedError

    def words(self, words: str) -> str:
        return words

    def apply(self, function: Text, arguments: Sequence[Text]) -> Text:
        return Text(function.text + self.bracketed(", ".join(one.text for one in arguments)))

    def root(self, unknown: Text, left: Text, right: Text) -> Text:
        return Text(f"{self.words('the ')}{unknown.text}{self.words(' at which ')}{left.text} = {right.text}", LOOSE)

    def least(self, unknown: Text, function: Text, variables: Sequence[Text]) -> Text:
        point = self.words(" of the pair ") + self.apply(Text(""), variables).text + self.words(" at which ")
        return Text(f"{self.words('the ')}{unknown.text}{point}{function.text}{self.words(' is least')}", LOOSE)

    def integral(self, integrand: Text, variable: Text, low: Text, high: Text) -> Text:
        return Text(f"∫[{low.text}, {high.text}] {self.within(integrand, QUOTIENT)} d{variable.text}", SUM)


class Plain(Mathematics):
    functions: ClassVar = {
        "log": "ln({})",
        "sqrt": "√({})",
        "abs": "|{}|",
        "gamma": "Γ({})",
        "ceiling": "⌈{}⌉",
        "is_positive": "1[{} > 0]",
        "norm_cdf": "Φ({})",
        "norm_pdf": "φ({})",
        "norm_ppf": "Φ⁻¹({})",
    }
    times, pi = " ", "π"

    def letter(self, letter: Letter) -> Text:
        below = letter.below.translate(str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉"))
        return Text(letter.base + ("_" * bool(below) if below[:1] == letter.below[:1] else "") + below + letter.mark)

    def power(self, base: Text, exponent: Text) -> Text:
        return Text(self.within(base, ATOM) + "²", POWER) if exponent.text == "2" else super().power(base, exponent)

    def call(self, function: str, *arguments: Text) -> Text:
        if function == "sqrt" and arguments[0].tightness == ATOM:
            return Text("√" + arguments[0].text, POWER)
        return super().call(function, *arguments)


_GREEK = {"α": "alpha", "β": "beta", "γ": "gamma", "δ": "delta", "ζ": "zeta", "η": "eta", "θ": "theta"}
_GREEK |= {"λ": "lambda", "μ": "mu", "ν": "nu", "σ": "sigma", "τ": "tau", "ℓ": "ell"}
_MARKS = str.maketrans({"*": r"\ast ", "†": r"\dagger ", "′": r"\prime "})


class Latex(Mathematics):
    functions: ClassVar = {
        **{name: "\\" + name for name in ("exp", "min", "max")},
        "log": r"\ln",
        "gamma": r"\Gamma",
        "norm_cdf": r"\Phi",
        "norm_logcdf": r"\ln\Phi",
        "norm_pdf": r"\varphi",
        "norm_ppf": r"\Phi^{-1}",
    }
    _ENCLOSING: ClassVar = {
        "sqrt": (r"\sqrt{", "}"),
        "abs": (r"\left|", r"\right|"),
        "ceiling": (r"\left\lceil ", r"\right\rceil"),
        "is_positive": (r"\mathbf{1}\left[", r" > 0\right]"),
    }
    pi, infinity = r"\pi", r"\infty"

    def __init__(self, times: str = r"\,") -> None:
        self.times = times

    def bracketed(self, text: str) -> str:
        return rf"\left({text}\right)" if r"\frac" in text else f"({text})"

    def words(self, words: str) -> str:
        return rf"\text{{{words}}}"

    def _spelt(self, word: str) -> str:
        if word in _GREEK:
            return "\\" + _GREEK[word]
        return word if re.fullmatch(r".|[\d,]+", word) else r"\mathrm{" + word.replace("_", r"\ ") + "}"

    def letter(self, letter: Letter) -> Text:
        below = f"_{{{self._spelt(letter.below)}}}" if letter.below else ""
        above = f"^{{{letter.mark.translate(_MARKS).strip()}}}" if letter.mark else ""
        return Text(self._spelt(letter.base) + below + above)

    def divide(self, above: Text, below: Text) -> Text:
        return Text(rf"\frac{{{above.text}}}{{{below.text}}}", PRODUCT)

    def power(self, base: Text, exponent: Text) -> Text:
        return Text(f"{{{self.within(base, ATOM)}}}^{{{exponent.text}}}", POWER)

    def call(self, function: str, *arguments: Text) -> Text:
        if function in self._ENCLOSING:
            return Text(arguments[0].text.join(self._ENCLOSING[function]))
        return self.apply(Text(self.functions.get(function) or self._spelt(function)), arguments)

    def integral(self, integrand: Text, variable: Text, low: Text, high: Text) -> Text:
        return Text(rf"\int_{{{low.text}}}^{{{high.text}}} {self.within(integrand, QUOTIENT)}\,d{variable.text}", SUM)


class Code(Printer):
    assignment, comment = "{} = {}", "# {}"

    def preamble(self, code: str) -> list[str]:
        return []

    def wrapped(self, statement: str) -> str:
        return statement


class R(Code):
    functions: ClassVar = {
        "min": "pmin({})",
        "max": "pmax({})",
        "is_positive": "ifelse({} > 0, 1, 0)",
        "norm_cdf": "pnorm({})",
        "norm_pdf": "dnorm({})",
        "norm_ppf": "qnorm({})",
    }
    assignment = "{} <- {}"


class Sas(Code):
    functions: ClassVar = {
        "is_positive": "ifn({} > 0, 1, 0)",
        "norm_cdf": "probnorm({})",
        "norm_pdf": "pdf('normal', {})",
        "norm_ppf": "probit({})",
    }
    raised, pi = "**", "constant('pi')"
    assignment, comment = "{} = {};", "/* {} */"

    def wrapped(self, statement: str) -> str:
        """SAS may cut off a long line."""
        return textwrap.fill(statement, 120, subsequent_indent="    ", break_long_words=False, break_on_hyphens=False)


class Python(Code):
    functions: ClassVar = {
        "is_positive": "(1 if {} > 0 else 0)",
        "norm_cdf": "norm.cdf({})",
        "norm_pdf": "norm.pdf({})",
        "norm_ppf": "norm.ppf({})",
    }
    raised = "**"

    def preamble(self, code: str) -> list[str]:
        used = [name for name in ("exp", "log", "pi", "sqrt") if re.search(rf"\b{name}\b", code)]
        return [f"from math import {', '.join(used)}"] * bool(used) + ["from scipy.stats import norm"] * (
            "norm." in code
        )
