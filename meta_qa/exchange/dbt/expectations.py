"""Translates each test of dbt_expectations into our checks."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from meta_qa.engines import built_in, exchange_rules
from meta_qa.exchange import fragments
from meta_qa.exchange.dbt import translations
from meta_qa.exchange.dbt.arguments import Arguments, Translation
from meta_qa.exchange.dbt.translations import distinct_count, holds, in_each_group, limits_of, not_null
from meta_qa.exchange.documents import text
from meta_qa.exchange.drafts import Inexact, with_filter
from meta_qa.exchange.fragments import Limits, count_where
from meta_qa.metadata import make_call
from meta_qa.sql import regex
from meta_qa.text import wording


def in_set(a: Arguments) -> Translation:
    """dbt_expectations joins with the set, so a NULL is not in it."""
    return Translation(translations.accepted_values(a, "value_set", "quote_values").calls + not_null(a).calls)


def _exactly(a: Arguments) -> Limits:
    return Limits(a.number("value"), a.number("value"))


def aggregate(a: Arguments, formula: str) -> Translation:
    return in_each_group(a, formula.format(a.tested.sql), limits_of(a), "group_by")


def row_count(a: Arguments, limits: Limits) -> Translation:
    """Groups are judged by `aggregate`, since `row_count` would also fail one that has vanished."""
    if a.get("group_by"):
        return in_each_group(a, "count(*)", limits.of_count(), "group_by")
    return Translation(fragments.rows_within(limits))


def lengths(a: Arguments, limits: Limits) -> Translation:
    a.require_column()
    is_within = limits.comparison(f"length({a.tested.sql})")
    return Translation(fragments.length_within(limits), count_where(f"NOT ({is_within})"))


def _patterns(a: Arguments, name: str) -> tuple[list[str], str]:
    """One pattern or a list of them, and the word that joins their verdicts."""
    if not name.endswith("_list"):
        return [a.text(name)], "AND"
    return [text(each, "each pattern") for each in a.items(name)], "AND" if a.get("match_on") == "all" else "OR"


def like(a: Arguments, name: str, operator: str) -> Translation:
    patterns, and_or = _patterns(a, name)
    return holds(fragments.row_sql(f" {and_or} ".join(f"{a.tested.sql} {operator} '{each}'" for each in patterns)))


def _regexes(a: Arguments, name: str) -> tuple[list[str], str]:
    """The patterns with their SQL string escapes undone, and the word that joins their verdicts."""
    patterns, and_or = _patterns(a, name)
    if (flags := str(a.get("flags", ""))) not in ("", "c", "i"):
        raise Inexact(f'its flags "{flags}" mean different things on different engines.')
    rules = exchange_rules(a.engine)
    is_raw = a.flag("is_raw") and rules.dbt_takes_raw_patterns
    if not is_raw and rules.has_backslash_escapes and any("\\\\" in each for each in patterns):
        if a.engine is None:
            raise Inexact("a doubled backslash means different things on different engines. Give --engine.")
        patterns = [each.replace("\\\\", "\\") for each in patterns]
    return [("(?i)" if flags == "i" else "") + each.replace("''", "'") for each in patterns], and_or


def match_regex(a: Arguments, name: str) -> Translation:
    a.require_column()
    patterns, and_or = _regexes(a, name)
    if and_or == "OR" and len(patterns) > 1:
        patterns = ["|".join(f"(?:{each})" for each in patterns)]
    calls = [make_call("matches", fragments.search_pattern(each)) for each in patterns]
    return Translation(calls + not_null(a).calls if exchange_rules(a.engine).dbt_regex_fails_null else calls)


def not_match_regex(a: Arguments, name: str) -> Translation:
    patterns, and_or = _regexes(a, name)
    if not (template := exchange_rules(a.engine).regex_search):
        engines = wording.listed(each.name for each in built_in() if each.exchange and each.exchange.regex_search)
        raise Inexact(f"it needs the engine's own search, which is known for --engine {engines}.")
    for each in patterns:
        regex.validate(each)
    searches = (template.format(a.tested.sql, fragments.constant_sql(each, a.engine)) for each in patterns)
    return holds(f" {and_or} ".join(f"NOT ({search})" for search in searches))


def pair(a: Arguments, sign: str) -> Translation:
    return holds(f"{a.operand('column_A').sql} {sign} {a.operand('column_B').sql}")


def unique_together(a: Arguments) -> Translation:
    return translations.unique_together(a, "column_list", a.text("ignore_row_if", "all_values_are_missing"))


def recent_data(a: Arguments) -> Translation:
    """This test ignores all future times, whereas `fresh` alone would accept those of the next day."""
    call = translations.recent(a.tested.text, a.number("interval"), a.text("datepart"))
    return Translation([with_filter(call, f"CAST({a.tested.sql} AS TIMESTAMP) <= CURRENT_TIMESTAMP")], is_exact=False)


_AGGREGATES = {
    "min": "min({})",
    "max": "max({})",
    "mean": "avg({})",
    "sum": "sum({})",
    "stdev": "stddev({})",
    "unique_value_count": "count(DISTINCT {})",
    "proportion_of_unique_values": "coalesce(1.0 * count(DISTINCT {0}) / nullif(count({0}), 0), 1)",
}
_EXPECTATIONS: dict[str, Callable[[Arguments], Translation]] = {
    "column_values_to_not_be_null": not_null,
    "column_values_to_be_null": lambda a: holds(f"{a.tested.sql} IS NULL"),
    "column_values_to_be_unique": translations.unique,
    "column_values_to_be_between": lambda a: translations.in_range(a, a.flag("strictly")),
    "column_values_to_be_in_set": in_set,
    "column_distinct_values_to_be_in_set": in_set,
    "column_values_to_not_be_in_set": partial(translations.refused_values, name="value_set", quote="quote_values"),
    "column_value_lengths_to_be_between": lambda a: lengths(a, limits_of(a)),
    "column_value_lengths_to_equal": lambda a: lengths(a, _exactly(a)),
    "column_distinct_count_to_equal": lambda a: distinct_count(a, _exactly(a)),
    "column_distinct_count_to_be_greater_than": lambda a: distinct_count(a, Limits(a.number("value"), above=True)),
    "column_distinct_count_to_be_less_than": lambda a: distinct_count(a, Limits(high=a.number("value"), below=True)),
    "column_pair_values_A_to_be_greater_than_B": lambda a: pair(a, ">=" if a.flag("or_equal") else ">"),
    "column_pair_values_to_be_equal": partial(pair, sign="="),
    "compound_columns_to_be_unique": unique_together,
    "row_values_to_have_recent_data": recent_data,
    "table_row_count_to_be_between": lambda a: row_count(a, limits_of(a)),
    "table_row_count_to_equal": lambda a: row_count(a, _exactly(a)),
    **{f"column_{name}_to_be_between": partial(aggregate, formula=formula) for name, formula in _AGGREGATES.items()},
}
for _form in ("", "_list"):
    _regex, _like = f"regex{_form}", f"like_pattern{_form}"
    _EXPECTATIONS |= {
        f"column_values_to_match_{_regex}": partial(match_regex, name=_regex),
        f"column_values_to_not_match_{_regex}": partial(not_match_regex, name=_regex),
        f"column_values_to_match_{_like}": partial(like, name=_like, operator="LIKE"),
        f"column_values_to_not_match_{_like}": partial(like, name=_like, operator="NOT LIKE"),
    }

EXPECTATIONS = {f"dbt_expectations.expect_{name}": translate for name, translate in _EXPECTATIONS.items()}
