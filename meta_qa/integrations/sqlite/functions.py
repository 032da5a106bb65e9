"""The functions that `compare` needs and SQLite lacks. Any column may hold any type there, so they go by the value."""

from __future__ import annotations

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import MAX_PREC, Context, Decimal
from hashlib import sha256
from math import floor, frexp, isinf, ldexp, sqrt
from typing import Any

from meta_qa.integrations.canonical.standard import FLOAT_SHIFT, MANTISSA_BITS
from meta_qa.text.times import instant

EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
EXACT = Context(prec=MAX_PREC)
_FRACTION = re.compile(r"(?<=:\d\d)\.\d+")


def register(connection: Any) -> None:
    for name, count, function in (
        ("qa_canonical", 2, _canonical),
        ("qa_sha256", 1, lambda text: sha256(text.encode()).hexdigest()),
        ("qa_from_hex", 1, lambda digits: int(digits, 16)),
        ("qa_lower", 1, lambda text: text and text.lower()),
        ("qa_microseconds", 1, lambda text: text and (instant(text) - EPOCH) // timedelta(microseconds=1)),
    ):
        connection.create_function(name, count, function, deterministic=True)
    connection.create_aggregate("qa_total", 1, _Total)
    connection.create_aggregate("qa_deviation", 1, _Deviation)


def _canonical(value: Any, reading: str) -> str | None:
    if value is None:
        return None
    if isinstance(value, bytes):
        return value.hex()
    if isinstance(value, str):
        return _time(value, reading) if reading in ("date", "timestamp", "time") else value
    if isinstance(value, float) and isinf(value):
        return "Infinity" if value > 0 else "-Infinity"
    if reading != "float" or (value == int(value) and abs(value) < 2**63):
        digits = str(value or 0)
        return _without_zeros(f"{Decimal(digits):f}" if "e" in digits else digits)
    if 2.0**-FLOAT_SHIFT <= abs(value) <= 2**MANTISSA_BITS:
        whole = floor(scaled := ldexp(value, FLOAT_SHIFT))
        return f"{whole}f{int(ldexp(scaled - whole, MANTISSA_BITS))}"
    exponent = max(frexp(value)[1] - 1, -1022)
    return f"{int(ldexp(value, MANTISSA_BITS - exponent))}p{exponent}"


def _time(text: str, reading: str) -> str:
    fraction = _FRACTION.search(text)  # kept apart, since it may go past microseconds
    with suppress(ValueError):
        moment = instant(_FRACTION.sub("", f"1970-01-01 {text}" if reading == "time" else text))
        whole = moment.replace(tzinfo=None).isoformat(" ") + _without_zeros(fraction[0] if fraction else "")
        return {"date": whole.removesuffix(" 00:00:00"), "time": whole[11:]}.get(reading, whole)
    return text


def _without_zeros(digits: str) -> str:
    return digits.rstrip("0").rstrip(".") if "." in digits else digits


class _Total:
    """An exact sum, as text. A float counts as the decimal that it prints as, which is how SQLite keeps decimals."""

    total: Decimal | None = None

    def step(self, value: Any) -> None:
        if value is not None:
            self.total = EXACT.add(self.total or 0, Decimal(str(value)))

    def finalize(self) -> str | None:
        return None if self.total is None else str(self.total)


class _Deviation:
    """The sample's standard deviation, by Welford's method."""

    count, mean, squares = 0, 0.0, 0.0

    def step(self, value: float | None) -> None:
        if value is not None:
            self.count += 1
            before = value - self.mean
            self.mean += before / self.count
            self.squares += before * (value - self.mean)

    def finalize(self) -> float | None:
        return sqrt(self.squares / (self.count - 1)) if self.count > 1 else None
