"""The baseline as a file: its round trip, its secrets, and what a damaged or hostile one can do."""

import asyncio
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright import baseline
from restwright.baseline import places
from restwright.baseline.model import Expected
from restwright.baseline.packing import Packer, usual_answer
from restwright.config import build_config
from restwright.errors import RestwrightError
from restwright.readers.generated import masked
from restwright.runner import Budget, Runner, Target
from tests.baseline.billing import Billing
from tests.baseline.support import diff, record, recorded
from tests.services.server import TOKENS, USERS


def test_it_reads_back_as_it_was_written_and_holds_no_credentials():
    assert baseline.dumps(baseline.loads(recorded())) == recorded()
    assert not any(token in recorded() for token in TOKENS.values())
    assert "Seed 0" not in recorded()


def test_a_variable_in_a_hint_is_stored_by_its_name():
    def config(value, **settings):
        table = {"users": USERS, "hints": {"values": {"note": "${NOTE}"}}, "explore": False, **settings}
        return build_config(table, environ={"NOTE": value})

    with Billing() as service:
        text = record(service, config("first-secret", max_requests=120, include=["/customers"]))
    assert ("first-secret" in text, "${NOTE}" in text) == (False, True)
    with Billing() as service:
        report = asyncio.run(baseline.Diff(baseline.loads(text), config("other-secret", url=service.url)).execute())
    assert report.findings == []
    assert any(b"other-secret" in request.content for request in service.writes)
    with pytest.raises(RestwrightError, match="NOTE"):
        diff(Billing(), text)


def edited(change):
    data = json.loads(recorded())
    change(data)
    return json.dumps(data)


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda: recorded()[:5000], "not valid JSON"),
        (lambda: recorded().replace("\n[\n", "\n<<<<<<< HEAD\n[\n", 1), "merge conflict"),
        (lambda: '{"format": 1}', "not a baseline"),
        (lambda: edited(lambda data: data.update(format=2)), "Upgrade"),
        (lambda: edited(lambda data: data.update(sequences=[])), "no requests"),
        (lambda: edited(lambda data: data.pop("usual")), "damaged"),
        (lambda: edited(lambda data: data["sequences"][0][0].update(operation="GET /gone")), "damaged"),
    ],
)
def test_a_broken_baseline_is_explained(damage, message):
    with pytest.raises(RestwrightError, match=message):
        baseline.loads(damage())


def test_a_file_cannot_talk_the_guard_into_touching_existing_data():
    undo = {"name": "undo", "operation": "DELETE /customers/{id}", "path": {"id": 1}}
    steps = [
        undo | {"name": "lie", "effect": {"kind": "read"}, "status": 204},
        {"name": "read", "operation": "GET /plans", "status": 200, "creates": {"kind": "/plans", "undo": undo}},
    ]
    service = Billing()
    diff(service, edited(lambda data: data.update(sequences=[steps])))
    assert ("1" in service.customers, service.writes) == (True, [])


def failures(service):
    async def play(config):
        async with Runner(Target(service.url, "", "own"), config, Budget(None)) as runner:
            scenarios = baseline.scenarios_of(baseline.loads(recorded()))
            return [outcome for scenario in scenarios for outcome in await runner.replay(scenario)]

    with service:
        verdicts = [verdict for outcome in asyncio.run(play(service.config())) for verdict in outcome.verdicts]
    return {verdict.check.field for verdict in verdicts if verdict.result != "passed"}


def test_its_scenarios_check_the_steady_values_without_the_baseline():
    assert failures(Billing(customers=7)) == set()
    assert failures(Billing("tax", "term")) == {"tax", "total", "due"}


LEAVES = st.builds(Expected, st.just("number"), st.integers(0, 2), st.sampled_from([(), ("a.body.id",)]), st.booleans())
KEYS = st.sampled_from(["a", "b/c", "[d", "#e"])
TREES = st.recursive(LEAVES, lambda inner: st.dictionaries(KEYS, inner) | st.lists(inner, max_size=3), max_leaves=8)


def flattened(tree, place="body"):
    if isinstance(tree, Expected):
        return {place: tree}
    answer = {place: Expected("object" if isinstance(tree, dict) else "list")}
    for key, child in tree.items() if isinstance(tree, dict) else enumerate(tree):
        answer |= flattened(
            child, places.of_key(place, key) if isinstance(tree, dict) else places.of_item(place, str(key))
        )
    return answer


@given(st.lists(TREES.map(flattened), min_size=1, max_size=4))
def test_packing_loses_nothing(answers):
    packer = Packer(usual_answer(answers))
    assert [packer.unpack(packer.pack(answer)) for answer in answers] == answers


@pytest.mark.parametrize(
    ("text", "portable"),
    [
        ("see http://10.0.0.7:8123/a", "see {origin}/a"),
        ("node-3f2a1b9c", "node-{token}"),
        ("k7Qp2xVb9ZtR4mWs", "{token}"),
        ("until Tue, 29 Dec 2026 10:00:00 GMT", "until {written date} {clock} GMT"),
        ("maxRetryAttemptsPerHour", "maxRetryAttemptsPerHour"),
        ("in_progress", "in_progress"),
        ("19.99", "19.99"),
    ],
)
def test_what_a_service_makes_up_is_masked_and_words_are_not(text, portable):
    assert masked(text) == portable
