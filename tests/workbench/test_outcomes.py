"""A job says how it went. The models are scripted, so they test plumbing only."""

import json

import pytest

from restwright.demo.service import DOCUMENT
from tests.logins.front import answer, guest_house
from tests.support.plain_server import plain_server
from tests.workbench.support import own_script

ROOMS = "include = ['/rooms']"


def failed(project, kind, **arguments):
    job = project.ended(project.start(kind, **arguments))
    assert job["state"] == "failed", job
    return job["summary"]


def test_a_service_that_dies_half_way_fails_the_job_and_its_records_can_be_removed_later(server):
    async def front(request, house):
        if is_mortal and len(service.house.rooms) > 2:
            await service.die()
        return await house(request)

    is_mortal = True
    with guest_house(front) as service:
        project = server.project(DOCUMENT, url=service.url, settings=ROOMS)
        assert "ended early" in failed(project, "run")
        assert "Full run: failed" in project.page("/scenarios").text
        left = {f"{service.url}/rooms/{id}" for id in service.house.rooms if id != 1}
        assert {row["address"] for row in project.items("/leftovers")} == left
        assert min(left) in project.page("/leftovers").text
        is_mortal = False
        service.call(service.start())
        assert project.finish("clean")["summary"] == f"Removed {len(left)} records."
        assert (list(service.house.rooms), project.items("/leftovers")) == ([1], [])


def test_the_401s_of_a_wrong_second_token_are_not_proposed_as_correct(server, correct_demo):
    users = [{"name": "alice", "variable": "ALICE_TOKEN"}, {"name": "bob", "variable": "BOB_TOKEN", "scheme": "Odd"}]
    project = server.project(correct_demo.document, users=users)
    assert "bob" in failed(project, "propose", operations=["GET /bookings/{id}"])
    lines = [line for row in project.items("/scenarios") for line in row["text"].splitlines()]
    assert lines and not any("second user" in line and "401" in line for line in lines)


@pytest.mark.parametrize(("status", "cause"), [(401, "refuses the credentials of alice"), (503, "stopped answering")])
def test_scripts_are_not_blamed_for_an_expired_token_or_an_outage(server, status, cause):
    async def front(request, house):
        return await house(request) if len(service.seen) == 1 else answer(status)

    with guest_house(front) as service:
        project = server.project(DOCUMENT, url=service.url)
        ids = [own_script(project, 'alice.get("/rooms", expect=200)')["id"] for _ in range(2)]
        summary = failed(project, "execute", scripts=ids)
    assert cause in summary and summary.endswith("1 passed, 1 without a result.")
    assert [script["outcome"] for script in project.items("/scripts")] == ["passed", ""]


def test_what_a_script_creates_and_the_service_keeps_is_listed(server):
    async def front(request, house):
        return answer(409) if request.method == "DELETE" else await house(request)

    with guest_house(front) as service:
        project = server.project(DOCUMENT, url=service.url)
        script = own_script(project, 'alice.post("/rooms", json={"name": "Left", "rate": 5}, expect=201)')
        project.finish("execute", scripts=[script["id"]])
    assert [row["address"] for row in project.items("/leftovers")] == [f"{service.url}/rooms/2"]
    project.call("DELETE", "/leftovers")
    assert project.items("/leftovers") == []


NONSENSE = {
    "id": "1",
    "object": "chat.completion",
    "created": 1,
    "model": "m",
    "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": "La la"}}],
}


@pytest.mark.parametrize(
    "reply", [(401, {"error": {"message": "Wrong key"}}), (200, NONSENSE)], ids=["key", "nonsense"]
)
def test_a_useless_model_fails_the_job_and_the_built_in_scenarios_are_kept(server, correct_demo, reply):
    with plain_server(lambda _: reply) as model:
        settings = f'max_requests = 30\n[model]\nname = "m"\nurl = "{model.url}/v1"'
        project = server.project(correct_demo.document, settings=settings)
        summary = failed(project, "propose", operations=["GET /rooms"], level="unit")
    assert "gave no usable answer" in summary and "None" not in summary and "0 of them the model's" in summary
    assert project.items("/scenarios")


