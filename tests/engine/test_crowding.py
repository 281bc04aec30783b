"""What one worker does is never held against the service, and never loses another's record."""

import asyncio
import threading
from contextlib import suppress

import pytest

from restwright.scenario import Check, Step, ref
from tests.runner.sessions import UNIQUE, named, open_session, shelf, write
from tests.services import Reply, Service
from tests.services.apiary import Apiary

PATIENCE = 30  # seconds, for what is sure to happen
FIRST = {"id": ref("first.body.id")}


@pytest.mark.parametrize("is_faulty", [False, True])
def test_a_failure_counts_only_if_it_comes_back_while_the_others_rest(is_faulty):
    def tick(request):
        if request.operation or request.target != "/count":
            ticks.append(request)
            ticked.set()
            return None
        ticked.clear()
        ticked.wait(0.3)  # so that a worker that may send does
        if is_faulty:
            ticks.append(request)
        return Reply(200, {"count": len(ticks)})

    def read_twice():
        yield Step("before", "GET /count")
        check = Check("unstable-read", "after.body == before.body", "A read moves the count.", "consistency")
        yield Step("after", "GET /count", checks=[check])

    async def work(session):
        reading = asyncio.ensure_future(session.play("A read changes nothing", read_twice()))
        while not reading.done():
            await session.perform(Step("tick", "GET /tick"))
        await reading

    service, ticks, ticked = Service(), [], threading.Event()
    service.route("GET /count", lambda request: None)
    service.route("GET /tick", lambda request: {})
    service.before = tick
    with service:
        _, report = open_session(service, work, workers=2, max_requests=100_000)
    assert [(f.severity, f.check) for f in report.findings] == [("bug", "unstable-read")] * is_faulty


def holding_one_answer(service, operation):
    """Its first request is carried out, but answered only once the returned event is set."""
    answer, done, released = service.answer, threading.Event(), threading.Event()

    def delayed(request):
        reply = answer(request)
        if request.operation == operation and not done.is_set():
            done.set()
            released.wait(PATIENCE)
        return reply

    def reuse_ids(request):
        service.serials = iter(range(max(map(int, service.rows)) + 1, 999))

    service.answer, service.before = delayed, reuse_ids
    return done, released


async def overtake(session, slow, quick, done, released):
    waiting = asyncio.ensure_future(slow)
    await asyncio.to_thread(done.wait, PATIENCE)
    outcome = await session.perform(quick)
    released.set()
    return await waiting, outcome


@pytest.mark.parametrize("is_clean_up", [False, True])
def test_a_record_that_is_given_the_id_of_an_unanswered_deletion_is_removed_too(is_clean_up):
    async def work(session):
        first = await session.perform(write("POST /notes", {"name": UNIQUE}, "first"))
        if is_clean_up:
            deletion = session.runner.undo([first], session.tape)
        else:
            deletion = session.perform(write("DELETE /notes/{id}", **FIRST))
        creation = write("POST /notes", {"name": UNIQUE}, "second")
        _, second = await overtake(session, deletion, creation, *holding_one_answer(service, "DELETE /notes/{id}"))
        return first.body["id"], second.body["id"]

    service = shelf("/notes", *named(1))
    with service:
        ids, report = open_session(service, work, workers=2)
    assert (ids, report.left, list(service.rows)) == ((2, 2), [], ["1"])


def test_an_id_that_was_freed_during_a_creation_does_not_show_that_ids_are_never_reused():
    async def work(session):
        await session.perform(write("POST /notes", {"name": UNIQUE}, "first"))
        holding = holding_one_answer(service, "POST /notes")
        creation = session.perform(write("POST /notes", {"name": UNIQUE}, "second"))
        await overtake(session, creation, write("DELETE /notes/{id}", None, "delete", **FIRST), *holding)
        await session.perform(write("PATCH /notes/{id}", {"name": UNIQUE}, **FIRST))
        await session.perform(write("DELETE /notes/{id}", None, "delete", id=ref("second.body.id")))
        service.rows["2"] = {"id": 2, "name": "theirs"}
        await session.perform(write("POST /notes", {"name": UNIQUE}, "third"))
        return await session.perform(write("PATCH /notes/{id}", {"name": UNIQUE}, **FIRST))

    service = shelf("/notes", *named(1))
    with service:
        last, _ = open_session(service, work, workers=2)
    assert last.blocked
    assert service.rows["2"]["name"] == "theirs"


def test_probes_of_one_resource_under_one_parent_overlap_without_a_false_alarm():
    def wait_for_another(request):
        is_edit = request.method == "PATCH" and request.target.count("/") > 2
        if is_edit and not met and sum(earlier.method == "PATCH" for earlier in service.log) > 12:
            with suppress(threading.BrokenBarrierError):
                both.wait()
                met.append(request)
            both.reset()

    service, met, both = Apiary("ids_are_reused"), [], threading.Barrier(2, timeout=0.3)
    service.before = wait_for_another
    report = service.run(workers=8)
    assert met
    assert ([f.summary for f in report.findings if f.severity != "enhancement"], report.left) == ([], [])
