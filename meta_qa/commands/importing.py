"""Import dbt's tests and ODCS contracts as the entries of an annotations file."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from sqlglot.dialects import DIALECT_MODULE_NAMES

from meta_qa.config.files import read_text
from meta_qa.config.outputs import PathName
from meta_qa.engines import exchange_rules, sqlglot_name
from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.exchange import documents
from meta_qa.exchange.dbt.jinja import doc_blocks
from meta_qa.exchange.dbt.manifest import engine_of, read_manifest
from meta_qa.exchange.dbt.models import Location
from meta_qa.exchange.dbt.properties import read_properties
from meta_qa.exchange.dbt.typos import KINDS
from meta_qa.exchange.documents import Node
from meta_qa.exchange.drafts import Draft
from meta_qa.exchange.odcs.contract import Contract, contract_of
from meta_qa.exchange.odcs.reading import read_contract
from meta_qa.language import annotation_files
from meta_qa.language.annotation_files import Entry, Gap


class Translated(NamedTuple):
    """A file in the other format, and what it lacks: each gap with its table."""

    text: str
    gaps: list[tuple[str, Gap]]


def import_dbt(
    path: PathName, *, schema: str | None = None, database: str | None = None, engine: str | None = None
) -> Translated:
    """The annotations file for a schema.yml, a folder of them, or a manifest.json.

    `schema` is where the models are built, and `engine` is the warehouse whose SQL the tests are written in.
    `database` takes the place of each one that the files name. If it is empty, the tables are named without one.
    """
    return _translated(dbt_entries(Path(path), None, _chosen(engine), Location(database, schema)))


def import_odcs(path: PathName, *, schema: str | None = None, engine: str | None = None) -> Translated:
    """The annotations file for a contract. The arguments are as for `import_dbt`."""
    return _translated(contract_entries(contract_of(documents.load(path), str(path), schema), _chosen(engine)))


def foreign_entries(path: PathName, engine: str | None, dbt_schema: str | None = None) -> dict[str, Entry] | None:
    """The entries of a dbt or ODCS file, or None for a file that is neither."""
    document = None if Path(path).is_dir() else documents.load(path)
    if document and "kind" in document and "tables" not in document:
        entries = contract_entries(contract_of(document, str(path)), dialect_of(engine))
    elif document is None or ("tables" not in document and _is_dbt(document)):
        entries = dbt_entries(Path(path), document, dialect_of(engine), Location(schema=dbt_schema))
    else:
        return None
    if not entries:
        raise MetaQaError(f"{path} has no description and no rule for any table.")
    return {name: replace(entry, is_literal=True) for name, entry in entries.items()}


def dbt_entries(path: Path, document: Node | None, engine: str | None, location: Location) -> dict[str, Entry]:
    if (path / "dbt_project.yml").exists() or path.name == "dbt_project.yml":
        raise MetaQaError(
            f"{path} is a whole dbt project, whose settings only dbt can work out. "
            "Run `dbt compile`, and give target/manifest.json."
        )
    if path.is_dir():
        files = {str(each): documents.load(each) for each in sorted([*path.rglob("*.yml"), *path.rglob("*.yaml")])}
    else:
        files = {str(path): document or documents.load(path)}
    if not any(map(_is_dbt, files.values())):
        raise MetaQaError(f'{path} is not from dbt: it has no "models:", "sources:", "seeds:" or "snapshots:".')
    manifest = files.get(str(path), {})
    engine = engine or (dialect_of(engine_of(manifest)) if "nodes" in manifest else None)
    if not exchange_rules(engine).has_databases:  # so dbt's database is a placeholder
        location = location._replace(database="")
    if "nodes" in manifest:
        entries = _entries(read_manifest(manifest, engine, location), engine)
        return {table: replace(entry, is_from_manifest=True) for table, entry in entries.items()}
    pages = sorted(path.rglob("*.md") if path.is_dir() else path.parent.glob("*.md")) if "doc(" in str(files) else []
    docs = {name: block for page in pages for name, block in doc_blocks(read_text(page)).items()}
    return _entries(read_properties(files, docs, engine, location), engine)


def contract_entries(contract: Contract, engine: str | None) -> dict[str, Entry]:
    engines = server_engines(contract)
    engine = engine or (engines.pop() if len(engines) == 1 else None)
    return _entries(read_contract(contract, engine), engine)


def server_engines(contract: Contract) -> set[str | None]:
    return {dialect_of(server.get("type")) for server in documents.mappings(contract.node.get("servers"), "servers")}


def dialect_of(engine: object) -> str | None:
    """sqlglot's name for an engine, as a URL, dbt or ODCS calls it."""
    name = sqlglot_name(str(engine).lower())
    return name if name in DIALECT_MODULE_NAMES else None


def _chosen(engine: str | None) -> str | None:
    if engine and not dialect_of(engine):
        raise MetaQaError(f'no engine "{engine}".{did_you_mean(engine, DIALECT_MODULE_NAMES)}')
    return dialect_of(engine)


def _is_dbt(document: Node) -> bool:
    return bool(document.keys() & {*KINDS, "sources", "nodes"})


def _entries(drafts: Mapping[str, Draft], engine: str | None) -> dict[str, Entry]:
    for draft in () if engine else drafts.values():
        draft.drop_quoted_names()
    entries = {table: draft.entry() for table, draft in drafts.items()}
    return {table: entry for table, entry in entries.items() if entry.texts or entry.gaps or entry.queries}


def _translated(entries: Mapping[str, Entry]) -> Translated:
    """Each gap is also a comment, so that whoever reviews the file later sees what it lacks."""
    comments: annotation_files.Comments = {
        (table, None): [f"Not carried over: {gap_text('', gap)}" for gap in entry.gaps if gap.status]
        for table, entry in entries.items()
    }
    gaps = [(table, gap) for table, entry in entries.items() for gap in entry.gaps]
    return Translated(annotation_files.dumps(entries, comments), gaps)


def gap_text(table: str, gap: Gap) -> str:
    """A gap on one line: where it is, which rule, and why. The table's name may be empty."""
    return ": ".join(filter(None, (".".join(filter(None, (table, gap.column))), gap.rule, gap.reason)))
