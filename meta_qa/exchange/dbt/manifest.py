"""Reading dbt's manifest.json, in which names, descriptions and settings are already worked out."""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Iterator

from meta_qa.exchange.dbt.arguments import operand
from meta_qa.exchange.dbt.compiled import Compiler, relation_at
from meta_qa.exchange.dbt.jinja import escaped, without_jinja
from meta_qa.exchange.dbt.models import Location, Tables, start_model
from meta_qa.exchange.dbt.overrides import Overrides
from meta_qa.exchange.dbt.rules import Test, import_freshness, import_tests
from meta_qa.exchange.documents import Node, WrongShape, items, mapping, text
from meta_qa.exchange.drafts import Draft, Inexact
from meta_qa.language.annotation_files import Gap, SharedTest

_BUILT = ("model", "seed", "snapshot", "source")


def read_manifest(manifest: Node, engine: str | None, location: Location) -> dict[str, Draft]:
    nodes = _members(manifest, "nodes") | _members(manifest, "sources")
    nodes = {key: node for key, node in nodes.items() if _part(node, "config").get("enabled") is not False}
    built = {key: node for key, node in nodes.items() if node.get("resource_type") in _BUILT}
    names = {key: _table(node, location) for key, node in built.items()}
    ephemeral = {key for key, node in built.items() if _part(node, "config").get("materialized") == "ephemeral"}
    tables, overrides = Tables(), Overrides(_members(manifest, "macros"), _part(manifest, "metadata"))
    for key, node in built.items():
        _register(tables, node, None if key in ephemeral else names[key])

    stored = {key: name for key, name in names.items() if key not in ephemeral}
    compiler = _compiler(overrides, [built[key] for key in stored], location)
    drafts: defaultdict[str, Draft] = defaultdict(Draft)
    tests: defaultdict[str, list[Test]] = defaultdict(list)
    found = {key: node for key, node in nodes.items() if node.get("resource_type") == "test"}
    name_counts = Counter(str(node.get("name")) for node in found.values())
    for key, node in found.items():
        title = str(node.get("name")) if node.get("name") and name_counts[str(node["name"])] == 1 else key
        owner = _owner(node, names, tables) if node.get("test_metadata") else ""
        columns = _members(built[owner], "columns") if owner in stored else None
        test = _test(node, title, columns, engine, compiler)
        read = list(_tables_read(node, nodes, stored))
        if home := owner if owner in stored else read[0] if read else _first_model(node, nodes, stored):
            tests[home].append(test)
            if others := tuple(stored[each] for each in read if each != home):
                drafts[stored[home]].shared.append(SharedTest(title, others, test.query, test.lacks_query))
        else:
            drafts["(no table)"].gaps.append(Gap(None, title, "the project has no table to report it under."))
    for key, node in built.items():
        if key not in ephemeral:
            model = start_model(drafts[names[key]], node, _members(node, "columns"), engine, tables, str)
            import_tests(model, tests[key])
            if node["resource_type"] == "source":
                with model.draft.translating(None, "freshness"):
                    if any(isinstance(age, dict) and age.get("count") for age in _part(node, "freshness").values()):
                        overrides.refuse(node, "collect_freshness")
                    import_freshness(model, node)
    return drafts


def engine_of(manifest: Node) -> str | None:
    return _part(manifest, "metadata").get("adapter_type")


def _part(node: Node, key: str) -> Node:
    return mapping(node.get(key), f'"{key}" in the manifest')


def _members(node: Node, key: str) -> dict[str, Node]:
    found = _part(node, key)
    return {name: _part(found, name) for name in found}


def _table(node: Node, location: Location) -> str:
    schema = location.schema if location.schema and node["resource_type"] != "source" else node.get("schema")
    name = text(node.get("identifier") or node.get("alias") or node.get("name"), "a name in the manifest")
    return location.table(node.get("database"), schema, name)


