"""The SQL that users may write in descriptions on Postgres, and its flavour of regular expression."""

from meta_qa.sql.regex.flavours import Flavour
from meta_qa.sql.syntax import engine_syntax

REGEX = Flavour("Postgres", "(?:", r"\Z", ".", r"\u{:04x}", 255)
SYNTAX = engine_syntax(
    "postgres",
    operators="^ ~ ~* !~ !~* ~~ ~~* !~~ !~~* && @> <@ ^@ -> ->> # #> #>> ? ?| ?&",
    types="""bool bytea char character cidr double float float4 float8 inet int2 int4 int8 interval json jsonb real text
        timestamptz timetz uuid varchar""",
    functions="""age array_length array_lower array_ndims array_position array_remove array_to_string array_upper ascii
        bit_length btrim cardinality cbrt char_length character_length chr concat_ws date date_bin date_part date_trunc
        daterange decode degrees div family gcd host initcap int4range int8range isempty isfinite json_array_length
        json_extract_path json_extract_path_text json_typeof jsonb_array_length jsonb_exists jsonb_extract_path
        jsonb_extract_path_text jsonb_typeof justify_days justify_hours justify_interval lcm left log10 lower_inc
        lower_inf make_date make_interval make_time make_timestamp masklen md5 num_nonnulls num_nulls numrange
        octet_length overlay pi position radians regexp_count regexp_instr regexp_like regexp_replace regexp_substr
        right scale sha256 split_part starts_with strpos timezone to_date to_number to_timestamp translate trim_scale
        trunc tsrange tstzrange upper_inc upper_inf width_bucket""",
    aggregates="""bit_and bit_or bool_and bool_or corr covar_pop covar_samp every percentile_cont percentile_disc
        regr_count regr_intercept regr_r2 regr_slope""",
    encoders="encode regexp_match regexp_split_to_array string_to_array to_char to_hex",
    numeric_escapes=True,
    escape_strings=True,
    array_literals=True,
    strict_conditions=True,
    clock_strings=True,
)
