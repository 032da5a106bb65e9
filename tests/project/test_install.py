"""The package works where it is installed, away from the checkout."""

import configparser
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from meta_qa.engines import built_in
from tests import ROOT
from tools.beds.environments import find_python, uv

NEWEST_PYTHON = "3.15"
SETUP = configparser.ConfigParser()
SETUP.read(ROOT / "setup.cfg")
EXTRAS = {
    **{each.extra: each.warehouse.partition(":")[0] for each in built_in() if each.extra},
    "sqlalchemy": "meta_qa.integrations.alchemy",
    "mysql": "meta_qa.integrations.mysql.warehouse, pymysql",
    "javascript": "quickjs, meta_qa.commands.suites",
    "lake": "meta_qa.integrations.files.buckets, meta_qa.integrations.files.delta, gcsfs, s3fs",
}


def run(*command, **options):
    done = subprocess.run([str(part) for part in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout[-3000:] + done.stderr[-3000:]
    return done.stdout


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    """A git repository of the files that a build needs, as they are now."""
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "meta_qa", folder / "meta_qa")
    for name in ("setup.cfg", "pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, folder)
    for step in (["init"], ["add", "."], ["commit", "-m", "Everything"]):
        run("git", "-c", "user.name=test", "-c", "user.email=test@example.com", *step, cwd=folder)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    uv("build", "--wheel", "--out-dir", folder, repository)
    return next(folder.glob("*.whl"))


def installed(*requirements, python=sys.executable):
    uv("venv", "--python", python, "env")
    uv("pip", "install", "--python", "env/bin/python", *requirements)
    return Path("env/bin").absolute()


def assert_works(programs, pg):
    assert "3 failed" in run(programs / "meta-qa", "demo")
    source = pg.table([["a", "text", "@assert=[matches('x+'), satisfies('length(a) = 2')]"]], [["xx"]])
    report = run(programs / "meta-qa", "scan", source, "--format", "json", "--docs", "site", "--html")
    assert json.loads(report)["summary"]["pass"] == 2
    assert "py.typed" in run(programs / "python", "-c", "import meta_qa, os; print(os.listdir(meta_qa.__path__[0]))")


def test_a_wheel_runs_the_demo_and_scans_postgres(wheel, pg):
    assert_works(installed(f"{wheel}[postgres]"), pg)


def test_pip_installs_it_from_git(repository, wheel, pg):
    # The dependencies come from uv's cache, to save time. The package itself is pip's work.
    programs = installed(f"{wheel}[postgres]", "pip")
    run(programs / "pip", "uninstall", "--yes", "meta-qa")
    run(programs / "pip", "install", f"meta-qa[postgres] @ git+{repository.as_uri()}")
    assert_works(programs, pg)


@pytest.mark.full
def test_it_runs_on_the_newest_python(wheel, pg):
    assert_works(installed(f"{wheel}[postgres]", python=find_python(NEWEST_PYTHON)), pg)


@pytest.mark.full
@pytest.mark.parametrize("extra", sorted(set(SETUP["options.extras_require"]) - {"dev"}))
def test_each_extra_is_enough_by_itself(wheel, extra):
    run(installed(f"{wheel}[{extra}]") / "python", "-c", f"import {EXTRAS[extra]}")
