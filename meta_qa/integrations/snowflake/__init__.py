"""Snowflake."""

from meta_qa.engines import folder_engine

ENGINE = folder_engine(__name__, "Snowflake")
