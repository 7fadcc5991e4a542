"""Reports of priors from experts, from typed judgements, and from several discounted studies."""

import hashlib
import math
import re
import shlex
import shutil
import zipfile
from statistics import NormalDist

import pytest
from report_support import report, rows_under, words_of
from scipy.optimize import least_squares
from support import EXAMPLES

import loghr_exact as lx
from loghr_exact.errors import InputError
from loghr_exact.files.analysis_file import read_analysis

CHIPS = EXAMPLES / "experts.csv"
EXPERTS = f"[[priors]]\nexperts = '{CHIPS}'\n"
ROBUST = "borrow_weight = 0.8\nvague_mean = 0\nvague_sd = 2\n"
FINAL, DESIGN = "[trial]\nhr = 0.8\nevents = 300\n", "[trial]\nevents = 300\n[settings]\ntrue_hr = 0.72\n"
LOOKS = "looks = [{events = 150, futility_prob = 0.6}, {events = 300}]\n"
POWER = '[[priors]]\nmodel = "power-studies"\n'
STUDIES = "study,loghr,se,discount\nOne,-0.3,0.1,0.5\nTwo,-0.1,0.2,1\n"
JUDGED = {
    "Expert A": {0.5: 0.05, 0.6: 0.25, 0.7: 0.6, 0.8: 0.85, 0.9: 0.95},
    "Expert B": {0.6: 0.05, 0.7: 0.2, 0.8: 0.5, 0.9: 0.75, 1: 0.9},
    "Expert C": {0.7: 0.05, 0.8: 0.15, 0.9: 0.4, 1: 0.7, 1.1: 0.9},
}


def fitted(judged):
    """By SciPy, not by the package."""
    found = least_squares(
        lambda x: [NormalDist(*x).cdf(math.log(hr)) - p for hr, p in judged.items()],
        [-0.2, 0.2],
        bounds=([-9, 0.01], 9),
        gtol=1e-14,
        ftol=1e-14,
    )
    return NormalDist(*found.x)


def robust(normal):
    return lx.Normal(normal.mean, sd=normal.stdev).robustify(borrow_weight="0.8", vague=lx.Normal(0, sd=2))


def numbers(*cells):
    return [float(x) for cell in cells for x in re.findall(r"\d[\d.]*", cell)]


def by_expert(page):
    """The sentence and the table."""
    (heading,) = [h3 for h3 in page.select("h3") if words_of(h3).endswith("expert by expert")]
    return words_of(heading.find_next("p")), rows_under(page, "Prior from")


def plan_of(folder, analysis):
    (folder / "analysis.toml").write_text(analysis, encoding="utf-8")
    return read_analysis(folder / "analysis.toml")


def typed(judged):
    pairs = (f"prior_hr_{j} = {hr}\nprior_p_{j} = {p}\n" for j, (hr, p) in enumerate(judged.items(), 1))
    return '[[priors]]\nname = "Ours"\nmodel = "elicit-quantiles"\n' + "".join(pairs)


@pytest.fixture(scope="module")
def final(tmp_path_factory):
    return report(tmp_path_factory.mktemp("final"), FINAL + EXPERTS + ROBUST)


def test_the_feedback_is_that_of_each_fit_and_of_the_pool(final):
    rows, fits = rows_under(final, "Quartiles"), {name: fitted(judged) for name, judged in JUDGED.items()}
    assert list(rows) == [*JUDGED, "Linear pool"]
    for name, fit in fits.items():
        quantiles = [math.exp(fit.inv_cdf(p)) for p in (0.5, 0.25, 0.75, 0.05, 0.95, 0.025, 0.975)]
        assert numbers(*list(rows[name].values())[1:]) == pytest.approx([1 / 3, *quantiles, fit.cdf(0)], rel=5e-4)
    ends = numbers(rows["Linear pool"]["90% interval"])
    assert [sum(fit.cdf(math.log(hr)) for fit in fits.values()) / 3 for hr in ends] == pytest.approx(
        [0.05, 0.95], abs=3e-4
    )
    (table,) = [table for table in final.select("table") if "Judged HR" in words_of(table.thead or table)]
    for body, (name, judged) in zip(table.select("tbody"), JUDGED.items(), strict=True):
        fit = fits[name]
        expected = [x for hr, p in judged.items() for x in (hr, p, fit.cdf(math.log(hr)), math.exp(fit.inv_cdf(p)))]
        assert words_of(body.th) == name and numbers(*map(words_of, body.select("td"))) == pytest.approx(
            expected, rel=5e-4
        )
    assert "fits badly" not in words_of(final) and "could not" not in words_of(final)


