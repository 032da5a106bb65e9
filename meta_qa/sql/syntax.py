"""What the guard needs to know about one engine's SQL. Each engine states how it differs from the standard here."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import sqlglot


def words(text: str) -> frozenset[str]:
    """The words of a text, in capitals, which is how the guard compares names."""
    return frozenset(text.upper().split())


# What every engine has built in.
OPERATORS = words("+ - * / % || & | << >> = <> != < <= > >= ~")
TYPES = words("bigint boolean date decimal int integer numeric smallint time timestamp")
FUNCTIONS = words("""
    abs acos asin atan atan2 ceil ceiling coalesce concat cos exp floor greatest least length ln log lower lpad ltrim
    mod nullif pow power repeat replace reverse round rpad rtrim sign sin sqrt substr substring tan trim upper""")
AGGREGATES = words("avg count max min stddev stddev_pop stddev_samp sum var_pop var_samp variance")


@dataclass(frozen=True, eq=False)
class Syntax:
    """The SQL that users may write in descriptions on one engine. All names are in capitals."""

    name: str  # of the engine, for messages

    # The vocabulary. List only what is built in, since any other name could be a function that someone created.
    operators: frozenset[str] = OPERATORS
    types: frozenset[str] = TYPES | words("char double float real text varchar")
    functions: frozenset[str] = FUNCTIONS  # only pure ones
    aggregates: frozenset[str] = AGGREGATES  # only those that skip NULLs, which is how a filter hides rows from them
    predicates: frozenset[str] = frozenset()  # the functions and aggregates that give true or false
    encoders: frozenset[str] = frozenset()  # the functions that make text a few times longer, as hex and split do
    unit_arguments: Mapping[str, int] = field(default_factory=dict)  # where a function takes a bare unit, such as DAY

    # Quotes and comments
    string_quotes: str = "'"
    name_quotes: str = '"'  # "[" stands for a pair of square brackets
    doubled_quotes: bool = True  # 'it''s'
    backslash_escapes: bool = False  # 'a\tb'
    numeric_escapes: bool = False  # \x41 and \u00e9, wherever a backslash is an escape
    escape_strings: bool = False  # E'a\tb'
    raw_strings: bool = False  # r'\d'
    triple_quotes: bool = False
    line_comments: str = "--"  # a regular expression for what starts one

    # Grammar
    try_cast: str = ""  # the name of the cast that gives NULL where CAST fails
    function_prefix: str = ""  # a word that may precede any function, as in SAFE.LOG(x)
    array_literals: bool = False  # [1, 2] and ARRAY[1, 2]
    in_array: bool = False  # x IN numbers
    in_unnest: bool = False  # x IN UNNEST(numbers)
    subscript_functions: tuple[str, ...] = ()  # numbers[OFFSET(0)]
    dotted_fields: bool = False  # value.name reads a field, and can never call the function `name`
    interval_expressions: bool = False  # INTERVAL n + 1 DAY
    strict_conditions: bool = False  # the engine itself refuses a number where a condition belongs

    # Clocks. Each is replaced by a constant for the run's time, of type DATE, TIME, TIMETZ, TIMESTAMP or TIMESTAMPTZ.
    clocks: Mapping[str, str] = field(default_factory=dict)  # more functions that read the clock, each with its type
    zoned_clocks: Mapping[str, str] = field(default_factory=dict)  # CURRENT_DATE(zone) becomes DATE(constant, zone)
    clock_strings: bool = False  # 'today' and 'now' are times wherever a time is expected
    clock_arguments: Mapping[str, int] = field(default_factory=dict)  # where 'now', or no argument, means the clock
    # Where the engine lacks one of the types: the type whose text to write, and the engine's type to cast it to.
    time_casts: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    time_functions: Mapping[str, str] = field(default_factory=dict)  # or the function that makes it from a timestamp


def engine_syntax(name: str, **fields: Any) -> Syntax:
    """A Syntax whose vocabulary is given as text, and holds only the words that not every engine has.

    A predicate or an encoder need not be listed among the functions too.
    """
    shared = {"operators": OPERATORS, "types": TYPES, "functions": FUNCTIONS, "aggregates": AGGREGATES}
    for kind in (*shared, "predicates", "encoders"):
        fields[kind] = words(fields.get(kind, "")).union(shared.get(kind, ()))
    fields["functions"] |= (fields["predicates"] | fields["encoders"]) - fields["aggregates"]
    return Syntax(name, **fields)


@cache
def standard_syntax(dialect: str) -> Syntax:
    """The syntax of an engine that states none: standard SQL, with the quotes of this sqlglot dialect."""
    rules = sqlglot.Dialect.get_or_raise(dialect).tokenizer_class
    return Syntax(
        dialect,
        string_quotes="".join(quote for quote in "'\"" if quote in rules.QUOTES),
        name_quotes="".join(quote[0] for quote in ('"', "`", ("[", "]")) if quote in rules.IDENTIFIERS),
        backslash_escapes="\\" in rules.STRING_ESCAPES,
    )
