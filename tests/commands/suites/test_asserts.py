"""The meaning of validatar's asserts."""

import os
import random
from fractions import Fraction

import pytest

from tests.commands.suites.running import query, results, verdicts

ROW = query(
    "A",
    "csv",
    f"n,x,d,big,s,digits,yes,at,none,nan\n7,0.1,0.30,{10**30 + 1},Foo's,9,TRUE,86400000,,NaN",
    **{"n": "LONG", "x": "DOUBLE", "d": "DECIMAL", "big": "DECIMAL", "yes": "BOOLEAN", "at": "TIMESTAMP"},
    **{"none": "LONG", "nan": "DOUBLE"},
)
DECLARE = "Give the column a type: LONG or DOUBLE in a csv's metadata, or a CAST in SQL."
TRUE = [
    "1 + 2 * 3 == 7 && (1 + 2) * 3 == 9 && 10 - 3 - 2 == 5 && 2 - -2 == 4 && --2 == 2",
    "true || false && false",
    "1 < 2 == 2 < 3",
    "!(A.n < 7) && !!A.yes && A.yes != false && !A.yes == false",
    "A.n / 2 == 3.5 && A.n % 4 == 3 && -A.n % 4 == -3",
    "A.x == 0.1 && A.d == 0.1 + 0.2 && A.n < 1e3",
    f"A.big == {10**30 + 1} && A.big != {10**30}",
    f"A.big * A.big > 1 && A.big != {10**30}",
    "A.x + 0.2 == 0.30000000000000004",
    "A.n * 9223372036854775807 > 9223372036854775807",
    """A.s == "Foo's" && A.s == 'Foo\\'s' && A.s == "\\u0046oo's" && A.s + "!" == "Foo's!" && A.s != "foo's" """,
    'A.digits < 10 && A.digits == 9.0 && A.n == "7" && A.digits * 2 == 18 && A.s < "G"',
    'A.at == 86400000 && A.at == "1970-01-02" && A.at == "1970-01-02T09:00:00+09:00" && A.at - 1000 < A.at',
    "approx(110, 100, 0.1) && approx(90, 100, 0.1) && approx(-95, -100, 0.1) && approx(0, 0, 0)",
    "!approx(111, 100, 0.1) && approx(100, 111, 0.1) && !approx(1, 0, 1)",
    "a.N == 7",
    "A.n == 7 || A.n / 0 > 1",
    " && ".join(["A.n > 0"] * 100),
]
FALSE = [
    *("100 > 1000", "A.n / 0 > 1", "!(A.n % 0 == 1)", "A.x / 0 > 1", "A.none == A.none", "A.none + 1 != 1"),
    *("A.nan > 0", "A.nan == A.nan", "approx(A.nan, A.nan, 1)", "approx(1, A.none, 1)", "approx(1, 1, A.none)"),
]
MISTAKES = {
    "A.n = 7": 'unexpected "=". Write ==',
    "A.n > 1 AND A.n < 9": 'unexpected "AND". Write &&',
    "(A.n > 1": 'the assert ends early: a value or a ")" is missing.',
    'A.s == "x': 'the quote " is never closed.',
    "A.n < A>n": '"A" is not a column. Write QUERY.column, or put text in quotes.',
    "B.n > 1": 'no query "B".',
    "A.digit > 1": 'A has no column "digit". Did you mean "digits"?',
    "A.n + 1": "this is a number, where true or false is needed.",
    "1 < A.n < 9": "this is true or false, where a number is needed.",
    "A.s > 1": "text does not read as what it is compared with. Look at the values of A.s.",
    'A.digits > "10"': f'">" meets text that sorts otherwise as numbers. {DECLARE}',
    "A.digits + A.digits > 20": f'"+" joins text here, where a number is needed. {DECLARE}',
    "approx(A.n, 7, 5)": "the share in approx() must be between 0 and 1.",
    "A.n > ${LOW}": "${LOW} has no value. Pass --parameter LOW=VALUE.",
    "!" * 65 + "true": "the assert has more than 64 levels of operators. Split it.",
    "1 + " * 70 + "1 > 0": "the assert has more than 64 levels of operators. Split it.",
    "true || " * 3000 + "true": "the assert is longer than 16,384 characters. Split it.",
}


@pytest.mark.parametrize(
    "expected", [dict.fromkeys(TRUE, "pass"), dict.fromkeys(FALSE, "fail"), MISTAKES], ids=["true", "false", "mistaken"]
)
def test_each_assert_has_its_verdict(expected):
    assert dict(zip(expected, verdicts([ROW], *expected), strict=True)) == expected


def test_the_deepest_and_longest_asserts_that_are_allowed_run():
    deep = ["!" * 64 + "true", "(" * 8000 + "true" + ")" * 8000, "1 + " * 62 + "1 == 63", "1>0&&" * 3000 + "true"]
    assert verdicts([], *deep) == ["pass"] * 4


SALES = query("S", "csv", "id,total\n1,10\n2,20\n3,30\n4,", id="LONG", total="LONG")
LEDGER = query("L", "csv", "id,total\n3,31\n2,21\n1,10\n9,90", total="DECIMAL")


def test_a_failed_join_counts_its_rows_and_shows_the_values_compared():
    (result,) = results([SALES, LEDGER], "S.total == L.total where S.id == L.id", samples=5)
    assert (result.status, result.rows, result.failed) == ("fail", 3, 2)
    assert result.message == "does not hold for 2 of 3 rows; 1 row of S and 1 row of L with no partner were not judged"
    assert [row["L.total"] for row in result.samples] == ["21", "31"]