def test_each_expert_decides_with_the_same_vague_part(final):
    sentence, rows = by_expert(final)
    for name, judged in JUDGED.items():
        benefit = robust(fitted(judged)).update(lx.Estimate.from_hr("0.8", events=300)).hr.cdf(1)
        assert float(rows[name]["P(HR < 1)"]) == pytest.approx(benefit, abs=1e-4)
        assert rows[name]["Rule"] == ("Met" if benefit > 0.975 else "Not met")
    assert sentence == (
        "The decision differs by expert: the rule for success is met under the pool, Expert A and Expert B; "
        "the rule for success is not met under Expert C."
    )
    assert sentence[1:] in words_of(final.select_one(".caution"))


def test_the_methods_state_the_pool_briefly_and_the_record_has_the_file(final):
    methods = words_of(final.select_one("#methods"))
    assert "linear pool" in methods and "least squares" in methods
    assert "weight 0.3333 on Expert A, with mean −0.3986 and sd 0.1711" in methods
    assert not re.search(r"\.\d{18}", words_of(final.main))
    assert f"experts.csv, SHA-256{hashlib.sha256(CHIPS.read_bytes()).hexdigest()}" in words_of(final)


def test_a_design_has_each_experts_error_rates(tmp_path):
    sentence, rows = by_expert(report(tmp_path, DESIGN + "max_type_1_error = 0.05\n" + EXPERTS + ROBUST))
    for name, judged in JUDGED.items():
        design = lx.Design(robust(fitted(judged)), events=300)
        expected = [design.critical_hr(), design.type_1_error(), design.power("0.72")]
        assert numbers(*list(rows[name].values())[1:]) == pytest.approx(expected, rel=5e-4)
    assert sentence.startswith("The design differs by expert: the type I error runs from 0.01800 (Expert C) to 0.1572")
    assert sentence.endswith("above the cap of 0.05 for Expert A and Expert B.")


@pytest.mark.parametrize(
    ("start", "words"),
    [
        ("[trial]\nhr = 0.6\nevents = 300\n", "does not differ by expert: the rule for success is met under the pool"),
        (LOOKS + "[trial]\nhr = 1.05\nevents = 150\n", "the trial stops for futility under Expert C"),
        (LOOKS + "[trial]\nhr = 0.8\nevents = 220\n", "There is no decision to compare, but the P(HR < 1) runs from"),
        ("[trial]\nevents = 300\n", "differs by expert: the final HR needed runs from"),
        (
            'looks = [{events = 150}, {events = 300}]\n[settings]\nspending = "pocock"\nmax_type_1_error = 0.025\n',
            "The design does not differ by expert",
        ),
        (
            'looks = [{events = 150}, {events = 300}]\n[settings]\nspending = "pocock"\nmax_type_1_error = 0.025\n'
            + FINAL,
            "The decision does not differ by expert",
        ),
    ],
)
def test_the_sentence_at_each_stage(tmp_path, start, words):
    page = report(tmp_path, start + EXPERTS + 'pool = "log"\n')
    assert words in by_expert(page)[0] and "could not" not in words_of(page)


