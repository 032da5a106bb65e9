"""DuckDB's types, under each of their names."""

from __future__ import annotations

from meta_qa.datatypes import COMMON_TYPES, SINGLE_DIGITS, DataType, Kind, Types

TIMESTAMPS = ("timestamp_s", *["timestamp_ms"] * 3, *["timestamp"] * 3, *["timestamp_ns"] * 3)  # by precision


class DuckDBTypes(Types):
    def named(self, name: str, sizes: list[int]) -> DataType:
        found = super().named(name, sizes)
        if sizes and name == "float":
            return self.known["float" if sizes[0] <= SINGLE_DIGITS else "double"]
        if sizes and found.name == "timestamp" and 0 <= sizes[0] < len(TIMESTAMPS):
            return self.known[TIMESTAMPS[sizes[0]]]
        return found._replace(size=None) if found.kind is Kind.TEXT else found  # it keeps no length


TYPES = DuckDBTypes(
    {
        **COMMON_TYPES,
        "varchar, text, string, char, character, character varying, bpchar, nvarchar": DataType(Kind.TEXT),
        "enum": DataType(Kind.TEXT),
        "tinyint, int1": DataType(Kind.INTEGER, size=8),
        "smallint, int2, int16, short": DataType(Kind.INTEGER, size=16),
        "integer, int, int4, int32, signed, integral": DataType(Kind.INTEGER, size=32),
        "bigint, int8, int64, long, oid": DataType(Kind.INTEGER, size=64),
        "hugeint, int128": DataType(Kind.INTEGER, size=128),
        "utinyint, uint8": DataType(Kind.INTEGER, size=8, unsigned=True),
        "usmallint, uint16": DataType(Kind.INTEGER, size=16, unsigned=True),
        "uinteger, uint32": DataType(Kind.INTEGER, size=32, unsigned=True),
        "ubigint, uint64": DataType(Kind.INTEGER, size=64, unsigned=True),
        "uhugeint, uint128": DataType(Kind.DECIMAL, precision=39, scale=0, unsigned=True),
        "decimal, numeric, dec": DataType(Kind.DECIMAL, precision=18, scale=3),
        "bignum, varint": DataType(Kind.DECIMAL, scale=0),
        "float, real, float4": DataType(Kind.FLOAT, size=32),
        "double, double precision, float8": DataType(Kind.FLOAT, size=64),
        "boolean, bool, logical": DataType(Kind.BOOLEAN),
        "timestamp, datetime, timestamp_us, timestamp without time zone": DataType(Kind.TIMESTAMP, precision=6),
        "timestamp_s": DataType(Kind.TIMESTAMP, precision=0),
        "timestamp_ms": DataType(Kind.TIMESTAMP, precision=3),
        "timestamp_ns": DataType(Kind.TIMESTAMP, precision=9),
        "timetz, time with time zone": DataType(Kind.OTHER, precision=6),
        "blob, bytea, binary, varbinary": DataType(Kind.BYTES),
        "bit, bitstring": DataType(Kind.OTHER),
        "uuid, guid": DataType(Kind.UUID),
        "inet": DataType(Kind.OTHER, is_address=True),
        "struct, row": DataType(Kind.STRUCT),
        "json": DataType(Kind.OPAQUE, is_json=True),
        "variant": DataType(Kind.OPAQUE, is_json=True),
        "geometry": DataType(Kind.OPAQUE),
    }
)
