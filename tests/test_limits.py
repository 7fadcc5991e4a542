"""Each limit of docs/limits.md from both sides, and what happens when a result cannot be computed or written."""

import csv
import io
import json
import os
import pickle
import subprocess
import sys
import time
import tracemalloc
from contextlib import redirect_stdout

import numpy as np
import pytest

import loghr_exact as lx
from loghr_exact.cli import eval as eval_command
from loghr_exact.cli.main import main
from loghr_exact.cli.sweeps import Sweep, values_of
from loghr_exact.evaluation import arrays
from loghr_exact.files import sources, storage, tables
from loghr_exact.numeric.ops import Undecided
from loghr_exact.spec.outputs import OUTPUTS
from loghr_exact.tables.reading import Cases

NORMAL = "eval normal prior_mean=0 prior_sd=2"
MAP = "eval map overall_mean=0 overall_sd=2 heterogeneity_scale=0.5"
FORMATS = ["table", "csv", "json"]
both_ways = pytest.mark.parametrize("fast", ["", "--fast"])


def components(count):
    return " ".join(f"prior_weight_{j}=1/{count} prior_mean_{j}={j} prior_sd_{j}=1" for j in range(1, count + 1))


def studies(count):
    return " ".join(f"study_loghr_{j}={j % 5 / 10} study_se_{j}=0.2" for j in range(1, count + 1))


def in_shell(line):
    command = f"ulimit -v 4000000; {sys.executable} -m loghr_exact {line}"
    return subprocess.run(["sh", "-c", command], capture_output=True, text=True, timeout=120)


@pytest.mark.parametrize(
    ("line", "within", "past"),
    [
        ("eval normal prior_sd=1 --outputs mean prior_mean={}", "1e300", "1.1e300"),
        ("eval normal prior_sd=1 --outputs mean prior_mean={}", "1e-1000", "9e-1001"),
        ("eval normal prior_sd=1 --outputs mean prior_mean={}", "0." + "3" * 1098, "0." + "3" * 1099),
        (NORMAL + " --outputs hr_upper --digits {}", 1000, 1001),
        (NORMAL + " --outputs mode --digits {}", 100, 101),
        ("eval normal prior_sd=1 --outputs hr_median --digits 5 prior_mean={}", "1.1e18", "1.2e18"),
    ],
    ids=["largest", "smallest", "characters", "digits", "searched digits", "exponent"],
)
def test_a_limit_on_numbers(cli, line, within, past):
    assert (cli(line.format(within)).status, cli(line.format(past)).status) == (0, 2)


def test_the_most_components(cli):
    assert cli(f"eval mixture {components(10_000)} --outputs mean").out == "mean  5000.5\n"
    assert "10000 at most" in cli(f"eval mixture {components(10_001)}").err


def test_too_many_components_in_a_table_are_refused_in_the_time_that_it_takes_to_read_them(cli, write):
    def seconds_to_refuse(count):
        names, values = zip(*(word.split("=") for word in components(count).split()), strict=True)
        table, start = write(f"{','.join(names)}\n{','.join(values)}\n"), time.process_time()
        assert cli("eval mixture --outputs none_such" if count < 10_000 else "eval mixture", table).status == 2
        return time.process_time() - start

    # Ten times the columns. Comparing each with every other would take up to a hundred times as long.
    assert seconds_to_refuse(10_001) < 25 * seconds_to_refuse(1000)


def test_the_most_studies(cli):
    run = cli(f"{MAP} {studies(1000)} --outputs mean --fast")
    assert float(run.out.split()[1]) == pytest.approx(0.2, abs=1e-4)
    assert "1000 at most" in cli(f"{MAP} {studies(1001)}").err


def test_the_most_cases_of_a_sweep(cli):
    sweep = Sweep([Cases(1)], 1, {"precision": values_of("precision", "1:10000000:1")})
    assert (sweep.size, list(next(sweep.blocks(2, 0)).columns["precision"])) == (10**7, ["1", "2"])
    for settings in ("prior_mean=0 prior_sd=1:10000001:1", "prior_mean=1:11:1 prior_sd=1:909091:1"):
        assert "10,000,000" in cli(f"eval normal {settings}").err


