"""A constant and a decimal column that need more than 38 digits between them are still compared exactly."""

from decimal import Context, Decimal, localcontext

import pytest

from tests.warehouses import scanned

CONSTANTS = ["0", "1", "-1000000000", "5000000000", "1" + "0" * 25, "0.5", f"0.{'0' * 24}1", f"0.{'9' * 30}"]


def failures(value):
    """Each check, with a test of one value for it."""
    for text in CONSTANTS:
        limit = Decimal(text)
        yield f"between(min={text})", value < limit
        yield f"between(max={text})", value > limit
        yield f"lower_than({text})", value >= limit
        yield f"larger_than({text})", value <= limit
    yield f"one_of({', '.join(CONSTANTS)})", value not in map(Decimal, CONSTANTS)


@pytest.mark.full
@pytest.mark.parametrize("engine", ["spark", "trino"])
@pytest.mark.parametrize(("precision", "scale"), [(38, 38), (38, 30), (30, 30), (38, 18), (38, 0), (9, 2)])
def test_the_ends_of_a_type_are_judged_exactly(request, engine, precision, scale):
    with localcontext(Context(80)):
        step = Decimal(1).scaleb(-scale)
        greatest = 10 ** (precision - scale) - step
        values = [-greatest, -step, 0 * step, step, greatest, *([1 - step, 1 + step] if precision > scale else [])]
    verdicts = [dict(failures(value)) for value in values]
    column = ("v", f"DECIMAL({precision}, {scale})", f"@assert=[{', '.join(verdicts[0])}]")
    source = request.getfixturevalue(engine).table([column], [[f"{value:f}"] for value in values])
    assert [r["failed"] for r in scanned(source)[1]] == [sum(each[check] for each in verdicts) for check in verdicts[0]]
