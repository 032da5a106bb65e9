"""A session on Spark's Thrift server, through PyHive's definitions of the protocol.

PyHive's own cursor cannot list tables, cannot be cancelled from another thread, and leaves dates as text.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from datetime import date, datetime
from decimal import Decimal
from getpass import getuser
from typing import Any

from pyhive.sasl_compat import PureSASLClient
from TCLIService import TCLIService, ttypes
from thrift.protocol.TBinaryProtocol import TBinaryProtocol
from thrift.Thrift import TException
from thrift.transport.TSocket import TSocket
from thrift.transport.TTransport import TBufferedTransport
from thrift_sasl import TSaslClientTransport

from meta_qa.errors import Disconnected, MetaQaError, TableError
from meta_qa.integrations.spark.warehouse import query_error
from meta_qa.sources import Source
from meta_qa.warehouse import Answer

OPTIONS = ("auth", "kerberos_service_name")
MECHANISMS = {"NONE": "PLAIN", "LDAP": "PLAIN", "CUSTOM": "PLAIN", "KERBEROS": "GSSAPI", "NOSASL": ""}
SETTINGS = {  # whatever the server's own defaults are
    "spark.sql.session.timeZone": "UTC",
    "spark.sql.ansi.enabled": "true",  # or a sum wraps round, and a bad cast is NULL
    "spark.sql.ansi.doubleQuotedIdentifiers": "false",
    "spark.sql.parser.escapedStringLiterals": "false",
    "spark.sql.parser.quotedRegexColumnNames": "false",
    "spark.sql.variable.substitute": "false",
    "spark.sql.files.ignoreCorruptFiles": "false",
    "spark.sql.files.ignoreMissingFiles": "false",
    "spark.sql.optimizer.metadataOnly": "false",  # or an empty partition counts in MAX and DISTINCT
    "spark.sql.datetime.java8API.enabled": "true",
    "spark.sql.debug.maxToStringFields": "100000",  # or DESCRIBE leaves fields out
    "spark.sql.codegen.useIdInClassName": "false",  # or like steps of a UNION are each compiled anew
}
LOGIN_WAIT, ANSWER_WAIT = 30.0, 600.0  # seconds of silence. A running query is reported on every few seconds.
STATES, TYPE_IDS = ttypes.TOperationState, ttypes.TTypeId
READERS: dict[int, Callable[[str], Any]] = {
    TYPE_IDS.DECIMAL_TYPE: Decimal,
    TYPE_IDS.DATE_TYPE: date.fromisoformat,
    TYPE_IDS.TIMESTAMP_TYPE: datetime.fromisoformat,
}


class ThriftSession:
    def __init__(self, source: Source, timeout: float | None) -> None:
        self.source, self.user = source, source.user or getuser()
        self.is_broken = self.is_cancelled = False
        self.operation = None
        self.socket, self.client = self._connect()
        try:
            settings = {f"set:hiveconf:{name}": value for name, value in SETTINGS.items()}
            version = ttypes.TProtocolVersion.HIVE_CLI_SERVICE_PROTOCOL_V6
            self.handle = self._call("OpenSession", version, self.user, configuration=settings).sessionHandle
            server = self._call("GetInfo", self.handle, ttypes.TGetInfoType.CLI_DBMS_NAME).infoValue.stringValue
            if server != "Spark SQL":
                self.close()
                raise MetaQaError(f'the server is "{server}". Checks have been proved only on Spark\'s Thrift server.')
            if source.database:
                self.run(f"USE `{source.database.replace('`', '``')}`")
        except BaseException:
            self.socket.close()
            raise
        self.socket.setTimeout(1000 * (timeout + 10 if timeout else ANSWER_WAIT))

    def run(self, statement: str) -> Answer:
        with self._started("ExecuteStatement", statement, runAsync=True):
            waiting = (STATES.INITIALIZED_STATE, STATES.PENDING_STATE, STATES.RUNNING_STATE)
            while (status := self._call("GetOperationStatus", self.operation)).operationState in waiting:
                if self.is_cancelled:
                    break
            if status.operationState == STATES.ERROR_STATE:
                raise query_error(status.errorMessage or "", status.sqlState)
            if status.operationState != STATES.FINISHED_STATE:
                raise TableError("the query was cancelled on the server.")
            return self._answer()

    def list(self, what: str, schema: str, table: str | None) -> Answer:
        with self._started(f"Get{what.title()}", schemaName=schema, tableName=table):
            return self._answer()

    def cancel(self) -> None:
        """The session's own connection is waiting for an answer, so this takes another."""
        self.is_cancelled = True
        if operation := self.operation:
            socket, client = self._connect()
            with closing(socket):
                client.CancelOperation(ttypes.TCancelOperationReq(operation))

    def close(self) -> None:
        with closing(self.socket):
            if not self.is_broken:
                self._call("CloseSession", self.handle)

    def _connect(self) -> tuple[Any, Any]:
        source = self.source
        if (mechanism := MECHANISMS.get(source.options.get("auth", "NONE").upper())) is None:
            raise MetaQaError(f"auth must be one of {', '.join(MECHANISMS)}.")
        login = {"username": self.user, "password": source.password or "none"}
        login = {"service": source.options.get("kerberos_service_name", "hive")} if mechanism == "GSSAPI" else login
        socket = TSocket(source.host, source.port or 10000)
        socket.setTimeout(1000 * LOGIN_WAIT)
        transport = TBufferedTransport(socket)
        if mechanism:
            transport = TSaslClientTransport(lambda: PureSASLClient(host=source.host, **login), mechanism, socket)
        transport.open()
        return socket, TCLIService.Client(TBinaryProtocol(transport))

    def _call(self, name: str, *arguments: Any, **named: Any) -> Any:
        self.is_broken = True  # until the whole answer has been read
        try:
            response = getattr(self.client, name)(getattr(ttypes, f"T{name}Req")(*arguments, **named))
        except (TException, OSError, EOFError) as error:
            raise Disconnected(f"the connection was lost: {error}") from None
        self.is_broken = False
        if response.status.statusCode > ttypes.TStatusCode.SUCCESS_WITH_INFO_STATUS:
            message = response.status.errorMessage or ""
            raise MetaQaError(message) if name == "OpenSession" else query_error(message, response.status.sqlState)
        return response

    @contextmanager
    def _started(self, name: str, *arguments: Any, **named: Any) -> Iterator[None]:
        self.is_cancelled = False
        self.operation = self._call(name, self.handle, *arguments, **named).operationHandle
        try:
            yield
        finally:
            if not self.is_broken:  # or else it is kept for `cancel`
                operation, self.operation = self.operation, None
                with suppress(MetaQaError):
                    self._call("CloseOperation", operation)  # which also stops it

    def _answer(self) -> Answer:
        columns = self._call("GetResultSetMetadata", self.operation).schema.columns
        readers = [READERS.get(column.typeDesc.types[0].primitiveEntry.type) for column in columns]
        answer = Answer([column.columnName for column in columns], [])
        while True:
            page = self._call("FetchResults", self.operation, ttypes.TFetchOrientation.FETCH_NEXT, 10_000).results
            if not (rows := [*zip(*map(_values, page.columns or (), readers), strict=True)]):
                return answer
            answer.rows.extend(rows)


def _values(column: Any, read: Callable[[str], Any] | None) -> Sequence[Any]:
    def value(position: int, sent: Any) -> Any:
        if nulls[position // 8] >> position % 8 & 1:
            return None
        try:
            return read(sent) if read else sent
        except ValueError:  # a time that is outside Python's years stays text
            return sent

    own = next(each for each in vars(column).values() if each is not None)
    nulls = own.nulls.ljust(len(own.values) // 8 + 1, b"\0")
    return [value(*each) for each in enumerate(own.values)]
