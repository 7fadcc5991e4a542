"""Each model's prior on theta, as a mixture of normals."""

import math
from collections import namedtuple
from fractions import Fraction

from .continuum import Continuum, log_marks
from .gaussian import Flat, Normal, probit
from .judgements import best_fits
from .mixture import Mixture, Moments

SHARED_FAMILIES = ("exponential", "halfcauchy", "halft", "lognormal", "uniform")
LINKED = tuple(f"commensurate-{family}" for family in ("gamma", "halfnormal", *SHARED_FAMILIES))
META = ("map", *(f"map-{family}" for family in SHARED_FAMILIES))
CONTINUOUS = (*LINKED, "power-beta", *META)
HALF = Fraction(1, 2)

# `spread` is the variance that u stands for. `effect` is the overall effect of a meta-analysis given that variance.
Hyper = namedtuple("Hyper", "spread effect", defaults=(None,))


def prior(model, given, budget):
    """The model's prior before any robustification; None if it is flat."""
    if model in CONTINUOUS:
        return _continuous(model, given, budget)
    if model == "map-fixed":
        return _known_heterogeneity(given, budget)
    rows = [] if model == "no-borrowing" else _finite(model, given, budget)
    total = sum(weight for weight, _, _ in rows)
    if all(var == math.inf for weight, _, var in rows if weight):
        return None
    rows = [[budget.number(x) for x in (Fraction(w) / total, m, v)] for w, m, v in rows]
    return Mixture(budget, [(Flat if v == math.inf else Normal)(w, m, v) for w, m, v in rows])


def _inverse(x):
    return math.inf if x == 0 else 0 if x == math.inf else 1 / x


def _finite(model, given, budget):
    if model == "normal":
        return [(1, given["prior_mean"], given.variance("prior_sd"))]
    if model == "mixture":
        return [
            (given[f"prior_weight_{j}"], given[f"prior_mean_{j}"], given.variance(f"prior_sd_{j}"))
            for j in given.indices("prior_weight")
        ]
    if model == "elicit-interval":
        tail = (1 - given["prior_level"]) / 2
        return _through(budget, given["prior_hr_lower"], tail, given["prior_hr_upper"], 1 - tail)
    if model == "elicit-quantiles":
        return _nearest(given, budget)
    if model == "power-studies":
        return _discounted(given)
    mean, var = given["hist_mean"], given.variance("hist_sd")
    if model == "commensurate":
        return [(1, mean, var + _inverse(given["precision"]))]
    if model == "commensurate-discrete":
        return [
            (given[f"prior_weight_{j}"], mean, var + _inverse(given[f"precision_{j}"]))
            for j in given.indices("precision")
        ]
    if model == "power-fixed":
        return [(1, mean, var * _inverse(given["discount"]))]
    raise KeyError(model)


def _through(budget, hr_1, p_1, hr_2, p_2):
    x_1, x_2 = (budget.ctx.ln(budget.number(hr)) for hr in (hr_1, hr_2))
    z_1, z_2 = (probit(budget.number(p)) if p < HALF else -probit(budget.number(1 - p)) for p in (p_1, p_2))
    return [(1, (x_1 * z_2 - x_2 * z_1) / (z_2 - z_1), ((x_2 - x_1) / (z_2 - z_1)) ** 2)]


def _nearest(given, budget):
    pairs = tuple((given[f"prior_hr_{j}"], given[f"prior_p_{j}"]) for j in given.indices("prior_hr"))
    if len(pairs) == 2:
        return _through(budget, *pairs[0], *pairs[1])
    fit = min(best_fits(pairs, budget.ctx.dps), key=lambda fit: fit.mean)
    return [(1, fit.mean, fit.sd**2)]


def _discounted(given):
    """A likelihood to the power d is that of the same estimate with d times the precision."""
    discounts = [given[f"discount_{j}"] for j in given.indices("study_loghr")]
    rows = [(y, d / var) for (y, var), d in zip(_exact_studies(given), discounts, strict=True)]
    precision = sum(share for _, share in rows)
    mean = sum(y * share for y, share in rows) / precision if precision else flat_centre(given)
    return [(1, mean, _inverse(precision))]


