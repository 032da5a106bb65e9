"""Decides who is alerted and when, and what they are sent."""

from __future__ import annotations

import re
import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from meta_qa.errors import MetaQaError
from meta_qa.history.changes import Problem, RunScope, mark_changes
from meta_qa.history.delivery import Delivery, fits, require_plain_url, service_of
from meta_qa.history.tables import StateTable
from meta_qa.results import Run, check_id, iso_time

if TYPE_CHECKING:
    from apprise import NotifyBase

WHEN = ("change", "failure", "always")
_ROUTED = re.compile(r"(?:(?P<owner>[^:=]+)=)?\s*(?P<url>(?P<scheme>\w{1,32})://.*)", re.DOTALL)
_ADDRESS = re.compile(r"[\w.+'-]+@[\w.-]+", re.ASCII)


class LastAlert(NamedTuple):
    audience: str  # a destination's key
    run: int  # the number of the last run whose news it was sent


ALERTS = StateTable("meta_qa_alerts", LastAlert, ("audience",), run="integer")


class Destination(NamedTuple):
    """One value of --notify."""

    service: NotifyBase
    name: str  # for messages. Any part of a URL but its scheme may be a secret
    key: str  # for the store
    owner: str | None = None

    def wants(self, owners: str | None) -> bool:
        return self.owner is None or self.owner in map(_owner_key, (owners or "").split(","))


class RunView(NamedTuple):
    """A run as one destination sees it: with only its owner's results, and compared with what it was last told."""

    run: Run
    has_changed: bool
    is_all_clear: bool  # False if a failure is no longer reported, and yet has not passed


class Alerts:
    """One command's alerts. Flags that cannot work are refused here, before the run spends anything."""

    def __init__(self, notify: Sequence[str], when: str, docs_url: str | None, html: bool, heading: str) -> None:
        if when not in WHEN:
            raise MetaQaError(f'notify_on is change, failure or always, not "{when}".')
        if docs_url and not re.fullmatch(r"https?://[^\s<>@?#]+", docs_url):
            raise MetaQaError("--docs-url is the docs' folder on the web, such as https://docs.example.com/shop.")
        self.when, self.docs_url, self.html, self.heading = when, docs_url, html, heading
        self.destinations: list[Destination] = []
        seen = Counter[str]()
        for text, flag in _with_flags(notify):
            found = _destination(text, flag)
            seen[found.key] += 1  # with their secrets left out, two URLs may look the same
            self.destinations.append(found._replace(key=check_id(found.key, seen[found.key])))

    def send(self, destination: Destination, view: RunView, failed_steps: Sequence[str]) -> None:
        """Send the run's message if it is due. `failed_steps` are the steps after the checks that failed."""
        from meta_qa.reports.alert import message

        run, has_changed, is_all_clear = view
        if failed_steps or {"change": has_changed, "failure": run.exit_code != 0, "always": True}[self.when]:
            is_healthy = is_all_clear and not run.summary["warn"]
            kind = "failure" if run.exit_code or failed_steps else "success" if is_healthy else "warning"
            is_short = partial(fits, destination.service)
            title, body = message(run, self.heading, self.docs_url, self.html, failed_steps, is_short)
            Delivery(destination.service, destination.name, title, body, kind).wait()


def view_for(
    destination: Destination, run: Run, problems: dict[str, Problem], scope: RunScope, has_history: bool
) -> RunView:
    """The run as a destination sees it. `problems` are those that it knows of, and are brought up to date."""
    for result in run.results:
        if not destination.wants(result.owner):
            problems.pop(result.id, None)
    run = replace(run, results=[result for result in run.results if destination.wants(result.owner)])
    run = replace(run, news=[*run.news, *_news_of_nothing_judged(run, problems, scope)])
    marked, is_all_clear = mark_changes(run, problems, scope)
    has_changed = bool(marked.news) or any(result.change in ("new", "fixed") for result in marked.results)
    if has_history:  # a failure dates from when it broke, even if this destination hears of it later
        pairs = zip(marked.results, run.results, strict=True)
        run = replace(marked, results=[r._replace(since=reported.since or r.since) for r, reported in pairs])
    return RunView(run, has_changed, is_all_clear)


