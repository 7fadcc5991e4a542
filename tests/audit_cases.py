"""The cases of the audit's witnesses. `python tests/audit_cases.py` stores the oracle's values for those that are new.

Cases with the same input names and outputs are the rows of one array, so give a new branch a neighbour.
"""

import json
from decimal import Decimal

import mpmath
import oracle

from loghr_exact.audit.stored import STORED_FILE, UNDEFINED, digits_of, read_inputs
from loghr_exact.spec.layout import layout_of
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import applicable

SPARE_DIGITS = 2
ROBUST = "borrow_weight=0.7 vague_mean=0.1 vague_sd=1.5"
TRIAL = "trial_loghr=-0.25 trial_se=0.14"
RULE = "threshold_hr=0.95 success_prob=0.93 level=0.9 true_hr=0.72 target_power=0.85 unit_sd=2.2"
HISTORY = "hist_mean=-0.4 hist_sd=0.12"
STUDIES = "study_loghr_1=-0.6 study_se_1=0.2 study_loghr_2=-0.05 study_se_2=0.14"
OVERALL = "overall_mean=0.1 overall_sd=1.7"

# No parameter is 0, 1 or equal to another, where a wrong formula could give the right value.
PRIORS = {
    "no-borrowing": "",
    "normal": "prior_mean=-0.3 prior_sd=0.2",
    "elicit-interval": "prior_hr_lower=0.6 prior_hr_upper=1.3 prior_level=0.8",
    "elicit-quantiles": "prior_hr_1=0.65 prior_p_1=0.3 prior_hr_2=1.1 prior_p_2=0.95",
    "mixture": "prior_weight_1=0.5 prior_mean_1=-0.45 prior_sd_1=0.1 prior_weight_2=0.3 prior_mean_2=-0.1 "
    "prior_sd_2=0.25 prior_weight_3=0.2 prior_mean_3=0.3 prior_sd_3=0.7",
    "commensurate": f"{HISTORY} precision=60",
    "commensurate-discrete": f"{HISTORY} precision_1=3 prior_weight_1=0.4 precision_2=70 prior_weight_2=0.6",
    "commensurate-gamma": f"{HISTORY} precision_shape=3.5 precision_rate=0.1",
    "commensurate-lognormal": f"{HISTORY} log_precision_mean=3 log_precision_sd=0.8",
    "commensurate-halfnormal": f"{HISTORY} link_scale=0.3",
    "commensurate-halfcauchy": f"{HISTORY} link_scale=0.2",
    "power-fixed": f"{HISTORY} discount=0.4",
    "power-studies": f"{STUDIES} discount_1=0.3 discount_2=0.8",
    "power-beta": f"{HISTORY} discount_alpha=2.5 discount_beta=3",
    "map": f"{STUDIES} {OVERALL} heterogeneity_scale=0.4",
    "map-halfcauchy": f"{STUDIES} {OVERALL} heterogeneity_scale=0.3",
    "map-halft": f"{STUDIES} {OVERALL} heterogeneity_scale=0.35 heterogeneity_df=4.5",
    "map-lognormal": f"{STUDIES} {OVERALL} log_heterogeneity_mean=-1.6 log_heterogeneity_sd=0.7",
    "map-uniform": f"{STUDIES} {OVERALL} heterogeneity_max=0.8",
    "map-fixed": f"{STUDIES} {OVERALL} heterogeneity=0.3",
}
PRIORS |= {name: model.example for name, model in MODELS.items() if name not in PRIORS}
# Every other continuous model differs from one of these in a single density, and needs fewer outputs on the exact path.
TYPICAL = "commensurate-gamma", "power-beta", "map"

