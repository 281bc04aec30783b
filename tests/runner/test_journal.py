"""`restwright clean` removes what a journal lists, while it is still the run's and the service is itself."""

import asyncio
import json
from pathlib import Path

import pytest

from restwright.config import Config
from restwright.engine.clean import clean_journal
from restwright.runner.journal import JOURNALS, pending_notices
from restwright.scenario import Step, ref
from tests.runner.sessions import UNIQUE, named, open_session, shelf, write
from tests.services import Reply
from tests.support.cli import restwright


@pytest.fixture
def service():
    """Notes 2 and 3 are those of a run that was abandoned after it had given note 3 another name."""

    async def work(session):
        await session.perform(Step("list", "GET /notes"))
        await session.perform(write("POST /notes", {"name": UNIQUE}))
        await session.perform(write("POST /notes", {"name": UNIQUE}, "note"))
        await session.perform(write("PATCH /notes/{id}", {"name": UNIQUE}, id=ref("note.body.id")))
        session.runner.budget.abandon()

    with shelf("/notes", *named(1)) as service:
        open_session(service, work)
        [service.journal] = JOURNALS.iterdir()
        assert list(service.rows) == ["1", "2", "3"]
        yield service


def clean(service, **settings):
    return asyncio.run(clean_journal(service.journal, Config(timeout=0.3, **settings)))


def as_format_1(service):
    undo = {"name": "undo", "operation": "DELETE /notes/{id}"}
    lines = [{"format": 1, "url": service.url}]
    lines += [{"created": f"/notes/{key}", "undo": undo | {"path": {"id": key}}} for key in (2, 3, 4)]
    service.journal.write_text("".join(json.dumps(line) + "\n" for line in [*lines, {"removed": "/notes/4"}]))


@pytest.mark.parametrize("prepare", [lambda service: None, as_format_1], ids=["format 2", "format 1"])
def test_it_removes_the_runs_records_and_then_the_journal(service, prepare):
    prepare(service)
    assert "restwright clean" in next(pending_notices(JOURNALS))
    result = clean(service)
    assert (result.removed, result.left, list(service.rows)) == (2, [], ["1"])
    assert list(pending_notices(JOURNALS)) == []


def test_it_spares_whoever_has_the_ids_after_a_reset(service):
    service.rows["2"] = {"id": 2, "name": "theirs"}
    result = clean(service)
    assert (result.removed, result.taken, list(service.rows)) == (1, [f"{service.url}/notes/2"], ["1", "2"])
    assert not service.journal.exists()


@pytest.mark.parametrize("prepare", [lambda service: None, as_format_1], ids=["format 2", "format 1"])
@pytest.mark.parametrize("status", [404, 200, 403])
def test_an_outage_removes_nothing_and_keeps_the_journal(service, prepare, status):
    prepare(service)
    service.before = lambda request: Reply(status)
    result = clean(service)
    assert (result.removed, len(result.left), bool(result.notes)) == (0, 2, True)
    service.before = lambda request: None
    assert (clean(service).removed, list(service.rows)) == (2, ["1"])


def test_records_that_are_gone_already_end_the_journal(service):
    del service.rows["2"], service.rows["3"]
    assert (clean(service).left, service.journal.exists()) == ([], False)


def test_it_obeys_writes_none(service):
    sent = len(service.log)
    assert (len(clean(service, writes="none").left), len(service.log)) == (2, sent)


def test_the_command_uses_what_is_intact_and_goes_on_to_the_next_journal(service):
    lines = service.journal.read_bytes().splitlines()
    service.journal.write_bytes(b"\r\n".join([b"\xef\xbb\xbf" + lines[0], b"\x00\x00", *lines[1:], b""]))
    (JOURNALS / "0.jsonl").write_text('{"format": 99}')
    done = restwright("clean")
    assert (list(service.rows), done.returncode) == (["1"], 2)
    assert "Removed 2" in done.stdout
    assert "damaged (line 2)" in done.stdout
    assert "0.jsonl" in done.stderr


def test_a_journal_that_cannot_be_written_is_mentioned():
    async def work(session):
        session.runner.warn = warnings.append
        await session.perform(write("POST /notes", {"name": UNIQUE}))

    Path(".restwright").write_text("a file where the folder would go")
    warnings = []
    with shelf("/notes") as service:
        _, report = open_session(service, work)
    assert (len(warnings), service.rows) == (1, {})
    assert any("journal" in gap for gap in report.not_checked)


@pytest.mark.parametrize("hidden", ["^GET /notes/", "^GET /notes$"], ids=["only a list", "only a read"])
def test_either_view_tells_our_records_from_others_although_creations_answer_only_ids(hidden):
    async def work(session):
        for name in ("first", "second"):
            await session.perform(write("POST /notes", {"name": UNIQUE}, name))
            await session.perform(Step("read", "GET /notes/{id}", path={"id": ref(f"{name}.body.id")}))
        session.runner.budget.abandon()

    def tersely(request):
        return Reply(201, {"id": service.create(request).body["id"]}) if request.method == "POST" else None

    with shelf("/notes") as service:
        service.before = tersely
        open_session(service, work, exclude=[hidden])
        [service.journal] = JOURNALS.iterdir()
        service.rows["1"] = {"id": 1, "name": "theirs"}
        result = clean(service)
    assert (result.removed, service.rows) == (1, {"1": {"id": 1, "name": "theirs"}})
