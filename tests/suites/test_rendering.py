"""How the tests read."""

import ast
import re
from dataclasses import replace
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright.errors import RestwrightError
from restwright.scenario import MISSING, Check, Creation, Paging, Scenario, Step, ref
from restwright.scenario.functions import FUNCTIONS
from restwright.suites import Logins, Renderer, java_expressions, python, python_expressions, spelling
from restwright.suites.layout import wrapped
from restwright.suites.naming import Names, camel
from restwright.suites.templates import template
from tests.suites.samples import EXPRESSIONS, JSON, REQUESTS, of_expression, of_request
from tests.suites.tools import finding

PYTEST = Renderer("pytest", Logins.of({"alice": {"bearer": "a"}}))
AT = {"id": ref("booking.body.id")}


def booking(name="booking", **body):
    undo = Step("undo", "DELETE /booking/{id}", path={"id": ref(f"{name}.body.id")})
    made = Creation("booking", undo=undo)
    return Step(name, "POST /booking", body={"lastname": "Okafor", **body}, media_type=JSON, creates=made, status=201)


def refusal(name, body):
    check = Check("refused", f"{name}.refused", field=next(iter(body)))
    return Step(name, "PATCH /booking/{id}", path=AT, body=body, media_type=JSON, status=400, checks=[check])


def refused_update():
    control = "refused.refused and after.ok and after.body is not missing"
    check = Check("applied", "after.body.lastname == booking.body.lastname", given=control)
    after = Step("after", "GET /booking/{id}", path=AT, status=200, checks=[check])
    steps = [booking(), replace(refusal("refused", {"lastname": 7}), checks=[]), after]
    return Scenario("A refused update leaves the booking unchanged", steps)


def test_a_finding_reads_as_a_person_would_write_it():
    assert PYTEST.module(refused_update(), known_bug="3f9a1c: it is applied") == (
        "test_booking.py",
        """import pytest


@pytest.fixture
def booking(alice):
    booking = alice.post("/booking", json={"lastname": "Okafor"}, expect=201).json()
    alice.afterwards.delete(f"/booking/{booking['id']}")
    return booking


@pytest.mark.xfail(strict=True, raises=AssertionError, reason="3f9a1c: it is applied")
def test_refused_update_leaves_the_booking_unchanged(alice, booking):
    alice.patch(f"/booking/{booking['id']}", json={"lastname": 7}, expect=400)

    after = alice.get(f"/booking/{booking['id']}", expect=200).json()
    assert after["lastname"] == booking["lastname"]
""",
    )


def test_the_same_test_in_java():
    path, text = replace(PYTEST, format="restassured").module(refused_update(), "guest house")
    assert path == "src/test/java/api/GuestHouseTest.java"
    assert (
        """    void testRefusedUpdateLeavesTheBookingUnchanged() {
        var booking = newBooking();

        given(alice)
                .contentType(JSON)
                .body(object("lastname", 7))
                .patch("/booking/{id}", segment(booking.path("id")))
                .then()
                .statusCode(400);

        var after = body(given(alice).get("/booking/{id}", segment(booking.path("id"))).then().statusCode(200));
        assertEqual(after.path("lastname"), booking.path("lastname"));
"""
        in text
    )


def test_repetition_becomes_loops_and_factories():
    refusals = [refusal(f"bad_{n}", {"nights": nights, "note": "ok"}) for n, nights in enumerate([0, -1, "x"])]
    checks = [Check("kept", f"read.body.{name} == booking.body.{name}") for name in ("a", "b", "c", "a")]
    read = Step("read", "GET /booking/{id}", path=AT, status=200, checks=checks)
    _, text = PYTEST.module(
        Scenario("It", [booking(), booking("booking_2", room=2), booking("booking_3", room=3), *refusals, read])
    )
    assert "    create_booking(room=2)\n    create_booking(room=3)\n" in text
    assert 'valid = {"note": "ok"}\n    for invalid in [{"nights": 0}, {"nights": -1}, {"nights": "x"}]:' in text
    assert 'for field in ["a", "b", "c"]:\n        assert read[field] == booking[field], field' in text


