"""A reviewer's work through the API, against the demo service. The model is scripted, so it tests plumbing only."""

import json
import re
import ssl
from pathlib import Path

import pytest
import trustme

from restwright import demo
from restwright.demo.service import DOCUMENT
from tests.logins.front import guest_house
from tests.support.cli import run_demo
from tests.support.models import scripted
from tests.support.plain_server import plain_server
from tests.workbench.support import CREDENTIALS, executed, own_script

NARROW = {"exclude": ["/cancel", "/confirm", "^PUT", "^GET /bookings$"]}


def titled(project, title):
    return [row for row in project.items("/scenarios") if row["title"] == title]


def test_one_operation_gets_its_own_scenarios_from_only_the_part_of_the_api_that_it_needs(server, correct_demo):
    project = server.project(correct_demo.document)
    job = project.finish("propose", operations=["PUT /rooms/{id}"], level="unit")
    rows = project.items("/scenarios")
    assert {row["category"] for row in rows} >= {"positive", "negative"}
    assert all(row["kind"] == "unit" and "PUT /rooms/{id}" in row["operations"] for row in rows)
    assert any("Reached 5 of 5 operations" in line for line in job["log"])
    [plain] = titled(project, "PUT /rooms/{id} succeeds")
    assert re.fullmatch(
        r"1\. Add a room \(POST /rooms\) with .*a new name.*\. It answers 201\.\n"
        r"2\. Replace a room .* It answers 200\.",
        plain["text"],
    )
    assert list(correct_demo.house.rooms) == [1]

    script = project.call("POST", "/scripts", scenario_id=plain["id"])
    job = project.finish("propose", scenarios=[plain["id"]], comment="Another rate, please.")
    old, new = titled(project, plain["title"])
    assert (old["state"], old["comment"], new["state"]) == ("rejected", "Another rate, please.", "proposed")
    assert f"Script {script['id']} holds work by hand" in job["warnings"][-1]
    project.finish("propose", scenarios=[old["id"]])  # it has a successor already
    assert len(project.items("/scenarios")) == len(rows) + 1


def test_edits_of_prose_and_of_code_keep_what_was_there(server, correct_demo):
    project = server.project(correct_demo.document)
    project.finish("propose", operations=["GET /bookings"], level="unit")
    [row] = titled(project, "GET /bookings succeeds")
    project.finish("script", scenarios=[row["id"]])
    [script] = project.items("/scripts")
    assert project.send("GET", "/suite").status_code == 409

    row = project.change("scenarios", project.get(f"/scenarios/{row['id']}"), text="1. List them twice.")
    assert (row["state"], row["edited"], project.get(f"/scripts/{script['id']}")["stale"]) == ("accepted", True, True)
    project.finish("script")
    old, new = project.items("/scripts")
    assert (old["state"], "# 1. List them twice." in new["code"], new["ignores_steps"]) == ("rejected", True, True)

    fork = project.change("scripts", new, code=new["code"].replace("200", "404"))
    assert (fork["original"], fork["distance"]) == (new["code"], 2)
    assert (
        project.send("PATCH", f"/scripts/{new['id']}", {"version": new["version"], "code": "lost"}).status_code == 409
    )
    [fork] = executed(project, fork)
    assert (fork["outcome"], fork["checks"]["statuses"]["ok"]) == ("failed", False)
    assert "404" in fork["output"] and fork["ran"]
    assert [(sent["operation"], sent["status"]) for sent in fork["traffic"]] == [("GET /bookings", 200)]
    assert project.change("scripts", fork, code=fork["original"])["outcome"] == ""


def test_a_review_in_bulk_changes_all_or_nothing(server):
    project = server.project(DOCUMENT, url="http://127.0.0.1:8000")
    rows = [
        project.call("POST", "/scenarios", title=t, text=t, category="edge", operations=["GET /rooms"]) for t in "ab"
    ]
    project.change("scenarios", rows[1], title="Changed meanwhile")
    with pytest.raises(AssertionError, match="Nothing was saved"):
        project.review("scenarios", rows, "rejected")
    assert project.items("/scenarios?state=rejected") == []
    assert project.review("scenarios", project.items("/scenarios"), "rejected") == {"changed": 2}


