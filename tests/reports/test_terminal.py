"""What a person reads."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright import demo
from restwright.api import run_with
from restwright.config import Config
from restwright.reports.progress import Progress
from restwright.reports.steps import step_lines
from restwright.reports.terminal import print_report
from restwright.reports.text import summary_lines
from restwright.scenario import OperationResult, Report
from tests.reports.making import SAMPLES, demo_subject, finding_for, hostile_subject, mixed_subject

FILLER = {f"field{n}": f"a long and dull text, number {n}" for n in range(150)}


def test_steps_show_where_each_id_came_from():
    report = Report.load(SAMPLES / "report-1.json")
    lines = [" ".join(line.split()) for line in step_lines(report.finding("b47d5e"), report.users)]
    assert re.fullmatch(r'1 POST /rooms \{"name": "\w+", "rate": 80} 201 → room', lines[0])
    assert '"room_id": {room}' in lines[1]
    assert lines[3] == "4 GET /bookings/{booking} 200"


@pytest.mark.parametrize(
    ("body", "media_type", "subject", "shown"),
    [
        (FILLER | {"nights": -1}, "application/json", "nights", '"nights": -1'),
        (FILLER | {"stay": FILLER | {"nights": -1}}, "application/json", "stay.nights", '"nights": -1'),
        ({"stays": [FILLER] * 9 + [FILLER | {"x-y": -1}]}, "application/json", "stays.x-y", '"x-y": -1'),
        (FILLER | {"note": "n" * 70_000}, "application/json", "note", "(70,000 characters)"),
        (FILLER | {"nights": -1}, "application/x-www-form-urlencoded", "nights", "nights=-1"),
        (FILLER | {"nights": -1}, "multipart/form-data", "nights", "nights=-1"),
        (FILLER | {"nights": -1}, "application/xml", "nights", "<nights>-1"),
    ],
)
@pytest.mark.parametrize("status", [200, 500])
def test_a_long_body_does_not_hide_the_field_at_fault(body, media_type, subject, shown, status):
    lines = list(step_lines(finding_for("POST /a", body, media_type, status, subject=subject), [], 80))
    assert shown in "".join([lines[0].removesuffix(str(status)).rstrip(), *map(str.strip, lines[1:])])
    assert len(lines) < (5 if status == 200 else 40)
    assert max(map(len, lines)) <= 80


@given(
    st.recursive(
        st.text() | st.integers(), lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner), max_leaves=12
    ),
    st.integers(60, 140),
)
def test_any_body_gives_printable_lines_that_fit(body, width):
    assert all(line.isprintable() and len(line) <= width for line in step_lines(finding_for(body=body), [], width))


def test_hostile_text_cannot_steer_the_terminal(capsys):
    print_report(hostile_subject().report, "report.json", curl=True)
    output = capsys.readouterr().out
    assert "\\x1b[2J" in output
    assert output.replace("\n", "").isprintable()


def test_each_kind_of_finding_has_its_next_step(capsys):
    report = mixed_subject(url="https://staging.example.test/v1").report
    bug, known, question, enhancement = report.findings
    print_report(report, "my report.json")
    output = capsys.readouterr().out
    assert f"restwright replay 'my report.json' {bug.id} --url https://staging.example.test/v1 --writes own" in output
    assert f"restwright accept {question.id} --report 'my report.json'" in output
    assert f"\nKnown\n     {known.id}" in output
    assert f"\nEnhancements\n     {enhancement.id}" in output
    assert output.endswith("2 bugs (1 known), 1 question, 1 enhancement. Report: my report.json\n")


def test_the_summary_groups_what_was_missed_and_left():
    operations = [OperationResult(f"GET /a/{{id}}/{n}", False, "answered 403") for n in range(30)]
    operations += [OperationResult("GET /a/{id}", True), OperationResult("PUT /b", False, "needs --writes any")]
    coverage = {"status": {"covered": 3, "total": 4}, "parameter": {"covered": 0, "total": 0}, "unmatched": []}
    changes = {"operations": operations, "left": ["/a/x", "/a/y"], "model": {"summary": ["The model made 3 calls."]}}
    lines = list(summary_lines(demo_subject(facts=[], coverage=coverage, not_checked=[], **changes).report))
    assert lines[:5] == [
        "Not reached:",
        "  GET /a/{id}/0 and 29 more: answered 403",
        "  PUT /b: needs --writes any",
        "The model made 3 calls.",
        "Coverage of the document: 3 of 4 statuses.",
    ]
    assert lines[-1].endswith(": 2 at /a/{id}.")


def test_a_creation_that_failed_is_listed_before_what_it_blocks():
    operations = [OperationResult(f"GET /b/{{id}}/{n}", False, "it needs a b", "POST /b") for n in range(5)]
    operations += [OperationResult(name, False, "answered 403") for name in ("GET /c", "GET /d")]
    operations += [OperationResult("POST /b", False, "answered 422", hint='[hints.values]\n"POST /b code" = ""')]
    lines = list(summary_lines(demo_subject(operations=operations).report))
    assert lines[:7] == [
        "Not reached:",
        "  POST /b: answered 422",
        "    This blocks GET /b/{id}/0, GET /b/{id}/1, GET /b/{id}/2 and 2 more.",
        "    To help, fill this in and add it to restwright.toml:",
        "      [hints.values]",
        '      "POST /b code" = ""',
        "  GET /c, GET /d: answered 403",
    ]


def test_the_summary_names_disturbed_records_and_gaps_in_the_document():
    report = demo_subject(disturbed=["/pets/3"], gaps=["POST /pets needs `name`"]).report
    lines = list(summary_lines(report))
    assert "Existing records that differ after the run: /pets/3." in lines
    assert "  POST /pets needs `name`" in lines


def test_a_long_run_in_a_pipe_shows_that_it_is_alive(correct_demo, capsys):
    with Progress(heartbeat=0) as progress:
        run_with(correct_demo.document, Config.model_validate({"users": demo.USERS, "max_requests": 30}), [progress])
    assert re.search(r"\nDiscovering: \d+/12 operations, 5/30 requests, 0 bugs\n", capsys.readouterr().out)


def test_a_long_list_of_findings_is_cut_and_ends_with_the_weightiest(capsys):
    findings = [finding_for(id=f"id{number:02}") for number in range(30)]
    print_report(demo_subject(findings=findings).report, "report.json")
    output = capsys.readouterr().out
    assert output.count("BUG") == 10
    assert "id29" in output
    assert re.findall(r"id\d\d", output.partition("Start with these")[2]) == ["id00", "id01", "id02", "id03", "id04"]