def flat_centre(given):
    """The mean that a prior keeps as it becomes flat, the discounts of several studies falling together; or None."""
    if rows := _exact_studies(given):
        return sum(y / var for y, var in rows) / sum(1 / var for _, var in rows)
    return given.get("hist_mean")


def _exact_studies(given):
    return [(given[f"study_loghr_{j}"], given.variance(f"study_se_{j}")) for j in given.indices("study_loghr")]


def studies(given, budget):
    return [(budget.number(y), budget.number(var)) for y, var in _exact_studies(given)]


def _known_heterogeneity(given, budget):
    """In rationals, so that a mean of exactly 0 stays so."""
    spread, one = given["heterogeneity"] ** 2, budget.ctx.one
    rows = [(y, var + spread) for y, var in _exact_studies(given)]
    if given.variance("overall_sd") != math.inf:
        rows.append((given["overall_mean"], given.variance("overall_sd")))
    var = 1 / sum(1 / v for _, v in rows)
    mean, var, spread = map(budget.number, (var * sum(y / v for y, v in rows), var, spread))
    return Mixture(budget, [Normal(one, mean, var + spread, Hyper(spread, Normal(one, mean, var)))])


def decay(model, given):
    """The k for which the prior density of u falls like exp(-k u), so that E[exp(j u)] is finite just for j < k."""
    if model == "commensurate-gamma":
        return given["precision_shape"]
    if model == "power-beta":
        return given["discount_alpha"]
    if model in ("commensurate-halfcauchy", "commensurate-halft"):
        return HALF * given.get("link_df", 1)
    if model in ("map-halfcauchy", "map-halft"):
        df = given.get("heterogeneity_df", 1)
        # Each study's likelihood falls like 1 / sd; integrating out a flat mean gives one such factor back.
        return HALF * (df + len(given.indices("study_loghr")) - (given.variance("overall_sd") == math.inf))
    return math.inf


def _has_exp_moment(model, given):
    """E[exp(var / 2)] is finite only if var is bounded, or against a half-normal tail that falls faster."""
    if model.endswith("uniform"):
        return True
    if model == "commensurate-halfnormal":
        return given["link_scale"] < 1
    if model != "map":
        return False
    count, flat = len(given.indices("study_loghr")), given.variance("overall_sd") == math.inf
    growth = given["heterogeneity_scale"] ** 2 * (1 + Fraction(1, count) if flat else 1)
    return growth < 1 or (growth == 1 and count - flat > 1)


