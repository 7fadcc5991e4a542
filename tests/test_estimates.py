"""Estimates from text, regression tables, fitted models and RBesT. A ratio must never pass for a log ratio."""

import json
import math
import pickle

import numpy as np
import pytest
from support import EXAMPLES

import loghr_exact as lx
from loghr_exact.files.sources import mixture_inputs
from loghr_exact.spec.forms import HISTORY, TRIAL

RBEST = (
    '{"meta":{"dim":[3,2],"dimnames":[["w","m","s"],["comp1","comp2"]],"link":["identity"],"sigma":[2],'
    '"class":["normMix","mix"],"likelihood":["normal"]},"comp":[[0.8,0.2],[-0.4,0],[0.1,2]]}'
)


@pytest.mark.parametrize(
    ("text", "numbers"),
    [
        ("0.76 (0.57–1.02)", "0.76 0.57 1.02 0.95"),
        ("0.89 (0.66-1.19)", "0.89 0.66 1.19 0.95"),
        ("0.96 (0.78 to 1.18)", "0.96 0.78 1.18 0.95"),
        ("0.87 (0.78; 0.97)", "0.87 0.78 0.97 0.95"),
        ("HR, 0.69; 95% CI, 0.54 to 0.89", "0.69 0.54 0.89 0.95"),
        ("0.76[0.57,1.02]", "0.76 0.57 1.02 0.95"),
        ("1·2 (0·8–1·8)", "1.2 0.8 1.8 0.95"),
        ("0,76 (0,57−1,02)", "0.76 0.57 1.02 0.95"),
        ("0,76 (0,57, 1,02)", "0.76 0.57 1.02 0.95"),
        ("hazard ratio 0.76 (90% confidence interval [CI], 0.60 to 0.97; P=0.06)", "0.76 0.60 0.97 0.9"),
        ("HR=0.76 (97.5% CI: 0.55—1.05)", "0.76 0.55 1.05 0.975"),
    ],
)
def test_typed_estimates(text, numbers):
    assert lx.parse_estimate(text) == lx.Estimate.from_hr(*numbers.split())


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("0.76 (0.57-1.20)", "not the log midpoint"),
        ("0.30 (0.10 to 0.50)", "not the log midpoint"),
        ("−0.27 (−0.56 to 0.02)", "cannot be negative"),
        ("0.27 (-0.02, 0.56)", "cannot be negative"),
        ("log HR 0.76 (0.57-1.02)", "not understood"),
        ("0.76 (1.02-0.57)", "must be below"),
        ("0.76 (0.95% CI 0.57-1.02)", "not plausible"),
        ("0.76 (0.15)", "not understood"),
    ],
)
def test_doubtful_text_is_refused(text, words):
    with pytest.raises(lx.InputError, match=words):
        lx.parse_estimate(text)


def test_a_lopsided_interval_given_as_inputs_gets_a_note(cli):
    line = "eval no-borrowing trial_hr=0.76 trial_hr_lower=0.57 trial_hr_upper="
    assert (cli(line + "1.20").status, cli(line + "1.02").err) == (0, "")
    assert "not the log midpoint" in cli(line + "1.20").err


def test_the_real_cox_tables():
    assert lx.read_estimate(EXAMPLES / "rotterdam_coxph.csv", "hormon") == lx.Estimate(
        "-0.375634504403563", se="0.081032655152771"
    )
    assert lx.read_estimate(EXAMPLES / "gbsg_coxph_csv2.csv", "HORMON") == lx.Estimate(
        "-0.369355176175523", se="0.128470188605401"
    )
    with pytest.raises(lx.InputError, match="choose a term; it has hormon, age"):
        lx.read_estimate(EXAMPLES / "rotterdam_coxph.csv")
    with pytest.raises(lx.InputError, match="one model's terms"):
        lx.read_estimates(EXAMPLES / "rotterdam_coxph.csv")


