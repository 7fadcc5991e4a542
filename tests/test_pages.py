"""The analysis file, and the report of a finished trial as text."""

import hashlib
import math
import re
import shlex
import shutil

import pytest
from report_support import NORMAL, ROBUST, TRIAL, report, rows_under, words_of
from support import EXAMPLES

import loghr_exact as lx
from loghr_exact.files.analysis_file import read_analysis
from loghr_exact.numeric.numerals import number
from loghr_exact.pages.prior_results import findings_of
from loghr_exact.spec.models import MODELS

HOSTILE = "_$x$ {0} <script>document.title='run'</script> & <img src=x>"
FIRST_RELEASE = """
# The Cox fits are of the `rotterdam` and `gbsg` data in R's survival package.
# They illustrate the arithmetic and make no clinical claim.
format = 1
title = "Hormonal therapy in node-positive breast cancer: Rotterdam borrowed into GBSG"
treatment = "hormonal therapy"
control = "no hormonal therapy"

[trial]
label = "GBSG"
file = "gbsg_coxph_csv2.csv"
term = "hormon"

[history]
label = "Rotterdam"
file = "rotterdam_coxph.csv"
term = "hormon"

[settings]
threshold_hr = 0.87
success_prob = 0.975
true_hr = 0.65

[[priors]]
name = "Robust commensurate"
model = "commensurate"
precision = 25
borrow_weight = 0.7
vague_mean = 0
vague_sd = 2

[[priors]]
name = "Half-normal link"
model = "commensurate-halfnormal"
link_scale = 0.5
"""


def test_the_first_releases_file_gives_its_numbers(tmp_path):
    for name in ("gbsg_coxph_csv2.csv", "rotterdam_coxph.csv"):
        shutil.copy(EXAMPLES / name, tmp_path)
    page = report(tmp_path, FIRST_RELEASE)
    printed_then = {
        "Median HR": ["0.6912", "0.6881", "0.6901", "0.6895"],
        "95% credible interval": ["0.5373 to 0.8891", "0.6016 to 0.7870", "0.5548 to 0.8586", "0.5598 to 0.8512"],
        "Mean log HR": ["−0.3694", "−0.3738", "−0.3708", "−0.3715"],
        "P(HR < 0.87)": ["0.9634", "0.9997", "0.9811", "0.9838"],
        "Conflict p": ["0.9670", "0.9701", "0.9841"],
        "Borrowing probability": ["–", "0.9498", "–"],
        "ELIR": ["609.2", "48.15", "49.29"],
        "Critical HR": ["0.6763", "0.9830", "0.7033", "0.7099"],
        "Type I error": ["0.02500", "0.8292", "0.04890", "0.05671"],
        "Power at HR 0.65": ["0.6214", "0.999359", "0.7302", "0.7537"],
        "Events for 80% power at HR 0.65": ["370", "295", "the prior decides", "295", "277"],
    }
    for heading, column in printed_then.items():
        rows = rows_under(page, heading)
        calibrated_too = heading.startswith("Events")
        assert [row[heading] for name, row in rows.items() if calibrated_too or "type I" not in name] == column
    text = words_of(page)
    assert "The tipping point is 0.1759: below it the rule is not met" in text
    assert hashlib.sha256((EXAMPLES / "rotterdam_coxph.csv").read_bytes()).hexdigest() in text


@pytest.mark.parametrize(("weight", "verdict"), [(0.175, "Not met"), (0.177, "Met"), (0.175894, None)])
def test_a_close_decision_shows_its_digits(tmp_path, weight, verdict):
    for name in ("gbsg_coxph_csv2.csv", "rotterdam_coxph.csv"):
        shutil.copy(EXAMPLES / name, tmp_path)
    analysis = FIRST_RELEASE.replace("weight = 0.7", f"weight = {weight}").rpartition("[[priors]]")[0]
    page = report(tmp_path, analysis)
    row = rows_under(page, "Rule")["Robust commensurate"]
    shown = float(row["P(HR < 0.87)"])
    assert shown != 0.975 and (shown > 0.975) == (row["Rule"] == "Met") and verdict in (None, row["Rule"])
    assert f"is {row['Rule'].lower()} under “Robust commensurate”" in words_of(page.select_one(".verdict"))


