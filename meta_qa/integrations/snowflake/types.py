"""Snowflake's types, under each of their names."""

from __future__ import annotations

from meta_qa.datatypes import DataType, Kind, Types

NUMBER = DataType(Kind.DECIMAL, precision=38, scale=0)
NAIVE_TIME = DataType(Kind.TIMESTAMP, precision=6)


class SnowflakeTypes(Types):
    def named(self, name: str, sizes: list[int]) -> DataType:
        """An integer is a NUMBER with a scale of 0, so it has a precision and no size in bits."""
        found = super().named(name, sizes)
        return found._replace(kind=Kind.INTEGER) if found.scale == 0 else found


TYPES = SnowflakeTypes(
    {
        "text, varchar, string, char, character, nchar, nvarchar, char varying, character varying": DataType(Kind.TEXT),
        "number, int, integer, bigint, smallint, tinyint, byteint": NUMBER._replace(arguments=("38", "0")),
        "number, decimal, dec, numeric": NUMBER,
        "decfloat": DataType(Kind.DECIMAL),
        "float, float4, float8, double, double precision, real": DataType(Kind.FLOAT, size=64),
        "boolean": DataType(Kind.BOOLEAN),
        "date": DataType(Kind.DATE),
        "timestamp_ntz, timestampntz, timestamp, datetime, timestamp without time zone": NAIVE_TIME,
        "timestamp_tz, timestamptz, timestamp with time zone": DataType(Kind.TIMESTAMPTZ, precision=6),
        "timestamp_ltz, timestampltz, timestamp with local time zone": DataType(Kind.TIMESTAMPTZ, precision=6),
        "time": DataType(Kind.TIME, precision=6),
        "binary, varbinary": DataType(Kind.BYTES),
        "uuid": DataType(Kind.UUID),
        "variant": DataType(Kind.OPAQUE, is_json=True),
    },
    unknown=Kind.OPAQUE,
)
