"""How much type I error a spending function allows by each look."""

from .gaussian import below, probit


def spent_by(kind, cap, gamma, time):
    ctx = cap.context
    if time >= 1:
        return cap
    if kind == "obrien-fleming":
        return 2 * below(probit(cap / 2) / ctx.sqrt(time))
    if kind == "pocock":
        return cap * ctx.log1p(ctx.expm1(1) * time)
    if kind == "hwang-shih-decani":
        return cap * (ctx.expm1(-gamma * time) / ctx.expm1(-gamma) if gamma else time)
    raise KeyError(kind)
