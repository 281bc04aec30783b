"""A new version of the document, compared by meaning."""

import copy
import json
from dataclasses import replace

import pytest
import yaml

from restwright.config import Config
from restwright.demo.service import DOCUMENT
from restwright.scenario import Scenario, Step, ref
from restwright.spec import parse_document
from restwright.workbench.review import documents, findings, projects, reports, scenarios, scripts
from restwright.workbench.review.changes import compare
from restwright.workbench.review.scenarios import Draft
from tests.workbench.recordings import finding, read_room, record, room
from tests.workbench.support import on_sqlite

PET = {
    "type": "object",
    "required": ["name"],
    "properties": {
        "name": {"type": "string", "maxLength": 20},
        "kind": {"enum": ["cat", "dog"]},
        "mother": {"$ref": "#/components/schemas/Pet"},
    },
}
CONTENT = {"content": {"application/json": {"schema": {"$ref": "#/components/schemas/Pet"}}}}
PETS = {
    "openapi": "3.0.3",
    "info": {"title": "Pets"},
    "servers": [{"url": "/v1"}],
    "security": [{"key": []}],
    "paths": {"/pets": {"get": {"responses": {"200": CONTENT}}, "post": {"requestBody": CONTENT, "responses": {}}}},
    "components": {
        "schemas": {"Pet": PET},
        "securitySchemes": {"key": {"type": "apiKey", "in": "header", "name": "A"}},
    },
}


def changed(document, place, value):
    node = new = copy.deepcopy(document)
    *parents, last = place.split(" ")
    for key in parents:
        node = node[key]
    node[last] = value
    return json.dumps(new)


@pytest.mark.parametrize(
    ("place", "value", "listed", "broken"),
    [
        ("components schemas Pet properties age", {"type": "integer"}, "age added", []),
        ("components schemas Pet properties name maxLength", 10, "name maxLength 20 → 10", ["POST /pets"]),
        ("components schemas Pet properties kind enum", ["dog", "cat", "eel"], 'can now be "eel"', ["GET /pets"]),
        ("components schemas Pet properties name type", "integer", "string → integer", ["GET /pets", "POST /pets"]),
        ("components schemas Pet required", ["name", "kind"], "kind is now required", ["POST /pets"]),
        ("components schemas Pet required", [], "name is now optional", ["GET /pets"]),
        ("components securitySchemes key name", "B", "security scheme key", [""]),
        ("paths /pets get security", [{"key": ["admin"]}], "admin", ["GET /pets"]),
        ("paths /pets get security", [], "→ none", []),
        ("paths /pets get parameters", [{"name": "q", "in": "query"}], "query parameter q added", []),
        ("servers", [{"url": "/v2"}], "base path /v1 → /v2", [""]),
        ("servers", [{"url": "https://pets.example.test/v1"}], "pets.example.test", []),
    ],
)
def test_a_change_is_listed_and_breaks_those_whom_it_concerns(place, value, listed, broken):
    changes = compare(parse_document(json.dumps(PETS)), parse_document(changed(PETS, place, value)))
    assert any(listed in detail.text for change in changes for detail in change.details)
    assert [change.operation for change in changes[: len(broken)]] == broken
    assert [change.operation for change in changes if change.breaking] == broken


def test_another_spelling_of_the_same_document_is_no_change():
    respelt = json.dumps(PETS).replace("Pet", "Animal").replace('["cat", "dog"]', '["dog", "cat"]')
    assert compare(parse_document(json.dumps(PETS)), parse_document(respelt)) == []


def stored(db, project, **recordings):
    api = documents.api_of(db, project)
    drafts = [replace(Draft.of(Scenario(title, steps), api), title=title) for title, steps in recordings.items()]
    rows = scenarios.propose(db, project, drafts)
    for row in rows:
        scripts.add(db, api, row, "def test_it(alice):\n    alice.get('/rooms/1')\n", "built-in")
    return rows