def test_an_unknown_provider_is_refused_when_it_is_saved(server):
    project = server.project(DOCUMENT, url="http://127.0.0.1:8000")
    refusal = project.send("PATCH", "", {"version": 1, "settings": '[model]\nname = "opnai:gpt"'})
    assert (refusal.status_code, "opnai" in refusal.text, project.get()["version"]) == (422, True, 1)


def test_an_operation_that_needs_other_writes_says_so(server):
    body = {"content": {"application/json": {"schema": {"properties": {"motto": {"type": "string"}}}}}}
    paths = {"/me": {"patch": {"requestBody": body, "responses": {"200": {"description": ""}}}}}
    with plain_server(lambda _: (200, {})) as service:
        project = server.project(json.dumps({"openapi": "3.0.0", "info": {}, "paths": paths}), url=service.url)
        assert "“Writes: any” in the settings" in failed(project, "propose", operations=["PATCH /me"])


def test_a_change_from_the_baseline_is_shown_before_and_after_and_can_be_accepted(server, correct_demo):
    project = server.project(correct_demo.document, settings=f"{ROOMS}\nmax_requests = 500")
    assert "no baseline" in failed(project, "diff")
    project.finish("record")
    correct_demo.house.faults = {"rate-boundary"}
    project.finish("diff")
    changes = project.items("/differences")
    assert {change["finding"]["operation"] for change in changes} == {"GET /rooms"}
    assert "<h4>Before</h4>" in project.page("/baseline").text
    recorded = project.send("GET", "/baseline").text
    project.call("POST", f"/differences/{changes[0]['id']}/accept")
    assert project.ended(project.items("/jobs")[0]["id"])["summary"].startswith("Accepted 1 change.")
    assert changes[0]["id"] not in [change["id"] for change in project.items("/differences")]
    assert project.send("GET", "/baseline").text != recorded


def test_a_scenario_that_is_made_a_rule_is_played_by_every_run(server):
    async def front(request, house):
        return answer(403) if is_closed and request.path == "/rooms" else await house(request)

    is_closed = False
    with guest_house(front) as service:
        project = server.project(DOCUMENT, url=service.url, settings="include = ['^GET /(rooms|bookings)$']")
        project.finish("propose")
        [row] = [row for row in project.items("/scenarios") if row["title"] == "GET /rooms succeeds"]
        assert project.change("scenarios", row, rule=True)["state"] == "accepted"
        is_closed = True
        project.finish("run")
    [bug] = [row for row in project.items("/findings") if row["severity"] == "bug"]
    assert bug["summary"] == "GET /rooms no longer answers 200."


def test_facts_show_what_blocks_an_operation_and_a_correction_reaches_it(server):
    async def front(request, house):
        if request.method == "POST" and "Suite" not in str((await request.json()).get("name")):
            return answer(400, message="No.")
        return answer(201, id=7) if request.method == "POST" else await house(request)

    def reached():
        project.finish("run")
        return {row["name"]: row["reached"] for row in project.items("/operations")}["POST /rooms"]

    with guest_house(front) as service:
        settings = "max_requests = 60\ninclude = ['^(POST|GET) /rooms']"
        project = server.project(DOCUMENT, url=service.url, settings=settings)
        assert not reached()
        assert "not reached" in project.page("/facts").text and project.items("/facts")
        fact = {"kind": "fixed", "subject": "POST /rooms body.name", "value": "Suite"}
        assert "`fixed`" in project.send("POST", "/corrections", fact | {"kind": "fixd"}).text
        made = project.call("POST", "/corrections", **fact)
        assert reached()
    assert project.items("/facts")[0] == made
    project.call("DELETE", f"/corrections/{made['id']}")
    assert "user" not in {row["origin"] for row in project.items("/facts")}
