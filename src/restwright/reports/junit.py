"""JUnit XML: a test case for each finding, and one for each operation that has no failing finding."""

from xml.etree import ElementTree

from restwright.reports import text
from restwright.reports.subject import Subject
from restwright.reports.text import printable


def render(subject: Subject) -> str:
    report, root = subject.report, ElementTree.Element("testsuites", name="restwright")
    suite = ElementTree.SubElement(root, "testsuite", name=printable(report.title), timestamp=report.started[:19])

    def case(group: str, name: str, result: str = "", message: str = "", details: str = "") -> None:
        element = ElementTree.SubElement(suite, "testcase", classname=printable(group), name=printable(name))
        if result:
            ElementTree.SubElement(element, result, message=printable(message)).text = details

    failed = set()
    for finding in report.findings:
        name, details = f"{finding.check} {finding.id}", subject.details(finding)
        if text.fails_run(finding, report):
            failed.add(finding.operation)
            case(finding.operation, name, "failure", finding.summary, details)
        else:
            why = "known" if finding.status == "known" else finding.severity
            case(finding.operation, name, "skipped", f"{why}: {finding.summary}", details)
    for result in report.operations:
        if not result.succeeded:
            case(result.operation, "checks", "skipped", f"not reached: {result.reason}")
        elif result.operation not in failed:
            case(result.operation, "checks")
    for number, line in enumerate(text.unfinished(report), 1):
        case("restwright", f"unfinished {number}", "skipped", line)
    if trouble := text.trouble(report):
        case("restwright", "run", "error", trouble)
    ElementTree.SubElement(suite, "system-out").text = "\n".join(text.summary_lines(report))

    kinds = {"tests": "testcase", "failures": "testcase/failure", "errors": "testcase/error"}
    totals = {name: str(len(suite.findall(path))) for name, path in kinds.items()} | {"time": f"{report.seconds:.3f}"}
    root.attrib |= totals
    suite.attrib |= totals | {"skipped": str(len(suite.findall("testcase/skipped")))}
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
