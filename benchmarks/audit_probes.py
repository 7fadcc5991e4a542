"""Results at random inputs, which tell whether a mutant matters. They share no case and no code with the audit."""

import math
import random
from functools import partial

import numpy as np

import loghr_exact as lx
from loghr_exact.spec.layout import layout_of
from loghr_exact.spec.models import MODELS
from loghr_exact.spec.selection import applicable

FINITE_DRAWS, CONTINUOUS_DRAWS, ROWS = 6, 2, 3
SHARING_ROWS = 400
OF_EACH_TRIAL = "mean", "sd", "upper", "prob_below", "log_prob_above", "density", "conflict_p"
SHARE_OF_DEAR = 0.15
"""Of the exact searches through an integral, which take up to a second each."""
VERY_MANY_ROWS = 100_001


def _moved_input(draw, name, text):
    """A legal value near the model's example."""
    value = float(text)
    if "_mean" in name or "loghr" in name:
        return value + draw.gauss(0, 0.4)
    if any(part in name for part in ("_hr", "_p_", "level")):
        return value * draw.uniform(0.93, 1.04)
    if name == "precision":
        return draw.choice([0, math.inf, *(value * math.exp(draw.gauss(0, 2)) for _ in range(6))])
    if name == "discount":
        return draw.choice([0, 1, *(draw.random() for _ in range(6))])
    return value if "weight" in name else value * math.exp(draw.gauss(0, 0.8))


def _inputs(draw, model, number):
    """The layout follows from the number, and the values are drawn."""
    inputs = {name: _moved_input(draw, name, text) for name, text in MODELS[model].example_inputs.items()}
    se, centre = draw.uniform(0.05, 0.4), draw.gauss(-0.25, draw.choice([0.15, 0.15, 1]))
    inputs |= {"true_hr": draw.uniform(0.5, 0.95), "level": draw.uniform(0.5, 0.999)}
    inputs |= {"threshold_hr": draw.uniform(0.8, 1.3), "success_prob": draw.uniform(0.4, 0.99)}
    if number % 3 != 1:
        inputs |= {"borrow_weight": draw.random(), "vague_mean": draw.gauss(0, 0.3), "vague_sd": draw.uniform(0.7, 4)}
    if number % 4 == 1:
        inputs |= {"trial_hr": math.exp(centre), "trial_events": 4 / se**2, "trial_allocation": draw.uniform(0.3, 0.8)}
    elif number % 4 == 3:
        inputs |= {f"trial_hr{end}": math.exp(centre + k * se) for end, k in (("", 0), ("_lower", -2), ("_upper", 2))}
    else:
        inputs |= {"trial_se": se} | ({} if number == 2 else {"trial_loghr": centre})
    if number > 4:
        inputs |= {"threshold_hr_1": draw.uniform(0.6, 1.1), "success_prob_1": draw.uniform(0.3, 0.8)}
    return inputs


def _one_output(way_in, model, output, inputs):
    return way_in(model, output, **inputs)[output]


def _by_name(draw):
    for model in MODELS.values():
        for number in draw.sample(range(FINITE_DRAWS), CONTINUOUS_DRAWS if model.hyperparameters else FINITE_DRAWS):
            rows = [_inputs(draw, model.name, number) for _ in range(ROWS)]
            arrays = {name: np.array([row[name] for row in rows]) for name in rows[0]}
            for output in applicable(layout_of(model.name, frozenset(arrays))):
                dear = model.hyperparameters and output.searched
                for way_in, inputs in ((lx.evaluate, rows[0]), (lx.evaluate_arrays, arrays)):
                    if dear and way_in is lx.evaluate and draw.random() > SHARE_OF_DEAR:
                        continue
                    yield partial(_one_output, way_in, model.name, output.name, inputs)


def _sharing_a_prior(draw):
    for model in (model.name for model in MODELS.values() if model.hyperparameters):
        inputs = _inputs(draw, model, draw.choice([0, 4]))
        inputs["trial_loghr"] = np.array([draw.gauss(-0.25, draw.choice([0.3, 0.3, 3])) for _ in range(SHARING_ROWS)])
        inputs["trial_se"] = np.array([0.2 * math.exp(draw.gauss(0, 0.7)) for _ in range(SHARING_ROWS)])
        for output in draw.sample(OF_EACH_TRIAL, 3):
            yield partial(_one_output, lx.evaluate_arrays, model, output, inputs)


def _judgements(draw):
    """Unevenly spaced, so that some sums of squares have several minima."""
    for count in (3, 3, 3, 4, 4, 5, 6, 9):
        gaps = np.array([[math.exp(draw.gauss(-2.2, 1.2)) for _ in range(ROWS)] for _ in range(count)])
        shares = np.sort([[draw.uniform(0.02, 0.98) for _ in range(ROWS)] for _ in range(count)], axis=0)
        columns = {"hr": np.exp(gaps.cumsum(axis=0) - 0.6), "p": shares}
        arrays = {f"prior_{key}_{j + 1}": column[j] for key, column in columns.items() for j in range(count)}
        for output in ("mean", "sd", "fitted_p_2", "fitted_hr_3"):
            yield partial(_one_output, lx.evaluate_arrays, "elicit-quantiles", output, arrays)
            yield partial(_one_output, lx.evaluate, "elicit-quantiles", output, {k: x[0] for k, x in arrays.items()})


def _some_of_very_many_rows(model, output, inputs):
    many = {name: np.resize(column, VERY_MANY_ROWS) for name, column in inputs.items()}
    return _one_output(lx.evaluate_arrays, model, output, many)[-ROWS:]


