"""Baselines that are recorded with the explorer, each once."""

from dataclasses import replace
from functools import cache

from restwright import baseline
from tests.baseline.support import record


@cache
def explored(kind, max_requests, writes="own"):
    """The text of the baseline of a correct service of this class."""
    with kind() as service:
        return record(service, service.config(max_requests=max_requests, writes=writes, explore=True))


def with_sequences(text, sequences):
    return baseline.dumps(replace(baseline.loads(text), sequences=sequences))


def found(report):
    assert report.stop_reason == "done", report.unfinished
    return sorted((finding.check, finding.operation) for finding in report.findings)


def assert_unchanged(report):
    assert (found(report), report.not_checked, report.exit_status) == ([], [], 0)
    assert report.compared["compared"] == report.compared["steps"] > 0