def test_users_text_stays_text(tmp_path):
    source = f'label = "{HOSTILE}"\nrationale = "{HOSTILE}"\n'
    page = report(
        tmp_path,
        f'title = "{HOSTILE}"\ntreatment = "{HOSTILE}"\n{TRIAL}{source}[history]\nhr = 0.7\nevents = 99\n{source}'
        f'{ROBUST}name = "{HOSTILE}"\nrationale = "{HOSTILE}"\n',
    )
    assert page.select("script, img, [src]") == [] and page.title.text == HOSTILE
    assert words_of(page.select_one("#methods")).count(HOSTILE) == 8


def test_the_appendix_repeats_the_run(tmp_path, cli):
    page = report(tmp_path, f"{TRIAL}[history]\nhr = 1.3\nevents = 379\nflip = true\n{ROBUST}")
    for name, row in rows_under(page, "Command").items():
        run = cli(*shlex.split(row["Command"])[1:], "--outputs", "hr_median", "--digits", "4")
        assert rows_under(page, "Median HR")[name.partition(",")[0]]["Median HR"] in run.out
        run = cli(*shlex.split(row["Command"])[1:], "--outputs", "type_1_error", "--digits", "4")
        assert rows_under(page, "Type I error")[name]["Type I error"] in run.out
    assert rows_under(page, "As given")["History"]["As given"] == "HR 1.3, events 379"


def test_nothing_misleads(tmp_path):
    cauchy = '[[priors]]\nmodel = "commensurate-halfcauchy"\nlink_scale = 0.3\n'
    settings = "[settings]\nthreshold_hr = 1.3\ntrue_hr = 0.8\nallocation = 0.75\n"
    page = report(tmp_path, f"{TRIAL}[history]\nhr = 0.7\nse = 0.05\n{settings}{cauchy}{ROBUST}")
    text = words_of(page)
    assert rows_under(page, "Discrepancy, in sds")["commensurate-halfcauchy"]["Discrepancy, in sds"] == "–"
    alone = "Does the prior alone meet the rule?"
    assert [row[alone] for row in rows_under(page, alone).values()] == ["No", "No", "Yes", "No", "No"]
    assert "non-inferiority margin" in text and "probability of benefit" not in text.lower()
    assert "weight 0.3 to a vague normal with mean 0 and sd 2" in text and "75% of patients" in text
    assert "There is no tipping point: the rule is met at every weight" in text


def test_a_rationale_of_several_lines_flows_after_a_lead_in(tmp_path):
    why = 'rationale = """\nThe same endpoint,\n\tand the same control.\n"""\n'
    page = report(tmp_path, f"{TRIAL}{why}[history]\nhr = 0.7\nevents = 99\n{why}{ROBUST}{why}")
    assert "\\n" not in words_of(page) and "\\t" not in words_of(page)
    assert words_of(page.select_one("#methods")).count(": The same endpoint, and the same control.") == 3


def test_a_rule_that_no_weight_meets(tmp_path):
    text = words_of(report(tmp_path, f"[trial]\nhr = 1.2\nse = 0.1\n[history]\nhr = 0.9\nse = 0.2\n{ROBUST}"))
    assert "the rule is met at no weight" in text and "not met at every" not in text


def test_the_verdict_leads_with_the_primary_prior(tmp_path):
    def prior(j, mean):
        return f'[[priors]]\nname = "P{j}"\nmodel = "normal"\nprior_mean = {mean}\nprior_sd = 0.2\n'

    page = report(tmp_path, TRIAL + "".join(prior(*pair) for pair in enumerate([0, -0.4, 0.1, 0.1, 0.2, 0.3])))
    assert words_of(page.select_one(".verdict")) == (
        "The rule for success is not met under “P0”, the primary prior. "
        "The same holds under 4 of the 5 other priors. The rule for success is met under “P1”."
    )


