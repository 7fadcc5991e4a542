"""A second implementation of every model and output, in mpmath, from prior x likelihood. It shares no code."""

from .inputs import Inputs
from .mirror import DECISIONS, mirrored, reflected
from .models import CONTINUOUS
from .outputs import Analysis
from .precision import Budget, Imprecise, NotConverged, Undefined

__all__ = ["NotConverged", "Undefined", "evaluate"]


def evaluate(model, inputs, outputs, digits=50):
    """Return {name: mpf, or None for "none"}, each right to `digits` significant digits.

    A location within 10^-digits sd of zero is right to about 10^(-2 digits) sd. A diverging moment is +inf.
    Raises Undefined for an output that does not exist, and NotConverged rather than return a doubtful value.
    """
    given = Inputs({name: value for name, value in inputs.items() if name != "benefit"})
    if inputs.get("benefit") == "above":
        turned = [name for name in outputs if DECISIONS.fullmatch(name)]
        values = evaluate(model, given, [name for name in outputs if name not in turned], digits)
        values |= {name: reflected(name, x) for name, x in evaluate(model, mirrored(given), turned, digits).items()}
        return {name: values[name] for name in outputs}
    analyses = {}

    def compute(name):
        spare, guard = _margins(model, given, name, digits)
        limit = spare + (2 * digits + 20 if model in CONTINUOUS else 2000)
        while spare <= limit:
            if (spare, guard) not in analyses:
                analyses[spare, guard] = Analysis(model, given, Budget(digits, spare, guard))
            try:
                return analyses[spare, guard].output(name)
            except Imprecise as shortfall:
                spare = shortfall.lost + 1
        raise NotConverged(f"{name} is too ill-conditioned: it needs {spare} more digits")

    return {name: compute(name) for name in outputs}


def _margins(model, given, name, digits):
    """Digits to spare in roots and integrals, which are dear, and further digits in arithmetic, which are cheap."""
    if model in CONTINUOUS:
        guard = 12 + 2 * given.decades()
        # On the edge of divergence, exp(-variance / 2) from the prior cancels against exp(variance / 2).
        on_edge = name == "hr_mean" and given.get("heterogeneity_scale") == 1
        return 2, guard + (digits + 20 if on_edge else 0)
    size = given.length()
    if name == "ess_elir":
        return 2, 20 + 2 * size
    # A flat-topped density has a triple root for its mode.
    flat_top = name in ("mode", "ess_morita")
    return 10 + size, 15 + size + (2 * digits if flat_top else 0)
