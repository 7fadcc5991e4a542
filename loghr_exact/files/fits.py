"""Estimates from fitted Cox models."""

from typing import Any

from ..errors import InputError
from ..objects.estimate import Estimate


def estimate_from_fit(fit: Any, term: str | None = None) -> Estimate:
    """A coefficient of a fitted lifelines Cox model or of statsmodels' PHReg. `term` may be left out if it is alone."""
    kinds = {kind.__name__ for kind in type(fit).__mro__}
    if kinds & {"CoxPHFitter", "CoxTimeVaryingFitter"}:
        if not (hasattr(fit, "params_") and hasattr(fit, "standard_errors_")):
            raise InputError("fit has no coefficients and standard errors: fit it first")
        # A spline or piecewise baseline puts the name of a parameter group in front of each term.
        names = [name[-1] if isinstance(name, tuple) else name for name in fit.params_.index]
        coefficients, errors = list(fit.params_), list(fit.standard_errors_)
    elif "PHRegResults" in kinds:
        names, coefficients, errors = list(fit.model.exog_names), list(fit.params), list(fit.bse)
    else:
        raise InputError(
            f"fit is a {type(fit).__name__}: it must be a fitted CoxPHFitter, CoxTimeVaryingFitter or PHReg, "
            "since other models' coefficients are not log hazard ratios"
        )
    rows = [row for row, name in enumerate(names) if term is None or name == term]
    if len(rows) != 1:
        raise InputError(f"term = {term!r}: must be one of {', '.join(map(str, names))}")
    return Estimate(float(coefficients[rows[0]]), se=float(errors[rows[0]]))
