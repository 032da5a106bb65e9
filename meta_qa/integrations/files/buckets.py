"""Files in Amazon S3 and Google Cloud Storage, through fsspec and with each cloud's usual credentials."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from duckdb import DuckDBPyConnection
from fsspec import AbstractFileSystem
from fsspec.asyn import sync
from fsspec.spec import AbstractBufferedFile

from meta_qa.errors import MetaQaError, TableError
from meta_qa.integrations.files.storage import Entry, Storage

LEAST_THREADS = 8  # of DuckDB's, each of which mostly waits for one request
TOO_SHORT = "it is shorter than it should be, so it was replaced or cut short."
# A server's own words may repeat a part of the login, so each failure is known by a pattern and told in ours.
CAUSES = {
    r"NoCredentials|PartialCredentials|DefaultCredentials": (
        "no credentials were found. {login} For a public bucket, add ?anonymous=true."
    ),
    r"ProfileNotFound": "the profile that AWS_PROFILE names does not exist.",
    r"Token\w*Error|SSO|RefreshError|CredentialRetrieval|ExpiredToken": "the login has expired or failed. {login}",
    r"FileExpired": "it was replaced while it was being read. Run the command again.",
    r"InvalidRange|not satisfiable": TOO_SHORT,
    r"NoSuchBucket": "there is no such bucket.",
    r"FileNotFoundError": "it does not exist.",
    r"PermissionError|Forbidden|\b40[13]\b": "access is denied. The login needs to list and to read it. {login}",
    r"Connect\w*Error|Timeout": "the server cannot be reached.",
}


class Bucket(Storage):
    """One bucket. Paths are whole URLs."""

    login: str  # how users give their credentials

    def __init__(self, scheme: str, name: str, is_anonymous: bool) -> None:
        self.scheme, self.name, self.is_anonymous = scheme, name, is_anonymous
        self._admitted = AdmittedFiles(self)
        with self.explained(f"{scheme}://{name}"):
            self.client = self.connect()

    def connect(self) -> Any:
        """An fsspec file system."""
        raise NotImplementedError

    def absolute(self, path: str) -> str:
        return path

    def entry(self, path: str) -> Entry | None:
        with self.explained(path):
            found = self._listed(self.client.ls(path, detail=True))
        below = [each for each in found if each.path.startswith(f"{path}/")]
        return Entry(path, is_folder=True) if below else next((each for each in found if each.path == path), None)

    def entries(self, folder: str) -> list[Entry]:
        if not folder.startswith(f"{self.scheme}://{self.name}"):
            return []  # nothing lies above a bucket
        with self.explained(folder):
            return [each for each in self._listed(self.client.ls(folder, detail=True)) if each.path != folder]

    def walk(self, folder: str) -> Iterator[Entry]:
        with self.explained(folder):
            found = self._listed(self.client.find(folder, detail=True).values())
        return (each for each in found if not each.is_folder and each.path.startswith(f"{folder}/"))

    def size(self, file: Entry) -> int:
        return file.size or 0

    def read(self, file: Entry, start: int, length: int) -> bytes:
        with self.explained(file.path):
            return bytes(self.client.cat_file(file.path, start=start, end=start + length))

    def on_disk(self, file: Entry, copy: Path) -> Path:
        copy = Path(f"{copy}{''.join(Path(file.name).suffixes[-2:])}")
        with self.explained(file.path):
            self.client.get_file(file.path, str(copy))
        return copy

    def attach(self, database: DuckDBPyConnection) -> None:
        database.register_filesystem(self._admitted)
        # Footers are kept for later queries. Rows are not, or memory would grow with them.
        database.execute("SET GLOBAL parquet_metadata_cache = true; SET GLOBAL enable_external_file_cache = false")
        database.execute(f"SET GLOBAL threads = greatest(current_setting('threads'), {LEAST_THREADS})")

    def admit(self, files: Iterable[Entry]) -> None:
        self._admitted.files |= {name: file for file in files for name in (file.path, glob.escape(file.path))}

    @contextmanager
    def explained(self, path: str) -> Iterator[None]:
        try:
            yield
        except (MetaQaError, ImportError):
            raise
        except Exception as error:
            said = f"{type(error).__name__} {error.__cause__!r} {error}".replace(path.partition("://")[2], "")
            known = (cause for pattern, cause in CAUSES.items() if re.search(pattern, said))
            cause = next(known, f"the request failed ({type(error).__name__}).").format(login=self.login)
            raise TableError(f"cannot read {path}: {cause}") from None

    def _listed(self, found: Iterable[dict[str, Any]]) -> list[Entry]:
        """A key that ends in a slash only stands for a folder."""
        entries = set()
        for each in found:
            is_folder = each["type"] == "directory" or each["name"].endswith("/")
            entries.add(
                Entry(f"{self.scheme}://{each['name'].rstrip('/')}", is_folder, 0 if is_folder else each["size"])
            )
        return sorted(entries)


class S3(Bucket):
    login = "Set AWS_PROFILE, or AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY."

    def connect(self) -> Any:
        from s3fs import S3FileSystem

        config = {"retries": {"mode": "standard", "total_max_attempts": 2}}  # s3fs itself also tries again
        return S3FileSystem(anon=self.is_anonymous, config_kwargs=config, skip_instance_cache=True)

    def delta_options(self) -> dict[str, str]:
        """deltalake gets the login that boto has found, as it knows fewer ways to find one."""
        with self.explained(f"s3://{self.name}"):
            return dict(sync(self.client.loop, self._delta_options))

    async def _delta_options(self) -> dict[str, str]:
        client = await self.client.get_s3(self.name)
        try:
            answer = await client.head_bucket(Bucket=self.name)
        except client.exceptions.ClientError as error:  # a refusal names the region too
            answer = error.response
        region = answer["ResponseMetadata"]["HTTPHeaders"].get("x-amz-bucket-region", client.meta.region_name)
        options = {"aws_region": region, "aws_endpoint_url": client.meta.endpoint_url, "allow_http": "true"}
        if re.fullmatch(r"https://s3(\.[\w-]+)?\.amazonaws\.com", client.meta.endpoint_url):
            options["aws_endpoint_url"] = f"https://s3.{region}.amazonaws.com"
        if self.is_anonymous:
            return options | {"aws_skip_signature": "true"}
        login = await (await self.client.session.get_credentials()).get_frozen_credentials()
        keys = {"aws_access_key_id": login.access_key, "aws_secret_access_key": login.secret_key}
        return options | keys | ({"aws_session_token": login.token} if login.token else {})


class GoogleStorage(Bucket):
    login = "Run `gcloud auth application-default login`, or set GOOGLE_APPLICATION_CREDENTIALS."

    def connect(self) -> Any:
        from gcsfs.core import GCSFileSystem

        # Left to choose, gcsfs would go on anonymously when a login fails.
        return GCSFileSystem(token="anon" if self.is_anonymous else "google_default", skip_instance_cache=True)

    def delta_options(self) -> dict[str, str]:
        options = {"google_skip_signature": "true"} if self.is_anonymous else {}
        if os.environ.get("STORAGE_EMULATOR_HOST"):
            options |= {"google_base_url": self.client.base.removesuffix("/storage/v1/"), "allow_http": "true"}
        return options


class AdmittedFiles(AbstractFileSystem):  # type: ignore[misc]
    """All that DuckDB sees of a bucket: the files of the source's tables, to read. Users' SQL can reach no others."""

    cachable = False

    def __init__(self, bucket: Bucket) -> None:
        super().__init__()
        self.protocol, self.bucket = bucket.scheme, bucket
        self.files: dict[str, Entry] = {}  # by path, and by the glob that matches only that path

    def glob(self, path: str, **_: Any) -> list[str]:
        return [self._file(path).path]

    def info(self, path: str, **_: Any) -> dict[str, Any]:
        return {"name": path, "size": self._file(path).size, "type": "file"}

    def modified(self, path: str) -> datetime:
        return datetime.fromtimestamp(0, UTC)  # DuckDB keeps a footer only if its file is older than it

    def _open(self, path: str, mode: str = "rb", **_: Any) -> Ranges:
        if mode != "rb":
            raise PermissionError("a bucket is only read.")
        return Ranges(self, self._file(path).path, cache_type="none", size=self._file(path).size)

    @classmethod
    def _strip_protocol(cls, path: str) -> str:
        return path

    def _file(self, path: str) -> Entry:
        if path not in self.files:
            raise TableError(f"cannot read {path}: in a bucket, SQL reaches only the source's tables, by their names.")
        return self.files[path]


class Ranges(AbstractBufferedFile):  # type: ignore[misc]
    """A file of which only the bytes that DuckDB asks for are fetched."""

    def _fetch_range(self, start: int, end: int) -> bytes:
        length = min(end, self.size) - start
        found = bytes(self.fs.bucket.read(self.fs.files[self.path], start, length))
        if len(found) < length:
            raise TableError(f"cannot read {self.path}: {TOO_SHORT}")
        return found
