"""The incidents that `monitor` is to catch, as DuckDB statements that spoil one table."""

from typing import NamedTuple


class Target(NamedTuple):
    """A table, and the columns on which its incidents are staged. An incident that needs one it lacks is left out."""

    table: str
    time: str = ""
    number: str = ""
    text: str = ""
    key: str = ""
    label: str = ""
    other: str = ""  # any column, to drop or rename
    stamp: str = ""  # the time column, if its hours follow the working day


LAST = "{time} >= DATE '{day}'"
HALF = "hash(rowid) % 2 = 0"
USUAL_LABEL = "(SELECT mode({label}) FROM {table})"
USUAL_NUMBER = "(SELECT quantile_disc({number}, 0.5) FROM {table})"
PAST_DAY = "(SELECT max({time}::DATE) FROM {table} WHERE {time} < DATE '{day}' - 5)"
DAILY = {
    "load missed": f"DELETE FROM {{table}} WHERE {LAST}",
    "load partial": f"DELETE FROM {{table}} WHERE {LAST} AND hash(rowid) % 5 < 3",
    "load doubled": f"INSERT INTO {{table}} FROM {{table}} WHERE {LAST}",
    "past day lost": f"DELETE FROM {{table}} WHERE {{time}}::DATE = {PAST_DAY}",
    "history deleted": "DELETE FROM {table} WHERE {time} < DATE '{day}' - 4",
    "late": "DELETE FROM {table} WHERE {time} >= DATE '{day}' + INTERVAL 6 HOUR",
    "times in 1970": f"UPDATE {{table}} SET {{time}} = '1970-01-01' WHERE {LAST} AND hash(rowid) % 5 = 0",
    "times ahead": f"UPDATE {{table}} SET {{time}} = '2099-01-01' WHERE {LAST} AND hash(rowid) % 5 = 0",
    "zone shifted": f"UPDATE {{table}} SET {{stamp}} = {{stamp}} + INTERVAL 5 HOUR WHERE {LAST}",
}
VALUES = {
    "NULLs": f"UPDATE {{table}} SET {{number}} = NULL WHERE {LAST} AND {HALF}",
    "zeros": f"UPDATE {{table}} SET {{number}} = 0 WHERE {LAST} AND {HALF}",
    "blanks": f"UPDATE {{table}} SET {{text}} = '' WHERE {LAST} AND {HALF}",
    "unit changed": f"UPDATE {{table}} SET {{number}} = {{number}} * 100 WHERE {LAST}",
    "sign flipped": f"UPDATE {{table}} SET {{number}} = -{{number}} WHERE {LAST}",
    "gone constant": f"UPDATE {{table}} SET {{number}} = {USUAL_NUMBER} WHERE {LAST}",
    "text cut": f"UPDATE {{table}} SET {{text}} = left({{text}}, length({{text}}) * 2 // 3) WHERE {LAST}",
    "case changed": f"UPDATE {{table}} SET {{text}} = lower({{text}}) WHERE {LAST}",
    "key repeats": f"UPDATE {{table}} SET {{key}} = {{key}} // 2 * 2 WHERE {LAST}",
    "label missing": f"DELETE FROM {{table}} WHERE {LAST} AND {{label}} = {USUAL_LABEL}",
    "label new": f"UPDATE {{table}} SET {{label}} = '99' WHERE {LAST} AND hash(rowid) % 5 = 0",
}
WHOLE = {
    "table halved": f"DELETE FROM {{table}} WHERE {HALF}",
    "table doubled": "INSERT INTO {table} FROM {table}",
    **{name: text.replace(LAST, "true") for name, text in VALUES.items()},
}
SCHEMA = {
    "table dropped": "DROP TABLE {table}",
    "column dropped": "ALTER TABLE {table} DROP {other}",
    "column renamed": "ALTER TABLE {table} RENAME {other} TO renamed",
    "column retyped": "ALTER TABLE {table} ALTER {number} TYPE VARCHAR",
}


def incidents(target: Target, day: object) -> dict[str, str]:
    """By name, the statement that stages each incident on this day."""
    lacking = [f"{{{name}}}" for name, value in target._asdict().items() if not value]
    possible = ((DAILY | VALUES if target.time else WHOLE) | SCHEMA).items()
    return {
        name: text.format(day=day, **target._asdict())
        for name, text in possible
        if not any(each in text for each in lacking)
    }
