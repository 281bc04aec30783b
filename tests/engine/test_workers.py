"""`--workers` overlaps requests, and raises no false alarm by that."""

import threading
from contextlib import suppress

from tests.services.marina import Marina


def overlaps(workers):
    """Whether a berth and a card were ever being created at the same moment."""

    def wait_for_the_other(request):
        if request.method == "POST" and request.target in ("/marina/berths", "/marina/cards") and not met:
            with suppress(threading.BrokenBarrierError):
                both.wait()
                met.append(request)

    service, met = Marina(), []
    both, service.before = threading.Barrier(2, timeout=30 if workers > 1 else 0.5), wait_for_the_other
    report = service.run(workers=workers, include=["berths|cards"])
    assert (report.bugs, report.left, any(service.tables.values())) == ([], [], False)
    return bool(met)


def test_requests_are_serial_by_default():
    assert not overlaps(1)


def test_workers_overlap_unrelated_resources():
    assert overlaps(4)


def test_workers_raise_no_false_alarm_about_resources_that_depend_on_each_other():
    assert Marina().run(workers=8).findings == []
