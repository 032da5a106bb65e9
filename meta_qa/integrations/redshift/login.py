"""From a Redshift URL to a connection: by password or IAM, and over verified TLS unless told otherwise."""

from __future__ import annotations

import os
import re
import ssl
from dataclasses import dataclass, field, replace
from typing import Any, get_args, get_type_hints

import redshift_connector
from redshift_connector.core import Connection
from redshift_connector.error import Error as DriverError

from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.integrations.connections import typed_option
from meta_qa.integrations.failures import first_line
from meta_qa.integrations.redshift import PORT
from meta_qa.sources import Source

LOGIN_SECONDS = 60  # an idle serverless workgroup takes a while to wake
SSL_MODES = ("verify-full", "verify-ca", "disable")
# Exact numbers stay exact, and one-off queries are not kept prepared on the server.
FIXED = {"numeric_to_float": False, "max_prepared_statements": 0}
_CLUSTER = re.compile(r"([^.]+)\.[^.]+\.[^.]+\.redshift\.amazonaws\.com(\.cn)?")


@dataclass(frozen=True)
class Login:
    source: Source
    arguments: dict[str, Any] = field(repr=False)

    def open(self) -> Connection:
        try:
            connection = redshift_connector.connect(**self.arguments)
        except Exception as error:  # besides the driver's own, those of boto3 and of sign-in plug-ins come through
            raise MetaQaError(f"cannot connect to {self.source}: {self.source.without_secrets(cause(error))}") from None
        # The driver would hold every query to the login's time limit, and has no call that lifts it.
        connection._usock.settimeout(None)
        connection.autocommit = True
        return connection


def login_of(source: Source) -> Login:
    options = {name: _typed(name, text) for name, text in source.options.items()}
    source = replace(source, password=source.password or os.environ.get("PGPASSWORD", ""))
    arguments: dict[str, Any] = {
        "host": source.host or None,
        "port": source.port or PORT,
        "database": source.database,
        "user": source.user or os.environ.get("PGUSER", ""),
        "password": source.password,
        "application_name": "meta-qa",
        "timeout": LOGIN_SECONDS,
        "tcp_keepalive_idle": 60,  # gateways drop a connection that is silent through a long query
        "sslmode": SSL_MODES[0],  # unless it is named, the driver accepts a certificate for any host
    }
    arguments |= options | FIXED
    if arguments["sslmode"] not in SSL_MODES:
        raise MetaQaError(f"on Redshift, sslmode is one of {', '.join(SSL_MODES)}. Leave it out for the first.")
    if arguments["sslmode"] == "disable":
        arguments |= {"ssl": False, "sslmode": None}
    if not arguments["database"] or not (arguments["host"] or arguments.get("iam")):
        raise MetaQaError(f"{source} needs a host and a database. Write it as redshift://user@host/database.")
    if arguments.get("iam"):
        arguments = _iam_defaults(arguments) | arguments
    elif not arguments["user"] and "credentials_provider" not in arguments:
        raise MetaQaError(f"{source} names no user. Write redshift://user@host/database, or add ?iam=true.")
    return Login(source, arguments)


def _iam_defaults(arguments: dict[str, Any]) -> dict[str, Any]:
    """The arguments that the driver requires for an IAM login, worked out from the URL's host and user."""
    host = arguments["host"] or ""
    if "serverless_work_group" in arguments or arguments.get("is_serverless") or ".redshift-serverless." in host:
        return {"is_serverless": True}
    defaults: dict[str, Any] = {"cluster_identifier": cluster[1]} if (cluster := _CLUSTER.fullmatch(host)) else {}
    if "credentials_provider" in arguments or "db_user" in arguments:
        return defaults
    return defaults | ({"db_user": arguments["user"]} if arguments["user"] else {"group_federation": True})


def _typed(name: str, text: str) -> Any:
    """A URL's option as the type that the driver's signature gives it."""
    hints = get_type_hints(redshift_connector.connect)
    if name == "sslrootcert":
        raise MetaQaError("Redshift's driver takes no sslrootcert. Name that file in the variable SSL_CERT_FILE.")
    if name not in hints:
        raise MetaQaError(f'Redshift has no option "{name}".{did_you_mean(name, hints)}')
    kind = next((each for each in (bool, int) if each in get_args(hints[name])), str)
    return text.split(",") if name == "db_groups" else typed_option(name, text, kind)


def cause(error: BaseException) -> str:
    """One line on an error of the driver, which wraps the server's fields or the socket's own error."""
    inner = error.args[-1] if isinstance(error, DriverError) and error.args else error
    if isinstance(inner, dict):
        return str(inner.get("M", "")).partition("\n")[0]
    if isinstance(inner, ssl.SSLCertVerificationError):
        hint = "Through a tunnel, add ?sslmode=verify-ca. For an authority of your own, set SSL_CERT_FILE."
        return f"its certificate was refused: {inner.verify_message.rstrip('.')}. {hint}"
    if isinstance(inner, TimeoutError):
        return "no answer came. Check that its security group and network let this machine in."
    return (isinstance(inner, OSError) and inner.strerror) or first_line(inner)
