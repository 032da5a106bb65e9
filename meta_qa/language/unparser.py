"""From an Annotation back to text, and edits to a description that leave all else as it was typed."""

from __future__ import annotations

import json
import re
from collections.abc import Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from typing import Any

from meta_qa.errors import Mistake
from meta_qa.language.grammar import QUOTES
from meta_qa.language.parser import WrittenParameter, param_text, parameters, read
from meta_qa.language.values import ArgumentMistake, bare_value
from meta_qa.metadata import Annotation, Argument, Call

_PLAIN_NAME = re.compile(r"[^\W\d][\w.-]*")
_MISTAKABLE_BACKSLASH = re.compile(rf"\\(?=[\\{QUOTES}]|\Z)")


def call_text(call: Call) -> str:
    """A check in its one spelling, such as `not_null` or `related_to(customers, id)`."""
    if isinstance(call.mistake, ArgumentMistake):
        return call.mistake.typed
    arguments = _arguments(call.args) + [f"{keyword}={_arguments([value])[0]}" for keyword, value in call.kwargs]
    return f"{call.name}({', '.join(arguments)})" if arguments else call.name


def annotation_text(annotation: Annotation) -> str:
    """A description that reads back as this annotation."""
    parts = [annotation.prose] if annotation.prose else []
    parts += [f"@{name}={_typed(annotation, name)}" for name in annotation.params]
    for severity, calls in groupby(annotation.checks, key=lambda call: call.severity):
        parts.append(f"@{severity}=[{', '.join(map(call_text, calls))}]")
    return ";".join(parts)


def with_param(text: str, name: str, value: Any) -> str:
    """The description with this parameter at its end, in place of any that it had by that name."""
    return _appended(without_param(text, name), f"@{name}={_value_text(value)}")


def without_param(text: str, name: str) -> str:
    """The description less a parameter. It works beside bad syntax too, so that a stale verdict can go."""
    for parameter in reversed(parameters(text)):
        if parameter.mark.name == name.lower():
            text = _cut(text, parameter)
    return text


def with_check(text: str, call: Call) -> str:
    """The description with one more check, unless it has it. Raises a Mistake rather than edit or cause bad syntax."""
    new = call_text(call)
    if any(_same(check, call) for check in _read_or_raise(text).checks):
        return text
    last = next((each for each in reversed(parameters(text)) if each.mark.name == call.severity), None)
    if last is None:
        edited = _appended(text, f"@{call.severity}=[{new}]")
    elif text[last.mark.value_at] == "[" and last.value:
        end = last.mark.value_at + last.value[-1].end
        edited = f"{text[:end]}, {new}{text[end:]}"
    else:
        start, end = last.mark.value_at, last.value_end
        items = f"{text[start:end]}, {new}" if last.value else new
        edited = f"{text[:start]}[{items}]{text[end:]}"
    _read_or_raise(edited)
    return edited


def without_check(text: str, call: Call) -> str:
    """The description less a check of that severity, however it is spelt. Raises a Mistake on bad syntax."""
    _read_or_raise(text)
    for parameter in reversed(parameters(text)):
        items = parameter.value if parameter.mark.name == call.severity else []
        unwanted = [index for index, item in enumerate(items) if _same(item.call, call)]
        if unwanted and len(unwanted) == len(items):
            text = _cut(text, parameter)
            continue
        at, last = parameter.mark.value_at, len(items) - 1
        for index in reversed(unwanted):
            if index == last:  # it has no comma after it, so the one before goes
                start, end, last = items[index - 1].end, items[index].end, last - 1
            else:
                start, end = items[index].start, items[index + 1].start
            text = text[: at + start] + text[at + end :]
    return text


def _same(a: Call, b: Call) -> bool:
    # By text, since Python holds 1 and True to be equal.
    return a.severity == b.severity and call_text(a) == call_text(b)


def _read_or_raise(text: str) -> Annotation:
    annotation = read(text)
    if annotation.mistake:
        raise Mistake(annotation.mistake.reason, annotation.mistake.spot)
    return annotation


def _appended(text: str, parameter: str) -> str:
    return f"{text};{parameter}" if text else parameter


def _cut(text: str, parameter: WrittenParameter) -> str:
    before, after = text[: parameter.mark.start], text[parameter.end :]
    if before.rstrip().endswith(";") and after[:1].isspace():
        return f"{before};{after}"  # or the ";" that ends the prose would become the next mark's
    return before + after if before else after.removeprefix(";")


def _arguments(arguments: Sequence[Argument]) -> list[str]:
    """The text of each argument. Texts are written alike: all as bare names, or all in quotes."""
    bare = all(_PLAIN_NAME.fullmatch(each) and bare_value(each) == each for each in arguments if isinstance(each, str))
    return [_argument(argument, bare) for argument in arguments]


def _argument(argument: Argument, bare: bool) -> str:
    if isinstance(argument, str):
        return argument if bare else _quoted(_MISTAKABLE_BACKSLASH.sub(r"\\\\", argument))
    if isinstance(argument, tuple):
        return f"[{', '.join(_arguments(argument))}]"
    if isinstance(argument, Decimal):
        return f"{argument:f}" if abs(argument.adjusted()) < 30 else str(argument)
    return "None" if argument is None else json.dumps(argument)


def _typed(annotation: Annotation, name: str) -> str:
    """A number stays as it was typed: 1.10 is not 1.1."""
    value = annotation.params[name]
    is_typed = isinstance(value, float) and name in annotation.spots
    return str(param_text(annotation, name)) if is_typed else _value_text(value)


def _value_text(value: Any) -> str:
    if isinstance(value, str):
        return _quoted(json.dumps(value, ensure_ascii=False)[1:-1].replace('\\"', '"'))
    if isinstance(value, Mapping):
        members = (f"{_value_text(str(key))}: {_value_text(item)}" for key, item in value.items())
        return f"{{{', '.join(members)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(map(_value_text, value))}]"
    return str(value) if isinstance(value, Decimal) else json.dumps(value)


def _quoted(escaped: str) -> str:
    if "'" in escaped and '"' not in escaped:
        return f'"{escaped}"'
    return "'" + escaped.replace("'", "\\'") + "'"
