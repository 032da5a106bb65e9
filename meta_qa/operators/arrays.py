"""The operator on what an array holds."""

from dataclasses import replace

from meta_qa import sql
from meta_qa.errors import Mistake
from meta_qa.measures import Count, Meaning
from meta_qa.metadata import Kind
from meta_qa.operators.arguments import Constant
from meta_qa.operators.definition import operator
from meta_qa.operators.order import listed_constants
from meta_qa.operators.rules import Rule, Subject, every_row_rule
from meta_qa.sql.fields import Field
from meta_qa.text.wording import listed


@operator()
def contains(it: Subject, *values: Constant) -> Rule:
    """A row fails unless each of the values is among its elements. Every row is judged, so a NULL array fails.

    It goes on an array, or on a field of a repeated record such as `event_params.key`.

        @assert=[contains(page_location, ga_session_id)]
    """
    if not it.column().arrays and not it.column().untyped:
        raise Mistake(f"it needs an array or a field of a repeated record, and {it.column()} is neither.")
    if not values:
        raise Mistake("it cannot fail with no values. List those that each row must have.")
    element, constants = listed_constants(it, values)
    for label, constant in constants.items():
        if constant is None:
            raise Mistake(f"it cannot pass, as {element} cannot hold {label}.")
    if element.arrays:
        array = Field(element.arrays[-1], "ARRAY", Kind.OPAQUE, True, element.arrays[:-1])
        found = [it.dialect.has_element(array, element, each) for each in constants.values() if each is not None]
    else:  # a column with no type has no value in any row
        array, found = element, [it.dialect.boolean(False)]
    about = tuple(sorted(constants))
    lacking = Count(it.dialect.write(sql.not_true(sql.all_of(found))), meaning=Meaning(("lacks", element, *about)))
    rule = every_row_rule(f"Contains {listed(constants)}", lacking, f"do not contain {listed(constants)}")
    return replace(rule, about=about, array=array)
