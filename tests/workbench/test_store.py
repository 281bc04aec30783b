"""The store and the review work in it, on SQLite and on PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor

from sqlalchemy import func, select

from restwright.demo.service import DOCUMENT
from restwright.scenario import Finding
from restwright.scenario.report import from_json
from restwright.workbench.errors import Conflict
from restwright.workbench.review import documents, findings, metrics, projects, scenarios, scripts
from restwright.workbench.review.metrics import Ratio
from restwright.workbench.review.scenarios import Draft
from restwright.workbench.store import Project, Proposal, Triage, fetch
from restwright.workbench.store.tables import Base

READ_ROOM = 'def test_it(alice):\n    alice.get("/rooms/1", expect=200)\n'


def propose(db, project, title, *operations, subject=None):
    draft = Draft(
        title,
        "1. Do it.",
        "positive" if subject else "valid",
        [*filter(None, [subject]), *operations],
        subject,
        "built-in",
    )
    return next(iter(scenarios.propose(db, project, [draft])), None)


def finding(id="3f9a1c"):
    fields = {"id": id, "check": "crash", "severity": "bug", "ground": "crash", "source": "probe", "status": "new"}
    fields |= {"operation": "GET /rooms", "summary": "It crashes.", "related_operations": []}
    return from_json(Finding, fields | {"scenario": {"title": "It answers", "steps": []}}, "the test")


def write(db, project, row, code=READ_ROOM):
    return scripts.add(db, documents.api_of(db, project), row, code, "model")


def test_of_two_people_who_edit_at_once_one_gets_a_conflict(store, db, project):
    row = propose(db, project, "Original", subject="GET /rooms")
    db.commit()
    both_have_read = threading.Barrier(2)

    def edit(title):
        try:
            with store.begin() as own:
                seen = fetch(own, Proposal, row.id)
                both_have_read.wait()
                scenarios.change(own, fetch(own, Project, project.id), seen, seen.version, title=title)
        except Conflict:
            return None
        return title

    with ThreadPoolExecutor(2) as pool:
        [winner] = filter(None, pool.map(edit, ["Hers", "His"]))
    db.refresh(row)
    assert (row.title, row.version, row.edited) == (winner, 2, True)


def test_text_that_a_database_refuses_is_stored_all_the_same(db, project):
    row = propose(db, project, "nul \0 surrogate \ud800 emoji 🙂", subject="GET /rooms")
    row.recorded = {"value": float("inf"), "text": "\0\ud800"}
    db.commit()
    db.refresh(row)
    assert row.title == "nul \ufffd surrogate ? emoji 🙂"
    assert row.recorded == {"value": float("inf"), "text": "\0\ud800"}


def test_a_rejected_scenario_is_not_proposed_again(db, project):
    row = propose(db, project, "Once", subject="GET /rooms")
    scenarios.change(db, project, row, 1, state="rejected", title="Renamed")
    assert propose(db, project, "Once", subject="GET /rooms") is None
    assert propose(db, project, "Another", subject="GET /rooms")


def test_removing_a_project_leaves_no_row(db, project):
    write(db, project, propose(db, project, "One", subject="GET /rooms/{id}"))
    projects.remove(db, project)
    db.commit()
    assert not any(db.scalar(select(func.count()).select_from(table)) for table in Base.metadata.tables.values())


def test_a_changed_document_makes_only_the_affected_work_stale(db, project):
    rows = {
        "changed": propose(db, project, "Changed", subject="GET /rooms"),
        "through a shared schema": propose(db, project, "Shared", "GET /rooms/{id}", "PATCH /bookings/{id}"),
        "removed": propose(db, project, "Removed", subject="POST /bookings/{id}/cancel"),
        "reworded": propose(db, project, "Reworded", subject="DELETE /rooms/{id}"),
        "untouched": propose(db, project, "Untouched", subject="GET /rooms/{id}"),
    }
    for row in rows.values():
        scenarios.change(db, project, row, 1, state="accepted")
        write(db, project, row)
    new = DOCUMENT.replace("maximum: 100", "maximum: 50").replace("maximum: 30", "maximum: 14")
    new = new.replace("/cancel:", "/void:").replace("Remove a room", "Delete a room").replace("[80]", "[70]")
    changes = {change["operation"]: change for change in projects.revise(db, project, new).changes}
    db.commit()
    db.expire_all()
    assert changes["GET /rooms"]["details"] == ["query parameter limit: maximum 100 → 50"]
    assert "Stay.nights.maximum 30 → 14" in changes["PATCH /bookings/{id}"]["details"][0]
    assert changes["POST /bookings/{id}/void"]["change"] == "added"
    assert changes["DELETE /rooms/{id}"]["change"] == "reworded"
    assert "GET /rooms/{id}" not in changes
    stale = ["changed", "through a shared schema", "removed"]
    assert [name for name, row in rows.items() if row.stale] == stale
    assert [name for name, row in rows.items() if row.scripts[0].stale] == stale
    assert {row.state for row in rows.values()} == {"accepted"}

    rows["changed"].state = rows["removed"].scripts[0].state = "rejected"  # which leaves nothing to review
    assert [row.title for row in db.scalars(scenarios.listing(project, state="stale"))] == ["Shared", "Removed"]
    assert [script.scenario.title for script in db.scalars(scripts.listing(project, "stale"))] == ["Shared"]


def test_the_metrics_follow_the_formulas(db, project):
    kept, edited, rejected, _waiting = (propose(db, project, title, subject="GET /rooms/{id}") for title in "abcd")
    system = propose(db, project, "e", "POST /rooms", "GET /rooms/{id}")
    scenarios.add(db, project, "By hand", "1. Look.", "negative", ["GET /rooms/{id}"])
    scenarios.change(db, project, edited, 1, state="accepted", text="1. Do it better.")
    for row, state in [(kept, "accepted"), (rejected, "rejected"), (system, "accepted")]:
        scenarios.change(db, project, row, 1, state=state)
    good = write(db, project, kept)
    broken = write(db, project, edited, READ_ROOM.replace("):", ")"))
    mistyped = write(
        db, project, system, 'def test_it(alice):\n    alice.post("/rooms", json={"rate": "8"}, expect=201)\n'
    )
    scripts.change(db, project, good, 1, state="accepted")
    scripts.change(db, project, broken, 1, state="accepted", code=READ_ROOM.replace("200", "404"))
    scripts.change(db, project, mistyped, 1, state="accepted")
    good.outcome, good.traffic = "passed", [{"operation": "GET /rooms/{id}", "status": 200, "mismatches": []}]
    scripts.checkers.assess(good, documents.api_of(db, project))

    known, progress = documents.endpoints(db, project), metrics.progress(db, project)
    codes = metrics.statuses(db, project, list(known.values()))
    unit = progress.unit[known["GET /rooms/{id}"].id]
    assert (unit.scenarios, unit.reviewed, unit.accepted, unit.added, unit.edited) == (5, 4, 3, 1, 1)
    assert (unit.scripts, unit.scripts_executed, unit.scripts_edited, unit.syntax_errors) == (2, 1, 1, 0)
    assert unit.progress == Ratio(3 + 2 + 3 + 0 + 1, 15)
    assert (progress.all_system.type_errors, progress.all_system.semantic_errors) == (1, 1)
    assert {id for id, tally in progress.system.items() if tally.scenarios} == {
        known[name].id for name in system.operations
    }
    assert (codes["GET /rooms/{id}"].by_script, codes["GET /rooms/{id}"].by_execution) == (Ratio(2, 3), Ratio(1, 3))
    assert metrics.quality(db, project, progress, codes) == metrics.Quality(
        syntax_correctness=Ratio(2, 3),  # the repaired script counts as it was generated
        type_correctness=Ratio(1, 3),
        edit_distance=Ratio(3, 3),  # a colon, and two digits of 404
        unit_scenario_coverage=Ratio(1, 3),
        system_scenario_coverage=Ratio(1, 1),
        operation_coverage=Ratio(2, 12),
        system_operation_coverage=Ratio(1, 12),
        status_coverage_by_script=Ratio(3, 40),
        status_coverage_by_execution=Ratio(1, 40),
    )


def test_a_search_ignores_the_case_of_any_letter(db, project):
    row = propose(db, project, "Gäste zahlen 100%", subject="GET /rooms")
    if db.bind.name == "sqlite":  # PostgreSQL folds as its locale says, and the tests' server has none
        assert db.scalars(scenarios.listing(project, text="GÄSTE")).all() == [row]
    assert db.scalars(scenarios.listing(project, text="ZAHLEN 100%")).all() == [row]
    assert db.scalars(scenarios.listing(project, text="z_hlen")).all() == []


def test_two_jobs_that_find_the_same_store_it_once(store, db, project):
    def keep(write):
        with store.begin() as own:
            both_are_ready.wait()
            write(own)

    both_are_ready = threading.Barrier(2)
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(keep, [lambda own: findings.record(own, project, [finding()])] * 2))
        list(pool.map(keep, [lambda own: propose(own, project, "The same", subject="GET /rooms")] * 2))
    assert [db.scalar(select(func.count()).select_from(table)) for table in (Triage, Proposal)] == [1, 1]


def test_dismissing_a_finding_rejects_its_scenario_unless_that_was_reviewed(db, project):
    findings.record(db, project, [finding("a"), finding("b")])
    waiting, accepted = (propose(db, project, key, subject="GET /rooms") for key in "ab")
    waiting.finding, accepted.finding, accepted.state = "a", "b", "accepted"
    for key in "ab":
        findings.judge(db, findings.by_key(db, project, key), 1, "dismissed")
    db.expire_all()
    assert (waiting.state, waiting.version, accepted.state) == ("rejected", 2, "accepted")


def test_a_script_is_checked_again_when_its_scenario_names_other_operations(db, project):
    script = write(db, project, row := propose(db, project, "Read", subject="GET /rooms/{id}"))
    assert script.operations_ok
    scenarios.change(db, project, row, 1, operations=["GET /rooms/{id}", "DELETE /rooms/{id}"])
    assert script.checks["operations"]["notes"] == ["It does not call DELETE /rooms/{id}."]
