"""What peers and servers need in order to run here: a cached environment of their own, a port, and a wait."""

import fcntl
import json
import os
import shutil
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from uv import find_uv_bin

CACHE = Path.home() / ".cache" / "meta-qa-dev"
QUICK_JAVA = "-XX:TieredStopAtLevel=1"  # a server starts sooner, and then runs slower than a deployed one


def python_with(name: str, requirements: Sequence[str], python: str | None = None, no_deps: Sequence[str] = ()) -> Path:
    """The interpreter of an environment with these requirements, built on first use and whenever they change.

    `python` is a version such as "3.13". The packages in `no_deps` come without their own requirements.
    Installed commands are beside the interpreter: `python_with(...).with_name("dbt")`.
    """
    folder = CACHE / name
    interpreter, stamp = folder / "bin" / "python", folder / "stamp.json"
    wanted = json.dumps([python or sys.version_info[:2], list(requirements), list(no_deps)])
    with locked(name):
        if not (interpreter.exists() and stamp.exists() and stamp.read_text() == wanted):
            shutil.rmtree(folder, ignore_errors=True)
            uv("venv", "--python", find_python(python) if python else sys.executable, folder)
            if requirements:
                uv("pip", "install", "--python", interpreter, *requirements)
            if no_deps:
                uv("pip", "install", "--python", interpreter, "--no-deps", *no_deps)
            stamp.write_text(wanted)
    return interpreter


@contextmanager
def locked(name: str) -> Iterator[None]:
    """Let one process at a time build the cache entry of this name."""
    CACHE.mkdir(parents=True, exist_ok=True)
    with (CACHE / f"{name}.lock").open("w") as file:
        fcntl.flock(file, fcntl.LOCK_EX)
        yield


def apt_install(*packages: str) -> bool:
    """Install Debian packages, if this user can. apt refuses to run twice at once, so other test workers wait."""
    if os.geteuid() or not shutil.which("apt-get"):
        return False
    unattended = {**os.environ, "DEBIAN_FRONTEND": "noninteractive"}
    with locked("apt"):
        subprocess.run(["apt-get", "update", "-qq"], check=True)
        subprocess.run(["apt-get", "install", "-qqy", *packages], check=True, env=unattended)
    return True


def free_port() -> int:
    """A loopback port that nothing listens on."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return int(probe.getsockname()[1])


def wait_until(
    connect: Callable[[], None], refusal: type[Exception], server: subprocess.Popen[bytes], log: Path
) -> None:
    """Try to connect until a starting server stops refusing. If it exits or takes two minutes, raise its log."""
    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            return connect()
        except refusal:
            time.sleep(0.05)
    raise RuntimeError(f"The server did not start:\n{log.read_text()}")


def uv(*arguments: str | Path) -> None:
    subprocess.run([find_uv_bin(), "--quiet", "--no-python-downloads", *arguments], check=True)


def find_python(version: str) -> Path:
    return _installed_python(version) or conda_program(f"python-{version}", f"python={version}", "python")


def _installed_python(version: str) -> Path | None:
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    for path in [shutil.which(f"python{version}"), *pyenv.glob(f"versions/{version}.*/bin/python")]:
        # A pyenv shim is on PATH even when its version is not selected, and then fails.
        if path and subprocess.run([path, "--version"], capture_output=True).returncode == 0:
            return Path(path)
    return None


def conda_program(folder: str, package: str, program: str) -> Path:
    """A program of a conda-forge package, installed in the cache on first use, with or without micromamba."""
    prefix = CACHE / folder
    with locked(folder):
        if not (prefix / "bin" / program).exists():
            if shutil.which("micromamba"):
                create = ["micromamba", "create", "-qy", "-p", str(prefix), "-c", "conda-forge", package]
            else:
                create = [str(python_with("rattler", ["py-rattler"])), "-c", _RATTLER, package, str(prefix)]
            subprocess.run(create, check=True)
    return prefix / "bin" / program


_RATTLER = """
import asyncio, sys
from rattler import VirtualPackage, install, solve

async def create(package, prefix):
    packages = await solve(["conda-forge"], [package], virtual_packages=VirtualPackage.detect())
    await install(packages, prefix, show_progress=False)

asyncio.run(create(*sys.argv[1:]))
"""
