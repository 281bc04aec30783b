"""Tests that answers fit the document's schemas: one for each operation that kept to its schema in the run."""

from dataclasses import dataclass, field, replace
from typing import Any

from restwright.errors import RestwrightError
from restwright.scenario import Report, Scenario, Step
from restwright.spec import Api, Operation, Schema
from restwright.spec.model import SAFE_METHODS
from restwright.suites.patterns import portable_schema

TITLE = "{} answers as its schema says"
_DEVIATIONS = ("response-schema", "undocumented-value", "media-type", "undocumented-media-type")


@dataclass
class Schemas:
    """Both are keyed by the name of a response, such as `GET /pets 200`."""

    scenarios: dict[str, Scenario] = field(default_factory=dict)  # the last step of each gets that response
    responses: dict[str, Any] = field(default_factory=dict)

    @staticmethod
    def of(api: Api, report: Report) -> "Schemas":
        if api.operations.keys().isdisjoint(result.operation for result in report.operations):
            raise RestwrightError(f"{api.source} has none of the report's operations.", "Give the document of its run.")
        findings = [finding for finding in report.findings if finding.check in _DEVIATIONS]
        deviating = {name for finding in findings for name in (finding.operation, *finding.related_operations)}
        ways: dict[str, list[Scenario]] = {}
        schemas = Schemas()
        for scenario in report.passed:
            for index, step in enumerate(scenario.steps):
                operation = api.operations.get(step.operation)
                if operation and step.operation not in deviating and (schema := _promised(operation, step)):
                    name = f"{step.operation} {step.status}"
                    ways.setdefault(name, []).append(_leading_to(scenario.steps[: index + 1]))
                    schemas.responses[name] = schemas.responses.get(name) or portable_schema(schema.standalone())
        schemas.scenarios = {name: min(scenarios, key=_rank) for name, scenarios in ways.items()}
        return schemas

    def to_json(self) -> dict[str, Any]:
        """Definitions are shared, since most responses need the same few."""
        shared = {name: node for schema in self.responses.values() for name, node in schema.get("$defs", {}).items()}
        own = {name: {k: v for k, v in schema.items() if k != "$defs"} for name, schema in self.responses.items()}
        return {"responses": dict(sorted(own.items())), "$defs": dict(sorted(shared.items()))}


def _promised(operation: Operation, step: Step) -> Schema | None:
    """The schema of a successful answer, unless the request may have asked for another form or for fewer fields."""
    if not 200 <= (step.status or 0) < 300 or step.status == 204 or step.method == "HEAD":
        return None
    shaping = {p.name for p in operation.parameters if not p.required and p.schema.type not in ("integer", "number")}
    if not shaping.isdisjoint(step.query) or "accept" in map(str.lower, step.headers):
        return None
    response = operation.responses.get(str(step.status)) or operation.responses.get("2XX")
    return response.json if response and response.json and response.json.type in ("object", "array") else None


def _leading_to(steps: list[Step]) -> Scenario:
    """Every write before the last step stays, since it may have set a state that no value refers to."""
    *before, last = (replace(step, checks=[]) for step in steps)
    writes = {step.name for step in before if step.method not in SAFE_METHODS}
    return Scenario(TITLE.format(last.operation), [*before, replace(last, pages=None)]).needed_for({last.name, *writes})


def _rank(scenario: Scenario) -> tuple[bool, int]:
    """The shortest comes first, but an empty list would fit any schema."""
    steps = scenario.steps
    return not any(step.creates and step.template == steps[-1].template for step in steps), len(steps)
