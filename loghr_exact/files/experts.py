"""Experts from a facilitator's table of quantiles or roulette chips, and their pool as a model's inputs."""

import re
from collections.abc import Collection, Sequence
from decimal import Context
from fractions import Fraction
from typing import Literal, cast

from ..errors import InputError, within
from ..numeric.given import exact
from ..numeric.settle import settle
from ..objects.distribution import Distribution
from ..objects.experts import MOST_EXPERTS, POOLS, Expert, read_weight, shares
from ..objects.experts import pool as pool_of
from ..objects.judgements import Judgement, Locate, of_chips, of_quantiles
from .cells import PLAIN, own_arithmetic
from .expert_tables import BINS, QUANTILES, ExpertTable
from .headings import same_name
from .regression import Columns, Where, refuse_absent_headings, refuse_absent_names, refuse_lone_flip
from .storage import PathLike
from .writing import given_text

_SPARE_DIGITS, _DOUBLE_DIGITS = 30, 17
_OPEN_END = re.compile(r"(?i)(?:(?P<below><=?|≤|below|under)|>=?|≥|above|over)\s*(?P<edge>.+)")


def _probabilities(table: ExpertTable, cells: Sequence[tuple[int, int]], locate: Locate) -> list[str]:
    """An expert's bare numbers are percentages if all are 1 or more, since none of those is a probability."""
    numbers = [table.number(*cell) for cell in cells]
    bare = [i for i, cell in enumerate(cells) if "%" not in table.cell(*cell) and PLAIN.fullmatch(numbers[i])]
    large = [i for i in bare if float(numbers[i]) >= 1]
    if len(large) == len(bare):
        return [f"{number}/100" if i in large else number for i, number in enumerate(numbers)]
    for i in large:
        if float(numbers[i]) > 1:
            raise InputError(
                f"{locate(i, 'p')}: {numbers[i]} looks like a percentage, but others of this expert's look like "
                "probabilities. Write them all as probabilities, or each with a % sign"
            )
    return numbers


def _quantiles(table: ExpertTable, name: str, rows: Sequence[int]) -> tuple[Judgement, ...]:
    hr, p = (table.roles[role] for role in QUANTILES)

    def locate(index: int, role: str) -> str:
        return table.place(name, rows[index], table.roles[role])

    ratios = [table.number(row, hr, percent=False) for row in rows]
    return of_quantiles(ratios, _probabilities(table, [(row, p) for row in rows], locate), locate)


def _quantiles_across(table: ExpertTable, name: str, rows: Sequence[int]) -> tuple[Judgement, ...]:
    """From the expert's one row, under headings such as 5% and median."""
    if len(rows) > 1:
        raise InputError(f"{table.place(name, rows[1])}: a second row, but this layout has one row for each expert")
    columns = [column for column in table.quantile_columns if table.number(rows[0], column)]
    if not columns:
        raise InputError(f"{table.place(name, rows[0])}: no judgements")
    return of_quantiles(
        [table.number(rows[0], column, percent=False) for column in columns],
        [table.quantile_columns[column] for column in columns],
        lambda index, _: table.place(name, rows[0], columns[index]),
    )


def _edges(table: ExpertTable, name: str, row: int) -> tuple[str | None, str | None]:
    """None is an open end. One such as <0.5 may stand in either column, and says what both edges are."""
    columns = table.roles["lower"], table.roles["upper"]
    marks = [_OPEN_END.fullmatch(table.cell(row, column)) for column in columns]
    lower, upper = (
        table.number(row, column, percent=False, start=mark.start("edge") if mark else 0) or None
        for column, mark in zip(columns, marks, strict=True)
    )
    if lower is not None and re.fullmatch("(?i)-inf(inity)?", lower):
        lower = None
    with within(table.place(name, row)):
        is_one_edge = None in (lower, upper) or (any(marks) and exact("lower", lower) == exact("upper", upper))
    is_below = {bool(mark["below"]) for mark in marks if mark}
    if is_one_edge and len(is_below) == 1:
        return (None, lower or upper) if True in is_below else (lower or upper, None)
    for column, mark, is_wrong_if_below in zip(columns, marks, (True, False), strict=True):
        if mark and bool(mark["below"]) == is_wrong_if_below:
            raise InputError(f"{table.place(name, row, column)}: {mark[0]} is an open bin, so it has no other edge")
    return lower, upper


def _chips(table: ExpertTable, name: str, rows: Sequence[int]) -> tuple[Judgement, ...]:
    lower, upper = zip(*(_edges(table, name, row) for row in rows), strict=True)
    chips = [table.number(row, table.roles["chips"]) or "0" for row in rows]
    return of_chips(lower, upper, chips, lambda index, role: table.place(name, rows[index], table.roles[role]))


