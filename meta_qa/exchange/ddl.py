"""Writing CREATE TABLE statements, with the checks that the engine can enforce as constraints."""

from __future__ import annotations

from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter

from sqlglot import exp

from meta_qa import sql
from meta_qa.binding.survey import AnnotatedTable
from meta_qa.dialect import Dialect
from meta_qa.exchange.drafts import Inexact
from meta_qa.exchange.exports import Export, Exported, description_of
from meta_qa.measures import Count, Nulls, Orphans, Repeats
from meta_qa.metadata import Column, Kind, Table
from meta_qa.sql import Tree

Keys = set[tuple[Table, tuple[str, ...]]]  # the columns of each key that a foreign key may point at


def create_tables(export: Export) -> str:
    dialect, keys = export.dialect, Keys()
    tables = _parents_first(export.survey.tables)
    schemas = dict.fromkeys(each.table.schema for each in tables if dialect.exchange.has_schemas)
    statements: list[Tree] = [
        exp.Create(this=exp.Table(db=sql.quoted(schema)), kind="SCHEMA", exists=True) for schema in schemas
    ]
    for described in tables:
        statements += _table(export, described, keys)
    return "".join(f"{dialect.write(statement, pretty=True)};\n" for statement in statements)


def _parents_first(tables: list[AnnotatedTable]) -> list[AnnotatedTable]:
    by_table = {each.table: each for each in tables}
    targets = {each.table: [check.target[0] for check in each.checks if check.target] for each in tables}
    parents = {child: [t for t in found if t in by_table and t is not child] for child, found in targets.items()}
    while True:
        try:
            return [by_table[table] for table in TopologicalSorter(parents).static_order()]
        except CycleError as cycle:  # one foreign key of the cycle is given up
            parent, child = cycle.args[1][:2]
            parents[child].remove(parent)


def _table(export: Export, described: AnnotatedTable, keys: Keys) -> Iterator[Tree]:
    table, dialect = described.table, export.dialect
    required = {column.name for column in table.columns if not column.nullable}
    constraints: list[Tree] = []
    if table.primary_key and dialect.exchange.enforces_constraints:
        constraints.append(exp.PrimaryKey(expressions=list(map(sql.quoted, table.primary_key))))
        keys.add((table, table.primary_key))
    # Foreign keys go last, since one may point at a key of this same table.
    for each in sorted(export.checks(described), key=lambda each: each.check.target is not None):
        try:
            if _is_not_null(each):
                required.add(each.column or "")
            elif (constraint := _constraint(each, keys)) and constraint not in constraints:
                constraints.append(constraint)
        except Inexact as why:
            export.add_gap(each.check, f"{why} It stays in the description.")
    columns = [column for column in table.columns if len(column.path) == 1]
    description = description_of(table.description, described.annotation)
    definitions = [_column(described, each, each.name in required, dialect) for each in columns]
    name = sql.table(table.name, table.schema)
    schema = exp.Schema(this=name.copy(), expressions=[*definitions, *constraints])
    yield exp.Create(this=schema, kind="TABLE", properties=_table_comment(description, dialect))
    if dialect.exchange.comments == "statement":
        if description:
            yield exp.Comment(this=name, kind="TABLE", expression=sql.text(description))
        for column in columns:
            if text := _description(described, column):
                target = sql.dotted(sql.quoted(table.schema), table.name, column.name)
                yield exp.Comment(this=target, kind="COLUMN", expression=sql.text(text))


def _description(described: AnnotatedTable, column: Column) -> str:
    return description_of(column.description, described.columns.get(column.name))


def _table_comment(description: str, dialect: Dialect) -> exp.Properties | None:
    """The description as a part of CREATE TABLE, where the engine takes it there."""
    if not description or dialect.exchange.comments not in ("clause", "options"):
        return None
    if dialect.exchange.comments == "clause":
        return exp.Properties(expressions=[exp.SchemaCommentProperty(this=sql.text(description))])
    return exp.Properties(expressions=[exp.Property(this=exp.Var(this="description"), value=sql.text(description))])