@pytest.mark.parametrize(
    ("unit", "most"), [(b"\n", storage.MOST_LINES), (b"\r\n", storage.MOST_LINES), (b";", storage.MOST_SEPARATORS)]
)
def test_the_most_lines_and_cells_of_a_file_of_estimates(cli, write, unit, most):
    assert storage.read_bytes(write(unit * most)).count(unit) == most
    assert f"limit of {most:,}" in cli("eval normal --trial", write(unit * (most + 1))).err


@pytest.mark.parametrize(("option", "most"), [("", 1_000_000_000), ("--trial", 200_000_000)])
def test_the_most_bytes_of_a_file(cli, write, option, most):
    path = write("")
    os.truncate(path, most + 1)
    assert f"limit of {most:,} bytes" in cli(f"eval normal {option}", path).err


def test_the_most_rows_of_a_table(cli, write, monkeypatch):
    monkeypatch.setattr(tables, "MOST_ROWS", 3)
    assert cli(NORMAL, write("level\n" + "0.9\n\n" * 3)).status == 0
    assert "limit of 3 rows" in cli(NORMAL, write("level\n" + "0.9\n" * 4)).err


def test_the_longest_line_of_a_table(cli, write):
    def run(length):
        return cli(NORMAL, write("level\r\n" + "0.9".rjust(length) + "\r\n0.8\r\n"))

    assert run(20_000_000).status == 0
    assert "limit of 20,000,000 characters" in run(20_000_001).err


def test_the_most_results_of_arrays(monkeypatch):
    with pytest.raises(lx.InputError, match="250,000,000 results"):
        lx.evaluate_arrays("normal", "mean,sd", prior_mean=np.broadcast_to(0.0, 125_000_001), prior_sd=1)
    monkeypatch.setattr(arrays, "MOST_RESULTS", 6)
    assert lx.evaluate_arrays("normal", "mean,sd", prior_mean=[1, 2, 3], prior_sd=1)["mean"].tolist() == [1, 2, 3]


@pytest.mark.parametrize("form", FORMATS)
def test_memory_does_not_grow_with_a_sweep(monkeypatch, form):
    monkeypatch.setattr(eval_command, "_CELLS_PER_BLOCK", 3000)
    monkeypatch.setattr(storage, "PIECE", 1)

    def peak(count):
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
            tracemalloc.start()
            status = main(f"eval normal prior_sd=1 prior_mean=1:{count}:1 --outputs sd --fast --format {form}".split())
            used = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert status == 0
        return used

    peak(2)  # Loads the libraries.
    # Cycles wait for a rare collection, and are few.
    assert peak(20_000) < peak(2000) + 500_000


@pytest.mark.parametrize("line", ["eval normal --outputs var --fast", "validate normal"])
def test_memory_does_not_grow_with_a_file(monkeypatch, write, line):
    monkeypatch.setattr(tables, "_FIRST_PIECE", 10_000)
    monkeypatch.setattr(storage, "PIECE", 10_000)
    monkeypatch.setattr(tables, "PIECE", 10_000)

    def peak(count):
        path = write("prior_mean,prior_sd,sd\n" + "".join(f"0,{row + 1},{row + 1}\n" for row in range(count)))
        with open(os.devnull, "w") as nowhere, redirect_stdout(nowhere):
            tracemalloc.start()
            status = main([*line.split(), str(path)])
            used = tracemalloc.get_traced_memory()[1]
            tracemalloc.stop()
        assert status == 0
        return used

    peak(2)
    assert peak(90_000) < peak(30_000) + 300_000