@pytest.mark.parametrize(
    "table",
    [
        "covariate,coef,exp(coef),se(coef),exp(coef) lower 95%,exp(coef) upper 95%\narm,0.4,1.4918,0.1,1.2263,1.8149",
        '"","coef","exp(coef)","se(coef)","robust se","z"\n"arm",0.4,1.4918,0.2,0.1,4',
        '"","exp(coef)","exp(-coef)","lower .90","upper .90"\n"arm",1.491825,0.67032,1.265560,1.758541',
        "PARAMETER,ClassVal0,DF,ESTIMATE,STDERR,HazardRatio,HRLowerCL,HRUpperCL\narm,A,1,0.40000,0.10000,1.492,1.226,1.815",
        "Parameter,Estimate,StdErr,HazardRatio\narm,0.4,0.1,.",
        "term,estimate,std.error,statistic\narm,0.400,0.100,4.00",
        "term,estimate,std.error,statistic\narm,1.491825,0.100,4.00",
        "term,estimate,std.error,conf.low,conf.high\narm,0.400,0.100,0.204,0.596",
        '"","term","estimate","std.error","conf.low","conf.high"\n"1","arm",1.491825,0.100,1.2263,1.8149',
        "term,estimate,std.error,p.value\narm,1.491825,0.100,6.33e-05",
        "term,estimate,std.error\narm,0.4,0.1\nage,-0.01,0.01",
        "study,yi,vi\narm,0.4,0.01",
        "Parameter,HazardRatio,Alpha,HRLowerCL,HRUpperCL\narm,1.491825,0.1,1.265560,1.758541",
    ],
)
def test_regression_tables(write, table):
    estimate = lx.read_estimate(write(table), "arm")
    assert (estimate.loghr(), estimate.se()) == pytest.approx((0.4, 0.1), abs=1e-6)


@pytest.mark.parametrize(
    ("table", "words"),
    [
        ("term,estimate,std.error\narm,0.69,0.13", "could be either"),
        ("term,estimate,std.error,statistic\narm,0.69,0.13,1.00", "fits neither"),
        ("term,coef,exp(coef),se(coef)\narm,0.69,0.69,0.13", "is it a log hazard ratio"),
        ("study,yi,vi,ci.lb,ci.ub\narm,0.690,0.0169,0.535,0.890", "is it a log hazard ratio"),
        (
            "Parameter,ClassVal0,Estimate,StdErr\narm,A,0.4,0.1\narm,B,0.2,0.1",
            "2 rows have the term arm; it has arm A, arm B",
        ),
        ("term,coef,se(coef)\narm,NA,NA", "row 2: needs a coefficient"),
        ("term,coef,se(coef)\narm,0.4*,0.1", "row 2, column coef"),
        ("a,b\n1,2", "no column coef"),
        ("term,coef,se(coef),z\narm,0.6912,0.1285,-2.875", "is it a log hazard ratio"),
        ("Parameter,Estimate,StdErr,HRLowerCL,HRUpperCL\narm,0.6912,0.1285,0.5373,0.8891", "is it a log hazard ratio"),
        ("parm,estimate,stderr,z\narm,0.6912,0.0888,-2.875", "fits neither"),
        ("parm,estimate,stderr,conf.low,conf.high\narm,0.6912,0.0888,0.5373,0.8891", "may be of either scale"),
        ("term,HR,se,conf.low,conf.high\narm,0.6912,0.1285,0.5595,0.8538", "another level"),
        ("term,exp(coef),lower 0.025,upper 0.975\narm,0.6912,0.5373,0.8891", "one level"),
        ("term,coef,se(coef)\narm,0.4,0.1\nterm,coef,se(coef),z\narm,0.2,0.1,2", "another table"),
    ],
)
def test_doubtful_tables_are_refused(write, table, words):
    with pytest.raises(lx.InputError, match=words):
        lx.read_estimate(write(table), "arm")


