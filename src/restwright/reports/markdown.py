"""A summary for a pull request or a job's page."""

import re
import shlex

from restwright.reports import text
from restwright.reports.subject import Subject
from restwright.scenario import Finding

MAX_LENGTH = 60_000  # a comment on GitHub holds 65,536 characters
_ROWS = 50


def render(subject: Subject) -> str:
    report = subject.report
    new = [finding for finding in report.findings if finding.status != "known"]
    head = [f"## restwright: {text.tally(report).removesuffix('.')}"]
    head.append(f"{_escaped(text.cut(report.title, 100))} at {_code(report.url)}, seed {report.seed}.")
    if trouble := text.trouble(report):
        head.append(f"**{trouble}**")
    head += [f"**{_escaped(line)}**" for line in text.traces(report)]
    if new:
        rows = ["| Severity | Operation | Finding | Id |", "|---|---|---|---|", *map(_row, new[:_ROWS])]
        head += ["\n".join(rows), *[f"The JSON report has {len(new) - _ROWS} more."] * (len(new) > _ROWS)]
    if any(finding.source == "baseline" for finding in new):
        command = shlex.join(["restwright", "diff", report.document, "--url", "URL", "--accept", "ID"])
        head.append(f"If a change is meant, run {_code(command)} against this version, and commit the baseline.")
    tail = _fenced("\n".join(text.summary_lines(report))[:8000])
    space, details = MAX_LENGTH - sum(len(part) + 2 for part in [*head, tail]), []
    for finding in new[:_ROWS]:
        if finding.severity != "enhancement" and len(block := _details(subject, finding)) + 2 < space:
            details.append(block)
            space -= len(block) + 2
    return "\n\n".join([*head, *details, tail]) + "\n"


def _row(finding: Finding) -> str:
    severity = "**bug**" if finding.severity == "bug" else finding.severity
    operation = _code(text.cut(finding.operation, 150)).replace("|", "\\|")
    said = _escaped(text.cut(finding.summary, 250))
    if finding.source == "baseline":
        said += f"<br>{_escaped(text.cut(text.contrast(finding), 200))}"
    return f"| {severity} | {operation} | {said} | {_code(finding.id)} |"


def _details(subject: Subject, finding: Finding) -> str:
    title = re.sub(r"[^\w -]", "", f"{finding.id} {finding.check}")
    body = _fenced(f"{text.printable(finding.operation)}\n{subject.details(finding)}")
    return f"<details><summary>{title}</summary>\n\n{body}\n\n</details>"


def _escaped(plain: str) -> str:
    """No markup, and no mention, issue reference or link either: a word joiner hides those from the code host."""
    escaped = re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", text.printable(plain))
    return re.sub(r"[@#]|:(?=//)|(?<=www)\.", r"\g<0>&#8288;", escaped)


def _ticks(plain: str, least: int) -> str:
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", plain))])


def _code(plain: str) -> str:
    ticks, pad = _ticks(plain, 1), " " * ("`" in plain)
    return f"{ticks}{pad}{text.printable(plain)}{pad}{ticks}"


def _fenced(lines: str) -> str:
    fence = _ticks(lines, 3)
    return f"{fence}text\n{lines}\n{fence}"
