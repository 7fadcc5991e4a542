"""A user's names for our inputs and outputs, which may also be in other units."""

from collections.abc import Iterable, Mapping
from typing import Self

from ..errors import InputError, printable
from .limits import Unreadable, checked_constant, count_terms, quoted
from .tree import Expression, Name

MOST_CHARACTERS = 1000


class TheirNames:
    """For each of their names, which may be any text, an expression in ours, written as in R; ** is a power too."""

    def __init__(self, pairs: Mapping[str, str]) -> None:
        self.expressions: dict[str, Expression] = {theirs: _read(theirs, ours) for theirs, ours in pairs.items()}

    @classmethod
    def from_texts(cls, texts: Iterable[str]) -> Self:
        """Each is "THEIRS=OURS". A heading may hold a =, so the last one divides them."""
        pairs: dict[str, str] = {}
        for text in texts:
            theirs, _, ours = (part.strip() for part in text.rpartition("="))
            if not theirs:
                raise InputError(printable(f"{quoted(text)} must be THEIRS=OURS, such as w_rob=1-borrow_weight"))
            if pairs.setdefault(theirs, ours) != ours:
                raise InputError(printable(f"{quoted(theirs)} is given two meanings"))
        return cls(pairs)


def _read(theirs: object, ours: object) -> Expression:
    if not isinstance(theirs, str) or not isinstance(ours, str):
        raise InputError('names must map texts to texts, such as {"w_rob": "1-borrow_weight"}')
    if ours.isidentifier() and ours != "pi":  # The usual case needs no parser.
        return Name(ours)
    from .r import read_r_expression

    try:
        if len(ours) > MOST_CHARACTERS:
            raise Unreadable(1, f"longer than the limit of {MOST_CHARACTERS} characters")
        expression = read_r_expression(ours)
        count_terms(expression, 1)
        checked_constant(expression, {}, 1)
    except Unreadable as error:
        raise InputError(printable(f"{quoted(f'{theirs}={ours}')}: {error}")) from None
    return expression
