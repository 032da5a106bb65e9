"""Finds a commit of a Delta log that a crash or a copy cut at the end of a line. deltalake would read it as whole."""

from __future__ import annotations

import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import partial

from meta_qa.errors import MetaQaError
from meta_qa.integrations.files.folders import DELTA_LOG
from meta_qa.integrations.files.storage import Entry, Storage

# The metrics in which deltalake counts a commit's own files. Spark's may count files that it leaves out of the commit.
ADDED = ("num_added_files", "num_target_files_added", "numFilesAdded", "numRestoredFile")
REMOVED = ("num_removed_files", "num_target_files_removed", "numFilesRemoved", "numRemovedFile")


def require_whole_commits(storage: Storage, root: str, version: int) -> None:
    """Check the commits that this version is made of: those since the last checkpoint."""
    files = [each for each in storage.entries(f"{root}/{DELTA_LOG}") if re.match(r"\d{20}\.", each.name)]
    newest_first = sorted((each for each in files if int(each.name[:20]) <= version), reverse=True)
    checkpoints = (each for each in newest_first if ".checkpoint." in each.name and storage.size(each))
    start = next((int(each.name[:20]) for each in checkpoints), -1)
    commits = [each for each in newest_first if each.name[20:] == ".json" and int(each.name[:20]) > start]
    with ThreadPoolExecutor() as pool:
        for commit, is_whole in zip(commits, pool.map(partial(_is_whole, storage), commits), strict=True):
            if not is_whole:
                raise MetaQaError(f"its commit {DELTA_LOG}/{commit.name} is empty or cut short.")


def _is_whole(storage: Storage, commit: Entry) -> bool:
    size = storage.size(commit)
    lines = storage.read(commit, 0, size).splitlines() if size else []
    kinds: Counter[str] = Counter()
    metrics: Counter[str] = Counter()
    try:
        for action in map(json.loads, filter(bytes.strip, lines)):
            kinds.update(action.keys())
            stated = (action.get("commitInfo") or {}).get("operationMetrics") or {}
            metrics.update({name: int(stated.get(name) or 0) for name in (*ADDED, *REMOVED)})
    except ValueError:
        return False
    added, removed = (sum(metrics[name] for name in names) for names in (ADDED, REMOVED))
    return bool(kinds) and kinds["add"] + kinds["cdc"] >= added and kinds["remove"] >= removed
