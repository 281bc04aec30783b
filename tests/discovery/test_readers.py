"""Readers take whatever a service answers, and recipes survive being stored."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from restwright.discovery.places import place_of, spell
from restwright.readers.keys import part_at, place_by_content, scalars
from restwright.readers.refusals import choices, complaints, constraints, gist
from restwright.spec import Schema

JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.text(max_size=20),
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["errors", "field", "message", "data", "id", "x"]), inner, max_size=3)
    ),
    max_leaves=12,
)


@settings(max_examples=60)
@given(JSON)
def test_any_answer_can_be_read(body):
    assert all(part_at(body, place) == value for place, value in scalars(body))
    assert isinstance(part_at(body, place_by_content(body, {"x"}, "note")), type(body) | dict)
    assert all(isinstance(constraints(complaint.message, Schema()), dict) for complaint in complaints(body))


@settings(max_examples=60)
@given(st.lists(st.text("ab.*", min_size=1), min_size=1, max_size=3))
def test_a_place_is_read_back_as_it_was_spelled(keys):
    assert place_of(spell(("body", *keys))) == ("body", *keys)


@pytest.mark.parametrize(
    ("message", "expected"),
    [
        ("must be one of: teal, ochre", ["teal", "ochre"]),
        ("Input should be 'teal' or 'ochre'", ["teal", "ochre"]),
        ("Allowed values are [TEAL|OCHRE].", ["TEAL", "OCHRE"]),
        ("Valid values are:\n* teal\n* ochre", ["teal", "ochre"]),
        ("This is not allowed for a closed account.", []),
    ],
)
def test_choices_in_a_refusal(message, expected):
    assert choices(message) == expected


def test_a_refusal_is_the_same_whatever_values_it_quotes():
    def of(name, number):
        return gist(list(complaints({"message": f"No shelf {name} in row {number}"})), [name])

    assert of("maple", 3) == of("birch", 41) != gist(list(complaints("Shelf is full")), [])


def test_the_words_of_an_envelope_are_about_no_field():
    said = complaints({"status": "BAD_REQUEST", "title": "Invalid", "errors": {"status": ["is not included"]}})
    assert [(complaint.where, complaint.message) for complaint in said if complaint.where] == [
        ("status", "is not included")
    ]