def test_fitted_models():
    pandas, lifelines = pytest.importorskip("pandas"), pytest.importorskip("lifelines")
    regression = pytest.importorskip("statsmodels.duration.hazard_regression")
    random = np.random.default_rng(0)
    frame = pandas.DataFrame({"age": random.normal(size=200), "arm": np.arange(200) % 2})
    frame["time"] = random.exponential(np.exp(0.5 * frame["arm"]))
    cox = lifelines.CoxPHFitter().fit(frame, "time")
    one = lx.estimate_from_fit(cox, "arm")
    other = lx.estimate_from_fit(regression.PHReg(frame["time"], frame[["age", "arm"]]).fit(), "arm")
    assert (one.loghr(), one.se()) == (cox.params_["arm"], cox.standard_errors_["arm"])
    assert (other.loghr(), other.se()) == pytest.approx((one.loghr(), one.se()), abs=1e-4)
    for fit, words in (
        (cox, "one of age, arm"),
        (lifelines.CoxPHFitter(), "fit it first"),
        (lifelines.WeibullAFTFitter(), "not log"),
    ):
        with pytest.raises(lx.InputError, match=words):
            lx.estimate_from_fit(fit)


def test_rbest_mixtures_go_in_and_out(write, tmp_path):
    mixture = lx.read_rbest(write(RBEST))
    assert mixture == lx.Mixture([("0.8", lx.Normal("-0.4", sd="0.1")), ("0.2", lx.Normal(0, sd=2))])
    lx.write_rbest(mixture, tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text()) == json.loads(RBEST)
    for change, words in (
        (("[0.1,2]", "[0,2]"), "digits = 15"),
        (("normMix", "betaMix"), "only a normMix"),
        (("]]}", "]"), "not a mixture"),
    ):
        with pytest.raises(lx.InputError, match=words):
            lx.read_rbest(write(RBEST.replace(*change)))


def test_sources_on_the_command_line(cli, write):
    def mean(line, *words):
        return float(cli(f"eval --outputs mean {line}", *words).out.split()[1])

    assert mean("mixture --mixture", write(RBEST)) == -0.32
    assert mean("no-borrowing --trial", "0.76 (0.57–1.02)") == pytest.approx(math.log(0.76), rel=1e-15)
    assert (
        mean("commensurate precision=1 --term hormon --history", EXAMPLES / "rotterdam_coxph.csv") == -0.375634504403563
    )
    studies = write("yi,vi\n-0.6,0.01\n-0.05,0.0196\n")
    assert (
        mean("map overall_mean=0 overall_sd=2 heterogeneity_scale=0.5 --studies", studies) == -0.3259201547424589866332
    )


@pytest.mark.parametrize(
    "table",
    [
        "term,estimate,std.error,statistic\n(Intercept),6.9,1.0,6.9\narm,0.4,0.1,4.0",
        "term,estimate,std.error,statistic\narm,0.4,0.1,4.0\nLog(scale),-0.1,0.2,-0.5",
        '"","Value","Std. Error"\n"(Intercept)",6.9,1.0\n"arm",0.4,0.1',
        "term,estimate,std.error,statistic\nshape,1.1,0.2,NA\nscale,900,90,NA\narm,0.4,0.1,4.0",
        "term,estimate,std.error,statistic\nmeanlog,6,0.2,NA\nsdlog,1,0.1,NA\narm,0.4,0.1,4.0",
        "term,estimate,std.error,statistic\nmu,6,0.2,NA\nsigma,1,0.1,NA\nQ,1,0.1,NA\narm,0.4,0.1,4.0",
        "term,estimate,std.error,statistic\nrate,0.1,0.02,NA\narm,0.4,0.1,4.0",
        "param,covariate,coef,exp(coef),se(coef)\nbeta_,arm,0.4,1.49,0.1\nbeta_,Intercept,0,1,0.1",
        "param,covariate,coef,exp(coef),se(coef)\nlambda_,arm,0.4,1.49,0.1",
        "Parameter,DF,Estimate,StdErr\narm,1,0.4,0.1\nScale,1,0.9,0.1",
        "Parameter,DF,Estimate,StdErr\narm,1,0.4,0.1\nWeibull Shape,1,1.1,0.1",
        "_t,Coef.,Std. Err.\narm,0.4,0.1\n_cons,4,0.1",
        "_t,Coef.,Std. Err.\narm,0.4,0.1\n/ln_p,0.3,0.1",
        "var,coef,stderr\narm,0.4,0.1\nlnsigma:_cons,0.3,0.1",
        "term,coef,se,Time ratio\narm,0.4,0.1,1.49",
    ],
)
def test_parametric_fits_are_refused(write, table):
    for read in (lambda path: lx.read_estimate(path, "arm"), lx.read_estimates):
        with pytest.raises(lx.InputError, match=r"no intercept, scale or shape row|not hazard ratios"):
            read(write(table))


