"""Estimates as papers word them and as programs lay them out. What is in doubt is refused, with its cause."""

import pytest

import loghr_exact as lx
from loghr_exact.files.regression import ResultsFile

PRINTED = """Call:
coxph(formula = Surv(time, status) ~ arm + age, data = trial, cluster = site)

  n= 500, number of events= 400

                coef exp(coef) se(coef) robust se     z Pr(>|z|)
armnew drug  0.40000    1.4918  0.20000   0.10000 4.000 6.33e-05 ***
age         -0.10000    0.9048  0.01000   0.01000 -10.0  < 2e-16 ***
---
            exp(coef) exp(-coef) lower .95 upper .95
armnew drug    1.4918     0.6703    1.2263    1.8148
"""
WRAPPED = """## Call:
##                coef exp(coef) se(coef)
## armnew drug 0.40000    1.4918  0.20000
##             robust se     z Pr(>|z|)
## armnew drug   0.10000 4.000 6.33e-05 ***
"""
FRAILTY = """                      coef se(coef)  se2 Chisq   DF       p
armnew drug           0.40    0.100 0.09 16.00 1.00 6.3e-05
frailty(site, df = 4)                     3.26 3.99    0.51
"""


@pytest.mark.parametrize(
    ("text", "level"),
    [
        ("hazard ratio for relapse, 0.50; 97.5% CI, 0.25 to 1.00", "0.975"),
        ("(hazard ratio, 0.50; 95% CI, 0.25 to 1.00; P<0.001)", "0.95"),
        ("an unadjusted HR of 0·50 [95% CI 0·25–1·00]; log-rank p=0·04", "0.95"),
        ("HR for PFS at 2.5 years was 0.50 (CI 90% = 0.25 to 1.00)", "0.9"),
        ("HR (90% CI): 0.50 (0.25, 1.00)", "0.9"),
        ("HR (90% CI) 0.50 (0.25, 1.00)", "0.9"),
        ("0.50 (0.25-1.00, 90% CI)", "0.9"),
        ("HR 0.50, CI90: 0.25-1.00, p = 2.1 × 10−4", "0.9"),
        ("HR 0.50 (two-sided 80% CI 0.25–1.00); one-sided P=.03", "0.8"),
        ("hazard ratio for progression or death, 0.50; 90 percent confidence interval, 0.25 to 1.00", "0.9"),
        ("Hazard ratio [HR] = 0.50, 95%CI [0.25; 1.00], p-value = 0.05, n = 300.", "0.95"),
        ("HR for grade 3, 0.50 (0.25-1.00)", "0.95"),
        ("HR for PFS: 0.50 (p=0.05; 90% CI 0.25-1.00)", "0.9"),
        ("HR for lower limb events 0.50 (0.25-1.00, 75 CI)", "0.75"),
        ("HRadj 0.50, 95% CI 0.25-1.00", "0.95"),
        ("HR=0.50, 95% CI (0.25-1.00), P for trend <0.05", "0.95"),
        ("hazard ratio at day 28, 0.50; 90% CI, 0.25 to 1.00", "0.9"),
        ("HR 0.50 (multiplicity-adjusted 97.5% CI, 0.25 to 1.00)", "0.975"),
        ("HR 0.50 (90% two-sided RCI 0.25-1.00); interaction P=0.3", "0.9"),
        ("HR＝0.50（90％CI：0.25～1.00）", "0.9"),
    ],
)
def test_worded_estimates(text, level):
    assert lx.parse_estimate(text) == lx.Estimate.from_hr("0.5", "0.25", 1, level)


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("HR 0.50 (0.25-1.00) and 0.60 (0.36-1.00)", "two estimates"),
        ("HR 0.51 and 0.50 (0.25-1.00)", "two estimates"),
        ("HR 0.50 (95% CI 0.25-1.00; 99% CI 0.20-1.25)", "two estimates"),
        ("HR for PFS = 0.51, and for OS 0.50 (0.25-1.00)", "two estimates"),
        ("HR 0.50 (95% CI <1.00)", "one-sided"),
        ("OR 0.50 (0.25-1.00)", "another kind of ratio"),
        ("HR for interaction 0.50 (0.25-1.00)", "another kind of ratio"),
        ("Fine-Gray HR 0.50 (0.25-1.00)", "another kind of ratio"),
        ("rate ratio, 0.50; 95% CI, 0.25 to 1.00", "another kind of ratio"),
        ("subdistribution hazard ratio 0.50 (0.25-1.00)", "another kind of ratio"),
        ("HR not reported, median 6.0 (4.0-9.0)", "another kind of ratio"),
        ("HR 0.50; one-sided 97.5% CI, 0.25 to 1.00", "one-sided"),
        ("HR 0.50 (upper 95% confidence bound, 1.00)", "one-sided"),
        ("HR 0.50 (0.25-1.00) at the 90% level", "level of the interval"),
        ("HR (90% CI): 0.50 (95% CI 0.25-1.00)", "level of the interval"),
        ("survival 0.50 (0.25-1.00)", "not understood"),
        ("HR for age 60 (50-72)", "not understood"),
        ("1/HR 0.50 (0.25-1.00)", "not understood"),
        ("HR of −0.50 (0.25-1.00)", "negative"),
        ("0.5280 (0.2500-1.0000)", "not the log midpoint"),
    ],
)
def test_doubtful_words(text, words):
    with pytest.raises(lx.InputError, match=words):
        lx.parse_estimate(text)


