"""Phrasings of the kind that published documents use, and their look-alikes."""

import pytest

from restwright.readers.prose import rules
from restwright.readers.prose.states import States
from restwright.spec import Operation

STATES = States(["draft", "sent", "paid", "void"])
CREATE = Operation("POST", "/teams")


@pytest.mark.parametrize(
    ("text", "unique"),
    [
        ("Unique name for the team.", True),
        ("No two rooms may share it.", True),
        ("This does not need to be unique; several lists may have the same name.", False),
        ("A non-unique label.", False),
        ("The buyer's reference. Usually unique.", False),
        ("Ideally unique.", False),
        ("The unique identifier of the owning account.", False),
    ],
)
def test_uniqueness(text, unique):
    assert bool(list(rules.uniqueness("name", CREATE, "name", text))) == unique


@pytest.mark.parametrize(
    ("text", "bounds"),
    [
        ("Must be between 4 and 10, inclusive.", {"maximum": 10, "minimum": 4}),
        ("At most 50; larger values are clamped.", {}),
        ("Up to 2.5.", {}),
        ("It has to be 12 seats or fewer.", {"maximum": 12}),
        ("Must be greater than 0.", {"minimum": 1}),
        ("Cannot be more than 8.", {"maximum": 8}),
        ("A value of 0 or less disables it.", {}),
    ],
)
def test_bounds(text, bounds):
    assert {fact.kind.name: fact.value for fact in rules.bounds("size", CREATE, "size", text)} == bounds


@pytest.mark.parametrize(
    ("text", "allowed"),
    [
        ("Only a draft invoice can be sent.", ["draft"]),
        ("The invoice must be in the state `sent` or `draft`.", ["draft", "sent"]),
        ("A paid or void invoice cannot be edited.", ["draft", "sent"]),
        ("Marks the invoice as paid.", ["draft", "sent", "paid", "void"]),
    ],
)
def test_states_in_which_an_action_is_allowed(text, allowed):
    operation = Operation("POST", "/invoices/{id}/act", description=text)
    assert [state for state in ("draft", "sent", "paid", "void") if not STATES.forbids(operation, state)] == allowed


@pytest.mark.parametrize(("adverb", "is_a_rule"), [("", True), ("Normally, ", False), ("In most cases ", False)])
def test_a_habit_is_no_rule(adverb, is_a_rule):
    def described(text):
        return Operation("POST", "/invoices/{id}/remind", description=adverb + text)

    readings = [
        STATES.ban(described("only a sent invoice can be chased."), "paid"),
        rules.no_overlap(described("periods do not overlap.")),
        list(rules.repeat_limit(described("an invoice gets at most 2 reminders."), "remind", "invoice")),
        list(rules.order("end", described("closes is after opens."), "opens", "closes", {"opens": "", "closes": ""})),
        list(rules.bounds("size", CREATE, "size", adverb + "at most 8.")),
    ]
    assert [bool(reading) for reading in readings] == [is_a_rule] * len(readings)


def test_a_table_of_moves():
    text = "Valid changes: draft -> sent -> paid, draft -> void. Void is final."
    assert not STATES.forbids_move(text, "sent", "paid")
    assert not STATES.forbids_move(text, "draft", "void")
    assert STATES.forbids_move(text, "draft", "paid")
    assert STATES.forbids_move(text, "void", "draft")