def test_a_suite_leaves_out_what_adds_nothing_and_says_what_it_cannot_write():
    plain = Scenario("POST /booking succeeds", [booking()])
    other = Scenario("GET /rooms succeeds", [Step("x", "GET /rooms", status=200)])
    second = Scenario("Bob looks", [Step("x", "GET /rooms", user="second")])
    dangling = Scenario("It dangles", [Step("x", "GET /rooms/{id}", path=AT)])
    suite = PYTEST.suite([plain, other, refused_update(), refused_update(), second, dangling])
    assert list(suite.tests) == [
        "test_rooms.py::test_get_rooms_succeeds",
        "test_booking.py::test_refused_update_leaves_the_booking_unchanged",
    ]
    assert suite.left_out == [
        "Bob looks: no second user is configured",
        "It dangles: `booking` is not a part of an earlier step",
    ]
    assert len(PYTEST.suite([plain, refused_update()], compact=False).tests) == 2
    with pytest.raises(RestwrightError, match="no second user"):
        PYTEST.module(second)


def test_a_scenario_that_never_reached_the_operation_of_its_title_is_left_out():
    short = Scenario("POST /booking/{id}/confirm copes with odd input", [booking()])
    whole = Scenario("POST /booking copes with odd input", [booking(room=-1)])
    assert list(PYTEST.suite([short, whole]).tests) == ["test_booking.py::test_post_booking_copes_with_odd_input"]


def test_a_factory_is_not_given_a_random_word_unless_the_test_repeats_it():
    words = enumerate(["birch", "heron", "lotus"])
    steps = [booking(f"booking_{n}", guest=ref(f"unique('{word}????')")) for n, word in words]
    _, text = PYTEST.module(Scenario("It", [*steps, Step("x", "GET /booking", query={"q": "lotus"}, status=200)]))
    assert '    create_booking()\n    create_booking(guest=unique("lotus????"))\n' in text


def test_a_guard_holds_nothing_that_the_test_has_settled():
    gone = "find(x.items, 'id', 1) is missing"
    checks = [
        Check("deleted", gone, given=f"{gone} or changed(x.items[0], x.items[1], []) == []"),
        Check("short", "len(x.items) < 9", given="x.complete"),
        Check("counted", "x.body.total == 1", given="x.complete and len(x.items) < 9"),
        Check("guarded", "x.body.more", given="len(x.items) < 9"),
    ]
    _, text = PYTEST.module(Scenario("It", [Step("x", "GET /booking", pages=Paging(), status=200, checks=checks)]))
    assert text.endswith(
        """
    assert find(x.items, "id", 1) is MISSING
    if x.complete:
        assert len(x.items) < 9
        assert x.json()["total"] == 1
    assume(len(x.items) < 9)
    assert x.json()["more"]
"""
    )


def test_an_invariant_is_asserted_once_after_each_kind_of_write():
    def summed(step):
        return replace(
            step, checks=[Check("total", f"{step.name}.body.total == sum(n for n in {step.name}.body.rates)")]
        )

    def scenario(title, *writes):
        read = Step("read", "GET /booking/{id}", path=AT, status=200)
        return Scenario(title, [*map(summed, [*writes, read]), refusal("last", {"title": title})])

    change = Step("change", "PATCH /booking/{id}", path=AT, body={"nights": 2}, media_type=JSON, status=200)
    scenarios = [scenario("a", booking()), scenario("b", booking()), scenario("c", booking(), change)]
    suite = PYTEST.suite([*scenarios, scenario("d", booking(discount=1))])
    asserting = [[step.name for step in test.steps[:-1] if step.checks] for test in suite.tests.values()]
    assert asserting == [["booking", "read"], [], ["change", "read"], ["booking", "read"]]
    code = suite.files["test_booking.py"]
    assert (code.count('sum(number(n) for n in answer["rates"])'), code.count("    check_total(")) == (1, 6)


def test_a_title_claims_no_refusal_that_its_steps_do_not_test():
    accepted = Scenario("POST /booking is refused once its room is deleted", [booking()])
    crash = replace(finding(accepted), check="crash")
    assert [name.partition("::")[2] for name in PYTEST.suite([accepted, refused_update()], [crash]).tests] == [
        "test_post_booking_answers_201",
        "test_refused_update_leaves_the_booking_unchanged",
        "test_post_booking_does_not_crash",
    ]


