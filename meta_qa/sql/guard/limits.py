"""Refuses SQL that is too long or too deep, or that could make a huge string out of a small one."""

from __future__ import annotations

from sqlglot import exp

from meta_qa.errors import Mistake
from meta_qa.sql import Phrase, string_in
from meta_qa.sql.syntax import Syntax, words

MAX_LENGTH = 16_384
MAX_DEPTH = 32
MAX_GROWTH = 10_000
TOO_DEEP = f"the SQL nests more than {MAX_DEPTH} levels deep."
MAX_TREE_DEPTH = 160  # what sqlglot can write out within Python's stack
COLUMN_LENGTH = 64  # the unit of size: a string this long counts as one column

REPEATERS = words("lpad repeat rpad")  # the second argument says how long the result is
INSERTED = {"ARRAY_TO_STRING": 1, "REGEXP_REPLACE": 2, "REPLACE": 2}  # an argument that is put in many times
ENCODING_GROWTH = 4  # how many times longer encoding, quoting or formatting can make a text
ENCODED_TYPES = ("BLOB", "BYTE", "JSON")
UNKNOWN_LENGTH = 100


def check_size(node: exp.Expr, syntax: Syntax, depth: int = 0) -> float:
    """Estimate the longest value of the node, in units of one column, and raise a Mistake if it is past a limit."""
    if depth > MAX_TREE_DEPTH:  # casts and subscripts nest with no parentheses
        raise Mistake(TOO_DEEP)
    if isinstance(node, exp.Column):
        return 1
    total = len(string_in(node) or "") / COLUMN_LENGTH + sum(
        [check_size(part, syntax, depth + 1) for part in node.iter_expressions()]
    )
    if (factor := _growth(node, syntax)) > 1:
        total = max(total, 1) * factor
    if total > MAX_GROWTH:
        raise Mistake(f"the SQL could make a value more than {MAX_GROWTH:,} times as long as a column's.")
    return total


def _growth(node: exp.Expr, syntax: Syntax) -> int:
    """How many times longer than its arguments the node's value can be."""
    if isinstance(node, (exp.Array, exp.Tuple)):
        return 2  # as text, each level escapes the quotes of the one inside
    if not isinstance(node, exp.Anonymous):
        return 1
    name, arguments = node.name, node.expressions
    if name.endswith("CAST"):
        (last,) = arguments
        while isinstance(last, Phrase):
            last = last.expression
        return ENCODING_GROWTH if last.name.startswith(ENCODED_TYPES) else 1
    if name == "CONCAT_WS":
        return len(arguments) if arguments and string_in(arguments[0]) is None else 1
    if name in REPEATERS and len(arguments) > 1:
        count = arguments[1]
        if not (isinstance(count, exp.Literal) and count.name.isdecimal()):
            raise Mistake(f"the length in {name.lower()}() must be a plain whole number.")
        return int(count.name) if len(count.name) < 10 else MAX_GROWTH + 1
    if name in INSERTED and len(arguments) > INSERTED[name]:
        inserted = string_in(arguments[INSERTED[name]])
        if inserted is None:
            return UNKNOWN_LENGTH
        if name == "REPLACE":
            return -(-len(inserted) // len(string_in(arguments[1]) or "."))
        return len(inserted) + 1
    return ENCODING_GROWTH if name in syntax.encoders else 1
