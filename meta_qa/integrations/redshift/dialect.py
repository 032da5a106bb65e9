"""How Redshift's SQL differs."""

from __future__ import annotations

import re

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.integrations.redshift.types import TYPES
from meta_qa.metadata import NUMBERS, TEXTS, TIMES, Kind
from meta_qa.sql import Part, Sql, Tree
from meta_qa.sql.fields import Field

# Redshift ignores trailing spaces in comparisons, unless this character follows. It sorts before any other.
END_MARK = Sql(r"'\001'")
ZERO_INTERVAL = Sql("INTERVAL '0 seconds'")
# AVG cuts its result to the scale of its argument, so that integers with a mean of 2.9 would pass max=2.
# A sum takes the larger of two scales. A product would add them, and overflow a wide decimal.
TEN_PLACES = Sql("0.0000000000")
AS_TEXT = {"super": "JSON_SERIALIZE", "geometry": "ST_AsEWKT", "geography": "ST_AsEWKT"}


class RedshiftDialect(Dialect):
    name = "redshift"
    types = TYPES
    text_type = "VARCHAR(65535)"  # TEXT would cut a value at 256 bytes
    has_ancient_times = True

    def write(self, tree: Tree, *, pretty: bool = False) -> Sql:
        return super().write(_rewritten(tree), pretty=pretty)

    def varchar(self, field: Field) -> Tree:
        """The field's own characters, with no CHAR padding. Unlike `text`, it is for reading and not for comparing."""
        name = field.type.partition("(")[0].strip().lower()
        if name in ("character varying", "varchar", "string"):
            return field.sql
        if name in AS_TEXT or field.kind is Kind.BYTES:
            return sql.call(AS_TEXT.get(name, "TO_HEX"), field.sql)
        return sql.cast(field.sql, self.text_type)

    def text(self, field: Field) -> Tree:
        return _exact(self.varchar(field))

    def string(self, value: str) -> Tree:
        return _exact(sql.text(value))

    def key(self, field: Field) -> Tree:
        return self.text(field) if field.kind in TEXTS else self._as_expression(field, field.sql)

    def joined(self, child: Field, parent: Field) -> Tree:
        value, key = self.pair(child, parent)
        if child.kind not in TEXTS:
            value, key = self._as_expression(child, value), self._as_expression(parent, key)
        return sql.equal(key, value)

    def _as_expression(self, field: Field, value: Tree) -> Tree:
        """The value as an expression. On a bare column, the planner trusts a declared key and may drop the test."""
        if field.kind in NUMBERS | TIMES:
            zero = sql.integer(0) if field.kind in NUMBERS else sql.tree(ZERO_INTERVAL)
            return sql.parenthesised(exp.Add(this=value, expression=zero))
        return sql.cast(value, "INTEGER") if field.kind is Kind.BOOLEAN else self.varchar(field)

    def shown(self, field: Field) -> Tree:
        return field.sql if field.kind in (Kind.INTEGER, Kind.FLOAT, Kind.BOOLEAN) else self.varchar(field)

    def nan(self, field: Field) -> Tree | None:
        # AWS does not say whether NaN equals itself on compute nodes. Its text does either way.
        if field.kind is not Kind.FLOAT:
            return None
        return sql.equal(sql.cast(field.sql, "VARCHAR(32)"), sql.text("NaN"))

    def length(self, field: Field) -> Tree:
        return sql.call("LEN", self.varchar(field))

    def matches(self, field: Field, pattern: str) -> Tree:
        from meta_qa.sql.regex import whole_match
        from meta_qa.sql.regex.flavours import PCRE

        pcre = whole_match(pattern, PCRE)
        options = [*map(sql.integer, (1, 1, 0)), sql.text("p")]  # where the first match starts, by PCRE's rules
        position = sql.call("REGEXP_INSTR", _case_sensitive(self.varchar(field)), sql.text(pcre), *options)
        found = exp.GT(this=position, expression=sql.integer(0))
        # REGEXP_INSTR finds nothing in empty text, so that case is settled here. Atomic groups keep it quick.
        if re.match(pcre.replace("(?:", "(?>"), ""):
            return sql.parenthesised(sql.any_of([sql.equal(self.length(field), sql.integer(0)), found]))
        return found


def _exact(text: Part) -> Tree:
    """Text that compares by code point, whatever its collation and its trailing spaces."""
    return _case_sensitive(exp.DPipe(this=sql.tree(text), expression=sql.tree(END_MARK)))


def _case_sensitive(text: Tree) -> Tree:
    return sql.call("COLLATE", text, sql.text("case_sensitive"))


def _rewritten(tree: Tree) -> Tree:
    """The tree with means that keep their fractions, and with no function that only the leader node has."""

    def calls(root: Tree) -> list[exp.Anonymous]:
        return [call for call in root.find_all(exp.Anonymous) if call.name in ("AVG", "LOG", "SUBSTR")]

    if not calls(tree):
        return tree
    holder = exp.Paren(this=tree.copy())  # a guarded expression is written again for each scope
    for call in reversed(calls(holder)):  # inner calls first
        if call.name == "SUBSTR":
            call.set("this", "SUBSTRING")
        elif call.name == "LOG" and len(call.expressions) == 2:
            base, number = (sql.call("DLOG10", argument.copy()) for argument in call.expressions)
            call.replace(sql.parenthesised(exp.Div(this=number, expression=base, typed=True)))
        elif call.name == "LOG":
            call.set("this", "DLOG10")
        else:
            [value] = call.expressions
            if isinstance(value.this, exp.Var) and value.this.name == "DISTINCT":
                value = value.expression
            value.replace(exp.Add(this=sql.parenthesised(value.copy()), expression=sql.tree(TEN_PLACES)))
    rewritten: Tree = holder.this.pop()
    return rewritten
