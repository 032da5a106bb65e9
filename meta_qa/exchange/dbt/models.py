"""What a property file and a manifest say alike of a model: its descriptions, columns and constraints, and its name."""

from __future__ import annotations

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from meta_qa.exchange.dbt.jinja import UNKNOWN
from meta_qa.exchange.dbt.rules import Model, import_constraint
from meta_qa.exchange.documents import Node, mappings
from meta_qa.exchange.drafts import Draft, Inexact, as_prose
from meta_qa.language.annotation_files import Gap
from meta_qa.language.parser import read

_REFERENCE = re.compile(r"\s*(?:\{\{\s*)?(ref|source)\s*\(([^()]*)\)\s*(?:\}\}\s*)?")
_ARGUMENT = re.compile(r"""\s*(?:['"](?P<name>[^'"]+)['"]|(?:v|version)\s*=\s*['"]?(?P<version>[\w.]+)['"]?)\s*""")
_PART = r"""(?:[\w$-]+|"[^".]+"|`[^`]+`)"""
_MEANT_AS_ANNOTATION = re.compile(r"@\w+\s*=|\b(?:assert|warn)\s*=", re.IGNORECASE)


class Location(NamedTuple):
    """Where the user says that the tables are, in place of what dbt's files say."""

    database: str | None = None  # of every table; empty for a source that has no databases
    schema: str | None = None  # of the models

    def table(self, database: object, schema: object, name: str) -> str:
        """A table's name, with as many of its three parts as are known."""
        database = database if self.database is None else self.database
        return ".".join(str(part) for part in (schema and database, schema, name) if part)


@dataclass
class Tables:
    """The table that each ref() and source() stands for."""

    refs: dict[str, str | None] = field(default_factory=dict)  # None where it has no table that we can name
    sources: dict[tuple[str, str], str | None] = field(default_factory=dict)
    relations: dict[str, str] = field(default_factory=dict)  # by the name in SQL, which `dbt compile` puts in a key

    def find(self, reference: str) -> str:
        if reference in self.relations:
            return self.relations[reference]
        if re.fullmatch(rf"{_PART}(?:\.{_PART}){{0,2}}", reference):
            return re.sub('["`]', "", reference)
        call = _REFERENCE.fullmatch(reference)
        arguments = [_ARGUMENT.fullmatch(each) for each in call[2].split(",")] if call else []
        names = [each["name"] for each in arguments if each and each["name"]]
        if not call or not all(arguments) or len(names) not in ((2,) if call[1] == "source" else (1, 2)):
            raise Inexact(f"{reference} is not a plain ref() or source().")
        if call[1] == "source":
            found = self.sources.get((names[0], names[1]), ".".join(names))
        else:
            name = names[-1] + "".join(f"_v{each['version']}" for each in arguments if each and each["version"])
            found = self.refs.get(f"{names[0]}.{name}", self.refs.get(name, name))
        if found is None:
            raise Inexact(f"the table of {reference} is not known: it is ephemeral, or only dbt can name it.")
        return found


def start_model(
    draft: Draft,
    node: Node,
    columns: Mapping[str, Node],
    engine: str | None,
    tables: Tables,
    render: Callable[[str], str],
) -> Model:
    """Put a model's descriptions and constraints in its draft, ready for its tests."""
    data_types = {name: str(column.get("data_type") or "") for name, column in columns.items()}
    model = Model(draft, engine, tables.find, data_types)
    parts: dict[str | None, Node] = {None: node, **columns}  # type: ignore[dict-item]
    for name, part in parts.items():
        target = draft.at(name)
        target.description = _description(draft, name, render(str(part.get("description") or ""))) or target.description
    for name, part in parts.items():
        for constraint in mappings(part.get("constraints"), f"the constraints of {node.get('name')}"):
            import_constraint(model, constraint, name)
    return model


def _description(draft: Draft, column: str | None, text: str) -> str:
    """Annotations in a description stay as they are, since persist_docs would put them in the catalog."""
    if UNKNOWN in text:
        mark = _MEANT_AS_ANNOTATION.search(text)
        in_annotations = bool(mark and UNKNOWN in text[mark.start() :])
        reason = "it holds Jinja, which only dbt can evaluate. A manifest has the finished text."
        draft.gaps.append(Gap(column, "description", reason, "error" if in_annotations else None))
        text = (text[: mark.start()].rstrip("; ") if mark and in_annotations else text).replace(UNKNOWN, "")
    text = text.strip()
    annotation = read(text)
    if annotation.mistake and _MEANT_AS_ANNOTATION.search(text):
        draft.gaps.append(Gap(column, "description", annotation.mistake.reason))
    return text if annotation.checks or annotation.params else as_prose(text)
