"""Tables as people save them give the clean table's result, or a message with the place and the cause."""

import csv
import datetime
import io
import json

import openpyxl
import pytest

from loghr_exact.spec.outputs import OUTPUTS
from loghr_exact.spec.selection import ignores_estimate

CLEAN = "id,prior_mean,prior_sd,level\nÄ,-0.30,0.125,0.9\nb,1.5,2,0.95\n"
EVAL = "eval normal --outputs lower --format csv"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")


def workbook(*rows, second_sheet=False):
    book, data = openpyxl.Workbook(), io.BytesIO()
    for sheet in [book.active, *([book.create_sheet("Other")] if second_sheet else [])]:
        for row in rows:
            sheet.append(row)
    book.save(data)
    return data.getvalue()


def lowers(run):
    assert run.status == 0, run.err
    return [(row["id"], row["lower"]) for row in csv.DictReader(io.StringIO(run.out))]


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("cp1252"),
        CLEAN.replace(",", "\t").encode("utf-16"),
        SEMICOLONS,
        "sep=;\n" + SEMICOLONS,
        SEMICOLONS.replace(";", "\t"),
        "Table 3, by mean\n\n" + CLEAN.replace("\nb", "\n,,,\n\nb"),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("id,prior_mean,prior_sd", "ID,Prior Mean,PRIOR_SD"),
        CLEAN.replace("-", "−").replace("0.95", "95%").replace("0.125", "1.25E-1"),
        CLEAN.replace("-0.30", '"-0,30"').replace("0.95", "."),
        CLEAN.replace("0.95", "NA"),
        '"","id","prior_mean","prior_sd","level"\n"1","Ä",-0.30,0.125,0.9\n"2","b",1.5,2,0.95\n',
        '"id"\t"prior_mean"\t"prior_sd"\t"level"\n"1"\t"Ä"\t-0.30\t0.125\t0.9\n"2"\t"b"\t1.5\t2\t0.95\n',
        '"id" "prior_mean" "prior_sd" "level"\n"1" "Ä" -0.30 0.125 0.9\n"2" "b" 1.5 2 0.95\n',
        workbook(["A title"], [], ["id", "prior_mean", "prior_sd", "level"], ["Ä", -0.3, "0,125", 0.9], ["b", 1.5, 2]),
    ],
    ids=lambda saved: ascii(saved[: 10 if isinstance(saved, bytes) else 20]),
)
@pytest.mark.parametrize("path", ["", "--fast"])
def test_a_saved_table_gives_the_clean_result(cli, write, saved, path):
    assert lowers(cli(f"{EVAL} {path}", write(saved, "saved"))) == lowers(cli(f"{EVAL} {path}", write(CLEAN)))


@pytest.mark.parametrize(
    ("saved", "words"),
    [
        (CLEAN.replace(",2,", ',"1,234",'), "row 3, column prior_sd: 1,234 could be 1.234 or 1234"),
        (SEMICOLONS.replace(";2;", ";1.234;"), "row 3, column prior_sd: 1.234 is ambiguous"),
        (CLEAN.replace("1.5", "1,5"), "row 3: 5 cells, but the header names 4; is a decimal comma unquoted?"),
        ("prior_mean;prior_sd\n0;1.500\n", "1.500 is ambiguous"),
        ("prior_mean,prior_sd\n0,0,2\n", "3 cells"),
        (CLEAN.replace(",0.95", ""), "row 3: 3 cells"),
        (CLEAN.replace("1.5", "1.5*"), "row 3: prior_mean = 1.5*"),
        (CLEAN.replace("1.5", "15%"), "row 3: prior_mean = 15%"),
        (CLEAN.replace("1.5", "1e999"), "row 3: prior_mean = 1e999"),
        (CLEAN.replace("1.5", "NaN"), "row 3: prior_mean = NaN"),
        (CLEAN.replace("1.5", ""), "row 3: prior_mean is missing"),
        (CLEAN.replace(",2,", ",-2,"), "row 3: prior_sd = -2"),
        (CLEAN.replace("b,", '"b,'), "quotation mark"),
        (CLEAN.replace("level", "levle"), "Did you mean level?"),
        (CLEAN.replace("level", "Prior_SD"), "appears twice"),
        (CLEAN.replace("level", "tau"), "ambiguous"),
        ("prior_mean,prior_sd\n", "no rows"),
        ("", "empty"),
        (b"\xd0\xcf\x11\xe0 old", "save it as"),
        (b"PK\x03\x04 broken", "not a readable"),
        (workbook(["prior_mean", "prior_sd", "level"], [0, 1, "=0.9"]), "level = =0.9"),
        (workbook(["prior_mean", "prior_sd"], [0, datetime.date(2020, 1, 5)]), "prior_sd = 2020-01-05"),
        (workbook(["prior_mean", "prior_sd"], [0, 1], second_sheet=True), "--sheet"),
    ],
    ids=lambda value: ascii(value[: 10 if isinstance(value, bytes) else 24]),
)
@pytest.mark.parametrize("path", ["", "--fast"])
def test_a_doubtful_table_is_refused(cli, write, saved, words, path):
    run = cli(f"{EVAL} {path}", write(saved))
    assert run.status == 2 and words in run.err and "table.csv" in run.err


def test_digits_survive_as_typed(cli, write):
    run = cli(
        "eval normal --outputs mean --digits 30", write("prior_mean;prior_sd\n0,123456789012345678901234567891;1\n")
    )
    assert run.out.split() == ["mean", "0.123456789012345678901234567891"]


