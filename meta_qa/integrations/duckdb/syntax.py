"""The SQL that users may write in descriptions on DuckDB."""

from meta_qa.sql.syntax import engine_syntax

SYNTAX = engine_syntax(
    "duckdb",
    operators="^ ~ ~* !~ !~* ~~ ~~* !~~ !~~* && @> <@ ^@ -> ->> // ** ==",
    types="""blob bool char datetime double float float4 float8 hugeint int2 int4 int8 interval json real string text
        timestamptz timetz tinyint ubigint uinteger usmallint utinyint uuid varchar""",
    functions="""age array_length array_position array_to_string ascii bit_count bit_length cardinality cbrt century
        char_length character_length chr concat_ws date date_add date_diff date_part date_sub date_trunc datediff
        datepart datesub datetrunc day dayname dayofmonth dayofweek dayofyear decade degrees epoch epoch_ms epoch_us
        even gcd hour if ifnull instr isodow isoyear jaro_winkler_similarity json_array_length json_extract
        json_extract_path json_extract_path_text json_extract_string json_keys json_type json_value last_day lcase lcm
        left len levenshtein list_avg list_count list_distinct list_extract list_max list_min list_position list_sort
        list_sum list_unique log10 log2 make_date make_time make_timestamp map_keys map_values md5 microsecond
        millisecond minute month monthname nfc_normalize octet_length overlay pi position quarter radians regexp_extract
        regexp_replace right round_even second sha1 sha256 split_part strip_accents strlen strpos strptime
        struct_extract time_bucket timezone to_days to_hours to_minutes to_months to_seconds to_timestamp to_weeks
        to_years translate trunc try try_strptime typeof ucase unicode week weekday weekofyear xor year yearweek""",
    aggregates="""approx_count_distinct approx_quantile bit_and bit_or bool_and bool_or corr count_if countif covar_pop
        covar_samp geomean kurtosis mad mean median percentile_cont percentile_disc product quantile quantile_cont
        quantile_disc regr_count regr_intercept regr_r2 regr_slope skewness""",
    predicates="""array_contains array_has array_has_all array_has_any bool_and bool_or contains ends_with isfinite
        isinf isnan json_contains json_exists json_valid list_contains list_has list_has_all list_has_any map_contains
        prefix regexp_full_match regexp_matches starts_with suffix""",
    encoders="""hex list_value regexp_extract_all regexp_split_to_array split str_split strftime string_split
        string_to_array""",
    escape_strings=True,
    try_cast="TRY_CAST",
    array_literals=True,
    in_array=True,
    dotted_fields=True,
)