EVERY = None
DEAR = "bias mse coverage average_type_1_error"  # over a continuum; these have cases of their own
MOMENTS = "mean sd hr_mean"
SUMMARY = f"{MOMENTS} lower prob_below density"
TAILS = "prob_below prob_above log_prob_below log_prob_above density log_density"
CONFLICT = "predictive_mean predictive_sd predictive_density log_predictive_density discrepancy conflict_p"
DESIGN = "critical_loghr type_1_error power"
SHAPE = "mode shortest_lower shortest_upper"
POSTERIOR = "mean var median lower upper hr_mean prob_below success"
SEARCHES = f"{DESIGN} {SHAPE} assurance events_needed ess_elir"
LINK = "link_sd_mean link_sd_lower precision_mean precision_lower"
TWO_LOOKS = "look_events_1=120 look_events_2=300 look_success_prob_1=0.99 look_futility_prob_1=0.3"
DESIGN_PRIOR = (
    "look_se_1=0.2 look_se_2=0.12 look_success_prob_1=1 look_futility_prob_1=0.3 "
    "design_mean=-0.2 design_var=0.3 true_hr=0.8"
)


def double(x):
    """All the digits of a double, where rounding an input on the way to an array would itself move the result."""
    return str(Decimal(x))


def pair(weight, first, second):
    """Two components, each as "mean sd"."""
    parts = zip((1, 2), (weight, 1 - Decimal(str(weight))), (first.split(), second.split()), strict=True)
    return " ".join(f"prior_weight_{j}={w} prior_mean_{j}={m} prior_sd_{j}={s}" for j, w, (m, s) in parts)


def all_outputs(model, inputs):
    return [output.name for output in applicable(layout_of(model, frozenset(read_inputs(inputs))))]


def full_case(model):
    """Its inputs, the outputs for both paths, and the dear or repetitive ones that are left to the array path."""
    inputs = f"{PRIORS[model]} {ROBUST} {TRIAL} {RULE}"
    if not MODELS[model].hyperparameters:
        return inputs, EVERY, ""
    names = [name for name in all_outputs(model, inputs) if name not in DEAR.split()]
    if model in TYPICAL:
        left = "ess_elir" if model == "map" else SEARCHES
        both = [name for name in names if name not in left.split()]
    else:
        both = [name for name in names if name in f"mean var prob_below {LINK} borrow_prob effect_sd".split()]
    return inputs, " ".join(both), " ".join(name for name in names if name not in both)


def every_model():
    """Each with and without robustification and a trial. Integrals are dear, so only one of their cases has it all."""
    for model, prior in PRIORS.items():
        fewer = EVERY
        if MODELS[model].hyperparameters:
            fewer = SUMMARY if model == "map" else "var hr_mean prob_below"
        elif model not in ("no-borrowing", "normal", "mixture", "commensurate-discrete"):
            fewer = SUMMARY  # The prior is one normal, and `normal` has every output.
        inputs, outputs, _ = full_case(model)
        yield f"{model}, robust, with a trial", model, inputs, outputs
        inputs = f"{prior} {TRIAL} {RULE}"
        outputs = fewer and fewer + " hist_weight" * ("hist_weight" in all_outputs(model, inputs))
        yield f"{model}, with a trial", model, inputs, outputs
        if prior:
            yield f"{model}, robust", model, f"{prior} {ROBUST} {RULE}", fewer
            own = "".join(f" {name}_mean {name}_upper" for name in MODELS[model].hyperparameters)
            yield model, model, f"{prior} {RULE}", fewer and fewer + own