def _column(described: AnnotatedTable, column: Column, required: bool, dialect: Dialect) -> Tree:
    description = _description(described, column)
    is_never_null = column.repeated and not dialect.exchange.has_null_arrays
    kinds: list[Tree] = [exp.NotNullColumnConstraint()] * (required and not is_never_null)
    if description and dialect.exchange.comments == "options":
        kinds.append(sql.call("OPTIONS", sql.equal(exp.Var(this="description"), sql.text(description))))
    elif description and dialect.exchange.comments == "clause":
        kinds.append(exp.CommentColumnConstraint(this=sql.text(description)))
    return exp.ColumnDef(
        this=sql.quoted(column.path[-1]),
        kind=exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=_type(described, column, dialect)),
        constraints=[exp.ColumnConstraint(kind=kind) for kind in kinds],
    )


def _type(described: AnnotatedTable, column: Column, dialect: Dialect) -> str:
    """The type as SQL. BigQuery's catalog lists the fields of a record only as the columns that follow it."""
    own = column.data_type
    if column.kind is not Kind.STRUCT or (own.element or own).members:
        return own.sql
    members = (each for each in described.table.columns if each.path[:-1] == column.path)
    fields = (dialect.write(_column(described, each, not each.nullable, dialect)) for each in members)
    record = f"STRUCT<{', '.join(fields)}>"
    return f"ARRAY<{record}>" if column.repeated else record


def _is_not_null(each: Exported) -> bool:
    check = each.check
    if check.severity == "warn" or check.tolerance or check.mute_until:
        raise Inexact("it allows some bad rows, and a constraint allows none.")
    is_never_null = not each.dialect.exchange.has_null_arrays and check.column is not None and check.column.repeated
    return check.name == "not_null" and each.is_unconditional and each.is_top_level and not is_never_null


def _constraint(each: Exported, keys: Keys) -> Tree | None:
    """The check as a constraint, or None if the primary key says it already. A new unique key is added to `keys`."""
    offending, table = each.rule.offending, each.check.table
    if not each.dialect.exchange.enforces_constraints:
        raise Inexact(f"{each.dialect.name} enforces no such constraint.")
    if each.rule.array:
        raise Inexact("it looks into an array.")
    if isinstance(offending, Count) or (isinstance(offending, Nulls) and each.check.name == "not_null"):
        bad = offending.when if isinstance(offending, Count) else sql.is_null(offending.field.sql)
        rule = sql.negated(sql.all_of([each.filter(), bad]))
        return exp.CheckColumnConstraint(this=sql.tree(each.sql(rule)))
    if not isinstance(offending, Repeats | Orphans):
        raise Inexact("it is about all of the rows together, and a constraint judges one at a time.")
    fields = offending.fields if isinstance(offending, Repeats) else tuple(field for field, _ in offending.pairs)
    if not each.is_unconditional or any(len(field.path) > 1 or field.arrays for field in fields):
        raise Inexact("a key takes no filter and no nested field.")
    if isinstance(offending, Repeats):
        if offending.nulls_equal:
            raise Inexact("UNIQUE lets rows with a NULL repeat.")
        if {field.name for field in fields} == set(table.primary_key):
            return None
        keys.add((table, tuple(field.name for field in fields)))
        return exp.UniqueColumnConstraint(this=exp.Schema(expressions=[sql.quoted(field.name) for field in fields]))
    parent, own = offending.parent, {key.name: field.name for field, key in offending.pairs}
    is_same_type = all(key.data_type.full_name == field.data_type.full_name for field, key in offending.pairs)
    parent_key = next((key for owner, key in keys if owner is parent and sorted(key) == sorted(own)), ())
    if offending.parent_filter or len(parent_key) != len(fields) or not is_same_type:
        raise Inexact("a foreign key needs a whole, unique column of the same type, in a table created before.")
    if parent.schema != table.schema and not each.dialect.exchange.has_keys_across_schemas:
        raise Inexact("this engine has no foreign keys between schemas.")
    has_schemas = each.dialect.exchange.has_schemas
    target = sql.table(parent.name, parent.schema) if has_schemas else exp.Table(this=sql.quoted(parent.name))
    reference = exp.Reference(this=exp.Schema(this=target, expressions=list(map(sql.quoted, parent_key))))
    return exp.ForeignKey(expressions=[sql.quoted(own[name]) for name in parent_key], reference=reference)
