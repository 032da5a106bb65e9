"""The base of warehouses that are reached through connections, and the pool that lends each to one thread at a time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, nullcontext, suppress
from threading import Condition, Event, Thread
from typing import Any, Generic, TypeVar

from meta_qa.errors import Disconnected, MetaQaError, QueryError, TableError
from meta_qa.integrations.failures import first_line
from meta_qa.sources import Source
from meta_qa.warehouse import Access, Answer, Warehouse

C = TypeVar("C")
BOOLEANS = dict.fromkeys(("true", "t", "yes", "y", "on", "1"), True)
BOOLEANS |= dict.fromkeys(("false", "f", "no", "n", "off", "0"), False)


def timed_out(seconds: float) -> TableError:
    return TableError(
        f"the query was cancelled after {seconds:g} s. Raise --timeout, or give it fewer rows (by @window or @where)."
    )


def typed_option(name: str, text: str, kind: type) -> Any:
    """A URL's option as the type that a driver takes. To a driver, the text "false" would be true."""
    try:
        return BOOLEANS[text.strip().lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        expected = {bool: "true or false", int: "a whole number"}.get(kind, "a number")
        raise MetaQaError(f'the option "{name}" is {expected}.') from None


class PooledWarehouse(Warehouse, Generic[C]):
    """A warehouse that runs its queries on a pool of connections. The defaults suit a DB-API driver."""

    def __init__(self, source: Source, access: Access) -> None:
        self.source, self.access, self.name = source, access, str(source)
        self.cursors: dict[C, Any] = {}  # the latest of each connection
        self.connections = Connections(self._log_in, self.interrupt, self.disconnect, self.is_broken)
        try:
            with self.connections.one() as connection:  # a failed login is the command's error, and not each check's
                self.connected(connection)
        except BaseException:
            self.connections.close()
            raise

    # What an engine supplies

    def connect(self) -> C:
        """A new connection, which is read-only and in UTC where the engine allows that."""
        raise NotImplementedError

    def connected(self, connection: C) -> None:
        """Learn what depends on the server, from the first connection."""

    def driver(self, connection: C) -> Any:
        """The DB-API connection inside one of the pool's."""
        return connection

    def interrupt(self, connection: C) -> None:
        """Stop the connection's query, from another thread."""
        cursor: Any = self.cursors.get(connection)
        (cursor if hasattr(cursor, "cancel") else self.driver(connection)).cancel()

    def disconnect(self, connection: Any) -> None:
        connection.close()

    def is_broken(self, connection: C) -> bool:
        """Whether the connection has to be closed rather than used again."""
        return False

    def answer(self, connection: C, statement: str) -> Answer:
        """Run one statement. The driver's errors are left as they are."""
        with closing(self.driver(connection).cursor()) as cursor:
            self.cursors[connection] = cursor
            cursor.execute(statement)
            if not cursor.description:
                return Answer([], [])
            return Answer([column[0] for column in cursor.description], [tuple(row) for row in cursor.fetchall()])

    def query_error(self, error: Exception) -> QueryError:
        """A driver's error as ours. By default its message is left out, since it may quote a row."""
        return QueryError(f"{self.source.engine} refused the query ({type(error).__name__}). Run its SQL to see why.")

    def cause(self, error: Exception) -> str:
        """The first line of a driver's message, with no secret in it."""
        return first_line(self.source.without_secrets(str(error))) or type(error).__name__

    # What all engines share

    def fetch(self, query: str) -> Answer:
        from meta_qa.sql.queries import starts_as_query

        # This keeps a query from lifting the session's read-only setting, and is the first defence where there is none.
        if not starts_as_query(query):
            raise QueryError("the source is read-only here, so a statement must start with SELECT or WITH.")
        return self.ask(query)

    def ask(self, statement: str) -> Answer:
        """Run a statement of our own, such as EXPLAIN."""
        with self.transaction() as connection:
            return self.answer(connection, statement)

    def description(self, query: str) -> Sequence[Any]:
        """What the driver says of a query's columns."""
        with self.transaction() as connection, closing(self.driver(connection).cursor()) as cursor:
            cursor.execute(f"{query} WHERE 1 = 0")
            return list(cursor.description)

    @contextmanager
    def transaction(self) -> Iterator[C]:
        """A connection under the time-out, on which a driver's error becomes ours."""
        with self.connections.one(self.access.timeout) as connection:
            try:
                yield connection
            except MetaQaError:
                raise
            except Exception as error:  # drivers share no class of errors
                raise self.query_error(error) from None

    def login_error(self, error: Exception) -> MetaQaError:
        return MetaQaError(f"cannot connect to {self.name}: {self.cause(error)}")

    def _log_in(self) -> C:
        try:
            return self.connect()
        except MetaQaError:
            raise
        except Exception as error:
            raise self.login_error(error) from None

    def cancel(self) -> None:
        self.connections.cancel()

    def close(self) -> None:
        self.connections.close()


class Connections(Generic[C]):
    """Opens each connection when it is first needed. If the server refuses more, threads wait for those it granted."""

    def __init__(
        self,
        open: Callable[[], C],
        interrupt: Callable[[C], None],
        close: Callable[[C], None],
        is_broken: Callable[[C], bool] = lambda _: False,
    ) -> None:
        self._open, self._interrupt, self._close, self._is_broken = open, interrupt, close, is_broken
        self._idle: list[C] = []
        self._busy: list[C] = []
        self._opening = 0
        self._refusal = ""  # the server's reason for refusing another connection
        self._cancelled = False
        self._changed = Condition()

    @contextmanager
    def one(self, timeout: float | None = None) -> Iterator[C]:
        """Lend a connection. Its query is interrupted after `timeout` seconds, and by Ctrl-C on this thread."""
        connection = self._take()
        try:
            with nullcontext() if timeout is None else self._time_limit(connection, timeout):
                yield connection
        except KeyboardInterrupt:
            self._stop(connection)
            raise
        finally:
            self._give_back(connection)

    def cancel(self) -> None:
        with self._changed:
            self._cancelled, busy = True, list(self._busy)
            self._changed.notify_all()
        for connection in busy:
            self._stop(connection)

    def close(self) -> None:
        while self._idle:
            with suppress(Exception):  # the work is done, whatever became of the connection since
                self._close(self._idle.pop())

    def _take(self) -> C:
        with self._changed:
            self._changed.wait_for(
                lambda: self._cancelled or self._idle or not self._refusal or not (self._busy or self._opening)
            )
            if self._cancelled:
                raise Disconnected("the run was interrupted.")
            if self._idle:
                self._busy.append(self._idle.pop())
                return self._busy[-1]
            if self._refusal:
                raise Disconnected(self._refusal)
            self._opening += 1
        opened = []
        try:
            opened.append(self._open())
        except MetaQaError as error:
            self._refusal = str(error)
        finally:
            with self._changed:
                self._opening -= 1
                self._busy += opened
                self._changed.notify_all()
        return opened[0] if opened else self._take()

    def _give_back(self, connection: C) -> None:
        with self._changed:
            self._busy.remove(connection)
            if self._is_broken(connection):
                self._refusal = ""  # the server may now grant another
                with suppress(Exception):
                    self._close(connection)
            else:
                self._idle.append(connection)
            self._changed.notify_all()

    def _stop(self, connection: C) -> None:
        with suppress(Exception):  # the query may just have ended, or the server may be gone
            self._interrupt(connection)

    @contextmanager
    def _time_limit(self, connection: C, seconds: float) -> Iterator[None]:
        done, expired = Event(), Event()

        def watch() -> None:
            while not done.wait(0.2 if expired.is_set() else seconds):
                expired.set()
                self._stop(connection)

        watcher = Thread(target=watch, daemon=True)
        watcher.start()
        try:
            yield
        except Exception:
            if expired.is_set():
                raise timed_out(seconds) from None
            raise
        finally:
            done.set()
            watcher.join()
