"""`--agents none`, as a user runs it."""

from collections import Counter
from pathlib import Path

import pytest

from restwright import demo
from tests.amplify import office
from tests.amplify.suites import CONFTEST, TOKEN, amplify, contents, text_of, verdicts, write_suite
from tests.support.cli import write_demo_config


def share(coverage, criterion):
    return coverage[criterion]["covered"] / coverage[criterion]["total"]


def test_one_happy_path_grows_into_a_suite_that_passes_on_fresh_state(correct_demo):
    write_suite()
    before = contents("tests")
    done = amplify(correct_demo.document)
    assert done.returncode == 0, done.stderr
    assert done.summary["before"]["operation"] == {"covered": 1, "total": 12}
    assert {share(done.summary["after"], criterion) for criterion in done.summary["after"]} == {1}
    assert contents("tests") == before
    assert TOKEN not in text_of("new") + done.stdout + done.stderr + Path("summary.json").read_text()
    assert list(correct_demo.house.rooms) == [1] and not correct_demo.house.bookings
    with demo.serve() as fresh:
        assert Counter(verdicts(fresh).values()) == {"passed": done.summary["tests"]["passed"]}
        fresh.house.confirm = fresh.house.move = lambda *_: {}
        failed = [name for name, verdict in verdicts(fresh).items() if verdict != "passed"]
    assert "test_post_booking_cancel_refuses_to_be_repeated" in failed


def test_a_login_a_sign_up_and_a_value_are_learned_and_contradictions_are_expected_failures():
    write_suite(conftest=office.CONFTEST, test_seed=office.SEED)
    with office.serve() as service:
        done = amplify(service.document)
    assert done.returncode == 1, done.stderr
    assert "POST /parcels" not in done.summary["missing"]
    reasons = " ".join(done.summary["contradictions"].values())
    assert "500" in reasons and "price" in reasons and "weight" in reasons
    assert not any(secret in text_of("new") for secret in (office.PASSWORD, *service.tokens))
    with office.serve() as fresh:
        assert Counter(verdicts(fresh).values()) == {"passed": done.summary["tests"]["passed"], "xfailed": 3}


ODD_TRAFFIC = """
def test_bodies_that_are_empty_or_not_json(alice):
    room = alice.call("POST", "/rooms", json={"name": "Attic", "rate": 80}).json()
    path = f"/rooms/{room['id']}"
    for method in ("PATCH", "HEAD", "OPTIONS"):
        alice.call(method, path)
    for body in ({"data": bytes([255, 0])}, {"data": {"a": "1"}}, {"files": {"a": "1"}}, {"json": [None]}):
        alice.call("PATCH", path, **body)
    assert alice.call("DELETE", path).status_code == 204
"""


def test_a_suite_whose_traffic_is_not_all_json(correct_demo):
    write_suite(test_seed=ODD_TRAFFIC)
    done = amplify(correct_demo.document, "--include", "/rooms")
    assert (done.returncode, done.stderr.count("failed")) == (0, 0), done.stderr
    assert share(done.summary["after"], "operation") == 1


def test_new_tests_read_the_suites_variable_and_leave_a_used_folder_alone(correct_demo):
    write_suite(
        conftest=CONFTEST.replace(f'"Bearer {TOKEN}"', '"Bearer " + __import__("os").environ["KEY"]'), test_rooms=""
    )
    before = contents("tests")
    done = amplify(correct_demo.document, "--include", "^GET /rooms$", out="tests", env={"KEY": TOKEN})
    assert done.summary["variables"] == ["API_URL", "KEY"], done.stderr
    assert {path: data for path, data in contents("tests").items() if "amplified" not in path.parts} == before
    together = verdicts(correct_demo, "tests", KEY=TOKEN)
    assert Counter(together.values()) == {"passed": done.summary["tests"]["passed"] + 1}


def test_a_second_user_comes_from_the_config_and_is_not_copied(correct_demo):
    write_suite()
    write_demo_config()
    done = amplify(correct_demo.document, "--include", "^POST /(rooms|bookings)$|^GET /bookings/")
    assert done.summary["variables"] == ["API_URL"] and "demo-token" not in text_of("new"), done.stderr
    results = verdicts(correct_demo)
    assert set(results.values()) == {"passed"} and "test_get_booking_refuses_another_user" in results


def test_max_requests_counts_the_runs_of_the_tests_too(correct_demo):
    write_suite()
    served, fields = [], demo.service.DemoRequest.__init__
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(demo.service.DemoRequest, "__init__", lambda *arguments: served.append(fields(*arguments)))
        done = amplify(correct_demo.document, "--max-requests", "200")
    assert len(served) + 1 == done.summary["requests"] <= 200
    assert done.summary["tests"]["kept"] > 0 and done.summary["stop_reason"] == "max_requests"


def test_ctrl_c_ends_the_running_tests_and_leaves_nothing(correct_demo):
    write_suite(test_seed="import os, time\ndef test_slow(): os.kill(os.getppid(), 2); time.sleep(600)")
    done = amplify(correct_demo.document)
    assert (done.returncode, done.summary["stop_reason"]) == (130, "interrupted")
    assert not Path("new").exists()


@pytest.mark.parametrize(
    ("seed", "options", "advice"),
    [
        ("def test_nothing(): pass", [], 'os.environ["API_URL"]'),
        ("import no_such_module", [], "No module named 'no_such_module'"),
        ("def test_astray(alice): alice.call('GET', '/v1/rooms')", [], "--base-path"),
        ("", ["--runner", "no-such-python"], "--runner"),
        ("", ["--agents", "single"], "--model"),
        ("", ["--model", "scripted", "--model-url", "http://127.0.0.1:1/v1"], "--run-generated-code"),
    ],
)
def test_a_mistake_is_explained_and_leaves_nothing(correct_demo, seed, options, advice):
    write_suite(test_seed=seed)
    done = amplify(correct_demo.document, *options)
    assert done.returncode == 2 and advice in done.stderr, done.stderr
    assert not Path("new").exists()
