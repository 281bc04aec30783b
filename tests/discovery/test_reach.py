"""The services at which testers stall: every operation must earn a 2xx, with no false bug and nothing left."""

import hashlib
import json
from itertools import count
from xml.etree import ElementTree

import pytest

from tests.discovery.support import NOTE, assert_reached
from tests.services import Refusal, Reply, Service
from tests.services.apiary import Apiary
from tests.services.marina import Marina
from tests.services.schemas import DATE, FLAG, TEXT, WHOLE, array, choice, record, typed, writable
from tests.services.shelf import REFUSALS, Shelf
from tests.services.style import STYLES


@pytest.mark.parametrize("style", STYLES)
def test_keys_envelopes_and_base_paths(style):
    service = Apiary(style=style, login=True)
    assert_reached(service, max_requests=120)
    assert service.contents() == [{}, {}, {}]


def test_actions_that_need_a_state_or_a_balance():
    assert_reached(Marina(), max_requests=300)


def test_optional_parameters_are_not_filled_with_junk():
    class Fussy(Shelf):
        def list(self, request):
            if request.query:
                raise Refusal(400)
            return super().list(request)

    service = Fussy("/notes", record("text", text=TEXT, rrule=TEXT), query={"expand": TEXT, "where": TEXT})
    service.check = lambda sent: "rrule" not in sent
    assert_reached(service)


@pytest.mark.parametrize(
    ("first", "second", "schema"),
    [("start", "end", DATE), ("validFrom", "validTo", DATE), ("opens_on", "closes_on", DATE), ("min", "max", WHOLE)],
)
@pytest.mark.parametrize("seed", [1, 2, 3])
def test_start_precedes_end_although_no_schema_says_so(first, second, schema, seed):
    service = Shelf("/spans", record(second, first, **{second: schema, first: schema}))
    service.check = lambda sent: sent[first] < sent[second]
    assert_reached(service, seed=seed, max_requests=60)


def test_the_client_chooses_the_id():
    assert_reached(Shelf("/notes", NOTE, key=TEXT, put=True))


def test_a_creation_answers_with_nothing_and_the_key_is_the_name_that_was_sent():
    class Silent(Shelf):
        def create(self, request):
            sent = self.sent(request)
            self.rows[sent["name"]] = sent | {"id": sent["name"]}
            return Reply(204)

        def update(self, request):
            return self.find(request)

    service = Silent("/queues", record("name", name=TEXT | {"pattern": "^[a-z]{4,20}$"}), key=TEXT)
    assert_reached(service, exclude=["^PATCH"])


@pytest.mark.parametrize(
    "answer",
    [lambda key: key, lambda key: {"noteId": key}, lambda key: {"ok": True, "result": {"note": {"id": key}}}],
    ids=["bare", "named", "deep"],
)
def test_a_creation_answers_with_its_id_alone(answer):
    class Terse(Shelf):
        def create(self, request):
            return Reply(201, answer(super().create(request).body["id"]))

    service = Terse("/notes", NOTE)
    service.document["paths"]["/notes"]["post"]["responses"]["201"] = {"description": "Its id."}
    assert_reached(service)


def test_a_link_says_where_the_key_is():
    class Linked(Shelf):
        def create(self, request):
            return Reply(201, {"id": "request-1", "receipt": {"filed_under": super().create(request).body["id"]}})

    service = Linked("/notes", NOTE)
    service.document["paths"]["/notes/{id}"]["get"]["operationId"] = "read"
    link = {"operationId": "read", "parameters": {"id": "$response.body#/receipt/filed_under"}}
    service.document["paths"]["/notes"]["post"]["responses"]["201"] = {"description": "Filed.", "links": {"a": link}}
    assert_reached(service)


def test_a_link_to_another_resource_does_not_give_the_key():
    class Owned(Shelf):
        def create(self, request):
            reply = super().create(request)
            reply.body["owner"] = 7
            return reply

    service, theirs = Owned("/notes", NOTE), {"id": 7, "text": "Not the run's."}
    service.rows["7"] = dict(theirs)
    service.route("GET /owners/{id}", lambda request: {"id": 7}, operationId="owner")
    link = {"operationId": "owner", "parameters": {"id": "$response.body#/owner"}}
    service.document["paths"]["/notes"]["post"]["responses"]["201"]["links"] = {"owner": link}
    service.run()
    assert service.rows == {"7": theirs}


def test_the_key_is_two_values_and_one_is_nested():
    def create(request):
        name = writable(request.json, schema)["name"]
        service.rows["guild-7", name] = {"id": 4, "name": name, "publisher": {"id": 9, "handle": "guild-7"}}
        return Reply(201, service.rows["guild-7", name])

    def find(request):
        if (key := (request.path["publisher"], request.path["package"])) not in service.rows:
            raise Refusal(404)
        return service.rows.pop(key) if request.method == "DELETE" else service.rows[key]

    service, schema = Service(), record("name", name=TEXT)
    service.rows = {}
    service.route("POST /packages", create, body=schema, answers={201: None})
    for operation in ("GET {}", "DELETE {}", "GET {}/readme"):
        service.route(operation.format("/packages/{publisher}/{package}"), find)
    assert_reached(service)


