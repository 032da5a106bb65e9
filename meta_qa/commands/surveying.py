"""How most commands begin: open a source and survey it, that is, read its catalog and bind the checks in it."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, TypeAlias, TypedDict, Unpack

from meta_qa.binding.selection import Selection
from meta_qa.binding.survey import BindingOptions, Survey, take_survey
from meta_qa.commands.shards import with_named_shards, with_one_shard_families
from meta_qa.config.outputs import PathName
from meta_qa.config.settings import Settings, as_tuple
from meta_qa.errors import MetaQaError
from meta_qa.integrations import connect
from meta_qa.sources import Source, resolve
from meta_qa.text.times import instant
from meta_qa.warehouse import Access, Warehouse

if TYPE_CHECKING:
    from meta_qa.language.annotation_files import Entry

SourceName: TypeAlias = PathName | Source
Annotations: TypeAlias = "PathName | Mapping[str, Entry]"
Globs: TypeAlias = str | Sequence[str]
SANITY_START = "1971-01-01"


class SurveyOptions(TypedDict, total=False):
    """The keyword arguments of every command that surveys a source. Each is the flag of the same name."""

    tables: Globs
    exclude: Globs
    annotations: Annotations | Sequence[Annotations] | None
    dbt_schema: str | None
    now: datetime | date | str | None
    window: float | None
    sanity_start: datetime | date | str | None
    timeout: float | None
    max_bytes: int | None


@contextmanager
def surveyed(
    source: SourceName, *, narrow: bool = False, **options: Unpack[SurveyOptions]
) -> Iterator[tuple[Warehouse, Survey]]:
    """An open source and its survey."""
    binding = binding_options(options, source)
    with opened(source, options) as warehouse:
        yield warehouse, survey_of(warehouse, binding, narrow=narrow)


def opened(source: SourceName, options: SurveyOptions) -> AbstractContextManager[Warehouse]:
    return connect(source, access_of(options))


def access_of(options: SurveyOptions) -> Access:
    return Access(options.get("timeout"), options.get("max_bytes"))


def survey_of(
    warehouse: Warehouse, options: BindingOptions, remembered: Collection[tuple[str, str]] = (), *, narrow: bool = False
) -> Survey:
    """Read the catalog and bind its checks. With `narrow`, the engine may leave out tables that are not selected.

    `remembered` has the full and bare names of the tables in history, which --table may name although they are gone.
    """
    selection, named = options.selection, [name for name, _ in options.entries]
    queried: list[str] = []  # the tables that users' queries read, whose policies must be known
    if narrow and warehouse.has_policies and options.has_queries:
        from meta_qa.binding.queries import tables_named

        queried += tables_named(options.entries, warehouse.dialect.name)
    catalog = warehouse.catalog_of(selection.wanted(named + queried)) if narrow else warehouse.catalog()
    catalog = with_named_shards(with_one_shard_families(catalog, named, warehouse), selection.include)
    if any(entry.is_from_manifest for _, entry in options.entries):
        from meta_qa.binding.manifests import selected_entries

        options = options._replace(entries=list(selected_entries(options.entries, catalog, selection)))
    survey = take_survey(warehouse, catalog, selection.tables_in(catalog, warehouse.name, remembered), options)
    return replace(survey, unbound=[*survey.unbound, *selection.unread(catalog)], selection=selection)


def require_checks(survey: Survey) -> None:
    if not survey.unbound and not survey.checks:
        raise MetaQaError(
            f"no check found in {survey.source}. End a description with one, as in: Order key;@assert=[not_null]"
        )


def selection_of(options: SurveyOptions) -> Selection:
    return Selection(as_tuple(options.get("tables")), as_tuple(options.get("exclude")))


def binding_options(options: SurveyOptions, source: SourceName | None = None) -> BindingOptions:
    """Validate the keyword arguments, and read the annotations files that they name."""
    if unknown := options.keys() - SurveyOptions.__optional_keys__:
        raise TypeError(f"unexpected keyword argument {unknown.pop()!r}")
    window = None if options.get("window") is None else Decimal(str(options["window"]))
    if window is not None and not (window.is_finite() and window >= 0):
        raise MetaQaError(f"the window is a number of days, 0 or more, not {window}.")
    now = _time("now", options.get("now") or datetime.now(UTC))
    start = _time("sanity_start", options.get("sanity_start") or Settings.load().get("sanity_start") or SANITY_START)
    engine = resolve(source).engine if source else None
    annotations = options.get("annotations")
    files = (annotations,) if isinstance(annotations, str | os.PathLike | Mapping) else tuple(annotations or ())
    entries = [pair for file in files for pair in all_entries(file, engine, options.get("dbt_schema"))]
    paths = os.pathsep.join(sorted({os.path.abspath(each) for each in files if not isinstance(each, Mapping)}))
    given = [name for name in ("now", "sanity_start") if options.get(name)]
    return BindingOptions(now, start, window, entries, paths if files else None, selection_of(options), given=given)


def _time(name: str, value: datetime | date | str) -> datetime:
    try:
        return instant(value)
    except (ValueError, TypeError):
        raise MetaQaError(f'{name} is a time such as 2027-01-31 or 2027-01-31T06:00:00Z, not "{value}".') from None


def all_entries(
    annotations: Annotations, engine: str | None = None, dbt_schema: str | None = None
) -> list[tuple[str, Entry]]:
    """The entries of a file, or of each file in a folder, in order. `engine` is whose SQL another tool's file holds."""
    if isinstance(annotations, Mapping):
        return list(annotations.items())
    from meta_qa.commands.annotation_paths import entries_in, files_in

    files = files_in(annotations) if os.path.isdir(annotations) else [annotations]
    return [pair for file in files for pair in entries_in(file, engine, dbt_schema).items()]