def input_forms():
    few = "mean var"
    yield "defaults", "normal", f"{PRIORS['normal']} {TRIAL} true_hr=0.7", EVERY
    variances = "prior_mean=-0.3 prior_var=0.05 trial_loghr=-0.2 trial_var=0.03"
    yield "variances", "normal", f"{variances} borrow_weight=0.6 vague_mean=0.2 vague_var=3", few
    yield "variances of components", "mixture", pair(0.3, "-0.4 0.02", "0.1 0.3").replace("_sd", "_var"), few
    yield "variance of the history", "commensurate", "hist_mean=-0.3 hist_var=0.02 precision=30", few
    lognormal = f"{HISTORY} log_precision_mean=2 log_precision_var=0.5"
    yield "variance of the log precision", "commensurate-lognormal", lognormal, few
    for level in ("", "{}_level=0.8"):
        for prefix, model, rest in (("trial", "no-borrowing", ""), ("hist", "power-fixed", "discount=0.3")):
            published = f"{{}}_hr=0.7 {{}}_hr_lower=0.55 {{}}_hr_upper=0.9 {level}".replace("{}", prefix)
            yield f"published {prefix}{level and ', at 80%'}", model, f"{published} {rest}", few
    yield "hazard ratio and sd", "commensurate", "hist_hr=0.7 hist_sd=0.1 precision=30 trial_hr=0.8 trial_se=0.2", few
    descending = "prior_hr_1=1.2 prior_p_1=0.9 prior_hr_2=0.8 prior_p_2=0.4"
    yield "descending quantiles", "elicit-quantiles", descending, few
    fit = f"{few} fitted_p_1 fitted_p_3 fitted_hr_2 fitted_hr_3"
    for name, ratios, probabilities in (
        ("quartiles", "0.6 0.75 0.87", "0.25 0.5 0.75"),
        ("judgements in any order", "0.9 0.55 0.7", "0.95 0.1 0.4"),
        ("judgements whose best fit follows the upper two", "0.6 0.8 0.85", "0.15 0.3 0.8"),
        ("judgements whose best fit follows the lower two", "0.6 0.63 1.9", "0.2 0.75 0.88"),
        ("judgements with two fits that are nearly as good", "0.5 0.51 1.96 2", "0.05 0.45 0.55001 0.95"),
        ("judgements in far tails", "0.4 0.8 1.5", "1e-11 0.45 0.999999992549419403076171875"),
        ("judgements around an empty bin", "0.5 0.6 0.7 0.8 0.9 1", "0.05 0.3 0.3 0.6 0.85 0.9"),
    ):
        pairs = enumerate(zip(ratios.split(), probabilities.split(), strict=True), 1)
        yield name, "elicit-quantiles", " ".join(f"prior_hr_{j}={hr} prior_p_{j}={p}" for j, (hr, p) in pairs), fit
    for name, discounts in (("one discount of 0", "0 discount_2=1"), ("every discount 0", "0 discount_2=0")):
        yield name, "power-studies", f"{STUDIES} discount_1={discounts} {TRIAL}", few
    events = "trial_hr=0.8 trial_events=240 true_hr=0.7"
    yield "events", "normal", f"{PRIORS['normal']} {events}", f"{few} {DESIGN} predictive_sd"
    yield (
        "allocation",
        "normal",
        f"{PRIORS['normal']} {events} trial_allocation=0.7",
        f"{few} {DESIGN} predictive_sd events_needed",
    )
    studies = "study_hr_1=0.7 study_hr_lower_1=0.5 study_hr_upper_1=0.98 study_level_1=0.9 study_hr_2=0.9 "
    studies += "study_var_2=0.03 study_hr_3=0.6 study_hr_lower_3=0.4 study_hr_upper_3=0.9"
    rest = "overall_mean=-0.1 overall_var=3 heterogeneity_scale=0.3"
    yield "published studies", "map", f"{studies} {rest}", f"{few} shrunk_mean_3 shrunk_sd_3"
    tests = (
        "{0}_o_minus_e{1}=-12.5 {0}_logrank_var{1}=41",
        "{0}_z{1}=-2.3 {0}_events{1}=170 {0}_allocation{1}=0.7",
        "{0}_logrank_p{1}=3e-40 {0}_sign{1}=-1 {0}_events{1}=9000",
        "{0}_logrank_p{1}=0.3 {0}_sign{1}=1 {0}_var{1}=0.03",
    )
    for number, (history, trial) in enumerate(zip(tests, (*tests[1:], tests[0]), strict=True), 1):
        inputs = f"{history.format('hist', '')} precision=30 {trial.format('trial', '')}"
        yield f"log-rank tests, {number}", "commensurate", inputs, few
    studies = " ".join(test.format("study", f"_{j}") for j, test in enumerate(tests, 1))
    yield "log-rank tests of studies", "map-fixed", f"{studies} {OVERALL} heterogeneity=0.2", few


