"""Compares in Python the values that SQL cannot write in one canonical way: JSON, and some single-precision floats."""

from __future__ import annotations

import json
import re
from collections.abc import Hashable
from ctypes import c_float
from decimal import Decimal
from itertools import repeat
from math import ldexp
from typing import Any

from meta_qa.integrations.canonical.standard import FLOAT_SHIFT, JSON, MANTISSA_BITS, Value, split_joined


def comparable_form(value: Value, text: str | None) -> Hashable:
    """A form of a value's text that is equal for two texts exactly when they hold the same value."""
    if text is None or not value.needs_parsing:
        return text
    if value.element or value.members:
        inner = repeat(value.element) if value.element else value.members
        return tuple(map(comparable_form, inner, split_joined(text)))
    return _json(text) if value.read_as is JSON else _by_digits(text)


def _json(text: str) -> Hashable:
    """The same whatever the spacing, the order of keys and the layout of numbers. Other text stands for itself."""
    try:
        return ("json", _frozen(json.loads(text, parse_float=Decimal, parse_int=Decimal, parse_constant=str)))
    except (ValueError, ArithmeticError, RecursionError):
        return text


def _frozen(value: Any) -> Hashable:
    if isinstance(value, dict):
        return frozenset((key, _frozen(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(_frozen, value))
    return str(value).encode() if isinstance(value, bool) else value  # or true would equal 1


def _by_digits(text: str) -> Hashable:
    """A float that a REAL holds exactly stands for that REAL's shortest digits."""
    match re.split("([fp])", text):
        case [whole, "f", fraction] if (whole.lstrip("-") + fraction).isdecimal():
            number = ldexp(int(whole) + ldexp(int(fraction), -MANTISSA_BITS), -FLOAT_SHIFT)
        case [mantissa, "p", exponent] if mantissa.lstrip("-").isdecimal():
            number = ldexp(int(mantissa), int(exponent) - MANTISSA_BITS)
        case [whole] if whole.lstrip("-").isdecimal():
            number = float(whole)
        case _:
            return text
    shorter = (float(f"{number:.{digits}g}") for digits in range(1, 10))
    return next((each for each in shorter if c_float(each).value == number), number)
