import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright.coverage import CRITERIA, Coverage
from restwright.scenario import Exchange
from restwright.spec import parse_document

DOCUMENT = """
openapi: 3.0.3
info: {title: Pets, version: "1"}
servers: [{url: /v1}]
paths:
  /pets:
    get:
      parameters:
        - {name: kind, in: query, explode: false, schema: {type: array, items: {enum: [cat, dog, eel]}}}
        - {name: where, in: query, style: deepObject, schema: {type: object}}
        - {name: X-Trace, in: header, schema: {type: string}}
        - {name: theme, in: cookie, schema: {type: string}}
      responses:
        "200": {description: ok, content: {application/json: {}, text/csv: {}, "*/*": {}}}
        4XX: {description: refused}
        default: {description: other}
    post:
      requestBody:
        content:
          application/json: &pet {schema: {$ref: "#/components/schemas/Pet"}}
          application/x-www-form-urlencoded: *pet
          multipart/form-data: *pet
          application/xml: *pet
          image/*: {}
      responses: {"201": {description: ok}, "400": {description: bad}, "409": {description: taken}}
  /pets/{id}:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: &plain {responses: {"200": {description: ok}}}
    delete: *plain
  /pets/mine: {get: *plain}
  /pets/{id}.csv:
    parameters: [{name: id, in: path, required: true, schema: {type: string}}]
    get: *plain
components:
  schemas:
    Pet:
      type: object
      properties:
        id: {type: integer, readOnly: true}
        size: {enum: [small, large]}
        toys: {type: array, items: {properties: {name: {type: string}}}}
"""


def measured(*exchanges):
    api = parse_document(DOCUMENT)
    coverage = Coverage(api.operations.values(), api.base_path)
    for exchange in exchanges:
        coverage.add(exchange)
    return coverage


def call(method, path, status=200, headers=None, body=None, answer=""):
    return Exchange(
        "", method, f"http://pets.test{path}", "first", headers or {}, body, status, {"content-type": answer}
    )


def labels(coverage, criterion):
    return {item.label or item.owner for item in coverage.covered if item.criterion == criterion}


def test_totals_leave_out_wildcards_ranges_defaults_and_read_only_fields():
    totals = {criterion: counts["total"] for criterion, counts in measured().counts().items()}
    assert totals == dict(zip(CRITERIA, (4, 6, 6, 7, 4, 2, 8, 7, 3, 5), strict=True))


@pytest.mark.parametrize(
    ("method", "path", "operation"),
    [
        ("GET", "/v1/pets/", "GET /pets"),
        ("GET", "/v1/pets/mine", "GET /pets/mine"),
        ("DELETE", "/v1/pets/mine", "DELETE /pets/{id}"),
        ("GET", "/v1/pets/a%2Fb?x=1", "GET /pets/{id}"),
        ("GET", "/v1/pets/7.csv", "GET /pets/{id}.csv"),
        ("GET", "/pets", None),
        ("GET", "/v1pets", None),
        ("PUT", "/v1/pets/7", None),
        ("GET", "/v1/pets/7/toys", None),
    ],
)
def test_a_request_counts_for_the_most_specific_operation(method, path, operation):
    coverage = measured(call(method, path))
    assert labels(coverage, "operation") == ({operation} if operation else set())
    assert coverage.unmatched == ({} if operation else {f"{method} {path}": 1})


def test_parameters_count_in_every_location():
    headers = {"x-trace": "1", "Cookie": "a=1; theme=dark"}
    coverage = measured(call("GET", "/v1/pets?kind=cat,eel&where[age]=3&other=1", headers=headers))
    assert labels(coverage, "parameter") == {"query kind", "query where", "header X-Trace", "cookie theme"}
    assert coverage.to_json()["missing"]["GET /pets"]["enum_value"] == ["query kind=dog"]
    assert labels(measured(call("GET", "/v1/pets?theme=dark")), "parameter") == set()