def _judgements(table: ExpertTable, name: str, rows: Sequence[int]) -> tuple[Judgement, ...]:
    if table.quantile_columns:
        return _quantiles_across(table, name, rows)
    quantiles, bins = ([row for row in rows if table.has_any(row, roles)] for roles in (QUANTILES, BINS))
    if quantiles and bins:
        raise InputError(
            f"{table.place(name, max(quantiles[0], bins[0]))}: both quantiles and chips; give each expert one kind"
        )
    if not (quantiles or bins):
        raise InputError(f"{table.place(name, rows[0])}: no judgements")
    return _quantiles(table, name, quantiles) if quantiles else _chips(table, name, bins)


def _weight(table: ExpertTable, name: str, rows: Sequence[int]) -> Fraction | None:
    column, weight = table.roles.get("weight"), None
    if column is None or not any(table.has_any(row, ["weight"]) for row in table.rows):
        return None
    for row in rows:
        if number := table.number(row, column):
            with within(table.place(name, row, column)):
                if weight not in (None, read_weight(number)):
                    raise InputError(f"{table.cell(row, column)} differs from this expert's weight above; give one")
                weight = read_weight(number)
    if weight is None:
        raise InputError(f"{table.place(name, rows[0], column)}: empty, but others have a weight; give each one")
    return weight


@own_arithmetic()
def experts_in(table: ExpertTable, flip: Collection[str] = ()) -> list[Expert]:
    """In the order in which they first appear. Those named in `flip` judged control over treatment."""
    if len(table.rows_of) > MOST_EXPERTS:
        raise InputError(f"{table.source}: {len(table.rows_of)} experts, but at most {MOST_EXPERTS} are pooled")
    table.refuse_mixed_weights()
    experts = []
    for name, rows in table.rows_of.items():
        judgements, weight = _judgements(table, name, rows), _weight(table, name, rows)
        with within(table.source):
            expert = Expert.of(name, judgements, weight)
        experts.append(expert.flip() if same_name(name) in map(same_name, flip) else expert)
    with within(table.source):
        shares(experts)
    return experts


def read_experts(
    path: PathLike,
    *,
    sheet: str | None = None,
    columns: Columns | None = None,
    where: Where | None = None,
    flip: Collection[str] = (),
) -> list[Expert]:
    """From a table of `expert` with `hr` and `p`, or with `lower`, `upper` and `chips`; `weight` is optional.

    The options are those of `read_estimate`.
    """
    refuse_lone_flip(flip, "Expert B")
    table = ExpertTable(path, sheet, columns or {}, where or {})
    refuse_absent_headings([*(columns or {}), *(where or {})], [table])
    refuse_absent_names(flip, list(table.rows_of))
    return experts_in(table, flip)


def _mean_and_sd(normal: Distribution, digits: int) -> tuple[str, str]:
    mean = settle(lambda ops: normal._build(ops).mean, digits)
    sd = settle(lambda ops: ops.sqrt(normal._build(ops).var), digits)
    return str(mean).lower(), str(sd).lower()


@own_arithmetic()
def mixture_inputs(experts: Sequence[Expert], pool: str = "linear", digits: int | None = None) -> dict[str, str]:
    """The pool as inputs of the model `mixture`, to 30 more digits than are wanted of the results."""
    if pool not in POOLS:
        raise InputError(f'pool = {pool!r}: must be "linear" or "log"')
    pooled = pool_of(experts, cast("Literal['linear', 'log']", pool))
    weights = shares(experts) if pool == "linear" else [Fraction(1)]
    normals = [expert.prior for expert in experts] if pool == "linear" else [pooled]
    written = max(digits or 0, _DOUBLE_DIGITS) + _SPARE_DIGITS
    inputs: dict[str, str] = {}
    for j, (weight, normal) in enumerate(zip(weights, normals, strict=True), 1):
        mean, sd = _mean_and_sd(normal, written)
        share = Context(written).divide(weight.numerator, weight.denominator)  # R would read 1/3 as text.
        inputs |= {f"prior_weight_{j}": str(share).lower(), f"prior_mean_{j}": mean, f"prior_sd_{j}": sd}
    return inputs


def quantile_inputs(expert: Expert) -> dict[str, str]:
    """One expert as inputs of the model `elicit-quantiles`."""
    return {
        f"prior_{part}_{j}": given_text(exact(part, number))
        for j, judgement in enumerate(expert.judgements, 1)
        for part, number in judgement._asdict().items()
    }
