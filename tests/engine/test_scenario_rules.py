"""Rules of several steps."""

import asyncio
import re
from dataclasses import replace
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright import RestwrightError, demo
from restwright.config import Config
from restwright.engine import Run, replay
from restwright.engine.document import load_document
from restwright.scenario import MISSING, ref, resolve
from restwright.scenario.rules import add_scenario, load_rules
from restwright.scenario.sketch import ScenarioRule, Sketch
from tests.agents import club, strongbox
from tests.services.schemas import DATE, TEXT, WHOLE, array, record
from tests.services.shelf import Shelf
from tests.suites.tools import run_suite
from tests.support.cli import restwright

RULES = Path("restwright-rules.toml")
ARRIVES = """
[[scenario]]
name = "credit that is sent arrives"
steps = [
  { name = "payee", operation = "POST /wallets", body = { balance = 5 } },
  { operation = "POST /wallets", body = { balance = 100 } },
  { operation = "POST /wallets/{id}/send", body = { wallet_id = "{{ payee.body.id }}", amount = 30 } },
  { operation = "GET /wallets/{id}", expect = "response.body.balance == 70" },
  { operation = "GET /wallets/{id}", path.id = "{{ payee.body.id }}", expect = "response.body.balance == 35" },
]
"""
TAKEN = """
[[scenario]]
name = "a court is reserved once an hour"

[[scenario.steps]]
operation = "POST /reservations"
body.hour = 9

[[scenario.steps]]
operation = "POST /reservations"
body.hour = 9
expect = "response.refused"
"""


def run(spec, **settings):
    config = Config.model_validate({"explore": False, **settings})
    return asyncio.run(Run(load_document(spec, config), config, probes=False).execute())


def scenario(*steps):
    add_scenario(RULES, ScenarioRule(name="ours", steps=[Sketch(**step) for step in steps]))


def broken(report):
    return [finding for finding in report.findings if finding.source == "rule"]


@pytest.mark.parametrize(
    ("text", "fault", "operation"),
    [(ARRIVES, "money-vanishes", "GET /wallets/{id}"), (TAKEN, "double-booking", "POST /reservations")],
)
def test_a_scenario_is_a_bug_on_a_faulty_service_and_holds_on_a_correct_one(text, fault, operation):
    RULES.write_text(text)
    with club.serve([fault]) as faulty, club.serve() as correct:
        report, passing = run(faulty.document), run(correct.document)
        [bug] = broken(report)
        assert (bug.severity, bug.operation, bug.reproduced, report.exit_status) == ("bug", operation, 2, 1)
        for service, result in ((faulty, "still fails"), (correct, "fixed")):
            assert asyncio.run(replay(replace(report, url=service.url), [bug], Config()))[0].result == result
    assert (broken(passing), passing.unfinished) == ([], [])
    assert (list(faulty.tables["wallets"]), faulty.tables["courts"]) == ([1], {})


def test_a_scenario_is_exported_like_any_other():
    RULES.write_text(ARRIVES)
    with club.serve() as correct, club.serve(["money-vanishes"]) as faulty:
        run(correct.document, include=["wallets"]).save("restwright-report.json")
        exported = restwright("export", "restwright-report.json", "--out", "suite")
        assert exported.returncode == 0, exported.stderr
        on_correct, on_faulty = (
            run_suite("suite", {"API_URL": service.url}, "-k", "credit_that_is_sent") for service in (correct, faulty)
        )
    assert (list(on_correct.values()), list(on_faulty.values())) == (["passed"], ["failed"])


def test_a_step_acts_as_any_configured_user_and_its_values_are_computed():
    item = record("count", "note", count=WHOLE, note=TEXT)
    shelf = Shelf("/notes", record("title", "day", title=TEXT, day=DATE, size=WHOLE, lines=array(item)))
    RULES.write_text("""
[[scenario]]
name = "notes"
steps = [
  { name = "one", operation = "POST /notes", user = "cy", body = { day = 2031-02-03, lines = [{ count = 7 }] } },
  { operation = "PATCH /notes/{id}", user = "cy", body = { title = "No. {{ one.body.id }}", size = "{{ 2 * 3 }}" } },
  { operation = "POST /notes", user = "anonymous", body = { title = "{{ missing }}" }, expect = "response.refused" },
]
""")
    with shelf:
        users = {name: {"headers": {"X-Who": name}} for name in ("al", "bo", "cy")}
        assert run(shelf.spec, users=users).unfinished == []
    created, changed, removed = (request for request in shelf.log if request.headers.get("x-who") == "cy")
    assert (created.json["day"], created.json["lines"][0]["count"]) == ("2031-02-03", 7)
    assert created.json["title"] and created.json["lines"][0]["note"]
    assert changed.json == {"title": f"No. {changed.path['id']}", "size": 6}
    assert (removed.method, shelf.rows) == ("DELETE", {})


