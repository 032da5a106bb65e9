"""The base for any engine that has a SQLAlchemy driver."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import sqlalchemy
from sqlalchemy import URL, Connection

from meta_qa.dialect import Dialect
from meta_qa.engines import by_scheme, missing_extra
from meta_qa.errors import MetaQaError
from meta_qa.integrations.connections import PooledWarehouse
from meta_qa.integrations.failures import connection_lost
from meta_qa.metadata import Catalog
from meta_qa.sources import Source
from meta_qa.warehouse import Access


class SqlWarehouse(PooledWarehouse[Connection]):
    """SQLAlchemy connects and reflects. Queries go straight to the driver, so `%` and `:name` in them stay text."""

    dialect: Dialect
    session: tuple[str, ...] = ()  # statements that set up each connection, and make it read-only

    def __init__(self, source: Source, access: Access) -> None:
        self.source, self.access, self.name = source, access, str(source)  # for `url` and `connect_args`
        try:
            self.engine = sqlalchemy.create_engine(
                self.url(), connect_args=self.connect_args(), poolclass=sqlalchemy.NullPool
            )
        except (ImportError, sqlalchemy.exc.NoSuchModuleError) as error:
            if (record := by_scheme(source.engine)) and record.extra and not source.driver:
                raise missing_extra(source.engine, record.extra, ImportError(error)) from None
            raise MetaQaError(f"{source.engine} needs its SQLAlchemy driver ({error}). Install it with pip.") from None
        except (sqlalchemy.exc.SQLAlchemyError, ValueError, TypeError) as error:
            raise self.login_error(error) from None
        super().__init__(source, access)

    def url(self) -> URL:
        source = self.source
        return URL.create(
            "+".join(filter(None, (source.engine, source.driver))),
            username=source.user or None,
            password=source.password or None,
            host=source.host or None,
            port=source.port,
            database=source.database or None,
            query=source.options,
        )

    def connect_args(self) -> dict[str, Any]:
        return {}

    def prepare(self, connection: Connection) -> None:
        """Set up a new connection."""
        for statement in self.session:
            self.answer(connection, statement)

    def catalog(self) -> Catalog:
        from meta_qa.integrations.alchemy.reflection import reflected

        with self.connections.one(self.access.timeout) as connection:
            try:
                return reflected(connection, self.source)
            except Exception as error:
                raise MetaQaError(f"cannot read the catalog of {self.name}: {self.cause(error)}") from None

    def connect(self) -> Connection:
        connection = self.engine.connect()
        self.prepare(connection)
        connection.connection.commit()
        return connection

    def driver(self, connection: Connection) -> Any:
        return connection.connection  # SQLAlchemy's proxy, which passes every call on

    def is_broken(self, connection: Connection) -> bool:
        return connection.invalidated

    def cause(self, error: Exception) -> str:
        return super().cause(getattr(error, "orig", None) or error)

    def close(self) -> None:
        super().close()
        self.engine.dispose()

    @contextmanager
    def transaction(self) -> Iterator[Connection]:
        """Everything is rolled back afterwards, and a connection that was lost is not used again."""
        with super().transaction() as connection:
            driver = self.driver(connection)
            try:
                yield connection
            except Exception as error:
                if not isinstance(error, MetaQaError) and self.engine.dialect.is_disconnect(error, driver, None):  # type: ignore[arg-type]
                    connection.invalidate()
                    raise connection_lost(self.cause(error)) from None
                raise
            finally:
                with suppress(Exception):  # some engines have no transactions
                    driver.rollback()
