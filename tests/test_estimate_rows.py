"""Which rows of a table are read, and what the rest of a row shows about its estimate."""

import decimal
import json
import math
import random

import pytest
from openpyxl import Workbook

import loghr_exact as lx
from loghr_exact.files.analysis_sources import read_sources
from loghr_exact.files.number_formats import shown

POOLED = "eval map-fixed overall_mean=0 overall_sd=inf heterogeneity=0 --outputs mean --format json"
STUDIES = [("Ash", -0.5, 0.2), ("Beech", 0.1, 0.1), ("Fir", -0.3, 0.15)]


def studies(heading="", *cells):
    """The three studies, with further columns."""
    rows = [f"{name},{loghr},{se},{cell}" for (name, loghr, se), cell in zip(STUDIES, cells or [""] * 3, strict=True)]
    return "\n".join([f"study,TE,seTE,{heading}", *rows])


@pytest.fixture
def read(cli):
    """The studies' log hazard ratios, once Python, the analysis file and the command line agree on them."""

    def read(path, **choices):
        table = {"file": path.name, **choices}
        options = [f"--column={heading}={name}" for heading, name in choices.get("columns", {}).items()]
        options += [f"--flip={name}" for name in choices.get("flip", [])]
        for heading, values in choices.get("where", {}).items():
            options += [f"--where={heading}={x}" for x in (values if isinstance(values, list) else [values])]
        run = cli(f"{POOLED} --studies", path, *options)
        if run.status:
            with pytest.raises(lx.InputError):
                read_sources(table, "Study", path.with_name, True)
            return [estimate.loghr() for estimate in lx.read_estimates(path, **choices)], run.err
        found = lx.read_estimates(path, **choices)
        assert [source.estimate for source in read_sources(table, "Study", path.with_name, True)] == found
        mean = sum(one.loghr() / one.var() for one in found) / sum(1 / one.var() for one in found)
        assert json.loads(run.out)[0]["mean"] == pytest.approx(mean)
        return [estimate.loghr() for estimate in found]

    return read


@pytest.mark.parametrize(
    "columns",
    [
        ("treat1,treat2", "new,old", "old,new", "new,old"),
        ("Experimental arm,Comparator", "A,B", "B,A", "A,B"),
        ("t1,t2", "1,2", "2,1", "1,2"),
        ("What", "A vs B", "B vs. A", "A versus B"),
        ("top,bottom", "drug,placebo", "placebo,drug", "drug,placebo"),
        ("Group A,Group B", "Nivo,Chemo", "Chemo,Nivo", "Nivo,Chemo"),
        ("Dose", "10 vs 20", "20 vs 10", "10 vs 20"),
        ("Title", "A vs B", "B vs A", "A vs B"),
        ("Description", "1 vs 0", "0 vs 1", "1 vs 0"),
    ],
)
def test_a_study_with_its_arms_reversed(read, write, columns):
    path = write(studies(*columns))
    for flip in ([], ["Ash"]):
        with pytest.raises(lx.InputError, match=r"not one comparison.*--where.*--flip.*=note"):
            read(path, flip=flip)
    assert read(path, flip=["beech"]) == [-0.5, -0.1, -0.3]


@pytest.mark.parametrize(
    ("heading", "one", "other"),
    [
        ("Outcome", "death", "relapse"),
        ("EP", "OS", "PFS"),
        ("Analysis number", 1, 2),
        ("Control", "BSC", "chemo"),
        ("title", "Overall Survival", "Progression-free Survival"),
        ("PARAMCD", "TTDEATH", "TTPROG"),
        ("What", "OS (ITT)", "PFS (BICR)"),
        ("Measured", "All-cause mortality", "Time to progression"),
    ],
)
def test_rows_of_several_outcomes_or_comparisons(read, write, heading, one, other):
    path = write(studies(heading, one, other, one))
    with pytest.raises(lx.InputError, match="not one comparison"):
        read(path)
    assert read(path, where={heading: one}) == [-0.5, -0.3]
    assert read(path, columns={heading: "note"}) == [-0.5, 0.1, -0.3]
    assert read(path, where={heading: [one, other], "study": "Fir"}) == [-0.3]


