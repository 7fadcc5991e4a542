"""Safeguarded Newton iteration."""

from .precision import NotConverged


def solve(ctx, fn, x, goal, unit=1, low=None, high=None, ramp=True):
    """Where an increasing residual crosses zero, and its slope there.

    fn(x, digits) gives (residual, slope), the residual to within 10^-digits; it may be infinite. An open end of the
    bracket is found by steps that double from `unit`. With `ramp`, early steps ask for few digits.
    """
    digits = min(4, goal) if ramp else goal
    x, stride, last, previous = ctx.mpf(x), ctx.mpf(unit), ctx.inf, None
    for _ in range(400 + 20 * goal):
        residual, slope = fn(x, digits)
        size, noise = abs(residual), ctx.mpf(10) ** -digits
        usable = ctx.isfinite(residual) and ctx.isfinite(slope) and slope > 0
        step = -residual / slope if usable else None
        if digits == goal:
            if size <= noise:
                return (x + step if usable and abs(step) < 1e-3 * unit else x), slope
            if usable and previous and previous[0] != x and size * size < noise:
                curvature = abs((slope - previous[1]) / (x - previous[0]))
                if curvature * step * step < noise / 10:
                    return x + step, slope
        elif size <= 10 * noise:
            digits = min(goal, 3 * digits)
            continue
        previous = (x, slope) if usable else None
        low, high = (x, high) if residual < 0 else (low, x)
        if low is None or high is None:
            if not usable or abs(step) > stride or (size > 0.1 and abs(step) > last / 2):
                step = stride if residual < 0 else -stride
                stride *= 2
        elif not usable or not low < x + step < high or abs(step) > last / 2:
            step = (low + high) / 2 - x
        if x + step == x:
            if digits == goal:
                return x, slope
            digits = goal
        x, last = x + step, abs(step)
        if size < 0.1:
            digits = min(goal, max(digits, int(-4 * ctx.log10(size)) + 1))
    raise NotConverged("a root has not converged")


def solve_outwards(ctx, fn, centre, scale, goal, ramp=True):
    """As `solve`, in asinh coordinates, where both a normal tail and a power tail are nearly straight."""

    def straightened(t, digits):
        residual, slope = fn(centre + scale * ctx.sinh(t), digits)
        if not ctx.isfinite(residual):
            return residual, slope
        return ctx.asinh(residual), slope * scale * ctx.cosh(t) / ctx.sqrt(1 + residual * residual)

    t, slope = solve(ctx, straightened, 0, goal, ramp=ramp)
    return centre + scale * ctx.sinh(t), slope / (scale * ctx.cosh(t))