def _compiler(overrides: Overrides, stored: list[Node], location: Location) -> Compiler:
    relations, old_locations = {}, set()
    for node in stored:
        schema = location.schema if node["resource_type"] != "source" else None
        if relation := node.get("relation_name"):
            relations[str(relation)] = relation_at(str(relation), location.database, schema)
        moves = ((node.get("database"), location.database), (node.get("schema"), schema))
        old_locations |= {str(old) for old, new in moves if old and new and new != old}
    return Compiler(overrides, relations, old_locations)


def _tables_read(test: Node, nodes: dict[str, Node], stored: dict[str, str]) -> Iterator[str]:
    """The tables that a test reads, itself or through ephemeral models, with the nearest first."""
    pending, seen = deque([test]), set()
    while pending:
        for key in map(str, items(_part(pending.popleft(), "depends_on").get("nodes"), "depends_on")):
            if key in nodes and key not in seen:
                seen.add(key)
                if key in stored:
                    yield key
                else:
                    pending.append(nodes[key])


def _first_model(test: Node, nodes: dict[str, Node], stored: dict[str, str]) -> str | None:
    """The table under which to report a test that reads none."""
    return min(stored, key=lambda key: (nodes[key].get("package_name") != test.get("package_name"), key), default=None)


def _register(tables: Tables, node: Node, table: str | None) -> None:
    if table and node.get("relation_name"):
        tables.relations[str(node["relation_name"])] = table
    name, version = str(node.get("name")), node.get("version")
    if node["resource_type"] == "source":
        tables.sources[str(node.get("source_name")), name] = table
        return
    spellings = [f"{name}_v{version}"] * (version is not None) + [name] * (version == node.get("latest_version"))
    for spelling in spellings:
        tables.refs[spelling] = tables.refs[f"{node.get('package_name')}.{spelling}"] = table


def _owner(test: Node, names: dict[str, str], tables: Tables) -> str:
    """The node that a test is on. A source's test has no `attached_node`, and names it only in its `model`."""
    if test.get("attached_node"):
        return str(test["attached_node"])
    parents = [str(key) for key in items(_part(test, "depends_on").get("nodes"), "depends_on") if str(key) in names]
    model = str(_part(_part(test, "test_metadata"), "kwargs").get("model"))
    try:
        table = tables.find(model.partition("get_where_subquery(")[2].rpartition(")")[0])
    except Inexact:
        table = None
    return next((key for key in parents if names[key] == table), parents[-1] if parents else "")


def _test(node: Node, title: str, columns: dict[str, Node] | None, engine: str | None, compiler: Compiler) -> Test:
    """A test with its compiled query, and the reason if it lacks that or cannot be translated.

    `columns` are those of its model, and None if that has no table.
    """
    test, metadata = Test(title, None, {}, {}, title), _part(node, "test_metadata")
    try:
        if not metadata:
            raise Inexact("it is a singular test, whose query is its own.")
        if columns is None:
            raise Inexact("its model has no table.")
        test = _generic_test(node, title, columns, engine)
        compiler.overrides.refuse_test(node, str(metadata.get("name")), metadata.get("namespace"))
    except (Inexact, WrongShape) as why:
        test = test._replace(refusal=str(why))
    try:
        return test._replace(query=compiler.query(node, test.subject and test.subject.column))
    except Inexact as why:
        return test._replace(lacks_query=str(why))


def _generic_test(node: Node, title: str, columns: dict[str, Node], engine: str | None) -> Test:
    metadata = _part(node, "test_metadata")
    arguments = dict(_part(metadata, "kwargs"))
    arguments.pop("model", None)
    typed = arguments.pop("column_name", None)
    subject = None
    if typed:
        quoted = bool(columns.get(str(typed), {}).get("quote"))
        subject = operand(without_jinja(str(typed), "column_name"), engine, quoted)
    # Settings are rendered already, so braces that are left in them are text.
    config = {key: escaped(value) if isinstance(value, str) else value for key, value in _part(node, "config").items()}
    name = ".".join(filter(None, (metadata.get("namespace"), metadata.get("name"))))
    return Test(name, subject, arguments, config, title)