@pytest.mark.parametrize(
    "columns",
    [
        ("Country,Phase", "UK,II", "US,III", "UK,III"),
        ("n.treatment,Control events", "100,40/99", "300,120/310", "150,70/148"),
        ("Outcome", "OS", "os", "OS"),
        ("Outcome", "d\u00e9c\u00e8s", "de\u0301ce\u0300s", "d\u00e9c\u00e8s"),
        ("State", "OR", "MD", "NY"),
        ("Weight", 25, 100, 44.4),
        ("Weight", "14.8%", "59.0%", "26.2%"),
        ("one-sided p", 0.006, 0.84, 0.02),
        ("Title", "Drug versus placebo in lung cancer", "A trial in the elderly", "Drug or surgery"),
        ("Age group,Treatment duration", "65 and over only,two years", "all,one year", "all,one year"),
        ("Median OS,Patients", "NR vs 10.2,120 vs 118", "14 vs 11,200 v 190", "9.5 vs 8,55 vs 60"),
        ("Blinding,Attrition", "Low,High", "High,Low", "Low,Low"),
        ("Registry,tau2", "NCT00000001,0.02", "NCT00000002,0.02", ",0.02"),
    ],
)
def test_columns_with_no_bearing(read, write, columns):
    assert read(write(studies(*columns))) == [-0.5, 0.1, -0.3]


@pytest.mark.parametrize(
    ("choices", "words"),
    [
        ({"where": {"Outcome": "DFS"}}, "no row has Outcome = DFS; it has OS, PFS"),
        ({"where": {"Endpoint": "OS"}}, "no column Endpoint"),
        ({"where": {"Outcome": "OS", "study": "Fir"}}, "nothing is left"),
        ({"where": {"Outcome": "PFS"}}, "merged cell"),
        ({"where": {"Outcome": "OS"}, "flip": ["Beech"]}, "the rows that were read are Ash"),
    ],
)
def test_a_choice_that_matches_nothing(read, write, choices, words):
    with pytest.raises(lx.InputError, match=words):
        read(write(studies("Outcome", "OS", "PFS", "")), **choices)


def test_rows_that_a_filter_hides(read, tmp_path):
    book = Workbook()
    for line in studies("Region", "EU", "US", "EU").splitlines():
        book.active.append(line.split(","))
    book.active.row_dimensions[3].hidden = True
    book.save(path := tmp_path / "filtered.xlsx")
    with pytest.raises(lx.InputError, match=r"row 3 is hidden.*--where"):
        read(path)
    assert read(path, where={"Region": "EU"}) == [-0.5, -0.3]


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("study,w,x,y,z,yi,vi\nA,20,80,40,60,-0.980829,0.104167", "odds ratio of the columns w, x, y, z"),
        ("study,e1,e2,n1,n2,TE,seTE\nA,20,40,100,100,-0.69,0.23\nB,0,4,50,50,-2.2,1.48", "risk ratio"),
        ("study,new,old,HR,lower,upper\nA,21/100,40/100,0.3987,0.2133,0.7455", "odds ratio"),
        ("study,m,s,n,m0,s0,n0,yi,vi\nA,5.1,2,40,5.6,2.5,50,-0.5,0.225", "the mean difference"),
        ("study,n,m,s,n0,m0,s0,yi,vi\nA,40,5.1,2,50,5.6,2.5,-0.2163,0.0453", "standardised mean difference"),
        (studies("Kind", *["Risk Ratio (RR)"] * 3), "not hazard ratios"),
        (studies("What", *["SMD"] * 3), "not hazard ratios"),
        (studies("Scale", *["Log odds"] * 3), "not hazard ratios"),
        (studies("measure", "GEN", "OR", "GEN"), "not hazard ratios"),
        ("study,HR,lower,upper,ciNumSides\nA,0.5,0.25,1,ONE_SIDED", "one-sided"),
        ("study,HR,lower,upper,Tails\nA,0.5,0.25,1,1", "one-sided"),
        ("One-sided 95% CI\nstudy,HR,lower,upper\nA,0.5,0.25,1", "two-sided interval"),
        ("study,HR (95% CI),Upper,Lower\nA,0.50 (0.25-1.00),1.00,0.35", "does not have the limit 0.35"),
        ("Study,GIV Mean,GIV SE,Mean,CI start,CI end\nA,-0.4,0.1,-0.4,-0.596,-0.204", "is it a log hazard ratio"),
    ],
)
def test_another_measure_or_interval(read, write, table, words):
    with pytest.raises(lx.InputError, match=words):
        read(write(table))


