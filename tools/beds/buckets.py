"""A bucket on loopback: moto for S3, and an emulator for Google. It records requests, and can refuse some."""

from __future__ import annotations

import logging
import socket
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import Any, NamedTuple

import requests
from gcp_storage_emulator.server import create_server
from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.serving import make_server
from werkzeug.wrappers import Request, Response

NAME = "lake"


class Served(NamedTuple):
    path: str
    size: int  # of the answer, in bytes
    login: str  # the Authorization header


class Bucket:
    """One address serves both clouds. deltalake reaches Google by its XML API, which is S3's, so moto answers that."""

    def __init__(self, google_url: str) -> None:
        self.url, self.google_url, self.s3 = "", google_url, create_backend_app("s3")
        self.served: list[Served] = []
        self.refused = ""  # a request whose URL holds this text is denied, in words that repeat its login

    @property
    def environment(self) -> dict[str, str]:
        return {"AWS_ENDPOINT_URL": self.url, "STORAGE_EMULATOR_HOST": self.url}

    def upload(self, folder: str, scheme: str = "s3") -> None:
        """Copy a folder's files, under the same paths."""
        for file in filter(Path.is_file, Path(folder).rglob("*")):
            key, data = requests.utils.quote(file.as_posix()), file.read_bytes()
            headers = {"x-amz-acl": "public-read", "Content-Type": "application/octet-stream"}
            self.s3.test_client().put(f"/{NAME}/{key}", data=data, headers=headers)
            if scheme == "gs":
                address = f"{self.google_url}/upload/storage/v1/b/{NAME}/o?uploadType=media&name={key}"
                requests.post(address, data, headers=headers, timeout=10).raise_for_status()

    def __call__(self, environ: dict[str, Any], start: Any) -> Any:
        request = Request(environ)
        login = request.headers.get("Authorization", "")
        if self.refused and self.refused in requests.utils.unquote(request.url):
            said = f"{login} {request.headers.get('X-Amz-Security-Token')}"
            answer = Response(f"<Error><Code>AccessDenied</Code><Message>{said}</Message></Error>", 403)
        elif request.path.startswith(("/storage/", "/download/")):
            answer = Response(status=307, headers={"Location": self.google_url + environ["RAW_URI"]})
        else:
            answer = Response.from_app(self.s3, environ, buffered=True)
        self.served.append(Served(request.path, len(answer.get_data()), login))
        return answer(environ, start)


@contextmanager
def serving() -> Iterator[Bucket]:
    logging.getLogger("werkzeug").setLevel(logging.ERROR)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    google = create_server("127.0.0.1", port, in_memory=True, default_bucket=NAME)
    bucket = Bucket(f"http://127.0.0.1:{port}")
    bucket.s3.test_client().put(f"/{NAME}", headers={"x-amz-acl": "public-read"})
    front = make_server("127.0.0.1", 0, bucket, threaded=True)
    bucket.url = f"http://127.0.0.1:{front.port}"
    google.start()
    Thread(target=front.serve_forever, daemon=True).start()
    try:
        yield bucket
    finally:
        front.shutdown()
        google.stop()