def test_the_data_table_has_the_estimates_that_a_prior_gives_itself(tmp_path):
    studies = "study_loghr_1 = -0.3\nstudy_se_1 = 0.1\nstudy_hr_2 = 0.5\nstudy_events_2 = 100\nheterogeneity = 0.1\n"
    fixed = f'[[priors]]\nmodel = "map-fixed"\noverall_mean = 0\noverall_sd = 2\n{studies}'
    rows = rows_under(report(tmp_path, f"{TRIAL}{ROBUST}hist_mean = -0.4\nhist_sd = 0.1\n{fixed}"), "As given")
    assert [(name, row["Log HR"], row["Standard error"]) for name, row in rows.items()][1:] == [
        ("Historical estimate of “commensurate”", "−0.400000", "0.100000"),
        ("Study 1 of “map-fixed”", "−0.300000", "0.100000"),
        ("Study 2 of “map-fixed”", "−0.693147", "0.200000"),
    ]


def test_a_type_1_error_near_1_prints_one_way(tmp_path):
    firm = '[[priors]]\nmodel = "normal"\nprior_mean = -0.5\nprior_sd = 0.05\n'
    page = report(tmp_path, f"[trial]\nevents = 100\n[settings]\nmax_type_1_error = 0.05\ntrue_hr = 0.7\n{firm}")
    for heading in ("Type I error (one-sided)", "Type I error", "Type I error with no change"):
        assert rows_under(page, heading)["normal"][heading] == "> 0.999999"
    assert "a type I error of > 0.999999" in words_of(page.select_one(".verdict"))
    (working,) = [words_of(row.td) for row in page.select(".worksheet tr") if words_of(row.th) == "Type I error"]
    assert working.endswith(">0.999999")


def test_numbers_that_are_not_finite():
    assert [number(x) for x in (math.inf, -math.inf, math.nan)] == ["∞", "−∞", "undefined"]


def test_a_tipping_point_near_1_is_not_printed_as_1(tmp_path):
    trial = "[trial]\nloghr = 0.3\nse = 0.1\n[history]\nloghr = -0.6\nse = 0.05\n"
    text = words_of(report(tmp_path, trial + ROBUST.replace("precision = 25", 'precision = "inf"')))
    assert "The tipping point is 0.99999999" in text


def test_an_output_that_fails_costs_only_its_cell(tmp_path, monkeypatch):
    def give_up(*_):
        raise lx.PrecisionError("the scan gave up")

    monkeypatch.setattr("loghr_exact.engine.sizing.Sizing.events_needed", give_up)
    page = report(tmp_path, f"{TRIAL}[settings]\ntrue_hr = 0.7\n{NORMAL}")
    heading = "Events for 80% power at HR 0.7"
    assert rows_under(page, heading)["normal"][heading] == "not established"
    assert "the scan gave up" in words_of(page) and rows_under(page, "Rule")["normal"]["Rule"] == "Not met"


@pytest.mark.parametrize(
    ("keys", "loghr", "se"),
    [
        ("o_minus_e = -8\nlogrank_var = 25", -0.32, 0.2),
        ("z = -2\nevents = 100", -0.4, 0.2),
        ("logrank_p = 0.05\nsign = 1\nse = 0.1", 0.1959963984540054, 0.1),
        ("o_minus_e = -8\nlogrank_var = 25\nflip = true", 0.32, 0.2),
        ('file = "odd.csv"\ncolumns = { Effekt = "loghr", Fehler = "se" }', -0.3, 0.15),
    ],
)
def test_the_forms_of_a_source(write, keys, loghr, se):
    write("Effekt,Fehler\n-0.3,0.15\n", "odd.csv")
    plan = read_analysis(write(f"[trial]\n{keys}\n[history]\n{keys}\n{ROBUST}", "analysis.toml"))
    for source in (plan.trial, *plan.past):
        assert (source.estimate.loghr(), source.estimate.se()) == pytest.approx((loghr, se), rel=1e-14)
    assert findings_of(plan)[1].values["mean"] == pytest.approx(loghr, rel=1e-14)


