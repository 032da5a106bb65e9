"""Suggest checks: names and types give ideas, the operators try them on the data, and those that hold are written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, Unpack

from meta_qa.binding.survey import Survey, binder_for
from meta_qa.commands import surveying
from meta_qa.commands.suggest import broken, by_values, columns, drafting, keys, relationships, times, value_sets
from meta_qa.commands.suggest.drafting import Suggested, Suggestion, Texts
from meta_qa.commands.suggest.ideas import NOT_DUPLICATES, NOT_NULL, Idea, Profile, Trial
from meta_qa.commands.suggest.keys import Key
from meta_qa.commands.suggest.names import entity
from meta_qa.commands.suggest.profiling import Profiler
from meta_qa.commands.suggest.relationships import Candidates, Parent, Parents
from meta_qa.commands.surveying import SourceName, SurveyOptions
from meta_qa.execution.workers import Progress, workers
from meta_qa.language.parser import read
from meta_qa.language.unparser import call_text
from meta_qa.metadata import Annotation, Table, make_call
from meta_qa.warehouse import Warehouse

MOST_PARENTS = 3  # to try at once for a column, where a second read of it would be billed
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
            trials = _trials(ideas, survey.now, MOST_PARENTS if warehouse.dialect.bills_bytes else 1)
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

    entities = {"".join(entity(table)) for table in survey.catalog.tables}
    own = {t: not_ignored(t, keys.keys_of(t, entities)) for t in survey.catalog.tables if not is_ignored(t, None)}
    parents = Parents(own, {table: not_ignored(table, keys.possible_keys(table)) for table in own})
    ideas = {}
    for profile in profiles:
        usable = [key for key in own[profile.table] if key.column in profile.named]
        ideas[profile] = TableIdeas(
            usable,
            list(keys.key_ideas(profile, usable)),
            keys.grain_ideas(profile),
            list(relationships.declared_ideas(profile)),
            parents.of(profile),
            [*times.sanity_ideas(profile), *columns.number_ideas(profile)],
            list(times.order_ideas(profile)),
        )
    return ideas


def _trials(ideas: Mapping[Profile, TableIdeas], now: datetime, most_parents: int) -> dict[Profile, list[Trial]]:
    trials: dict[Table, list[Trial]] = {}
    for profile, own in ideas.items():
        named = [
            relationships.named_idea(profile.table, column, parent)
            for column, groups in own.parents.items()
            for parent in relationships.likeliest(groups, most_parents)
        ]
        tried = [*own.keys, *own.declared, *named, *own.sanity, *own.orders]
        trials[profile.table] = [
            *((column.name, NOT_NULL) for column in profile.named),
            *(idea.trial for idea in tried),
            *(() if any(key.is_sure for key in own.own) else own.grain_trials),
            *times.rhythm_trials(profile, now),
        ]
    # A parent's column must prove to be a key. Outside the selection, only one that is named as a key is read.
    groups = (group for own in ideas.values() for candidates in own.parents.values() for group in candidates)
    profiles = {profile.table: profile for profile in ideas}
    selected = set(profiles)
    for table, key in dict.fromkeys(parent for group in groups for parent in group):
        if (key.is_sure or table in selected) and not (key.column.hidden or key.column.denied):
            profiles.setdefault(table, Profile(table, Annotation(), {}))
            trials.setdefault(table, []).append((key.column.name, NOT_DUPLICATES))
    return {profile: trials[table] for table, profile in profiles.items()}


def _follow_up(
    profiler: Profiler, ideas: Mapping[Profile, TableIdeas], trials: Mapping[Profile, Sequence[Trial]]
) -> dict[Profile, list[Idea]]:
    """Try what the first profile makes worth trying. Gives each table's relationships, and the keys that others use."""
    tried = {profile.table: profile for profile in trials}
    links = {profile: list(own.declared) for profile, own in ideas.items()}
    parents: dict[Profile, dict[str, Parent]] = {}
    for profile, own in ideas.items():
        proven = {idea.column for idea in profile.confirmed(own.keys)} & {k.column.name for k in own.own if k.is_sure}
        unlinked = {name: groups for name, groups in own.parents.items() if name not in proven}
        named = {name: relationships.chosen(profile, name, groups, tried) for name, groups in unlinked.items()}
        parents[profile] = {name: parent for name, parent in named.items() if parent}
        links[profile] += [relationships.named_idea(profile.table, *pair) for pair in parents[profile].items()]
    if not profiler.warehouse.dialect.bills_bytes:
        more = {p: [idea.trial for idea in links[p]] for p in ideas}
        for profile, own in ideas.items():
            more[profile] += [] if profile.confirmed(own.keys) else own.grain_trials
        profiler.confirm({p: [trial for trial in own if trial not in trials[p]] for p, own in more.items()})
        linked = {p: {idea.column for idea in own if not broken.is_wrong(p, idea)} for p, own in links.items()}
        for profile, found in by_values.parents(profiler, {p: own.own for p, own in ideas.items()}, linked).items():
            parents[profile] |= found
            for name, parent in found.items():
                idea = relationships.named_idea(profile.table, name, parent)
                links[profile].append(idea._replace(why=f"its values are those of a key of {parent.table.name}"))
    for child, chosen in parents.items():
        for name, parent in chosen.items():
            if tried.get(parent.table) in links and child.holds(
                relationships.named_idea(child.table, name, parent).trial
            ):
                why = f"{child.table.name}.{name} points to it"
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
    yield from ((1, idea) for idea in times.freshness(profile, now)[1])


def _findings(profile: Profile, ideas: TableIdeas, links: Sequence[Idea], now: datetime) -> list[Idea]:
    unique = profile.confirmed(ideas.keys) or keys.best_grain(profile, ideas.grains)
    others = [
        *unique,
        *profile.confirmed([*links, *ideas.sanity]),
        *times.least_orders(profile.confirmed(ideas.orders), profile),
        *times.freshness(profile, now)[0],
        *value_sets.value_ideas(profile),
    ]
    nulls = list(columns.null_ideas(profile, unique[0] if unique else None))
    if times.clock(profile):  # the monitor sees NULLs flood into the other columns
        checked = {name for idea in others for name in ([idea.column] if idea.column else idea.call.args)}
        nulls = [idea for idea in nulls if idea.is_firm or idea.column in checked]
    return [*nulls, *others, MONITOR]


def _add_comments(draft: Suggested, profile: Profile) -> None:
    table = profile.table
    if profile.problem:
        draft.problems.append(f"{table.full_name}: {profile.problem}")
        draft.comment(table, None, f"Not profiled: {profile.problem}")
    elif not profile.rows:
        period = "" if profile.window is None else f" in the last {profile.window:g} days"
        draft.comment(table, None, f"No rows{period}, so nothing to suggest.")
