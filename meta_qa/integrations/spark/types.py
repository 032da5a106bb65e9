"""Spark's types, and the fields and comments that the name of a record's type holds."""

from __future__ import annotations

import re
from collections.abc import Iterator

from meta_qa.datatypes import DataType, Kind, Types
from meta_qa.language.parser import read
from meta_qa.metadata import Column

TYPES = Types(
    {
        "string": DataType(Kind.TEXT),
        "varchar": DataType(Kind.TEXT),
        "char, character": DataType(Kind.TEXT, padded=True),
        "tinyint, byte": DataType(Kind.INTEGER, size=8),
        "smallint, short": DataType(Kind.INTEGER, size=16),
        "int, integer": DataType(Kind.INTEGER, size=32),
        "bigint, long": DataType(Kind.INTEGER, size=64),
        "decimal, dec, numeric": DataType(Kind.DECIMAL, precision=10, scale=0),
        "float, real": DataType(Kind.FLOAT, size=32),
        "double": DataType(Kind.FLOAT, size=64),
        "boolean": DataType(Kind.BOOLEAN),
        "date": DataType(Kind.DATE),
        "timestamp, timestamp_ltz": DataType(Kind.TIMESTAMPTZ, precision=6),
        "timestamp_ntz": DataType(Kind.TIMESTAMP, precision=6),
        "interval day to second": DataType(Kind.INTERVAL),
        "binary": DataType(Kind.BYTES),
        "struct": DataType(Kind.STRUCT),
        "variant": DataType(Kind.OPAQUE, is_json=True),
        **{name: DataType(Kind.OPAQUE) for name in ("map", "geometry", "geography")},
    }
)
# A field's name, a comment, or a bracket. DESCRIBE does not quote a name that has spaces.
_PARTS = re.compile(
    r"(?<=[<,]) ?(?:`(?P<quoted>(?:[^`]|``)*)`|(?P<bare>[^`<>,:()]+)):| COMMENT '(?P<comment>(?:[^'\\]|\\.)*)'|[<>]",
    re.DOTALL,
)


def with_fields(name: str, spelt: str, comment: str | None, nullable: bool = True) -> Iterator[Column]:
    """A column, and then each field inside it, from a type such as STRUCT<city: STRING COMMENT 'Where'>."""
    path, names = [name], []
    comments: dict[tuple[str, ...], str] = {(name,): comment or ""}

    def simplified(part: re.Match[str]) -> str:
        """Notes names and comments, and leaves a number in place of each name, which may hold any character."""
        if part["comment"] is not None:
            comments[tuple(filter(None, path))] = re.sub(r"\\([\\'])", r"\1", part["comment"])
            return ""
        if part[0] in "<>":
            path[:] = [*path, ""] if part[0] == "<" else path[:-1]
            return part[0]
        path[-1] = part["bare"] or part["quoted"].replace("``", "`")
        names.append(path[-1])
        return f"{len(names) - 1}:"

    def named(own: DataType) -> DataType:
        if own.element:
            element = named(own.element)
            return own._replace(element=element, sql=f"ARRAY<{element.sql}>")
        if not own.members:
            return own._replace(sql=own.full_name.upper())
        spellings = [number and names[int(number)] for number, _ in own.members]
        members = [(name, named(member)) for name, (_, member) in zip(spellings, own.members, strict=True)]
        inside = ", ".join(f"`{name.replace('`', '``')}`: " * bool(name) + member.sql for name, member in members)
        lowered = tuple((name.lower(), member) for name, member in members)
        return own._replace(members=lowered, arguments=tuple(spellings), sql=f"{own.name.upper()}<{inside}>")

    def columns(at: tuple[str, ...], own: DataType, nullable: bool) -> Iterator[Column]:
        yield Column(at, own.sql, own.kind, comments.get(at, ""), nullable, bool(own.element), parsed=own)
        if (record := own.element or own).name == "struct":
            for field, (_, member) in zip(record.arguments, record.members, strict=False):
                yield from columns((*at, field), member, True)

    parsed = TYPES.parse(_PARTS.sub(simplified, spelt))
    for column in columns((name,), named(parsed) if "<" in spelt else parsed, nullable):
        comments.pop(column.path, None)
        yield column
    for at, text in comments.items():  # checks on fields that no path reaches must not vanish
        if (annotation := read(text)).checks or annotation.mistake:
            reason = f"{'.'.join(at)} is inside a MAP or an array of arrays. Check it in a view that explodes {name}."
            yield Column(at, "", Kind.OPAQUE, text, denied=reason)
