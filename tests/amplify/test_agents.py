"""The model modes with scripted models, which test the plumbing and say nothing about quality."""

import asyncio
import sys
from pathlib import Path

from restwright import demo
from restwright.amplify import Amplification, Options
from restwright.config import Config
from restwright.engine.document import load_document
from tests.amplify import office
from tests.amplify.suites import TOKEN, amplify, text_of, verdicts, write_suite
from tests.support.models import Status, scripted

IDEAS = {"reasoning": "", "ideas": ["limit=0: 400"]}
PLANNING = {
    "amplify_openapi": {"reasoning": "", "queries": ["Room"]},
    **dict.fromkeys(["amplify_header", "amplify_parameter", "amplify_value"], IDEAS),
    "amplify_planner": {"reasoning": "", "cases": ["Ask for no rooms."]},
}
MIXED = """```python
from pathlib import Path

from helpers import Api


def test_anonymous_is_refused():
    assert Api({}).call("GET", "/rooms").status_code == 401


def test_rooms_are_listed_again(alice):
    assert alice.call("GET", "/rooms").status_code == 200


def test_without_an_assertion(alice):
    alice.call("GET", "/rooms?view=sea")


def test_wrong(alice):
    assert alice.call("GET", "/rooms?offset=0").status_code == 418


def test_only_once(alice):
    Path("ran").mkdir()
    assert alice.call("GET", "/rooms?max_rate=9").status_code == 200


def test_zero_limit_is_refused(alice):
    assert alice.call("GET", "/rooms?limit=0").status == 400
```"""
REPAIRED = 'def test_zero_limit_is_refused(alice):\n    assert alice.call("GET", "/rooms?limit=0").status_code == 400\n'
WEAKER = REPAIRED.replace("== 400", "in (200, 400)")
ROOMS = ("--include", "^GET /rooms$", "--run-generated-code")


def turn(tool, argument=""):
    return {"thought": "", "tool": tool, "argument": argument}


def dropped(summary):
    return {kind: number for kind, number in summary["tests"].items() if number}


def test_several_agents_plan_write_sort_repair_and_plan_again(correct_demo):
    write_suite()
    repairs = [{"code": WEAKER}, {"code": REPAIRED}]
    plans = [PLANNING["amplify_planner"], {"reasoning": "", "cases": []}]
    scripts = PLANNING | {"amplify_planner": plans, "amplify_writer": {"code": MIXED}, "amplify_repair": repairs}
    with scripted(**scripts) as model:
        done = amplify(correct_demo.document, *ROOMS, *model.options)
    assert done.returncode == 0, done.stderr
    kinds = {"redundant": 2, "wrong_expectations": 1, "unstable": 1, "repaired": 1}
    assert dropped(done.summary) == {"generated": 6, "kept": 2, "passed": 2, **kinds}
    assert done.summary["after"]["status"] == {"covered": 3, "total": 3}
    assert done.summary["model"]["calls"] == len(model.calls) and "Wh" in done.stdout

    first, second = model.calls_of("amplify_planner")
    assert "400, 401" in first.input("gaps") and "limit=0" in first.input("ideas") and "## Room" in first.text
    assert "status" not in second.input("gaps") and "test_wrong" in second.input("setbacks")
    assert "class Api" in model.calls_of("amplify_writer")[0].input("helpers")
    asked, asked_again = model.calls_of("amplify_repair")
    assert "AttributeError" in asked.input("errors") and "test_wrong" not in asked.input("code")
    assert "changes what test_zero_limit_is_refused asserts" in asked_again.text
    assert TOKEN not in "".join(call.text for call in model.calls) + text_of("new") + text_of(".restwright")
    with demo.serve() as fresh:
        results = verdicts(fresh, "tests", "new")
    assert results == dict.fromkeys(
        ["test_rooms_are_listed", "test_anonymous_is_refused", "test_zero_limit_is_refused"], "passed"
    )


def test_repair_is_bounded(correct_demo):
    write_suite()
    broken = [{"code": REPAIRED.replace("status_code", f"code{number}")} for number in range(9)]
    with scripted(**PLANNING, amplify_writer={"code": "def test_(:"}, amplify_repair=broken) as model:
        done = amplify(correct_demo.document, *ROOMS, *model.options)
    assert done.returncode == 3, done.stderr
    assert len(model.calls_of("amplify_repair")) == 2
    assert dropped(done.summary) == {"generated": 1, "runtime_errors": 1}
    assert not Path("new").exists()


