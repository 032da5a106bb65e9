"""Parses one expression on a table's row. The grammar is the allow-list: what it has no rule for is refused.

sqlglot's own parser is not used, because it reads in order to translate: it renames functions, rewrites literals and
has one precedence for all engines, any of which can change a value. Here operators stay in the order in which they
were typed, each a word in a phrase, so the engine's own precedence decides what they mean.
"""

from __future__ import annotations

from sqlglot import exp

from meta_qa.errors import Mistake, did_you_mean
from meta_qa.metadata import TIMES, Kind, Table
from meta_qa.sql import Tree, call, own_column, phrase
from meta_qa.sql.guard import conditions
from meta_qa.sql.guard.clock import BARE_CLOCKS, CLOCKS, ClockStrings
from meta_qa.sql.guard.conditions import NO_CONDITION, TAKE_A_CONDITION, require_condition
from meta_qa.sql.guard.limits import MAX_DEPTH, TOO_DEEP
from meta_qa.sql.guard.names import field_access, find_column
from meta_qa.sql.guard.token_stream import REFUSALS, UNITS, TokenStream
from meta_qa.sql.syntax import Syntax, words

NEGATABLE = ("BETWEEN SYMMETRIC", "BETWEEN", "LIKE", "ILIKE", "SIMILAR TO", "GLOB", "REGEXP", "RLIKE")
INFIXES = (
    *("AND", "OR", "ESCAPE", "AT TIME ZONE", "OVERLAPS", "DIV", "MOD", "IS DISTINCT FROM", "IS NOT DISTINCT FROM"),
    *NEGATABLE,
    *(f"NOT {operator}" for operator in NEGATABLE),
)
POSTFIXES = (
    *(f"{test} {value}" for test in ("IS", "IS NOT") for value in ("NULL", "TRUE", "FALSE", "UNKNOWN")),
    *("ISNULL", "NOTNULL"),
)
SYNONYMS = {"!=": "<>", "ISNULL": "IS NULL", "NOTNULL": "IS NOT NULL"}
TWO_COLUMN_AGGREGATES = words("corr covar_pop covar_samp regr_slope regr_intercept regr_r2 regr_count")
# Words that may separate a function's arguments, in place of commas.
SEPARATORS = {
    "OVERLAY": ("PLACING", "FROM", "FOR"),
    "POSITION": ("IN",),
    "SUBSTRING": ("FROM", "FOR"),
    "TRIM": ("FROM",),
}
NAMED_ARGUMENTS = words("years months weeks days hours mins secs")  # of make_interval
AGGREGATED = "aggregated"  # the key in a node's meta that says that an aggregate reads it on each row
AMBIGUOUS = words("interval values table exists over") | BARE_CLOCKS  # keywords that a column may be named


