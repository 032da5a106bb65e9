"""The one YAML reader and writer: keys stay text, `no` and `007` stay text too, and size is bounded."""

from __future__ import annotations

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import yaml

from meta_qa.config.files import read_text, spacing_advice
from meta_qa.config.outputs import PathName
from meta_qa.errors import MetaQaError

MAX_DEPTH = 64
MAX_ALIASED = 10_000_000  # characters that aliases may add to a document, with ten for each value

_TOO_DEEP = f"more than {MAX_DEPTH} levels of nesting. Flatten the file."
_TAG = "tag:yaml.org,2002:"
_TAGS = {None, *(_TAG + name for name in ("str", "int", "float", "bool", "null", "seq", "map", "python/tuple"))}
_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "True": True, "TRUE": True, "false": False, "False": False, "FALSE": False}
# With a leading zero it is a code such as a postcode, and stays text.
_NUMBER = re.compile(r"[-+]?(?:(?:0|[1-9]\d{0,99})(?:\.\d*+)?|\.\d++)(?:[eE][-+]?\d++)?", re.ASCII)
_LOST_CHECKS = re.compile(r"[ \t]+#.*@(?:assert|warn|where|window|ignore|time_column)\s*=", re.IGNORECASE)
_ODD_CHARACTERS = re.compile("[\n\r\x85\u2028\u2029]")
_MERGE = object()  # the key "<<"


def load(path: PathName, *, as_text: bool = False) -> Any:
    return loads(read_text(path), str(path), as_text=as_text)


def loads(text: str, name: str = "YAML", *, as_text: bool = False) -> Any:
    """The one document in a text. With `as_text`, each scalar is text as typed, or None where nothing is."""
    text = text.removeprefix("\ufeff")
    try:
        return _ValueBuilder(text, name, as_text).document()
    except yaml.MarkedYAMLError as error:
        raise _syntax_error(error, text, name) from None
    except (yaml.YAMLError, UnicodeError) as error:
        odd = yaml.reader.Reader.NON_PRINTABLE.search(text)
        line = text.count("\n", 0, odd.start() if odd else 0) + 1
        cause = f"YAML cannot hold the character U+{ord(odd[0]):04X}" if odd else str(error).splitlines()[0]
        raise MetaQaError(f"{name}, line {line}: {cause}. Remove it, and save the file as UTF-8.") from None


def dumps(data: Any) -> str:
    """Block YAML in the data's own order, which this reader and YAML 1.1 readers understand alike."""
    return yaml.dump(data, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=120)


def quoted(text: str) -> str:
    """Any text as one double-quoted scalar on one line."""
    return yaml.dump(text, Dumper=_Dumper, default_style='"', allow_unicode=True, width=2**30).rstrip("\n")


