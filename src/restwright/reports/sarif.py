"""SARIF 2.1.0: each finding at the line of its operation in the document."""

import json
import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from urllib.request import url2pathname

from restwright.reports import text
from restwright.reports.subject import Subject, tool_version
from restwright.scenario import Finding
from restwright.spec import Operation
from restwright.spec.lines import lines_of

_LEVELS = {"bug": "error", "question": "warning", "enhancement": "note"}


def render(subject: Subject) -> str:
    report, operations = subject.report, subject.api.operations
    names = {name for finding in report.findings for name in (finding.operation, *finding.related_operations)}
    lines = lines_of(subject.api, (operations[name] for name in names & operations.keys()))
    locations = {operation.name: _location(operation, line) for operation, line in lines.items()}
    # GitHub ignores `suppressions`, and closes an alert only once its result is absent.
    findings = [finding for finding in report.findings if finding.status != "known"]
    checks = list(dict.fromkeys(finding.check for finding in findings))
    rules = [_rule(check) for check in checks]
    trouble = text.trouble(report)
    warnings = [*text.unfinished(report), *text.traces(report)]
    left_out = [gap for gap in report.not_checked if gap not in report.unfinished]
    invocation = {
        "executionSuccessful": not trouble,
        "toolExecutionNotifications": [
            *({"level": "error", "message": _message(line)} for line in [trouble] if line),
            *({"level": "warning", "message": _message(line)} for line in warnings),
            *({"level": "note", "message": _message(f"Not checked: {gap}.")} for gap in left_out),
        ],
    }
    run = {
        "tool": {"driver": {"name": "restwright", "version": tool_version(), "rules": rules}},
        "invocations": [invocation],
        "results": [
            _result(subject, finding, locations) | {"ruleIndex": checks.index(finding.check)} for finding in findings
        ],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return json.dumps(log, indent=1) + "\n"


def _rule(check: str) -> dict[str, Any]:
    title = check.replace("-", " ").capitalize()
    advice = (
        "The message lists the requests that show it. `restwright replay REPORT ID` sends them again,"
        " and `restwright known ID` keeps the finding from failing the job."
    )
    return {
        "id": check,
        "shortDescription": {"text": title},
        "fullDescription": {"text": f"A finding of restwright's check {check}."},
        "help": {"text": advice, "markdown": advice},
    }


def _result(subject: Subject, finding: Finding, locations: dict[str, dict[str, Any]]) -> dict[str, Any]:
    related = (locations[name] for name in finding.related_operations if name in locations)
    return {
        "ruleId": finding.check,
        "level": _LEVELS[finding.severity],
        "message": _message(subject.details(finding)),
        "locations": [locations[finding.operation]] if finding.operation in locations else [],
        "relatedLocations": [location | {"id": number} for number, location in enumerate(related)],
        # GitHub tells alerts apart by the line hash alone, so two findings at one line need different ones.
        "partialFingerprints": {"restwrightId/v1": finding.id, "primaryLocationLineHash": f"{finding.id}:1"},
        "properties": {"ground": finding.ground, "source": finding.source},
    }


def _message(plain: str) -> dict[str, str]:
    """In a message, `{0}` is a placeholder and `[text](target)` a link; a service's text must become neither."""
    return {"text": re.sub(r"\{\d+\}", r"{\g<0>}", plain).replace("](", "] (")}


def _location(operation: Operation, line: int) -> dict[str, Any]:
    return {
        "physicalLocation": {"artifactLocation": {"uri": _relative(operation.place[0])}, "region": {"startLine": line}},
        "logicalLocations": [{"name": operation.name}],
    }


def _relative(uri: str) -> str:
    """Code hosts match a location against the checkout, so it is relative, also for a downloaded document."""
    path = urlsplit(uri).path
    if not uri.startswith("file:"):
        return quote(unquote(path).strip("/")) or "openapi"
    with suppress(ValueError):  # on another drive
        return quote(Path(os.path.relpath(url2pathname(path))).as_posix(), errors="surrogateescape")
    return uri
