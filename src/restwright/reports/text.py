"""The sentences that every form of report shares."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from restwright.scenario import Finding, Report, Role

STOPS = {
    "interrupted": "Interrupted.",
    "service_lost": "Stopped: the service could not be reached.",
    "login_lost": "Stopped: the login was lost.",
    "reset_failed": "Stopped: the reset command failed.",
    "hook_failed": "Stopped: a hook failed.",
    "internal_error": "restwright itself failed, so the run is incomplete. RESTWRIGHT_DEBUG=1 shows where.",
}
_NOTHING_TESTED = "Nothing was tested: no operation succeeded. Check --url, --base-path and the credentials."
_NOTHING_SELECTED = "Nothing was tested: there is no operation to call. Check the document, --include and --exclude."
_CRITERIA = {"operation": "operations", "parameter": "parameters", "status": "statuses"}
_SHOWN = 8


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
    return (
        named.get(role)
        or {"anonymous": "nobody", "invalid": "a wrong login"}.get(role)
        or (role if role in users else f"the {role} user")
    )


def fails_run(finding: Finding, report: Report) -> bool:
    """Whether a pipeline should show it as a failure. `--fail-on never` changes only the exit status."""
    return finding.status != "known" and finding.severity in ("bug", report.fail_on)


def contrast(finding: Finding) -> str:
    """Expected beside actual."""
    if finding.source == "baseline":
        return printable(f"{finding.subject or 'status'}: was {finding.expected}, is now {finding.actual}")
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
    if report.compared:
        return _tally_of_changes(report)
    found = Counter(finding.severity for finding in report.findings)
    known = Counter(finding.severity for finding in report.findings if finding.status == "known")
    parts = (
        count(found[severity], severity) + (f" ({known[severity]} known)" if known[severity] else "")
        for severity in ("bug", "question", "enhancement")
    )
    return f"{', '.join(parts)}."


def _tally_of_changes(report: Report) -> str:
    new = [finding for finding in report.findings if finding.status != "known"]
    failing = sum(finding.severity == "bug" for finding in new)
    parts = [count(failing, "changed behaviour")]
    if len(new) > failing:
        parts.append(count(len(new) - failing, "harmless change"))
    if len(report.findings) > len(new):
        parts.append(f"{len(report.findings) - len(new)} known or accepted")
    return f"{', '.join(parts)}."


def trouble(report: Report) -> str:
    """Why the run does not vouch for the service; empty if it ran its course."""
    if report.stop_reason in STOPS:
        return STOPS[report.stop_reason]
    if not report.operations:
        return _NOTHING_SELECTED
    if not report.reached:
        return _NOTHING_TESTED
    return printable(f"Required, but not met: {'; '.join(report.unmet)}.") if report.unmet else ""


def unfinished(report: Report) -> Iterator[str]:
    return (printable(f"Did not finish: {check}.") for check in report.unfinished)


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
    yield from map(printable, report.warnings)
    yield from map(printable, _document_gaps(report))
    yield from (printable(f"Not checked: {gap}.") for gap in report.not_checked)
    yield from (printable(str(line)) for line in report.model.get("summary", ()))
    if covered := [f"{a} of {b} {_CRITERIA[name]}" for name, (a, b) in coverage(report).items() if name in _CRITERIA]:
        yield f"Coverage of the document: {', '.join(covered)}."
    if report.compared:
        steps = count(report.compared.get("steps", 0), "step")
        yield f"Compared {report.compared.get('compared', 0):,} of the baseline's {steps}."
    if report.stale_known:
        stale = some(report.stale_known, 6)
        yield printable(f"Known, but no longer found: {stale}. `restwright known --prune` removes these entries.")
    created = f" Created {count(report.created, 'resource')}, removed {report.removed:,}." if report.created else ""
    reached = f"{report.reached} of {count(len(report.operations), 'operation')}"
    yield f"Reached {reached} in {count(report.requests, 'request')} and {report.seconds:.1f} s.{created}"
    yield from traces(report)
    if problem := trouble(report):
        yield problem


def traces(report: Report) -> Iterator[str]:
    """How the service's data differs after the run."""
    if report.left:
        kinds = _kinds_left(report)
        listed = ", ".join(f"{number} at {kind}" for kind, number in kinds.most_common(4))
        why = "" if report.stop_reason in STOPS else ", because the API did not remove them"
        yield printable(f"Left behind{why}: {listed}{', and more' * (len(kinds) > 4)}.")
    if report.disturbed:
        yield printable(f"Existing records that differ after the run: {some(report.disturbed, 6)}.")


def some(names: Sequence[str], most: int) -> str:
    """The first few, and how many follow."""
    listed = ", ".join(names[:most])
    return f"{listed} and {len(names) - most} more" if len(names) > most else listed


def _document_gaps(report: Report) -> Iterator[str]:
    if report.gaps:
        yield "The document does not say:"
    for gap in report.gaps[:_SHOWN]:
        yield f"  {cut(gap, 200)}"
    if len(report.gaps) > _SHOWN:
        yield f"  and {len(report.gaps) - _SHOWN} more; the JSON report lists them under `gaps`."


@dataclass
class Obstacle:
    """Operations that were not reached for one reason, and those that could not be tried without them."""

    reason: str
    operations: list[str] = field(default_factory=list)
    blocked: list[str] = field(default_factory=list)
    hints: list[str] = field(default_factory=list)


def obstacles(report: Report) -> list[Obstacle]:
    """The unreached operations by root cause. What keeps the most out of reach comes first."""
    unreached = {result.operation: result for result in report.operations if not result.succeeded}
    roots = {name: result for name, result in unreached.items() if result.blocked_by not in unreached}
    by_reason: dict[str, Obstacle] = {}
    for name, result in unreached.items():
        root = roots.get(result.blocked_by or name, result)
        obstacle = by_reason.setdefault(str(root.reason), Obstacle(str(root.reason)))
        if root is result:
            obstacle.operations.append(name)
        else:
            obstacle.blocked.append(name)
        if result.hint and result.hint not in obstacle.hints:
            obstacle.hints.append(result.hint)
    return sorted(by_reason.values(), key=lambda obstacle: -len(obstacle.operations) - len(obstacle.blocked))


def _unreached(report: Report) -> Iterator[str]:
    found = obstacles(report)
    if found:
        yield "Not reached:"
    for obstacle in found[:_SHOWN]:
        names = obstacle.operations
        yield f"  {some(names, 2 if len(names) == 2 else 1)}: {cut(obstacle.reason, 160)}"
        if obstacle.blocked:
            yield f"    This blocks {some(obstacle.blocked, 3)}."
        if obstacle.hints:
            yield "    To help, fill this in and add it to restwright.toml:"
            yield from (f"      {line}" for line in obstacle.hints[0].splitlines())
    rest = sum(len(obstacle.operations) + len(obstacle.blocked) for obstacle in found[_SHOWN:])
    if rest:
        yield f"  and {rest} more; the JSON report gives the reason for each."
    if found and report.facts:
        yield "  `restwright facts` lists what was learned about the service, and `--facts FILE` lets you correct it."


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
