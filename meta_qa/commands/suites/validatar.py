"""validatar's files: named queries, and tests whose asserts compare their results."""

from __future__ import annotations

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from meta_qa.commands.suites.asserts import Assert, AssertNode, parse
from meta_qa.commands.suites.evaluation import evaluate, positions_of
from meta_qa.commands.suites.parameters import Parameters, in_code
from meta_qa.commands.suites.queries import QueryResults, SuiteQuery, pending_result
from meta_qa.commands.suites.sections import Section
from meta_qa.errors import MetaQaError, Mistake, did_you_mean
from meta_qa.results import WORST_FIRST, Result, Status
from meta_qa.text.wording import counted, listed


@dataclass(frozen=True)
class AssertsTest:
    """A test made of asserts, all of which must hold."""

    result: Result  # until it is judged
    description: str
    asserts: list[str]
    warn_only: bool
    parameters: Parameters
    own: list[SuiteQuery]
    all_queries: list[SuiteQuery]  # as in validatar, a test may use the queries of the run's other files
    recipients: tuple[str, ...] = ()

    def queries(self) -> list[SuiteQuery]:
        found: list[SuiteQuery] = []
        for text in self.asserts:
            with suppress(Mistake):  # judging reports it
                found += self._read(text)[1].values()
        return found

    def judge(self, queries: QueryResults, samples: int) -> Result:
        if not self.asserts:
            return self.result._replace(message="the test has no asserts. Add one, as in: - A.total == B.total")
        verdicts = [self._verdict(text, queries, samples) for text in self.asserts]
        verdicts.sort(key=lambda verdict: WORST_FIRST.index(verdict.status))
        worst = verdicts[0]
        notes = dict.fromkeys(verdict.message for verdict in verdicts if verdict.message)
        is_clean = worst.status == "pass"
        message = "; ".join([f"{counted(len(verdicts), 'assert')} held", *notes]) if is_clean else "\n".join(notes)
        if worst.status == "error":
            return worst._replace(message=message)
        rows, failed = sum(each.rows or 0 for each in verdicts), sum(each.failed or 0 for each in verdicts)
        return worst._replace(rows=rows, failed=failed, message=message)

    def _read(self, text: str) -> tuple[Assert, dict[str, SuiteQuery]]:
        parsed = parse(in_code(text, self.parameters))
        return parsed, {name.text.partition(".")[0]: self._query(name) for name in parsed.names()}

    def _query(self, name: AssertNode) -> SuiteQuery:
        wanted, dot, _ = name.text.partition(".")
        if not dot:
            raise Mistake(f'"{wanted}" is not a column. Write QUERY.column, or put text in quotes.', name.spot)
        for queries in (self.own, self.all_queries):
            found = positions_of(wanted, (query.name for query in queries))
            if len(found) > 1:
                raise Mistake(f'{len(found)} queries are named "{wanted}". Rename one.', name.spot)
            if found:
                return queries[found[0]]
        raise Mistake(f'no query "{wanted}".{did_you_mean(wanted, (query.name for query in self.own))}', name.spot)

    def _verdict(self, text: str, queries: QueryResults, samples: int) -> Result:
        used: dict[str, SuiteQuery] = {}
        try:
            parsed, used = self._read(text)
            result_tables = {name: queries.result_table(query) for name, query in used.items()}
            found = evaluate(parsed, result_tables, queries.scratch, samples)
        except MetaQaError as error:
            return self.result._replace(message=str(error), sql=_sql(used, queries))
        # Reports show the asserts as written, so a message names one only where that tells more.
        written = " ".join(parsed.claim.spot.text.split())
        which = "" if written == self.result.expression else f"{written}: "
        result = self.result._replace(rows=found.rows, failed=found.failed, message="")
        unjoined = _without_partner(found.unjoined)
        if not found.rows:
            return result._replace(status="empty", message=f"{which}no rows to judge{unjoined and ': '}{unjoined}")
        if not found.failed:
            return result._replace(status="pass", message=unjoined and which + unjoined)
        status: Status = "warn" if self.warn_only else "fail"
        extent = f" for {found.failed:,} of {counted(found.rows, 'row')}" if found.rows > 1 else ""
        message = f"{which}does not hold{extent}" + (f" ({self.description})" if self.description else "")
        message += unjoined and f"; {unjoined}"
        return result._replace(status=status, message=message, sql=_sql(used, queries), samples=found.samples)


def _without_partner(unjoined: Mapping[str, int]) -> str:
    if not unjoined:
        return ""
    rows = listed(f"{counted(count, 'row')} of {query}" for query, count in unjoined.items())
    return f"{rows} with no partner {'was' if sum(unjoined.values()) == 1 else 'were'} not judged"


def _sql(used: dict[str, SuiteQuery], queries: QueryResults) -> str | None:
    return (
        ";\n".join(dict.fromkeys(queries.sent[query].text for query in used.values() if query in queries.sent)) or None
    )


def read(data: Any, path: Path, parameters: Parameters, all_queries: list[SuiteQuery]) -> list[AssertsTest]:
    """The file's tests. Its queries are added to `all_queries`."""
    file = Section(data, str(path), ("name", "description", "queries", "tests"))
    own = [
        _query(entry, f"{path}, query {number}", parameters, path.parent)
        for number, entry in enumerate(file.items("queries"), 1)
    ]
    all_queries += own
    if not own and not file.items("tests"):
        raise MetaQaError(f"{path} has no queries and no tests.")
    table, tests = file.text("name", path.stem), []
    for number, entry in enumerate(file.items("tests"), 1):
        test = Section(entry, f"{path}, test {number}", ("name", "description", "warnOnly", "asserts"))
        asserts, description = test.texts("asserts"), " ".join(test.text("description", "").split())
        expression = "; ".join(" ".join(text.split()) for text in asserts) or None
        result = pending_result(table, test.text("name", f"test {number}"), expression)
        tests.append(AssertsTest(result, description, asserts, test.flag("warnOnly"), parameters, own, all_queries))
    return tests


def _query(entry: Any, where: str, parameters: Parameters, folder: Path) -> SuiteQuery:
    query = Section(entry, where, ("name", "engine", "value", "metadata", "priority"))
    pairs = [Section(pair, f"{where}, metadata", ("key", "value")) for pair in query.items("metadata")]
    priority, engine = query.text("priority", ""), query.text("engine")
    if priority and not re.fullmatch(r"[-+]?[0-9]{1,10}", priority):
        raise MetaQaError(f'{where}: "priority" must be a whole number.')
    return SuiteQuery(
        query.text("name"),
        query.text("value", ""),
        parameters,
        "csv" if engine.lower() == "csv" else "rest" if engine.lower() == "rest" else "sql",
        engine,
        {pair.text("key"): pair.text("value", "") for pair in pairs},
        float(priority or "inf"),
        folder,
    )
