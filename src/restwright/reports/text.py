"""Findings and the summary as lines of text."""

import re
import shlex
from collections import Counter
from collections.abc import Iterator

from restwright.scenario import Evidence, Finding, Report, Role, Step, is_ref
from restwright.scenario.evaluation import show
from restwright.spec.model import VARIABLE

_STOPS = {
    "interrupted": "Interrupted.",
    "service_lost": "Stopped: the service could not be reached.",
    "login_lost": "Stopped: the login was lost.",
    "internal_error": "Stopped by a fault of restwright. RESTWRIGHT_DEBUG=1 shows where.",
}
_SHOWN = 10


def printable(text: str) -> str:
    """Text from a service or a document must not move the cursor, change colours or break lines."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def user_name(role: Role, users: list[str]) -> str:
    named = dict(zip(("first", "second"), users, strict=False))
    return named.get(role) or {"anonymous": "nobody", "invalid": "a wrong login"}.get(role, f"the {role} user")


def request_line(step: Step, evidence: Evidence) -> str:
    """The path with the names of the steps that its ids came from, then the query and the body as sent."""

    def variable(match: re.Match[str]) -> str:
        value = step.path.get(match[1], "")
        source = re.search(r"(\w+)\.(?:body|request|headers)", value["$"]) if is_ref(value) else None
        return f"{{{source[1]}}}" if source else match[0] if is_ref(value) else str(value)

    query, body = evidence.url.partition("?")[2], evidence.request_body or ""
    return VARIABLE.sub(variable, step.template) + (f"?{query}" if query else "") + (f"  {body}" if body else "")


def step_lines(finding: Finding, users: list[str], width: int = 110) -> Iterator[str]:
    pairs = list(zip(finding.scenario.steps, finding.evidence, strict=False))
    requests = [printable(request_line(step, evidence)) for step, evidence in pairs]
    room = min(max(map(len, requests), default=0), max(width - 36, 40))
    for index, ((step, evidence), request) in enumerate(zip(pairs, requests, strict=True), 1):
        fitted = request if len(request) <= room else f"{request[: room - 1]}…"
        notes = [f"as {user_name(step.user, users)}"] * (step.user != "first") + [f"→ {step.name}"] * bool(step.creates)
        answer = f"{evidence.status or '---'}  {printable(' '.join(notes))}"
        yield f"{index:<2} {step.method:<6} {fitted:<{room}}  {answer}".rstrip()


def contrast(finding: Finding) -> str:
    if finding.ground == "crash" and finding.evidence:
        return printable(f"it said: {show(finding.evidence[-1].response, 160)}")
    return printable(
        f"{finding.subject + ': ' if finding.subject else ''}expected {finding.expected}, got {finding.actual}"
    )


def curl(evidence: Evidence, users: list[str]) -> str:
    """The request as it was sent. The user's credentials are left to the variable CURL_AUTH or CURL_AUTH_2."""
    parts = ["curl", "-sS", "--globoff", "--path-as-is", "-X", evidence.method, evidence.url]
    for name, value in evidence.request_headers.items():
        parts += ["-H", f"{name}: {value}"]
    if evidence.request_body is not None:
        parts += ["--data-raw", evidence.request_body]
    variable = {"first": "CURL_AUTH", "second": "CURL_AUTH_2"}.get(evidence.user) if users else None
    return " ".join(map(_shell_word, parts)) + (f' -H "${variable}"' if variable else "")


def _shell_word(text: str) -> str:
    if text.isprintable():
        return shlex.quote(text)
    return (
        "$'"
        + "".join(chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}" for b in text.encode(errors="replace"))
        + "'"
    )


def tally(report: Report) -> str:
    found = Counter(finding.severity for finding in report.findings)
    known = sum(finding.status == "known" for finding in report.findings)
    parts = [
        count(found["bug"], "bug"),
        count(found["question"], "question"),
        count(found["enhancement"], "enhancement"),
    ]
    return ", ".join(parts) + (f" ({known} known)." if known else ".")


def summary_lines(report: Report) -> Iterator[str]:
    missed = [result for result in report.operations if not result.succeeded]
    if missed and report.stop_reason != "service_lost":
        yield "Not reached:"
        yield from (printable(f"  {result.operation}: {result.reason}")[:200] for result in missed[:_SHOWN])
        if len(missed) > _SHOWN:
            yield f"  and {len(missed) - _SHOWN} more; the JSON report gives the reason for each."
    yield from (printable(f"Not checked: {gap}.") for gap in report.not_checked)
    if report.stop_reason in _STOPS:
        yield _STOPS[report.stop_reason]
    reached = len(report.operations) - len(missed)
    yield (
        f"Reached {reached} of {count(len(report.operations), 'operation')} in {count(report.requests, 'request')}"
        f" and {report.seconds:.1f} s. Created {count(report.created, 'resource')}, removed {report.removed:,}."
    )
    if report.left:
        kinds = Counter(
            re.sub(r"/[^/]*\d[^/]*|/[^/]+$", "/…", path) if path.count("/") > 1 else path for path in report.left
        )
        listed = ", ".join(f"{number} at {kind}" for kind, number in kinds.most_common(4))
        yield printable(
            f"Left behind, because the API would not remove them: {listed}{', and more' * (len(kinds) > 4)}."
        )
    if not reached:
        yield "Nothing was tested: no operation succeeded. Check --url, --base-path and the credentials."
