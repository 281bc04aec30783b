"""The Web Fuzzing Commons report. Its test cases are the run's scenarios, and its faults are the bugs."""

import json
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

from restwright.reports import text
from restwright.reports.subject import Subject, tool_version
from restwright.scenario import Finding, Scenario

SCHEMA_VERSION = "0.12.1"
CATEGORIES = {
    "crash": (100, "HTTP_STATUS_500"),
    "delete-ignored": (113, "HTTP_NONWORKING_DELETE"),
    "refused-write-applied": (114, "HTTP_SIDE_EFFECTS_FAILED_MODIFICATION"),
    "replace-keeps": (117, "HTTP_PARTIAL_UPDATE_PUT"),
    "not-idempotent": (118, "HTTP_NON_IDEMPOTENT_PUT"),
    "lost-record": (122, "HTTP_CREATED_RESOURCE_NOT_FOUND"),
    "wrong-location": (120, "HTTP_INVALID_LOCATION"),
    "response-schema": (200, "SCHEMA_INVALID_RESPONSE"),
    "media-type": (200, "SCHEMA_INVALID_RESPONSE"),
    "invalid-input-accepted": (206, "SCHEMA_VALIDATION_BYPASS"),
    "read-only-written": (303, "SECURITY_MASS_ASSIGNMENT"),
    "foreign-write": (306, "SECURITY_INCONSISTENT_WRITE_AUTHORIZATION"),
    "no-credentials-needed": (311, "SECURITY_DECLARED_AUTH_NOT_ENFORCED"),
    "bad-credentials-accepted": (311, "SECURITY_DECLARED_AUTH_NOT_ENFORCED"),
}
OTHER_5XX = (121, "HTTP_OTHER_STATUS_5XX")
_OWN = (900, "RESTWRIGHT_LOGIC_FAULT")  # the standard leaves 900 to 999 to tools


def render(subject: Subject) -> str:
    report = subject.report
    tests = {f"finding-{finding.id}": finding.scenario for finding in report.findings}
    tests |= {f"passed-{number}": scenario for number, scenario in enumerate(report.passed, 1)}
    faults = [
        {"operationId": _endpoint(f.operation), "testCaseId": f"finding-{f.id}", "faultCategories": [_category(f)]}
        for f in report.bugs
    ]
    rest = {
        "outputHttpCalls": sum(len(scenario.steps) for scenario in tests.values()),
        "evaluatedHttpCalls": report.requests,
        "endpointIds": [_endpoint(result.operation) for result in report.operations],
        "coveredHttpStatus": [entry for name, scenario in tests.items() for entry in _statuses(name, scenario)],
    }
    criteria = [{"name": name, "covered": a, "total": b} for name, (a, b) in text.coverage(report).items()]
    result = {
        "schemaVersion": SCHEMA_VERSION,
        "toolName": "restwright",
        "toolVersion": tool_version(),
        "creationTime": report.started,
        "executionTimeInSeconds": round(report.seconds),
        "faults": {"totalNumber": len(faults), "foundFaults": faults},
        "problemDetails": {"rest": rest},
        "totalTests": len(tests),
        "testFilePaths": [],
        "testCases": [{"id": name, "name": scenario.title} for name, scenario in tests.items()],
        "extra": [{"toolName": "restwright", "criteria": criteria}],
        "warnings": [
            *({"message": line, "category": "RUN"} for line in [text.trouble(report), *text.traces(report)] if line),
            *({"message": gap, "category": "SCHEMA"} for gap in report.gaps),
            *({"message": warning, "category": "SCHEMA"} for warning in subject.api.warnings),
        ],
    }
    return json.dumps(result, indent=1) + "\n"


def _endpoint(operation: str) -> str:
    return operation.replace(" ", ":", 1)


def _category(finding: Finding) -> dict[str, Any]:
    code, name = CATEGORIES.get(finding.check, _OWN)
    if finding.check == "crash" and finding.evidence and (status := finding.evidence[-1].status) != 500:
        code, name = OTHER_5XX if status > 501 else _OWN
    return {"id": name, "code": code, "context": f"{finding.check} {finding.operation} {finding.subject}".strip()}


def _statuses(test: str, scenario: Scenario) -> Iterator[dict[str, Any]]:
    seen: dict[str, set[int]] = defaultdict(set)
    for step in scenario.steps:
        seen[step.operation] |= {step.status} if step.status and step.status < 600 else set()
    for operation, statuses in seen.items():
        yield {"endpointId": _endpoint(operation), "testCaseId": test, "httpStatus": sorted(statuses)}