def test_benefit_above_is_the_mirror_image(tmp_path):
    def page(sign, benefit, ratio):
        return report(
            tmp_path,
            f"[trial]\nloghr = {sign}0.25\nse = 0.15\n[history]\nloghr = {sign}0.4\nse = 0.1\n[settings]\n"
            f'benefit = "{benefit}"\nsuccess_prob_2 = 0.5\nthreshold_hr_2 = {ratio}\n{ROBUST}',
        )

    above, below = page("", "above", 1.25), page("-", "below", 0.8)
    for ours, theirs in (("P(HR > 1)", "P(HR < 1)"), ("Rule", "Rule"), ("Type I error", "Type I error")):
        mirrored = [row[theirs] for row in rows_under(below, theirs).values()]
        assert [row[ours] for row in rows_under(above, ours).values()] == mirrored
    assert "P(HR > 1) > 0.975 and P(HR > 1.25) > 0.5" in words_of(above) and "P(HR <" not in words_of(above)


@pytest.mark.parametrize("half", [0, 1])  # One report holds at most 20 priors.
def test_every_model_goes_into_a_report(cli, write, tmp_path, half):
    def prior(model):
        return f'[[priors]]\nmodel = "{model.name}"\n' + "".join(
            f"{n} = {x}\n" for n, x in model.example_inputs.items()
        )

    models = list(MODELS.values())[half::2]
    flat = '[[priors]]\nname = "flat"\nmodel = "commensurate"\nprecision = 0\n[history]\nhr = 0.7\nevents = 300\n'
    run = cli("report", write(TRIAL + "".join(map(prior, models)) + flat, "all.toml"), "-o", tmp_path / "all.html")
    assert run.status == 0, run.err
    page = (tmp_path / "all.html").read_text(encoding="utf-8")
    assert all(f"<h3>{model.name}</h3>" in page for model in models) and ">nan" not in page


@pytest.mark.parametrize(
    ("analysis", "words"),
    [
        ("= nonsense", "not valid TOML"),
        (NORMAL, "[trial]: is missing"),
        (TRIAL, "0 [[priors]]"),
        (f"format = 2\n{TRIAL}{NORMAL}", "reads format 1"),
        (f"titel = 'x'\n{TRIAL}{NORMAL}", "Did you mean title?"),
        (f"{TRIAL}{NORMAL}level = 0.9\n", "belongs in"),
        (f"{TRIAL}{NORMAL}{NORMAL}", "is taken"),
        (f"{TRIAL}{NORMAL}name = 'Pooling'", "is taken"),
        (f"{TRIAL}{NORMAL.replace('= 1', '= -1')}", "[[priors]] 1: prior_sd = -1"),
        (f"{TRIAL}[[priors]]\nmodel = 'commensurate'\nprecision = 1\n", "needs one [history]"),
        (f"[trial]\nlabel = 'x'\n{NORMAL}", "either its events or its se"),
        (f"[trial]\nz = -2\nloghr = 1\nse = 1\n{NORMAL}", "give loghr with se"),
        (f"[trial]\nevents = 300\n[[looks]]\nevents = 100\n{NORMAL}", "must be the final analysis"),
        (f"[[looks]]\nevents = 200\n[[looks]]\nevents = 100\n{NORMAL}", "the looks must rise"),
        (f"[[looks]]\nsuccess_prob = 0.9\n{NORMAL}", "[[looks]] 1: give either events or se"),
        (f"[[looks]]\nevents = 9\nsuccess_prob = 0.6\nfutility_prob = 0.9\n[[looks]]\nevents = 99\n{NORMAL}", "cross"),
        (f"[trial]\nevents = 9\nallocation = 0.6\n[settings]\nallocation = 0.7\n{NORMAL}", "give it once"),
        (f"{TRIAL}[settings]\nthreshold_hr_2 = 0.8\n{NORMAL}", "success_prob_2"),
        (f"{TRIAL}look = 2\n{NORMAL}", "has no [[looks]]"),
        *((f"{TRIAL}look = {x}\n[[looks]]\nevents = 9\n{NORMAL}", "from 1 to 1") for x in (2, -1, 0.5, "true", "'x'")),
        (f"[trial]\nlook = 1\n[[looks]]\nevents = 9\n{NORMAL}", "give the trial's estimate too"),
        (f"[[looks]]\nevents = 9\nsuccess_prob = 0.9\n{NORMAL}success_prob = 0.99", "would not apply to the final"),
        (f"[trial]\nfile = 'gone.csv'\n{NORMAL}", "gone.csv"),
    ],
)
def test_a_failed_run_leaves_the_earlier_report(cli, write, analysis, words):
    earlier = write("earlier", "report.html")
    run = cli("report", write(analysis, "analysis.toml"), "-o", earlier)
    assert run.status == 2 and words in run.err and earlier.read_text() == "earlier"


