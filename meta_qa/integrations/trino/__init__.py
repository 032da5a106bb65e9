"""Trino."""

from meta_qa.engines import folder_engine
from meta_qa.engines.exchange import ExchangeRules

ENGINE = folder_engine(
    __name__,
    "Trino",
    "writer",
    exchange=ExchangeRules(regex_search="regexp_like({0}, {1})", has_backslash_escapes=False),
)
