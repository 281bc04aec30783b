"""The sentences that every form of report shares."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator

from restwright.scenario import Finding, Report, Role

STOPS = {
    "interrupted": "Interrupted.",
    "service_lost": "Stopped: the service could not be reached.",
    "login_lost": "Stopped: the login was lost.",
    "internal_error": "Stopped by a fault of restwright. RESTWRIGHT_DEBUG=1 shows where.",
}
_NOTHING_TESTED = "Nothing was tested: no operation succeeded. Check --url, --base-path and the credentials."
_NOTHING_SELECTED = "Nothing was tested: there is no operation to call. Check the document, --include and --exclude."
_CRITERIA = {"operation": "operations", "parameter": "parameters", "status": "statuses"}
_SHOWN = 8
_BLOCKER = re.compile(r"and (\S+ \S+) did not succeed")


def printable(text: str) -> str:
    """Text from a service or a document must not move the cursor, change colours or break lines."""
    if text.isprintable():
        return text
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def count(number: int, thing: str) -> str:
    return f"{number:,} {thing}{'' if number == 1 else 's'}"


def cut(text: str, width: int) -> str:
    return text if len(text) <= width else f"{text[: width - 1]}…"


def user_name(role: Role, users: list[str]) -> str:
    named = dict(zip(("first", "second"), users, strict=False))
    return named.get(role) or {"anonymous": "nobody", "invalid": "a wrong login"}.get(role, f"the {role} user")


def fails_run(finding: Finding, report: Report) -> bool:
    """Whether a pipeline should show it as a failure. `--fail-on never` changes only the exit status."""
    return finding.status != "known" and finding.severity in ("bug", report.fail_on)


def contrast(finding: Finding) -> str:
    """Expected beside actual."""
    if finding.ground == "crash" and finding.evidence:
        last = finding.evidence[-1]
        said = cut(" ".join(last.response.split()), 200)
        return printable(f"{'the answer' if last.status else 'no answer'}: {said or '(empty)'}")
    checks = [check.expect for step in finding.scenario.steps[-1:] for check in step.checks]
    compared = re.match(r"(?:same\()?\w+\.body\.([\w.]+)(?:,| ==)", checks[0]) if checks else None
    subject = finding.subject or (compared[1] if compared else "")
    expected = "nothing" if finding.expected == "missing" else finding.expected
    return printable(f"{subject}{': ' * bool(subject)}expected {expected}, got {finding.actual}")


def grounds(finding: Finding) -> Iterator[str]:
    """What is wrong, and on whose word."""
    yield printable(finding.summary)
    if finding.quote:
        yield printable(f"The document says: “{finding.quote}”")
    shown = {step.operation for step in finding.scenario.steps}
    if others := [name for name in finding.related_operations if name not in shown]:
        more = f" and {len(others) - 3} more" if len(others) > 3 else ""
        yield printable(f"Also concerns {', '.join(others[:3])}{more}.")


def tally(report: Report) -> str:
    found = Counter(finding.severity for finding in report.findings)
    known = Counter(finding.severity for finding in report.findings if finding.status == "known")
    parts = (
        count(found[severity], severity) + (f" ({known[severity]} known)" if known[severity] else "")
        for severity in ("bug", "question", "enhancement")
    )
    return f"{', '.join(parts)}."


def trouble(report: Report) -> str:
    """Why the run does not vouch for the service; empty if it ran its course."""
    if report.stop_reason in STOPS:
        return STOPS[report.stop_reason]
    if not report.operations:
        return _NOTHING_SELECTED
    return "" if any(result.succeeded for result in report.operations) else _NOTHING_TESTED


def coverage(report: Report) -> dict[str, tuple[int, int]]:
    """Covered and total, for each criterion that the document has items of."""
    return {
        name: (share["covered"], share["total"])
        for name, share in report.coverage.items()
        if isinstance(share, dict) and share.get("total")
    }


def summary_lines(report: Report) -> Iterator[str]:
    if report.stop_reason != "service_lost":
        yield from map(printable, _unreached(report))
    yield from (printable(f"Not checked: {gap}.") for gap in report.not_checked)
    yield from (printable(str(line)) for line in report.model.get("summary", ()))
    if covered := [f"{a} of {b} {_CRITERIA[name]}" for name, (a, b) in coverage(report).items() if name in _CRITERIA]:
        yield f"Coverage of the document: {', '.join(covered)}."
    reached = sum(result.succeeded for result in report.operations)
    created = f" Created {count(report.created, 'resource')}, removed {report.removed:,}." if report.created else ""
    yield (
        f"Reached {reached} of {count(len(report.operations), 'operation')} in {count(report.requests, 'request')}"
        f" and {report.seconds:.1f} s.{created}"
    )
    if report.left:
        kinds = _kinds_left(report)
        listed = ", ".join(f"{number} at {kind}" for kind, number in kinds.most_common(4))
        why = "" if report.stop_reason in STOPS else ", because the API did not remove them"
        yield printable(f"Left behind{why}: {listed}{', and more' * (len(kinds) > 4)}.")
    if problem := trouble(report):
        yield problem


def _unreached(report: Report) -> Iterator[str]:
    by_reason = defaultdict(list)
    for result in report.operations:
        if not result.succeeded:
            by_reason[result.reason].append(result.operation)
    if by_reason:
        yield "Not reached:"
    # A creation that failed comes before what failed for want of its records.
    blocked = Counter(
        name for reason, names in by_reason.items() for name in _BLOCKER.findall(str(reason)) * len(names)
    )
    groups = sorted(
        by_reason.items(),
        key=lambda group: (bool(_BLOCKER.search(str(group[0]))), -sum(1 + blocked[name] for name in group[1])),
    )
    for reason, names in groups[:_SHOWN]:
        listed = ", ".join(names) if len(names) < 3 else f"{names[0]} and {len(names) - 1} more"
        yield f"  {listed}: {cut(str(reason), 160)}"
    if rest := sum(len(names) for _, names in groups[_SHOWN:]):
        yield f"  and {rest} more; the JSON report gives the reason for each."


def _kinds_left(report: Report) -> Counter[str]:
    """Addresses by the path template that they fit, the most specific first."""
    templates = {result.operation.partition(" ")[2] for result in report.operations}
    shapes = [t.split("/") for t in sorted(templates, key=lambda t: (t.count("{"), t))]

    def kind(path: str) -> str:
        parts = path.split("/")
        for shape in shapes:
            if len(shape) == len(parts) and all(a == b or "{" in a for a, b in zip(shape, parts, strict=True)):
                return "/".join(shape)
        return path

    return Counter(map(kind, report.left))
