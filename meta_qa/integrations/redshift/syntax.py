"""The SQL that users may write in descriptions on Redshift."""

from meta_qa.sql.syntax import engine_syntax, words

SYNTAX = engine_syntax(
    "redshift",
    operators="^ ~* !~ !~* ~~ ~~* !~~ !~~* #",
    types="""bool char character datetime double float float4 float8 int2 int4 int8 interval real text timestamptz
        timetz varchar""",
    functions="""add_months ascii btrim cbrt char_length character_length charindex chr convert_timezone date date_cmp
        date_part date_part_year date_trunc dateadd datediff decode degrees get_array_length initcap json_array_length
        json_extract_array_element_text json_extract_path_text json_typeof last_day left len md5 months_between next_day
        nvl nvl2 octet_length pi position radians regexp_count regexp_instr regexp_replace regexp_substr right sha1 sha2
        soundex split_part split_to_array strpos strtol timezone to_date to_number to_timestamp translate trunc""",
    aggregates="bit_and bit_or bool_and bool_or median percentile_cont",
    predicates="bool_and bool_or is_array is_valid_json is_valid_json_array",
    encoders="to_char to_hex",
    unit_arguments=dict.fromkeys(words("dateadd datediff date_part"), 0),
    backslash_escapes=True,
    try_cast="TRY_CAST",
    clock_strings=True,
    time_casts={"TIMETZ": ("TIME", "TIME")},
)