def test_no_value_of_a_row_is_reported_without_samples():
    people = query("P", "csv", "name,pay\nsecret,98765")
    typed = query("T", "csv", "pay\nsecret", pay="LONG")
    asserts = ["P.name == 'x' || P.pay < 1", "P.name > 1", "P.name && true", "T.pay > 1"]
    found = results([people, typed], *asserts)
    assert [result.status for result in found] == ["fail", "error", "error", "error"]
    assert "secret" not in str(found) and "98765" not in str(found)


def test_without_a_join_every_row_meets_every_other():
    (result,) = results([SALES, LEDGER], "S.id < L.total")
    assert (result.status, result.rows, result.samples) == ("pass", 16, None)


def test_a_test_is_as_bad_as_its_worst_assert():
    good, bad, none, broken = "S.id > 0", "S.total > 0", "S.id < 0 where S.id > 4", "S.nope"
    tests = [[good, good], [good, none], [none, broken], [broken, bad], {"asserts": [bad], "warnOnly": True}, []]
    found = results([SALES], *tests)
    assert [result.status for result in found] == ["pass", "empty", "error", "fail", "warn", "error"]
    assert found[3].message.startswith("S.total > 0: does not hold for 1 of 4 rows\nS has no column")


def test_large_results_are_joined_but_never_crossed(duck):
    queries = [query(name, "db", "SELECT range AS id FROM range(50000)") for name in "AB"]
    joined, crossed = results(
        queries, "A.id >= B.id where B.id == A.id + 0", "A.id >= B.id", sources={"db": duck.source}
    )
    assert (joined.status, joined.rows) == ("pass", 50_000)
    assert "makes 2,500,000,000 rows" in crossed.message


def test_a_parameter_is_one_value_in_an_assert():
    parameters = {"S": 'x" || "a" == "a', "Q": "Foo's", "N": -7, "DAY": "1970-01-02", "CODE": "1 || true"}
    tests = ['A.s == "${S}"', "A.s == '${Q}'", "0-${N} == A.n", "A.at == ${DAY}", "A.n == ${CODE}"]
    refusal = "${CODE} stands outside quotes, so it takes only a number, a name or a date. Quote it."
    assert verdicts([ROW], *tests, parameters=parameters) == ["fail", "pass", "pass", "pass", refusal]


ROUNDS = int(os.environ.get("META_QA_FUZZ", "1"))


def test_fuzz_asserts_mean_what_python_computes():
    """Python gives these operators the same precedence, but for `not` and chains, which get parentheses."""
    pick = random.Random(8).choice

    def number(depth):
        if not pick(range(depth + 1)):
            return pick([("A.n", "7"), ("A.d", "Fraction('0.3')"), ("2", "2"), ("1.5", "Fraction('1.5')"), ("0", "0")])
        (a, b), (c, d) = number(depth - 1), number(depth - 1)
        shape = pick(["{} + {}", "{} - {}", "{} * {}", "({} - {})", "-({} + {})"])
        return shape.format(a, c), shape.format(b, d)

    def truth(depth):
        if pick(range(depth + 1)):
            (a, b), (c, d) = truth(depth - 1), truth(depth - 1)
            ours, theirs = pick(
                [("{} && {}", "{} and {}"), ("{} || {}", "{} or {}"), ("!({} || {})", "not ({} or {})")]
            )
            return ours.format(a, c), theirs.format(b, d)
        (a, b), (c, d), sign = number(2), number(2), pick(["<", "<=", "==", "!=", ">", ">="])
        return f"{a} {sign} {c}", f"{b} {sign} {d}"

    cases = dict(truth(2) for _ in range(60 * ROUNDS))
    expected = {text: "pass" if eval(python, {"Fraction": Fraction}) else "fail" for text, python in cases.items()}
    assert dict(zip(cases, verdicts([ROW], *cases), strict=True)) == expected


def test_fuzz_damaged_asserts_give_a_verdict_or_a_mistake_of_ours():
    chance = random.Random(8)
    pieces = [
        *"()!-+*/%<>=&|,.'\"\\ \n0\u00e9\u0663",
        "where",
        "approx",
        "A.s",
        "A.at",
        "A.none",
        "1e999",
        "${X}",
        "\\u0000",
    ]

    def damaged(text):
        start = chance.randrange(len(text))
        return text[:start] + chance.choice(pieces) + text[start + chance.randrange(4) :]

    texts = [damaged(chance.choice(TRUE[:-1] + FALSE)) for _ in range(150 * ROUNDS)]
    found = verdicts([ROW], *texts)
    assert {"pass", "fail"} < set(found)
    ours = (
        *("pass", "fail", "empty", "unexpected", "the assert", "the quote", "the share", "this is", "no query"),
        *("A has no", "a has no", "text does not", '"', "${X}"),
    )
    assert [(text, said) for text, said in zip(texts, found, strict=True) if not said.startswith(ours)] == []


@pytest.mark.parametrize(
    ("where", "status", "message"),
    [
        ("S.id == L.id", "pass", "1 assert held; 2 rows of L with no partner were not judged"),
        ("S.id == L.id && L.id != 'c'", "pass", "1 assert held; 1 row of L with no partner was not judged"),
        ("S.id == L.id && L.id == 'a'", "pass", "1 assert held"),
        ("S.id == L.n", "empty", "no rows to judge: 1 row of S and 3 rows of L with no partner were not judged"),
    ],
)
def test_rows_with_no_partner_are_counted_unless_a_filter_left_them_out(where, status, message):
    queries = [query("S", "csv", "id,n\na,x"), query("L", "csv", "id,n\na,x\nb,y\nc,z")]
    [result] = results(queries, [f"S.n == L.n where {where}"])
    assert (result.status, result.message.replace(f" where {where}", "")) == (status, message)