def test_a_hazard_ratio_may_round_to_its_risk_ratio(read, write):
    assert read(write("study,e1,n1,e0,n0,HR,lower,upper\nA,200,5000,250,5000,0.80,0.67,0.96")) == pytest.approx(
        [math.log(0.8)]
    )


@pytest.mark.parametrize(
    "table",
    [
        studies() + "\nNetwork,-0.093443,0.076822,",
        studies().replace("\n", "\nOS,-0.093443,0.076822,\n", 1),
        studies() + "\nDL,-0.2053,0.1866,\nIV,-0.0934,0.0768,",
        "study,HR,lower,upper\nA,0.61,0.41,0.90\nB,1.11,0.91,1.34\nC,0.74,0.55,0.99\nEverything,0.91,0.78,1.06",
        studies("Weight (%)", 14.8, 59, 26.2) + "\nBayes,-0.2,0.3,100",
        studies("Weight (%)", 14.8, 59, 26.2) + "\nBayes,-0.2,0.3,",
        studies() + "\nRE Model (Q = 7.4; p = 0.02),-0.14,0.21,",
        studies() + '\n"Overall, DL (I2 = 73%)",-0.14,0.21,',
        studies() + "\nRE Model for All Studies,-0.2,0.4,",
        studies() + "\nPrediction interval,-0.2,0.4,",
        studies() + "\nOmitting Ash,-0.03,0.2,",
        studies("I2") + "\nHartung-Knapp,-0.2,0.4,73",
    ],
)
def test_a_pooled_row_under_any_name(read, write, table):
    with pytest.raises(lx.InputError, match="a summary of other rows"):
        read(write(table))
    names = [line.split(",")[0] for line in table.splitlines() if line[0] in "ABCF" and line[:5] != "Bayes"]
    assert len(read(write(table), where={"study": names})) == 3


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("study,TE,seTE\nAsh (OS),-0.5,0.2\nAsh (PFS),-0.3,0.1", "would count twice"),
        (studies("Registry", "NCT00000001", "NCT00000002", "NCT00000001"), "would count twice"),
        ("study,TE,seTE\nAsh_OS,-0.5,0.2\nFir_PFS,-0.3,0.1", "mix OS and PFS"),
        ("Subgroup,TE,seTE\nMale,-0.5,0.2\nFemale,-0.3,0.1", "terms or subgroups"),
    ],
)
def test_names_that_show_no_set_of_studies(read, write, table, words):
    with pytest.raises(lx.InputError, match=words):
        read(write(table))


def test_a_study_whose_name_begins_like_a_summary(read, write):
    assert read(write("study,TE,seTE\nAddington 2001,-0.5,0.2\nTOTAL (2015),-0.3,0.1")) == [-0.5, -0.3]


def test_real_studies_are_seldom_taken_for_a_summary(write):
    draw, refused = random.Random(1), 0
    for _ in range(200):
        rows = [(draw.gauss(-0.3, 0.25), draw.uniform(0.08, 0.3)) for _ in range(draw.randint(3, 10))]
        lines = [",".join(f"{math.exp(loghr + z * se):.2f}" for z in (0, -1.96, 1.96)) for loghr, se in rows]
        try:
            lx.read_estimates(write("\n".join(["HR,lower,upper", *lines])))
        except lx.InputError:
            refused += 1
    assert refused <= 4