def test_a_profile_interval_may_miss_by_under_015_se():
    assert lx.parse_estimate("0.5270 (0.2500-1.0000)") == lx.Estimate.from_hr("0.527", "0.25", 1)


@pytest.mark.parametrize(
    "table",
    [
        "term,estimate,std.error,statistic,p.value\narm,0.400,0.100,16.0,6.3e-05\nfrailty(site),NA,NA,3.1,0.5",
        "term,estimate,std.error,statistic\narm,1.491825,0.100,16.0",
        ",coef,se(coef),exp(coef),lower 0.95,upper 0.95,Chisq,p\narm,0.400,0.100,1.492,1.25,1.90,17.5,0",
        "term,estimate,conf.low,conf.high\narm,1.491825,1.226303,1.814838",
        "term,estimate,conf.low,conf.high\narm,0.400000,0.204004,0.595996",
        "Model,HR,CI_lower,CI_upper\narm,1.491825,1.226303,1.814838",
        "Model,Hazard Ratio,Lower 90% CI,Upper 90% CI\narm,1.491825,1.265560,1.758541",
        "study,HR,LCL90,UCL90\narm,1.491825,1.265560,1.758541",
        ",HR,5 %,95 %\narm,1.491825,1.265560,1.758541",
        "study,HR (90% CI),lower,upper\narm,1.491825,1.265560,1.758541",
        "study,HR (90% CI)\narm,1.491825 (1.265560-1.758541)",
        "study,HR\narm,1.491825 (90% CI 1.265560-1.758541)",
        "study,log(HR),lower,upper\narm,0.4000,1.226303,1.814838",
        "study,ln(HR),SE(ln(HR))\narm,0.4,0.1",
        "study,logHR,variance\narm,0.4,0.01",
        "studlab,TE,seTE\narm,0.4,0.1",
        "study,HR,selogHR\narm,1.491825,0.1",
        "_t,Haz. ratio,Std. err.,z,P>|z|,[90% conf.,interval]\narm,1.491825,.1491825,4.00,0.000,1.26556,1.758541",
        "_t,Haz. Ratio,Std. Err.\narm,1.491825,.1491825",
        "term,HR,se,z\narm,1.491825,.1491825,4.00",
        "term,HR,se,z\narm,1.491825,.1000,4.00",
        ",B,SE,Wald,Exp(B)\narm,.400,.100,16.0,1.492",
        'Characteristic,HR,90% CI\nGroup,,\ncontrol,—,—\narm,1.491825,"1.265560, 1.758541"',
        '**Characteristic**,**log(HR)**,**95% CI**\narm,0.40,"0.204004, 0.595996"',
        "trial,term,coef,se\n7,arm,0.4,0.1",
        "study,O-E,V\narm,40,100",
        "study,deaths,HR,year\narm,400,1.491825,2001",
        "study,events,logHR,allocation\narm,450,0.4,2/3",
        ",coef,exp(coef),se(coef),exp(coef),exp(-coef)\narm,0.4,1.4918,0.1,1.4918,0.6703",
        ",exp.coef.,exp..coef.,lower..90,upper..90\narm,1.491825,0.6703,1.265560,1.758541",
        ",exp(coef),lower .97.5,upper .97.5\narm,1.491825,1.192273,1.866638",
        ",HR,[0.05,0.95]\narm,1.491825,1.265560,1.758541",
        "Parameter,Hazard Ratio,90% Hazard Ratio Confidence Limits,\narm,1.491825,1.265560,1.758541",
        "Description,Point Estimate,Lower Wald Limit,Upper Wald Limit\narm,1.491825,1.226303,1.814838",
        "Hazard ratios (90% CI)\nterm,HR,lower,upper\narm,1.491825,1.265560,1.758541",
        "term,HR,lower,upper,note\narm,1.491825,1.265560,1.758541,90% CI",
        "term,HR,lower,upper,median\narm,1.491825,1.226303,1.814838,12 (90% CI 9-14)",
        "term,HR,lower,upper,p\narm,1.491825,1.226303,1.814838,0.001",
        'term,HR,lower,upper,z\narm,1.491825,1.226303,1.814838,4.00\nage,2,1,"1,234",1',
        "Haz. ratio,Std. err.,_t\n1.491825,.1491825,arm",
        "study,O-E,Variance,HR\narm,40,100,1.51",
        "study,logHR,se\narm,０．４,0.1",
        "term,coef,se(coef)\nsex:age,0.1,0.2\narm,0.4,0.1\nage:arm2,0.3,0.3",
    ],
)
def test_layouts(write, table):
    estimate = lx.read_estimate(write(table), "arm")
    assert (estimate.loghr(), estimate.se()) == pytest.approx((0.4, 0.1), abs=1e-6)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("study,Effect,From,To\nA,0.5,0.25,1", 'headings are study, Effect, From, To.*--column "HEADING=hr"'),
        ("study,HR,From,To\nA,0.5,0.25,1", '--column "HEADING=lower" --column "HEADING=upper"'),
        ("study,HR,se\nA,0.5,0.1", "of the hazard ratio, as in Stata, or of its log"),
        ("study,HR,variance\nA,0.5,0.1", "needs a coefficient"),
        ("study,estimate,lower,upper\nA,1.05,0.95,1.15", "could be either"),
        ("study,yi,sei,lower,upper\nA,0.900,0.0588,0.802,1.010", "is it a log hazard ratio"),
        ("study,HR,aHR,lower,upper\nA,0.50,0.52,0.25,1", "differs from column HR"),
        ("study,HR,lower 90,upper 90,lower 95,upper 95\nA,0.5,0.28,0.89,0.25,1", "needs a coefficient"),
        ("study,HR,From,To,events\nA,0.5,0.25,1,30", "events alone, though the table also has From, To"),
        ("study,HR,95% CI,events\nA,0.5,0.25-NE,30", "events alone"),
        ("study,O/E,V\nA,0.8,10", "no column"),
        ("study,OR,lower,upper\nA,0.5,0.25,1", "not hazard ratios"),
        ("study,TE,seTE,sm\nA,0.5,0.25,RR", "not hazard ratios"),
        ("study,HR (90% CI)\nA,0.5 (95% CI 0.25-1)", "level of the interval"),
        ("study,HR,lower,upper\nA,2.50,1.00,8.00", "row 2.*not the log midpoint.*add columns loghr and se"),
        (PRINTED + PRINTED, "a second table"),
        (PRINTED.replace("Surv(time,", "Surv(fgstart, fgstop,"), "not a Cox fit"),
        (
            "term,estimate,p.value,conf.low,conf.high\narm,1.491825,6.33e-05,1.265560,1.758541",
            "are 90% limits, not 95%",
        ),
        ("term,estimate,statistic,conf.low,conf.high\narm,0.400000,4.00,0.235515,0.564485", "are 90% limits, not 95%"),
        ("term,HR,lower,upper,level\narm,0.5,0.25,1,one-sided 95%", "level of a two-sided interval"),
        ("Parameter,Coefficient,SE,p\narm,1.491825,0.1491825,0.0000633", "is it a log hazard ratio"),
        ("study,exp(−coef),se(coef)\nA,0.67,0.1", "no column"),
        ("study,exp..coef.,se.coef.\nA,0.67,0.1", "no column"),
        ("study,logHR,SE (%)\nA,0.4,10", "needs a coefficient"),
        ("study,OE,V\nA,0.8,10", "no column"),
        ("study,O:E,V\nA,0.8,10", "no column"),
        ("study,z,events\nA,2,100", "no column"),
        ("study,O-E,V,HR\nA,-40,100,1.49", "does not fit the hazard ratio"),
        ("term,coef,se,OR (95% CI)\narm,0.4,0.1,1.49 (1.23-1.81)", "not hazard ratios"),
        ("study,estimate,lower,upper,Effect type\nA,0.500,0.250,1.000,Odds ratio", "not hazard ratios"),
        ("Odds ratios\nstudy,estimate,lower,upper\nA,0.500,0.250,1.000", "in the title"),
        ("term,Crude HR (95% CI),Adjusted HR (95% CI)\narm,0.5 (0.25-1),0.6 (0.36-1)", "several columns"),
        ("term,HR,aHR\narm,0.5 (0.25-1),0.6 (0.36-1)", "several columns"),
        ("term,coef,se(coef)\narm.L,0.28,0.07", "ordered factor"),
        (PRINTED.replace("Surv(time,", "Surv(1 + 0 * case,"), "not a Cox fit"),
    ],
)
def test_doubtful_layouts(write, table, words):
    with pytest.raises(lx.InputError, match=words):
        lx.read_estimate(write(table))


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("Characteristic,HR,95% CI\narm,—,—\nother,0.5,0.25-1", "a reference level"),
        ("Group,HR,lower,upper,events\narm,1,ref,ref,100\nother,0.5,0.25,1,80", "marks a reference arm"),
        ("Group,HR,events\narm,0.5,80\nother,1.00,100", "marks a reference arm"),
        ("term,HR,lower,upper\narm,0.5,0.25,1\nLimits are 90% CI,,,", "a note in the table speaks of 90%"),
    ],
)
def test_reference_rows_and_footnotes(write, table, words):
    with pytest.raises(lx.InputError, match=words):
        lx.read_estimate(write(table), "arm")


