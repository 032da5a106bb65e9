"""Export a source's tables, descriptions and checks in another tool's format."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Unpack

from meta_qa.binding.survey import binder_for
from meta_qa.commands import surveying
from meta_qa.commands.importing import Translated
from meta_qa.commands.surveying import SourceName, SurveyOptions
from meta_qa.errors import MetaQaError
from meta_qa.exchange.dbt.writing import schema_yml
from meta_qa.exchange.ddl import create_tables
from meta_qa.exchange.exports import Export
from meta_qa.exchange.json_schema import json_schema
from meta_qa.exchange.odcs.writing import contract_yaml
from meta_qa.language.annotation_files import Gap
from meta_qa.text.wording import listed


def export(
    format: str, source: SourceName, *, as_sources: bool = False, **options: Unpack[SurveyOptions]
) -> Translated:
    """The selected tables as dbt, odcs, jsonschema or sql. No row is read.

    With `as_sources`, the dbt file has them as sources, and not as models.
    """
    writers: dict[str, Callable[[Export], str]] = {
        "dbt": partial(schema_yml, as_sources=as_sources),
        "odcs": contract_yaml,
        "jsonschema": json_schema,
        "sql": create_tables,
    }
    if format not in writers:
        raise MetaQaError(f'no format "{format}". Choose {listed(writers, "or")}.')
    binding = surveying.binding_options(options, source)
    with surveying.opened(source, options) as warehouse:
        survey = surveying.survey_of(warehouse, binding)
        unbound = [
            (each.table, Gap(each.column, each.expression or "entry", each.message.split(": ", 2)[-1]))
            for each in survey.unbound
        ]
        # The exported type of a file's column says what its has_type check does.
        tables = [each._replace(checks=tuple(c for c in each.checks if c.name != "has_type")) for each in survey.tables]
        found = Export(replace(survey, tables=tables), binder_for(warehouse, survey.catalog, binding), unbound)
        types = warehouse.type_definitions([each.table for each in tables]) if format == "sql" else []
        return Translated("".join(f"{each};\n" for each in types) + writers[format](found), found.gaps)