def test_a_second_tipping_point_is_mentioned(cli, write, tmp_path):
    analysis = """
        [trial]
        loghr=-0.66
        se=0.27
        [history]
        loghr=-0.11
        se=0.08
        [[priors]]
        model="commensurate"
        precision=200
        borrow_weight=0.7
        vague_mean=0
        vague_sd=2
    """
    assert cli("report", write(analysis, "twice.toml"), "-o", tmp_path / "twice.html").status == 0
    page = (tmp_path / "twice.html").read_text(encoding="utf-8")
    assert "smallest tipping point is 31.84: below it the rule is met. The decision also changes near 22" in page


def test_a_report_never_replaces_its_own_input(cli, write):
    path = write(TRIAL + NORMAL, "analysis.toml")
    assert cli("report", path, "-o", path).status == 2 and path.read_text(encoding="utf-8") == TRIAL + NORMAL


@pytest.mark.parametrize("name", ["report.doc", "report.PDF"])
def test_a_report_is_only_html_or_word(cli, write, tmp_path, name):
    run = cli("report", write(TRIAL + NORMAL, "analysis.toml"), "-o", tmp_path / name)
    assert run.status == 2 and "report.html" in run.err and not (tmp_path / name).exists()


@pytest.mark.parametrize("spread", ["events = 300", "se = 0.12"])
def test_a_report_keeps_the_allocation(tmp_path, spread):
    page = report(tmp_path, f'[trial]\nhr = 0.75\n{spread}\nallocation = "2/3"\n[settings]\ntrue_hr = 0.7\n{NORMAL}')
    heading = "Events for 80% power at HR 0.7"
    assert rows_under(page, heading)["No borrowing, at a type I error of 0.025"][heading] == "278"


def test_a_row_with_its_own_rule(write, tmp_path):
    robust = 'model = "commensurate"\nprecision = 100\nborrow_weight = 0.5\nvague_mean = 0\nvague_sd = 2\n'
    analysis = (
        "[trial]\nloghr = -0.35\nse = 0.15\n[history]\nloghr = -0.6\nse = 0.1\n"
        f'[[priors]]\nname = "Dual"\n{robust}threshold_hr_2 = 0.65\nsuccess_prob_2 = 0.5\n{NORMAL}'
    )
    rows = {finding.name: finding for finding in findings_of(read_analysis(write(analysis, "analysis.toml")))}
    text = words_of(report(tmp_path, analysis))
    for name in ("Dual", "No borrowing, by the rule of Dual", "Pooling, by the rule of Dual"):
        assert f"For “{name}”, success means P(HR < 1) > 0.975 and P(HR < 0.65) > 0.5." in text
    assert text.count("”, success means") == 3
    assert rows["No borrowing, by the rule of Dual"].values["critical_hr"] == 0.65
    assert rows["No borrowing"].values["type_1_error"] == 0.025
    # The first criterion holds at every weight, so only the second can tip the decision.
    tipped = {"borrow_weight": re.search(r"The tipping point is ([\d.]+):", text)[1], "threshold_hr": "0.65"}
    at_tipping = lx.evaluate("commensurate", "prob_below", **rows["Dual"].prior.inputs | tipped)
    assert at_tipping["prob_below"] == pytest.approx(0.5, abs=1e-4)


@pytest.mark.parametrize(("settings", "size"), [("", 4), ("[settings]\nunit_sd = 2\n", 16)])
def test_a_report_takes_rbest_sigma_unless_told(write, tmp_path, settings, size):
    mixture = write('{"meta":{"class":["normMix"],"sigma":[1]},"comp":[[1],[0],[0.5]]}', "mixture.json")
    page = report(tmp_path, f"{TRIAL}{settings}[[priors]]\nmodel = 'mixture'\nfile = '{mixture}'")
    assert float(rows_under(page, "ELIR")["mixture"]["Sample size: moment"]) == size
    assert ("For mixture the sd is 1 instead" in words_of(page)) == (not settings)
