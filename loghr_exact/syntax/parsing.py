"""Parsing with the grammars of R and SAS."""

from functools import cache
from importlib.resources import files
from typing import TypeAlias

from lark import Lark, Token, Tree, UnexpectedInput, UnexpectedToken
from lark.lark import PostLex

from .limits import Unreadable, check_depth, quoted

Node: TypeAlias = Tree[Token]


@cache
def _parser(grammar: str, postlex: type[PostLex] | None) -> Lark:
    text = files(__package__).joinpath(grammar).read_text(encoding="utf-8")
    # Where a rule could end or go on, this parser goes on. So an `else` belongs to the nearest `if`.
    if postlex:
        return Lark(text, parser="lalr", propagate_positions=True, lexer="basic", postlex=postlex())
    return Lark(text, parser="lalr", propagate_positions=True)


def parse(source: str, grammar: str, postlex: type[PostLex] | None = None) -> Node:
    try:
        root = _parser(grammar, postlex).parse(source)
    except UnexpectedInput as error:
        line = max(error.line or 1, 1)
        if isinstance(error, UnexpectedToken) and error.token.type == "$END":
            raise Unreadable(line, "the text ends in the middle of a statement") from None
        raise Unreadable(line, f"{quoted(source.split(chr(10))[line - 1])} is not read") from None
    check_depth(root, branches, line_of)
    return root


def branches(node: Node) -> list[Node]:
    return [child for child in node.children if isinstance(child, Tree)]


def words(node: Node) -> list[str]:
    return [str(child) for child in node.children if isinstance(child, Token)]


def line_of(node: Node) -> int:
    return getattr(node.meta, "line", 1)
