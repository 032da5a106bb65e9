"""What an ordinary user can learn of a table's policies, which only administrators may list.

A query plan shows row-level security. It does not show masking, but AWS documents that a relation with a masking policy
refuses a statement whose case sensitivity differs from the user's default, and names that as the reason. So the plan
is asked for with such a setting, one which changes the meaning of no table's or column's name.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

from sqlglot import exp

from meta_qa import sql
from meta_qa.dialect import Dialect
from meta_qa.errors import Disconnected, QueryError
from meta_qa.integrations.catalogs import Rows
from meta_qa.integrations.redshift.failures import ProtectedByPolicy
from meta_qa.metadata import Table

SETTING = "enable_case_sensitive_super_attribute"


class Policies(NamedTuple):
    rows: str = ""  # why some rows may be hidden
    values: str = ""  # why the values of any column may not be the real ones


def changed_setting(fetch: Callable[[str], Rows]) -> str:
    """The statement that sets SETTING to the opposite of the user's default."""
    [(default,)] = fetch(f"SELECT CURRENT_SETTING('{SETTING}')")
    return f"SET LOCAL {SETTING} TO {'false' if default.lower() in ('on', 'true') else 'true'}"


def read_policies(fetch: Callable[..., Rows], dialect: Dialect, setting: Callable[[], str], table: Table) -> Policies:
    """`fetch` runs a query after the settings that it is given, and `setting` gives the `changed_setting`."""

    def plan(settings: Sequence[str], selected: sql.Tree | None = None) -> Rows:
        """The plan of reading every column, or of counting rows where a column is denied or nested."""
        try:
            return fetch(f"EXPLAIN {dialect.write(dialect.select([selected or exp.Star()], table))}", settings)
        except QueryError as error:
            if selected or isinstance(error, ProtectedByPolicy | Disconnected):
                raise
            return plan(settings, sql.count())

    # A user who sees a table's masks sees them all, column by column. Beneath a view there may be more.
    knows_masks = table.type == "table" and any(column.hidden for column in table.columns)
    values = ""
    try:
        try:
            lines = plan([] if knows_masks else [setting()])
        except ProtectedByPolicy as refusal:
            values = f"a masking policy on {table.full_name} may change its values" if refusal.is_masked else ""
            lines = plan([])
    except QueryError as error:
        return Policies(f"whether a policy hides data of {table.full_name} is unknown ({error})")
    is_secured = any(" SecureScan" in line for (line,) in lines)
    return Policies(f"row-level security on {table.full_name} may hide rows" if is_secured else "", values)
