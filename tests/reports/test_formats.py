"""Each format against its published schema, and what it says."""

import json
from dataclasses import replace
from importlib.resources import files
from pathlib import Path
from xml.etree import ElementTree

import jsonschema
import pytest
import xmlschema
import yaml
from markdown_it import MarkdownIt

from restwright.demo.service import DOCUMENT
from restwright.reports import junit, markdown, sarif, wfc
from restwright.spec import load
from tests.reports.making import SCHEMAS, SUBJECTS, demo_subject, finding_for, hostile_subject, mixed_subject

every_subject = pytest.mark.parametrize("make", SUBJECTS.values(), ids=SUBJECTS)
WFC_DATA = files("webfuzzing_commons") / "data"


@every_subject
def test_junit_is_valid(make):
    xmlschema.validate(junit.render(make()), SCHEMAS / "junit-10.xsd")


@pytest.mark.parametrize(("fail_on", "failing"), [("bug", [0]), ("question", [0, 2]), ("never", [0])])
def test_junit_fails_new_bugs_and_skips_the_rest(fail_on, failing):
    subject = mixed_subject(fail_on=fail_on)
    suite = ElementTree.fromstring(junit.render(subject)).find("testsuite")
    failed = [subject.report.findings[index] for index in failing]
    cases = suite.findall("testcase[failure]")
    assert [(c.get("classname"), c.get("name")) for c in cases] == [(f.operation, f"{f.check} {f.id}") for f in failed]
    assert (suite.get("failures"), suite.get("skipped")) == (str(len(failed)), str(4 - len(failed)))
    assert failed[0].actual in cases[0].find("failure").text
    passed = {case.get("classname") for case in suite.findall("testcase") if not len(case)}
    assert passed == {o.operation for o in subject.report.operations} - {f.operation for f in failed}


def test_a_lost_service_does_not_look_like_success():
    subject = SUBJECTS["lost"]()
    assert ElementTree.fromstring(junit.render(subject)).get("errors") == "1"
    assert json.loads(sarif.render(subject))["runs"][0]["invocations"][0]["executionSuccessful"] is False
    assert "**Stopped" in markdown.render(subject)


@every_subject
def test_sarif_is_valid(make):
    schema = json.loads((SCHEMAS / "sarif-2.1.0-rtm.5.json").read_text("utf-8"))
    jsonschema.Draft4Validator(schema).validate(json.loads(sarif.render(make())))


def test_sarif_points_at_the_line_of_the_operation():
    Path("the api").mkdir()
    Path("the api/é.yaml").write_text(DOCUMENT, "utf-16", newline="\r\n")
    subject = replace(mixed_subject(), api=load(Path("the api/é.yaml").absolute()))
    results = json.loads(sarif.render(subject))["runs"][0]["results"]
    assert [result["level"] for result in results] == ["error", "warning", "note"]  # without the known bug
    assert len({result["partialFingerprints"]["primaryLocationLineHash"] for result in results}) == 3
    new = [finding for finding in subject.report.findings if finding.status == "new"]
    for result, finding in zip(results, new, strict=True):
        place = result["locations"][0]["physicalLocation"]
        above = DOCUMENT.split("\n")[: place["region"]["startLine"]]
        path = [line for line in above if line.startswith("  /")][-1]
        assert f"{above[-1].strip(' :').upper()} {path.strip(' :')}" == finding.operation
        assert place["artifactLocation"]["uri"] == "the%20api/%C3%A9.yaml"


def test_sarif_names_a_downloaded_document_relatively_and_makes_no_link_of_hostile_text():
    result = json.loads(sarif.render(demo_subject()))["runs"][0]["results"][0]
    assert result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] == "openapi.yaml"
    message = json.loads(sarif.render(hostile_subject()))["runs"][0]["results"][0]["message"]["text"]
    assert "[a] (//b.test) @all {{0}}" in message


@every_subject
def test_wfc_is_valid_and_its_ids_agree(make):
    subject = make()
    result = json.loads(wfc.render(subject))
    jsonschema.validate(result, yaml.safe_load((WFC_DATA / "report.yaml").read_text("utf-8")))
    faults = result["faults"]["foundFaults"]
    assert len(faults) == len(subject.report.bugs)
    assert {fault["testCaseId"] for fault in faults} <= {case["id"] for case in result["testCases"]}
    assert {fault["operationId"] for fault in faults} <= set(result["problemDetails"]["rest"]["endpointIds"])


def test_wfc_categories_are_the_published_ones():
    published = {(c["code"], c["id"]) for c in json.loads((WFC_DATA / "fault_categories.json").read_text("utf-8"))}
    assert {*wfc.CATEGORIES.values(), wfc.OTHER_5XX} <= published
    crashes = [finding_for(check="crash", status=status) for status in (500, 503, 0)]
    faults = json.loads(wfc.render(demo_subject(findings=crashes)))["faults"]["foundFaults"]
    assert [fault["faultCategories"][0]["code"] for fault in faults] == [100, 121, 900]


def as_html(subject):
    return MarkdownIt("commonmark").enable("table").render(markdown.render(subject))


def test_markdown_lists_what_is_new():
    subject = mixed_subject()
    page = as_html(subject)
    assert "<h2>restwright: 2 bugs (1 known), 1 question, 1 enhancement</h2>" in page
    assert [finding.id in page for finding in subject.report.findings] == [True, False, True, True]
    assert page.count("<details>") == 2


def test_hostile_text_stays_text_in_markdown():
    page = ElementTree.fromstring(f"<body>{as_html(hostile_subject())}</body>")
    own = {
        "body",
        "h2",
        "p",
        "code",
        "strong",
        "pre",
        "details",
        "summary",
        "table",
        "thead",
        "tbody",
        "tr",
        "th",
        "td",
    }
    assert {element.tag for element in page.iter()} == own
    assert [row[3].findtext("code") for row in page.findall(".//tbody/tr")] == ["abc123", "abc123"]
    prose = "".join(element.text or "" for element in page.iter() if element.tag != "code")
    assert "<img src=x" in prose
    assert "@all" not in prose


def test_markdown_fits_a_comment():
    findings = [finding_for(body={"a": "b"}, summary="long " * 900, id=f"{n:06}") for n in range(400)]
    text = markdown.render(demo_subject(findings=findings))
    assert len(text) < 65_536
    assert "350 more" in text


def test_junit_and_sarif_say_what_did_not_finish_and_what_was_required():
    cut = "the remaining probes (raise --max-time)"
    subject = demo_subject(findings=[], not_checked=[cut], unfinished=[cut], unmet=["POST /a did not succeed"])
    suite = ElementTree.fromstring(junit.render(subject))
    assert cut in suite.find(".//skipped").get("message")
    assert "POST /a did not succeed" in suite.find(".//error").get("message")
    [invocation] = json.loads(sarif.render(subject))["runs"][0]["invocations"]
    assert not invocation["executionSuccessful"]
    assert [note["level"] for note in invocation["toolExecutionNotifications"]] == ["error", "warning"]
