"""How descriptions are understood, and how mistakes in them are shown."""

import json
import subprocess
import sys
from decimal import Decimal

import pytest

from meta_qa.config import yaml_files
from meta_qa.errors import Mistake
from meta_qa.language.parser import as_json, parse, read
from meta_qa.language.unparser import annotation_text
from meta_qa.metadata import Annotation
from tests import TESTS
from tests.warehouses import meta_qa

CASES = yaml_files.load(TESTS / "cases" / "syntax.yaml")


def under(spot):
    return spot.text[spot.start : spot.end]


def check_json(name, args=(), kwargs=()):
    return {"name": name, "args": list(args), "kwargs": dict(kwargs)}


@pytest.mark.parametrize("case", [case for case in CASES if not case.get("error")], ids=lambda case: case["text"])
def test_a_description_is_understood_and_can_be_written_back(case):
    expected = {"prose": case.get("prose", ""), "params": case.get("params", {})}
    expected |= {severity: [check_json(*check) for check in case.get(severity, [])] for severity in ("assert", "warn")}
    annotation = parse(case["text"])
    assert json.dumps(as_json(annotation)) == json.dumps(expected)  # as text, where 1 is not true
    assert parse(annotation_text(annotation)) == annotation


def test_the_command_prints_each_case_or_exits_3_from_an_argument_and_from_standard_input():
    for case in CASES:
        for done in (meta_qa("parse", case["text"]), meta_qa("parse", "-", input=case["text"])):
            if case.get("error"):
                assert (done.exit_code, done.stdout, "^" in done.stderr) == (3, "", True), case
            else:
                assert json.loads(done.stdout) == as_json(parse(case["text"])), case


@pytest.mark.parametrize("text", [case["text"] for case in CASES if case.get("error")])
def test_a_mistake_is_located_in_the_text_as_typed(text):
    with pytest.raises(Mistake) as raised:
        parse(text)
    assert raised.value.spot.text in text


@pytest.mark.parametrize(
    ("text", "spot", "advice"),
    [
        ("A;@assert=[not_null", "[", 'Add "]"'),
        ("A;@assert=[between(1, 2]", "(", 'Add ")"'),
        ("A;@assert=not_null)", ")", "closes nothing"),
        ("A;@title='Key", "'", "Close it"),
        ("A;@assert=[not_null fresh]", "fresh", 'Put "," between items'),
        ("A;@assert=[not_null,,fresh]", ",", "A value is missing"),
        ("A;@assert=not_null, fresh", ",", "in brackets"),
        ("A;@assert=satisfies(a > 1)", ">", "quotes around SQL"),
        ("A;@assert=satisfies(f(a))", "f(a)", "Put SQL in quotes"),
        ("A;@assert=['one_of(\\'a\\' b)']", "b", 'Put "," between arguments'),
        ("A;@title='B' @owner=me", "@", 'Put ";" before it'),
        ("A;@where=\"Status\" = 'paid'", "=", "one pair of quotes"),
        ("A;@Titel=B", "@Titel", 'Did you mean "@title"?'),
        ("A @wran=[x]", "@wran", 'Did you mean "@warn"?'),
        ("A; Assert = [x]", "Assert", 'Write ";@assert="'),
        ("A.@window=3;@title=B", "window", 'Write ";@window="'),
        ("A (@warn)", "@warn", 'Write ";@warn=[...]"'),
        ("A;@ignore=2", "2", "1, true, 0 or false"),
    ],
)
def test_bad_syntax_points_at_the_spot_and_suggests_a_fix(text, spot, advice):
    annotation = read(text)
    assert (under(annotation.mistake.spot), annotation.checks) == (spot, ())
    assert advice in annotation.mistake.reason


def test_bad_syntax_keeps_the_prose_and_costs_every_check():
    assert read("Key;@warn=[not_null];@assert=[fresh") == Annotation("Key")


@pytest.mark.parametrize(
    ("check", "spot"),
    [
        ("between(max=1,000)", "000"),
        ("between(min=1, Min=2)", "Min=2"),
        ("between(min=1e309)", "1e309"),
        ("between(min=1e-99999999999999999999)", "1e-99999999999999999999"),
        (f"one_of([{'9' * 5000}])", "9" * 5000),
    ],
    ids=lambda text: text[:30],
)
def test_a_slip_in_the_arguments_costs_one_check(check, spot):
    annotation = read(f"@assert=[{check}, not_null]")
    broken, healthy = annotation.checks
    assert (annotation.mistake, under(broken.mistake.spot), healthy.mistake) == (None, spot, None)


def test_spots_point_inside_quoted_checks_and_at_values():
    annotation = read("A;@window = 3 ;@assert=[not_null, 'Lower_Than(\\'end time\\', or_equal = true)']")
    call = annotation.checks[1]
    assert under(call.spot) == "Lower_Than"
    assert {key: under(spot) for key, spot in call.spots.items()} == {0: "\\'end time\\'", "or_equal": "true"}
    assert under(annotation.spots["window"]) == "3"


def test_numbers_are_exact_and_keep_their_type_from_one_description_to_the_next():
    typed = ["1", "true", "1.0", "0.1000000000000000000000000000000001"]
    found = [read(f"@assert=one_of({each})").checks[0].args[0] for each in typed]
    assert list(map(repr, found)) == list(map(repr, [1, True, Decimal("1.0"), Decimal(typed[3])]))


def test_changing_a_parsed_annotation_does_not_change_the_next():
    parse("@tags=[a]").params["tags"].append("b")
    assert parse("@tags=[a]").params == {"tags": ["a"]}


def test_a_description_holds_64_kib():
    assert parse("é" * 32768).prose == "é" * 32768
    assert "64 KiB" in read("é" * 32768 + "x").mistake.reason


@pytest.mark.parametrize(
    "nested",
    [
        lambda levels: f"@a={'[' * levels}{']' * levels}",
        lambda levels: f"@assert=['one_of({'[' * (levels - 2)}{']' * (levels - 2)})']",
    ],
)
def test_a_value_holds_32_levels(nested):
    assert read(nested(32)).mistake is None
    assert "32 levels" in read(nested(33)).mistake.reason
    assert "32 levels" in read(nested(30_000)).mistake.reason


def test_real_descriptions_come_back_as_prose(samples):
    texts = json.loads((samples / "descriptions" / "descriptions.json").read_text(encoding="utf-8"))
    assert len(texts) == 200
    for text in texts:
        assert parse(text) == Annotation(text.strip())
        assert parse(f"{text};@assert=[not_null]").prose == text.strip()


def test_parsing_loads_no_heavy_library():
    code = (
        "import sys; from meta_qa.language.parser import parse; parse(\"a = b;@title='C';@assert=[between(1, 2)]\");"
        "print({'lark', 'sqlglot', 'yaml'} & set(sys.modules))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "set()\n"
