"""meta-qa.toml and META_QA_* variables. Flags win over variables, which win over the file."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from meta_qa.config.files import MIB, read_text, spacing_advice
from meta_qa.config.outputs import PathName
from meta_qa.errors import MetaQaError

FILE = "meta-qa.toml"
PREFIX = "META_QA_"


def as_tuple(given: str | Sequence[str] | None) -> tuple[str, ...]:
    """The values of a repeatable flag, which Python callers may give as one text or as a list."""
    return (given,) if isinstance(given, str) else tuple(given or ())


@dataclass(frozen=True)
class Settings:
    path: Path = Path(FILE)
    values: dict[str, Any] = field(default_factory=dict)  # as written, before ${VAR} is filled in

    @classmethod
    def load(cls, path: PathName | None = None) -> Settings:
        """The named file, or the one in META_QA_CONFIG, or meta-qa.toml here if there is one."""
        path = path or os.environ.get(f"{PREFIX}CONFIG") or (FILE if os.path.exists(FILE) else None)
        if path is None:
            return cls()
        import tomllib

        text = read_text(path, MIB)
        try:
            values = tomllib.loads(text)
        except (ValueError, RecursionError) as error:
            line = re.search(r"at line (\d+)", str(error))
            advice = spacing_advice(text, int(line[1])) if line else ""
            raise MetaQaError(f"{path} is not valid TOML: {error}.{advice}") from None
        sources = values.get("sources", {})
        if not isinstance(sources, dict) or not all(isinstance(url, str) for url in sources.values()):
            raise MetaQaError(f'{path}: under [sources], write each as name = "URL".')
        return cls(Path(path), values)

    @property
    def sources(self) -> dict[str, str]:
        return dict(self.values.get("sources", {}))

    def for_command(self, command: str) -> dict[str, Any]:
        """The keys at the top of the file, and over them those under [command]. Dashes read as underscores."""
        section = self.values.get(command)
        # Two commands with one output would overwrite each other's.
        shared = {key: value for key, value in self.values.items() if key != "output" or command == "scan"}
        layers = (shared, section if isinstance(section, dict) else {})
        for layer in layers:
            if twice := [key for key in layer if "-" in key and key.replace("-", "_") in layer]:
                raise MetaQaError(f'{self.path}: "{twice[0]}" is set twice, with "-" and with "_". Keep one.')
        return {key.replace("-", "_"): value for layer in layers for key, value in layer.items()}

    def get(self, name: str, command: str = "scan") -> Any:
        return os.environ.get(PREFIX + name.upper()) or self.expand(self.for_command(command).get(name))

    def expand(self, value: Any) -> Any:
        """The value with each ${VAR} read from the environment."""
        if isinstance(value, list):
            return [self.expand(item) for item in value]
        if isinstance(value, dict):
            return {key: self.expand(item) for key, item in value.items()}
        return re.sub(r"\$\{(\w+)\}", self._variable, value) if isinstance(value, str) else value

    def _variable(self, match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise MetaQaError(f"{self.path} uses ${{{match[1]}}}, which is not set in the environment.")
        before, after = match.string[: match.start()], match.string[match.end() :]
        is_login = re.search(r"://[^/@]*$", before) and re.match(r"[^/]*@", after)
        is_parameter = re.search(r"://.*[?&]\w+=$", before)
        return quote(os.environ[match[1]], safe="") if is_login or is_parameter else os.environ[match[1]]

    def resolve_path(self, path: str) -> str:
        """A path in the file is relative to the file. A URL stays as it is."""
        if "://" in path:
            return path
        return os.path.join(self.path.parent, os.path.expanduser(path)).removeprefix("./")
