"""The table of coefficients in what R prints for a Cox fit or its summary."""

import re

from ..errors import InputError
from .cells import PLAIN
from .sas import is_sas
from .storage import decode
from .tables import Table, is_workbook

_HEADING = r"coef|exp\(-?coef\)|se\(coef\)|robust se|se2|z|Chisq|DF|p|Pr\(>\|z\|\)|(?:lower|upper) 0?\.[0-9]+"
_HEADER = re.compile(rf" *(?:(?:{_HEADING})(?: +|$))+")
_OTHER_FIT = re.compile(
    r"(?:survreg|flexsurvreg|crr|glm|clogit)\(|coxph\(formula = Surv\((?:1 \+ 0 \*|rep\(1,|fgstart)"
)
"""The last are the calls of clogit, and of a Fine–Gray fit."""
_MOST_BYTES = 1_000_000


def printed_table(data: bytes, source: str) -> Table | None:
    """None if the file is no such printout."""
    if len(data) > _MOST_BYTES or is_workbook(data) or is_sas(data):
        return None
    lines = [re.sub(r"^(?:##|#>) ?", "", line).replace("\xa0", " ").rstrip() for line in decode(data).splitlines()]
    for line in filter(_OTHER_FIT.match, lines):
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