def _news_of_nothing_judged(run: Run, problems: dict[str, Problem], scope: RunScope) -> list[str]:
    """News for when every check becomes empty, or stops being so. Such a run is red although no result is broken."""
    name = check_id("nothing judged", scope.selection)
    if run.judged_nothing and name not in problems:
        problems[name] = Problem(name, "", "nothing judged", None, "empty", None, iso_time(run.now), scope.terms)
        return ["No check judged anything, so nothing shows that the data is healthy."]
    if run.results and not run.judged_nothing and name in problems:
        del problems[name]
        return ["Checks have rows to judge again."]
    return []


def could_not_run(notify: Sequence[str], heading: str, cause: str) -> list[str]:
    """Alert every destination, whatever it owns, that a command could not run. Gives a line for each that failed."""
    unsent, deliveries = [], []
    for text, flag in _with_flags(notify):
        from meta_qa.reports.alert import no_run

        try:
            service, name, *_ = _destination(text, flag)
            title, body = no_run(heading, cause, partial(fits, service))
            deliveries.append(Delivery(service, name, title, body, "failure"))
        except MetaQaError as error:
            if str(error) != cause:
                unsent.append(str(error))
    stopping = isinstance(sys.exception(), KeyboardInterrupt)  # callers are handling what ended the run
    for delivery in deliveries:
        try:
            delivery.wait(stopping)
        except MetaQaError as error:
            unsent.append(str(error))
    return unsent


def mail(server: str | None, recipients: Sequence[str], title: str, body: str) -> None:
    """Send plain text to these people and no others, through the server in a mailto URL."""
    if not server or not re.match(r"mailtos?://", server):
        raise MetaQaError("to send e-mail, give --mail-server a URL such as mailtos://user:password@smtp.example.com.")
    if not recipients:
        raise MetaQaError("the e-mail has no recipient.")
    for recipient in recipients:
        if not _ADDRESS.fullmatch(recipient):
            raise MetaQaError(f"{recipient!r} is not an e-mail address.")
    require_plain_url(server, "--mail-server")
    from apprise.plugins.email import NotifyEmail

    email: Any = NotifyEmail
    settings = email.parse_url(server)
    service = settings and service_of(settings | {"targets": list(recipients), "cc": [], "bcc": []})
    if not service:
        raise MetaQaError("--mail-server cannot be read. Write it as mailtos://user:password@host?from=address.")
    Delivery(service, "--mail-server", " ".join(title.split()), body, "info").wait()


def _with_flags(notify: Sequence[str]) -> list[tuple[str, str]]:
    """Each distinct URL, with the name by which messages refer to its flag."""
    texts = dict.fromkeys(notify)
    return [(text, f"--notify number {at}" if len(texts) > 1 else "--notify") for at, text in enumerate(texts, 1)]


def _owner_key(owner: str) -> str:
    return owner.strip().removeprefix("@").casefold()


def _destination(text: str, flag: str) -> Destination:
    parts = _ROUTED.fullmatch(text.strip())
    if parts:
        require_plain_url(parts["url"], flag)
    service = parts and service_of(parts["url"])
    if not parts or not service:
        raise MetaQaError(f"{flag} is not a URL that apprise knows. Write it as [OWNER=]slack://..., or mailto://...")
    owner = parts["owner"] and _owner_key(parts["owner"])
    name = f"{flag} ({parts['scheme']}://{f', for {owner}' if owner else ''})"
    masked = service.url(privacy=True)  # type: ignore[no-untyped-call]
    return Destination(service, name, f"{owner} {masked}", owner)
