"""Schemas as they are published: each still accepts and refuses what its author meant."""

import pytest

from tests.spec.documents import api_of, body_of, named, posting, valid_sample

TEXT, NUMBER = {"type": "string"}, {"type": "integer"}
NAMED = {
    "Text": TEXT,
    "Page«List«Pet»»": NUMBER,
    "a/b c": NUMBER,
    "Tree": {"type": "object", "required": ["n"], "properties": {"n": NUMBER, "kids": {"items": named("Tree")}}},
}
CASES = {
    "nullable": ({"type": "string", "nullable": True}, None, 1),
    "x-nullable": ({"type": "string", "x-nullable": True}, None, 1),
    "nullable enum": ({"type": "string", "enum": ["a"], "nullable": True}, None, "b"),
    "nullable without a type": ({"allOf": [named("Text")], "nullable": True}, None, 1),
    "not nullable": (TEXT, "a", None),
    "list of types": ({"type": ["string", "null"]}, None, 1),
    "boolean exclusiveMinimum": (NUMBER | {"minimum": 1, "exclusiveMinimum": True}, 2, 1),
    "false exclusiveMaximum": (NUMBER | {"maximum": 1, "exclusiveMaximum": False}, 1, 2),
    "numeric exclusiveMinimum": (NUMBER | {"exclusiveMinimum": 1}, 2, 1),
    "boolean required": ({"required": True, "properties": {"a": TEXT | {"required": True}}}, {"a": ""}, {}),
    "required but never defined": ({"type": "object", "required": ["ghost"]}, {"ghost": 1}, {}),
    "required but read-only": ({"required": ["a", "b"], "properties": {"a": {"readOnly": True}}}, {"b": 1}, {"a": 1}),
    "file": ({"type": "file"}, "content", 1),
    "empty enum": (TEXT | {"enum": []}, "a", 1),
    "unquoted enum": (TEXT | {"enum": [1, True]}, "true", "2"),
    "array without items": ({"type": "array"}, [1, "a"], {}),
    "example of the wrong type": (NUMBER | {"example": "seven", "default": "eight"}, 7, "seven"),
    "Unicode class": (TEXT | {"pattern": r"^\pL+$"}, "Zoë", "Z0e"),
    "huge repetition": (TEXT | {"pattern": "^a{0,2147483648}$"}, "aa", 1),
    "huge maxLength": (TEXT | {"maxLength": 2147483647}, "a", 1),
    "huge bound": (NUMBER | {"minimum": 0, "maximum": 10**400}, 1, -1),
    "keywords of the wrong type": (TEXT | {"minLength": "2", "properties": [], "allOf": {}, "format": 1}, "", 1),
    "recursion": (named("Tree"), {"n": 1, "kids": [{"n": 2}]}, {"n": 1, "kids": [{}]}),
    "nullable beside a $ref": (named("Text") | {"nullable": True}, None, 1),
    "guillemets": (named("Page«List«Pet»»"), 1, "a"),
    "encoded guillemets": (named("Page%C2%ABList%C2%ABPet%C2%BB%C2%BB"), 1, "a"),
    "escaped pointer": (named("a~1b%20c"), 1, "a"),
}


@pytest.mark.parametrize("dialect", ["3.0.3", "3.1.0"])
@pytest.mark.parametrize("case", CASES)
def test_oddity(case, dialect):
    raw, good, bad = CASES[case]
    operation = api_of(posting(raw, NAMED, dialect)).operations["POST /a"]
    assert operation.body.schema.accepts(good)
    assert not operation.body.schema.accepts(bad)
    assert operation.body.schema.accepts(valid_sample(operation)["body"])


def test_a_dangling_reference_is_a_warning_and_the_rest_is_still_checked():
    api = api_of(posting({"properties": {"a": named("Gone"), "b": NUMBER}}))
    assert api.warnings == ["$ref #/components/schemas/Gone points at nothing; any value is accepted there"]
    schema = api.operations["POST /a"].body.schema
    assert schema.accepts({"a": [], "b": 1})
    assert not schema.accepts({"b": "x"})


def test_a_parent_and_child_that_contain_each_other_keep_their_fields():
    schemas = {
        "Pet": {"properties": {"name": TEXT}, "oneOf": [named("Cat"), {"properties": {"bark": TEXT}}]},
        "Cat": {"allOf": [named("Pet"), {"properties": {"lives": NUMBER}}]},
    }
    cat = body_of(named("Cat"), schemas)
    assert cat.properties.keys() == {"name", "lives"}
    assert cat.accepts({"name": "a", "lives": 9})


def test_schemas_whose_names_differ_only_in_odd_characters_stay_apart():
    schema = body_of({"properties": {"a": named("T«é»"), "b": named("T«ü»")}}, {"T«é»": TEXT, "T«ü»": NUMBER})
    assert schema.accepts({"a": "x", "b": 1})
    assert not schema.accepts({"a": "x", "b": "y"})
