"""Reads what --annotations names: an annotations file, a file of dbt's, an ODCS contract, or a folder of them."""

from __future__ import annotations

import os
import re
from pathlib import Path

from meta_qa.config.files import read_text, yaml_files_in
from meta_qa.config.outputs import PathName
from meta_qa.errors import MetaQaError
from meta_qa.language.annotation_files import Entry, load

_DBT_KEY = re.compile(r"""(?m)^["']?(?:models|sources|seeds|snapshots)["']? *:""")
_OWN_KEY = re.compile(r"""(?m)^["']?(?:tables|schemas|kind)["']? *:""")
_BACKUP = re.compile(r"(?m)^# seal: ")


def entries_in(path: PathName, engine: str | None, dbt_schema: str | None) -> dict[str, Entry]:
    """The entries of one file, or of a folder of dbt's files. Other tools' readers load only if they are needed."""

    def from_other_tool() -> dict[str, Entry] | None:
        from meta_qa.commands.importing import foreign_entries

        return foreign_entries(path, engine, dbt_schema)

    if os.path.isdir(path) or os.fspath(path).lower().endswith(".json"):
        return from_other_tool() or load(path)
    try:
        return load(path)
    except MetaQaError:
        if os.path.isfile(path) and (found := from_other_tool()):  # a pipe can be read only once
            return found
        raise


def files_in(folder: PathName) -> list[PathName]:
    """The YAML files in a folder and below it, by name, except hidden ones and the backups of `annotate push`.

    dbt's files are read together, so the folder itself stands for them.
    """
    if Path(folder, "dbt_project.yml").exists():
        return [folder]
    texts = {path: text for path in yaml_files_in(folder) if not _BACKUP.search(text := read_text(path))}
    if not texts:
        raise MetaQaError(f"{folder} holds no annotations file. Their names end in .yaml or .yml.")
    if any(_DBT_KEY.search(text) and not _OWN_KEY.search(text) for text in texts.values()):
        return [folder, *(path for path, text in texts.items() if _OWN_KEY.search(text))]
    return [*texts]