def test_a_scenario_unlocks_an_operation_for_the_probes():
    assert not strongbox.Strongbox().run().bugs
    scenario({"operation": strongbox.DIAL, "body": {"code": strongbox.CODE}}, {"operation": strongbox.ADD_GEM})
    report = strongbox.Strongbox().run()
    assert all(result.succeeded for result in report.operations)
    assert strongbox.REMOVE_GEM in [bug.operation for bug in report.bugs]


@pytest.mark.parametrize(
    ("step", "settings", "reason"),
    [
        ({"body": {"balance": -1}}, {}, "is set-up, and answered 400"),
        ({"expect": "response.body.balanse == 1"}, {}, "no field `balanse`; the nearest is `balance`"),
        ({"expect": "response.body.owner > 1"}, {}, "gave no verdict"),
        ({"expect": "response.refused"}, {"writes": "none"}, "--writes is none"),
        ({}, {"exclude": ["POST /wallets$"]}, "not among the operations under test"),
    ],
)
def test_a_scenario_without_a_verdict_is_no_bug_and_is_named(step, settings, reason):
    scenario({"operation": "POST /wallets", **step})
    with club.serve() as service:
        report = run(service.document, **settings)
    assert broken(report) == []
    assert [gap for gap in report.unfinished if "“ours”" in gap and reason in gap], report.unfinished


@pytest.mark.parametrize(
    ("right", "wrong", "line", "tip"),
    [
        ('"POST /wallets/{id}/send"', '"POST /wallet/{id}/send"', 7, "`POST /wallets/{id}/send`"),
        ("amount = 30", "amuont = 30", 7, "`amount`"),
        ("path.id", "path.wallet", 9, "`id`"),
        ('wallet_id = "{{ payee.', 'wallet_id = "{{ paye.', 7, "`payee`"),
        ("balance == 70", "balance ==", 8, "Cannot read the expression"),
        ("100 }", '100 }, user = "bbo"', 6, "`bob`"),
        ('expect = "response.body.balance == 70', 'expcet = "response.body.balance == 70', 8, "`expect`"),
        ('name = "payee"', 'name = "the payee"', 5, "letters"),
        ('operation = "POST /wallets", body = { balance = 100 }', "body = {}", 6, "required"),
    ],
)
def test_a_mistake_gets_the_file_the_line_and_the_nearest_name(right, wrong, line, tip):
    Path("club.yaml").write_text(club.DOCUMENT)
    RULES.write_text(ARRIVES.replace(right, wrong) + TAKEN)
    with pytest.raises(RestwrightError, match=f"restwright-rules.toml, line {line}:") as raised:
        run("club.yaml", url="http://127.0.0.1:1", users={"bob": {}})
    assert tip in str(raised.value)


def test_a_rules_file_that_the_config_names_must_exist():
    with club.serve() as service, pytest.raises(RestwrightError, match=r"team\.toml does not exist"):
        run(service.document, rules="team.toml")


def test_a_recorded_scenario_becomes_a_rule_once():
    RULES.write_text(ARRIVES)
    with club.serve() as correct:
        [recorded] = [s for s in run(correct.document).passed if s.title == "credit that is sent arrives"]
    RULES.write_text("# Ours.\n")
    assert (add_scenario(RULES, recorded), add_scenario(RULES, recorded)) == (True, False)
    with club.serve(["money-vanishes"]) as faulty:
        assert [finding.severity for finding in broken(run(faulty.document))] == ["bug"]
    assert RULES.read_text().startswith("# Ours.\n")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-99, 99) | st.text("a{} '\"\\\né", max_size=8) | st.just("{{ a }}"),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text("a. ", max_size=2), inner, max_size=2),
    max_leaves=5,
)


@given(st.lists(JSON, max_size=2))
def test_any_value_survives_the_rules_file(value):
    RULES.unlink(missing_ok=True)
    values = {("body", "a"): value, ("query", "b"): MISSING, ("query", "c"): ref("{'d': {'e': 1}}")}
    add_scenario(RULES, ScenarioRule(name="kept", steps=[Sketch.of("POST /x", values)]))
    read = load_rules(RULES).scenario[0].steps[0].values()
    assert read | {("body", "a"): resolve(read["body", "a"], {})} == values


def test_the_manual_s_scenarios_hold_on_the_demo_service(correct_demo):
    page = Path(__file__).parents[2].joinpath("docs/rules.md").read_text()
    RULES.write_text(re.findall(r"(?s)```toml\n(\[\[scenario.*?)```", page)[0])
    report = run(correct_demo.document, users=demo.USERS)
    assert (broken(report), report.unfinished) == ([], [])
    assert {rule.name for rule in load_rules(RULES).scenario} <= {passed.title for passed in report.passed}
