"""Makes the BigQuery client, with its credentials and the project that is billed."""

from __future__ import annotations

import os
import warnings
from typing import Any

import google.auth
from google.api_core.client_info import ClientInfo
from google.auth import exceptions, impersonated_credentials
from google.auth.credentials import AnonymousCredentials, Credentials
from google.auth.transport.requests import Request
from google.cloud import bigquery
from google.oauth2 import service_account

from meta_qa.errors import MetaQaError, did_you_mean
from meta_qa.integrations.bigquery.failures import SCOPES, login_error
from meta_qa.sources import Source
from meta_qa.text.wording import listed

OPTIONS = ("billing_project", "credentials_path", "impersonate", "location")
LABELS = {"meta-qa": "true"}


def client_for(source: Source) -> bigquery.Client:
    """A client that is logged in. Its `project` is the one that pays, which `source.host` need not be."""
    for name in source.options:
        if name not in OPTIONS:
            hint = did_you_mean(name, OPTIONS) or f" Use {listed(OPTIONS, 'or')}."
            raise MetaQaError(f'a BigQuery source has no option "{name}".{hint}')
    if not source.host or source.user or source.port:
        raise MetaQaError("write a BigQuery source as bigquery://project/dataset, or as bigquery://project.")
    emulator = os.environ.get("BIGQUERY_EMULATOR_HOST", "").rstrip("/")
    endpoint = f"http://{emulator}" if emulator and "://" not in emulator else emulator
    return bigquery.Client(
        source.options.get("billing_project") or source.host,
        AnonymousCredentials() if emulator else _fresh_credentials(source),  # type: ignore[no-untyped-call]
        client_options={"api_endpoint": endpoint or None},
        location=source.options.get("location"),
        default_query_job_config=bigquery.QueryJobConfig(labels=LABELS),
        client_info=ClientInfo(user_agent="meta-qa"),  # type: ignore[no-untyped-call]
    )


def _fresh_credentials(source: Source) -> Credentials:
    try:
        credentials = credentials_for(source)
        credentials.refresh(Request())
    except exceptions.GoogleAuthError as error:
        raise login_error(error) from None
    return credentials  # type: ignore[no-any-return]


def credentials_for(source: Source) -> Any:
    """The credentials of the key file, or else the default ones. With `impersonate`, they act as that account."""
    path, target = source.options.get("credentials_path"), source.options.get("impersonate")
    with warnings.catch_warnings(action="ignore"):  # about a quota project, which BigQuery does not need
        own = _from_key_file(os.path.expanduser(path)) if path else google.auth.default(SCOPES)[0]
    return impersonated_credentials.Credentials(own, target, SCOPES) if target else own  # type: ignore[no-untyped-call]


def _from_key_file(path: str) -> Any:
    # Neither the value nor the parser's message is shown: either could be the key itself.
    try:
        return service_account.Credentials.from_service_account_file(path, scopes=SCOPES)  # type: ignore[no-untyped-call]
    except OSError as error:
        raise MetaQaError(f"cannot read the key file in credentials_path: {error.strerror}.") from None
    except (ValueError, AttributeError, TypeError):
        raise MetaQaError(
            "credentials_path is not a service account's JSON key. For other kinds, set GOOGLE_APPLICATION_CREDENTIALS."
        ) from None
