"""YAML and JSON as they are published."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright.errors import RestwrightError
from restwright.spec.text import parse

DATA = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text(),
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(st.text(), inner, max_size=4),
    max_leaves=15,
)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("a: 2024-02-29", "2024-02-29"),
        ("a: 2023-02-31T25:61:00Z", "2023-02-31T25:61:00Z"),
        ("a: [NO, on, yes, Off]", ["NO", "on", "yes", "Off"]),
        ("a: [true, False, null, ~, 'true', !!str 1]", [True, False, None, None, "true", "1"]),
        ("a: =", "="),
        ("a: 12:30:45", "12:30:45"),
        ("a: [1_000, 1e3, -2, .5]", ["1_000", 1000.0, -2, 0.5]),
        ("a: {200: x, 1.10: y, true: z}", {"200": "x", "1.10": "y", "true": "z"}),
        ("a:\n  b: 1\n\t# a comment\n  c: 2\n", {"b": 1, "c": 2}),
        ("a: |+\n  \nb: 1\n\t# a comment\n", "\n"),
        (f"a: {2**70}", 2**70),
        (f"a: {'9' * 5000}", "9" * 5000),
        ("a: 1e999", "1e999"),
        ("a: bell\x07", "bell"),
        ("b: &b {x: 1, y: 2}\na: {y: 3, <<: *b}", {"x": 1, "y": 3}),
        ("---\n---\na: 1\n...\n", 1),
        ("{a: 1}", 1),
        ("```yaml\na: 1\n```\n", 1),
        ('{"a": [NaN, 1e999]}', ["NaN", "1e999"]),
        ('// made by hand\n{"a": ["http://x/*", 2,], /* one\nmore */ // "a": 3\n}', ["http://x/*", 2]),
    ],
    ids=lambda value: repr(value)[:30],
)
def test_values_are_read_as_their_author_meant_them(text, value):
    assert parse(text, "f")["a"] == value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a: 1\nb: [1, 2\nc: 3\n", "not valid YAML: line 3"),
        ("a:\n\tb: 1\n", "a tab as indentation at line 2"),
        ("a: 1\nb:\xa02\nc: 3\n", "a no-break space at line 2"),
        ("a: &a [*a]", "contains itself"),
        ('a: "\\UFFFFFFFF"', "not valid YAML"),
        ('{"a": 1,\n "b" 2}', "not valid JSON.*line 2"),
        ("a: 1\n<<<<<<< HEAD\nb: 2\n=======\nb: 3\n>>>>>>> other\n", "merge conflict at line 2"),
    ],
)
def test_broken_text_is_refused_with_its_place(text, message):
    with pytest.raises(RestwrightError, match=message):
        parse(text, "f")


@given(DATA)
def test_json_reads_back(data):
    assert parse(json.dumps({"a": data}), "f") == {"a": data}


@given(
    st.text() | st.lists(st.sampled_from([*"[]{},:-?|>#\"'\\\n\t a1", ": ", "&x ", "*x ", "<<: ", "!!"])).map("".join)
)
def test_any_text_gives_json_data_or_a_message(text):
    try:
        data = parse(text, "f")
    except RestwrightError as error:
        assert error.tip
    else:
        assert json.loads(json.dumps(data, allow_nan=False)) == data
