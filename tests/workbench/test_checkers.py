import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from restwright.coverage.routing import Router
from restwright.demo.service import DOCUMENT
from restwright.scenario import Exchange
from restwright.spec import parse_document
from restwright.workbench.review import checkers
from restwright.workbench.review.reading import observed
from restwright.workbench.store import Endpoint, Mention, Proposal, Script

API = parse_document(DOCUMENT)


def checked(*lines, names=(), category="positive", origin="model", traffic=(), outcome="", original=None):
    code = "def test_it(alice, room):\n" + "".join(f"    {line}\n" for line in lines)
    scenario = Proposal(category=category, mentions=[Mention(endpoint=Endpoint(name=name)) for name in names])
    script = Script(scenario=scenario, code=code, origin=origin, checks={}, traffic=list(traffic), outcome=outcome)
    script.original, script.distance = (original.code, 1) if original else (code, 0)
    checkers.assess(script, API)
    return script


def sent(method, path, status, body=None, line=2):
    content = None if body is None else json.dumps(body).encode()
    exchange = Exchange("", method, f"http://service/v1{path}", request_body=content, status=status)
    exchange.request_headers = {"Content-Type": "application/json"}
    return observed(exchange, Router(API.operations.values(), "/v1"), line)


def test_a_syntax_error_names_its_line_and_leaves_the_rest_open():
    script = checked("pass", "alice.get(")
    assert script.checks["syntax"]["notes"][0].startswith("Line 3:")
    assert (script.syntax_ok, script.types_ok, script.operations_ok, script.statuses_ok) == (False, None, None, None)


@pytest.mark.parametrize(
    ("line", "ok"),
    [
        ('alice.post("/rooms", json={"name": "Attic", "rate": 80})', True),
        ('alice.post("/rooms", json={"name": unique("a"), "rate": room["rate"]})', True),
        ('alice.post("/rooms", json={"rate": 0})', True),  # out of range, but a number
        ('alice.post("/rooms", json={"name": unique("a"), "rate": "80"})', False),
        ('alice.post("/rooms", json=[])', False),
        ('alice.get("/rooms", params={"limit": 5, "max_rate": "7.5"})', True),
        ('alice.get("/rooms", params={"limit": 1.5})', False),
        ("alice.get(f\"/rooms/{room['id']}\")", True),
        ('alice.request("GET", "/rooms/first")', False),
        ('room.get("name")', None),
    ],
)
def test_types_are_read_from_literal_values(line, ok):
    assert checked(line).types_ok is ok


def test_types_are_read_from_traffic_where_the_text_does_not_tell():
    line = 'alice.post("/rooms", json=build())'
    assert checked(line, traffic=[sent("POST", "/rooms", 201, {"rate": 80})]).types_ok is True
    wrong = checked(line, traffic=[sent("POST", "/rooms", 400, {"rate": "80"})])
    assert wrong.checks["types"] == {"ok": False, "by": "code", "notes": ["rate of POST /rooms is not of type number."]}
    assert checked(line, traffic=[sent("GET", "/rooms?limit=many", 400)]).types_ok is False


def test_a_wrong_type_may_be_the_point_of_a_scenario():
    line = 'alice.post("/rooms", json={"rate": "80"})'
    assert checked(line, category="negative").types_ok is None
    assert (built_in := checked(line, category="negative", origin="built-in")).types_ok is True
    assert checked(line, "pass", category="negative", origin="built-in", original=built_in).types_ok is True
    assert checked(line.replace('"80"', '"80", "name": 1'), origin="built-in", original=built_in).types_ok is False


def test_operations_are_compared_with_those_that_the_scenario_names():
    names, listing = ["GET /rooms", "GET /rooms/{id}"], 'alice.get("/rooms")'
    assert checked(listing, 'alice.get("/rooms/1")', 'alice.get("/bookings")', names=names).operations_ok is True
    assert checked(listing, names=names).checks["operations"]["notes"] == ["It does not call GET /rooms/{id}."]
    assert checked(listing, "helper()", names=names, traffic=[sent("GET", "/rooms/1", 200)]).operations_ok is True
    assert checked(listing, 'alice.get("/room")', names=names[:1]).operations_ok is False