class ExpressionParser(TokenStream):
    """Builds a tree in which a column is still its bare name in the catalog, and a clock is still a call."""

    def __init__(self, text: str, syntax: Syntax, table: Table, aggregate: bool) -> None:
        super().__init__(text, syntax)
        self.table, self.aggregate = table, aggregate
        self.depth, self.aggregates = -1, 0
        self.on_row = not aggregate  # whether a column may stand here
        self.clock_strings = ClockStrings(self)

    def parse(self) -> Tree:
        tree = self.expression()
        if self.peek().kind != "end":
            raise self.unexpected("an operator or the end")
        if self.aggregate and not self.aggregates:
            raise Mistake("the SQL needs an aggregate, such as avg(price) or count(*).")
        return tree

    def expression(self, until: tuple[str, ...] = ()) -> Tree:
        parts = self.operand()
        while self.peek().key not in until and (more := self.operation()):
            parts += more
        tree = phrase(*parts)
        tree.meta[NO_CONDITION] = conditions.lacks_condition(parts, self.table, self.syntax)
        return tree

    def expressions(self, closing: str) -> list[Tree]:
        found = [self.expression()]
        while self.take(","):
            found.append(self.expression())
        self.expect(closing)
        return found

    def operation(self) -> list[Tree | str]:
        """An operator and what it needs to its right, if one comes next."""
        if operator := self.take(*POSTFIXES):
            return [SYNONYMS.get(operator, operator)]
        if operator := self.take("IN", "NOT IN"):
            if self.syntax.in_unnest and self.take("UNNEST ("):
                return [operator, call("UNNEST", *self.expressions(")"))]
            if self.syntax.in_array and self.peek().key != "(":
                return [operator, self.value()]
            self.expect("(")
            return [operator, exp.Tuple(expressions=self.expressions(")"))]
        if self.peek().key in self.syntax.operators:
            operator = self.advance().key
        elif not (operator := self.take(*INFIXES)):
            return []
        if operator in ("AND", "OR"):
            self.clock_strings.reset()
        if quantifier := self.take("ANY (", "ALL (", "SOME ("):
            return [SYNONYMS.get(operator, operator), call(quantifier[:-2], *self.expressions(")"))]
        return [SYNONYMS.get(operator, operator), *self.operand()]

    def operand(self) -> list[Tree | str]:
        prefixes: list[Tree | str] = []
        while prefix := self.take("NOT", "-", "+", "~"):
            prefixes.append(prefix)
        value = self.value()
        if prefixes[-1:] == ["-"] and isinstance(value, exp.Literal):
            return [*prefixes[:-1], exp.Neg(this=value)]
        return [*prefixes, value]

    def value(self) -> Tree:
        outer = self.depth
        self.descend()
        value = self.atom()
        while suffix := self.take("::", "["):
            self.descend()
            if suffix == "::":
                value = self.cast(value, self.type_name())
            else:
                holds_conditions = isinstance(value, exp.Column) and self.table.column(value.name).kind is Kind.BOOLEAN
                value = phrase(value, "[", *self.subscript(), self.expect("]"))
                if holds_conditions:
                    value.meta[NO_CONDITION] = False
                if self.syntax.dotted_fields and self.take("."):
                    value = field_access(value, self.path())
        self.depth = outer
        return value

    def descend(self) -> None:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise Mistake(TOO_DEEP)

    def subscript(self) -> list[Tree | str]:
        if opening := self.take(*(f"{name} (" for name in self.syntax.subscript_functions)):
            return [call(opening[:-2], *self.expressions(")"))]
        parts: list[Tree | str] = [] if self.peek().key == ":" else [self.expression()]
        if self.take(":"):
            parts += [":"] if self.peek().key == "]" else [":", self.expression()]
        return parts

    def atom(self) -> Tree:
        """Read a literal, a column, a call, a CASE or something in brackets."""
        token, following = self.peek(), self.peek(1)
        if token.kind == "number":
            return exp.Literal(this=self.advance().text, is_string=False)
        if token.kind == "string":
            return self.clock_strings.string()
        if constant := self.take("NULL", "TRUE", "FALSE"):
            return phrase(constant)
        if self.take("("):
            inside = self.expressions(")")
            return exp.Paren(this=inside[0]) if len(inside) == 1 else exp.Tuple(expressions=inside)
        if self.syntax.array_literals and self.take("[", "ARRAY ["):
            return exp.Array(expressions=[] if self.take("]") else self.expressions("]"))
        if self.take("CASE"):
            return self.case()
        is_column = token.key in AMBIGUOUS and following.kind != "string" and self.table.column_names.get(token.text)
        if (not is_column or following.kind == "number") and self.take("INTERVAL"):
            return self.interval()
        if token.key in self.syntax.types and (following.kind == "string" or following.key in ("WITH", "WITHOUT")):
            return self.typed_literal()
        if token.key in REFUSALS and not is_column:
            raise self.unexpected("a value")
        if token.key in BARE_CLOCKS and following.key != "(":
            if is_column:
                raise Mistake(f"{token.text} could be the clock or the column. Write now(), or quote the name.")
            self.clock_strings.reset()
            return call(self.advance().key)
        path = self.path()
        return self.function(token.key, path) if self.take("(") else self.column(path)

    def cast(self, value: Tree, type_name: str, name: str = "CAST") -> Tree:
        self.clock_strings.note_cast(value, type_name)
        tree = call(name, phrase(value, "AS", type_name))  # sqlglot would translate a Cast node
        tree.meta[NO_CONDITION] = type_name not in ("BOOL", "BOOLEAN")
        return tree

    def typed_literal(self) -> Tree:
        type_name = self.type_name()
        if self.peek().kind != "string":
            raise self.unexpected("a string")
        literal = exp.Literal.string(self.advance().text)
        self.clock_strings.note_cast(literal, type_name)
        return phrase(type_name, literal)

    def interval(self) -> Tree:
        amount = [self.atom()] if self.peek().kind == "string" else self.operand()
        if self.syntax.interval_expressions:  # the amount runs up to the unit
            while self.peek().key not in UNITS and (more := self.operation()):
                amount += more
        unit = [self.unit()] if self.peek().key in UNITS else []
        return phrase("INTERVAL", *amount, *unit, *(["TO", self.unit()] if unit and self.take("TO") else []))

    def case(self) -> Tree:
        parts: list[Tree | str] = ["CASE"] if self.peek().key == "WHEN" else ["CASE", self.expression()]
        tests_conditions, outcomes = len(parts) == 1, []
        self.expect("WHEN")
        while True:
            test = require_condition(self.expression()) if tests_conditions else self.expression()
            self.expect("THEN")
            outcomes.append(self.expression())
            parts += ["WHEN", test, "THEN", outcomes[-1]]
            if not self.take("WHEN"):
                break
        if self.take("ELSE"):
            outcomes.append(self.expression())
            parts += ["ELSE", outcomes[-1]]
        tree = phrase(*parts, self.expect("END"))
        tree.meta[NO_CONDITION] = conditions.chooses_a_value(outcomes)
        return tree

    def column(self, path: list[str]) -> Tree:
        column, keys = find_column(path, self.table, self.syntax, quoted=self.peek(-1).kind == "name")
        if not self.on_row:
            raise Mistake(f'column "{column.name}" must stand inside an aggregate, such as max({column.name}).')
        self.clock_strings.note_value(time=column.kind in TIMES)
        return field_access(own_column(column.name), keys)

    def row_value(self) -> Tree:
        """Read an argument of an aggregate, where columns may stand."""
        self.on_row = True
        value = _aggregated(self.expression())
        self.on_row = False
        return value

    def function(self, name: str, path: list[str]) -> Tree:
        """Read the rest of a call, after its opening parenthesis. `name` is in capitals, and empty if it was quoted."""
        if name and len(path) > 1:
            rest = ".".join(path[1:]).upper()
            if name == self.syntax.function_prefix and rest in self.syntax.functions:
                return exp.Dot(this=phrase(name), expression=self.function(rest, [rest]))
            if (dotted := f"{name}.{rest}") in self.syntax.functions:  # such as NET.HOST
                return self.function(dotted, [dotted])
        if len(path) > 1 or not name:
            raise Mistake(f"{'.'.join(path)[:80]!r} cannot be called: only built-in functions, by their bare names.")
        if name in ("CAST", self.syntax.try_cast):
            value = self.expression()
            self.expect("AS")
            tree = self.cast(value, self.type_name(), name)
            self.expect(")")
            return tree
        if name == "EXTRACT":
            unit = phrase(self.unit(), self.expect("FROM"), self.expression())
            self.expect(")")
            return call(name, unit)
        if name in self.syntax.aggregates:
            return self.aggregate_call(name)
        is_clock = name in CLOCKS or name in self.syntax.clocks
        if name not in self.syntax.functions and not is_clock:
            if self.peek().key in ("SELECT", "FROM", "WITH"):
                raise self.unexpected("a value")
            hint = did_you_mean(name, sorted(map(str.lower, self.syntax.functions | self.syntax.aggregates)))
            engine = self.syntax.name
            raise Mistake(f"{path[0][:80]}() is not one of the pure functions that are allowed on {engine}.{hint}")
        arguments: list[Tree] = []
        while not self.take(")"):
            if arguments and not self.take(","):
                raise self.unexpected('"," or ")"')
            arguments.append(self.argument(name, len(arguments)))
        if name in TAKE_A_CONDITION and arguments:
            require_condition(arguments[0])
        if is_clock:
            self.clock_strings.reset()
        elif name == "DATE" and arguments:
            self.clock_strings.note_cast(arguments[0], name)
        return call(name, *arguments)

    def argument(self, name: str, position: int) -> Tree:
        if self.syntax.unit_arguments.get(name) == position and self.peek().kind == "word":
            return phrase(self.unit())
        parts: list[Tree | str] = []
        if name == "MAKE_INTERVAL" and self.peek().key in NAMED_ARGUMENTS and self.take(f"{self.peek().key} = >"):
            parts += [self.peek(-3).key, "=>"]
        if name == "TRIM" and (side := self.take("BOTH", "LEADING", "TRAILING")):
            parts += [side, "FROM"] if self.take("FROM") else [side]
        separators = SEPARATORS.get(name, ())
        parts.append(self.expression(separators))
        while separator := self.take(*separators):
            parts += [separator, self.expression(separators)]
        return phrase(*parts)

    def aggregate_call(self, name: str) -> Tree:
        if not self.aggregate:
            raise Mistake(f"{name.lower()}() is an aggregate, and this SQL is about one row. Use the aggregate check.")
        if self.on_row:
            raise Mistake(f"{name.lower()}() cannot stand inside another aggregate.")
        self.aggregates += 1
        parts: list[Tree | str]
        if name == "COUNT" and self.take("* )", ")"):
            parts = [call(name, _aggregated(exp.Star()))]
        elif name.startswith("PERCENTILE_"):
            parts = [call(name, *self.expressions(")"))]
            self.expect("WITHIN GROUP ( ORDER BY")
            order = phrase("ORDER BY", self.row_value(), self.take("ASC", "DESC") or "ASC")
            self.expect(")")
            parts += ["WITHIN GROUP", exp.Paren(this=order)]
        else:
            arguments = [phrase("DISTINCT", self.row_value()) if self.take("DISTINCT") else self.row_value()]
            if name in TWO_COLUMN_AGGREGATES or "QUANTILE" in name or "PERCENTILE" in name:
                self.expect(",")
                arguments.append(self.row_value() if name in TWO_COLUMN_AGGREGATES else self.expression())
            self.expect(")")
            if name in TAKE_A_CONDITION:
                require_condition(arguments[0])
            parts = [call(name, *arguments)]
        if self.take("FILTER ( WHERE"):
            parts += ["FILTER", exp.Paren(this=phrase("WHERE", require_condition(self.row_value())))]
            self.expect(")")
        return phrase(*parts)


def _aggregated(value: Tree) -> Tree:
    value.meta[AGGREGATED] = True
    return value