@pytest.mark.parametrize("name", ["version", "revision", "contentHash", "sha", "If-Match"])
def test_a_write_needs_a_value_from_an_earlier_read(name):
    class Versioned(Shelf):
        def stamp(self, row):
            digest = hashlib.sha256(json.dumps(row).encode()).hexdigest()
            return int(digest[:6], 16) if name in ("version", "revision") else digest[:40]

        def read(self, request):
            row = self.find(request)
            return Reply(200, row, {"ETag": self.stamp(row)}) if in_header else row | {name: self.stamp(row)}

        def guarded(self, request):
            sent = request.json if isinstance(request.json, dict) else {}
            if (request.headers.get("if-match") if in_header else sent.get(name)) != self.stamp(self.find(request)):
                raise Refusal(412 if in_header else 409)
            return self.update(request)

    in_header, service = name == "If-Match", Versioned("/notes", NOTE)
    body = record("text", name, text=TEXT, **{name: WHOLE if name in ("version", "revision") else TEXT})
    header = {"name": name, "in": "header", "required": True, "schema": TEXT}
    needs = {"body": NOTE, "parameters": [header]} if in_header else {"body": body}
    service.route("PUT /notes/{id}", service.guarded, **needs, **service.on_item)
    assert_reached(service)


def test_a_record_appears_a_moment_after_its_202():
    class Queued(Shelf):
        def create(self, request):
            row = super().create(request).body
            pending.add(str(row["id"]))
            return Reply(202, {"id": row["id"]}, {"Location": f"/notes/{row['id']}"})

        def read(self, request):
            if request.path["id"] in pending:
                pending.remove(request.path["id"])
                raise Refusal(404)
            return self.find(request)

        def list(self, request):
            ready = [row for key, row in self.rows.items() if key not in pending]
            pending.clear()
            return ready

    pending = set()
    assert_reached(Queued("/notes", NOTE))


def test_a_202_points_at_a_job_that_later_names_the_record():
    class Queued(Shelf):
        def create(self, request):
            jobs[job := str(next(serials))] = [super().create(request).body["id"], count()]
            return Reply(202, {"jobId": int(job), "status": "pending"}, {"Location": f"/jobs/{job}"})

    def progress(request):
        if request.path["jobId"] not in jobs:
            raise Refusal(404)
        note, polls = jobs[request.path["jobId"]]
        return {"status": "done", "noteId": note} if next(polls) else {"status": "pending"}

    jobs, serials, service = {}, count(9001), Queued("/notes", NOTE)
    service.route("GET /jobs/{jobId}", progress, path={"jobId": WHOLE})
    assert_reached(service)


FIELDS = {"text": TEXT, "stars": WHOLE, "pinned": FLAG}


@pytest.mark.parametrize("media", ["application/x-www-form-urlencoded", "multipart/form-data", "application/xml"])
def test_bodies_that_are_not_json(media):
    class Typed(Shelf):
        def parse(self, request):
            if not request.headers.get("content-type", "").startswith(media):
                raise Refusal(415)
            if "xml" not in media:
                return typed(request.form, FIELDS)
            root = ElementTree.fromstring(request.content)
            return typed({child.tag: child.text or "" for child in root} if root.tag == "note" else {}, FIELDS)

    assert_reached(Typed("/notes", record("text", **FIELDS) | {"xml": {"name": "note"}}, media=[media]))


def test_a_file_upload():
    def upload(request):
        service.find(request)
        if b'name="scan"; filename=' not in request.content or not request.form["scan"]:
            raise Refusal(400)
        return Reply(204)

    service, body = Shelf("/notes", NOTE), record("scan", scan=TEXT | {"format": "binary"})
    service.route("POST /notes/{id}/scan", upload, body=body, media=["multipart/form-data"], answers={204: None})
    assert_reached(service)


def test_a_listed_record_that_is_named_by_its_path():
    def read(request):
        if request.path["font"] != "kq7-serif":
            raise Refusal(404)
        return font

    service, font, shown = Service(), {"name": "fonts/kq7-serif"}, record(name=TEXT)
    service.route("GET /fonts", lambda request: {"fonts": [font]}, answers={200: record(fonts=array(shown))})
    service.route("GET /fonts/{font}", read, path={"font": TEXT}, answers={200: shown, 404: None})
    assert_reached(service)


def test_a_search_by_post():
    service = Shelf("/notes", NOTE)
    service.route("POST /notes/search", service.list, body=record(text=TEXT), answers={200: array(service.shown)})
    assert_reached(service)