def decisions():
    robust = f"{HISTORY} precision=100 {ROBUST}"
    outputs = f"{DESIGN} success assurance events_needed tipping_weight tipping_precision"
    for first, second in (
        ("1 0.975", "0.74 0.5"),
        ("0.74 0.5", "1 0.975"),
        ("1.2 0.9", "0.9 0.3"),
        ("1 0.9", "1.1 0.99"),
    ):
        rule = "threshold_hr={} success_prob={} threshold_hr_2={} success_prob_2={}".format(
            *f"{first} {second}".split()
        )
        yield f"criteria {first} and {second}", "commensurate", f"{robust} {TRIAL} true_hr=0.66 {rule}", outputs
    tipping = "success tipping_weight tipping_precision"
    for history, estimate in ((-0.4, -0.2), (0.15, -0.31), (-0.4, -0.6), (-0.4, 0.3), (-0.9, -0.22), (-0.05, -0.3)):
        inputs = f"hist_mean={history} hist_sd=0.1 precision=50 trial_loghr={estimate} trial_se=0.15"
        yield f"tipping from {history} to {estimate}", "commensurate", inputs, "success tipping_precision"
        yield f"robust tipping from {history} to {estimate}", "commensurate", f"{inputs} {ROBUST}", tipping
    for hr in (0.5, 0.88, 0.98, 0.999, 1.1):
        inputs = f"hist_mean=-0.27 hist_sd=0.08 precision=100 true_hr={hr}"
        yield f"events for {hr}", "commensurate", inputs, "events_needed"
    inputs = "prior_mean=-0.51 prior_sd=0.25 borrow_weight=0.71 vague_mean=0 vague_sd=1 true_hr=0.67 "
    inputs += "threshold_hr_1=0.7 success_prob_1=0.5 target_power=0.734"
    yield "power that dips", "normal", inputs, "events_needed"
    yield "a prior that succeeds alone", "normal", "prior_mean=-0.6 prior_sd=0.1 true_hr=0.6", "events_needed success"
    for probability in (0.2, 0.5, double(1 - 2**-20)):
        inputs = f"{PRIORS['mixture']} trial_events=150 true_hr=0.8 success_prob={probability}"
        yield f"design at {probability}", "mixture", inputs, f"{DESIGN} assurance events_needed"
    tipping = f"{PRIORS['normal']} vague_mean=0 vague_sd=2 {TRIAL}"
    yield "tipping without a weight", "normal", tipping, "tipping_weight"


