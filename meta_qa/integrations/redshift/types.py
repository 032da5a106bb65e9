"""Redshift's types, under each of their names. External tables keep Hive's names for theirs."""

from __future__ import annotations

from meta_qa.datatypes import COMMON_TYPES, DataType, Kind, Types


class RedshiftTypes(Types):
    def array_of(self, element: DataType, *length: str) -> DataType:
        """Redshift cannot read an array of an external table whole, so its elements are never reached."""
        return DataType(Kind.OPAQUE, "array", members=(("", element),))


TYPES = RedshiftTypes(
    {
        **COMMON_TYPES,
        "varchar, character varying, nvarchar, text, string": DataType(Kind.TEXT),
        "char, character, nchar, bpchar": DataType(Kind.TEXT, padded=True),
        '"char"': DataType(Kind.TEXT),
        "name": DataType(Kind.TEXT),
        "tinyint": DataType(Kind.INTEGER, size=8),
        "numeric, decimal": DataType(Kind.DECIMAL),
        "timetz, time with time zone": DataType(Kind.OTHER, precision=6),
        "interval year to month, intervaly2m": DataType(Kind.INTERVAL),
        "interval day to second, intervald2s": DataType(Kind.INTERVAL),
        "varbyte, binary varying, varbinary, binary": DataType(Kind.BYTES),
        "super": DataType(Kind.OPAQUE, is_json=True),
        **{name: DataType(Kind.OPAQUE) for name in ("geometry", "geography", "hllsketch", "array", "map", "struct")},
    }
)


def catalog_type(type_name: str) -> DataType:
    """The type of a column in the catalog, which spells only Hive's float of 32 bits as "float"."""
    return TYPES.parse("real" if type_name == "float" else type_name)