def stale_after(db, project, rows, document):
    for row in rows:
        row.stale = row.scripts[0].stale = False
    projects.revise(db, project, document)
    assert [row.stale for row in rows] == [row.scripts[0].stale for row in rows]
    return [row.title for row in rows if row.stale]


def test_only_the_work_that_a_change_affects_becomes_stale(db, project):
    rows = stored(
        db,
        project,
        short=[Step("rooms", "GET /rooms", query={"limit": 5})],
        long=[Step("rooms", "GET /rooms", query={"limit": 100})],
        rate=[room(), read_room()],
        cancel=[Step("cancel", "POST /bookings/{id}/cancel")],
    )
    assert stale_after(db, project, rows, with_room_field("floor", {"type": "integer"})) == []
    assert stale_after(db, project, rows, DOCUMENT.replace("maximum: 100", "maximum: 50")) == ["long"]
    assert rows[1].stale_reason == "GET /rooms: query parameter limit: maximum 100 → 50."
    projects.revise(db, project, DOCUMENT)
    assert stale_after(db, project, rows, DOCUMENT.replace("/cancel:", "/void:")) == ["cancel"]
    assert stale_after(db, project, rows, DOCUMENT.replace("rate", "price")) == ["rate"]


def with_room_field(name, schema):
    document = yaml.safe_load(DOCUMENT)
    document["components"]["schemas"]["Room"] = {
        "allOf": [document["components"]["schemas"]["Room"], {"properties": {name: schema}}]
    }
    return json.dumps(document)


def renamed_variable():
    document = yaml.safe_load(DOCUMENT)
    item = document["paths"].pop("/rooms/{id}")
    item["parameters"] = [{"name": "room_id", "in": "path", "required": True, "schema": {"type": "integer"}}]
    document["paths"]["/rooms/{room_id}"] = item
    return json.dumps(document)


def test_a_renamed_path_variable_keeps_findings_verdicts_and_scenarios(db, project):
    again = Step("again", "GET /rooms/{id}", path={"id": ref("read.request.path.id")})
    [row] = stored(db, project, twice=[room(), read_room(), again])
    record(db, project, finding())
    [judged] = db.scalars(findings.listing(project))
    findings.judge(db, judged, 1, "dismissed")
    assert stale_after(db, project, [row], renamed_variable()) == []

    db.expire_all()
    assert row.operations == ["POST /rooms", "GET /rooms/{room_id}"]
    assert scenarios.recording_of(row).steps[2].path == {"room_id": ref("read.request.path.room_id")}
    new_id = replace(read_room().checks[0], operation="GET /rooms/{room_id}").id
    record(db, project, finding(new_id))
    assert [(one.key, one.verdict) for one in db.scalars(findings.listing(project))] == [(new_id, "dismissed")]
    assert new_id in findings.rules_text(db, project)


@on_sqlite
def test_what_a_job_proposes_is_held_against_a_version_that_was_loaded_meanwhile(db, project):
    api, began_with = documents.api_of(db, project), documents.latest(db, project)
    steps = [[Step("rooms", "GET /rooms", query={"limit": 100})], [room(), read_room()]]
    drafts = [Draft.of(Scenario("Read", one), api) for one in steps]
    projects.revise(db, project, renamed_variable().replace('"maximum": 100', '"maximum": 50'))
    long, read = reports.propose(db, project, drafts, documents.changes_since(db, project, began_with))
    assert (long.stale, read.stale, read.endpoint.name) == (True, False, "GET /rooms/{room_id}")


def test_an_exclusion_that_a_renamed_variable_escapes_is_named():
    config = Config(exclude=[r"DELETE /rooms/\{id\}", "/cancel"])
    freed = documents.no_longer_excluded(parse_document(DOCUMENT), parse_document(renamed_variable()), config)
    assert freed == ["DELETE /rooms/{room_id}"]
