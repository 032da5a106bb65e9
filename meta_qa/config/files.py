"""Reading and writing the user's files, with errors that name the file and the cause."""

from __future__ import annotations

import os
import shutil
from pathlib import Path

from meta_qa.config.outputs import PathName, note_input, require_unread
from meta_qa.errors import MetaQaError

MIB = 1024 * 1024


def yaml_files_in(folder: PathName) -> list[Path]:
    """The .yaml and .yml files in a folder and below it, by name, except hidden ones."""

    def refuse(error: OSError) -> None:
        raise MetaQaError(f"cannot read {error.filename}: {error.strerror}.")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [Path(parent, name) for name in names if name[0] != "." and name.lower().endswith((".yaml", ".yml"))]
    return sorted(found)


def read_text(path: PathName, limit: int = 64 * MIB) -> str:
    """A UTF-8 file of at most `limit` bytes, less its byte order mark, with "\\n" for each line end."""
    note_input(path)
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = None if os.fstat(file.fileno()).st_size > limit else file.read(limit + 1)  # a pipe has no size
    except UnicodeDecodeError:
        raise MetaQaError(f"{path} is not UTF-8: save it as UTF-8.") from None
    except OSError as error:
        raise MetaQaError(f"cannot read {path}: {error.strerror}.") from None
    if text is None or len(text) > limit:
        raise MetaQaError(f"{path} is larger than the limit of {limit / MIB:g} MiB.")
    return text


def spacing_advice(text: str, line: int) -> str:
    """A sentence, with a space before it, if a line with bad syntax holds a space that only looks like one."""
    typed = "".join(text.split("\n")[line - 1 : line])
    odd = next((each for each in typed if each.isspace() and not each.isascii()), None)
    return f" The line holds a no-break or other odd space, U+{ord(odd):04X}: type a plain one." if odd else ""


def write_atomically(path: PathName, text: str) -> None:
    """Write a file whole or not at all. A device or a pipe cannot be replaced, and is written to."""
    require_unread(path)
    data = text.encode(errors="backslashreplace")
    try:
        if _is_stream(Path(path)):
            with open(path, "ab") as stream:  # appending spares what `>> log` already holds
                stream.write(data)
        else:
            _replace(Path(os.path.realpath(path)), data)
    except OSError as error:
        raise MetaQaError(f"cannot write {path}: {error.strerror}.") from None


def _is_stream(path: Path) -> bool:
    descriptor = str(path).startswith(("/dev/stdout", "/dev/stderr", "/dev/fd/", "/proc/self/fd/"))
    return descriptor or (path.exists() and not path.is_file())


def _replace(target: Path, data: bytes) -> None:
    existed = target.exists()
    if existed:
        target.open("ab").close()  # a rename alone would replace a read-only file
    draft = target.with_name(f".meta-qa-{os.urandom(6).hex()}.tmp")
    try:
        with draft.open("xb") as file:
            if existed:
                shutil.copymode(target, draft)
            file.write(data)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
