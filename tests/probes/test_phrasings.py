"""Phrasings of the kind that published documents use, and their look-alikes."""

import pytest

from restwright.discovery import Field
from restwright.probes import quantities, rules
from restwright.probes.phrases import quote
from restwright.probes.transitions import States
from restwright.spec import Operation, Schema

STATES = States(["draft", "sent", "paid", "void"])


@pytest.mark.parametrize(
    ("text", "unique"),
    [
        ("Unique name for the team.", True),
        ("No two rooms may share it.", True),
        ("This does not need to be unique; several lists may have the same name.", False),
        ("A non-unique label.", False),
        ("The unique identifier of the owning account.", False),
    ],
)
def test_uniqueness(text, unique):
    assert bool(quote(rules._UNIQUE, text)) == unique


@pytest.mark.parametrize(
    ("text", "beyond"),
    [
        ("Must be between 4 and 10, inclusive.", [11, 3]),
        ("At most 50; larger values are clamped.", []),
        ("Up to 2.5.", []),
    ],
)
def test_bounds(text, beyond):
    field = Field(("body", "size"), Schema({"type": "integer"}), description=text)
    assert [value for value, _ in quantities._beyond_bounds(field)] == beyond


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


def test_a_table_of_moves():
    text = "Valid changes: draft -> sent -> paid, draft -> void. Void is final."
    assert not STATES.forbids_move(text, "sent", "paid")
    assert not STATES.forbids_move(text, "draft", "void")
    assert STATES.forbids_move(text, "draft", "paid")
    assert STATES.forbids_move(text, "void", "draft")