def test_an_undocumented_status_counts_only_for_a_documented_class():
    coverage = measured(call("POST", "/v1/pets", 422), call("GET", "/v1/pets", 404, answer="Text/CSV; charset=utf-8"))
    assert labels(coverage, "status") == set()
    assert labels(coverage, "status_class") == {"4XX"}
    assert coverage.counts()["status_class"]["covered"] == 1
    assert labels(coverage, "response_type") == {"text/csv"}


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/json; charset=utf-8", b'{"size": "large", "id": 1, "other": {"toys": 1}}'),
        ("application/x-www-form-urlencoded", b"size=large"),
        (
            "multipart/form-data; boundary=b",
            b'--b\r\nContent-Disposition: form-data; name="size"\r\n\r\nlarge\r\n--b--',
        ),
        ("application/xml", b"<pet><size>large</size></pet>"),
    ],
)
def test_body_fields_count_in_every_encoding(kind, body):
    coverage = measured(call("POST", "/v1/pets", 201, {"Content-Type": kind}, body))
    assert labels(coverage, "request_type") == {kind.partition(";")[0]}
    assert labels(coverage, "body_field") == {"size"}
    assert labels(coverage, "enum_value") == {"body size=large"}


def test_fields_count_inside_lists():
    sent = call("POST", "/v1/pets", 201, {"Content-Type": "application/json"}, b'{"toys": [{}, {"name": "ball"}]}')
    assert labels(measured(sent), "body_field") == {"toys", "toys.name"}


STYLED = """
openapi: 3.0.3
info: {title: Forms, version: "1"}
paths:
  /pets:
    post:
      parameters:
        - {name: moods, in: query, explode: false, schema: &moods {type: array, items: {enum: [at ease, sad]}}}
      requestBody:
        content:
          multipart/form-data: &form
            schema: {properties: {moods: *moods, owner: {type: object, properties: {name: {type: string}}}}}
          application/x-www-form-urlencoded: *form
      responses: {"201": {description: ok}}
"""
PART = '--b\r\nContent-Disposition: form-data; name="{}"\r\n\r\n{}\r\n'


@pytest.mark.parametrize(
    ("kind", "body"),
    [
        ("application/x-www-form-urlencoded", "moods=at%20ease,sad&owner%5Bname%5D=Bo"),
        ("application/x-www-form-urlencoded", "moods[]=at+ease&moods[1]=sad&owner[name]=Bo"),
        (
            "multipart/form-data; boundary=b",
            PART.format("moods", "at ease") + PART.format("moods", "sad") + PART.format("owner", '{"name": "Bo"}'),
        ),
    ],
)
def test_lists_and_objects_count_in_every_style_of_form(kind, body):
    coverage = Coverage(parse_document(STYLED).operations.values())
    coverage.add(call("POST", "/pets?moods=at%20ease,sad", 201, {"Content-Type": kind}, body.encode()))
    assert labels(coverage, "body_field") == {"moods", "owner", "owner.name"}
    assert coverage.counts()["enum_value"] == {"covered": 4, "total": 4}


def test_a_request_without_an_answer_covers_nothing():
    assert not measured(call("GET", "/v1/pets", 0)).covered


def test_the_list_of_unmatched_requests_is_bounded():
    unmatched = measured(*(call("GET", f"/other/{number}") for number in range(300))).unmatched
    assert (len(unmatched), unmatched.total()) == (101, 300)


@given(st.text(), st.binary(), st.sampled_from(["application/json", "multipart/form-data", "application/xml", ""]))
def test_no_request_covers_more_than_is_documented(tail, body, kind):
    result = measured(call("POST", f"/v1/pets{tail}", 201, {"content-type": kind, "cookie": tail}, body)).to_json()
    assert all(result[criterion]["covered"] <= result[criterion]["total"] for criterion in CRITERIA)
    assert json.loads(json.dumps(result)) == result
