"""Findings are reproduced, cut down, merged and named, and can be replayed."""

import asyncio
from datetime import date, timedelta

import pytest

from restwright.engine import replay
from restwright.scenario import Report
from tests.services import Reply, Service
from tests.services.apiary import Apiary
from tests.services.schemas import TEXT, WHOLE, array, record
from tests.services.shelf import Shelf

FAULTS = ("create_drops_a_field", "deleted_is_listed", "minimum_is_exclusive", "second_delete_crashes")


def only(report, check):
    [finding] = [finding for finding in report.findings if finding.check == check]
    return finding


def test_ids_are_the_same_across_seeds_and_workers():
    runs = [Apiary(*FAULTS).run(seed=seed, workers=workers) for seed, workers in ((1, 1), (2, 1), (3, 4))]
    first, *others = ({finding.id: finding.check for finding in report.findings} for report in runs)
    assert len(first) == len(FAULTS)
    assert others == [first, first]


def test_a_seed_fixes_the_requests():
    def requests(seed):
        service = Apiary(only_hives=True)
        service.run(seed=seed, max_requests=150)
        bodies = (request.json if request.content.startswith(b"{") else {} for request in service.log)
        # A made-up key must differ from run to run, like every unique value.
        return [
            (r.operation, r.status != 404 and r.path, r.status, body.get("frames"))
            for r, body in zip(service.log, bodies, strict=True)
        ]

    assert requests(7) == requests(7) != requests(8)


def test_a_finding_is_cut_to_the_steps_and_fields_that_matter():
    report = Apiary("create_drops_a_field", "deleted_is_listed", only_hives=True).run()
    create, read = only(report, "lost-write").scenario.steps
    assert (set(create.body), read.operation) == ({"label", "keeper_email"}, "GET /hives/{hive_id}")
    writes = [step for step in only(report, "deleted-still-listed").scenario.steps if step.method != "GET"]
    assert [(step.method, set(step.body or ())) for step in writes] == [("POST", {"label"}), ("DELETE", set())]


def test_cutting_keeps_the_field_that_brings_the_fault_on():
    finding = only(Apiary("apostrophe_crashes", only_hives=True).run(exclude=["^PUT|^PATCH"]), "crash")
    assert [set(step.body) for step in finding.scenario.steps] == [{"label", "notes"}]


def test_a_failure_that_does_not_come_back_is_only_a_question():
    service = Shelf("/notes", record("text", text=TEXT))
    service.before = lambda request: Reply(500) if request.method == "POST" and len(service.writes) == 1 else None
    report = service.run()
    assert (only(report, "crash").severity, report.exit_status) == ("question", 0)


def test_a_failure_that_needs_what_an_earlier_episode_did_to_a_shared_record_is_proven():
    def add(request):
        remarks.setdefault(service.find(request)["id"], []).append({"id": next(service.serials)})
        return Reply(201, remarks[service.find(request)["id"]][-1])

    def listed(request):
        rows = remarks.get(service.find(request)["id"], [])
        return rows if len(rows) < 3 else [{"id": "many"}]

    service, remarks = Shelf("/notes", record("text", text=TEXT)), {}
    answers = {200: array(record(id=WHOLE)), 404: None}
    service.route("POST /notes/{id}/remarks", add, body=record(text=TEXT), path={"id": WHOLE}, answers={201: None})
    service.route("GET /notes/{id}/remarks", listed, path={"id": WHOLE}, answers=answers)
    finding = only(service.run(exclude=["^PATCH"]), "response-schema")
    assert finding.severity == "bug"
    assert [step.operation for step in finding.scenario.steps].count("POST /notes/{id}/remarks") == 3


def test_a_proof_renews_a_value_that_a_shared_record_has_taken():
    plate = TEXT | {"pattern": "^[A-Z]{2}-[0-9]{4}$", "examples": ["KL-2041"]}
    service = Shelf("/vans", record("plate", plate=plate))
    service.check = lambda sent: all(row["plate"] != sent["plate"] for row in service.rows.values())
    service.route("GET /vans/{id}/mileage", lambda request: service.find(request) and Reply(500), **service.on_item)
    assert only(service.run(exclude=["^PATCH"]), "crash").severity == "bug"


def test_one_habit_is_one_finding_however_many_operations_have_it():
    service = Service()
    for name in "abcde":
        service.route(f"GET /{name}", lambda request: Reply(203, {}))
    [finding] = service.run().findings
    assert (finding.severity, len(finding.related_operations)) == ("enhancement", 4)


def test_one_unsaved_update_is_not_reported_once_for_each_field():
    report = Apiary("update_is_not_saved", only_hives=True).run(exclude=["^PUT"])
    assert 1 <= len(report.bugs) <= 3


@pytest.mark.parametrize(("days", "status", "exit_status"), [(0, "known", 0), (-1, "new", 1)])
def test_a_known_bug_does_not_fail_the_run_until_it_expires(days, status, exit_status):
    with Service() as service:
        service.route("GET /oops", lambda request: Reply(500))
        service.route("GET /fine", lambda request: {})
        known = {"id": service.run().bugs[0].id, "expires": date.today() + timedelta(days)}
        report = service.run(known=[known])
    assert (report.bugs[0].status, report.exit_status) == (status, exit_status)


def replayed(report, service):
    report.save("report.json")
    saved = Report.load("report.json")
    return {result.result for result in asyncio.run(replay(saved, saved.bugs, service.config(url=service.url)))}


@pytest.mark.parametrize("style", ["plain", "enveloped", "located"])
def test_replay_tells_failing_from_fixed_on_a_service_with_other_ids(style):
    faults = (*FAULTS, "wrong_parent_reads", "other_user_updates", "pages_overlap", "stale_etag_is_accepted")
    report = Apiary(*faults, "etags", style=style, login=True).run()
    assert len(report.bugs) >= len(faults)
    with Apiary(*faults, "etags", style=style, login=True) as service:
        before = service.stock(5)
        assert replayed(report, service) == {"still fails"}
        service.switches = {"etags"}
        assert replayed(report, service) == {"fixed"}
    assert service.contents() == before
    assert "/openapi.json" not in [request.target for request in service.log]


@pytest.mark.parametrize("status", [400, 401, 404, 503])
@pytest.mark.parametrize("method", ["POST", "GET|POST|PATCH|PUT|DELETE"])
def test_replay_never_says_fixed_because_the_set_up_failed(status, method):
    with Apiary("create_drops_a_field", "second_delete_crashes", only_hives=True) as service:
        report = service.run(exclude=["^PUT|^PATCH|^GET /hives$"])
        service.before = lambda request: Reply(status) if request.method in method else None
        assert replayed(report, service) == {"could not set up"}


def test_replay_obeys_the_write_mode():
    with Apiary("create_drops_a_field", only_hives=True) as service:
        report = service.run(max_requests=150)
        service.log.clear()
        [result] = asyncio.run(replay(report, report.bugs, service.config(writes="none")))
    assert (result.result, service.log) == ("could not set up", [])


def test_a_report_survives_half_a_surrogate_pair():
    service = Service()
    service.route("GET /odd", lambda request: {"n": "\ud83d"}, answers={200: record(n=WHOLE)})
    service.route("GET /refusal", lambda request: Reply(400, {"message": "\ud83d"}))
    service.run().save("report.json")
    assert Report.load("report.json").operations[0].succeeded
