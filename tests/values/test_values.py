"""Generated values fit their schema, or break it in just the way that they claim."""

import json
import random
import re
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from restwright.spec import Schema
from restwright.values import RelativeDate, Unique, Values, edge_values, invalid_values
from restwright.values.markers import plain
from restwright.values.patterns import MAX_LENGTH, matching
from restwright.words import fill_template
from tests.services.schemas import DATE, FLAG, NUMBER, TEXT, WHOLE, array, choice, record

NAMES = st.sampled_from(["name", "email", "quantity", "endDate", "url", "year", "stock", "page", "sku", "x"])
FORMATS = ["date", "date-time", "time", "duration", "email", "uuid", "uri", "hostname", "ipv4", "ipv6", "json-pointer"]
PATTERNS = [
    r"^[A-Z]{3}-\d{4}$",
    r"^[a-z0-9]+(?:-[a-z0-9]+)*$",
    r"^\+?[1-9]\d{7,14}$",
    r"^#([0-9a-fA-F]{3}|[0-9a-fA-F]{6})$",
    r"^\p{Lu}\p{Ll}+$",
    r"^[^\s/]+/[^\s/]+$",
    r"^(?<year>\d{4})-W\d\d$",
    r"^v\d+\.\d+\.\d+$",
    r"^.{3,40}$",
    r"^(?=.*[A-Z])(?=.*\d).{8,}$",
]


@st.composite
def numbers(draw):
    """Bounds are drawn around a value that fits, so the schema can be met."""
    step = draw(st.sampled_from([1, 5, 1000, 0.25, 0.125]))
    fitting = draw(st.integers(-3000, 3000)) * step
    schema = dict(WHOLE if isinstance(step, int) else NUMBER)
    for side, sign in (("inimum", -1), ("aximum", 1)):
        gap = draw(st.sampled_from([0, 0.001, 1, 7, 10**12]))
        schema |= draw(st.sampled_from([{}, {f"m{side}": fitting + sign * gap}]))
        schema |= {f"exclusiveM{side}": fitting + sign * gap} if gap and draw(st.booleans()) else {}
    return schema | draw(st.sampled_from([{}, {"multipleOf": step}]))


SCALARS = st.one_of(
    numbers(),
    st.builds(lambda n, more: TEXT | {"minLength": n, "maxLength": n + more}, st.integers(0, 90), st.integers(0, 9)),
    st.builds(lambda name: TEXT | {"format": name}, st.sampled_from(FORMATS)),
    st.builds(lambda pattern: TEXT | {"pattern": pattern}, st.sampled_from(PATTERNS)),
    st.sampled_from([TEXT, FLAG, choice("a", "b"), {"const": 0}, {"type": ["string", "null"]}, {"type": "null"}]),
    st.sampled_from([WHOLE | {"examples": ["seven"], "default": "x"}, TEXT | {"examples": [7], "default": 7}]),
)
SCHEMAS = st.recursive(
    SCALARS,
    lambda inner: st.one_of(
        st.builds(lambda items, least: array(items, minItems=least), inner, st.integers(0, 3)),
        st.dictionaries(NAMES, inner, max_size=3).map(lambda fields: record(*list(fields)[:2], **fields)),
        st.lists(inner, min_size=1, max_size=2).map(lambda variants: {"anyOf": variants}),
        st.builds(lambda a, b: {"allOf": [record("a", a=a), record("b", b=b)]}, inner, inner),
    ),
    max_leaves=4,
)
SEEDS = st.integers(0, 1000)


@settings(max_examples=300)
@given(SCHEMAS, NAMES, SEEDS, st.booleans())
def test_a_valid_value_fits_its_schema_and_its_seed_fixes_it(node, name, seed, full):
    value = Values(seed).valid(Schema(node), name, full=full)
    assert Schema(node).accepts(plain(value))
    assert value == Values(seed).valid(Schema(node), name, full=full)


@settings(max_examples=200)
@given(SCALARS | SCALARS.map(array), NAMES, SEEDS)
def test_edges_fit_and_breaches_do_not(node, name, seed):
    schema, rng = Schema(node), random.Random(seed)
    assert all(schema.accepts(plain(value)) for value in edge_values(schema, name, rng))
    assert not any(schema.accepts(plain(value)) for _, value in invalid_values(schema, rng))


@settings(max_examples=200)
@given(st.text(r"a1.*+?|()[]{}^$\,-9dwpL<=!", max_size=14), SEEDS)
def test_any_pattern_gives_a_short_text_or_none(pattern, seed):
    assert len(matching(pattern, random.Random(seed)) or "") <= MAX_LENGTH


