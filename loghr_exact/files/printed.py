"""Tables that were laid out for the eye: R's printed Cox fits, columns set apart by spaces, and merged headings."""

import io
import re
from functools import partial
from itertools import zip_longest

from ..errors import InputError
from .cells import PLAIN
from .headings import role_of
from .sas import is_sas
from .storage import decode
from .tables import Recognise, Row, Table, is_workbook, read_blocks
from .typed import split_interval

_HEADING = r"coef|exp\(-?coef\)|se\(coef\)|robust se|se2|z|Chisq|DF|p|Pr\(>\|z\|\)|(?:lower|upper) 0?\.[0-9]+"
_HEADER = re.compile(rf" *(?:(?:{_HEADING})(?: +|$))+")
_OTHER_FIT = re.compile(
    r"(?:survreg|flexsurvreg|crr|glm|clogit)\(|coxph\(formula = Surv\((?:1 \+ 0 \*|rep\(1,|fgstart)"
)
"""The last are the calls of clogit, and of a Fine–Gray fit."""
_MOST_BYTES, _HEADER_WITHIN = 1_000_000, 50
_ONE_NUMBER = re.compile(r"[-−]?[0-9]*[.,·]?[0-9]+")


def results_table(data: bytes, source: str, recognise: Recognise, sheet: str | None) -> Table:
    """A file in any layout, as a table with one heading for each column."""
    is_text = len(data) <= _MOST_BYTES and not (is_workbook(data) or is_sas(data))
    lines = decode(data).splitlines() if is_text else []
    lines = [re.sub(r"^(?:##|#>) ?", "", line).replace("\xa0", " ").rstrip() for line in lines]
    if table := _printed_fit(lines, source) or _spaced_table(lines, source, recognise):
        return table
    try:
        return read_blocks(io.BytesIO(data), source, recognise, sheet, arrange=partial(_unmerged, recognise)).whole()
    except InputError as error:
        if not any(lines):
            raise
        stop = "" if str(error).endswith("?") else "."
        raise InputError(
            f"{error}{stop} The file begins {next(filter(None, lines)).strip()[:60]!r}. Save the "
            "results with one heading for each column, as R's write.csv or SAS's ODS OUTPUT does, or type the estimate"
        ) from None


def _unmerged(recognise: Recognise, rows: list[Row]) -> list[Row]:
    """Join a heading of two rows into one."""

    def is_heading(cells: list[str]) -> bool:
        return any(cells[1:]) and all(recognise(cell) or not re.search("[0-9](?![0-9.,]* ?%)", cell) for cell in cells)

    top = [[cell.strip() for cell in cells] for _, cells in rows[:_HEADER_WITHIN]]
    at = max(range(len(top)), key=lambda index: sum(map(recognise, top[index])), default=0)
    if at + 1 >= len(top):
        return rows
    if at + 2 < len(top) and is_heading(top[at + 1]) and sum(map(recognise, top[at + 1][1:])) > 1:
        at += 1
    header, above = top[at], rows[:at]
    if at and is_heading(top[at - 1]):
        header, merged = [], ""
        for upper, lower in zip_longest(top[at - 1], top[at], fillvalue=""):
            merged = upper or (merged if lower else "")
            both = f"{merged} {lower}".strip()
            header.append(both if not lower or recognise(both) or top[at].count(lower) > 1 else lower)
        above[-1] = above[-1][0], [" ".join(top[at - 1])]  # It stays as a title, since it may name the measure.
    return [*above, (rows[at][0], _with_limits_headed(header, top[at + 1 :])), *rows[at + 1 :]]


def _with_limits_headed(header: list[str], body: list[list[str]]) -> list[str]:
    """Give each column under a merged "95% CI" a heading of its own."""
    for index, heading in enumerate(header[:-1]):
        if role_of(heading) in ("interval", "text") and not header[index + 1]:
            is_three = header[index + 2 : index + 3] == [""] and role_of(heading) == "text"
            names = [heading] * is_three + [f"{heading} lower", f"{heading} upper"]
            below = [cells[index : index + len(names)] for cells in body]
            if any(len(cells) == len(names) and all(map(_ONE_NUMBER.fullmatch, cells)) for cells in below):
                header[index : index + len(names)] = names
            elif role_of(heading) == "text" and any(len(cells) > 1 and split_interval(cells[1]) for cells in below):
                header[index : index + 2] = "HR", heading
    return header


def _spaced_table(lines: list[str], source: str, recognise: Recognise) -> Table | None:
    """Split at wide gaps, or else at every space. No cell may be missing, since nothing would show which."""
    for gap in (" {2,}", " +"):
        rows = {number: re.split(gap, line.strip()) for number, line in enumerate(lines, 1) if line}
        start = max(list(rows)[:_HEADER_WITHIN], key=lambda number: sum(map(recognise, rows[number])), default=0)
        body = {number: cells for number, cells in rows.items() if number > start}
        if not body or recognise(lines[start - 1]) or re.search(r'[,;\t"]|(?<![>z])\|', lines[start - 1]):
            continue
        for header in (rows[start], ["", *rows[start]]):  # R gives its row names no heading.
            if sum(map(recognise, header)) > 1 and {*map(len, body.values())} == {len(header)}:
                columns = [*zip(*body.values(), strict=True)]
                return Table(source, header, columns, [*body], title=" ".join(lines[: start - 1]))
    return None


def _printed_fit(lines: list[str], source: str) -> Table | None:
    if line := next(filter(_OTHER_FIT.match, lines), None):
        raise InputError(f"{source}: {line[:40]} is not a Cox fit of the hazard of an event; give a Cox model's table")
    starts = [i for i, line in enumerate(lines) if _HEADER.fullmatch(line) and re.match(" *coef +[es]", line)]
    if not starts:
        return None
    if len(starts) > 1:
        raise InputError(f"{source}, row {starts[1] + 1}: a second table of coefficients; keep one fit in the file")
    blocks = _blocks(lines, starts[0])
    header, columns = ["term"], list[list[str]]()
    for headings, numbers in blocks:
        rows = [_cells(lines[number], len(headings)) for number in numbers]
        if not rows or len(rows) != len(blocks[0][1]):
            raise InputError(f"{source}, row {starts[0] + 1}: the printed table is incomplete; print it again")
        found = [list(column) for column in zip(*rows, strict=True)]
        header, columns = header + headings, columns + found[bool(columns) :]
    return Table(source, header, columns, [number + 1 for number in blocks[0][1]])


def _blocks(lines: list[str], start: int) -> list[tuple[list[str], list[int]]]:
    """Headings with the lines below them. R continues a wide table in further blocks."""
    blocks: list[tuple[list[str], list[int]]] = []
    for number, line in enumerate(lines[start:], start):
        if not line or line.startswith(("---", "Signif. codes", "Likelihood ratio test")):
            break
        if _HEADER.fullmatch(line):
            blocks.append((re.findall(rf"(?<!\S)(?:{_HEADING})(?!\S)", line), []))
        else:
            blocks[-1][1].append(number)
    return blocks


def _cells(line: str, count: int) -> list[str]:
    """The term, which may have spaces, and its numbers. A frailty's row has blanks, and gives no numbers."""
    words = re.sub(r"< +", "<", re.sub(r" +(?:\*+|\.)$", "", line)).split()
    numbers = words[-count:]
    if len(words) > count and all(word in ("NA", "Inf") or PLAIN.fullmatch(word.lstrip("<")) for word in numbers):
        return [" ".join(words[:-count]), *numbers]
    return [re.split(" {2,}", line.strip())[0], *[""] * count]
