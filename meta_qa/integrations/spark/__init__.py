"""Spark's Thrift server, which speaks Hive's protocol."""

from meta_qa.engines import folder_engine
from meta_qa.engines.exchange import ExchangeRules

ENGINE = folder_engine(
    __name__,
    "Spark",
    "writer",
    schemes=("hive",),
    extra="hive",
    warehouse=f"{__name__}.thrift_server:ThriftServer",
    exchange=ExchangeRules(row_function="STRUCT", row_to_text="TO_JSON", regex_search="{0} RLIKE {1}"),
)
