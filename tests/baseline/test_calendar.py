"""Bookings that cannot be removed keep their days, so a sequence is played again on others."""

import pytest

from restwright import baseline
from restwright.baseline.calendar import Calendar, moved
from restwright.scenario import Step, ref
from tests.baseline.explored import assert_unchanged, explored, found
from tests.baseline.hall import Hall
from tests.baseline.support import diff

BOOK = "POST /bookings"
STAY = Step("stay", BOOK, body={"start_date": ref("today(3)"), "end_date": ref("today(5)")})


def recorded():
    return explored(Hall, 500)


def recorded_freely():
    """Without the limit on records that cannot be removed."""
    return explored(Hall, 1000, "any")


def test_bookings_are_recorded_and_a_fresh_instance_shows_no_change():
    assert {BOOK, "GET /bookings/{id}"} <= baseline.loads(recorded()).reached
    assert_unchanged(diff(Hall(), recorded()).report)


def test_an_instance_whose_days_an_earlier_diff_has_taken_shows_no_change():
    first, second = Hall(), Hall()
    diff(first, recorded())
    second.bookings, second.ids = dict(first.bookings), first.ids
    assert_unchanged(diff(second, recorded()).report)
    assert len(second.bookings) >= 2 * len(first.bookings) > 0


def test_a_date_that_follows_from_moved_dates_is_still_compared():
    [finding] = diff(Hall("pays-early"), recorded()).report.findings
    assert (finding.check, finding.subject) == ("changed-value", "pay_by")


def test_a_partial_overlap_that_is_now_accepted_shows():
    assert found(diff(Hall("only-same-start"), recorded_freely(), writes="any").report) == [("now-accepted", BOOK)]


def test_an_overlap_that_is_now_accepted_shows():
    assert ("now-accepted", BOOK) in found(diff(Hall("any-overlap"), recorded_freely(), writes="any").report)


def test_a_change_that_the_limit_on_lasting_records_keeps_from_being_confirmed_is_not_green(monkeypatch):
    text = recorded()
    monkeypatch.setattr("restwright.runner.execution.MAX_LASTING", 2)
    report = diff(Hall("pays-early"), text).report
    assert (report.findings, report.exit_status) == ([], 3)
    assert "could not be tried again" in report.unmet[0]


def test_a_hall_that_refuses_every_day_shows():
    service = Hall()
    service.bookings["1"] = {"start_date": "0001-01-01", "end_date": "9999-12-31"}
    assert found(diff(service, recorded()).report) == [("now-refused", BOOK)]


def test_dates_move_away_from_today_and_today_stays():
    step = Step("stay", BOOK, query={"since": ref("today(-2)")}, body=[{"on": ref("today(0)")}, ref("noon(4)"), "x"])
    shifted = moved(step, 14)
    assert shifted.query == {"since": ref("today(-16)")}
    assert shifted.body == [{"on": ref("today(0)")}, ref("noon(18)"), "x"]


def test_a_step_without_dates_gets_no_other_days():
    assert Calendar(1).another_shift(Step("guest", "POST /guests", body={"name": ref("unique()")})) == 0


def test_shifts_are_whole_weeks_try_near_days_too_and_end():
    calendar, shifts = Calendar(1), []
    for _ in range(4):
        shifts.append(calendar.another_shift(STAY))
        calendar.note(STAY, shifts[-1], has_helped=False)
    far, near, far_again, none = shifts
    assert (far % 7, near % 7, far_again % 7, none) == (0, 0, 0, 0)
    assert min(far, far_again) >= 364 > 56 >= near > 0


@pytest.mark.parametrize(("helped", "least", "most"), [(14, 7, 56), (700, 364, 3640)])
def test_the_kind_of_shift_that_has_helped_is_used_from_the_start(helped, least, most):
    calendar = Calendar(1)
    assert calendar.usual_shift([STAY]) == 0
    calendar.note(STAY, helped, has_helped=True)
    assert least <= calendar.usual_shift([STAY]) <= most
    assert calendar.usual_shift([Step("guest", "POST /guests")]) == 0