def _very_many_rows(draw):
    for model in ("normal", "mixture", "commensurate"):
        rows = [_inputs(draw, model, 0) for _ in range(ROWS)]
        arrays = {name: np.array([row[name] for row in rows]) for name in rows[0]}
        for output in ("sd", "prob_below", "prob_above"):
            yield partial(_some_of_very_many_rows, model, output, arrays)


PRIORS = """
no_borrowing().update(trial)
Normal(a, var=s)
Mixture([(0.25, Normal(a, sd=s)), (0.75, Normal(b, sd=t))])
elicit_interval(p, 1 + q, level=q)
elicit_quantiles(hr_1=p, p_1=q / 2, hr_2=1 + q, p_2=q)
elicit_quantiles(hr=[s, p, 1 + t], p=[t / 2, 0.5, q])
commensurate(history, link_sd=t)
commensurate(history, precision={1 / s: 0.25, 9 / t: 0.75})
power_prior(history, discount=p)
power_prior([history, trial], discount=[p, q])
commensurate(history, precision=Gamma(shape=2 + p, rate=t))
commensurate(history, precision=LogNormal(log_mean=2 + a, log_sd=p))
commensurate(history, link_sd=HalfNormal(scale=t))
power_prior(history, discount=Beta(2 + p, 1 + q))
map_prior([history, trial.flip()], overall=vague, heterogeneity=HalfCauchy(scale=t))
map_prior([history, trial], overall=no_borrowing(), heterogeneity=HalfNormal(scale=t))
"""
FOLLOWERS = "{} {}.robustify(borrow_weight=p,vague=vague).update(trial).flip() {}.update(trial).update(history)"
METHODS = """
mean() std() median() interval() interval(q) pdf(a) logpdf(a) cdf([a,b]) sf(a) logcdf(a) logsf(a) ppf(p) isf(p)
hr.mean() hr.var() hr.std() hr.pdf([0,p]) hr.cdf([0,p,"inf"]) hr.logsf(p) hr.ppf([0,p,1]) hr.isf(q) weights()
borrow_prob() components[0].mean() ess("moment") ess("moment",unit_sd=t) hist_weight(trial) discrepancy(trial)
conflict_p(trial) predictive(events=99/p,allocation=q).std() hyperparameter().mean() hyperparameter().interval(q)
pdf(grid,fast=True) logcdf(grid,fast=True) hr.sf(grid,fast=True) ppf(shares,fast=True) hr.isf([0,p],fast=True)
hyperparameter().ppf([p,q],fast=True) logpdf(a,fast=True)
hyperparameter().ppf(p) hyperparameter().median() overall_effect().mean() study_effect(1).std() mode() mean(digits=4)
"""
OF_A_PRIOR = """
Design({},se=t).power([p,q]) Design({},events=99/p,criteria=[(1,q),(p,0.5)]).type_1_error()
Design({},var=s).critical_hr() Design({},se=t).assurance() Design({},se=t).assurance(vague) {}.shortest_interval(q)
Design({},se=t).power([p,q],fast=True) Design({},events=99/p).mse([p,q],fast=True)
Design({},looks=[50/p,99/p]).expected_events([p,q],fast=True) Design({},se=t).coverage(p,level=q,fast=True)
events_needed({},true_hr=0.4+s,allocation=q) tipping_weight({},trial,vague=vague,success_prob=q)
"""
OTHERS = """
precision_of_heterogeneity(s) heterogeneity_of_precision(s) rbest_weight(p) discount_of_precision(9/s,hist_sd=t)
precision_of_discount(p,hist_var=s) history.flip().loghr() history.se() trial.flip().var()
Estimate.from_hr(p,se=s).loghr() tipping_precision(Normal(-0.5,sd=s/3),Estimate(-1.7*t,se=t))
tipping_precision(Normal(-0.5,sd=s/3),Estimate(-1.7*t,se=t),borrow_weight=p,vague=vague,threshold_hr=1+s/9)
"""


def _run_expression(expression, numbers):
    names = {name: getattr(lx, name) for name in lx.__all__ if name in expression} | numbers
    a, b, p, s, t = (numbers[name] for name in "abpst")
    history = lx.Estimate.from_hr(math.exp(a), math.exp(a - s), math.exp(a + s))
    names |= {"grid": np.linspace(a - 2, b + 2, SHARING_ROWS), "shares": np.linspace(0, p, SHARING_ROWS)}
    return eval(
        expression, names | {"history": history, "trial": lx.Estimate(b, events=9 / t / p), "vague": lx.Normal(0, sd=2)}
    )


def _by_objects(draw):
    expressions = []
    for prior in PRIORS.strip().splitlines():
        expressions += [
            f"{one}.{method}".replace("{}", prior) for one in FOLLOWERS.split() for method in METHODS.split()
        ]
        expressions += [expression.replace("{}", prior) for expression in OF_A_PRIOR.split()]
    for expression in draw.sample(expressions, len(expressions) // 2) + OTHERS.split() * 2:
        numbers = {name: draw.gauss(-0.2, 0.3) for name in "ab"} | {name: draw.uniform(0.1, 0.45) for name in "st"}
        numbers |= {name: draw.uniform(0.55, 0.95) for name in "pq"}
        yield partial(_run_expression, expression, numbers)


def probes(seed):
    """Calls without arguments. The `args` of each are enough to repeat it."""
    draw = random.Random(seed)
    return [*_by_name(draw), *_by_objects(draw), *_sharing_a_prior(draw), *_very_many_rows(draw), *_judgements(draw)]


def result(probe):
    """As an array of floats, with NaN for "none"."""
    return np.array(probe(), dtype=float)
