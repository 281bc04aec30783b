"""Which answers an exported suite checks against the document's schemas."""

from dataclasses import replace

import pytest

from restwright.errors import RestwrightError
from restwright.scenario import OperationResult, Report, Scenario, Step
from restwright.spec import parse_document
from restwright.suites import Schemas
from tests.suites.samples import thing
from tests.suites.tools import finding

API = parse_document(r"""
openapi: 3.0.3
info: {title: Things, version: "1"}
paths:
  /things:
    get:
      parameters: [{name: fields, in: query, schema: {type: string}}]
      responses:
        "200": {description: ok, content: {application/json: {schema: {type: array, items: &thing {$ref: "#/T"}}}}}
    post:
      responses: {"201": {description: ok, content: {application/json: {schema: *thing}}}}
T:
  type: object
  properties:
    name: {type: string, pattern: '^\p{Lu}'}
    pattern: {type: string, pattern: '^a'}
""")
LIST = Step("listing", "GET /things", status=200)


def schemas(*tests, findings=(), operation="GET /things"):
    passed = [Scenario("It works", list(steps)) for steps in tests]
    return Schemas.of(API, Report(1, 1, "done", [], [OperationResult(operation, True)], list(findings), passed=passed))


def test_a_list_is_checked_with_a_record_in_it_and_without_idle_reads():
    found = schemas([LIST], [replace(LIST, name="before"), thing("made", "1"), LIST])
    assert [step.name for step in found.scenarios["GET /things 200"].steps] == ["made", "listing"]
    assert [step.name for step in found.scenarios["POST /things 201"].steps] == ["made"]


@pytest.mark.parametrize("change", [{"query": {"fields": "id"}}, {"headers": {"Accept": "text/csv"}}, {"status": 400}])
def test_an_answer_that_may_have_another_form_is_not_checked(change):
    assert schemas([replace(LIST, **change)]).scenarios == {}


def test_an_operation_that_broke_its_schema_in_the_run_is_not_checked():
    broken = replace(finding(Scenario("It", [thing("made", "1")])), check="undocumented-value")
    assert list(schemas([thing("made", "1"), LIST], findings=[broken]).scenarios) == ["GET /things 200"]


def test_a_pattern_that_python_cannot_compile_is_left_out():
    [shared] = schemas([thing("made", "1"), LIST]).to_json()["$defs"].values()
    assert shared["properties"] == {"name": {"type": "string"}, "pattern": {"type": "string", "pattern": "^a"}}


def test_another_document_is_refused():
    with pytest.raises(RestwrightError, match="none of the report's operations"):
        schemas([LIST], operation="GET /pets")