@pytest.mark.parametrize(
    "node",
    [
        TEXT | {"minLength": 2**31 - 1},
        TEXT | {"maxLength": 2**31 - 1},
        TEXT | {"pattern": "^a{0,2147483648}$"},
        TEXT | {"pattern": "^((((a{99}){99}){99}){99}){99}$"},
        array(array(array(array(WHOLE, minItems=10**9), minItems=10**9), minItems=10**9), minItems=10**9),
        {"type": "object", "minProperties": 10**9},
        WHOLE | {"minimum": 9, "maximum": 1},
        NUMBER | {"minimum": -1.7976931348623157e308, "maximum": 1.7976931348623157e308, "multipleOf": 1e-300},
        array(FLAG, minItems=5, uniqueItems=True),
    ],
    ids=lambda node: json.dumps(node)[:60],
)
def test_huge_or_impossible_schemas_give_small_values(node):
    schema, rng = Schema(node), random.Random(1)
    made = [Values(1).valid(schema, "x"), edge_values(schema, "x", rng), invalid_values(schema, rng)]
    assert len(json.dumps(made, allow_nan=False)) < 100_000


@pytest.mark.parametrize(
    ("name", "form"),
    [
        ("contactEmail", r"\w+@example\.test"),
        ("avatar_url", r"https://example\.test/\w+"),
        ("ip", r"192\.0\.2\.\d+"),
        ("phone", r"\+120255501\d\d"),
        ("color", "#[0-9a-f]{6}"),
        ("currency", "[A-Z]{3}"),
        ("startDate", r"\d{4}-\d\d-\d\d"),
        ("created_at", r"\d{4}-\d\d-\d\dT.*Z"),
    ],
)
def test_a_name_suggests_the_form(name, form):
    assert re.fullmatch(form, Values(1).valid(Schema(TEXT), name))


@pytest.mark.parametrize("node", [TEXT, TEXT | {"examples": ["Widget"]}, TEXT | {"pattern": r"^[A-Z]{3}-\d{4}$"}])
def test_what_identifies_a_record_can_be_made_anew_and_still_fit(node):
    value, rng = Values(1).valid(Schema(node), "name"), random.Random(1)
    assert isinstance(value, Unique)
    fillings = {fill_template(value.template, rng) for _ in range(50)}
    assert len(fillings) == 50
    assert all(map(Schema(node).accepts, fillings))


@given(SEEDS, st.sampled_from([("start", "end"), ("validFrom", "validTo"), ("check_in", "check_out")]))
def test_a_span_lies_ahead_and_ends_after_it_starts(seed, names):
    start, end = (Values(seed).valid(Schema(DATE), name) for name in names)
    assert isinstance(start, RelativeDate)
    assert date.today().isoformat() < start < end


def test_only_required_fields_are_given_unless_all_are_wanted_and_never_read_only_ones():
    schema = Schema(record("id", "name", id=WHOLE | {"readOnly": True}, name=TEXT, note=TEXT))
    assert [list(Values(1).valid(schema, full=full)) for full in (False, True)] == [["name"], ["name", "note"]]


def test_another_value_differs_or_is_none():
    values = Values(1)
    assert values.other(Schema(WHOLE | {"examples": [4]}), "size", 4) not in (4, None)
    assert values.other(Schema(FLAG), "on", True) is False
    assert values.other(Schema(choice("a", "b")), "kind", "a", "b") is None


def edges(node):
    return edge_values(Schema(node), "note", random.Random(1))


def test_edges_hold_the_values_that_break_real_code():
    assert set(edges(WHOLE | {"minimum": -5, "exclusiveMaximum": 10})) == {0, -5, 9}
    assert set(edges(choice("a", "b", "c"))) == {"a", "b", "c"}
    assert False in edges(FLAG)
    assert any(value % 1 for value in edges(NUMBER))
    assert {0, 3} <= {len(set(value)) for value in edges(array(TEXT))}
    texts = edges(TEXT | {"maxLength": 300})
    assert {0, 300} <= set(map(len, texts))
    assert not all(text.isascii() for text in texts)


def test_breaches_lie_just_past_the_bound():
    found = dict(invalid_values(Schema(WHOLE | {"exclusiveMinimum": 0, "maximum": 9}), random.Random(1)))
    assert (found["minimum"], found["maximum"]) == (0, 10)
    found = dict(invalid_values(Schema(TEXT | {"minLength": 2, "maxLength": 9}), random.Random(1)))
    assert (len(found["minLength"]), len(found["maxLength"])) == (1, 10)
