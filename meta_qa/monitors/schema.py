"""Schema: whether the table still has the columns that it had, with the same types."""

from __future__ import annotations

from meta_qa.monitors.memory import Memory
from meta_qa.monitors.watch import Finding, Watch
from meta_qa.text.wording import counted

MOST_NAMED = 5


def accept(memory: Memory) -> None:
    """Take the columns of the last scan for the usual ones. What has changed since then is not accepted."""
    memory.columns = memory.incidents.pop("schema", None)


def finding(watch: Watch) -> Finding:
    """A lost column is reported until it is back or accepted. An added one is news."""
    memory, rule = watch.memory, watch.rule
    # A file's column with no value has no type yet.
    has = {each.name: "" if each.untyped else each.stored_type for each in watch.table.columns}
    denied = {each.name for each in watch.table.columns if each.denied}
    has = {name: kind for name, kind in has.items() if name not in denied}
    had, memory.columns = memory.columns, has
    if had is None:
        return Finding(None, "its columns are now noted, and the next scan is compared with them")
    if had == has:
        return Finding(True, f"it has the same {counted(len(has), 'column')}")

    def is_watched(name: str) -> bool:
        return not rule.ignores(name) and (name in watch.described.columns or name not in has)

    added = [name for name in has if name not in had and is_watched(name)]
    changes, kept = dict[str, str](), dict(has)
    in_its_place = dict(zip(had, has, strict=False))
    for name, kind in had.items():
        if name in has and not (kind and has[name]):
            kept[name] = kind or has[name]
        elif is_watched(name) and has.get(name) != kind:
            kept[name] = kind
            alike = [
                each for each in added if has[each] == kind and (len(added) == 1 or each == in_its_place.get(name))
            ]
            if name in has:
                changes[f"{has[name]}:{name}"] = f"{name} was {kind} and is now {has[name]}"
            elif name in denied:
                changes[name] = f"{name} can no longer be read"
            elif alike:
                added.remove(alike[0])
                del kept[alike[0]]
                changes[name] = f"{name} is gone, and seems to be renamed to {alike[0]}"
            else:
                changes[name] = f"{name} is gone"
    memory.columns = {name: kept[name] for name in had if name in kept} | kept
    if added:
        watch.news.append(f"{watch.table.full_name} has {counted(len(added), 'new column')}: {few(added)}.")
    if changes:
        memory.incidents["schema"] = has
        return Finding(False, few([*changes.values()]), kind="changed", parts=changes)
    return Finding(True, "it has all the columns that it had")


def few(items: list[str]) -> str:
    """A list that is short enough for a message."""
    rest = len(items) - MOST_NAMED
    return "; ".join(items[:MOST_NAMED]) + (f"; and {rest:,} more" if rest > 0 else "")
