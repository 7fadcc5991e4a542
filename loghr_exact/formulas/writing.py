"""Formulas as a page: text or LaTeX with a legend, or assignments in R, SAS or Python."""

import re
import textwrap
from collections.abc import Iterable
from itertools import count

import sympy as sp

from ..errors import NotApplicableError
from ..files.writing import aligned
from ..spec.inputs import declared_input
from ..spec.selection import is_output
from .functions import Least, Root
from .notation import Letter, Letters, short_form
from .printer import Code, Latex, Mathematics, Plain, Python, R, Sas, Text
from .spelling import Spelling
from .steps import Formulas, Step

_CODE = {"r": R(), "sas": Sas(), "python": Python()}
_WIDTH = 100
_THETA = "the log hazard ratio, treatment over control"
_NOT_THE_PRIOR_MEAN = "predictive_mean"
"""It equals the prior mean, but a posterior that is written with it would puzzle."""
_NORMAL = {
    "norm_cdf": "the standard normal distribution function",
    "norm_pdf": "the standard normal density",
    "norm_ppf": "the standard normal quantile",
}


class _Page:
    """The steps that some outputs need, each under a name of its own."""

    def __init__(self, formulas: Formulas, outputs: Iterable[str]) -> None:
        steps = formulas.steps
        self.lines: dict[str, Step] = {}
        merged: dict[sp.Expr, sp.Expr] = {}
        """What stands for each step that was dropped, and for each value that has a name already."""
        for key, step in steps.needed(formulas.outputs[name] for name in outputs).items():
            value = step.value.xreplace(merged)
            # An output that only repeats a step takes that step's place.
            same = steps.key_of(value) if value.is_Symbol and step.name != _NOT_THE_PRIOR_MEAN else None
            if same and not (is_output(step.name) and is_output(self.lines[same].name)):
                merged[sp.Symbol(key)] = sp.Symbol(same)
                if is_output(step.name):
                    self.lines[same] = step._replace(value=self.lines[same].value)
            else:
                self.lines[key] = step._replace(value=value)
            if not (step.value.is_Atom or step.parameters):
                merged.setdefault(step.value, merged.get(sp.Symbol(key), sp.Symbol(key)))
        used = set().union(*(step.value.free_symbols for step in self.lines.values()))
        self.inputs = sorted(symbol.name for symbol in used & steps.inputs)
        self.heading = f"Model {formulas.model}" + "".join(f", {condition}" for condition in formulas.conditions)


def _default(name: str) -> str:
    declared = declared_input(name)
    return f" (usually {declared.default})" if declared and declared.default else ""


def _as_code(page: _Page, printer: Code, left_out: list[str]) -> str:
    names: dict[str, str] = {}
    for key, step in page.lines.items():
        choices = (step.name if number == 1 else f"{step.name}_v{number}" for number in count(1))
        names[key] = next(name for name in choices if name not in names.values())
    spell = Spelling(printer, lambda key: Text(names.get(key, key)))
    code = [printer.assignment.format(names[key], spell(step.value).text) for key, step in page.lines.items()]
    about = [f"{page.heading}.", f"Inputs: {', '.join(name + _default(name) for name in page.inputs) or 'none'}."]
    about += [f"Left out, since they have no closed form: {', '.join(left_out)}."] * bool(left_out)
    comments = [printer.comment.format(line) for text in about for line in textwrap.wrap(text, _WIDTH)]
    return "\n".join([*comments, *printer.preamble("\n".join(code)), "", *map(printer.wrapped, code), ""])