@both_ways
@pytest.mark.parametrize("form", FORMATS)
def test_blocks_do_not_show_in_what_is_printed(cli, write, monkeypatch, form, fast):
    table = write("id,prior_sd,trial_loghr,trial_se\na,1,,\nlonger name,2,-0.2,0.1\nc,1,,\n")
    line = f"eval normal {table} prior_mean=0,-0.25 level=0.8:0.9:0.1 --format {form} {fast}"
    whole = cli(line)
    assert whole.status == 0 and "conflict_p" in whole.out
    monkeypatch.setattr(eval_command, "_CELLS_PER_BLOCK", 1)
    assert cli(line) == whole


def test_a_bad_case_in_a_late_block_prints_no_results(cli, monkeypatch):
    monkeypatch.setattr(eval_command, "_CELLS_PER_BLOCK", 1)
    run = cli("eval elicit-interval prior_hr_lower=0.5:1:0.25 prior_hr_upper=0.9 prior_level=0.8 --format csv")
    assert (run.status, run.out) == (2, "") and "prior_hr_lower=1.00: " in run.err


@pytest.fixture
def failing_sd():
    """`sd` cannot be established where prior_mean is 1."""
    output = OUTPUTS["sd"]
    sound = output.compute

    def compute(analysis):
        if analysis.ops.holds(analysis["prior_mean"] == 1):
            raise Undecided
        return sound(analysis)

    object.__setattr__(output, "compute", compute)
    yield
    object.__setattr__(output, "compute", sound)


@both_ways
@pytest.mark.parametrize("outputs", ["", "--outputs sd,var"])
def test_eval_prints_the_outputs_that_did_not_fail(cli, failing_sd, fast, outputs):
    one = cli(f"eval normal prior_mean=1 prior_sd=2 {outputs} {fast}")
    assert {("sd", "failed"), ("var", "4.0")} <= {tuple(line.split()) for line in one.out.splitlines()}
    assert one.status == 2 and "sd: its digits could not be established" in one.err
    many = cli(f"eval normal prior_mean=0,1,2 prior_sd=2 --format csv {outputs} {fast}")
    rows = [(row["sd"], row["var"]) for row in csv.DictReader(io.StringIO(many.out))]
    assert rows == [("2.0", "4.0"), ("failed", "4.0"), ("2.0", "4.0")]
    assert many.status == 2 and "prior_mean=1: sd: its digits" in many.err


def test_a_precision_error_carries_the_other_results(failing_sd):
    with pytest.raises(lx.PrecisionError) as one:
        lx.evaluate("normal", "sd,var", prior_mean=1, prior_sd=2)
    error = pickle.loads(pickle.dumps(one.value))
    assert (error.results, list(error.failures)) == ({"var": 4}, ["sd"])
    with pytest.raises(lx.PrecisionError, match=r"position \[0, 1\]: sd") as arrays:
        lx.evaluate_arrays("normal", "sd,var", prior_mean=[[0, 1, 2]], prior_sd=2)
    np.testing.assert_equal(arrays.value.results, {"sd": [[2, np.nan, 2]], "var": [[4, 4, 4]]})
    with pytest.raises(lx.PrecisionError, match="prior_mean=1: sd") as swept:
        lx.sweep("normal", "prior_mean", [0, 1, 2], "sd,var", prior_sd=2)
    np.testing.assert_equal(swept.value.results, {"prior_mean": [0, 1, 2], "sd": [2, np.nan, 2], "var": [4, 4, 4]})


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("redirection", [">/dev/full", ">&-"])
@pytest.mark.parametrize("line", [NORMAL, "--help", "eval normal prior_mean=1:200:1 prior_sd=1", "explain"])
def test_output_that_cannot_be_written_is_not_a_failed_check(line, redirection):
    run = in_shell(f"{line} {redirection}")
    assert run.returncode == 2 and run.stderr.splitlines()[-1].startswith("loghr-exact: error: ")


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
@pytest.mark.parametrize("line", ["eval normal 2>/dev/full", "eval normal 2>&-", "eval normal - <&-"])
def test_the_other_streams_may_be_closed_too(line):
    run = in_shell(line)
    assert (run.returncode, run.stdout) == (2, "")


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_fork_while_another_thread_computes():
    script = """
import os, signal, threading, time
from loghr_exact import evaluate
from loghr_exact.numeric.settle import settle
started = threading.Event()
threading.Thread(target=settle, args=[lambda ops: started.set() or time.sleep(0.3)]).start()
started.wait()
if not os.fork():
    signal.alarm(30)
    os._exit(int(evaluate("normal", "sd", prior_mean=0, prior_sd=7)["sd"]))
print(os.waitstatus_to_exitcode(os.wait()[1]))
"""
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True).stdout == "7\n"


