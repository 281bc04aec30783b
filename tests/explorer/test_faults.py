"""Each judge and experiment fires on a fault that needs some condition, and all are silent on the correct service."""

import pytest

from tests.explorer import parts, workshop
from tests.explorer.parts import Parts
from tests.explorer.running import explore, raised
from tests.explorer.workshop import Workshop

PART, JOB = "/parts/{id}", "/jobs/{id}"

# The fault, and the check, operation and severity of its finding.
OF_PARTS = [
    ("null_note_crashes", "crash", f"PATCH {PART}", "bug"),
    ("nul_crashes", "crash", "POST /parts", "bug"),
    ("price_endpoint_takes_negatives", "invalid-input-accepted", f"PUT {PART}/price", "bug"),
    ("greatest_stock_is_refused", "valid-input-refused", "POST /parts", "question"),
    ("tyres_lose_their_note", "lost-write", "POST /parts", "bug"),
    ("update_takes_a_used_code", "duplicate-accepted", f"PATCH {PART}", "bug"),
]
OF_THE_LIST = [
    ("negative_offset_crashes", "crash", "bug"),
    ("one_kind_is_not_filtered", "filter-too-wide", "bug"),
    ("kind_drops_min_price", "filter-too-wide", "bug"),
    ("search_has_wildcards", "filter-too-wide", "question"),
    ("sorting_drops_nulls", "sort-changes-set", "bug"),
    ("filtered_pages_repeat", "page-repeats", "bug"),
    ("full_page_promises_more", "wrong-count", "question"),
]
# These also name the operations to test, besides those that make and read parts and jobs.
OF_JOBS = [
    ("start_erases_remarks", "update-clobbers", f"POST {JOB}/start", "question", "start"),
    ("refused_line_takes_stock", "refused-write-applied", f"POST {JOB}/lines", "bug", "start|lines$"),
    ("started_job_takes_lines", "forbidden-transition", f"POST {JOB}/lines", "question", "start|lines$"),
    ("done_job_can_start", "forbidden-transition", f"POST {JOB}/start", "question", "start|finish"),
    ("anyone_can_cancel", "foreign-write", f"POST {JOB}/cancel", "bug", "cancel"),
    ("line_through_any_job", "wrong-parent", f"DELETE {JOB}/lines/{{line_id}}", "bug", "lines"),
    ("count_never_falls", "wrong-tally", f"GET {JOB}", "question", "lines"),
    ("total_ignores_new_discount", "outdated-value", f"PATCH {JOB}", "question", "PATCH /jobs/{id}$"),
    ("finishing_races", "race", f"POST {JOB}/finish", "bug", "start|finish"),
    ("job_is_its_own_parent", "self-reference", f"PATCH {JOB}", "question", "PATCH /jobs/{id}$"),
    ("enclosing_visit_is_taken", "duplicate-accepted", f"POST {JOB}/visits", "question", "visits"),
    ("started_job_keeps_stock", "not-restored", f"POST {JOB}/cancel", "question", "start|cancel|lines$"),
    ("list_is_cached", "views-disagree", "GET /jobs", "bug", "PATCH /jobs/{id}$"),
    ("price_rewrites_invoices", "history-rewritten", f"PATCH {PART}", "question", "invoices|PATCH /parts"),
    ("start_keeps_version", "version-unchanged", f"POST {JOB}/start", "question", "start|cancel"),
    ("alerts_ignore_zero", "lost-write", f"PATCH {JOB}/alerts", "question", "alerts"),
    ("status_can_be_sent", "read-only-written", f"PATCH {JOB}", "bug", "PATCH /jobs/{id}$"),
]


def assert_found(service, check, operation, severity, **settings):
    findings = raised(explore(service, (check, operation, severity), max_requests=2500, **settings))
    assert (check, operation) in findings, findings.keys()
    finding = findings[check, operation]
    assert (finding.severity, finding.source) == (severity, "explorer")
    assert finding.reproduced > 1
    assert len(finding.scenario.steps) <= 12


@pytest.mark.parametrize(("fault", "check", "operation", "severity"), OF_PARTS)
def test_a_fault_of_a_write_is_found(fault, check, operation, severity):
    assert_found(Parts(fault), check, operation, severity, exclude=["GET /parts$"])


@pytest.mark.parametrize(("fault", "check", "severity"), OF_THE_LIST)
def test_a_fault_of_a_list_is_found_without_writing(fault, check, severity):
    service = Parts(fault).seed()
    assert_found(service, check, "GET /parts", severity, writes="none")
    assert not service.writes


@pytest.mark.parametrize(("fault", "check", "operation", "severity", "operations"), OF_JOBS)
def test_a_fault_that_needs_a_state_or_a_relative_is_found(fault, check, operation, severity, operations):
    basics = "^(POST|GET|DELETE) /jobs(/{id})?$"
    uses_parts = "lines" in operations or "invoices" in operations
    include = [basics, operations, *["^POST /parts$|^GET /parts/{id}$"] * uses_parts]
    assert_found(Workshop(fault), check, operation, severity, include=include)


def test_every_fault_has_a_test():
    tested = {row[0] for row in OF_PARTS + OF_THE_LIST + OF_JOBS}
    assert tested == {*parts.FAULTS.split(), *workshop.FAULTS.split()}


def test_the_correct_service_gets_no_finding_and_the_whole_budget_is_used():
    report = explore(Workshop().seed(), max_requests=4000)
    assert not raised(report)
    assert report.stop_reason == "done"
    assert 3900 < report.requests <= 4000
    assert all(operation.succeeded for operation in report.operations)
