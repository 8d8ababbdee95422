"""Queries as they are typed: a word, a text, or such as `(apple | pear) - fruit`."""

import ast
import operator
import re

from spatialspark.errors import UserError
from spatialspark.semantic_map.fingerprint import Fingerprint
from spatialspark.semantic_map.model import SemanticMap
from spatialspark.text import tokenise

MAX_PARTS = 200
_OPERATOR = re.compile(r"[&|]|(?<!\S)-(?!\S)")  # the hyphen of "e-mail" is not one
_SYMBOL = re.compile(rf"({_OPERATOR.pattern}|[()])")
_OPERATIONS = {ast.BitAnd: operator.and_, ast.BitOr: operator.or_, ast.Sub: operator.sub}


def evaluate(words: SemanticMap, query: str) -> Fingerprint:
    """Return a query's fingerprint. Operators bind as in Python: `-`, then `&`, then `|`."""
    if not _OPERATOR.search(query):
        return _operand(words, query)
    parts = list(filter(None, map(str.strip, _SYMBOL.split(query))))
    if len(parts) > MAX_PARTS:
        raise UserError(f"An expression may have {MAX_PARTS} parts, and this has {len(parts)}.")

    def value(node: ast.expr) -> Fingerprint:
        if isinstance(node, ast.Name):
            return _operand(words, parts[int(node.id[1:])])
        if isinstance(node, ast.BinOp):
            return _OPERATIONS[type(node.op)](value(node.left), value(node.right))
        raise SyntaxError

    # Python's parser sees only the symbols, and a number in place of each operand.
    outline = (part if _SYMBOL.fullmatch(part) else f"_{n}" for n, part in enumerate(parts))
    try:
        return value(ast.parse(" ".join(outline), mode="eval").body)
    except SyntaxError:
        raise UserError(
            f"{query!r} is not an expression. Put words on both sides of each &, | and -, and "
            "close each bracket."
        ) from None


def _operand(words: SemanticMap, text: str) -> Fingerprint:
    if text in words or len(tokenise(text)) == 1:
        return words[text]
    if not len(words.known(text)):
        raise UserError(f"No word of {text[:80]!r} is in this map.")
    return words.embed(text)
