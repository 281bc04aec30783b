"""Reports for the tests: one from a real run, and findings made to order."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path

from restwright import demo
from restwright.config import Config, Hints
from restwright.engine.document import load_document
from restwright.reports.subject import Subject
from restwright.runner.encoding import encode
from restwright.scenario import Check, Evidence, Finding, OperationResult, Scenario, Step
from restwright.spec import parse_document
from tests.support.cli import run_demo

HOSTILE = (
    "\x1b[2J\x07\x00\r\n\u202e\ud800</pre></title>"
    "<img src=x onerror=alert(1)>]]>&amp;```|[a](//b.test) @all {0} $(id)'\""
)


@cache
def _demo_run():
    with demo.serve(demo.FAULTS) as service:
        return Subject(run_demo(service), load_document(service.document, Config()), Hints())


def demo_subject(**changes):
    subject = _demo_run()
    return replace(subject, report=replace(subject.report, **changes))


def finding_for(operation="POST /a", body=None, media_type="application/json", status=200, **fields):
    """A finding of one step."""
    step = Step("only", operation, body=body, media_type=media_type, checks=[Check("made", "only.refused")])
    request = encode(step, {"path": {}, "query": {}, "headers": {}, "cookies": {}, "body": body})
    url, sent = f"http://127.0.0.1:1{request.path}", request.body.decode()
    evidence = Evidence("only", "first", step.method, url, status, request.headers, sent, fields.pop("response", ""))
    scenario = Scenario("It holds", [step])
    made = Finding("abc123", "made", "bug", "schema", "probe", "new", operation, [], "It is wrong.", scenario)
    return replace(made, evidence=[evidence], **fields)


def hostile_subject():
    """Every text that a document or a service can choose is hostile."""
    path = "/" + HOSTILE.replace("\ud800", "").replace("{0}", "")
    paths = {path: {"post": {}}, f"{path}/{{id}}": {"get": {}}}
    api = parse_document(json.dumps({"openapi": "3.0.3", "info": {"title": HOSTILE}, "paths": paths}))
    texts = dict.fromkeys(("summary", "subject", "expected", "actual", "quote", "response"), HOSTILE)
    findings = [
        finding_for(f"POST {path}", {HOSTILE: HOSTILE}, ground=ground, **texts) for ground in ("schema", "crash")
    ]
    operations = [OperationResult(name, name.startswith("POST"), HOSTILE) for name in api.operations]
    changes = {"title": HOSTILE, "not_checked": [HOSTILE], "left": [HOSTILE], "model": {"summary": [HOSTILE]}}
    return replace(demo_subject(findings=findings, operations=operations, **changes), api=api)


def mixed_subject(**changes):
    """A new bug, a known one, a question and an enhancement."""
    first, second, third, fourth = demo_subject().report.findings[:4]
    findings = [
        first,
        replace(second, status="known"),
        replace(third, severity="question"),
        replace(fourth, severity="enhancement"),
    ]
    return demo_subject(findings=findings, **changes)


SUBJECTS = {
    "demo": demo_subject,
    "mixed": mixed_subject,
    "hostile": hostile_subject,
    "lost": lambda: demo_subject(findings=[], operations=[], passed=[], coverage={}, stop_reason="service_lost"),
}
SCHEMAS = Path(__file__).parent / "schemas"
SAMPLES = Path(__file__).parent / "samples"