def boundaries():
    usual = f"{POSTERIOR} {DESIGN} mode ess_elir"
    for model, name, ends in (("commensurate", "precision", "0 inf 7"), ("power-fixed", "discount", "0 1 0.2")):
        for end in ends.split():
            inputs = f"{HISTORY} {name}={end} {TRIAL} true_hr=0.7"
            yield f"{name} {end}", model, inputs, f"{usual} hist_weight events_needed {CONFLICT}"
            yield (
                f"robust {name} {end}",
                model,
                f"{inputs} {ROBUST}",
                f"{usual} borrow_prob tipping_weight {CONFLICT}",
            )
    ends = "precision_1=0 prior_weight_1=0.2 precision_2=inf prior_weight_2=0.5 precision_3=9 prior_weight_3=0.3"
    inputs = f"{HISTORY} {ends} {TRIAL} true_hr=0.7"
    yield "precisions 0 and inf", "commensurate-discrete", inputs, f"{usual} weight_1 weight_2 mean_1 var_1 {CONFLICT}"
    for weight in (0, 1, double(1 - 2**-20)):
        rest = f"borrow_weight={weight} vague_mean=0.1 vague_sd=1.5 {TRIAL} true_hr=0.7"
        yield f"borrow_weight {weight}", "normal", f"{PRIORS['normal']} {rest}", EVERY
        yield (
            f"continuous, borrow_weight {weight}",
            "power-beta",
            f"{PRIORS['power-beta']} {rest}",
            "mean sd borrow_prob",
        )
    effects = f"{MOMENTS} prob_below heterogeneity_mean effect_mean effect_sd shrunk_mean_1 shrunk_sd_2"
    flat = f"{STUDIES} overall_mean=0 overall_sd=inf"
    for scale in (0.5, 0.85):
        yield f"flat overall mean, scale {scale}", "map", f"{flat} heterogeneity_scale={scale}", effects
    yield "flat overall mean, with a trial", "map", f"{flat} heterogeneity_scale=0.5 {TRIAL}", effects
    three = f"{flat} heterogeneity_scale=0.4 study_loghr_3=-0.3 study_se_3=0.3"
    yield "flat overall mean, three studies", "map-halfcauchy", three, effects
    yield "flat overall mean, heavy tail", "map-halfcauchy", f"{flat} heterogeneity_scale=0.4", effects
    for model in ("map-exponential", "map-fixed"):
        inputs = f"{PRIORS[model]} {TRIAL} threshold_hr=0.9"
        yield f"the overall effect under {model}", model, inputs, "effect_prob_below effect_prob_above"
    for heterogeneity in (0, 0.4):
        inputs = f"{flat} heterogeneity={heterogeneity} {TRIAL}"
        yield f"heterogeneity {heterogeneity}", "map-fixed", inputs, effects.replace("heterogeneity_mean", "")
    for scale in (0.9, 1.1):
        yield f"mean hazard ratio, scale {scale}", "map", f"{STUDIES} {OVERALL} heterogeneity_scale={scale}", MOMENTS
        yield f"link scale {scale}", "commensurate-halfnormal", f"{HISTORY} link_scale={scale}", MOMENTS


def heavy_tails():
    for shape in (0.6, 1, 1.4, 40):
        gamma = f"{HISTORY} precision_shape={shape} precision_rate=0.3"
        yield f"Gamma shape {shape}", "commensurate-gamma", gamma, f"{MOMENTS} upper prob_above link_sd_mean"
        beta = f"{HISTORY} discount_alpha={shape} discount_beta=0.7"
        yield f"Beta shape {shape}", "power-beta", beta, f"{MOMENTS} prob_above discount_mean"
    for shape in (0.3, 0.5):
        gamma = f"{HISTORY} precision_shape={shape} precision_rate=0.3"
        yield f"Gamma shape {shape}", "commensurate-gamma", gamma, "prob_below link_sd_mean precision_mean"
        yield f"Gamma shape {shape}, with a trial", "commensurate-gamma", f"{gamma} {TRIAL}", f"{MOMENTS} {LINK}"
    one = "study_loghr_1=-0.6 study_se_1=0.2 overall_mean=0 overall_sd=inf heterogeneity_scale=0.3"
    for df in (1, 2, 2.6):
        inputs = f"{one} heterogeneity_df={df}"
        yield f"half-t with {df} df", "map-halft", inputs, "mean sd heterogeneity_mean effect_sd"


def beside_a_normal(mean):
    inputs = f"{PRIORS['commensurate-lognormal']} borrow_weight=0.15 vague_mean={mean} vague_sd=0.3"
    return f"a continuum beside a normal at {mean}", "commensurate-lognormal", inputs, f"median {SHAPE}"


