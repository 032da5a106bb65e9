"""The folder that docs go to. Each file names itself as ours on its first line, and no other file is touched."""

from __future__ import annotations

import os
import time
from collections.abc import Collection, Iterable, Iterator, Set
from contextlib import contextmanager, suppress
from pathlib import Path

from meta_qa.config.files import write_atomically
from meta_qa.config.outputs import note_input
from meta_qa.errors import MetaQaError
from meta_qa.reports.pages import PAGES

_COMMENTS = {"md": "<!-- {} -->", "html": "<!-- {} -->", "css": "/* {} */", "js": "// {}", "jsonl": '"{}"'}


def mark(path: str) -> str:
    """A file's first line. It holds the path, so that a page that someone copied to another name is theirs."""
    return _COMMENTS[path.rpartition(".")[2]].format(f"meta-qa wrote {path} and will overwrite it.")


def is_ours(folder: Path, path: str) -> bool:
    target = os.path.join(folder, path)
    if os.path.islink(target) or not os.path.isfile(target):
        return False
    with open(target, "rb") as file:
        return mark(path).encode() in file.readline(400)


@contextmanager
def explaining_errors(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise MetaQaError(f"cannot write the docs: {error.filename or folder}: {error.strerror}.") from None


def refuse_foreign(folder: Path, paths: Collection[str]) -> None:
    """Raise unless every path is free or ours, in a folder that can be written."""
    for parent in (folder / name for name in sorted({PAGES, *map(os.path.dirname, paths)})):
        nearest = next(place for place in (parent, *parent.parents) if os.path.lexists(place))
        if not nearest.is_dir():
            raise MetaQaError(f"cannot write the docs: {nearest} is not a folder.")
        if not os.access(nearest, os.W_OK):
            raise MetaQaError(f"cannot write the docs: no permission to write in {nearest.absolute()}.")
    for path in paths:
        note_input(folder / path)
        if os.path.lexists(os.path.join(folder, path)) and not is_ours(folder, path):
            raise MetaQaError(
                f"{folder / path} was not written by meta-qa, so it stays as it is and no docs were written. "
                "Move it, or choose another folder."
            )


def own_pages(folder: Path, suffix: str, but: Set[str]) -> set[str]:
    """The paths of the pages that earlier runs wrote, except for those in `but`."""
    paths = {f"{PAGES}/{page.name}" for page in (folder / PAGES).glob(f"*{suffix}")}
    return {path for path in paths - but if is_ours(folder, path)}


def read(folder: Path, path: str) -> str:
    """The text of a file of ours, without its mark."""
    return (folder / path).read_text(encoding="utf-8", errors="replace").partition("\n")[2]


def write(folder: Path, files: Iterable[tuple[str, str]]) -> None:
    for path, text in files:
        target, marked = folder / path, f"{mark(path)}\n{text}"
        try:
            if target.read_bytes() == marked.encode():
                continue  # an untouched file is not uploaded or rebuilt again
        except FileNotFoundError:
            target.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(target, marked)


def remove_temporary_files(folder: Path) -> None:
    """Remove what a killed run left. The files of a run that is still writing are never a minute old."""
    for temporary in [*folder.glob(".meta-qa-*.tmp"), *folder.glob("*/.meta-qa-*.tmp")]:
        with suppress(FileNotFoundError):
            if temporary.lstat().st_mtime < time.time() - 60:
                temporary.unlink()