@pytest.mark.parametrize(
    "table",
    [
        "term,coef,se(coef)\narm,0.4,0.1\npain_scale,0.1,0.1\nheart rate,0.1,0.1",
        "term,coef,exp(coef),se(coef)\narm,0.4,1.49,0.1\nshape,0,1,0.1",
        "study,yi,sei\narm,0.4,0.1\nSCALE,0.1,0.1\nINTERCEPT,0.1,0.1",
    ],
)
def test_names_that_only_resemble_a_parameter(write, table):
    assert lx.read_estimate(write(table), "arm") == lx.Estimate("0.4", se="0.1")


@pytest.mark.parametrize(
    "column",
    [
        "ciPctValue,90",
        "Level,90%",
        "conf.level,0.9",
        "CI (%),90",
        "Confidence level,90% CI",
        "Alpha,10%",
        "CL,90",
        "Confidence interval,90%",
        "conf.int,0.9",
    ],
)
def test_a_level_column(write, column):
    heading, cell = column.split(",")
    estimate = lx.read_estimate(write(f"study,HR,{heading},Lower Limit,Upper Limit\nA,0.606,{cell},0.425,0.864"))
    assert (estimate.loghr(), estimate.se()) == pytest.approx((-0.5008753, 0.2156677), abs=1e-7)


@pytest.mark.parametrize("heading", ["CI", "Confidence limits", "Confidence interval"])
@pytest.mark.parametrize("numbers", [("0.8", "0.64", "1"), ("1.5", "1.2", "1.875")])
def test_a_limit_under_a_merged_heading_is_no_level(write, heading, numbers):
    estimate = lx.read_estimate(write(f"HR,{heading},\n{','.join(numbers)}"))
    assert estimate.se() == lx.Estimate.from_hr(*numbers).se()


def test_a_dose_is_not_taken_for_the_level(write):
    path = write("term,level,interval,HR,lower,upper\ndose,50,60,0.8,0.64,1\narm,B,60,0.8,0.64,1")
    with pytest.raises(lx.InputError, match="level = 50 may or may not be the level"):
        lx.read_estimate(path, "dose")
    assert lx.read_estimate(path, "dose", columns={"level": "level"}).se() == pytest.approx(0.3308331, abs=1e-7)
    assert lx.read_estimate(path, "arm").se() == pytest.approx(0.1138508, abs=1e-7)


def test_levels_by_row_and_doubtful_levels(write):
    rows = "".join(f"{name};0,5;0,25;1;{level}\n" for name, level in zip("ABCD", ("97,5", "", "high", 2), strict=True))
    estimates = lx.read_estimates(write("study;HR;hr_lower;hr_upper;level\n" + rows))
    assert [estimate.given["level"] for estimate in estimates] == ["0.975", "0.95", "0.95", "0.95"]
    for table, words in (
        ("HR,lower .95,upper .95,level\n0.5,0.25,1,90", "one level"),
        ("HR,hr_lower,hr_upper,conf.level\n0.5,0.25,1,ninety", "conf.level = ninety"),
        ("HR,hr_lower,hr_upper,level\n0.5,0.25,1,0.05", "level = 0.05"),
    ):
        with pytest.raises(lx.InputError, match=words):
            lx.read_estimate(write(table))


