"""Sending chosen steps through a session, as any source of tests does."""

import asyncio

from restwright.engine import Run
from restwright.engine.document import load_document
from restwright.scenario import Step, ref
from tests.services.schemas import TEXT, record
from tests.services.shelf import Shelf

UNIQUE = ref("unique()")


def write(operation, body=None, name="last", **path):
    return Step(name, operation, path=path, body=body, media_type=None if body is None else "application/json")


def open_session(service, work, **settings):
    """Returns what `work(session)` does, and the report after clean-up."""

    async def in_session():
        async with run.open() as session:
            return await work(session)
        return None  # a stop has ended the session

    config = service.config(**{"max_requests": 400} | settings)
    run = Run(load_document(service.spec, config), config)
    return asyncio.run(in_session()), run.report()


def play(service, *steps, **settings):
    """The outcomes of the steps, and the report."""

    async def work(session):
        return [await session.perform(step) for step in steps]

    with service:
        return open_session(service, work, **settings)


def is_sent(service, *steps, **settings):
    *earlier, last = play(service, *steps, **settings)[0]
    assert all(outcome.ok for outcome in earlier), [outcome.blocked for outcome in earlier]
    return not last.blocked


def shelf(path, *rows, on=None, **fields):
    """A collection with these records, numbered from 1. `on` is the service that is to serve it."""
    made = Shelf(path, record("name", name=TEXT, **fields))
    made.rows = {str(number): {"id": number, **row} for number, row in enumerate(rows, 1)}
    made.serials = iter(range(len(rows) + 1, 10**5))
    del made.document["paths"][path]["post"]["responses"]["200"]
    if on:
        on.document["paths"] |= made.document["paths"]
        on._routes += made._routes
    return made


def named(number, stem="old"):
    return [{"name": f"{stem}{index}"} for index in range(1, number + 1)]
