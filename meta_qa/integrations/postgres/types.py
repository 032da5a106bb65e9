"""Postgres's types, under each of their names."""

from __future__ import annotations

import re

from meta_qa.datatypes import COMMON_TYPES, SINGLE_DIGITS, DataType, Kind, Types

_DOMAIN = re.compile(r"(.+?)(\[\])?( COLLATE .+?)? \(([a-z_\"].*)\)")  # as the catalog shows one: price (numeric(9,2))


class PostgresTypes(Types):
    def parse(self, text: str) -> DataType:
        if not (shown := text.endswith(")") and _DOMAIN.fullmatch(text)):
            return super().parse(text)
        domain, brackets, collation, base = shown.groups("")
        return super().parse(base + brackets + collation)._replace(domain=domain + brackets)

    def named(self, name: str, sizes: list[int]) -> DataType:
        name = name.removeprefix("pg_catalog.")
        if name.startswith("_") and name[1:] in self.known:
            return super().named(name[1:], sizes).array()
        if sizes and name == "float":
            return self.known["real" if sizes[0] <= SINGLE_DIGITS else "double precision"]
        if name.startswith("interval "):  # with the fields that it keeps, such as DAY TO SECOND
            return super().named("interval", sizes)._replace(name=name)
        if name.endswith(".citext"):  # outside the search path
            name = "citext"
        return super().named(name, sizes)

    def array_of(self, element: DataType, *length: str) -> DataType:
        """Postgres keeps neither the length of an array nor the number of its dimensions."""
        return element if element.element else element.array()


TYPES = PostgresTypes(
    {
        **COMMON_TYPES,
        "text": DataType(Kind.TEXT),
        "varchar, character varying, char varying, national character varying": DataType(Kind.TEXT),
        "char, character, bpchar, nchar, national character": DataType(Kind.TEXT, padded=True),
        **{name: DataType(Kind.TEXT) for name in ("name", "citext", '"char"')},
        "smallint, int2, smallserial, serial2": DataType(Kind.INTEGER, size=16),
        "integer, int, int4, serial, serial4": DataType(Kind.INTEGER, size=32),
        "bigint, int8, bigserial, serial8": DataType(Kind.INTEGER, size=64),
        "numeric, decimal, dec": DataType(Kind.DECIMAL),
        "money": DataType(Kind.DECIMAL, precision=19, scale=2, read_as="NUMERIC"),
        "timetz, time with time zone": DataType(Kind.OTHER, precision=6),
        "interval": DataType(Kind.INTERVAL, precision=6),
        "bytea": DataType(Kind.BYTES),
        "varbit, bit varying": DataType(Kind.OTHER),
        "uuid": DataType(Kind.UUID),
        "inet": DataType(Kind.OTHER, is_address=True),
        "cidr": DataType(Kind.OTHER, is_address=True),
        "json": DataType(Kind.OPAQUE, is_json=True),
        "jsonb": DataType(Kind.OTHER, is_json=True),
        **{name: DataType(Kind.OPAQUE) for name in ("point", "line", "lseg", "box", "path", "polygon", "circle")},
        **{name: DataType(Kind.OPAQUE) for name in ("xml", "jsonpath", "pg_snapshot", "txid_snapshot", "refcursor")},
    }
)
