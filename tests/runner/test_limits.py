"""The limits of a run, as the service sees them."""

import threading
from itertools import count

import pytest

from restwright.runner import Budget, Stop
from tests.services import Reply, Service
from tests.services.apiary import Apiary


@pytest.mark.parametrize("workers", [1, 4])
@pytest.mark.parametrize("limit", [1, 2, 3, 5, 8, 13, 21, 34, 55, 89, 144])
def test_max_requests_covers_the_document_proofs_and_clean_up(limit, workers):
    service = Apiary("create_drops_a_field", "missing_crashes", "weight_is_text", login=True)
    report = service.run(max_requests=limit, workers=workers)
    assert report.requests == len(service.log) <= limit
    assert report.stop_reason == "max_requests"
    assert service.contents() == [{}, {}, {}]


def test_a_dropped_connection_is_not_retried_behind_the_budgets_back():
    service = Apiary()
    service.before = lambda request: Reply(0) if request.method == "GET" and "/hives/" in request.target else None
    report = service.run(max_requests=60)
    assert report.requests == len(service.log) <= 60


def test_a_small_budget_gives_every_operation_its_turn_first():
    report = Apiary().run(max_requests=60)
    assert all(operation.succeeded for operation in report.operations)
    assert any("--max-requests" in gap for gap in report.not_checked)


def test_max_time_stops_the_tests_but_not_the_clean_up(monkeypatch):
    service = Apiary()
    monkeypatch.setattr("restwright.runner.budget.monotonic", lambda: len(service.log))  # a second a request
    report = service.run(max_time=50)
    assert (report.stop_reason, report.exit_status) == ("max_time", 0)
    assert {request.method for request in service.log[52:]} == {"DELETE", "GET"}  # and the second look
    assert service.contents() == [{}, {}, {}]


def test_a_request_that_hangs_times_out_and_the_run_goes_on():
    def hang_once(request):
        if len(service.log) == 2:
            over.wait(60)

    service, over = Service(), threading.Event()
    service.route("GET /slow", lambda request: {})
    service.before = hang_once
    report = service.run(timeout=2)
    assert service.log[1].status == 0
    over.set()
    assert (report.operations[0].succeeded, report.bugs) == (True, [])


def test_a_huge_answer_is_cut_off_and_not_judged():
    service = Service()
    service.route("GET /dump", lambda request: ["x" * 1000] * 1000, answers={200: {"type": "object"}})
    report = service.run(max_response_bytes=10_000)
    assert (report.operations[0].succeeded, report.bugs) == (True, [])


def test_throttling_is_no_bug_and_leaves_nothing_behind():
    service, turns = Apiary(only_hives=True), count()
    busy = Reply(429, {"message": "Slow down."}, {"Retry-After": 0})
    service.before = lambda request: busy if next(turns) % 7 == 6 else None
    assert service.run().bugs == []
    assert not service.hives


def test_the_budget_keeps_a_request_back_for_each_removal():
    budget = Budget(4)
    budget.spend("explore", may_create=True)
    budget.owed += 1
    budget.spend("explore")
    with pytest.raises(Stop, match="max_requests"):
        budget.spend("explore", may_create=True)
    budget.spend("explore")
    budget.spend("clean")
    with pytest.raises(Stop, match="max_requests"):
        budget.spend("clean")
