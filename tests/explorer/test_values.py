"""The values that the explorer makes up, and the sentences that it reads."""

import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright.explorer.hostile import hostile_values
from restwright.explorer.intents import Intent, part_at
from restwright.explorer.variants import variants
from restwright.readers import effects, restrictions
from restwright.scenario import MISSING
from restwright.spec import Operation, Schema
from restwright.spec.model import Response
from restwright.values.markers import plain

BOUND = st.integers(-(10**12), 10**12)
SCHEMAS = st.one_of(
    st.fixed_dictionaries(
        {"type": st.sampled_from(["integer", "number"])}, optional={"minimum": BOUND, "exclusiveMaximum": BOUND}
    ),
    st.fixed_dictionaries(
        {"type": st.just("string")},
        optional={"maxLength": st.integers(0, 2**31), "pattern": st.sampled_from([r"^\d+\.\d\d$", "^[a-z]+$"])},
    ),
)
STATES = ("draft", "sent", "paid", "void")


@given(SCHEMAS)
def test_variants_fit_their_schema(node):
    schema = Schema(node)
    for values in variants(schema, random.Random(1)).values():
        assert all(schema.accepts(plain(value)) for value in values)


@pytest.mark.parametrize("location", ["body", "query", "path"])
def test_a_number_gets_its_edges_everywhere(location):
    values = [h.value for h in hostile_values(Schema({"type": "integer"}), "n", location, False, random.Random(1))]
    assert all(edge in values for edge in (0, -1, 2**31 - 1, 2**31, 2**63 - 1, 2**63, "abc"))
    assert (None in values) == (location == "body")


def test_a_value_inside_an_input_is_replaced_without_touching_the_original():
    intent = Intent(Operation("POST", "/a"), values={("body", "rows"): [{"n": 1}, {"n": 2, "m": 3}]})
    changed = intent.with_value(("body", "rows", 1, "n"), MISSING)
    assert changed.values["body", "rows"] == [{"n": 1}, {"m": 3}]
    assert part_at(intent.values["body", "rows"], (1, "n")) == 2


@pytest.mark.parametrize(
    ("description", "refusal", "banned"),
    [
        ("Only a sent bill can be paid.", "", {"draft", "paid", "void"}),
        ("The bill has to be in draft or sent state.", "", {"paid", "void"}),
        ("Void bills are rejected.", "", {"void"}),
        ("", "The bill is not a draft", {"sent", "paid", "void"}),
        ("", "The bill is already paid, or void", {"paid", "void"}),
        ("Marks the bill as paid.", "Conflict", set()),
        ("Typically only a sent bill is settled.", "", set()),
        ("A draft is sent first. The bill is not changed.", "", set()),
    ],
)
def test_which_states_a_description_rules_out(description, refusal, banned):
    operation = Operation("POST", "/bills/{id}/pay", description=description, responses={"409": Response(refusal)})
    assert {state for state in STATES if restrictions.own_ban(operation, state, STATES)} == banned


def test_a_ban_in_another_description_must_speak_of_the_operation():
    texts = ["Closes the ledger. A closed ledger accepts no new entries, but can still be exported."]
    assert restrictions.ban_elsewhere(texts, "closed", ["entr"])
    assert not restrictions.ban_elsewhere(texts, "closed", ["expo"])
    assert not restrictions.ban_elsewhere(texts, "open", ["entr"])


def test_what_another_operation_does_is_no_ban():
    assert not restrictions.ban_elsewhere(["Rejects a pending claim."], "pending", ["clai"])
    assert not restrictions.ban_elsewhere(["Grants or rejects a pending claim."], "pending", ["clai"])
    assert restrictions.ban_elsewhere(["Rejects new claims while pending."], "pending", ["clai"])


def test_a_verb_after_a_colon_stands_for_its_operation():
    assert restrictions.cues_of(Operation("POST", "/claims/{claim}:approve"), False, False) == ("appro",)


@pytest.mark.parametrize(
    ("description", "limits"), [("How many claims it takes.", True), ("The most that one claim may ask for.", False)]
)
def test_a_limit_for_each_record_is_no_capacity(description, limits):
    assert effects.limits_them("maximum", description, "claim") == limits
