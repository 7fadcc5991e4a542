"""The outputs that a report prints, and how it rounds them. One that cannot be established costs only its own cell."""

import math
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from fractions import Fraction

import numpy as np

from ..errors import LoghrError, PrecisionError, UndefinedError
from ..files.cells import own_arithmetic
from ..numeric.given import Given, exact, spell
from ..numeric.numerals import DIGITS, chosen, number, probability
from ..spec.declaring import Output
from ..spec.selection import find_output, numbered_names, unmet_need
from .subjects import Row

NOT_ESTABLISHED = "not established"
_MORE_DIGITS = 5, 6, 7, 8, 10, 12, 14, 16, 20, 30, 40


@own_arithmetic()
def rounded_towards(value: float, rounding: str) -> str:
    """To four decimals, or to as many as show four digits of a value near 0 or three of its distance from 1."""
    if value in (0, 1):
        return number(value)
    places = max(DIGITS - 1 - Decimal(value).adjusted(), min(16, 2 - Decimal(1 - value).adjusted()))
    return number(Decimal(repr(value)).quantize(Decimal(10) ** -places, rounding))


def in_full(value: Given) -> str:
    """An input as the command line would take it, with nothing rounded."""
    if isinstance(value, str | Decimal | int | float):
        return str(value)
    short = spell(value)
    return short if Fraction(short) == Fraction(str(value)) else str(value)


def _tells_apart(shown: Decimal, marks: Iterable[Given]) -> bool:
    """Whether the true value, which is within half a unit of the last digit, is on the side of each mark that shows."""
    unit = Fraction(10) ** int(shown.as_tuple().exponent)
    values = [exact("value", mark) for mark in marks]
    return all(abs(Fraction(shown) - Fraction(str(mark))) > unit / 2 for mark in values if math.isfinite(mark))


class Outputs:
    """Those of one model at one set of inputs. Any that do not apply or are undefined are absent from `values`."""

    def __init__(self, model: str, inputs: Mapping[str, Given], name: str = "", like: Row | None = None) -> None:
        self.model, self.inputs = model, dict(inputs)
        self.subject = Row(name, model, self.inputs, like)
        self.case = self.subject.case
        self.values: dict[str, float | None] = {}
        self.failures: dict[str, str] = {}
        self._unlisted: dict[str, Output] = {}

    def _output(self, name: str) -> Output:
        return self._unlisted.get(name) or find_output(name)

    def _that_apply(self, names: str) -> list[str]:
        layout = self.case.layout
        return [name for name in numbered_names(names.split(), [layout]) if not unmet_need(find_output(name), layout)]

    def exactly(self, names: str) -> "Outputs":
        for name in self._that_apply(names):
            self._settle(name)
        return self

    def also(self, output: Output) -> "Outputs":
        """One that only the page needs, exactly."""
        self._unlisted[output.name] = output
        self._settle(output.name)
        return self

    def _settle(self, name: str) -> None:
        try:
            value = self.case.value(self._output(name))
        except UndefinedError:
            return
        except LoghrError as error:
            self.failures[name] = str(error)
        else:
            self.values[name] = value if value is None or isinstance(value, int) else float(value)

    def in_floats(self, names: str) -> "Outputs":
        """By the array path, which is far quicker for integrals and keeps more digits than the page prints."""
        if wanted := self._that_apply(names):
            try:
                found = self.subject.values(*wanted)
            except LoghrError:  # The exact path tells which of them is at fault, and may still establish it.
                return self.exactly(names)
            self._keep(dict(zip(wanted, found, strict=True)))
        return self

    def _keep(self, found: Mapping[str, float]) -> None:
        for name, value in found.items():
            if not math.isnan(value):
                self.values[name] = value
            elif find_output(name).may_be_none:
                self.values[name] = None

    def at_each(self, true_hrs: Sequence[float], names: str) -> list["Outputs"]:
        """In one pass, which finds the boundaries once."""
        each = [Outputs(self.model, self.inputs | {"true_hr": ratio}) for ratio in true_hrs]
        wanted = each[0]._that_apply(names)
        try:
            found = self.subject.curves(*wanted, true_hr=np.array(true_hrs))
        except LoghrError:
            return [outputs.in_floats(names) for outputs in each]
        for row, outputs in enumerate(each):
            outputs._keep({name: float(curve[row]) for name, curve in zip(wanted, found, strict=True)})
        return each

    def quickly(self, names: str) -> "Outputs":
        return self.in_floats(names) if self.case.layout.continuous else self.exactly(names)

    def _rounded_apart(self, name: str, value: float, marks: Sequence[Given]) -> Decimal | None:
        """None if it equals a mark to every digit that can be established."""
        shown = Decimal(f"{value:.{DIGITS - 1}e}")
        if _tells_apart(shown, marks):
            return shown
        for digits in _MORE_DIGITS:
            try:
                finer = self.case.value(self._output(name), digits)
            except PrecisionError:
                break
            if isinstance(finer, Decimal) and _tells_apart(finer, marks):
                return finer
        return None

    def apart(self, name: str, *marks: Given) -> str:
        """The output, with as many digits as show on which side of each mark it lies."""
        if not (value := self.values.get(name)):
            return self.text(name)
        if self._output(name).is_probability and value > 0.9999:
            highest = max(float(exact(name, mark)) for mark in marks)
            if highest < value - 1e-6:  # The six decimals of `probability` tell them apart.
                return self.text(name)
            if value == 1 and highest < 1 - 1e-14:
                return "> 0.999999999999999"
            marks = *marks, 1
        shown = self._rounded_apart(name, value, marks)
        return chosen(value) if shown is None else number(shown)

    def side_of(self, name: str, mark: Given) -> int | None:
        """1 if the output is above the mark, −1 if below, and 0 if no digit tells them apart."""
        if (value := self.values.get(name)) is None:
            return None
        shown = self._rounded_apart(name, value, [mark]) if value else Decimal(0)
        return 0 if shown is None else 1 if Fraction(shown) > Fraction(str(exact(name, mark))) else -1

    def text(self, name: str) -> str:
        if name not in self.values:
            return NOT_ESTABLISHED if name in self.failures else "–"
        value, output = self.values[name], self._output(name)
        if value is not None and output.whole:
            return f"{value:,.0f}"
        return probability(value) if value is not None and output.is_probability else number(value)
