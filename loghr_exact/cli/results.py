"""Print the given columns of a table of cases, then its outputs."""

import sys

from ..files.case_table import Cases
from ..files.writing import aligned, as_csv, as_json, json_number


def print_results(cases: Cases, outputs: dict[str, list[str]], form: str, all_digits: bool = False) -> None:
    given = {name: cells for name, cells in cases.columns.items() if name not in outputs}
    if form == "csv":
        sys.stdout.write(as_csv(given | outputs, numeric=outputs))
    elif form == "json":
        numbers = {name: [json_number(cell, all_digits) for cell in cells] for name, cells in outputs.items()}
        inputs = {name: [cell or None for cell in cases.columns[name]] for name in cases.inputs}
        columns = {**given, **inputs, **numbers}
        sys.stdout.write(as_json([dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]))
    elif cases.size == 1:
        sys.stdout.write(
            aligned(
                [
                    *((name, given[name][0]) for name in cases.labels),
                    *((name, cells[0] or "none") for name, cells in outputs.items()),
                ]
            )
        )
    else:
        varying = {name: cells for name, cells in given.items() if name not in cases.inputs or len(set(cells)) > 1}
        shown = varying | {name: [cell or "none" for cell in cells] for name, cells in outputs.items()}
        sys.stdout.write(aligned([list(shown), *zip(*shown.values(), strict=True)]))
