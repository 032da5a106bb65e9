"""The rows that a Delta table has deleted from files that it still uses.

deltalake would give them as a flag for every row of those files, all at once. So the bitmaps are read here, as
Delta's protocol lays them out, and only the deleted rows take memory.
"""

from __future__ import annotations

import base64
import re
import zlib
from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Any
from urllib.parse import unquote
from uuid import UUID

from arro3.core import Array, Table
from pyroaring import BitMap64

from meta_qa.errors import MetaQaError
from meta_qa.integrations.files.reading import Shelf
from meta_qa.integrations.files.storage import Entry, Storage

MAGIC = (1681511377).to_bytes(4, "little")
_LETTERS = "abcdefghijklmnopqrstuvwxyz"
_Z85_TO_BASE85 = str.maketrans(
    f"{_LETTERS}{_LETTERS.upper()}.-:+=^!/*?&<>()[]{{}}@%$#", f"{_LETTERS.upper()}{_LETTERS}!#$%&()*+-;<=>?@^_`{{|}}~"
)
Vector = Mapping[str, Any]  # the log's description of one file's bitmap


def inside(root: str, uri: str) -> str:
    """The path of a file that the log names. A log gets no reach beyond its own table's folder."""
    path = re.sub("^s3[an]:", "s3:", re.sub("^file:(//)?", "", unquote(uri))).removeprefix(f"{root}/")
    if re.match(r"/|\w+:/", path) or ".." in path.split("/"):
        raise MetaQaError("its log names files outside its folder, as a shallow clone's does, which is not supported.")
    return f"{root}/{path}"


def keep_deleted_rows(shelf: Shelf, storage: Storage, root: str, vectors: Sequence[Vector | None]) -> int:
    """Fill the shelf's table with the position of each deleted row and of its file, and count them."""
    present = {position: vector for position, vector in enumerate(vectors) if vector}
    shelf.keep("SELECT NULL::UBIGINT AS qa_file, NULL::BIGINT AS qa_row WHERE false")
    with ThreadPoolExecutor() as pool:
        for position, bitmap in zip(present, pool.map(partial(_bitmap, storage, root), present.values()), strict=True):
            if bitmap:
                with shelf.holding(Table.from_pydict({"row": Array.from_buffer(bitmap.to_array())})) as rows:
                    shelf.database.execute(f"INSERT INTO {shelf.table} SELECT {position}, * FROM {rows}")
    return sum(vector["cardinality"] for vector in present.values())


def _bitmap(storage: Storage, root: str, vector: Vector) -> BitMap64:
    try:
        data = _bytes_of(storage, root, vector)
        if data.startswith(MAGIC) and len(bitmap := BitMap64.deserialize(data[4:])) == vector["cardinality"]:
            return bitmap
    except ValueError:
        pass
    raise MetaQaError("one of its deletion vectors is damaged, so it is unknown which rows are deleted.")


def _bytes_of(storage: Storage, root: str, vector: Vector) -> bytes:
    """A bitmap is in the log itself, or in a file between its length and its checksum."""
    kind, place, size = vector["storageType"], vector["pathOrInlineDv"], vector["sizeInBytes"]
    if kind == "i":
        return _from_z85(place)[:size]
    if kind == "u":  # an optional folder, and then a UUID
        place = f"{place[:-20]}/deletion_vector_{UUID(bytes=_from_z85(place[-20:]))}.bin".lstrip("/")
    found = storage.read(Entry(inside(root, place)), (vector["offset"] or 0) + 4, size + 4)
    return found[:size] if zlib.crc32(found[:size]).to_bytes(4, "big") == found[size:] else b""


def _from_z85(encoded: str) -> bytes:
    return base64.b85decode(encoded.translate(_Z85_TO_BASE85))
