"""Imports, a catalog and its checks make many objects and little garbage. To look for it takes a fifth of a run."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager

NEW_OBJECTS = 200_000  # between two collections, where Python's default is a few hundred or thousand


@contextmanager
def collected_seldom() -> Iterator[None]:
    """Raise the collector's threshold and then put it back, unless it is that high already or switched off."""
    before = gc.get_threshold()[0]
    is_low = 0 < before < NEW_OBJECTS
    if is_low:
        gc.set_threshold(NEW_OBJECTS)
    try:
        yield
    finally:
        if is_low:
            gc.set_threshold(before)
