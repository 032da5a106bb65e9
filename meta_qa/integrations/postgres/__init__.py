"""Postgres, through psycopg."""

from dataclasses import replace

from meta_qa.engines import folder_engine
from meta_qa.engines.exchange import POSTGRES_CLOCK, ExchangeRules

PORT = 5432

ENGINE = folder_engine(
    __name__,
    "Postgres",
    "writer",
    "store",
    schemes=("postgresql", "postgres"),
    native_canonical=f"{__name__}.canonical:PostgresNativeCanonical",
    store_url="postgresql://user@host/database",
    listed_as=lambda source: replace(source, engine="postgresql", port=None if source.port == PORT else source.port),
    login_files=("PGPASSFILE", "PGSERVICEFILE", "PGSSLKEY", "PGSSLCERT", "PGSSLROOTCERT"),
    exchange=ExchangeRules(
        enforces_constraints=True,
        comments="statement",
        clock=POSTGRES_CLOCK,
        row_function="ROW",
        regex_search="{0} ~ {1}",
        has_backslash_escapes=False,
        dbt_regex_fails_null=True,
    ),
)