def test_a_check_whose_pattern_python_cannot_read_is_named():
    suite = PYTEST.suite([of_expression("It is small", r"conforms(B.name, {'pattern': '\\p{Ll}'})")])
    assert suite.left_out == [r"It is small: Python's regular expressions cannot read the pattern \p{Ll}"]


def test_only_a_test_that_shares_something_with_others_runs_alone():
    read = Step("read", "GET /booking/{id}", path=AT, status=200)
    deletion = Step("deletion", "DELETE /booking/{id}", path=AT, status=204)
    listing = Step("listing", "GET /booking", status=200)
    endings = [[read], [read, deletion], [replace(listing, status=401)], [listing], [deletion, read]]
    marked = ["mark.alone" in PYTEST.module(Scenario("It", [booking(), *steps]))[1] for steps in endings]
    assert marked == [False, False, False, True, True]


def test_a_broken_address_is_explained():
    with pytest.raises(RestwrightError, match="not the address of a service"):
        Renderer(url="http://[").support_files()


def test_long_java_conditions_break_before_their_operators():
    call = 'equal(first.path("a && b"), second.path("name"))'
    assert wrapped(f"if ({call} && ({call} || {call})) {{", 0, 80, java=True) == [
        f"if ({call}",
        f"        && ({call}",
        f"                || {call})) {{",
    ]


@pytest.mark.parametrize("width", [40, 70, 120])
def test_wrapping_java_changes_only_white_space(width):
    for text in EXPRESSIONS:
        code = f"if ({java_expressions.condition(spelling.expression(text))}) {{"
        lines = wrapped(code, 0, width, java=True)
        assert "".join("".join(lines).split()) == "".join(code.split())
        assert all(line.strip() for line in lines)


def test_without_ruff_the_code_means_the_same(monkeypatch):
    scenarios = [*map(of_request, REQUESTS), *(of_expression("it", text) for text in EXPRESSIONS)]

    def meaning():
        files = PYTEST.suite(scenarios).files
        return {name: ast.dump(ast.parse(text)) for name, text in files.items() if name.endswith(".py")}

    with_ruff = meaning()
    monkeypatch.setattr(python, "formatted", str)
    assert meaning() == with_ruff


def test_the_samples_call_every_function_of_the_language():
    """A new function fails here until both languages have it."""
    assert set(FUNCTIONS) - set(re.findall(r"\b(\w+)\(", " ".join(EXPRESSIONS))) == set()


TIMES = ["2026-03-01T10:00Z", "2026-03-01T10:00:00", "2026-03-01T15:30:00", "2026-03-01T10:00:00+05:30"]
leaves = st.sampled_from([None, True, False, 0, 1, 1.0, 1.004, 2.5, "", "1", " A", "a", "#a", "2026-03-01", *TIMES])
values = st.recursive(
    leaves, lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from("ab"), inner), max_leaves=4
)


@pytest.fixture(scope="module")
def support():
    exec(template("pytest/api_checks.py"), members := {})
    return SimpleNamespace(**members)


@given(values, values)
def test_the_support_code_compares_as_the_runner_does(support, stored, sent):
    assert support.same(stored, sent) == FUNCTIONS["same"](stored, sent)
    assert support.same(support.MISSING, sent) == FUNCTIONS["same"](MISSING, sent)
    assert support.changed({"k": stored}, {"k": sent}, ["b"]) == FUNCTIONS["changed"]({"k": stored}, {"k": sent}, ["b"])


@given(st.text(), st.integers(0, 40))
def test_any_text_stays_text(text, repeats):
    text += "'" * repeats + text
    assert eval(python_expressions.value(spelling.value_tree({text: [text]})), {"__builtins__": {}}) == {text: [text]}


@given(st.lists(st.text() | st.sampled_from(["class", "a_b", "aB", "None", "1", "x_2", "x", "same"])))
def test_names_are_distinct_and_valid(wishes):
    names = Names()
    taken = [names.take(wish) for wish in wishes]
    assert len({camel(name) for name in taken}) == len(wishes)
    for name in taken:
        compile(f"{name} = {camel(name)} = 1", "name", "exec")