def hard_shapes():
    summaries = f"{POSTERIOR} {SHAPE} ess_moment ess_elir ess_morita"
    for name, inputs in {
        "symmetric": pair(0.5, "-0.5 0.4", "0.1 0.4"),
        "one centre": pair(0.6, "-0.2 0.1", "-0.2 0.9"),
        "twin modes": pair(0.5, "-0.7 0.1", "0.3 0.1"),
        "nearly twin modes": pair(double(0.5 + 2**-20), "0.125 0.125", "0.5 0.125"),
        "the upper of two near twins": pair(double(0.5 - 2**-10), "-0.7 0.1", "0.3 0.1"),
        "the upper mode is higher": pair(0.55, "-0.7 0.2", "0.4 0.1"),
        "a spike": pair(0.05, "0.6 0.002", "-0.3 0.4"),
        "far apart": pair(0.3, "-3 0.05", "2 0.2"),
        "a component without weight": pair(0, "-3 0.05", "0.2 0.3"),
    }.items():
        yield name, "mixture", f"{inputs} level=0.8", summaries
    peaks = pair(double(0.5 + 2**-26), f"{double(0.25 - 2**-14)} 0.125", f"{double(0.5 + 2**-14)} 0.125")
    yield "a nearly flat top", "mixture", peaks, "mode"
    for hr in (0.001, 0.5, 30):
        narrow = f"threshold_hr={hr} level={double(1 - 2**-40)}"
        yield f"tails at {hr}", "normal", f"prior_mean=-0.3 prior_sd=0.1 {narrow}", f"{TAILS} lower upper"
        yield f"mixed tails at {hr}", "mixture", f"{pair(0.4, '-0.3 0.1', '0.1 0.15')} {narrow}", f"{TAILS} lower upper"
        yield f"continuous tails at {hr}", "commensurate-halfnormal", f"{HISTORY} link_scale=0.1 {narrow}", TAILS
    for estimate in (-9, -0.4, 0.5, 2):
        trial = f"trial_loghr={estimate} trial_se=0.1"
        inputs = f"{HISTORY} precision=200 {ROBUST} {trial}"
        yield f"conflict at {estimate}", "commensurate", inputs, f"{POSTERIOR} borrow_prob {CONFLICT}"
        inputs = f"{PRIORS['commensurate-gamma']} {trial}"
        yield f"continuous conflict at {estimate}", "commensurate-gamma", inputs, "mean sd conflict_p precision_mean"
    design = f"{PRIORS['commensurate-halfnormal']} {TRIAL} true_hr=0.7"
    yield "a design on one continuum", "commensurate-halfnormal", design, f"{DESIGN} assurance events_needed mode"
    yield beside_a_normal(-0.4)
    centred = "study_loghr_1=-0.2 study_se_1=0.3 study_loghr_2=0.2 study_se_2=0.3 overall_mean=0 overall_sd=2"
    yield "symmetric studies", "map", f"{centred} heterogeneity_scale=0.5", "mean median prob_below upper"
    yield "a symmetric continuum", "power-beta", PRIORS["power-beta"], f"median {SHAPE}"


