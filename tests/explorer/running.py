"""Running the explorer without the probes, and only for as long as a test needs it."""

import asyncio

from restwright.engine import Found, Run, exploring
from restwright.engine.document import load_document


class Exploring:
    name = "exploring"

    def __init__(self, on_episode):
        self.on_episode = on_episode

    async def explore(self, session):
        await exploring.explore(session, self.on_episode)


def explore(service, until=None, on_episode=None, listener=None, **settings):
    """The report of a run. It ends early at a finding with the check, operation and severity in `until`."""

    def watch(event):
        if isinstance(event, Found) and (event.finding.check, event.finding.operation, event.finding.severity) == until:
            run.interrupt()

    with service:
        config = service.config(**{"writes": "any", "seed": 1} | settings)
        api = load_document(service.spec, config)
        listeners = [watch, *filter(None, [listener])]
        run = Run(api, config, sources=[Exploring(on_episode)], listeners=listeners, probes=False, journals=None)
        return asyncio.run(run.execute())


def raised(report):
    return {(f.check, f.operation): f for f in report.findings if f.severity != "enhancement"}