def test_scripts_are_kept_apart_cleaned_up_after_and_leave_no_credential_in_the_store(server, correct_demo):
    project = server.project(correct_demo.document, settings="exclude = ['^GET /bookings$']")
    prose = project.call("POST", "/scenarios", title="Prose", text="Look.", category="edge", operations=["GET /rooms"])
    project.finish("script", scenarios=[prose["id"]])
    outline, forgetful, telling, broken, excluded = executed(
        project,
        project.items("/scripts")[0],
        own_script(project, 'alice.post("/rooms", json={"name": "Left", "rate": 5}, expect=201)'),
        own_script(project, 'import os; assert not os.environ["BOB_TOKEN"]'),
        own_script(project, "alice.get("),
        own_script(project, 'alice.get("/bookings", expect=200)'),
    )
    assert (outline["outcome"], "still to be written" in outline["output"]) == ("failed", True)
    assert (forgetful["outcome"], list(correct_demo.house.rooms)) == ("passed", [1])
    assert (telling["outcome"], "[redacted]" in telling["output"]) == ("failed", True)
    assert (broken["outcome"], "SyntaxError" in broken["output"]) == ("error", True)
    assert "is excluded" in excluded["output"]
    stored = b"".join(path.read_bytes() for path in server.folder.glob(".restwright/workbench.db*"))
    assert b"ALICE_TOKEN" in stored
    assert not any(value.encode() in stored for value in CREDENTIALS.values())


def test_scripts_do_not_write_where_the_project_allows_no_writes(server, correct_demo):
    project = server.project(correct_demo.document, writes="none")
    reads, writes = executed(
        project,
        own_script(project, 'alice.get("/rooms/1", expect=200)'),
        own_script(project, 'alice.delete("/rooms/1", expect=204)'),
    )
    assert (reads["outcome"], writes["outcome"], list(correct_demo.house.rooms)) == ("passed", "failed", [1])


@pytest.fixture
def two_faults():
    with demo.serve(["rate-boundary", "lost-note"]) as service:
        yield service


def test_verdicts_on_an_imported_report_hold_in_later_runs(server, two_faults):
    report = run_demo(two_faults, **NARROW).to_json()
    report["findings"][0]["severity"] = "question"
    project = server.project(two_faults.document, settings=f"exclude = {NARROW['exclude']}")
    assert project.call("POST", "/import", report=json.dumps(report))["scenarios"] > 10
    assert project.send("POST", "/import", {"report": json.dumps(report)[:-9]}).status_code == 422
    bug, question = project.items("/findings")
    project.change("findings", question, verdict="accepted")
    bug = project.change("findings", bug, verdict="dismissed", reason="By design.")
    Path("rules.toml").write_text(project.send("GET", "/rules").text)
    found = run_demo(two_faults, rules="rules.toml", **NARROW).findings
    assert [(finding.id, finding.ground) for finding in found] == [(question["key"], "accepted")]

    assert project.finish("run")["summary"].startswith("1 bug,")
    assert {row["key"]: (row["severity"], row["verdict"]) for row in project.items("/findings")} == {
        question["key"]: ("bug", "accepted"),
        bug["key"]: ("bug", "dismissed"),
    }
    project.change("findings", bug, verdict="open")
    assert "dismissed" not in project.send("GET", "/rules").text


def test_a_job_that_cannot_work_says_why(server):
    with demo.serve() as service:
        unset = server.project(service.document)
        unset.call("PATCH", version=1, users=[{"name": "ada", "variable": "NOT_SET_ANYWHERE"}])
        job = unset.ended(unset.start("run"))
        assert (job["state"], "NOT_SET_ANYWHERE" in job["summary"]) == ("failed", True)
        stranger = server.project(service.document, users=[])
        job = stranger.ended(stranger.start("propose", operations=["GET /bookings"]))
    assert (job["state"], "401" in job["summary"]) == ("failed", True), job["summary"]
    assert "Generate scenarios: failed" in stranger.page().text


def test_a_model_is_not_asked_about_an_excluded_operation(server, correct_demo):
    with scripted() as model:
        settings = f'exclude = ["/rooms"]\n[model]\nname = "scripted"\nurl = "{model.url}"'
        project = server.project(correct_demo.document, settings=settings)
        job = project.ended(project.start("propose", operations=["POST /rooms"]))
    assert (job["state"], "POST /rooms cannot be tested" in job["summary"], model.calls) == ("failed", True, [])