def looks():
    robust = f"{HISTORY} precision=60 {ROBUST}"
    schedule = "look_events_1=90 look_events_2=210 look_events_3=320 trial_allocation=0.6 success_prob=0.96"
    stops = "power type_1_error type_1_error_binding expected_events stop_success_2 stop_futility_2 stop_futility_3"
    edges = "critical_loghr critical_loghr_1 critical_hr_2 futility_loghr_1 futility_hr_2"
    interim = "conditional_power predictive_success success futility tipping_weight"
    rule = "look_success_prob_1={} look_futility_prob_1={} look_futility_prob_2={} true_hr={}"
    for name, values in {
        "three looks": "0.995 0.2 0.45 0.72",
        "futility alone at first": "1 0.3 0 0.9",
        "a look that cannot stop": "1 0 0.4 0.8",
        "looks in a far tail": "0.995 0.2 0.45 2.5",
    }.items():
        yield name, "commensurate", f"{robust} {schedule} {rule.format(*values.split())}", f"{stops} {edges}"
    yield "assurance over looks", "commensurate", f"{robust} {TWO_LOOKS}", "assurance"
    yield "a design prior", "no-borrowing", DESIGN_PRIOR, "assurance expected_events"
    close = "look_events_1=200 look_events_2=201 look_futility_prob_1=0.4 true_hr=0.8"
    yield "looks one event apart", "normal", f"{PRIORS['normal']} {close}", "stop_success_2 type_1_error_binding"
    design = f"{robust} {schedule} {rule.format(0.995, 0.2, 0.45, 0.72)}"
    now = f"{interim} current_look current_critical_hr current_futility_hr"
    for estimate, events in ((-0.3, 50), (0.5, 90), (-0.28, 250), (0.1, 77), (0.1, 76), (-0.4, 241), (-0.4, 242)):
        yield f"interim at {events}", "commensurate", f"{design} trial_loghr={estimate} trial_events={events}", now
    for look, se in ((0, 0.16), (1, 0.15), (2, 0.19)):
        yield f"named look {look}", "commensurate", f"{design} trial_loghr=-0.37 trial_se={se} trial_look={look}", now
    final = "success current_look current_critical_hr"
    for se, events in ((0.12, 316), (0.11, 400), (0.11, 200)):
        inputs = f"{design} trial_loghr=-0.21 trial_se={se} trial_events={events}"
        yield f"{events} events beside an se", "commensurate", inputs, final
    for se in (0.121, 0.126, 0.1):
        yield f"placed by an se of {se}", "commensurate", f"{design} trial_loghr=-0.21 trial_se={se}", final
    for cap in (0.01, 0.3):
        inputs = f"{robust} true_hr=0.7 max_type_1_error={cap}"
        yield f"events under a cap of {cap}", "commensurate", inputs, "events_needed success_prob_needed"
    above = f"hist_mean=0.4 hist_sd=0.12 precision=60 {ROBUST} benefit=above threshold_hr=1.05 true_hr=1.35"
    further = "threshold_hr_1=1.3 success_prob_1=0.5 futility_threshold_hr=1.1 design_mean=0.25 design_sd=0.2"
    inputs = f"{above} {TWO_LOOKS} {further} trial_loghr=0.33 trial_events=130"
    outputs = "critical_loghr_1 critical_hr futility_hr_1 power type_1_error stop_futility_1"
    outputs += " current_critical_hr current_futility_hr"
    yield "benefit above, with looks", "commensurate", inputs, f"{outputs} assurance {interim}"
    calibrated = "calibrated_weight calibrated_success_prob"
    inputs = f"{above} trial_loghr=0.3 trial_se=0.14 max_type_1_error=0.05"
    outputs = f"{DESIGN} {DEAR} {calibrated} success events_needed success_prob_needed tipping_weight tipping_precision"
    yield "benefit above", "commensurate", inputs, outputs
    for cap in (0.001, 0.06, 0.4):
        yield f"a cap of {cap}", "commensurate", f"{robust} {TWO_LOOKS} max_type_1_error={cap}", calibrated
    inputs = f"{robust} trial_events=200 threshold_hr_1=0.8 success_prob_1=0.5 max_type_1_error=0.3"
    yield "a cap that another criterion keeps", "commensurate", inputs, calibrated
    inputs = f"{PRIORS['map']} {TWO_LOOKS} true_hr=0.75"
    yield "looks on a continuum", "map", inputs, "futility_loghr_1 power assurance"


