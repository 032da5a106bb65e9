"""MySQL and MariaDB."""

from meta_qa.engines import folder_engine
from meta_qa.engines.exchange import ExchangeRules

ENGINE = folder_engine(
    __name__,
    "MySQL",
    schemes=("mysql", "mariadb"),
    exchange=ExchangeRules(has_databases=False, enforces_constraints=True),
)