def test_asserted_statuses_belong_to_the_request_that_the_variable_last_held():
    script = checked(
        'response = alice.get("/rooms")',
        "assert response.status_code == 200",
        'response = alice.get("/rooms/1")',
        "assert response.status_code in (401, 404)",
        'alice.post("/rooms", expect=400).json()',
    )
    asserted = {(call.operation, call.status) for call in script.calls if call.status}
    assert asserted == {("GET /rooms", 200), ("GET /rooms/{id}", 401), ("GET /rooms/{id}", 404), ("POST /rooms", 400)}
    assert script.statuses_ok is True


def test_a_status_is_wrong_if_it_is_undocumented_or_did_not_come():
    teapot, found = 'alice.get("/rooms/1", expect=418)', 'alice.get("/rooms/1", expect=200)'
    assert checked(teapot).statuses_ok is False
    assert checked(teapot, traffic=[sent("GET", "/rooms/1", 418)], outcome="passed").statuses_ok is True
    failed = checked(found, traffic=[sent("GET", "/rooms/1", 404)], outcome="failed")
    assert failed.checks["statuses"]["notes"][0] == "Line 2 expects 200 from GET /rooms/{id}, and got 404."
    assert failed.statuses_ok is False


def test_each_assertion_is_compared_with_its_own_request():
    create = 'alice.post("/rooms", json={}, expect=201)'
    traffic = [
        sent("POST", "/rooms", 201),
        sent("POST", "/rooms", 409, line=3),
        sent("DELETE", "/rooms/2", 204, line=0),
    ]
    script = checked(create, create, 'alice.delete("/rooms/2", expect=404)', traffic=traffic, outcome="failed")
    assert script.checks["statuses"] == {
        "ok": False,
        "by": "code",
        "notes": [
            "Line 3 expects 201 from POST /rooms, and got 409.",
            "The document does not list 409 for POST /rooms.",
        ],
    }
    unsent = checked("assert False", 'alice.delete("/rooms/2", expect=404)', traffic=traffic[2:], outcome="failed")
    assert (unsent.statuses_ok, "was not seen" in unsent.checks["statuses"]["notes"][0]) == (None, True)


@pytest.mark.parametrize(("status", "ok"), [(404, True), (200, False), (0, None), (503, None)])
def test_an_outage_is_no_wrong_status(status, ok):
    line = 'assert alice.get("/rooms/9").refused'
    assert checked(line, traffic=[sent("GET", "/rooms/9", status)], outcome="failed").statuses_ok is ok


def test_a_reviewers_answer_outlasts_a_new_check():
    script = checked('alice.get("/rooms/first")')
    checkers.answer(script, "types", True, [], "reviewer")
    checkers.assess(script, API)
    assert script.types_ok is True


_VALUES = st.sampled_from(
    ["1", "-x", "None", "b'x'", "1j", "...", "{[]: 1}", "{**a}", "[*a]", "{1, 2}", "'\\ud800'", "1e999"]
)


@settings(max_examples=150)
@given(st.text("/{}[]%?#:.\\ rooms1\0", max_size=12), _VALUES, _VALUES, st.sampled_from(["json", "params", "expect"]))
def test_any_call_gets_an_answer_from_every_checker(path, key, value, option):
    script = checked(
        f"alice.post({'/' + path!r}, {option}={value})", f"alice.put('/rooms/1', {option}={{{key}: {value}}})"
    )
    assert script.checks.keys() == {"syntax", "types", "operations", "statuses"}
    assert script.syntax_ok


@pytest.mark.parametrize("line", ["break", 'await alice.get("/rooms")', 'alice.get("/rooms", expect=200, expect=404)'])
def test_code_that_parses_but_does_not_compile_is_a_syntax_error(line):
    script = checked(line)
    assert (script.syntax_ok, script.checks["syntax"]["notes"][0][:7]) == (False, "Line 2:")
