"""BigQuery, through google-cloud-bigquery."""

from meta_qa.engines import folder_engine
from meta_qa.engines.exchange import Clock, ExchangeRules

_NOW_PLUS = "TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL {microseconds} MICROSECOND)"

ENGINE = folder_engine(
    __name__,
    "BigQuery",
    "writer",
    "store",
    store_url="bigquery://project/dataset",
    login_files=("GOOGLE_APPLICATION_CREDENTIALS",),
    exchange=ExchangeRules(
        has_null_arrays=False,
        comments="options",
        clock=Clock(_NOW_PLUS, _NOW_PLUS),
        row_function="STRUCT",
        row_to_text="TO_JSON_STRING",
        regex_search="regexp_contains({0}, {1})",
    ),
)
