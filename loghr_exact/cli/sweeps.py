"""name=value on the command line, where the value may be a list or a range."""

import re
from decimal import Context, Decimal

from ..cases import read_input
from ..errors import InputError
from ..files.case_table import Cases
from ..files.cells import PLAIN, NumberReader
from ..files.tables import MOST_ROWS
from ..numeric.given import MOST_CHARACTERS, exact

_DECIMAL_COMMA = re.compile(r"[-−]0,[0-9]+|[-−]?[0-9]+,0[0-9]+|0,(?!1$)[0-9]{1,2}")


def _range(name: str, text: str) -> list[str]:
    parts = text.replace("−", "-").split(":")
    if len(parts) != 3 or not all(map(PLAIN.fullmatch, parts)):
        raise InputError(f"{name} = {text}: a range must be start:stop:step, such as 0:1:0.1")
    start, stop, step = (exact(name, part) for part in parts)
    if step == 0 or (stop - start) / step < 0 or (stop - start) / step >= MOST_ROWS:
        raise InputError(f"{name} = {text}: the step must lead from start to stop, in fewer than {MOST_ROWS:,} steps")
    wide, first, stride = Context(MOST_CHARACTERS), Decimal(parts[0]), Decimal(parts[2])
    return [str(wide.fma(count, stride, first)) for count in range(int(((stop - start) / step).floor()) + 1)]


def values_of(name: str, text: str) -> list[str]:
    if _DECIMAL_COMMA.fullmatch(text) and not (
        name.startswith("precision") and text.startswith("0,") and text[2] != "0"
    ):
        pointed = text.replace(",", ".")
        raise InputError(
            f"{name} = {text}: write {pointed} for one number, or {text.replace(',', '.0,')} for a list of two"
        )
    values = _range(name, text) if ":" in text else [part.strip() for part in text.split(",")]
    values = [
        NumberReader().read(value)
        if value.endswith("%") and name.endswith(("level", "prob", "weight", "power"))
        else value
        for value in values
    ]
    for value in values if len(values) < 1000 else (values[0], values[-1]):
        read_input(name, value)
    return values


def swept(cases: Cases, name: str, values: list[str]) -> Cases:
    """Each case once for each value."""
    count = len(values)
    if cases.size * count > MOST_ROWS:
        raise InputError(f"the lists and ranges make more than the limit of {MOST_ROWS:,} cases")
    columns = (
        {key: [cell for cell in cells for _ in values] for key, cells in cases.columns.items()}
        if count > 1
        else cases.columns
    )
    inputs = list(dict.fromkeys([*cases.inputs, name]))

    def locate(row: int) -> str:
        return cases.locate(row // count) + f"{name}={values[row % count]}: " * (count > 1)

    return Cases(cases.size * count, columns | {name: values * cases.size}, inputs, cases.claims, locate)
