"""What makes big tables quick changes no digit, verdict or message."""

import csv
import decimal
import io
import itertools
import json
from fractions import Fraction

import numpy as np
import pytest

from loghr_exact.files import tables, writing
from loghr_exact.files.arrow import ArrowColumn
from loghr_exact.files.cells import CellError, NumberReader
from loghr_exact.files.columns import Column
from loghr_exact.files.doubles import as_column, as_doubles
from loghr_exact.validation import run as validation
from loghr_exact.validation.verdicts import judge, screening


def doubles():
    random = np.random.default_rng(0)
    powers = np.array([10.0**power for power in range(-320, 309)] + [2.0**power for power in range(-1074, 1024)])
    any_bits = random.integers(0, 2**64, 30_000, dtype=np.uint64).view(float)
    any_bits = any_bits[~np.isnan(any_bits)]
    usual = random.normal(size=30_000) * 10.0 ** random.integers(-12, 20, 30_000)
    return np.concatenate([any_bits, usual, powers, -np.nextafter(powers, 0), [0.0, -0.0, np.inf, -np.inf, np.nan]])


def test_doubles_are_written_as_python_writes_them():
    values = doubles()
    assert list(as_column(values)) == [repr(value).replace("nan", "") for value in values.tolist()]
    assert list(as_column(np.array([0, 10, np.nan, 1e6, np.inf]), whole=True)) == ["0", "10", "", "1000000", "inf"]


def test_text_is_read_as_python_reads_it():
    finite = [value for value in doubles().tolist() if np.isfinite(value)]
    cells = [*map(repr, finite), *map("{:.24E}".format, finite), "-0", "+.5", "5.", "1e999", "1e-999", "007"]
    cells += ["9007199254740993", "9007199254740993.00000000000000000001", "1" + "0" * 40, "2.4703282292062328e-324"]
    assert as_doubles(Column.of(cells)).tobytes() == np.array([float(cell) for cell in cells]).tobytes()
    assert np.isnan(as_doubles(Column.of(["", "inf", "1_0", "１", " 1", "1/2", "1e", ".", "1" * 1101]))).all()


@pytest.mark.parametrize(("comma", "point"), list(itertools.product([False, True], repeat=2)))
@pytest.mark.parametrize("kind", [Column, ArrowColumn])
def test_a_column_is_read_as_its_cells_are(kind, comma, point):
    numbers = NumberReader()
    numbers.decimal_comma, numbers.decimal_point = comma, point

    def read(cell):
        try:
            return numbers.read(cell)
        except CellError:
            return "refused"

    cells = ["1,234", "0,234", "1.234", "-,5", "1,5e-3", "12", "", ".", "NA", "1,5*", "2,5%", "1.234,5", "1 234", "−1"]
    for pair in itertools.product(cells, repeat=2):
        assert list(numbers.read_column(kind.of(pair), read)) == list(map(read, pair))


@pytest.fixture
def in_blocks(monkeypatch):
    def shrink(characters, first=1):
        monkeypatch.setattr(tables, "_FIRST_PIECE", first)
        monkeypatch.setattr(tables, "PIECE", characters)
        monkeypatch.setattr(writing, "_ARROW_PAYS_FROM", first)

    return shrink


@pytest.mark.parametrize(
    "last",
    [
        '121;"two\nlines; ""quoted""";0,5;1;;\n\n122;=1+1;0;2;0,9;',
        "121;a;0.5;1;;",
        "121;a;1.500;1;;",
        "121;a;0;-1;;",
        "121;a;0;1",
        "7;a;0;NA;;",
        "7;a;0;1;95%;late",
    ],
)
@pytest.mark.parametrize(
    "options", ["--fast --format csv", "--fast --format json", "--fast", "trial_loghr=0,1 trial_se=1"]
)
def test_the_last_block_counts_as_the_first_does(cli, write, in_blocks, last, options):
    rows = "".join(f"{row};S{row};1,{row:03};2;;\n" for row in range(1, 121))
    line = f"eval normal {write(f';label;prior_mean;prior_sd;level;;{chr(10)}{rows}{last}')} --outputs sd {options}"
    whole = cli(line)
    in_blocks(100)
    assert cli(line) == whole