def _hyperprior(model, given, budget):
    """The density of u as a function of (u, exp u), and where it turns. A meta-analysis normalises it."""
    ctx, number = budget.ctx, budget.number

    def exp(x):
        # Past this size the argument has no digits left before the point.
        return ctx.exp(x) if ctx.mag(x) < ctx.prec - 16 else ctx.zero

    if model == "commensurate-gamma":
        shape, rate = number(given["precision_shape"]), number(given["precision_rate"])
        constant = shape * ctx.ln(rate) - ctx.loggamma(shape)
        return lambda u, s: exp(constant - shape * u - rate / s), log_marks(rate / max(shape, 1))
    if model == "commensurate-lognormal":
        mean, var = number(given["log_precision_mean"]), number(given.variance("log_precision_sd"))
        constant = 1 / ctx.sqrt(2 * ctx.pi * var)
        return lambda u, s: constant * exp((u + mean) ** 2 / (-2 * var)), [-float(mean)]
    if model == "power-beta":
        # hist_var / discount = hist_var + exp u, so the discount's log odds are log(hist_var) - u.
        var = number(given.variance("hist_sd"))
        alpha, beta = number(given["discount_alpha"]), number(given["discount_beta"])
        constant = ctx.loggamma(alpha + beta) - ctx.loggamma(alpha) - ctx.loggamma(beta)
        constant += alpha * ctx.ln(var)
        marks = log_marks(var * max(beta, 1) / max(alpha, 1))
        return lambda u, s: exp(constant + beta * u - (alpha + beta) * ctx.ln(var + s)), marks
    if model == "map-lognormal":
        mean, var = number(2 * given["log_heterogeneity_mean"]), number(4 * given.variance("log_heterogeneity_sd"))
        return lambda u, s: exp((u - mean) ** 2 / (-2 * var)), [float(mean)]
    stem = "heterogeneity" if model in META else "link"
    if model.endswith("uniform"):
        # The sd is its maximum times sqrt(s / (square + s)), and this is the derivative of that root.
        square = number(given[f"{stem}_max"] ** 2)
        return lambda u, s: ctx.sqrt(s / (square + s)) * square / (2 * (square + s)), log_marks(square)
    square = number(given[f"{stem}_scale"] ** 2)
    if model.endswith("exponential"):
        constant = -ctx.ln(4 * square) / 2
        return lambda u, s: exp(constant + u / 2 - ctx.sqrt(s / square)), log_marks(square)
    if model.endswith("halft"):
        df = number(given[f"{stem}_df"])
        constant = ctx.loggamma((df + 1) / 2) - ctx.loggamma(df / 2) - ctx.ln(ctx.pi * df * square) / 2
        marks = log_marks(square * min(df, 1))
        return lambda u, s: exp(constant + u / 2 - (df + 1) / 2 * ctx.log1p(s / (df * square))), marks
    if model.endswith("halfcauchy"):
        constant = ctx.sqrt(square) / ctx.pi
        return lambda u, s: constant * ctx.sqrt(s) / (square + s), log_marks(square)
    constant, twice = -ctx.ln(2 * ctx.pi * square) / 2, 2 * square
    return lambda u, s: exp(constant + u / 2 - s / twice), log_marks(square)


def _spread(s, largest):
    """Under a largest variance, u is the log of 1 / (1 / spread - 1 / largest), so it still covers the real line."""
    return s * largest / (s + largest) if largest else s


def _continuous(model, given, budget):
    ctx, number = budget.ctx, budget.number
    density, marks = _hyperprior(model, given, budget)
    k = decay(model, given)
    finite = Moments(k > HALF, k > 1, _has_exp_moment(model, given))
    if model in META:
        return _meta_analytic(given, budget, density, marks, finite)
    mean, var = number(given["hist_mean"]), number(given.variance("hist_sd"))
    largest = number(given.get("link_max", 0) ** 2)

    def component(u):
        s = ctx.exp(u)
        spread = _spread(s, largest)
        return Normal(density(u, s), mean, var + spread, Hyper(spread))

    part = Continuum(budget, component, marks + log_marks(var), mass=ctx.one)
    return Mixture(budget, [part], finite, mean)


def _meta_analytic(given, budget, density, marks, finite):
    ctx = budget.ctx
    largest = budget.number(given.get("heterogeneity_max", 0) ** 2)
    rows = studies(given, budget)
    overall_var = budget.number(given.variance("overall_sd"))
    overall = [] if overall_var == ctx.inf else [(budget.number(given["overall_mean"]), overall_var)]
    values = [y for y, _ in rows + overall]
    centre = values[0] if len(set(values)) == 1 else None

    def component(u):
        s = ctx.exp(u)
        spread = _spread(s, largest)
        # The product of the densities of the overall effect: one normal, times a factor that weighs this spread.
        variances = [var + spread for _, var in rows] + [var for _, var in overall]
        precisions = [1 / var for var in variances]
        var = 1 / ctx.fsum(precisions)
        mean = ctx.fdot(precisions, values) * var if centre is None else centre
        misfit = ctx.fdot(precisions, [(y - mean) ** 2 for y in values])
        weight = density(u, s) * ctx.sqrt(math.prod(precisions, start=var)) * ctx.exp(-misfit / 2)
        return Normal(weight, mean, var + spread, Hyper(spread, Normal(ctx.one, mean, var)))

    variances = [var for _, var in rows + overall]
    marks = marks + log_marks(*variances, (max(values) - min(values)) ** 2 + min(variances))
    part = Continuum(budget, component, marks)
    return Mixture(budget, [part.scaled(1 / part.mass)], finite, centre)
