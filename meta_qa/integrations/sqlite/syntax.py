"""The SQL that users may write in descriptions on SQLite."""

from meta_qa.sql.syntax import engine_syntax, words

SYNTAX = engine_syntax(
    "sqlite",
    operators="== -> ->>",
    types="char double float real text varchar",
    functions="""date datetime ifnull iif instr json_array_length json_extract json_type julianday log10 time typeof
        unicode unixepoch""",
    aggregates="total",
    predicates="json_valid",
    encoders="hex strftime",
    name_quotes='"`[',
    clock_arguments=dict.fromkeys(words("date datetime julianday time unixepoch"), 0) | {"STRFTIME": 1},
    time_functions={
        "DATE": "DATE",
        "TIME": "TIME",
        "TIMETZ": "TIME",
        "TIMESTAMP": "DATETIME",
        "TIMESTAMPTZ": "DATETIME",
    },
)
