import asyncio
from functools import cache

from restwright import baseline
from restwright.engine.document import load_document
from tests.baseline.billing import Billing


def record(service, config=None):
    config = config or service.config(max_requests=900)
    job = baseline.Recording(load_document(service.spec, config), config)
    asyncio.run(job.execute())
    return baseline.dumps(job.baseline)


@cache
def recorded():
    """The text of the correct service's baseline."""
    with Billing() as service:
        return record(service)


def diff(service, text=None, accept=(), **settings):
    """The finished job, with its `report`."""
    with service:
        config = service.config(url=service.url + service.base, **settings)
        job = baseline.Diff(baseline.loads(text or recorded()), config, accept=accept)
        job.report = asyncio.run(job.execute())
    return job