def test_columns_can_be_renamed_and_set(cli, write):
    run = cli(
        "eval normal prior_sd=3 --column Est=prior_mean --outputs mean,var --format json", write("Est,note\n1,x\n")
    )
    assert json.loads(run.out) == [{"prior_mean": "1", "note": "x", "prior_sd": "3", "mean": 1, "var": 9}]


def test_an_empty_group_is_an_absent_component(cli, write):
    table = "prior_weight_1,prior_mean_1,prior_sd_1,prior_weight_2,prior_mean_2,prior_sd_2\n1,3,1,,,\n0.5,3,1,0.5,1,1\n"
    run = cli("eval mixture --outputs mean,weight_2 --format csv", write(table))
    assert [line.split(",")[-2:] for line in run.out.splitlines()] == [
        ["mean", "weight_2"],
        ["3.0", ""],
        ["2.0", "0.5"],
    ]


def test_text_stays_text_in_a_spreadsheet(cli, write):
    run = cli("eval normal --outputs mean --format csv", write("=A1,prior_mean,prior_sd\n=1+1,-1/4,1\n@x,-1,1\n"))
    assert run.out.splitlines() == ["'=A1,prior_mean,prior_sd,mean", "'=1+1,-1/4,1,-0.25", "'@x,-1,1,-1.0"]


def test_lists_and_ranges_sweep(cli):
    run = cli("eval normal prior_mean=0:0.3:0.1 prior_sd=1,2 --outputs var --format csv")
    assert run.out.splitlines()[1:] == [f"0.{tenth},{sd},{sd * sd}.0" for tenth in range(4) for sd in (1, 2)]


TRIAL = "eval normal prior_mean=0 prior_sd=2 trial_hr=0.8 trial_events=200 true_hr=0.7"
LEADING = ["hr_median", "hr_lower", "hr_upper", "prob_below", "prob_above", "success"]


def test_one_case_is_listed_under_headings(cli):
    sections = [section.splitlines() for section in cli(TRIAL).out.split("\n\n")]
    names = {heading: [line.split()[0] for line in lines if line[0] == " "] for heading, *lines in sections}
    assert next(iter(names.items())) == ("Hazard ratio and decision", LEADING)
    assert sections[-1][-1] == f"note: design outputs ignore the trial's estimate: {', '.join(names['Design'])}"
    in_json = [name for name in json.loads(cli(f"{TRIAL} --format json").out)[0] if f" {name}=" not in TRIAL]
    assert in_json[:3] == ["mean", "var", "sd"]
    assert sorted(in_json) == sorted(name for group in names.values() for name in group)
    assert cli(f"{TRIAL} --outputs sd,success").out.split()[::2] == ["sd", "success"]


def test_several_cases_lead_with_the_hazard_ratio(cli):
    assert cli(f"{TRIAL} level=0.8,0.9").out.split()[:7] == ["level", *LEADING]


def test_the_design_group_is_what_ignores_the_estimate():
    assert [name for name, output in OUTPUTS.items() if ignores_estimate(output) != (output.group == "Design")] == []


PRIOR = "eval normal prior_mean=-0.4 prior_sd=0.3 --outputs prob_below --format csv"
SLIPS = [
    *["trial_mean", "trial_estimate", "trial_coef", "Trial Coef", "trial.estimate", "trialEstimate", "trial_n"],
    *["trial_se_1", "study_loghr", "hist_estimate", "true_effect", "look_no", "max_alpha", "loghr", "HR", "threshold"],
]


@pytest.mark.parametrize("heading", SLIPS)
def test_a_column_named_like_an_input_is_refused_until_it_is_renamed_or_called_a_note(cli, write, heading):
    table = write(f"{heading},trial_se,prob_below\n0.2,0.15,0.275\n")
    for line in (PRIOR, f"{PRIOR} --fast", "validate normal prior_mean=-0.4 prior_sd=0.3"):
        run = cli(line, table)
        assert run.status == 2 and f'--column "{heading}=note"' in run.err
    # Φ(-0.08 / √0.018) with the estimate, and Φ(0.4 / 0.3) without it.
    assert cli(PRIOR, table, "--column", f"{heading}=trial_loghr").out.split(",")[-1].startswith("0.27549")
    assert cli(PRIOR, table, "--column", f"{heading}=note").out.split(",")[-1].startswith("0.90878")


@pytest.mark.parametrize("heading", ["trial_id", "Trial No", "study_name", "study_name_1", "prior", "design", "site"])
def test_a_plain_label_passes_through(cli, write, heading):
    assert cli(PRIOR, write(f"{heading},trial_se\n7,0.15\n")).out.startswith(f"{heading},trial_se,")


def test_any_columns_may_be_notes_and_a_new_name_is_checked_too(cli, write):
    table = write("trial_coef,trial_loghr,trial_se\n1,0.2,0.15\n")
    header, row = cli(f"{PRIOR} --column trial_coef=note --column trial_loghr=note", table).out.splitlines()
    assert header.startswith("trial_coef,trial_loghr (note),trial_se,") and ",0.90878" in row
    assert "trial_mean is not an input" in cli(f"{PRIOR} --column trial_coef=trial_mean", table).err


@pytest.mark.parametrize("heading", ["trial_mean", "trial_estimate", "trial_coef", "loghr"])
def test_another_word_for_the_estimate_is_pointed_to_ours(cli, write, heading):
    assert "Did you mean trial_loghr?" in cli(PRIOR, write(f"{heading},trial_se\n0.2,0.15\n")).err
