"""A ClickHouse server, or a chDB folder, as a warehouse: its sessions, and what its errors mean."""

from __future__ import annotations

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any
from uuid import uuid4

import clickhouse_connect
from clickhouse_connect.driver import Client
from clickhouse_connect.driver.exceptions import OperationalError

from meta_qa.errors import Disconnected, MetaQaError, QueryError, broken_by_data
from meta_qa.grouping import group_by
from meta_qa.integrations.clickhouse.catalog import DATABASES, fields, read_catalog
from meta_qa.integrations.clickhouse.dialect import STANDARD_SQL, ClickHouseDialect
from meta_qa.integrations.clickhouse.policies import Policies
from meta_qa.integrations.connections import timed_out
from meta_qa.integrations.failures import ErrorCodes, tolerating_refusal
from meta_qa.integrations.schemas import SchemaWarehouse
from meta_qa.metadata import Catalog, Column, Table
from meta_qa.sources import Source
from meta_qa.sql.syntax import words
from meta_qa.warehouse import Access, Answer, Wanted

# A login's profile could otherwise have a query answer from a part of the rows, or from old ones, with no error.
LIMITED = ("read", "timeout", "result", "group_by", "sort", "set", "distinct", "join", "transfer")
SETTINGS = {
    **STANDARD_SQL,
    **{f"{each}_overflow_mode": "throw" for each in LIMITED},
    **dict.fromkeys(("read_overflow_mode_leaf", "timeout_overflow_mode_leaf"), "throw"),
    **dict.fromkeys(("limit", "offset", "use_query_cache", "skip_unavailable_shards", "transform_null_in"), "0"),
    "empty_result_for_aggregation_by_empty_set": "0",
    "count_distinct_implementation": "uniqExact",
    "distributed_product_mode": "global",
    "max_query_size": "16000000",
    "max_ast_elements": "2000000",
    "max_expanded_ast_elements": "2000000",
}
ERRORS = ErrorCodes(
    table=words("access_denied unknown_table unknown_database query_was_cancelled timeout_exceeded too_many_rows"),
    query=words("""
        syntax_error unknown_identifier unknown_function unknown_type illegal_type_of_argument illegal_aggregation
        readonly no_common_type not_an_aggregate number_of_arguments_doesnt_match not_implemented memory_limit_exceeded
        illegal_type_of_column_for_filter too_deep_recursion too_big_ast too_deep_ast"""),
)


class ClickHouse(SchemaWarehouse[Client]):
    dialect = ClickHouseDialect()
    has_policies = True

    def __init__(self, source: Source, access: Access) -> None:
        self.schema, self.options = source.database, dict(source.options)
        if source.driver in ("native", "asynch"):
            raise MetaQaError(f"ClickHouse is reached by HTTP. Leave out +{source.driver}, and give port 8123 or 8443.")
        if protocol := self.options.pop("protocol", None):  # as clickhouse-sqlalchemy calls it
            self.options["interface"] = protocol
        is_chdb, path = self.options.get("interface") == "chdb", self.options.get("path", "")
        if is_chdb and not os.path.isdir(path):
            raise MetaQaError(f'there is no chDB folder "{path}". Write ?interface=chdb&path=FOLDER.')
        logging.getLogger("clickhouse_connect").setLevel(logging.CRITICAL)  # it would print errors that quote rows
        self._policies = Policies(self)
        super().__init__(source, access)
        self.name += f"?interface=chdb&path={os.path.abspath(path)}" * is_chdb

    def _client(self) -> Client:
        source, options = self.source, dict[str, Any](self.options)
        named = {name: options.pop(name) for name in ("interface", "secure", "path", "access_token") if name in options}
        login = {"host": source.host, "port": source.port, "username": source.user, "password": source.password}
        parts = login | named | {"database": source.database}
        given: dict[str, Any] = {name: value for name, value in parts.items() if value}
        return clickhouse_connect.get_client(**given, generic_args=options)

    def connect(self) -> Client:
        client = self._client()
        known = client.server_settings
        settings = SETTINGS | {"log_comment": f"meta-qa {uuid4()}"}
        if self.access.timeout:  # which holds even if this process dies
            settings["max_execution_time"] = str(self.access.timeout + 1)
        if known["readonly"].value == "0" and not self.access.writable:
            settings["readonly"] = "2"  # under 1, a view's own SETTINGS, such as final = 1, are dropped unsaid
        for name, value in settings.items():
            if name in known and (client.get_client_setting(name) or known[name].value) == value:
                continue
            if name not in known or known[name].readonly:
                client.close()
                cure = "Give it readonly = 2, which also stops writes." if name in known else "Upgrade the server."
                raise MetaQaError(f"cannot connect to {self.name}: exact results need the login to set {name}. {cure}")
            client.set_client_setting(name, value)
        return client

    def interrupt(self, connection: Client) -> None:
        tag = self.dialect.literals(connection.get_client_setting("log_comment") or "-")
        with closing(self._client()) as other:
            other.command(f"KILL QUERY WHERE user = currentUser() AND Settings['log_comment'] = {tag} ASYNC")

    def schemas(self) -> list[str]:
        return [name for name, _ in self.fetch(DATABASES).rows]

    def schema_comments(self, schemas: Sequence[str]) -> dict[str, str]:
        return {name: comment for name, comment in self.fetch(DATABASES).rows if name in schemas}

    def read(self, schemas: Sequence[str], wanted: Wanted, only: str = "") -> Catalog:
        return read_catalog(self, schemas, wanted, only)

    def outside(self, name: Sequence[str]) -> Table | None:
        return next(iter(self.read_one(*name).tables), None) if len(name) == 2 else None

    def partly_granted(self, tables: Sequence[Table]) -> Iterator[Table]:
        """DESCRIBE is refused unless the login may see every column."""
        for schema, own in group_by(tables, lambda table: table.schema).items():
            with tolerating_refusal():  # an older server has no such statement
                if self.ask(f"CHECK GRANT SHOW COLUMNS ON {self.dialect.quoted(schema)}.*").rows[0][0]:
                    continue
            yield from (each for each in own if not self.takes(f"DESCRIBE {self.dialect.quoted(schema, each.name)}"))

    def hidden(self, table: Table) -> str:
        return table.hidden or self._policies.hiding(table.schema, table.name)

    def describe(self, query: str) -> tuple[Column, ...]:
        return tuple(field for row in self.ask(f"DESCRIBE ({query})").rows for field in fields(*row[:2]))

    def fetch(self, query: str) -> Answer:
        """An answer with no rows comes without the names of its columns."""
        answer = super().fetch(query)
        return answer if answer.names else Answer([row[0] for row in self.ask(f"DESCRIBE ({query})").rows], [])

    def answer(self, connection: Client, statement: str) -> Answer:
        result = connection.query(statement, query_tz="UTC")
        return Answer(list(result.column_names), [tuple(row) for row in result.result_rows])

    def query_error(self, error: Exception) -> QueryError:
        name = getattr(error, "name", None)
        if name == "TIMEOUT_EXCEEDED" and self.access.timeout:
            return timed_out(self.access.timeout)
        if isinstance(error, OperationalError) and not name:
            return Disconnected("the connection was lost.")
        return ERRORS.error(name, self.cause(error)) or broken_by_data(name or type(error).__name__)

    def cause(self, error: Exception) -> str:
        """The first line of a message, without the whole query that ClickHouse adds to it."""
        message = self.source.without_secrets(str(error)).rpartition("DB::Exception: ")[2]
        return re.split(r"\n|[.:]? [Ii]n scope |: While ", message)[0][:500] or type(error).__name__
