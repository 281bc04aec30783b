"""What `diff` reports, and what it does not."""

import asyncio
import random

import pytest

from restwright import baseline
from restwright.engine import replay
from restwright.errors import RestwrightError
from restwright.reports.text import contrast
from tests.baseline.billing import Billing
from tests.baseline.support import diff, record, recorded
from tests.services.server import Reply


def changes(report):
    return sorted((finding.check, finding.subject.rpartition(".")[2]) for finding in report.findings)


def test_another_instance_shows_no_change_and_is_left_clean():
    service = Billing("flaky-once", base="/v2")
    report = diff(service).report
    assert (report.findings, report.not_checked, report.exit_status) == ([], [], 0)
    assert report.compared["compared"] == report.compared["steps"] > 50
    assert list(service.customers) == ["1"]


def test_other_data_shows_no_change_but_a_regression_still_shows():
    report = diff(Billing("tax", customers=40)).report
    assert changes(report) == [("changed-value", "tax")]
    assert "GET /customers" in report.unfinished[0]


def test_a_clock_that_is_a_day_ahead_shows_no_change():
    assert diff(Billing(days=1)).report.findings == []


def test_each_regression_is_one_finding_with_before_and_after():
    service = Billing("tax", "term", "no-currency", "issued-twice", "open-to-all", "note-lost", "plan-price")
    report = diff(service).report
    assert changes(report) == [
        ("changed-access", ""),
        ("changed-value", "due"),
        ("changed-value", "note"),
        ("changed-value", "price"),
        ("changed-value", "tax"),
        ("dropped-field", "currency"),
        ("now-accepted", ""),
    ]
    by_check = {finding.check: finding for finding in report.findings}
    assert report.exit_status == 1
    assert contrast(by_check["now-accepted"]) == "status: was 409, is now 200"
    assert contrast(by_check["dropped-field"]) == 'currency: was "EUR", is now absent'
    assert [step.operation for step in by_check["dropped-field"].scenario.steps] == [
        "POST /customers",
        "POST /invoices",
    ]
    assert any("With it changed: total." in finding.summary for finding in report.findings)


def test_a_new_required_input_is_one_finding_that_replay_understands():
    report = diff(Billing("needs-email")).report
    [bug] = report.bugs
    assert (bug.check, bug.operation, "email" in bug.actual) == ("now-refused", "POST /customers", True)
    assert "follow a step with another status" in report.not_checked[0]
    for switches, verdict in ((["needs-email"], "still fails"), ([], "fixed")):
        with Billing(*switches) as service:
            [replayed] = asyncio.run(replay(report, [bug], service.config(url=service.url)))
        assert replayed.result == verdict


def test_a_new_field_and_a_reworded_message_are_shown_and_do_not_fail():
    report = diff(Billing("new-field", "reworded")).report
    assert changes(report) == [("new-field", "language"), ("reworded-message", "message")]
    assert report.exit_status == 0


def test_a_new_field_that_is_write_only_fails():
    assert [(bug.check, bug.subject) for bug in diff(Billing("shows-pin")).report.bugs] == [("exposed-field", "pin")]


def test_a_field_that_the_user_marks_as_noise_is_not_compared():
    assert changes(diff(Billing("tax"), noise=["tax", "GET /plans total"]).report) == [("changed-value", "total")]


def test_accepting_a_change_updates_only_that_part():
    switches = ("tax", "no-currency", "issued-twice")
    findings = {finding.check: finding.id for finding in diff(Billing(*switches)).report.findings}
    job = diff(Billing(*switches), accept=[findings["changed-value"], findings["now-accepted"]])
    text = baseline.dumps(job.accepted)
    assert changes(diff(Billing(*switches), text).report) == [("dropped-field", "currency")]
    untouched = [line for line in recorded().splitlines() if '"operation":"POST /customers"' in line]
    assert set(untouched) <= set(text.splitlines())


def test_only_a_change_that_occurs_can_be_accepted():
    with pytest.raises(RestwrightError, match="no change abc123"):
        diff(Billing(), accept=["abc123"], writes="none")


@pytest.mark.parametrize(
    ("after", "reply", "stop_reason"),
    [
        (0, Reply(404), "service_lost"),
        (0, Reply(200), "service_lost"),
        (0, Reply(401), "login_lost"),
        (60, Reply(404), "service_lost"),
        (60, Reply(403), "_lost"),
    ],
)
def test_an_outage_is_neither_a_change_nor_green(after, reply, stop_reason):
    service = Billing()
    service.before = lambda request: reply if len(service.log) > after else None
    report = diff(service, timeout=0.2).report
    assert (report.findings, report.exit_status) == ([], 3)
    assert report.stop_reason.endswith(stop_reason)


def test_a_second_user_whose_login_is_lost_is_not_a_change():
    service = Billing()
    service.before = lambda request: Reply(401) if request.user == "omar" else None
    report = diff(service).report
    assert (report.findings, report.stop_reason) == ([], "login_lost")


def test_a_replay_that_is_cut_short_is_not_green():
    assert diff(Billing(), max_requests=60).report.exit_status == 3


def test_it_obeys_writes():
    service = Billing()
    report = diff(service, writes="none").report
    assert (service.writes, report.findings, report.exit_status) == ([], [], 0)
    assert "--writes is none" in " ".join(report.not_checked)


def test_a_setting_that_a_sequence_writes_is_put_back():
    with Billing() as service:
        text = record(service, service.config(max_requests=500, writes="any", include=["/settings", "^POST"]))
    assert "PUT /settings" in baseline.loads(text).reached
    fresh = Billing()
    assert diff(fresh, text, writes="any").report.findings == []
    assert service.settings == fresh.settings == {"currency": "EUR"}


def test_a_record_that_the_replay_leaves_by_chance_is_other_data():
    class Littering(Billing):
        def delete(self, request):
            if not self.flaked:
                self.flaked = bool(self.add_customer({"name": "Left over"}, request.user))
            return super().delete(request)

    report = diff(Littering()).report
    assert report.findings == []
    assert any("left behind" in reason for reason in report.unfinished)


def test_a_token_that_happens_to_look_like_a_word_is_no_change():
    class Stamped(Billing):
        def __init__(self, alphabet):
            self.alphabet = alphabet
            super().__init__()

        def add_customer(self, values, owner):
            stamp = "".join(random.choice(letters) for letters in self.alphabet * 8)
            return super().add_customer(values | {"stamp": stamp}, owner)

    with Stamped(["abcdef", "0123456789"]) as service:
        text = record(service)
    assert "stamp of " in text
    assert diff(Stamped(["ghijkl"]), text).report.findings == []
