"""The SQL that users may write in descriptions on BigQuery."""

from meta_qa.sql.syntax import engine_syntax, words

SYNTAX = engine_syntax(
    "bigquery",
    operators="^",
    types="bignumeric bool bytes datetime float64 int64 interval json string",
    functions="""acosh array_concat array_first array_last array_length array_reverse array_slice array_to_string ascii
        asinh atanh bit_count bool byte_length cbrt char_length character_length chr code_points_to_bytes
        code_points_to_string contains_substr cosh cosine_distance cot coth csc csch date date_add date_bucket date_diff
        date_from_unix_date date_sub date_trunc datetime datetime_add datetime_bucket datetime_diff datetime_sub
        datetime_trunc div edit_distance ends_with euclidean_distance farm_fingerprint float64 format from_base32
        from_base64 from_hex hll_count.extract ieee_divide if ifnull initcap instr int64 is_inf is_nan json_array
        json_array_append json_array_insert json_extract json_extract_array json_extract_scalar
        json_extract_string_array json_flatten json_keys json_object json_query json_query_array json_remove json_set
        json_strip_nulls json_type json_value json_value_array justify_days justify_hours justify_interval
        kll_quantiles.extract_float64 kll_quantiles.extract_int64 kll_quantiles.extract_point_float64
        kll_quantiles.extract_point_int64 last_day lax_bool lax_float64 lax_int64 lax_string left log10 make_interval
        md5 net.host net.ip_from_string net.ip_net_mask net.ip_to_string net.ip_trunc net.ipv4_from_int64
        net.ipv4_to_int64 net.public_suffix net.reg_domain net.safe_ip_from_string normalize normalize_and_casefold
        octet_length parse_bignumeric parse_date parse_datetime parse_json parse_numeric parse_time parse_timestamp
        range range_bucket range_contains range_end range_intersect range_overlaps range_start regexp_contains
        regexp_extract regexp_instr regexp_replace regexp_substr right s2_cellidfrompoint s2_coveringcellids safe_add
        safe_convert_bytes_to_string safe_divide safe_multiply safe_negate safe_subtract sec sech sha1 sha256 sha512
        sinh soundex st_angle st_area st_asbinary st_asgeojson st_astext st_azimuth st_boundary st_boundingbox st_buffer
        st_bufferwithtolerance st_centroid st_closestpoint st_contains st_convexhull st_coveredby st_covers
        st_difference st_dimension st_disjoint st_distance st_dump st_dwithin st_endpoint st_equals st_exteriorring
        st_geogfrom st_geogfromgeojson st_geogfromtext st_geogfromwkb st_geogpoint st_geogpointfromgeohash st_geohash
        st_geometrytype st_hausdorffdistance st_hausdorffdwithin st_interiorrings st_intersection st_intersects
        st_intersectsbox st_isclosed st_iscollection st_isempty st_isring st_length st_lineinterpolatepoint
        st_linelocatepoint st_linesubstring st_makeline st_makepolygon st_makepolygonoriented st_maxdistance
        st_numgeometries st_numpoints st_perimeter st_pointn st_simplify st_snaptogrid st_startpoint st_touches st_union
        st_within st_x st_y starts_with string strpos tanh time time_add time_diff time_sub time_trunc timestamp
        timestamp_add timestamp_bucket timestamp_diff timestamp_micros timestamp_millis timestamp_seconds timestamp_sub
        timestamp_trunc to_base32 to_code_points to_json translate trunc typeof unicode unix_date unix_micros
        unix_millis unix_seconds""",
    aggregates="""approx_count_distinct approx_quantiles bit_and bit_or corr countif covar_pop covar_samp logical_and
        logical_or""",
    encoders="""format_date format_datetime format_time format_timestamp regexp_extract_all split to_base64 to_hex
        to_json_string""",
    unit_arguments=dict.fromkeys(words("date_trunc datetime_trunc time_trunc timestamp_trunc last_day"), 1)
    | dict.fromkeys(words("date_diff datetime_diff time_diff timestamp_diff"), 2),
    string_quotes="'\"",
    name_quotes="`",
    doubled_quotes=False,
    backslash_escapes=True,
    numeric_escapes=True,
    raw_strings=True,
    triple_quotes=True,
    line_comments="--|#",
    try_cast="SAFE_CAST",
    function_prefix="SAFE",
    array_literals=True,
    in_unnest=True,
    subscript_functions=("OFFSET", "SAFE_OFFSET", "ORDINAL", "SAFE_ORDINAL"),
    dotted_fields=True,
    interval_expressions=True,
    strict_conditions=True,
    zoned_clocks={"CURRENT_DATE": "DATE", "CURRENT_DATETIME": "DATETIME", "CURRENT_TIME": "TIME"},
    time_casts={
        "TIMETZ": ("TIME", "TIME"),
        "TIMESTAMP": ("TIMESTAMP", "DATETIME"),
        "TIMESTAMPTZ": ("TIMESTAMPTZ", "TIMESTAMP"),
    },
)