MISSING_FIELD = {
    "fastapi": {"detail": [{"type": "missing", "loc": ["body", "shade"], "msg": "Field required"}]},
    "django": {"shade": ["This field is required."]},
    "rails": {"errors": {"shade": ["can't be blank"]}},
    "spring": {"errors": [{"field": "shade", "defaultMessage": "must not be null"}]},
    "aspnet": {
        "title": "One or more validation errors occurred.",
        "errors": {"Shade": ["The Shade field is required."]},
    },
    "nest": {"statusCode": 400, "message": ["shade should not be empty"]},
    "ajv": {"message": "body must have required property 'shade'"},
    "go": {"error": "Key: 'Note.Shade' Error:Field validation for 'Shade' failed on the 'required' tag"},
    "jsonapi": {"errors": [{"source": {"pointer": "/data/attributes/shade"}, "detail": "is required"}]},
}
CONSTRAINTS = {
    "one of": (TEXT, "shade must be one of: teal, ochre", lambda value: value in ("teal", "ochre")),
    "pydantic": (TEXT, "shade: Input should be 'teal' or 'ochre'", lambda value: value in ("teal", "ochre")),
    "longest": (TEXT, "shade: Ensure this field has no more than 4 characters.", lambda value: len(value) <= 4),
    "shortest": (TEXT, "shade is too short (minimum is 30 characters)", lambda value: len(value) >= 30),
    "size": (TEXT, "shade: size must be between 2 and 5", lambda value: 2 <= len(value) <= 5),
    "least": (WHOLE, "shade must be greater than or equal to 500", lambda value: value >= 500),
    "range": (WHOLE, "The field Shade must be between 100 and 110.", lambda value: 100 <= value <= 110),
    "pattern": (TEXT, 'shade must match "^[A-Z]{3}-[0-9]{2}$"', lambda value: value[3:4] == "-" and value.isupper()),
    "email": (TEXT, "shade must be an email", lambda value: "@" in value),
}


def demanding(schema, error, accepts):
    def check(sent):
        if not accepts(sent.get("shade")):
            raise Refusal(400, error)
        return True

    service = Shelf("/notes", schema)
    service.check = check
    return service


@pytest.mark.parametrize("framework", MISSING_FIELD)
def test_an_error_names_a_field_that_the_document_leaves_out(framework):
    service = demanding(NOTE, MISSING_FIELD[framework], bool)
    service.schema = record("text", text=TEXT, shade=TEXT)
    assert_reached(service, max_requests=40)


@pytest.mark.parametrize("wording", CONSTRAINTS)
def test_an_error_states_a_constraint_that_the_document_leaves_out(wording):
    schema, message, accepts = CONSTRAINTS[wording]
    assert_reached(demanding(record("text", "shade", text=TEXT, shade=schema), message, accepts), max_requests=60)


def test_only_a_later_member_of_an_enum_works():
    assert_reached(demanding(record("shade", shade=choice("legacy", "retired", "teal")), "No.", "teal".__eq__))


def test_the_current_user_is_the_owner():
    def own_notes(request):
        if request.path["username"] != f"{request.user}-x":
            raise Refusal(404)
        return []

    service = Service()
    service.require_login()
    service.route("GET /me", lambda request: {"id": 3, "username": f"{request.user}-x"})
    service.route("GET /users/{username}/notes", own_notes)
    assert all(operation.succeeded for operation in service.run().operations)


def test_huge_bounds_and_endless_schemas():
    service = Shelf(
        "/notes", record("text", text=TEXT | {"maxLength": 2**31 - 1}, tags=array(TEXT, maxItems=2**31 - 1))
    )
    node = {"$ref": "#/components/schemas/Node"}
    service.document["components"] = {"schemas": {"Node": record("children", children=array(node), parent=node)}}
    service.route("POST /notes/{id}/outline", lambda request: service.find(request), body=node, **service.on_item)
    report = service.run()
    assert all(operation.succeeded for operation in report.operations)
    assert max(len(request.content) for request in service.log) < 20_000


def test_a_token_that_expires_ends_the_run_without_blaming_the_service():
    service = Apiary(login=True)
    service.before = lambda request: Reply(401, {"message": "Expired."}) if len(service.log) > 90 else None
    report = service.run()
    assert (report.stop_reason, report.exit_status, report.bugs) == ("login_lost", 3, [])
    assert len(service.log) < 150


def test_each_unreached_operation_says_why():
    service = Shelf("/notes", NOTE)
    service.route("POST /crates", lambda request: Reply(402, {"message": "Pay first."}), body=NOTE, answers=REFUSALS)
    service.route("DELETE /crates/{id}", lambda request: Reply(404))
    reasons = {o.operation: o.reason for o in service.run().operations if not o.succeeded}
    assert reasons.keys() == {"POST /crates", "DELETE /crates/{id}"}
    assert "402 Pay first." in reasons["POST /crates"]
    assert "POST /crates" in reasons["DELETE /crates/{id}"]