@pytest.mark.parametrize("option", ["", "--fast", "--digits 1", "--digits 20"])
def test_a_count_is_a_whole_number(cli, option):
    # Schoenfeld: 4 (1.96 + 0.8416)² / log(0.7)² = 246.8.
    line = f"eval no-borrowing true_hr=0.7 --outputs events_needed {option}"
    assert cli(line).out == "events_needed  247\n"
    assert repr(json.loads(cli(f"{line} --format json").out)[0]["events_needed"]) == "247"


@pytest.mark.parametrize("options", [{}, {"digits": 2}, {"exact": True}])
def test_a_count_is_an_int(options):
    assert repr(lx.evaluate("no-borrowing", "events_needed", true_hr="0.7", **options)) == "{'events_needed': 247}"


def test_the_table_says_that_design_outputs_ignore_the_estimate(cli):
    design = f"{NORMAL} trial_events=162 true_hr=0.75"
    note = cli(f"{design} trial_hr=0.83").out.splitlines()[-1]
    assert "ignore the trial's estimate" in note and "power" in note and "prob_below" not in note
    assert "ignore" not in cli(design).out + cli(f"{design} trial_hr=0.83 --format csv").out


def test_a_name_in_j_asks_for_every_number(cli):
    run = cli(f"{MAP} {studies(2)} --outputs shrunk_mean_j --fast")
    assert run.out.split()[::2] == ["shrunk_mean_1", "shrunk_mean_2"]
    assert "needs a map model" in cli(f"{NORMAL} --outputs shrunk_mean_j").err
    assert "put a number in place of j" in cli(f"{MAP} study_se_j=1").err


def test_the_users_unit_sd_overrides_that_of_a_mixture_file(cli, write, monkeypatch):
    inputs = {"prior_weight_1": 1, "prior_mean_1": 0, "prior_sd_1": 1, "unit_sd": 3}
    monkeypatch.setattr(sources, "mixture_inputs", lambda path, flipped: inputs)
    line = "eval mixture --mixture prior.json --outputs ess_moment"
    assert (cli(line).out, cli(f"{line} unit_sd=4").out) == ("ess_moment  9.0\n", "ess_moment  16.0\n")
    assert cli(line, write("id,unit_sd\na,5\nb,\n")).out.split()[-6:] == ["a", "5", "25.0", "b", "3", "9.0"]


def test_the_most_priors_of_a_report(cli, write):
    def report(count):
        prior = '[[priors]]\nname = "Prior {0}"\nmodel = "normal"\nprior_mean = 0\nprior_sd = {0}\n'
        text = "format = 1\n[trial]\nloghr = -0.3\nse = 0.2\n" + "".join(map(prior.format, range(1, count + 1)))
        analysis = write(text, "analysis.toml")
        return cli("report", analysis, "-o", analysis.with_suffix(".html"))

    assert report(20).status == 0
    assert "from 1 to 20" in report(21).err


@pytest.mark.parametrize("name", ["level", "borrow_weight", "prior_weight_2", "discount", "max_type_1_error"])
def test_any_share_may_be_typed_as_a_percentage(name):
    assert list(map(float, values_of(name, "5%,50%"))) == [0.05, 0.5]


@pytest.mark.parametrize("name", ["precision", "true_hr", "trial_sign", "trial_look"])
def test_no_other_input_may_be_typed_as_a_percentage(name):
    with pytest.raises(lx.InputError):
        values_of(name, "100%")
