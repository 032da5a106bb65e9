"""Turns Redshift's errors into ours. One code, XX000, covers both bad values and the service's own faults."""

from __future__ import annotations

import re

from meta_qa.errors import QueryError, TableError, broken_by_data
from meta_qa.integrations.failures import sqlstate_error

INTERNAL = "XX000"
# These come with no documented code, and quote no row.
READ_ONLY = "transaction is read-only"
PROTECTED = re.compile(r"(DDM|RLS) protected relation does not support session level config on case sensitivity")

# A message under XX000 may quote a row, so a cause is recognised by its phrase and told in our own words.
FAULTS = {
    "access ?denied|not authorized|forbidden|HTTP response error code: 403": (
        "Redshift may not read its files or its external catalog. Grant the external schema's IAM role s3:GetObject, "
        "s3:ListBucket and glue:GetTable."
    ),
    "access throttled": "Amazon S3 or KMS throttled Redshift Spectrum. Try again later, or lower --jobs.",
    "retries exceeded": "Redshift Spectrum timed out on its files. Try again later, or make the files smaller.",
    r"incompatible\s+Parquet schema": "a Parquet file does not have the declared column types. SVL_S3LOG names it.",
    "InvalidRange|invalid version number": "one of its files is corrupt, or was overwritten during the query.",
    "NoSuchKey|NoSuchBucket|S3ServiceException": "Redshift could not fetch its files from Amazon S3. See SVL_S3LOG.",
    "disk full": "Redshift's disks are full.",
}
BAD_VALUE = "invalid (digit|data|input)|overflow|out of range|value too long|divi(de|sion) by zero|error converting"


class ProtectedByPolicy(TableError):
    """A relation with a policy refused a statement whose case sensitivity is not the user's default."""

    def __init__(self, is_masked: bool) -> None:
        super().__init__(
            f"Redshift cannot read names with capitals under {'masking' if is_masked else 'row-level security'} "
            "unless that is the user's default. Run ALTER USER ... SET enable_case_sensitive_identifier TO true."
        )
        self.is_masked = is_masked


def query_error(fields: dict[str, str]) -> QueryError:
    """The error for the fields of a server's reply: its code (C), message (M) and detail (D)."""
    message = fields.get("M", "").partition("\n")[0]
    if message == READ_ONLY:
        return QueryError(READ_ONLY)
    if protected := PROTECTED.match(message):
        return ProtectedByPolicy(protected[1] == "DDM")
    if fields["C"] != INTERNAL:
        return sqlstate_error(fields["C"], message)
    whole = f"{fields.get('M', '')} {fields.get('D', '')}"
    if re.search(BAD_VALUE, whole, re.IGNORECASE):  # first, since the value itself may spell one of the faults
        return broken_by_data(f"SQLSTATE {INTERNAL}")
    for phrase, cause in FAULTS.items():
        if re.search(phrase, whole, re.IGNORECASE):
            return TableError(cause)
    part = "Redshift Spectrum" if re.search("Spectrum|S3 Query", message) else "Redshift"
    return QueryError(f"{part} failed with an internal error (SQLSTATE {INTERNAL}). Run the query's SQL to see why.")
