"""The SQL that users may write in descriptions on MySQL."""

from meta_qa.sql.syntax import engine_syntax, words

SYNTAX = engine_syntax(
    "mysql",
    operators="^ <=> -> ->>",
    types="char datetime double float signed unsigned",
    functions="""ascii char_length concat_ws date date_add date_format date_sub datediff day dayofweek hour if ifnull
        instr json_extract json_length json_unquote last_day left locate log10 md5 minute month position quarter
        regexp_replace regexp_substr right second str_to_date substring_index timestampadd timestampdiff truncate
        weekday year""",
    predicates="json_valid",
    unit_arguments={"TIMESTAMPADD": 0, "TIMESTAMPDIFF": 0},
    string_quotes="'\"",
    name_quotes="`",
    backslash_escapes=True,
    line_comments=r"--\s|#",
    interval_expressions=True,
    time_casts={"TIMETZ": ("TIME", "TIME(6)")}
    | dict.fromkeys(words("time timestamp timestamptz"), ("TIMESTAMP", "DATETIME(6)")),
)