@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize("piece", [1, 40])
@pytest.mark.parametrize(
    "odd",
    [
        *["", ",,", " , ,", "a,1", "a,1,2,", "a,1,2,3", "a,x,2", "a,,2", "=a,1,2", "Ä, 1 ,\xa02", "a,1.50,+2E0"],
        *['"a",1,"2"', ' "a",1,2', '"a,b",1,2', '"a,1",2', '"a""b",1,2', '"a"b,1,2', 'a"b,1,2', '"a\nb",1,2', '"a,1,2'],
    ],
)
def test_pyarrow_reads_and_writes_as_the_csv_module_does(cli, write, in_blocks, odd, piece, end):
    lines = ["note,prior_mean,prior_sd", *["a,0.10,1"] * 60, odd, *["b,2,3"] * 9]
    for last in ("c,1,1", "c,1,-1"):  # The second is refused, by its row.
        path = write(end.join([*lines, last]).encode())
        in_blocks(10**6, first=10**6)
        whole = cli("eval normal --fast --outputs mean --format csv", path)
        in_blocks(piece)
        assert cli("eval normal --fast --outputs mean --format csv", path) == whole


def test_validation_ignores_the_callers_decimal_context():
    def exactly(prior_mean, prior_sd):
        decimal.getcontext().prec = 3
        return {"var": Fraction(prior_sd) ** 2}

    with decimal.localcontext(prec=2, traps=[decimal.Inexact, decimal.FloatOperation]):
        assert validation.validate("normal", exactly, without=["robustification", "trial"]).passed


def test_labels_come_back_as_they_were(cli, write):
    labels = ['say "a"', "a,b", "two\nlines", "lone\rreturn", "Ä\\%s", "", "7"]
    saved = io.StringIO()
    csv.writer(saved).writerows([["note", "prior_mean"], *([label, 1] for label in labels)])
    line = f"eval normal {write(saved.getvalue())} prior_sd=1 --outputs mean --format"
    assert [row["note"] for row in csv.DictReader(io.StringIO(cli(line, "csv").out, newline=""))] == labels
    text = cli(line, "json").out
    assert [row["note"] for row in json.loads(text)] == labels


def test_a_lopsided_interval_is_found_in_a_big_file(cli, write):
    rows = "trial_hr,trial_hr_lower,trial_hr_upper\n" + "0.76,0.57,1.02\n0.7,0.5,1.0\n" * 600
    line = "eval no-borrowing --fast --outputs sd"
    assert cli(line, write(rows)).err == ""
    assert "row 1202: trial_hr = 0.78 is not the log midpoint" in cli(line, write(rows + "0.78,0.57,1.02\n")).err


@pytest.fixture
def results(cli, write):
    """Right results of two layouts, as rows to spoil."""
    cases = [
        f"{(row - 150) / 10},1,{'0.1,1' if row % 3 else ','},{'0.9' if row == 250 else '0.95'}\n" for row in range(300)
    ]
    path = write("prior_mean,prior_sd,trial_loghr,trial_se,level\n" + "".join(cases), "cases.csv")
    run = cli("eval normal --format csv --outputs mean,var,prob_below,success,conflict_p", path)
    return list(csv.DictReader(io.StringIO(run.out)))


@pytest.mark.parametrize(
    ("output", "rows", "spoil", "passes"),
    [
        ("mean", [], None, True),
        ("var", range(300), lambda cell: float(cell) * (1 + 5e-10), True),
        ("success", range(300), lambda cell: str(cell == "1").upper(), True),
        ("var", [200], lambda cell: float(cell) * (1 + 1.01e-9), False),
        ("var", range(280, 300), lambda cell: float(cell) * 1.37, False),
        ("var", range(300), lambda cell: float(cell) ** 0.5, False),
        ("prob_below", [3], lambda _: "1.000000000000000000001", False),
        ("prob_below", [297], lambda _: 0, False),
        ("success", [3], lambda _: "0.99999999999999999999", False),
        ("success", [297], lambda _: "1e-400", False),
        ("success", [297], lambda _: 1, False),
        *(("mean", [200], lambda _, text=text: text, False) for text in ["", "NaN", "inf", "<9", "-1e300", "1e999"]),
    ],
)
def test_the_screen_changes_no_report(cli, write, monkeypatch, in_blocks, results, output, rows, spoil, passes):
    for row in rows:
        results[row][output] = spoil(results[row][output])
    path = write("\n".join(",".join(map(str, row)) for row in [results[0], *(row.values() for row in results)]))
    monkeypatch.setattr(judge, "_FLOATS_PAY_FROM", 1)
    judged = cli("validate normal", path)
    in_blocks(5000)
    monkeypatch.setattr(validation, "SCREENED_FROM", 0)
    monkeypatch.setattr(screening, "_VALUES_KEPT", 30)
    assert cli("validate normal", path) == judged and judged.status == (not passes)
    assert (validation.validate("normal", file=path).aside.rows > 200) == (passes or len(rows) < 300)
