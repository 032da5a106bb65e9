"""From a Snowflake URL to a connection, with each option in the type that the connector takes."""

from __future__ import annotations

import dataclasses
import os
import warnings
from typing import Any

import snowflake.connector
from snowflake.connector import connection

from meta_qa.errors import did_you_mean
from meta_qa.integrations.connections import typed_option
from meta_qa.sources import Source

DOMAIN = ".snowflakecomputing.com"
# Options of connect() that the connector's own table of options lacks.
UNLISTED = {"connection_name": "str", "ocsp_fail_open": "bool", "disable_ocsp_checks": "bool"}

# Otherwise each login asks three clouds' metadata addresses where it is running, to tell Snowflake.
# Connector 5 heeds only this variable, and earlier ones the option below.
os.environ.setdefault("SNOWFLAKE_DISABLE_PLATFORM_DETECTION", "true")
NO_PROBES = {"platform_detection_timeout_seconds": 0.0}
# Connector 5 warns at each login unless it is told whether to look for running queries before it logs out.
DEFAULTS = {} if connection.DEFAULT_CONFIGURATION else {"enable_server_session_keep_alive_auto_detection": False}


def login_arguments(source: Source) -> dict[str, Any]:
    """The URL is snowflake://user:password@account/database/schema, and its options are the connector's."""
    database, _, schema = source.database.partition("/")
    login = {"user": source.user, "password": source.password, "database": database, "schema": schema}
    address = {"account": source.host.removesuffix(DOMAIN), "port": source.port}
    options = {name: _typed(name, text) for name, text in source.options.items()}
    return {name: value for name, value in (login | address).items() if value} | options | NO_PROBES


def log_in(source: Source, session: dict[str, Any]) -> Any:
    """A connection with these session parameters. It is in UTC, whatever the URL says."""
    options = DEFAULTS | login_arguments(source) | {"session_parameters": session, "timezone": "UTC"}
    if not connection.DEFAULT_CONFIGURATION:  # connector 5 would send it to the server as a session parameter
        options.pop("disable_ocsp_checks", None)
    return snowflake.connector.connect(**options)


def _typed(name: str, text: str) -> Any:
    types = UNLISTED.get(name) or _types(name, text)
    return typed_option(name, text, next((each for each in (str, bool, int, float) if each.__name__ in types), str))


def _types(name: str, text: str) -> str:
    """The types that an option takes. An unknown one is refused: connector 5 would send it to the server."""
    known: dict[str, Any] = connection.DEFAULT_CONFIGURATION  # empty from connector 5 on
    if name in known:
        return str(known[name][1])
    if not known:
        from snowflake.connector.connection_config import ConnectionConfig

        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):
            config = ConnectionConfig.from_kwargs(**{name: text})  # which knows the older names too
        known = {field.name: field.type for field in dataclasses.fields(config) if not field.name.startswith("_")}
        if not config._extra:
            return next((str(types) for field, types in known.items() if getattr(config, field) is text), "str")
    raise ValueError(f'Snowflake\'s connector has no option "{name}".{did_you_mean(name, known)}')