def _equations_and_legend(page: _Page, printer: Mathematics) -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    named = Letters()
    for key in page.inputs:
        named.add(key, key)
    for key, step in page.lines.items():
        named.add(key, step.name)
    letters = named

    def name(key: str) -> Text:
        return printer.letter(letters.of(key))

    spell, equations, variables = Spelling(printer, name), [], dict[str, str]()
    legend = [(printer.letter(Letter("θ")).text, _THETA)]
    for key in page.inputs:
        declared = declared_input(key)
        assert declared
        legend.append((name(key).text, f"`{key}`: {_numbered(declared.meaning, key)}{_default(key)}"))
    for key, step in page.lines.items():
        letters = Letters(named.by_key)  # Each line may use the same letter for a variable of its own.
        left = printer.apply(name(key), [spell(x) for x in step.parameters]) if step.parameters else name(key)
        equations.append((left.text, spell(step.value).text))
        legend.append((name(key).text, f"`{step.name}`: " * is_output(step.name) + _numbered(step.meaning, step.name)))
        variables |= {name(key).text: short_form(key)[1] for key in letters.by_key.keys() - named.by_key.keys()}
    legend += sorted(
        (letter, words) for letter, words in variables.items() if "#" not in words and letter != legend[0][0]
    )
    used = {type(call).__name__ for step in page.lines.values() for call in step.value.atoms(sp.Function)}
    legend += [(printer.call(f, Text("z")).text, words) for f, words in _NORMAL.items() if f in used]
    return equations, legend


def _numbered(meaning: str, name: str) -> str:
    index = name.rpartition("_")[2]
    return re.sub(r"(?<![^\W_])j\b", index, meaning) if index.isdigit() else meaning


def _as_text(page: _Page) -> str:
    equations, legend = _equations_and_legend(page, Plain())
    lines = aligned([(left, f"= {right}") for left, right in equations], "  ")
    words = [(letter, text.removeprefix(f"`{letter}`: ").replace("`", "")) for letter, text in legend]
    return f"{lines}\nwhere\n{aligned(words, '  ')}"


_IN_LATEX_TEXT = {"_": r"\_", "%": r"\%", "&": r"\&", "^": r"\^{}", "<": "$<$", ">": "$>$", "|": "$|$", "²": "$^2$"}
_IN_LATEX_TEXT |= {"−": "$-$", "≤": r"$\le$", "≥": r"$\ge$", "×": r"$\times$", "″": "$''$", "Φ": r"$\Phi$"}
_IN_LATEX_TEXT |= {"·": r"$\cdot$"}


def _latex_words(words: str) -> str:
    words = words.translate(str.maketrans(_IN_LATEX_TEXT))
    words = re.sub("[α-ω]", lambda greek: f"${Latex().letter(Letter(greek[0])).text}$", words)
    return re.sub("`(.*?)`", r"\\texttt{\1}", words)


def _as_latex(page: _Page) -> str:
    equations, legend = _equations_and_legend(page, Latex())
    rows = " \\\\\n".join(f"{left} &= {right}" for left, right in equations)
    items = "".join(f"\\item ${letter}$: {_latex_words(words)}\n" for letter, words in legend)
    return (
        f"% {page.heading}. It needs \\usepackage{{amsmath}}.\n\\begin{{align*}}\n{rows}\n\\end{{align*}}\n"
        f"where\n\\begin{{itemize}}\n{items}\\end{{itemize}}\n"
    )


def as_text(formulas: Formulas) -> str:
    """The equations and their legend, without a heading."""
    return _as_text(_Page(formulas, formulas.outputs))


def _no_closed_form(formulas: Formulas, name: str) -> NotApplicableError:
    if formulas.has(name, Least):
        return NotApplicableError(
            f"{name} needs a global search for the least sum of squares here, so it is not a few assignments. "
            "`--to text` or `--to latex` shows it. `loghr-exact eval` computes it; with no trial it gives the fit's "
            "mean and sd, for the formulas of the model normal"
        )
    needs = "an integral" if formulas.has(name, sp.Integral) else "the root of an equation"
    assert formulas.has(name, sp.Integral, Root)
    return NotApplicableError(
        f"{name} needs {needs} here, so it is not a few assignments. `--to text` or `--to latex` shows it, "
        "`loghr-exact eval` computes it, and `loghr-exact export` writes an R program for the finite models"
    )


def written(formulas: Formulas, target: str, named: bool = True) -> str:
    """Unless the outputs were `named`, code leaves out those that have no closed form."""
    if target not in _CODE:
        page = _Page(formulas, formulas.outputs)
        return _as_latex(page) if target == "latex" else f"{page.heading}\n\n{_as_text(page)}"
    closed = [name for name in formulas.outputs if formulas.is_closed(name)]
    left_out = [name for name in formulas.outputs if name not in closed]
    if left_out and (named or not closed):
        raise _no_closed_form(formulas, left_out[0])
    return _as_code(_Page(formulas, closed), _CODE[target], left_out)