@pytest.mark.parametrize("flip", ["true", '["Expert B"]'])
def test_the_printed_command_repeats_a_file_with_options(cli, tmp_path, monkeypatch, flip):
    (tmp_path / "panel 1.csv").write_text(CHIPS.read_text().replace("chips", "Jetons"))
    options = f'columns = {{Jetons = "chips"}}\nwhere = {{expert = ["Expert A", "Expert B"]}}\nflip = {flip}\n'
    page = report(tmp_path, FINAL + '[[priors]]\nexperts = "panel 1.csv"\npool = "log"\n' + options)
    monkeypatch.chdir(tmp_path)
    run = cli("", *shlex.split(rows_under(page, "Command")["Experts"]["Command"])[1:], "--outputs", "hr_median")
    assert float(run.out.split()[1]) == pytest.approx(float(rows_under(page, "Rule")["Experts"]["Median HR"]), rel=5e-4)
    medians = {name: float(row["Median HR"]) for name, row in rows_under(page, "Quartiles").items()}
    assert list(medians) == ["Expert A", "Expert B", "Logarithmic pool"]
    assert medians["Expert B"] > 1 and (medians["Expert A"] > 1) == (flip == "true")
    assert "Flipped" in words_of(page.select_one("#methods"))


@pytest.mark.parametrize("model", ["", 'model = "mixture"\n', 'model = "elicit-quantiles"\n'])
def test_one_expert_has_no_pool_and_benefit_may_lie_above(tmp_path, model):
    settings = '[settings]\nbenefit = "above"\nthreshold_hr = 0.9\n'
    page = report(tmp_path, FINAL + settings + EXPERTS + model + 'where = {expert = "Expert C"}\n')
    (row,) = rows_under(page, "Quartiles").values()
    assert float(row["P(HR > 0.9)"]) == pytest.approx(1 - fitted(JUDGED["Expert C"]).cdf(math.log(0.9)), abs=1e-4)
    assert "expert by expert" not in words_of(page) and "could not" not in words_of(page)


def test_typed_judgements_get_the_feedback_and_a_bad_fit_is_told(tmp_path):
    judged = {0.9: 0.75, 0.6: 0.25, 0.62: 0.5}
    page = report(tmp_path, FINAL + typed(judged))
    assert "probability 0.25 below a hazard ratio of 0.6, 0.5 below 0.62 and 0.75 below 0.9" in words_of(page)
    assert "A normal fits badly for Ours: the judgement puts 50% below a hazard ratio of 0.62" in words_of(page)
    assert float(rows_under(page, "Quartiles")["Ours"]["P(HR < 1)"]) == pytest.approx(fitted(judged).cdf(0), abs=1e-4)


@pytest.mark.parametrize("judged", [{1e-20: 1e-200, 1e20: 0.6}, {0.8: 0.1, 0.800000000001: 0.9}, {0.5: 0.25, 2: 0.75}])
def test_two_extreme_judgements_still_get_a_report(tmp_path, judged):
    page = report(tmp_path, FINAL + typed(judged))
    assert "Ours" in rows_under(page, "Quartiles") and "could not be drawn" not in words_of(page)


def test_names_stay_text(cli, tmp_path):
    names = ["<b>x</b> & {y}", "_$a$ \\z", "O'Neil, 先验"]
    table = CHIPS.read_text()
    for old, new in zip(JUDGED, names, strict=True):
        table = table.replace(old, f'"{new}"')
    (tmp_path / "named.csv").write_text(table)
    page = report(tmp_path, FINAL + '[[priors]]\nexperts = "named.csv"\n')
    assert not page.select("b")
    for part in (page.select_one("#methods"), page.select("figure")[1], page.select_one(".working-of")):
        assert all(name in words_of(part) for name in names)
    if shutil.which("pandoc"):
        assert cli("report", tmp_path / "analysis.toml", "-o", tmp_path / "a.docx").status == 0
        with zipfile.ZipFile(tmp_path / "a.docx") as word:
            text = word.read("word/document.xml").decode()
        assert "Quartiles" in text and "&lt;b&gt;x&lt;/b&gt; &amp; {y}" in text


