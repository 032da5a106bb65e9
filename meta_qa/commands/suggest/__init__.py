"""Suggest checks: names and types give ideas, the operators try them on the data, and those that hold are written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Unpack

from meta_qa.binding.survey import Survey, binder_for
from meta_qa.commands import surveying
from meta_qa.commands.suggest import broken, columns, drafting, keys, relationships, times, value_sets
from meta_qa.commands.suggest.by_names import Aliases
from meta_qa.commands.suggest.drafting import Suggested, Suggestion, Texts
from meta_qa.commands.suggest.ideas import NOT_DUPLICATES, NOT_NULL, Idea, Profile, Trial
from meta_qa.commands.suggest.keys import Key
from meta_qa.commands.suggest.names import entity, unprefixed
from meta_qa.commands.suggest.profiling import Profiler
from meta_qa.commands.suggest.relationships import Candidates, Links, link_idea
from meta_qa.commands.surveying import SourceName, SurveyOptions
from meta_qa.execution.workers import Progress, workers
from meta_qa.language.parser import read
from meta_qa.language.unparser import call_text
from meta_qa.metadata import Annotation, Table, make_call
from meta_qa.warehouse import Warehouse

MONITOR = Idea(
    None, make_call("monitor"), "watches volume, arrival, schema, values and labels against the table's past"
)


class TableIdeas(NamedTuple):
    """The checks to try on one table, chosen from the catalog alone."""

    own: list[Key]
    keys: list[Idea]
    grains: list[Idea]
    declared: list[Idea]
    parents: dict[str, Candidates]
    sanity: list[Idea]
    orders: list[Idea]

    @property
    def grain_trials(self) -> list[Trial]:
        return [trial for grain in self.grains for trial in (grain.trial, *keys.members(grain))]


def suggest(
    source: SourceName, *, jobs: int | None = None, progress: Progress | None = None, **options: Unpack[SurveyOptions]
) -> Suggested:
    """An annotations file for the selected tables: their descriptions, with new checks that pass today.

    The arguments are the flags of `meta-qa suggest`. Nothing is written to the source.
    """
    terms, draft = surveying.binding_options(options, source), Suggested()
    with surveying.opened(source, options) as warehouse:
        terms = terms._replace(window=None)  # a window that suggestions rest on is written into the file
        survey = surveying.survey_of(warehouse, terms)
        given = drafting.given_texts(terms.entries, survey.catalog, draft)
        profiles = {each.table: Profile(each.table, each.annotation, each.columns) for each in survey.tables}
        for profile in profiles.values():
            profile.problem = _why_not_profiled(profile, warehouse)
        ideas = _ideas(survey, [profile for profile in profiles.values() if not profile.problem], given)
        with workers(jobs or warehouse.jobs, warehouse.cancel) as pool:
            binder = binder_for(warehouse, survey.catalog, terms)
            profiler = Profiler(warehouse, binder, pool, progress, options.get("window"))
            trials = _trials(ideas, warehouse.dialect.bills_bytes)
            profiler.run(trials)
            links = _follow_up(profiler, {p: own for p, own in ideas.items() if p.rows}, trials)
        draft.bytes_billed = warehouse.bytes_billed

    faults = [(share, p, idea) for p in links for share, idea in _faults(p, ideas[p], links[p], survey.now)]
    for _, profile, idea in sorted(faults, key=lambda fault: (not fault[2].is_firm, -fault[0])):
        draft.broken.append(Suggestion(profile.table.full_name, idea.column, call_text(idea.call), idea.why))
    for table in sorted(survey.catalog.tables, key=lambda table: table.full_name):
        if table in profiles or table in given or table.full_name in survey.ignored:
            texts = drafting.descriptions(table, given.get(table, {}))
            if table in profiles:
                profile = profiles[table]
                found = _findings(profile, ideas[profile], links[profile], survey.now) if profile.rows else []
                _add_comments(draft, profile)
                drafting.write(draft, profile, texts, found)
            draft.add(table, texts)
    return draft


def _why_not_profiled(profile: Profile, warehouse: Warehouse) -> str:
    if mistake := profile.annotation.mistake:
        return f"its description is left alone until its syntax is mended: {mistake.reason}"
    return warehouse.hidden(profile.table)


def _ideas(survey: Survey, profiles: Sequence[Profile], given: Mapping[Table, Texts]) -> dict[Profile, TableIdeas]:
    def is_ignored(table: Table, column: str | None) -> bool:
        stored = table.column(column).description if column else table.description
        params = {**read(stored).params, **read(given.get(table, {}).get(column, "")).params}
        return bool(params.get("ignore"))

    def not_ignored(table: Table, found: Iterable[Key]) -> list[Key]:
        return [key for key in found if not is_ignored(table, key.column.name)]

    tables = survey.catalog.tables
    entities = {"".join(thing) for thing in (*map(entity, tables), *unprefixed(tables).values())}
    own = {t: not_ignored(t, keys.keys_of(t, entities)) for t in tables if not is_ignored(t, None)}
    aliases = Aliases({table: not_ignored(table, keys.possible_keys(table, own[table])) for table in own})
    ideas = {}
    for profile in profiles:
        usable = [key for key in own[profile.table] if key.column in profile.named]
        ideas[profile] = TableIdeas(
            usable,
            list(keys.key_ideas(profile, usable)),
            keys.grain_ideas(profile),
            list(relationships.declared_ideas(profile)),
            relationships.by_name(profile, aliases, usable),
            [*times.sanity_ideas(profile), *columns.number_ideas(profile)],
            list(times.order_ideas(profile)),
        )
    return ideas


def _trials(ideas: Mapping[Profile, TableIdeas], reads_once: bool) -> dict[Profile, list[Trial]]:
    """What each table's first profile tries. Where a second read would be billed, that has its likeliest links too."""
    trials: dict[Table, list[Trial]] = {}
    for profile, own in ideas.items():
        table = profile.table
        links = [
            (name, parent)
            for name, each in own.parents.items()
            if reads_once
            for parent in relationships.likeliest(each)
        ]
        trials[table] = [
            *((column.name, NOT_NULL) for column in profile.named),
            *(idea.trial for idea in (*own.keys, *own.declared, *own.sanity, *own.orders)),
            *((key.column.name, NOT_DUPLICATES) for key in own.own),
            *(trial for link in links for trial in (link_idea(table, *link).trial, (link[0], NOT_DUPLICATES))),
            *(() if any(key.is_sure for key in own.own) else own.grain_trials),
        ]
    # A parent's column must prove to be a key. Outside the selection, only one that a name points to plainly is read.
    profiles = {profile.table: profile for profile in ideas}
    selected = set(profiles)
    for (table, key), points in (
        pair for own in ideas.values() for each in own.parents.values() for pair in each.items()
    ):
        is_wanted = table in selected or (key.is_sure and points >= relationships.ENOUGH_POINTS)
        if is_wanted and not (key.column.hidden or key.column.denied):
            profiles.setdefault(table, Profile(table, Annotation(), {}))
            trials.setdefault(table, []).append((key.column.name, NOT_DUPLICATES))
    return {profile: list(dict.fromkeys(trials[table])) for table, profile in profiles.items()}


