"""One HTML page that needs nothing else: no script, and no request to anywhere."""

from collections import defaultdict
from collections.abc import Iterator
from importlib.resources import files

from restwright.discovery import Graph
from restwright.reports import text
from restwright.reports.curl import curl_commands
from restwright.reports.diagram import Node, diagram
from restwright.reports.markup import Content, Markup, tag
from restwright.reports.steps import step_lines
from restwright.reports.subject import Subject, tool_version
from restwright.scenario import Finding, OperationResult, Report

_HEAD = Markup(
    '<meta charset="utf-8"><meta name="viewport" content="width=device-width, initial-scale=1">'
    """<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">"""
)


def render(subject: Subject) -> str:
    report = subject.report
    style = Markup(files(__package__).joinpath("page.css").read_text("utf-8"))
    sections = {
        "Findings": [_finding(finding, report) for finding in report.findings] or [tag("p", "None.")],
        "Data": list(_data(report)),
        "Gaps in the document": [_list(report.gaps)] if report.gaps else [],
        "Coverage": list(_coverage(report)),
        "Operation graph": list(_graph(subject)),
        "Operations": list(_operations(report)),
    }
    anchors = {title: title.lower().replace(" ", "-") for title, content in sections.items() if content}
    facts = f"{report.url} · started {report.started} · seed {report.seed} · writes {report.writes}"
    header = tag(
        "header",
        tag("h1", report.title),
        tag("p", f"{facts} · restwright {tool_version()}", class_="quiet"),
        tag("p", text.tally(report), class_="tally"),
        tag("p", "\n".join(text.summary_lines(report)), class_="summary"),
        tag("nav", (tag("a", title, href=f"#{anchor}") for title, anchor in anchors.items())),
    )
    main = tag("main", (tag("section", tag("h2", title), sections[title], id=id) for title, id in anchors.items()))
    head = tag("head", _HEAD, tag("title", f"{report.title}: restwright report"), tag("style", style))
    return f"<!doctype html>\n{tag('html', head, tag('body', header, main), lang='en')}\n"


def _finding(finding: Finding, report: Report) -> Markup:
    state = "known" if finding.status == "known" else finding.severity
    note = f"{finding.check} · {finding.id} · reproduced {finding.reproduced} of {finding.attempts}"
    summary, *grounds = text.grounds(finding)
    exchanges = (
        tag(
            "li",
            tag("code", f"{evidence.method} {evidence.url}"),
            [tag("pre", text.cut(evidence.request_body, 4000))] if evidence.request_body else [],
            tag("pre", f"{evidence.status or 'no answer'}  {evidence.response}"),
        )
        for evidence in finding.evidence
    )
    return tag(
        "article",
        tag("h3", tag("span", state, class_="badge"), " ", tag("code", finding.operation), " ", tag("small", note)),
        tag("p", summary),
        (tag("p", line, class_="quiet") for line in grounds),
        tag("pre", "\n".join(step_lines(finding, report.users, 124)), class_="steps"),
        tag("p", tag("code", text.contrast(finding)), class_="contrast"),
        tag("details", tag("summary", "Requests and answers"), tag("ol", exchanges)),
        tag("details", tag("summary", "curl commands"), tag("pre", "\n".join(curl_commands(finding, report.users)))),
        id=f"finding-{finding.id}",
        class_=state,
    )


def _table(headings: list[str], rows: Content) -> Markup:
    return tag("div", tag("table", tag("tr", (tag("th", heading) for heading in headings)), rows), class_="scroll")


def _list(lines: list[str]) -> Markup:
    return tag("ul", (tag("li", line) for line in lines))


def _data(report: Report) -> Iterator[Markup]:
    for heading, paths in (
        ("Existing records that differ after the run", report.disturbed),
        ("Left behind", report.left),
    ):
        if paths:
            yield tag("details", tag("summary", f"{heading} ({len(paths)})"), _list(paths))


def _coverage(report: Report) -> Iterator[Markup]:
    rows = [
        tag(
            "tr",
            tag("td", name.replace("_", " ").capitalize()),
            tag("td", f"{covered} of {total}"),
            tag("td", tag("progress", value=covered, max=total, aria_label=name), f" {covered / total:.0%}"),
        )
        for name, (covered, total) in text.coverage(report).items()
    ]
    if rows:
        yield _table(["Documented item", "Seen", "Share"], rows)


def _graph(subject: Subject) -> Iterator[Markup]:
    report, operations = subject.report, subject.api.operations
    faulty = {finding.operation for finding in report.bugs}
    nodes = {
        r.operation: Node(f"#operation-{n}", "bug" if r.operation in faulty else "reached" if r.succeeded else "missed")
        for n, r in enumerate(report.operations)
        if r.operation in operations
    }
    graph = Graph((operations[name] for name in nodes), subject.hints)
    if edges := [(producer.name, consumer.name, name) for producer, consumer, name in graph.edges()]:
        legend = (
            "Each operation takes an id from those that lead to it from the left. Green was reached, red has a bug,"
            " and a dashed box was not reached. Point at a line to see the value that it carries."
        )
        yield tag("p", legend, class_="quiet")
        yield tag("div", diagram(nodes, edges), class_="scroll")


def _operations(report: Report) -> Iterator[Markup]:
    links: dict[str, list[str]] = defaultdict(list)
    for finding in report.findings:
        for name in (finding.operation, *finding.related_operations):
            links[name] += [tag("a", finding.check, href=f"#finding-{finding.id}", class_=finding.severity), " "]
    rows = [
        tag(
            "tr",
            tag("td", tag("code", result.operation)),
            tag("td", _result(result)),
            tag("td", links[result.operation]),
            id=f"operation-{number}",
        )
        for number, result in enumerate(report.operations)
    ]
    if rows:
        yield _table(["Operation", "Result", "Findings"], rows)


def _result(result: OperationResult) -> Content:
    if result.succeeded:
        return "reached"
    said = f"not reached: {result.reason}"
    return [said, tag("pre", result.hint)] if result.hint else said
