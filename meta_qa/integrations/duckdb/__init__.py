"""DuckDB, the embedded default."""

from meta_qa.engines import folder_engine
from meta_qa.engines.exchange import POSTGRES_CLOCK, ExchangeRules

ENGINE = folder_engine(
    __name__,
    "DuckDB",
    "writer",
    warehouse=f"{__name__}.warehouse:connect",
    open_early=f"{__name__}.opening:open_early",
    native_canonical=f"{__name__}.canonical:DuckDBNativeCanonical",
    extra="",
    is_file=True,
    exchange=ExchangeRules(
        enforces_constraints=True,
        has_keys_across_schemas=False,
        comments="statement",
        clock=POSTGRES_CLOCK,
        row_function="ROW",
        regex_search="regexp_matches({0}, {1})",
        has_backslash_escapes=False,
    ),
)
