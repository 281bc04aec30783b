"""Whatever a document holds, `inspect` gives a result or a message."""

import copy
import json
import os
from pathlib import Path

import jsonschema
from click.testing import CliRunner
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from restwright.cli.inspect import command as inspect
from restwright.demo.service import DOCUMENT
from restwright.errors import RestwrightError
from restwright.spec import parse_document
from restwright.spec.lines import lines_of
from restwright.spec.schema import compile_schema
from restwright.spec.text import parse
from tests.spec.documents import body_of, named, posting

fuzzing = settings(max_examples=int(os.environ.get("FUZZ_EXAMPLES", 50)), suppress_health_check=list(HealthCheck))
DEMO = parse(DOCUMENT, "demo")
KEYS = """
    $ref type properties items required enum const allOf anyOf oneOf not if nullable format pattern minimum maximum
    exclusiveMinimum exclusiveMaximum multipleOf minLength maxLength minItems maxItems minProperties uniqueItems
    additionalProperties patternProperties prefixItems example examples default discriminator xml readOnly name in
    schema content parameters responses requestBody links style get post servers url additionalOperations
"""
WORDS = "string integer number array object null boolean file path query body date-time uuid byte"
KEYWORDS = st.sampled_from(KEYS.split())
ODD = st.sampled_from(
    [
        *WORDS.split(),
        *("", "#", "#/", "#/paths", "http://[", "\0", "\ud800", "(", "^$", "[a-z]{3}", "/{a}/{a}", "/{}", "*/*"),
        *(None, True, False, 0, -1, 1, 3, 0.1, 1e-300, 1e308, -1e308, 2**31 - 1, 2**64, 10**40),
    ]
)
JUNK = st.recursive(
    ODD | st.sampled_from([named("Room"), named("A"), named("B")]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYWORDS | ODD.map(str), inner, max_size=4),
    max_leaves=10,
)
SCHEMAS = st.recursive(
    st.builds(
        lambda kind, rest: {"type": kind} | rest,
        st.sampled_from(["string", "integer", "number", "array", "object"]),
        st.dictionaries(KEYWORDS, ODD | st.lists(ODD, max_size=2), max_size=5),
    )
    | st.sampled_from([named("A"), named("B")]),
    lambda inner: st.fixed_dictionaries(
        {},
        optional={
            "properties": st.dictionaries(st.sampled_from(["id", "a", ""]), inner),
            "required": st.just(["id", "a"]),
            **dict.fromkeys(("items", "not", "additionalProperties"), inner),
            **dict.fromkeys(("allOf", "oneOf"), st.lists(inner, max_size=2)),
        },
    ),
    max_leaves=6,
)


def slots(node):
    for key, child in node.items() if isinstance(node, dict) else enumerate(node):
        yield node, key
        if isinstance(child, dict | list):
            yield from slots(child)


@st.composite
def damaged(draw):
    document = copy.deepcopy(DEMO)
    if draw(st.booleans()):
        document["swagger"] = document.pop("openapi") and "2.0"
    for _ in range(draw(st.integers(1, 5))):
        places = list(slots(document))
        holder, key = places[draw(st.integers(0, 10**6)) % len(places)]
        if isinstance(holder, dict) and draw(st.booleans()):
            holder[draw(KEYWORDS | ODD.map(str))] = holder.pop(key)
        else:
            holder[key] = copy.deepcopy(draw(JUNK))
    return document


def inspected(document):
    Path("api.json").write_text(json.dumps(document))
    try:
        CliRunner().invoke(inspect, ["api.json", "--json", "out.json"], catch_exceptions=False)
    except RestwrightError as error:
        assert error.tip
        return []
    result = json.loads(Path("out.json").read_text())
    json.dumps(result, allow_nan=False)
    return result["operations"]


@fuzzing
@given(damaged())
def test_a_damaged_document(document):
    assert all(entry.keys() >= {"operation", "problem", "sample"} for entry in inspected(document))


@fuzzing
@given(SCHEMAS, SCHEMAS, SCHEMAS)
def test_any_schema_gets_a_valid_sample_or_a_problem(schema, a, b):
    (entry,) = inspected(posting(schema, {"A": a, "B": b}))
    assert entry["problem"] or body_of(schema, {"A": a, "B": b}).accepts(entry["sample"]["body"])


@fuzzing
@given(JUNK | SCHEMAS, JUNK)
def test_any_schema_is_rewritten_as_one_that_compiles(schema, other):
    for direction in ("request", "response"):
        rewritten = body_of(schema, {"A": other, "B": schema}).standalone(direction)
        jsonschema.Draft202012Validator.check_schema(rewritten, format_checker=None)
        if "\\ud800" not in json.dumps(rewritten):
            compile_schema(rewritten)


def test_a_schema_with_half_a_surrogate_pair_checks_nothing_but_does_not_crash():
    assert body_of({"type": "object", "required": ["\ud800"]}).accepts(1)


@fuzzing
@given(st.integers(0, len(DOCUMENT)), st.integers(0, 300), st.text("{}[]:-&*#\"'\n\t a", max_size=3))
def test_a_document_with_a_piece_of_its_text_replaced(start, length, piece):
    text = DOCUMENT[:start] + piece + DOCUMENT[start + length :]
    try:
        api = parse_document(text)
    except RestwrightError as error:
        assert error.tip
    else:
        assert all(1 <= line <= text.count("\n") + 1 for line in lines_of(api, api.operations.values()).values())