@pytest.mark.parametrize(
    ("term", "others"),
    [
        ("armdrug", ["age", "armdrug:age"]),
        ("armdrug:age", ["age", "armdrug"]),
        ("arm", ["age*arm"]),
        ("1.arm", ["arm#c.age"]),
        ("arm(1)", ["age by arm"]),
        ("arm", ["age", "arm_age"]),
        ("arm", ["age", "armXage"]),
        ("trt Drug vs Placebo At sex=F", []),
        ("arm", ["tt(arm)"]),
        ("arm", ["I(arm * age)"]),
        ("arm[S.drug]", []),
        ("C(arm, Sum)[S.control]", []),
    ],
)
def test_a_term_that_is_no_ratio_of_two_arms(write, term, others):
    path = write("term,coef,se(coef)\n" + "".join(f'"{name}",0.4,0.1\n' for name in [term, *others]))
    for choice in ({"term": term}, {"where": {"term": term}}):
        with pytest.raises(lx.InputError, match=r"interaction|sum coding"):
            lx.read_estimate(path, **choice)


def test_where_chooses_among_models_and_keeps_the_footnote(write):
    table = "model,term,HR,lower,upper\nmain,arm,0.5,0.25,1\nfull,arm,2,1,4\nfull,arm:age,1,0.5,2\n"
    assert lx.read_estimate(write(table), "arm", where={"model": "main"}) == lx.Estimate.from_hr("0.5", "0.25", 1)
    with pytest.raises(lx.InputError, match="speaks of 90%"):
        lx.read_estimate(write(table + "Limits are 90% CI,,,,"), "arm", where={"model": "main"})


@pytest.mark.parametrize(
    "table",
    [
        "Variables;;;;;\n;B;SE;Exp(B);95,0% CI for Exp(B);\n;;;;Lower;Upper\narm;,400;,100;1,492;1,226;1,815",
        "Term,Hazard,90% CI,\n,ratio,Lower,Upper\narm,1.491825,1.265560,1.758541",
        ",Parameter,Standard\nParameter,Estimate,Error\narm,0.4,0.1",
        "Study,HR (90% CI),,\narm,1.491825,1.265560,1.758541",
        "Study,GIV Mean,GIV SE,O-E,Variance,Mean,CI start,CI end\narm,0.4,0.1,0.0,0.0,1.491825,1.226303,1.814838",
        "Study,GIV Mean,GIV SE,O-E,Variance\narm,0,0,40,100",
        "Study,HR (95% CI),Upper,Lower\narm,1.491825 (1.226303-1.814838),1.81,1.23",
        'Factor,Levels,all,HR (univariable)\ngroup,none,9,-\n,arm,9,"1.491825 (1.226303-1.814838, p=0.01)"',
        "Factor,Level,HR,95% CI\ndose,low,-,-\n,arm,1.491825,1.226303-1.814838",
        "Study,logHR,SE,HR,lower,upper\narm,0.4,0.1,0,0,0",
        "Study,HR (90% CI),\narm,1.491825,(1.265560-1.758541)",
        "No,Predictor,coef,se\n1,arm,0.4,0.1\n2,age,0.1,0.1",
        "study yi sei\narm 0.4 0.1",
        "study,_meta_es,_meta_se\narm,0.4,0.1",
        "Study,HR,lower,upper,Notes\narm,1.491825,1.265560,1.758541,interval is 90%",
        "Study,HR,lower,upper,Notes\narm,1.491825,1.265560,1.758541,90% CI from Table 2",
        "Study,HR,lower,upper,Level of confidence (%)\narm,1.491825,1.265560,1.758541,90",
        "Study,HR,lower,upper,Median\narm,1.491825,1.226303,1.814838,12 (90% CI 9-15)",
        "Study,HR,lower,upper,Notes\narm,1.491825,1.226303,1.814838,disease-free interval: 60% over a year",
        "  study  yi  sei\n1   arm 0.4  0.1\n2 other 0.1  0.1",
        "Cox model\n\nTerm  Hazard ratio  Lower 90% CI  Upper 90% CI\narm   1.491825      1.265560      1.758541",
    ],
)
def test_ordinary_layouts(write, table):
    estimate = lx.read_estimate(write(table), "arm")
    assert (estimate.loghr(), estimate.se()) == pytest.approx((0.4, 0.1), abs=1e-6)


