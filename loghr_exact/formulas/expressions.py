"""An output as one SymPy expression."""

import sympy as sp
from sympy import Expr

from ..derivations.beliefs import larger, smaller
from ..derivations.functions import Opaque, norm_cdf, norm_pdf, norm_ppf
from ..derivations.judgements import least_squares_mean, least_squares_sd
from ..errors import InputError
from .deriving import Given, derive
from .fit import FittedMean, FittedSd
from .functions import Least, Phi, PhiInverse, is_positive, normal_density

_EVALUABLE = {
    norm_cdf: Phi,
    norm_ppf: PhiInverse,
    norm_pdf: normal_density,
    least_squares_mean: FittedMean,
    least_squares_sd: FittedSd,
    smaller: lambda *both: sp.Min(*both, evaluate=False),
    larger: lambda *both: sp.Max(*both, evaluate=False),
    is_positive: lambda value: sp.Piecewise((1, sp.Gt(value, 0, evaluate=False)), (0, True), evaluate=False),
}


def _split(product: Expr, variables: set[sp.Symbol]) -> tuple[Expr, Expr]:
    """Its factors without these variables, and those with them."""
    within, without = sp.sift(sp.Mul.make_args(product), lambda f: bool(f.free_symbols & variables), binary=True)
    return sp.Mul(*without), sp.Mul(*within)


def formula(model: str, output: str, given: Given = None) -> Expr:
    """One output as a SymPy expression, in plain symbols that are named as the inputs.

    `given` names the inputs that are present; by default the model's usual ones, with trial_loghr and trial_se.
    Settings such as level and threshold_hr stay symbols. Where there is no closed form, the expression holds an
    `Integral`, a `Root`, or the `FittedMean` and `FittedSd` of three or more judgements.
    """
    formulas = derive(model, [output], given)
    if list(formulas.outputs) != [output]:
        raise InputError(f"{output}: name one output, such as {next(iter(formulas.outputs))}")
    steps = formulas.steps
    done: dict[Expr, Expr] = {symbol: sp.Symbol(symbol.name) for symbol in steps.inputs}

    def evaluable(part: Expr) -> Expr:
        if part not in done:
            if part.is_Symbol:
                done[part] = sp.Symbol(part.name.replace("#", "_"), real=True)
            elif isinstance(part, sp.Integral):  # A factor that is left inside would be computed at every node.
                limits = evaluable(sp.Tuple(*part.limits))
                factor, integrand = _split(evaluable(part.function), {limit[0] for limit in limits})
                done[part] = factor * sp.Integral(integrand, *limits)
            elif isinstance(part, Least):
                done[part] = evaluable(part.args[2])
            elif isinstance(part, Opaque) and part.func not in _EVALUABLE:
                done[part] = evaluable(part.meaning())
            else:
                done[part] = _EVALUABLE.get(part.func, part.func)(*map(evaluable, part.args)) if part.args else part
        return done[part]

    return evaluable(steps.written_out(sp.Symbol(formulas.outputs[output])))
