"""Removals can take more requests than were kept back for them. The recording must still end, with its baseline."""

import asyncio

from restwright import baseline
from restwright.baseline import recording
from restwright.baseline.selection import Selector
from restwright.engine import PhaseBegan
from restwright.engine.document import load_document
from tests.baseline.explored import assert_unchanged
from tests.baseline.support import diff
from tests.services.schemas import TEXT, record
from tests.services.server import Reply
from tests.services.shelf import Shelf

LIMIT = 200


def notes():
    return Shelf("/notes", record("text", text=TEXT))


def record_with(service, on_replay):
    """The job and its report. `on_replay(job, request)` may answer in place of the service once the replays begin."""

    def listen(event):
        if event == PhaseBegan("replaying"):
            service.before = lambda request: on_replay(job, request)

    with service:
        config = service.config(max_requests=LIMIT, explore=True)
        job = baseline.Recording(load_document(service.spec, config), config, listeners=[listen])
        return job, asyncio.run(job.execute())


def test_a_limit_that_is_overdrawn_between_two_replays_ends_them(monkeypatch):
    class OneByOne(Selector):
        def take(self, requests):
            assert requests > 0, "Nothing can be chosen any more, so the recording would never end."
            return super().take(1)

    def overdraw(job, request):
        if request.method == "DELETE":
            budget = job._run.budget
            budget.used += max(budget.left + 4, 0)

    monkeypatch.setattr(recording, "Selector", OneByOne)
    job, _ = record_with(notes(), overdraw)
    assert "POST /notes" in job.baseline.reached
    assert_unchanged(diff(notes(), baseline.dumps(job.baseline)).report)


def test_a_limit_that_the_clean_up_meets_keeps_the_baseline():
    """Each removal is refused as stale, which costs a read as well."""
    service = notes()
    job, report = record_with(service, lambda job, request: Reply(412) if request.method == "DELETE" else None)
    assert (report.stop_reason, bool(report.left)) == ("max_requests", True)
    assert len([request for request in service.log if request.target != "/openapi.json"]) <= LIMIT
    assert "POST /notes" in job.baseline.reached
    assert_unchanged(diff(notes(), baseline.dumps(job.baseline)).report)


def test_an_interrupted_replay_keeps_no_baseline():
    job, report = record_with(notes(), lambda job, request: job.interrupt() if request.method == "DELETE" else None)
    assert (report.stop_reason, job.baseline) == ("interrupted", None)
