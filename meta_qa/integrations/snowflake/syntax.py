"""The SQL that users may write in descriptions on Snowflake."""

from meta_qa.sql.syntax import engine_syntax, words

SYNTAX = engine_syntax(
    "snowflake",
    types="char datetime double float number real string text timestamp_ntz timestamp_tz timestamptz varchar",
    functions="""array_size charindex concat_ws convert_timezone date date_part date_trunc dateadd datediff day
        dayofweek decode div0 hour iff ifnull initcap last_day left len md5 minute month nvl nvl2 position quarter
        regexp_count regexp_replace regexp_substr right split_part timestampadd timestampdiff to_date to_number
        to_timestamp translate trunc try_to_date try_to_number try_to_timestamp year zeroifnull""",
    aggregates="""approx_count_distinct approx_percentile booland_agg boolor_agg corr count_if covar_pop covar_samp
        median percentile_cont percentile_disc""",
    predicates="array_contains booland_agg boolor_agg contains endswith equal_null regexp_like startswith",
    encoders="to_char",
    unit_arguments=dict.fromkeys(words("dateadd datediff date_part date_trunc timestampadd timestampdiff"), 0),
    backslash_escapes=True,
    line_comments="--|//",
    try_cast="TRY_CAST",
    array_literals=True,
    time_casts={"TIMETZ": ("TIME", "TIME")},
)