def test_the_comparator_does_not_name_a_row(write):
    with pytest.raises(lx.InputError, match="no rows have the term drug"):
        lx.read_estimate(write("Variable,Reference,HR,lower,upper\narm,drug,2,1,4"), "drug")


@pytest.mark.parametrize(
    "text",
    [
        "           Parameter  Standard  Hazard\nParameter   Estimate     Error   Ratio\n\narm   -0.4   0.1   0.670",
        '[{"study": "A", "HR": 0.5, "lower": 0.25, "upper": 1}]',
        '{\n  "HR": 0.5,\n  "lower": 0.25,\n  "upper": 1\n}',
        "# A tibble: 1 × 3\n  term  estimate std.error\n  <chr>    <dbl>     <dbl>\n1 arm     -0.412     0.151",
    ],
)
def test_a_layout_that_no_rule_reads(write, text):
    with pytest.raises(lx.InputError, match=r"The file begins .* Save the results|The headings are .*--column"):
        lx.read_estimate(write(text), "arm")


@pytest.mark.parametrize("line", [POOLED, "export map overall_mean=0 overall_sd=2 heterogeneity_scale=0.5 --to stan"])
def test_what_was_read_is_shown(cli, write, line):
    path = write("study,TE,seTE\nAsh,0.62,0.06\nFir,0.5,0.2")
    assert cli(f"{line} --flip Fir --studies", path).err.splitlines()[:2] == [
        f"read {path}, Ash: HR 1.86 (95% CI 1.65 to 2.09)",
        f"read {path}, Fir: HR 0.607 (95% CI 0.410 to 0.898), after flipping",
    ]


@pytest.mark.parametrize(
    "context", [decimal.Context(3), decimal.Context(1, Emax=1, traps=list(decimal.Context().traps))]
)
def test_the_callers_decimal_context_has_no_bearing(write, context):
    tables = (
        "HR,se,z\n0.7123,0.15,-2.262",
        "logHR,lower,upper\n-0.4,-0.693995,-0.106005",
        "HR (97.25% CI)\n0.5 (0.25-1)",
    )

    def results():
        found = [lx.read_estimate(write(table)) for table in tables] + [lx.parse_estimate("0.5 (97.25% CI 0.25-1)")]
        return [(one.loghr(), one.se()) for one in found], shown(1234.56789, "0.0000")

    expected = results()
    with decimal.localcontext(context):
        found = results()
    assert found == expected and found[0][1][1] == pytest.approx(0.15, abs=1e-6)


@pytest.mark.parametrize(
    "source",
    [
        {"text": "0.5 (0.25-1)"},
        {"file": "table.csv"},
        {"hr": "0.5", "lower": "0.25", "upper": 1},
        {"loghr": "-0.4", "var": "0.01"},
        {"o_minus_e": -10, "logrank_var": 25},
    ],
)
@pytest.mark.parametrize("size", [{"events": 120}, {"events": 120, "allocation": "2/3"}])
def test_events_beside_a_spread_change_no_estimate(write, source, size):
    locate = write("loghr,se\n-0.4,0.1").with_name
    (plain,), (sized,) = (read_sources(source | more, "Trial", locate) for more in ({}, size))
    assert (sized.estimate.loghr(), sized.estimate.se()) == (plain.estimate.loghr(), plain.estimate.se())
    assert sized.estimate.given["events"] == 120
