"""Refuses SQL that takes one element of an array, or any other single value, for a whole array."""

from __future__ import annotations

from collections.abc import Sequence

from sqlglot import exp

from meta_qa.errors import Mistake
from meta_qa.metadata import Kind
from meta_qa.sql import Tree
from meta_qa.sql.fields import Field
from meta_qa.sql.syntax import words

TAKE_AN_ARRAY = words("""
    unnest array_concat array_first array_last array_length array_reverse array_slice array_to_string""")
PER_ELEMENT = "it stands for one element at a time. Compare it directly, and each element is judged as a row"


def require_arrays(tree: Tree, fields: Sequence[Field]) -> None:
    """Raise a Mistake if the guarded expression, which reads these fields, gives one value to an array function."""
    calls = (call for call in tree.find_all(exp.Anonymous) if call.name in TAKE_AN_ARRAY and call.expressions)
    for call in calls:
        for field in fields:
            # An element may be an array itself, and some engines' array functions also take text or JSON.
            is_single = not field.is_array and field.kind not in (Kind.OTHER, Kind.OPAQUE)
            if is_single and (field.arrays or call.name == "UNNEST") and call.expressions[0].unnest() == field.sql:
                advice = PER_ELEMENT if field.arrays else "it is a single value"
                raise Mistake(f'{call.name}() needs an array, and "{field.name}" is not one here: {advice}.')