def plans():
    robust = f"{HISTORY} precision=60 {ROBUST} true_hr=0.72 trial_allocation=0.6"
    schedule = "look_events_1=130 look_events_2=300"
    bars = "critical_loghr_1 critical_loghr_2 required_prob_1 required_prob_2 power"
    for function in ("obrien-fleming", "pocock", *(f"hwang-shih-decani spending_gamma={x}" for x in (-3, 0))):
        inputs = f"{robust} {schedule} max_type_1_error=0.04 threshold_hr=1.05 spending={function}"
        yield f"spending by {function}", "commensurate", inputs, bars
    run = f"{robust} {schedule} look_events_3=420 max_type_1_error=0.04 spending=pocock look_observed_events_1=141"
    now = "required_prob_2 success current_critical_hr conditional_power expected_events"
    yield "spending as run", "commensurate", f"{run} trial_loghr=-0.24 trial_se=0.125 trial_events=290", now
    rules = "look_futility_hr_1={} look_futility_predictive_1=0.15 look_futility_prob_2=0.8"
    stops = "futility_loghr_1 futility_hr_2 stop_futility_2 required_prob_1 futility current_futility_hr"
    for hr, estimate in ((0.9, -0.09), (1.3, 0.25), (1.3, -0.09)):
        inputs = f"{robust} {schedule} {rules.format(hr)} trial_loghr={estimate} trial_events=140"
        yield f"futility at {hr} or on prospects, after {estimate}", "commensurate", inputs, stops


def arrays_only():
    """The audit holds these on the array path alone, since the exact path would take too long over them."""
    yield beside_a_normal(0.9)
    inputs = f"{PRIORS['commensurate']} {ROBUST} {TWO_LOOKS}"
    yield "errors over looks", "commensurate", inputs, "average_type_1_error"
    inputs += " true_hr=0.8 level=0.9"
    yield "estimation over looks", "commensurate", inputs, "bias mse coverage"
    yield "events over looks", "commensurate", inputs, "events_needed"
    yield (
        "events over looks, capped",
        "commensurate",
        f"{inputs} max_type_1_error=0.05",
        "events_needed success_prob_needed",
    )
    yield "errors under a design prior", "no-borrowing", DESIGN_PRIOR, "average_type_1_error"
    for model, prior in PRIORS.items():
        if MODELS[model].hyperparameters:
            design = "" if model == "map" else "design_mean=-0.1 design_sd=0.3"
            yield f"{model}, over repeated trials", model, f"{prior} {ROBUST} trial_se=0.14 {RULE} {design}", DEAR
        inputs, _, outputs = full_case(model)
        if outputs:
            yield f"{model}, further outputs", model, inputs, outputs


GROUPS = every_model, input_forms, decisions, boundaries, heavy_tails, hard_shapes, looks, plans, arrays_only


def oracle_values(model, inputs, outputs):
    digits = digits_of(model) + SPARE_DIGITS
    try:
        values = oracle.evaluate(model, read_inputs(inputs), outputs, digits)
    except oracle.Undefined:
        if len(outputs) == 1:
            return {outputs[0]: UNDEFINED}
        return {name: x for output in outputs for name, x in oracle_values(model, inputs, [output]).items()}
    return {name: None if x is None else mpmath.nstr(x, digits) for name, x in values.items()}


def declared():
    """Each case as it is stored, with the names of its outputs in place of their values."""
    for group in GROUPS:
        for name, model, inputs, outputs in group():
            names = outputs.split() if outputs else all_outputs(model, inputs)
            case = {"topic": group.__name__.replace("_", " "), "name": name, "model": model}
            yield case | {"inputs": " ".join(inputs.split())}, names


def store():
    stored = json.loads(STORED_FILE.read_text()) if STORED_FILE.exists() else []
    known = {}
    for case in stored:
        known.setdefault((case["model"], case["inputs"]), {}).update(case["values"])
    cases = []
    for case, names in declared():
        values = known.get((case["model"], case["inputs"]), {})
        if new := [name for name in names if name not in values]:
            values = values | oracle_values(case["model"], case["inputs"], new)
            print(case["name"], flush=True)
        cases.append(case | {"values": {name: values[name] for name in names}})
        if new:  # So that an interrupted run loses nothing.
            STORED_FILE.write_text(json.dumps(stored + cases, indent=1) + "\n")
    STORED_FILE.write_text(json.dumps(cases, indent=1) + "\n")


if __name__ == "__main__":
    store()
