"""`--reset` restores the service, after which the run's old ids are anybody's."""

from pathlib import Path

from restwright.scenario import ref
from tests.runner.sessions import UNIQUE, open_session, shelf, write

NOTE = write("POST /notes", {"name": UNIQUE}, "note")


def test_what_a_reset_brings_is_spared_although_it_has_our_ids():
    def restore(request):
        if Path("restored").exists():
            Path("restored").unlink()
            service.rows["1"] = {"id": 1, "name": "seeded"}

    async def work(session):
        await session.perform(NOTE)
        assert await session.census.reset()
        return await session.perform(write("PATCH /notes/{id}", {"name": UNIQUE}, id=ref("note.body.id")))

    with shelf("/notes") as service:
        service.before = restore
        update, report = open_session(service, work, reset="echo > restored")
    assert (bool(update.blocked), service.rows) == (True, {"1": {"id": 1, "name": "seeded"}})
    assert (report.left, report.disturbed) == ([], [])


def test_what_outlives_a_reset_is_still_removed():
    async def work(session):
        await session.perform(NOTE)
        await session.census.reset()

    with shelf("/notes") as service:
        open_session(service, work, reset="exit 0")
    assert service.rows == {}


def test_a_failure_stops_the_run_with_its_output():
    with shelf("/notes") as service:
        _, report = open_session(service, lambda session: session.census.reset(), reset="echo no such dump; exit 7")
    assert (report.stop_reason, report.exit_status) == ("reset_failed", 3)
    assert "status 7: no such dump" in report.not_checked[0]


def test_without_a_command_nothing_is_reset():
    with shelf("/notes") as service:
        assert open_session(service, lambda session: session.census.reset())[0] is False
