"""Integrals over the hyperparameter itself, as a paper writes them. The definitions integrate over its `offset`."""

import sympy as sp
from sympy import Expr

from ..derivations.hyperpriors import offset
from .steps import Steps


def inverse(value: Expr, variable: sp.Symbol, result: sp.Symbol) -> Expr:
    """The variable at which `value`, a monotone function of its exponential, is `result`."""
    ratio = sp.Dummy(positive=True)
    (solved,) = sp.solve(value.xreplace({variable: sp.log(ratio)}) - result, ratio, check=False)[-1:]
    return sp.expand_log(sp.log(solved)) if solved.has(sp.exp) else sp.log(solved)


def change_variable(steps: Steps, name: str, value: Expr) -> None:
    """Rewrite the steps in the hyperparameter `name`, which is `value` at each offset and rises with it."""
    own = sp.Symbol(name, positive=True)
    at_own = inverse(value, offset, own)

    def at(end: Expr) -> Expr:
        if end == offset:
            return own
        return sp.limit(value, offset, end) if end.is_infinite else sp.factor(value.xreplace({offset: end}))

    def changed(part: Expr) -> Expr:
        if steps.key_of(part) and part.args:
            parameters = steps.by_key[part.name].parameters
            return part.func(
                *(at(x) if p == offset else changed(x) for p, x in zip(parameters, part.args, strict=True))
            )
        if isinstance(part, sp.Integral):
            limits = [(own, at(low), at(high)) if x == offset else (x, low, high) for x, low, high in part.limits]
            return sp.Integral(changed(part.function), *limits)
        if (
            (part.is_Mul or part.func == sp.exp)
            and part.has(offset)
            and all(f.func == sp.exp for f in part.atoms(sp.Function))
        ):
            return sp.factor(sp.expand(part.xreplace({offset: at_own})))
        return part.func(*map(changed, part.args)) if part.args else at_own if part == offset else part

    rewritten = {}
    for key, step in steps.by_key.items():
        new = _density(step.value, at_own, own) if step.name == "hyperprior" else changed(step.value)
        rewritten[key] = step._replace(value=new, parameters=tuple(own if p == offset else p for p in step.parameters))
    steps.by_key = rewritten


def _density(of_offset: Expr, at_own: Expr, own: sp.Symbol) -> Expr:
    """With the Jacobian, and with the powers of each factor collected."""

    def in_logs(product: Expr) -> Expr:
        return sp.expand_log(sp.log(sp.factor(product.xreplace({offset: at_own}))), force=True)

    exponent = of_offset.args[0].replace(sp.log, in_logs).xreplace({offset: at_own}) + in_logs(at_own.diff(own))
    squares, others = sp.sift(sp.Add.make_args(exponent), _has_power_of_log, binary=True)
    linear = sp.expand_mul(sp.Add(*others))
    powers = {log: linear.coeff(log) for log in linear.atoms(sp.log)}
    rest = sp.factor(sp.expand_mul(linear - sum(power * log for log, power in powers.items())))
    return sp.Mul(*(log.args[0] ** power for log, power in powers.items())) * sp.exp(rest + sp.Add(*squares))


def _has_power_of_log(term: Expr) -> bool:
    return any(power.base.has(sp.log) for power in term.atoms(sp.Pow))