def _follow_up(
    profiler: Profiler, ideas: Mapping[Profile, TableIdeas], trials: Mapping[Profile, Sequence[Trial]]
) -> dict[Profile, list[Idea]]:
    """Try what the first profile makes worth trying. Gives each table's relationships, and the keys that others use."""
    tried = {profile.table: profile for profile in trials}
    weigher = Links(tried, {profile: own.own for profile, own in ideas.items()})
    lists = {profile: own.parents for profile, own in ideas.items()}
    if not profiler.warehouse.dialect.bills_bytes:
        lists = {profile: weigher.shortlist(profile, named) for profile, named in lists.items()}
        more = {
            p: [link_idea(p.table, name, parent).trial for name in own for parent in own[name]]
            for p, own in lists.items()
        }
        for profile, own in ideas.items():
            more[profile] += [] if profile.confirmed(own.keys) else own.grain_trials
        profiler.confirm({p: [trial for trial in own if trial not in trials[p]] for p, own in more.items()})
        profiler.confirm({p: weigher.to_count(p, own) for p, own in lists.items()})
    links = {profile: list(own.declared) for profile, own in ideas.items()}
    for child, own_lists in lists.items():
        for parent, idea in weigher.chosen(child, own_lists):
            links[child].append(idea)
            if tried.get(parent.table) in links and child.holds(idea.trial):
                why = f"{child.table.name}.{idea.column} points to it"
                ideas[tried[parent.table]].keys.append(Idea(parent.key.column.name, NOT_DUPLICATES, why))
    return links


def _faults(profile: Profile, ideas: TableIdeas, links: Sequence[Idea], now: datetime) -> Iterator[tuple[float, Idea]]:
    """What is broken in a table, each with the share of its rows that fail."""
    own = ideas.keys
    if wide := [each for each in profile.confirmed(own) if each.call.args] or keys.best_grain(profile, ideas.grains):
        own = [idea for idea in own if idea.column not in wide[0].call.args]  # a part of a key may repeat
    required = [idea._replace(call=NOT_NULL) for idea in own if idea.is_firm and idea.column]
    unique = {idea.trial: idea for idea in reversed(own)}.values()
    yield from broken.faults(profile, [*unique, *required, *links, *ideas.sanity, *times.named_orders(ideas.orders)])
    if (fresh := times.freshness(profile, now)) and not fresh.holds:
        yield 1, fresh.idea


def _findings(profile: Profile, ideas: TableIdeas, links: Sequence[Idea], now: datetime) -> list[Idea]:
    unique = profile.confirmed(ideas.keys) or keys.best_grain(profile, ideas.grains)
    others = [
        *unique,
        *profile.confirmed([*links, *ideas.sanity]),
        *times.least_orders(profile.confirmed(ideas.orders), profile),
        *([fresh.idea] if (fresh := times.freshness(profile, now)) and fresh.holds else []),
        *value_sets.value_ideas(profile),
    ]
    # The monitor sees NULLs flood into the columns that have no check.
    own_keys = (idea for idea in ideas.keys if idea.is_firm)
    checked = {name for idea in (*own_keys, *others) for name in ([idea.column] if idea.column else idea.call.args)}
    nulls = columns.null_ideas(profile, unique[0] if unique else None)
    return [*(idea for idea in nulls if idea.is_firm or idea.column in checked), *others, MONITOR]


def _add_comments(draft: Suggested, profile: Profile) -> None:
    table = profile.table
    if profile.problem:
        draft.problems.append(f"{table.full_name}: {profile.problem}")
        draft.comment(table, None, f"Not profiled: {profile.problem}")
    elif not profile.rows:
        period = "" if profile.window is None else f" in the last {profile.window:g} days"
        draft.comment(table, None, f"No rows{period}, so nothing to suggest.")
