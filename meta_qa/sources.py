"""What SOURCE means: a URL as SQLAlchemy users write it, a path, or a name from the settings."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from urllib.parse import parse_qsl, unquote

from meta_qa.config.outputs import PathName
from meta_qa.config.settings import Settings
from meta_qa.engines import BUCKETS, FILES, built_in, by_scheme, engine_of
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.text.redaction import MASK, masked, misplaced_option

# A password may hold any character unescaped, so the login ends at the last "@" before the host.
_URL = re.compile(
    r"""(?P<engine>[A-Za-z][\w.-]*)(?:\+(?P<driver>[\w-]+))?://
        (?:(?P<user>[^:/?]*)(?::(?!\d+/[^@]*\?)(?P<password>.*?))?@(?=[^@?]*(?:\?|$)))?
        (?P<address>[^/?@]*)(?:/(?P<database>[^?]*))?(?:\?(?P<query>.*))?""",
    re.VERBOSE | re.DOTALL,
)
_ADDRESS = re.compile(r"(?:\[(?P<ipv6>[^]]+)\]|(?P<host>[^:]*))(?::(?P<port>\d{1,5})?)?")
_LOGIN_OPTION = re.compile(r"(?i)(?:^|&)(?:user|username|uid|password|pwd)=[^&]*")  # as in ?user=qa@server
_SECRET_OPTION = re.compile("pass|pwd|secret|token|key", re.IGNORECASE)


@dataclass(frozen=True)
class Source:
    engine: str  # the scheme, in lower case and without its +driver
    host: str = ""
    port: int | None = None
    database: str = ""  # or a file's path, or a dataset
    user: str = ""
    password: str = field(default="", repr=False)
    options: Mapping[str, str] = field(default_factory=dict, repr=False)
    driver: str = ""

    def __str__(self) -> str:
        """The URL, without its password or its options, which may hold one."""
        host = f"[{self.host}]" if ":" in self.host else self.host
        address = f"{self.user}{'@' * bool(self.user)}{host}{f':{self.port}' if self.port else ''}"
        return f"{self.engine}://{address}{'/' * bool(self.database)}{self.database}"

    def without_secrets(self, message: str) -> str:
        """A message about this source, without any password or token that it repeats."""
        secrets = [self.password]
        for name, value in self.options.items():
            if len(secrets) > 1:  # what follows a secret option may be the rest of its value, cut off at an "&"
                hidden = f"{MASK} (it follows a secret, in which an & is written %26)"
                message = re.sub(rf"""(["']){re.escape(name)}\1""", hidden, message)
            if _SECRET_OPTION.search(name):
                secrets.append(value)
        return masked(message, secrets)


def resolve(text: PathName | Source, settings: Settings | None = None) -> Source:
    if isinstance(text, Source):
        return text
    text = os.fspath(text).strip()
    if "://" in text:
        return _parsed(text)
    settings = settings or Settings.load()
    if text in settings.sources:
        url = settings.expand(settings.sources[text]).strip()
        if "://" not in url:
            return _local(url, settings.resolve_path(url))
        source = _parsed(url)
        is_file = not source.host and (engine := by_scheme(source.engine)) and engine.is_file
        return replace(source, database=settings.resolve_path(source.database)) if is_file else source
    path = os.path.expanduser(text)
    if not os.path.exists(path) and not re.search(r"[./\\@=?]", text):
        hint = did_you_mean(text, settings.sources)
        raise MetaQaError(f'"{text}" is not a URL, a file, or a name under [sources] in {settings.path}.{hint}')
    return _local(text, path)


def resolve_all(names: Sequence[PathName | Source], settings: Settings | None = None) -> dict[str, Source]:
    """The sources by label: the name in the settings, or else the file's or database's. If two clash, the address.

    A single source has the empty label.
    """
    if len(names) == 1:
        return {"": resolve(names[0], settings)}
    settings = settings or Settings.load()
    sources = [resolve(name, settings) for name in names]
    for source in sources:
        engine_of(source)  # a webhook's URL without its flag is refused before its secret becomes a label
    places = [str(each) if each.host else os.path.realpath(each.database) for each in sources]
    if twice := [source for source, place in zip(sources, places, strict=True) if places.count(place) > 1]:
        raise MetaQaError(f"{twice[0]} is given twice. Keep one.")
    short = [
        name if isinstance(name, str) and name in settings.sources else Path(source.database).stem or source.host
        for name, source in zip(names, sources, strict=True)
    ]
    return {
        label if label and short.count(label) == 1 else str(source).partition("://")[2].lstrip("/"): source
        for label, source in zip(short, sources, strict=True)
    }


def _local(typed: str, path: str) -> Source:
    """A file or a folder on this machine, which may have settings after a "?"."""
    if not os.path.exists(path):
        file, _, query = path.rpartition("?")
        if os.path.exists(file):
            return replace(_at_path(file), options=_settings(file, query))
        if re.search(r"[@=]|:/", typed):  # a mistyped URL may hold a password, so it must not be repeated as a path
            raise MetaQaError("the source is not a URL, a file or a name. Write it as postgresql://user@host/database.")
    return _at_path(path)


def _settings(path: str, query: str) -> dict[str, str]:
    """A file's settings are not percent-encoded, as a date's format is full of "%"."""
    pairs = [each.partition("=")[::2] for each in query.split("&") if each]
    if len(dict(pairs)) < len(set(pairs)):
        raise MetaQaError(f'a setting after "{path}?" is given twice, with different values. Keep one.')
    return dict(pairs)


def _in_bucket(scheme: str, rest: str) -> Source:
    """A key is written as it is, as the clouds' own tools take it."""
    path, _, query = rest.partition("?")
    bucket, _, key = path.partition("/")
    if not re.fullmatch(r"[\w.-]+", bucket):
        raise MetaQaError(f"write the source as {scheme}://bucket/path, with its credentials in the environment.")
    if advice := misplaced_option(f"{scheme}://{rest}"):
        raise MetaQaError(f"the source's URL is mistyped: {advice}.")
    return Source(scheme, bucket, database=key.rstrip("/"), options=_settings(f"{scheme}://{path}", query))


def _at_path(path: str) -> Source:
    """A database file is known by its first bytes, as its name may end in anything."""
    with suppress(OSError, ValueError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                start = file.read(64)
            for engine in built_in():
                if engine.signature and start.startswith(engine.signature):
                    return Source(engine.schemes[0], database=path)
    return Source(FILES, database=path)


def _parsed(url: str) -> Source:
    scheme, _, rest = url.partition("://")
    if scheme.lower() in BUCKETS:
        return _in_bucket(scheme.lower(), rest)
    parts = _URL.fullmatch(url)
    address = parts and _ADDRESS.fullmatch(parts["address"])
    if not parts or not address:
        raise MetaQaError("the source's URL cannot be read. Write it as engine://user:password@host:port/database.")
    if advice := _typing_advice(parts, has_port=bool(address["port"])):
        raise MetaQaError(f"the source's URL is mistyped: {advice}.")
    engine, database = parts["engine"].lower(), parts["database"] or ""
    return Source(
        engine,
        unquote(address["ipv6"] or address["host"]),
        int(address["port"]) if address["port"] else None,
        unquote(database) if parts["address"] else database,
        unquote(parts["user"] or ""),
        unquote(parts["password"] or ""),
        dict(parse_qsl(parts["query"] or "")),
        parts["driver"] or "",
    )


def _typing_advice(parts: re.Match[str], has_port: bool) -> str:
    """How to correct a URL in which a password could be taken for a name, and so be shown. It never quotes the URL."""
    user, host, database, query = (parts[name] or "" for name in ("user", "address", "database", "query"))
    escape = "write the login as user:password@, and any other @ as %40"
    if advice := misplaced_option(parts.string):
        return advice
    if re.search(r"[;&=\s]", user) or ("@" in database and (host or re.match(r"/*[^/]{2,}:", database))):
        return escape
    # With a ":" before it, an "@" among the options may be the end of a password that holds a "?".
    if "@" in _LOGIN_OPTION.sub("", query) and (parts["password"] is not None or (has_port and not user)):
        return escape
    if re.search(r"[;&=#\s]", host) or (host and re.search(r"[;&#\s][\w-]+=", database)):
        return 'put "?" before its first option'
    options = [option for option in query.split("&") if option]
    if not all(re.match(r"[\w.%\[\]-]+=", option) for option in options):
        return "write each option as name=value, and any & in a value as %26"
    if re.search(r"\?[\w-]+=", query):
        return 'put "&" between its options'
    if len({option.partition("=")[0] for option in set(options)}) < len(set(options)):
        return "give each option once"
    return ""