@pytest.mark.parametrize("text", [PRINTED, WRAPPED, FRAILTY])
def test_printed_fits(write, text):
    assert lx.read_estimate(write(text), "armnew drug") == lx.Estimate("0.4", se="0.1")


@pytest.mark.parametrize("name", ["Total (95% CI)", "Overall", "Random effects model", "RE Model", "Pooled estimate"])
def test_a_summary_row_is_no_study(write, name):
    with pytest.raises(lx.InputError, match=r"row 3: .* a summary of other rows"):
        lx.read_estimates(write(f"study,HR,lower,upper\nTOTAL-2,0.5,0.25,1\n{name},0.5,0.25,1"))


def read_studies(path, columns=None):
    return [(row.label, row.estimate) for row in ResultsFile(path, None, columns, None, ()).studies()]


def test_declared_columns(write):
    path = write("No,Name,HR,Effect,From,To,Cover\n1,A,0.7,0.5,0.25,1,90\n2,B,0.7,2,1,4,")
    columns = {"name": "study", "Effect": "hr", "From": "lower", "To": "upper", "Cover": "level"}
    assert read_studies(path, columns=columns) == [
        ("A", lx.Estimate.from_hr("0.5", "0.25", 1, "0.9")),
        ("B", lx.Estimate.from_hr(2, 1, 4)),
    ]
    for wrong, words in (({"Size": "se"}, "no column Size"), ({"To": "top"}, "one of term, study")):
        with pytest.raises(lx.InputError, match=words):
            lx.read_estimates(path, columns=columns | wrong)
    path = write("HR,bottom of 90% range,top of 90% range\n0.5,0.25,1")
    columns = {"bottom of 90% range": "lower", "top of 90% range": "upper"}
    assert read_studies(path, columns=columns) == [("Study 1", lx.Estimate.from_hr("0.5", "0.25", 1, "0.9"))]