@pytest.mark.parametrize(
    "past",
    [
        'studies = "d.csv"\n' + FINAL + POWER,
        FINAL + '[[studies]]\nfile = "d.csv"\n' + POWER,
        FINAL + POWER + 'studies = "d.csv"\n',
        FINAL + '[[studies]]\nfile = "d.csv"\nwhere = {study = "One"}\n'
        '[[studies]]\nlabel = "Two"\nloghr = -0.1\nse = 0.2\ndiscount = 0.3\n' + POWER + "discount_2 = 1\n",
    ],
)
def test_discounted_studies_by_every_way(tmp_path, past):
    (tmp_path / "d.csv").write_text(STUDIES)
    page = report(tmp_path, past)
    # The precisions are 50 and 25.
    assert "(0.5 for One and 1 for Two), and so has mean −0.2333 and sd 0.1155" in words_of(page.select_one("#methods"))
    assert list(rows_under(page, "As given"))[1:] == ["One", "Two"] and "d.csv, SHA-256" in words_of(page)
    assert "could not" not in words_of(page) and "Shrunken" not in words_of(page)


def test_a_map_prior_ignores_a_column_called_discount(tmp_path):
    (tmp_path / "d.csv").write_text(STUDIES.replace(",0.5\n", ",none\n"))
    prior = '[[priors]]\nmodel = "map-fixed"\noverall_mean = 0\noverall_sd = 2\nheterogeneity = 0.1\n'
    assert plan_of(tmp_path, FINAL + '[[studies]]\nfile = "d.csv"\n' + prior).priors[0].sources == ("One", "Two")


@pytest.mark.parametrize(
    ("rest", "words"),
    [
        (EXPERTS + 'pool = "geometric"', 'must be "linear" or "log"'),
        (EXPERTS + 'model = "normal"', "do not fit the model normal"),
        (EXPERTS + 'model = "elicit-quantiles"', "leave out model"),
        (EXPERTS + "prior_weight_1 = 1", "give experts or prior_weight_1, not both"),
        (EXPERTS + 'file = "a.json"', "give experts or file, not both"),
        (EXPERTS + 'flip = ["Expert D"]', "Expert D"),
        (EXPERTS + 'studies = "d.csv"', "studies does not apply"),
        ("[[priors]]\nexperts = 3", "must be text in quotes"),
        ('[[priors]]\nexperts = ""', "must name a file"),
        ('[[priors]]\nexperts = "absent.csv"', "absent.csv"),
        ('[[priors]]\nexperts = "crowd.csv"', "201 experts, but a report takes at most 200"),
        (typed({0.5: 0.2, 1: 0.9}) + 'pool = "log"', "needs experts"),
        ("[[studies]]\nhr = 0.7\nse = 0.1\n" + POWER, "Study 1 has no discount"),
        ("[[studies]]\nhr = 0.7\nse = 0.1\ndiscount = 50\n" + POWER, "[[studies]] 1: discount = 50"),
        ("[[studies]]\nhr = 0.7\nse = 0.1\ndiscount = 0.5\n" + EXPERTS, "no prior has the model power-studies"),
        ('[[studies]]\nfile = "d.csv"\ndiscount = 0.5\n' + POWER, "has a column of discounts"),
        (POWER + 'studies = "d.csv"\nstudy_se_1 = 1', "give studies or study_se_1, not both"),
        (POWER + 'studies = ""', "must name a file"),
    ],
)
def test_a_fault_in_the_file_is_named(tmp_path, rest, words):
    (tmp_path / "d.csv").write_text(STUDIES)
    (tmp_path / "crowd.csv").write_text("expert,hr,p\n" + "".join(f"E{j},0.5,0.1\nE{j},1,0.9\n" for j in range(201)))
    with pytest.raises(InputError, match=re.escape(words)):
        plan_of(tmp_path, FINAL + rest)
