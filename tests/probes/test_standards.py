"""What OpenAPI and HTTP allow, and a hasty reading of them would report."""

from urllib.parse import parse_qs

import pytest

from tests.probes.test_silence import NOTE, assert_silent
from tests.services import Reply, Service
from tests.services.schemas import TEXT, WHOLE, array, record
from tests.services.shelf import Shelf

FORM = "application/x-www-form-urlencoded"


def checks(answer, responses, dialect="3.1.0", **schemas):
    service = Service()
    service.route("GET /thing", lambda request: answer)
    service.document |= {"openapi": dialect, "components": {"schemas": schemas}}
    service.document["paths"]["/thing"]["get"]["responses"] = responses
    return [finding.check for finding in service.run().findings]


def giving(schema, kind="application/json"):
    return {"content": {kind: {"schema": schema}}}


def test_default_beside_a_listed_success_describes_errors():
    error = giving(record("code"))
    assert checks(Reply(201, {"id": 1}), {"200": {}, "default": error}) == ["undocumented-status"]
    assert checks(Reply(201, {"id": 1}), {"default": error}) == ["response-schema"]


@pytest.mark.parametrize(("answer", "found"), [({"id": 1}, []), ({}, ["response-schema"])])
def test_the_most_specific_media_type_applies(answer, found):
    content = giving(TEXT, "*/*")["content"] | giving(record("id"))["content"]
    assert checks(answer, {"200": {"content": content}}) == found


@pytest.mark.parametrize(("dialect", "found"), [("3.0.3", []), ("3.1.0", ["response-schema"])])
def test_keywords_beside_a_reference_apply_from_3_1_on(dialect, found):
    schema = record(size={"$ref": "#/components/schemas/Size", "type": "object"})
    assert checks({"size": "small"}, {"200": giving(schema)}, dialect, Size=TEXT) == found


@pytest.mark.parametrize(("answer", "found"), [({"name": "a"}, []), ({}, ["response-schema"])])
def test_one_branch_requires_what_another_makes_write_only(answer, found):
    schema = {"allOf": [{"$ref": "#/components/schemas/Base"}, {"required": ["name", "pin"]}]}
    assert checks(answer, {"200": giving(schema)}, Base=record(name=TEXT, pin=TEXT | {"writeOnly": True})) == found


@pytest.mark.parametrize(("documents_404", "severity"), [(True, "bug"), (False, "question")])
def test_a_put_may_create(documents_404, severity):
    def upsert(request):
        row = service.sent(request) | {"id": int(request.path["id"])}
        service.rows[request.path["id"]] = row
        return row

    service, answers = Shelf("/notes", NOTE), {200: None} | ({404: None} if documents_404 else {})
    service.route("PUT /notes/{id}", upsert, body=NOTE, path={"id": WHOLE}, answers=answers)
    assert [f.severity for f in service.run().findings if f.check == "deleted-comes-back"] == [severity]


def test_a_list_in_a_form_is_written_as_its_encoding_says():
    class Joined(Shelf):
        def parse(self, request):
            form = {name: values[-1] for name, values in parse_qs(request.content.decode(), True).items()}
            return form | ({"tags": list(filter(None, form["tags"].split(",")))} if "tags" in form else {})

    service = Joined("/notes", record("text", text=TEXT, tags=array(TEXT)), media=[FORM])
    for path, method in (("/notes", "post"), ("/notes/{id}", "patch")):
        service.document["paths"][path][method]["requestBody"]["content"][FORM]["encoding"] = {
            "tags": {"explode": False}
        }
    assert_silent(service)
    assert any(b"," in request.content for request in service.writes)