def test_planning_ends_once_the_writer_is_given_up(correct_demo):
    write_suite()
    with scripted(**PLANNING, amplify_writer=Status(400, "no")) as model:
        done = amplify(correct_demo.document, "--run-generated-code", *model.options)
    assert (done.returncode, done.summary["stop_reason"]) == (3, "model"), done.stderr
    assert len(model.calls_of("amplify_planner")) <= 3


def test_one_agent_retrieves_executes_and_cannot_weaken(correct_demo):
    write_suite()
    sees_no_key = REPAIRED.replace("zero_limit", "zero").replace(
        "\n ", "\n    assert 'OPENAI_API_KEY' not in os.environ\n "
    )
    turns = [
        turn("retrieve", "book a room"),
        turn("execute", REPAIRED.replace("status_code", "status")),
        turn("execute", WEAKER),
        turn("execute", f"import os\n{sees_no_key}"),
        turn("finish"),
    ]
    with scripted(amplify_single=turns) as model:
        options = ("--agents", "single", "--rounds", "1", *model.options, "--run-generated-code")
        done = amplify(
            correct_demo.document, *options, "--include", "^(GET /rooms|POST /bookings)$", env={"OPENAI_API_KEY": "k"}
        )
    assert dropped(done.summary) == {"generated": 2, "kept": 1, "passed": 1, "weakened": 1}, done.stderr
    assert "## POST /bookings" in model.calls[1].input("steps")
    assert "AttributeError" in model.calls[2].input("steps")
    assert all("tools" not in call.request for call in model.calls)
    assert verdicts(correct_demo) == {"test_zero_is_refused": "passed"}


CONTRADICTIONS = """
from pathlib import Path


def test_labels_are_listed(call):
    assert call("GET", "/labels").status_code == 200


def test_labels_crash(call):
    assert call("GET", "/labels").status_code == 500


def test_price_is_a_number(call):
    assert isinstance(call("GET", "/stamps").json()["price"], float)


def test_stamps_are_secret(call):
    assert call("GET", "/stamps").status_code == 403


class TestParcels:
    def test_no_weight_is_refused(self, call):
        assert call("POST", "/parcels", json={"depot": "KX-7", "weight": 0}).status_code == 400


def test_a_picture_is_accepted(call):
    assert call("POST", "/labels", data=(Path(__file__).parent / "samples/sample.png").read_bytes()).status_code == 204
"""


def test_contradictions_are_kept_as_expected_failures_and_never_asserted():
    write_suite(conftest=office.CONFTEST, test_seed=office.SEED)
    with office.serve() as service, scripted(amplify_single=[turn("execute", CONTRADICTIONS), turn("finish")]) as model:
        done = amplify(service.document, "--agents", "single", "--run-generated-code", *model.options)
        assert done.returncode == 1, done.stderr
        expected = ["test_labels_are_listed", "test_price_is_a_number", "test_no_weight_is_refused"]
        assert verdicts(service) == dict.fromkeys(expected, "xfailed") | {"test_a_picture_is_accepted": "passed"}
    assert (done.summary["tests"]["weakened"], done.summary["tests"]["wrong_expectations"]) == (1, 1)
    assert "GET /labels answers 500" in done.stdout
    assert not any(secret in call.text for call in model.calls for secret in (office.PASSWORD, *service.tokens))


def run_in_process(service, code, approve, **settings):
    write_suite()
    with scripted(amplify_single=[turn("execute", code), turn("finish")]) as model:
        config = Config(model=model.settings(), **settings)
        options = Options(Path("tests"), Path("new"), "single", sys.executable, approve=approve)
        return asyncio.run(Amplification(load_document(service.document, config), config, options).execute())


def test_code_that_is_not_approved_does_not_run(correct_demo):
    shown = []
    summary = run_in_process(correct_demo, f"open('ran', 'w')\n{REPAIRED}", shown.append, include=["^GET /rooms$"])
    assert "open('ran'" in shown[0] and not Path("ran").exists()
    assert summary.counts["not_run"] == summary.counts["generated"] == 1


def test_generated_code_does_not_reach_an_excluded_operation(correct_demo):
    code = 'def test_remove(alice):\n    assert alice.call("DELETE", "/rooms/1").status_code == 204\n'
    summary = run_in_process(correct_demo, code, bool, exclude=["^DELETE"])
    assert summary.counts["wrong_expectations"] == 1 and 1 in correct_demo.house.rooms
