"""The store and the review work in it, on SQLite and on PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from restwright.errors import RestwrightError
from restwright.workbench.errors import Conflict
from restwright.workbench.review import documents, findings, metrics, projects, scenarios, scripts
from restwright.workbench.review.metrics import Ratio
from restwright.workbench.review.scenarios import Draft
from restwright.workbench.store import Project, Proposal, Triage, fetch
from restwright.workbench.store.tables import Base
from tests.workbench.recordings import finding, record
from tests.workbench.support import on_sqlite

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
    good.outcome, good.traffic = (
        "passed",
        [{"operation": "GET /rooms/{id}", "status": 200, "mismatches": [], "line": 2}],
    )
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
        list(pool.map(keep, [lambda own: record(own, project, finding())] * 2))
        list(pool.map(keep, [lambda own: propose(own, project, "The same", subject="GET /rooms")] * 2))
    assert [db.scalar(select(func.count()).select_from(table)) for table in (Triage, Proposal)] == [1, 1]


def test_dismissing_a_finding_rejects_its_unreviewed_scenario_and_reopening_undoes_that(db, project):
    record(db, project, finding("a"), finding("b"))
    waiting, accepted = (propose(db, project, key, subject="GET /rooms") for key in "ab")
    waiting.finding, accepted.finding, accepted.state = "a", "b", "accepted"
    for key in "ab":
        findings.judge(db, findings.by_key(db, project, key), 1, "dismissed")
    db.expire_all()
    assert (waiting.state, waiting.version, accepted.state) == ("rejected", 2, "accepted")
    findings.judge(db, findings.by_key(db, project, "a"), 2, "open")
    db.expire_all()
    assert (waiting.state, waiting.comment) == ("proposed", "")


def test_a_script_is_checked_again_when_its_scenario_names_other_operations(db, project):
    script = write(db, project, row := propose(db, project, "Read", subject="GET /rooms/{id}"))
    assert script.operations_ok
    scenarios.change(db, project, row, 1, operations=["GET /rooms/{id}", "DELETE /rooms/{id}"])
    assert script.checks["operations"]["notes"] == ["It does not call DELETE /rooms/{id}."]


def test_a_script_that_does_not_compile_is_never_accepted(db, project):
    script = write(db, project, propose(db, project, "Read", subject="GET /rooms/{id}"))
    scripts.change(db, project, script, 1, state="accepted")
    scripts.change(db, project, script, 2, code="def test_it(:")
    assert script.state == "proposed"
    with pytest.raises(RestwrightError, match="syntax error"):
        scripts.change(db, project, script, 3, state="accepted")


def test_a_script_is_marked_while_its_user_is_renamed_or_its_steps_are_ahead_of_it(db, project):
    row = propose(db, project, "Read", subject="GET /rooms/{id}")
    script, other = write(db, project, row), write(db, project, row, READ_ROOM.replace("alice", "bob"))
    alice, bob = project.users
    projects.change(db, project, 1, users=[alice | {"name": "ada"}, bob])
    assert (script.missing_user, other.missing_user) == ("alice", "")
    projects.change(db, project, 2, users=[alice, bob])
    assert script.missing_user == ""

    scripts.change(db, project, script, 1, code=f"{READ_ROOM}    pass\n")
    scenarios.change(db, project, row, 1, text="1. Do it twice.")
    assert [(one.ignores_steps, one.stale) for one in (script, other)] == [(True, False), (False, True)]
    assert db.scalars(scripts.listing(project, "stale")).all() == [script, other]


def test_a_changed_category_is_an_edit_until_it_is_changed_back(db, project):
    row = propose(db, project, "Read", subject="GET /rooms")
    scenarios.change(db, project, row, 1, category="valid")
    assert (row.edited, row.kind) == (True, "system")
    scenarios.change(db, project, row, 2, category="positive")
    assert (row.edited, row.kind) == (False, "unit")


def test_a_stage_is_ticked_only_when_it_is_done(db, project):
    def stages():
        return metrics.progress(db, project).total.stages_done

    row = propose(db, project, "Read", subject="GET /rooms/{id}")
    scenarios.change(db, project, row, 1, state="accepted")
    rejected, script = write(db, project, row), write(db, project, row)
    rejected.state, rejected.outcome, script.state = "rejected", "passed", "accepted"
    assert stages() == [True, True, True, True, False]
    script.outcome = "failed"
    assert stages() == [True, True, True, True, False]
    script.outcome = "passed"
    assert all(stages())
    row.stale = script.stale = True
    assert stages() == [True, False, False, False, False]


@on_sqlite
@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ('reset = "make reset"', "`reset` cannot be"),
        ('"hooks" = "hooks.py"', "`hooks` cannot be"),
        ('facts = "facts.json"', "`facts` cannot be"),
        ('[model]\nurl = "http://127.0.0.1:1/v1"', "names no model"),
        ('[model]\nname = "llama"', "neither a provider"),
        ('[model]\nname = "llama"\nurl = "127.0.0.1:1"', "not a model's address"),
    ],
)
def test_settings_that_run_code_or_cannot_work_are_refused(db, project, settings, message):
    with pytest.raises(RestwrightError, match=message):
        projects.change(db, project, 1, settings=settings)
