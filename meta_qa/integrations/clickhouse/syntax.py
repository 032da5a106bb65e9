"""The SQL that users may write in descriptions on ClickHouse."""

from meta_qa.sql.syntax import AGGREGATES, FUNCTIONS, TYPES, Syntax, words

OWN_PREDICATES = """
    empty endsWith has hasAll hasAny isFinite isInfinite isIPv4String isIPv6String isNaN isNotNull isNull isValidJSON
    isValidUTF8 JSONHas mapContains match notEmpty startsWith"""
OWN_FUNCTIONS = """
    arrayDistinct arrayMax arrayMin arrayUniq char_length dateDiff domain hex if ifNull intDiv JSONExtractBool
    JSONExtractFloat JSONExtractInt JSONExtractString JSONLength lengthUTF8 log10 log2 lowerUTF8 mapKeys mapValues
    multiIf position replaceAll replaceRegexpAll splitByChar substringUTF8 toDate32 toDate32OrNull toDateTime64
    toDayOfMonth toDayOfWeek toFloat64 toFloat64OrNull toHour toInt64 toInt64OrNull toMinute toMonth toStartOfDay
    toStartOfHour toStartOfMonth toString toTimeZone toUUIDOrNull toYear toYYYYMM upperUTF8
    toDate toDateOrNull toDateTime toFloat32 toInt32 toUInt32 toUInt64 toUnixTimestamp"""
OWN_AGGREGATES = "corr countIf covarPop covarSamp median medianExact stddevPop stddevSamp uniq uniqExact varPop varSamp"
OWN_TYPES = """
    Bool Date32 DateTime DateTime64 Float32 Float64 Int8 Int16 Int32 Int64 String UInt8 UInt16 UInt32 UInt64 UUID"""
# The guard writes names in capitals, but ClickHouse minds the letter case of its own.
SPELLINGS = {name.upper(): name for name in f"{OWN_PREDICATES} {OWN_FUNCTIONS} {OWN_AGGREGATES} {OWN_TYPES}".split()}
SPELLINGS |= {"STDDEV": "stddevSamp", "VARIANCE": "varSamp"}

SYNTAX = Syntax(
    "clickhouse",
    operators=words("+ - * / % || = <> != < <= > >="),
    types=TYPES | words(f"char double float real text varchar {OWN_TYPES}"),
    functions=FUNCTIONS | words(f"{OWN_PREDICATES} {OWN_FUNCTIONS}"),
    aggregates=AGGREGATES | words(OWN_AGGREGATES),
    predicates=words(OWN_PREDICATES),
    encoders=words("hex splitByChar"),
    name_quotes='"`',
    backslash_escapes=True,
    array_literals=True,
    dotted_fields=True,
    clocks={"TODAY": "DATE"},
    time_casts={
        "DATE": ("DATE", "Date32"),
        "TIME": ("TIME", "Time64(6)"),
        "TIMESTAMP": ("TIMESTAMP", "DateTime64(6, 'UTC')"),
        "TIMESTAMPTZ": ("TIMESTAMP", "DateTime64(6, 'UTC')"),
    },
)
