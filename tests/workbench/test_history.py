"""Findings over time, and what a recorded scenario is said to be."""

from dataclasses import replace
from datetime import UTC, datetime

from restwright.demo.service import DOCUMENT
from restwright.scenario import Effect, Report, Scenario, Step, ref
from restwright.spec import parse_document
from restwright.workbench.review import findings, history, reports
from restwright.workbench.review.scenarios import Draft
from tests.workbench.recordings import finding, read_room, record, room
from tests.workbench.support import on_sqlite

API = parse_document(DOCUMENT)


def test_runs_show_a_bug_as_new_still_there_fixed_not_checked_and_back(server, faulty_demo):
    def run_with(*faults, **changes):
        faulty_demo.house.faults = set(faults)
        if changes:
            project.call("PATCH", version=project.get()["version"], **changes)
        project.finish("run")
        return {row["check"]: row["status"] for row in project.items("/findings") if row["severity"] == "bug"}

    rooms = "explore = false\ninclude = ['/rooms']"
    project = server.project(faulty_demo.document, settings="include = ['/rooms']")
    assert run_with("rate-boundary") == {"filter-too-narrow": "new"}
    assert run_with(settings=f"{rooms}\nexclude = ['^GET /rooms$']") == {"filter-too-narrow": "unchecked"}
    assert run_with(settings=rooms) == {"filter-too-narrow": "fixed"}
    assert run_with("rate-boundary") == {"filter-too-narrow": "back"}
    assert "Findings: 1 back." in project.items("/jobs")[0]["summary"]
    [row] = project.items("/findings?status=back")
    sightings = project.get(f"/findings/{row['id']}/history")
    assert [sighting["status"] for sighting in sightings] == ["new", "unchecked", "fixed", "back"]
    assert project.page().text.count('<rect class="fixed"') == 4
    assert "was replayed, and passed" in project.page(f"/findings/{row['id']}").text


@on_sqlite
def test_a_run_that_ends_before_its_proof_leaves_a_bug_a_bug(db, project):
    record(db, project, finding())
    record(db, project, finding(severity="question", reproduced=1, summary="The run ended before it was proven."))
    [row] = db.scalars(findings.listing(project))
    assert (row.severity, row.summary, row.status) == ("bug", "It is lost.", "still")


@on_sqlite
def test_a_finding_that_the_run_withdraws_leaves_no_trace(db, project):
    record(db, project, finding("old"))
    job = record(db, project, finding("old"), finding("merged"), finding("kept"))
    history.retract(db, job, [finding("kept", aliases=["merged"])])
    assert [(row.key, row.status) for row in db.scalars(findings.listing(project))] == [("old", "new"), ("kept", "new")]


def test_an_imported_report_takes_its_place_by_its_own_date(db, project):
    job = record(db, project, finding())
    [row] = db.scalars(findings.listing(project))
    history.note(row, record(db, project), "fixed", row.seen + 1)
    old = Report(1, 0, "done", [], [], [finding(summary="Worded long ago.")], started="2020-02-03T04:05:06+00:00")
    reports.import_report(db, project, old)
    db.expire_all()
    assert [sighting.status for sighting in row.sightings] == ["new", "still", "fixed"]
    assert row.sightings[0].at == datetime(2020, 2, 3, 4, 5, 6, tzinfo=UTC).timestamp()
    assert (row.status, row.summary, history.in_words(db, job)) == ("fixed", "It is lost.", "Findings: 1 still there.")


def test_a_search_finds_a_method_a_check_and_an_id(db, project):
    record(db, project, finding("aaa111"), finding("bbb222", check="crash", operation="DELETE /rooms/{id}"))
    for text, keys in {"delete": ["bbb222"], "lost-write": ["aaa111"], "bbb222": ["bbb222"], "GET crash": []}.items():
        assert [row.key for row in db.scalars(findings.listing(project, text=text))] == keys


def test_no_title_claims_what_its_steps_do_not_test():
    claim = "A deleted room is gone"
    assert Draft.of(Scenario(claim, [room(), read_room()]), API).title == claim
    assert Draft.of(Scenario(claim, [room()]), API).title == "POST /rooms succeeds"
    crashed = Scenario(claim, [room(), read_room("read.status < 500", "crash")])
    assert Draft.of(crashed, API, finding="aaa111").title.startswith("GET /rooms/{id} does not crash")


def test_the_kind_of_a_scenario_follows_from_its_steps():
    def kind(*steps):
        draft = Draft.of(Scenario("An odd edge of POST /bookings", list(steps)), API)
        return draft.subject, draft.category

    checks = [replace(read_room().checks[0], operation="POST /rooms")]
    removal = Step("removal", "DELETE /rooms/{id}", status=204)
    late = Step("late", "POST /bookings", effect=Effect("create"), checks=checks, status=404)
    assert kind(room(), read_room()) == ("GET /rooms/{id}", "positive")
    assert kind(room(), replace(read_room(), status=404)) == ("GET /rooms/{id}", "negative")
    assert kind(room(name="Łódź"), replace(read_room(), checks=checks)) == ("POST /rooms", "edge")
    assert kind(room(), removal, late) == (None, "misordered")


def test_prose_shows_no_internal_pattern():
    text = Draft.of(Scenario("", [room(name=ref("unique('MUG-350^^^^^^')"), rate=ref("int(unique('1##'))"))]), API).text
    assert text == "1. Add a room (POST /rooms) with a new name and a computed rate. It answers 201."