def test_a_study_counts_once(write):
    for table, words in (
        ("study,yi,vi,outcome\n1,0.1,0.4,DFS\n2,0.3,0.1,DFS\n1,0.2,0.6,OS", "row 4: study 1 is also in row 2"),
        ('"",yi,vi,Trial\n1,0.1,0.4,Early A\n2,0.2,0.6,early  a', "study early  a is also"),
        ("Reference,yi,vi\nLee,0.1,0.4\nLee,0.2,0.6", "study Lee is also"),
        ("study,yi,vi\nLee,0.1,0.4\n,0.2,0.6", "no study is named"),
    ):
        with pytest.raises(lx.InputError, match=words):
            lx.read_estimates(write(table))
    for table in ("author,year,yi,vi\nLee,2001,0.1,0.4\nLee,2005,0.2,0.6", "yi,vi\n0.1,0.4\n0.1,0.4"):
        assert len(lx.read_estimates(write(table))) == 2


def test_rbest_sigma_is_the_unit_sd(write, tmp_path):
    usual = lx.read_rbest(write(RBEST))
    path = write(RBEST.replace('"sigma":[2]', '"sigma":[1]'), "sigma.json")
    mixture, trial = lx.read_rbest(path), lx.Estimate(0, se=1)
    assert mixture != usual and mixture_inputs(path)["unit_sd"] == "1"
    for derive in (
        lambda prior: pickle.loads(pickle.dumps(prior)),
        lambda prior: prior.robustify(borrow_weight="0.5", vague=lx.Normal(0, sd=1)).update(trial).flip(),
        lambda prior: lx.commensurate(prior.components[0], precision=10),
        lambda prior: lx.Mixture([(1, prior.components[1])]),
    ):
        assert derive(mixture).ess("moment") == derive(usual).ess("moment") / 4
        assert derive(mixture).ess("moment", unit_sd=2) == derive(usual).ess("moment")
        lx.write_rbest(derive(mixture), tmp_path / "out.json")
        assert json.loads((tmp_path / "out.json").read_text())["meta"]["sigma"] == [1]
    with pytest.raises(lx.InputError, match="sigma differs"):
        mixture.robustify(borrow_weight="0.5", vague=usual.components[1]).ess("moment")
    assert lx.read_rbest(write(RBEST.replace('"sigma":[2]', '"sigma":{}'))) == usual
    with pytest.raises(lx.InputError, match="sigma = 0"):
        lx.read_rbest(write(RBEST.replace('"sigma":[2]', '"sigma":[0]')))


def test_three_components_are_written_without_names(tmp_path):
    lx.write_rbest(lx.Mixture([("1/3", lx.Normal(mean, sd=1)) for mean in range(3)]), tmp_path / "out.json")
    assert json.loads((tmp_path / "out.json").read_text())["meta"]["dimnames"] == [["w", "m", "s"], None]


def test_events_and_allocation_are_kept():
    estimate = lx.Estimate.from_hr("0.75", events=300, allocation="2/3")
    assert estimate.as_inputs(TRIAL) == {"trial_hr": "0.75", "trial_events": 300, "trial_allocation": "2/3"}
    assert lx.evaluate("commensurate", "var", precision="inf", **estimate.as_inputs(HISTORY)) == {"var": 0.015}
    flipped = estimate.flip()
    assert (flipped.given["events"], 3 * flipped.given["allocation"], flipped.var()) == (300, 1, 0.015)
    assert repr(lx.Estimate(0, events=379)) == "Estimate(loghr=0, events=379)"
    assert lx.Estimate(0, se=1, allocation="2/3").as_inputs(TRIAL)["trial_allocation"] == "2/3"


def test_no_borrowing_predicts_nothing_by_either_way_in():
    trial, flat = lx.Estimate(0, se=1), lx.no_borrowing()
    for prior in (flat, flat.robustify(borrow_weight="0.5", vague=lx.Normal(0, sd=2))):
        for method in (prior.conflict_p, prior.discrepancy, lambda _, prior=prior: prior.predictive(se=1)):
            with pytest.raises(lx.NotApplicableError, match="needs a proper prior"):
                method(trial)
    with pytest.raises(lx.NotApplicableError, match="conflict_p needs a proper prior"):
        lx.evaluate("no-borrowing", "conflict_p", **trial.as_inputs(TRIAL))
    assert lx.commensurate(trial, precision=0).conflict_p(trial) == 1
