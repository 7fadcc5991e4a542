"""Double-precision implementations for the validator to judge. They share no code with loghr_exact.

Each takes one case's inputs as keyword floats and returns a dict of the outputs that apply.

RIGHT     model -> correct function
WRONG     (mistake id, model, description, function), one mistake each
UNLISTED  (model, description, function), mistakes that have no id

`Sequential` and WRONG_DESIGNS are the same for interim looks, operating characteristics and `benefit`;
`Planned` and WRONG_PLANS for spending, observed events and the other kinds of futility;
`LeastSquares` and WRONG_JUDGEMENTS for three or more judgements.

A mistake shows only on cases that reach it: swapped weights need a mixture, an underflow an extreme tail.
"""

from .careful import CONTINUOUS_MODELS, FINITE_MODELS, Careful, implement
from .judgements import WRONG_JUDGEMENTS, LeastSquares
from .plans import WRONG_PLANS, Planned
from .sequential import Sequential
from .unlisted import UNLISTED
from .wrong import WRONG
from .wrong_sequential import WRONG_DESIGNS

RIGHT = {model: implement(Careful, model) for model in FINITE_MODELS + CONTINUOUS_MODELS}

__all__ = [
    "RIGHT",
    "UNLISTED",
    "WRONG",
    "WRONG_DESIGNS",
    "WRONG_JUDGEMENTS",
    "WRONG_PLANS",
    "LeastSquares",
    "Planned",
    "Sequential",
    "implement",
]
