"""Turns the client's exceptions into ours: which are retried, which fail a query or a table, and their advice."""

from __future__ import annotations

import re

from google.api_core.exceptions import GoogleAPICallError, GoogleAPIError, RetryError
from google.auth.exceptions import DefaultCredentialsError, GoogleAuthError, TransportError

from meta_qa.errors import Disconnected, MetaQaError, QueryError, TableError, broken_by_data
from meta_qa.integrations.failures import first_line

# External tables over Google Sheets need Drive.
SCOPES = ["https://www.googleapis.com/auth/cloud-platform", "https://www.googleapis.com/auth/drive.readonly"]
CLIENT_ERRORS = (GoogleAPIError, GoogleAuthError, OSError)  # those of `requests` are OSErrors
NETWORK_ERRORS = (OSError, TransportError)
TRANSIENT = re.compile(r"(job)?(rateLimitExceeded|backendError|internalError)|badGateway", re.IGNORECASE)
BAD_SHARD = re.compile(r"\w+ cannot be queried through prefix|Wildcard matched|Cannot read ([\w-]+ )?field (of type|')")
ABOUT_WILDCARDS = re.compile(r"wildcard|through prefix", re.IGNORECASE)
DRIVE = re.compile(r"Drive credentials|access Google Drive|read the spreadsheet\. Error code: PERMISSION_DENIED")
URL_OR_POSITION = re.compile(r"^[A-Z]+ https?://\S+ | (at \[|\[at )\d+:\d+\]")
BAD_VALUE = re.compile(r"division by zero|\w+ overflow|bad \w+ value|invalid \w+", re.IGNORECASE)
SCOPED_LOGIN = f"`gcloud auth application-default login --scopes={','.join(SCOPES)}`"


class WildcardError(QueryError):
    """BigQuery would not read a family by its wildcard."""


def reason_of(error: BaseException) -> str:
    return _detail(error, "reason")


def _detail(error: BaseException, key: str) -> str:
    details = getattr(error, "errors", None)
    return str(details[0].get(key) or "") if details and isinstance(details[0], dict) else ""


def is_transient(error: BaseException) -> bool:
    """Whether the service was only busy or briefly down, so that trying again may work."""
    code, reason = getattr(error, "code", 0), reason_of(error)
    # The client gives 500 to a failed job whose reason it does not know.
    return code in (429, 502, 503, 504) or bool(TRANSIENT.fullmatch(reason) if reason else code == 500)


def login_error(error: BaseException) -> Disconnected:
    if isinstance(error, DefaultCredentialsError) and "credentials were not found" in str(error):
        cause = "no credentials were found"
    elif isinstance(error, DefaultCredentialsError):
        cause = "the credentials file is missing or not valid"  # its own message may quote the key
    elif isinstance(error, TransportError):
        return Disconnected("cannot log in to BigQuery: Google's login service cannot be reached.")
    else:
        cause = message_of(error)
    return Disconnected(
        f"cannot log in to BigQuery: {cause}. Run `gcloud auth application-default login`, "
        "or point GOOGLE_APPLICATION_CREDENTIALS at a key file."
    )


def our_error(error: BaseException, *, has_read: bool = False) -> MetaQaError:
    """Our error for the client's. Once a query `has_read` rows, BigQuery's message may quote one of them."""
    if isinstance(error, RetryError):
        error = error.cause
    code, reason, message = getattr(error, "code", 0), reason_of(error), message_of(error)
    if isinstance(error, GoogleAuthError) or code == 401:
        return login_error(error)
    if not isinstance(error, GoogleAPICallError):
        return Disconnected(f"cannot reach BigQuery ({type(error).__name__}). Check the network and any proxy.")
    if is_transient(error):
        return TableError(f"BigQuery stayed busy or unavailable: {message}. Try again, perhaps with fewer --jobs.")
    if "bigquery.jobs.create" in message:
        return MetaQaError(f"{message}. Grant roles/bigquery.jobUser there, or add ?billing_project= to the source.")
    if DRIVE.search(message):
        return TableError(
            "BigQuery may not read this table's file in Google Drive. Share the file with the account, whose login "
            f"needs the scope {SCOPES[1]}. For your own account, run {SCOPED_LOGIN}."
        )
    if code == 403 and "insufficient authentication scopes" in message:
        return Disconnected(f"{message}. The login needs the scope {SCOPES[0]}.")
    if code == 403 and "bigquery.connections.use" in message:
        return TableError(f"{message}. Grant roles/bigquery.connectionUser on the table's connection.")
    if code == 403 and re.search(r"policy tag|masked get|(on|to) columns? ", message):
        return QueryError(f"{message}. Grant Fine-Grained Reader on the column's policy tag, or mark it @ignore=1.")
    if reason == "accessDenied":
        return TableError(f"{message}. Reading needs roles/bigquery.dataViewer.")
    if reason in ("resourcesExceeded", "billingTierLimitExceeded", "responseTooLarge"):
        return QueryError(f"{message}. Narrow the table with @window or @where.")
    if code in (403, 404) or reason in ("stopped", "timeout"):
        return TableError(f"{message}.")
    if "partition elimination" in message:
        return QueryError(
            f"{message}. Add @window=3 with that column as @time_column, or a @where that holds it against a constant "
            "(target_where= for the target of related_to)."
        )
    if BAD_SHARD.match(message) or ABOUT_WILDCARDS.search(message):
        cause = "BigQuery refused the wildcard" if has_read and not BAD_SHARD.match(message) else message
        return WildcardError(f"{cause}. Add a @window of at most 1,000 days, so that its shards can be read by name.")
    if has_read:
        kind = BAD_VALUE.match(message)
        return broken_by_data(kind[0].lower() if kind else "a bad value")
    return QueryError(f"{message}.")


def message_of(error: BaseException) -> str:
    """One line, without the request's URL or a position in SQL that the user has not seen."""
    text = _detail(error, "message") or getattr(error, "message", None) or next(iter(error.args), "")
    return URL_OR_POSITION.sub("", first_line(text)).rstrip(". ")[:500]