def test_a_model_proposes_prose_hears_the_reviewer_and_turns_prose_into_a_script(server, correct_demo):
    def plans(title):
        step = {
            "operation": "POST /rooms",
            "description": "Give the rate as a word",
            "expected": "No room.",
            "refused": True,
        }
        return {"plans": [{"title": title, "category": "misuse", "steps": [step]}]}

    values = [{"name": "body.name", "value": "Loft"}, {"name": "body.rate", "value": '="cheap"'}]
    with scripted(
        unit_generator=[plans("A first try"), plans("A rate must be a number")],
        executor={"requests": [{"step": 1, "values": values, "refused": True}]},
        type_checker={"reason": "It asks for a word.", "intended": True},
    ) as model:
        project = server.project(correct_demo.document, settings=f'[model]\nname = "scripted"\nurl = "{model.url}"')
        project.finish("propose", operations=["POST /rooms"], level="unit")
        [first] = titled(project, "A first try")
        assert (first["origin"], first["category"]) == ("model", "negative")
        assert first["text"] == "1. Give the rate as a word (POST /rooms). It is refused. No room."
        project.change("scenarios", titled(project, "POST /rooms succeeds")[0], state="rejected", comment="Too plain.")

        project.finish("propose", scenarios=[first["id"]], comment="Say what is wrong.")
        notes = model.calls_of("unit_generator")[1].input("notes")
        assert "Say what is wrong." in notes and "Too plain." in notes
        assert titled(project, "A first try")[0]["state"] == "rejected"

        project.finish("script", scenarios=[titled(project, "A rate must be a number")[0]["id"]])
        [script] = project.items("/scripts")
        assert (script["origin"], '"cheap"' in script["code"], script["checks"]["types"]["ok"]) == ("model", True, None)
        [script] = executed(project, script)
    assert (script["outcome"], script["checks"]["types"]["ok"], script["checks"]["types"]["by"]) == (
        "passed",
        True,
        "model",
    )
    corrected = project.change("scripts", script, correction={"checker": "types", "ok": False})
    assert corrected["checks"]["types"]["by"] == "reviewer"
    assert project.get("/metrics")["quality"]["type_correctness"] == {"part": 0, "whole": 1}
    assert not any(value in call.text for value in CREDENTIALS.values() for call in model.calls)


def test_scripts_log_in_but_send_no_undocumented_write_where_the_project_allows_none(server):
    with plain_server(lambda _: (200, {"token": "a-token-from-the-login"})) as service:
        settings = """
            exclude = ["POST /bookings$"]
            [users.alice.login]
            url = "/bookings"
            json = { password = "${ALICE_TOKEN}" }
            token = "body.token"
        """
        project = server.project(DOCUMENT, url=service.url, writes="none", users=[], settings=settings)
        script = own_script(project, 'alice.post("/undocumented"); alice.get("/rooms", expect=200)')
        job = project.finish("execute", scripts=[script["id"]])
    assert [(sent.method, sent.target) for sent in service.received] == [("POST", "/bookings"), ("GET", "/rooms")]
    assert job["log"] == ["Did not send 1 request: the settings allow no writes."]


def test_scripts_reach_the_service_through_the_projects_proxy(server):
    with plain_server(lambda _: (500, {})) as service, plain_server(lambda _: (200, {})) as proxy:
        project = server.project(DOCUMENT, url=service.url, settings=f'proxy = "{proxy.url}"')
        [script] = executed(project, own_script(project, 'alice.get("/rooms", expect=200)'))
    assert [sent.target for sent in proxy.received] == [f"{service.url}/rooms"]
    assert (script["outcome"], len(script["traffic"]), service.received) == ("passed", 1, [])


def test_scripts_reach_a_service_with_the_projects_certificates(server):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.configure_trust(context)
    context.verify_mode = ssl.CERT_REQUIRED
    authority.cert_pem.write_to_path(server.folder / "ca.pem")
    authority.issue_cert("qa.example.test").private_key_and_cert_chain_pem.write_to_path(server.folder / "me.pem")
    with guest_house(lambda request, house: house(request), tls=context) as service:
        project = server.project(DOCUMENT, url=service.url, settings='[tls]\nca = "ca.pem"\ncert = "me.pem"')
        [script] = executed(project, own_script(project, 'alice.get("/rooms", expect=200)'))
    assert script["outcome"] == "passed", script["output"]
