"""SQLite."""

from meta_qa.engines import folder_engine
from meta_qa.engines.exchange import ExchangeRules

ENGINE = folder_engine(
    __name__,
    "SQLite",
    "store",
    store_url="sqlite:///path",
    is_file=True,
    signature=b"SQLite format 3\0",
    exchange=ExchangeRules(has_databases=False, has_schemas=False, enforces_constraints=True, comments="none"),
)
