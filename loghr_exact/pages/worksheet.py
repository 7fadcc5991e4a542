"""A sheet of working: blocks of lines, in which every symbol is given or calculated before it is used."""

import math
from collections.abc import Mapping, Sequence

from markupsafe import Markup

from ..formulas.notation import short_form
from ..formulas.printer import Latex
from ..numeric.numerals import chosen
from ..numeric.ops import Num
from ..recording.recorder import Recorder
from ..recording.terms import Term
from .typesetting import DIGITS, Terms, latex_number, mathml, summands

_GIVEN_DIGITS = 10
_MOST_TABULATED = 40


def _symbol_and_words(name: str) -> tuple[str, str]:
    letter, words = short_form(name)
    return Latex().letter(letter).text, words


def _cell(value: float) -> str:
    return "none" if math.isnan(value) else chosen(value, DIGITS)


class Worksheet:
    """`recorder` holds the calculation. `given` are the inputs as the user gave them; any other is a default."""

    def __init__(self, recorder: Recorder, given: Mapping[str, object]) -> None:
        self.recorder, self.given = recorder, given
        self.names: dict[Term, str] = {}
        self.blocks: list[tuple[str, list[Markup]]] = []
        self._new_inputs: list[Term] = []
        self.in_symbols = Terms(self._symbol, r"\,")
        self._in_numbers = Terms(self._number, r"\times ")

    def block(self, heading: str) -> None:
        self.blocks.append((heading, []))

    def _symbol(self, term: Term) -> str | None:
        if term.operation == "input" and term not in self.names:
            self.names[term] = _symbol_and_words(term.detail)[0]
            self._new_inputs.append(term)
        return self.names.get(term)

    def _number(self, term: Term) -> str | None:
        return latex_number(float(term)) if term in self.names else None

    def symbol(self, number: Num) -> str:
        return self.in_symbols(self.recorder.term_of(number))

    def _add(self, words: str, content: Markup) -> None:
        self.blocks[-1][1].append(Markup("<tr><th>{}</th><td>{}</td></tr>").format(words, content))

    def introduce_inputs(self) -> None:
        """A line for the inputs that the next line is the first to use."""
        parts = [
            Markup("<span>{} ({}{})</span>").format(
                mathml(f"{self.names[term]} = {latex_number(float(term), _GIVEN_DIGITS)}"),
                _symbol_and_words(term.detail)[1],
                "" if term.detail in self.given else ", by default",
            )
            for term in self._new_inputs
        ]
        self._new_inputs = []
        if parts:
            self._add("Given", Markup("; ").join(parts))

    def line(self, words: str, *sides: str, after: str = "") -> None:
        """An equation. Its sides and their summands are typeset apart, so that a long line can break between them."""
        self.introduce_inputs()
        first, *others = dict.fromkeys(sides)
        pieces = [mathml(piece) for side in (first, *(f"= {side}" for side in others)) for piece in summands(side)]
        pieces += [Markup("<i>{}</i>").format(after)] if after else []
        self._add(words, Markup(" ").join(pieces))

    def say(self, words: str, text: str) -> None:
        self.introduce_inputs()
        self._add(words, Markup.escape(text))

    def step(self, words: str, symbol: str, result: Num, formula: str = "") -> None:
        """Name a recorded number and show how it was made; by `formula`, where that is a sum or an integral.

        A number that has a name already keeps it.
        """
        term = self.recorder.term_of(result)
        if term in self.names or (term.operation == "input" and not formula):
            self._symbol(term)
            self.introduce_inputs()
            return
        if term.is_constant:
            return
        sides = [formula] if formula else [self.in_symbols.written_out(term), self._in_numbers.written_out(term)]
        self.name(symbol, term)
        self.line(words, symbol, *sides, latex_number(float(term)))

    def name(self, symbol: str, result: Num) -> None:
        self.names.setdefault(self.recorder.term_of(result), symbol)

    def table(self, words: str, headings: Sequence[str], rows: Sequence[tuple[str, Sequence[float]]]) -> None:
        """The same steps for many components or studies, as numbers alone."""
        if len(rows) > _MOST_TABULATED:
            words, rows = f"{words} ({len(rows) - _MOST_TABULATED} more are not shown)", rows[:_MOST_TABULATED]
        head = Markup("").join(Markup("<th>{}</th>").format(mathml(heading)) for heading in headings)
        body = Markup("").join(
            Markup("<tr><th>{}</th>{}</tr>").format(
                label, Markup("").join(Markup("<td>{}</td>").format(_cell(x)) for x in row)
            )
            for label, row in rows
        )
        self._add(
            words, Markup("<table><thead><tr><td></td>{}</tr></thead><tbody>{}</tbody></table>").format(head, body)
        )

    def html(self) -> Markup:
        blocks = [
            Markup('<tbody><tr class="about"><th colspan="2">{}</th></tr>{}</tbody>').format(
                heading, Markup("").join(rows)
            )
            for heading, rows in self.blocks
            if rows
        ]
        return Markup('<table class="worksheet"><col class="words"><col>{}</table>').format(Markup("").join(blocks))
