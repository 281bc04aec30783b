"""What the explorer promises apart from its findings: bounds, progress, lanes, and aiming at rules."""

import threading
import time
from pathlib import Path

from restwright.engine.events import Gained
from restwright.explorer.exploration import MAX_STEPS
from tests.explorer.hire.table import Hire
from tests.explorer.hire.views import Cards
from tests.explorer.parts import Parts
from tests.explorer.running import explore, raised
from tests.explorer.workshop import Workshop

JOBS = ["^(POST|GET|DELETE) /jobs(/{id})?$", "lines", "^POST /parts$|^GET /parts/{id}$"]


def test_episodes_are_bounded_and_progress_is_reported():
    episodes, events = [], []
    report = explore(Workshop(), on_episode=episodes.append, listener=events.append, max_requests=1500, include=JOBS)
    assert max(len(episode.outcomes) for episode in episodes) <= MAX_STEPS
    assert episodes[0].novelties
    assert any(not episode.novelties for episode in episodes)
    (gained,) = [event for event in events if isinstance(event, Gained)]
    assert (gained.requests, gained.findings) == (1000, 0)
    assert gained.behaviours > 30
    assert not [path for path in report.left if path.startswith("/jobs")]


def test_a_seed_decides_the_way():
    def way(seed):
        service = Parts()
        explore(service, max_requests=250, seed=seed)
        return [(request.operation, request.status) for request in service.log]

    assert way(1) == way(1) != way(2)


def test_lanes_overlap_and_do_not_disturb_each_other():
    service, lock, waiting, most = Workshop(), threading.Lock(), set(), []

    def slowly(request):
        with lock:
            waiting.add(id(request))
            most.append(len(waiting))
        time.sleep(0.002)
        waiting.discard(id(request))
        service.authenticate(request)

    service.before = slowly
    report = explore(service, max_requests=1500, workers=8)
    assert max(most[-900:]) > 1
    assert not raised(report)


def test_existing_records_are_left_alone_and_lasting_ones_are_few():
    service = Parts().seed()
    existing = {key: dict(part) for key, part in service.parts.items()}
    report = explore(service, max_requests=900, writes="own")
    assert {key: service.parts[key] for key in existing} == existing
    assert len(report.left) < 60


def test_copies_that_are_removed_with_the_last_requests_are_not_said_to_be_left():
    service = Hire(Cards)
    report = explore(service, max_requests=200)
    assert sorted(report.left) == [f"/cards/{key}" for key in service.table.rows]


def test_a_rule_is_tried_on_values_that_are_not_zero():
    rule = 'name = "flat fee"\noperation = "GET /jobs/{id}"\n'
    rule += 'expect = "not (response.body.discount and response.body.line_count > 1)"\n'
    Path("rules.toml").write_text(f"[[rule]]\n{rule}")
    report = explore(Workshop(), ("rule", "GET /jobs/{id}", "bug"), max_requests=1200, include=JOBS, rules="rules.toml")
    assert ("rule", "GET /jobs/{id}") in raised(report)


def test_a_service_with_nothing_but_a_read_is_explored():
    report = explore(Parts().seed(), max_requests=120, include=["^GET /parts$"])
    assert report.stop_reason == "done"
    assert report.requests > 100
