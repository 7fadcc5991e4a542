"""Each formula derived from its model in SymPy. One script a topic; run one with `python -m` to see its steps."""

from importlib import import_module

from .proof import Proof

TOPICS = (
    "normal",
    "tails",
    "elicitation",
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
