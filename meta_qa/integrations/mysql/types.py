"""The types of MySQL and MariaDB, under each of their names."""

from __future__ import annotations

from meta_qa.datatypes import SINGLE_DIGITS, DataType, Kind, Types


class MySQLTypes(Types):
    def named(self, name: str, sizes: list[int]) -> DataType:
        if (name, sizes) == ("tinyint", [1]):  # what BOOLEAN is stored as
            return self.known["boolean"]
        if name == "float" and len(sizes) == 1 and sizes[0] > SINGLE_DIGITS:
            return self.known["double"]
        words = name.partition(" /*")[0].split()  # MariaDB adds remarks, such as that a column is compressed
        bare = " ".join(word for word in words if word not in ("signed", "unsigned", "zerofill"))
        found = super().named(bare, sizes)
        return found._replace(unsigned=True) if "unsigned" in words else found


BINARY = ("binary", "varbinary", "tinyblob", "blob", "mediumblob", "longblob")
TYPES = MySQLTypes(
    {
        "char, character, nchar": DataType(Kind.TEXT, padded=True),
        "varchar, character varying, nvarchar": DataType(Kind.TEXT),
        **{name: DataType(Kind.TEXT) for name in ("tinytext", "text", "mediumtext", "longtext", "enum", "set")},
        "tinyint, int1": DataType(Kind.INTEGER, size=8),
        "smallint, int2": DataType(Kind.INTEGER, size=16),
        "mediumint, int3": DataType(Kind.INTEGER, size=24),
        "int, integer, int4": DataType(Kind.INTEGER, size=32),
        "bigint, int8": DataType(Kind.INTEGER, size=64),
        "year": DataType(Kind.INTEGER, size=16),
        "decimal, numeric, dec, fixed": DataType(Kind.DECIMAL),
        "float, float4": DataType(Kind.FLOAT, size=32),
        "double, double precision, real, float8": DataType(Kind.FLOAT, size=64),
        "boolean, bool": DataType(Kind.BOOLEAN),
        "date": DataType(Kind.DATE),
        "datetime": DataType(Kind.TIMESTAMP, precision=0),
        "timestamp": DataType(Kind.TIMESTAMPTZ, precision=0),
        "time": DataType(Kind.TIME, precision=0),
        **dict.fromkeys(BINARY, DataType(Kind.BYTES)),
        "uuid": DataType(Kind.UUID),
        "bit": DataType(Kind.OTHER),
        "inet4": DataType(Kind.OTHER, is_address=True),
        "inet6": DataType(Kind.OTHER, is_address=True),
        "json": DataType(Kind.OPAQUE, is_json=True),
    },
    unknown=Kind.OPAQUE,
)
