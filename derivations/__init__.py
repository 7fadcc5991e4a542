"""Each formula derived from its model in SymPy. One script a topic; run one with `python -m` to see its steps.

The names in `__all__` are public, for deriving a model of one's own.
"""

from importlib import import_module

from .algebra import complete_square, log_normal, rational_limit, same
from .proof import Proof

__all__ = ["complete_square", "log_normal", "rational_limit", "same"]

TOPICS = (
    "normal",
    "tails",
    "elicitation",
    "judgements",
    "logrank",
    "commensurate",
    "mixture",
    "hyperpriors",
    "meta_analysis",
    "moments",
    "decisions",
    "looks",
    "characteristics",
    "information",
    "bridges",
)


def derive(topic: str) -> Proof:
    proof: Proof = import_module(f".{topic}", __name__).proof
    return proof
