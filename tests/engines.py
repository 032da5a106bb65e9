"""The one list of the beds that tests of every engine run on. A module of fixtures adds to it by naming its own."""

from importlib import import_module

import pytest

from tests.conftest import pytest_plugins

FIXTURES = [import_module(name) for name in pytest_plugins]
BEDS, FULL_BEDS, SECOND_CATALOGS = (
    [name for module in FIXTURES for name in getattr(module, kind, ())]
    for kind in ("BEDS", "FULL_BEDS", "SECOND_CATALOGS")
)
ENGINES = ["duck", "pg", "bq", "redshift", *BEDS, *FULL_BEDS]


def every_engine(*quick, without=(), also=()):
    """Parameters for a test that runs on a bed of each engine. All but the `quick` beds are marked `full`."""
    names = (name for name in [*ENGINES, *also] if name not in without)
    return [pytest.param(name, marks=() if name in quick else pytest.mark.full) for name in names]