class _Dumper(yaml.CSafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        needs_quotes = _NUMBER.fullmatch(text) or _ODD_CHARACTERS.search(text)
        return self.represent_scalar(_TAG + "str", text, style='"' if needs_quotes else None)


_Dumper.add_representer(str, _Dumper.represent_text)


class _Value(NamedTuple):
    """A value that has been read. Its size and its levels of nesting count aliases as if they were written out."""

    value: Any
    size: int
    levels: int


class _ValueBuilder:
    """Builds values straight from libyaml's events, as its own composer has no limit and overflows the C stack."""

    def __init__(self, text: str, name: str, as_text: bool) -> None:
        self.text, self.name, self.as_text = text, name, as_text
        self.events: Iterator[Any] = yaml.parse(text, Loader=yaml.CSafeLoader)
        self.anchors: dict[str, _Value] = {}
        self.aliased = 0

    def document(self) -> Any:
        documents: list[Any] = []
        for event in self.events:
            if isinstance(event, yaml.NodeEvent):
                if documents and getattr(event, "value", None) != "":
                    raise self._error(event, 'a second document. Remove the "---" before it, or split the file.')
                documents.append(self._read(event, 0).value)
        return documents[0] if documents else None

    def _error(self, event: Any, reason: str) -> MetaQaError:
        return MetaQaError(f"{self.name}, line {event.start_mark.line + 1}: {reason}")

    def _read(self, event: Any, depth: int, is_key: bool = False) -> _Value:
        """The value that starts with this event, inside `depth` lists and mappings."""
        if isinstance(event, yaml.AliasEvent):
            return self._alias(event, depth)
        if event.tag not in _TAGS:
            tag = event.tag.replace(_TAG, "!!")
            raise self._error(event, f'the tag "{tag}" is not supported. If it is text, put the value in quotes.')
        found = self._scalar(event, is_key) if isinstance(event, yaml.ScalarEvent) else self._collection(event, depth)
        if event.anchor and found.value is not _MERGE:
            self.anchors[event.anchor] = found
        return found

    def _scalar(self, event: Any, is_key: bool) -> _Value:
        value, is_plain = event.value, not event.style and event.tag != _TAG + "str"
        if is_plain and is_key:
            value = _MERGE if value == "<<" else value
        elif is_plain:
            if _LOST_CHECKS.match(self.text, event.end_mark.index):
                raise self._error(event, '" #" starts a comment, which cuts off parameters. Put the value in quotes.')
            value = (value or None) if self.as_text else _resolved(value)
        return _Value(value, 10 + len(event.value), 0)

    def _alias(self, event: Any, depth: int) -> _Value:
        if (found := self.anchors.get(event.anchor)) is None:
            reason = f'no anchor "&{event.anchor}" ends before this alias. If it is text, put the value in quotes.'
            raise self._error(event, reason)
        self.aliased += found.size
        if self.aliased > MAX_ALIASED:
            raise self._error(event, f"aliases expand to more than {MAX_ALIASED:,} characters. Use fewer of them.")
        if depth + found.levels > MAX_DEPTH:
            raise self._error(event, _TOO_DEEP)
        return found

    def _collection(self, start: Any, depth: int) -> _Value:
        if depth >= MAX_DEPTH:
            raise self._error(start, _TOO_DEEP)
        is_mapping, size, levels = isinstance(start, yaml.MappingStartEvent), 10, 0
        items: list[tuple[Any, Any]] = []  # each with its event; a mapping has keys and values by turns
        while not isinstance(event := next(self.events), yaml.CollectionEndEvent):
            item = self._read(event, depth + 1, is_key=is_mapping and len(items) % 2 == 0)
            items.append((item.value, event))
            size, levels = size + item.size, max(levels, item.levels)
        return _Value(self._mapping(items) if is_mapping else [value for value, _ in items], size, levels + 1)

    def _mapping(self, items: list[tuple[Any, Any]]) -> dict[str, Any]:
        own: dict[str, Any] = {}
        merged: dict[str, Any] = {}
        for (key, event), (value, _) in zip(items[::2], items[1::2], strict=True):
            if key is _MERGE:
                for source in value if isinstance(value, list) else [value]:
                    if not isinstance(source, dict):
                        raise self._error(event, '"<<" takes a mapping, or a list of mappings.')
                    merged |= {name: item for name, item in source.items() if name not in merged}
            elif not isinstance(key, str):
                raise self._error(event, 'a key must be text. Put a value that starts with "{{" in quotes.')
            elif key in own:
                raise self._error(event, f'the key "{key}" is repeated. Keep one, or join the two.')
            else:
                own[key] = value
        return merged | own


def _resolved(plain: str) -> Any:
    if plain in _NULLS:
        return None
    if _NUMBER.fullmatch(plain) and math.isfinite(float(plain)):
        return int(plain) if plain.lstrip("+-").isdigit() else float(plain)
    return _BOOLEANS.get(plain, plain)


def _syntax_error(error: yaml.MarkedYAMLError, text: str, name: str) -> MetaQaError:
    problem = error.problem or "bad syntax"
    runs_on = "end of stream" in problem or "expected ':'" in problem
    mark = (error.context_mark if runs_on else None) or error.problem_mark
    line, found = (mark.line + 1, text[mark.index : mark.index + 1]) if mark else (1, "")
    if "nesting depth" in problem:  # libyaml reads ahead, and may meet its own limit first
        return MetaQaError(f"{name}, line {line}: {_TOO_DEEP}")
    if "mapping values" in problem and re.search(r":[^\S\0-\x7f]", text.splitlines()[max(line - 2, 0)]):
        line = max(line - 1, 1)  # with an odd space after its key, the line before ran on into this one
    if found in ("@", "`", "%"):
        advice = f'A value that starts with "{found}" needs quotes.'
    elif mark and re.match(r"\s*(- |\S+: )\s*!", text[mark.index - mark.column : mark.index + 1]):
        advice = 'A value that starts with "!" needs quotes.'
    elif found == "\t" or "tab character" in problem:
        advice = "Indent with spaces, not tabs."
    elif "escape" in problem or "hexdecimal" in problem:
        advice = "Inside double quotes write each backslash twice, or use single quotes."
    elif "end of stream" in problem:
        advice = "Close the quote."
    else:
        advice = 'Check the indentation, brackets and quotes; a value that holds ": " needs quotes.'
    return MetaQaError(f"{name}, line {line}: {problem}.{spacing_advice(text, line) or f' {advice}'}")
