"""ClickHouse."""

from meta_qa.engines import folder_engine
from meta_qa.engines.exchange import ExchangeRules

ENGINE = folder_engine(
    __name__,
    "ClickHouse",
    "writer",
    schemes=("clickhouse", "clickhousedb"),
    exchange=ExchangeRules(has_databases=False, has_null_arrays=False, regex_search="match({0}, {1})"),
)