def test_each_column_option_goes_to_its_file(cli, write):
    files = ["--trial", write("Effect,se\n-0.2,0.1", "t.csv"), "--history", write("Past,se\n-0.4,0.1", "h.csv")]
    line = "eval commensurate --outputs mean --format csv --column Effect=loghr --column Past=loghr"
    assert cli(f"{line} --column link=precision", write("link\ninf", "c.csv"), *files).out.endswith(",-0.3\n")
    assert "no file that was given has a column Size" in cli(f"{line} precision=1 --column Size=se", *files).err


@pytest.mark.parametrize("version", [5, 8])
def test_sas_transport_files(tmp_path, version):
    pandas, pyreadstat = pytest.importorskip("pandas"), pytest.importorskip("pyreadstat")
    frame = {"Parameter": ["arm", "age"], "Estimate": [0.4, None], "StdErr": [0.1, None], "HazardRatio": [1.492, None]}
    path = tmp_path / "cox.xpt"
    frame = {name[: 8 if version == 5 else 32]: cells for name, cells in frame.items()}
    pyreadstat.write_xport(pandas.DataFrame(frame), path, file_format_version=version)
    assert lx.read_estimate(path, "arm") == lx.Estimate("0.4", se="0.1")
    whole = path.read_bytes()
    for data, words in ((whole[:-7], "cut short"), (whole[:160], "not a readable"), (whole * 2, "several data sets")):
        path.write_bytes(data)
        with pytest.raises(lx.InputError, match=words):
            lx.read_estimate(path, "arm")


@pytest.mark.parametrize(("claim", "status"), [(0.6915, 0), (1.0, 1)])
def test_sas_claims_have_the_digits_of_their_format(cli, tmp_path, claim, status):
    pandas, pyreadstat = pytest.importorskip("pandas"), pytest.importorskip("pyreadstat")
    frame = pandas.DataFrame({"TRIAL_LOGHR": [-0.1], "TRIAL_SE": [0.2], "PROB_BELOW": [claim]})
    pyreadstat.write_xport(frame, tmp_path / "qc.xpt", variable_format={"PROB_BELOW": "8.4"})
    assert cli("validate no-borrowing --printed", tmp_path / "qc.xpt").status == status


def test_a_variance_must_fit_the_se_beside_it(write):
    assert lx.read_estimates(write("study,yi,vi,sei\nA,-0.3,0.015,0.12"))[0].se() == 0.12
    with pytest.raises(lx.InputError, match=r"variance 0\.09 is not the square of the standard error 0\.12"):
        lx.read_estimates(write("study,yi,vi,sei\nA,-0.3,0.09,0.12"))
