"""An operator is a function. Its signature says which arguments it takes, and its docstring is its reference."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from decimal import Decimal
from functools import cached_property
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

from meta_qa.errors import Mistake, Spot, did_you_mean
from meta_qa.metadata import Argument, Call
from meta_qa.operators.arguments import IMPLIED, Converter, WrongArgument, read_flag
from meta_qa.operators.context import Context
from meta_qa.operators.rules import Rule, Subject
from meta_qa.text.wording import counted, listed

REQUIRED = inspect.Parameter.empty


class Parameter(NamedTuple):
    name: str
    convert: Converter
    default: Any
    is_variadic: bool  # takes all the positional arguments, or one list

    def __str__(self) -> str:
        if self.is_variadic:
            return f"{self.name}..."
        if self.default is None or self.convert in IMPLIED:
            return f"{self.name}="
        return self.name if self.default is REQUIRED else f"{self.name}={str(self.default).lower()}"


@dataclass(frozen=True, eq=False)
class Operator:
    function: Callable[..., Rule]
    on: Literal["column", "table", "either"]
    whole_arrays: bool  # on an array it judges the array, and not each element
    tolerant: bool  # it counts failing rows, and so takes tolerance=
    windowed: bool  # window= applies; otherwise it chooses its own period

    @cached_property
    def name(self) -> str:
        return self.function.__name__

    @cached_property
    def parameters(self) -> dict[str, Parameter]:
        # `Constant` names these two as text, and the operator's module need not import them.
        hints = get_type_hints(self.function, localns={"Argument": Argument, "Decimal": Decimal}, include_extras=True)
        _subject, *rest = inspect.signature(self.function).parameters.values()
        return {p.name: Parameter(p.name, _read_by(hints[p.name]), p.default, p.kind is p.VAR_POSITIONAL) for p in rest}

    @property
    def usage(self) -> str:
        return f"{self.name}({', '.join(map(str, self.parameters.values()))})" if self.parameters else self.name

    def arguments(self, call: Call, context: Context, common: Collection[str]) -> tuple[Any, ...]:
        """The value of each parameter, in order. The `common` names are allowed, and left to the caller."""
        given = self._given(call, common)
        values = []
        for parameter in self.parameters.values():
            found = given.get(parameter.name, [])
            if parameter.is_variadic:
                values.append(tuple(converted(parameter.convert, value, spot, context) for value, spot in found))
            elif found and (found[0][0] is not None or parameter.default is REQUIRED):
                values.append(converted(parameter.convert, *found[0], context))
            elif parameter.convert in IMPLIED:
                values.append(parameter.convert(None, context))
            elif parameter.default is REQUIRED:
                raise Mistake(f'"{parameter.name}" is missing. Write {self.usage}.')
            else:
                values.append(parameter.default)
        return tuple(values)

    def written(self, call: Call, common: Collection[str]) -> dict[str, Any]:
        """The arguments that the call gives, as they were written, each under its parameter's name."""
        values = {name: [value for value, _ in found] for name, found in self._given(call, common).items()}
        named = {name: tuple(own) if self.parameters[name].is_variadic else own[0] for name, own in values.items()}
        return {name: value for name, value in named.items() if value is not None}

    def _given(self, call: Call, common: Collection[str]) -> dict[str, list[tuple[Argument, Spot | None]]]:
        given: dict[str, list[tuple[Argument, Spot | None]]] = {}
        order = list(self.parameters.values())
        for position, value in enumerate(call.args):
            spot = call.spots.get(position)
            if order and order[0].is_variadic:
                items = value if isinstance(value, tuple) and len(call.args) == 1 else (value,)
                given.setdefault(order[0].name, []).extend((item, spot) for item in items)
            elif position < len(order):
                # As in lower_than(7,1) for 7.1.
                if order[position].convert is read_flag and type(value) in (int, Decimal):
                    advice = f"Write numbers without commas (1000, 0.5), or {order[position].name}=true."
                    raise Mistake(f'a number stands where "{order[position].name}" belongs. {advice}', spot)
                given[order[position].name] = [(value, spot)]
            else:
                most = counted(len(order), "argument") if order else "no argument"
                raise Mistake(f"it takes {most} without a name. Write {self.usage}.", spot)
        for name, value in call.kwargs:
            spot = call.spots.get(name)
            if name in given:
                raise Mistake(f'"{name}" is given twice, by position and by name. Remove one.', spot)
            if name in self.parameters:
                items = value if isinstance(value, tuple) and self.parameters[name].is_variadic else (value,)
                given[name] = [(item, spot) for item in items]
            elif name not in common:
                names = list(dict.fromkeys([*self.parameters, *common]))
                hint = did_you_mean(name, names) or f" It takes {listed(names)}."
                raise Mistake(f'no argument "{name}".{hint}', spot)
        return given

    def rule(self, call: Call, subject: Subject, values: tuple[Any, ...]) -> Rule:
        """Call the function with the values that `arguments` gave."""
        named = dict(zip(self.parameters, values, strict=True))
        spread = [value for each in self.parameters.values() if each.is_variadic for value in named.pop(each.name)]
        try:
            return self.function(subject, *spread, **named)
        except WrongArgument as wrong:
            spot = call.spots.get(wrong.name) or call.spots.get(list(self.parameters).index(wrong.name))
            raise (wrong.cause or wrong).reworded(wrong.reason, spot) from None


def operator(
    on: Literal["column", "table", "either"] = "column",
    *,
    whole_arrays: bool = False,
    tolerant: bool = True,
    windowed: bool = True,
) -> Callable[[Callable[..., Rule]], Operator]:
    """Make an operator of a function from a Subject and arguments to a Rule."""
    return lambda function: Operator(function, on, whole_arrays, tolerant, windowed)


def converted(converter: Converter, value: Argument, spot: Spot | None, context: Context) -> Any:
    """An argument's value. A mistake in it is raised again with its position."""
    try:
        return converter(value, context)
    except Mistake as mistake:
        raise mistake.reworded(mistake.reason, spot) from None


def _read_by(hint: Any) -> Converter:
    """The converter that a type from `arguments.py` carries."""
    annotated = hint if get_origin(hint) is Annotated else get_args(hint)[0]  # or else it is `X | None`
    converter: Converter = annotated.__metadata__[0]
    return converter
