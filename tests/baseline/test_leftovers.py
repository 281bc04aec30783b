"""A write that has only succeeded on what other sequences left behind may be refused on a fresh instance."""

from dataclasses import replace

from restwright import baseline
from tests.baseline.explored import assert_unchanged, explored, found, with_sequences
from tests.baseline.payroll import Payroll
from tests.baseline.support import diff

PAY = "POST /payruns"


def recorded():
    return explored(Payroll, 400)


def paying_first():
    """The baseline, after a pay run that counts on approved timesheets which a fresh instance lacks."""
    known = baseline.loads(recorded())
    pay = next(one for one in known.steps if one.step.operation == PAY and one.succeeded)
    alone = replace(pay, step=replace(pay.step, after=[]))
    return with_sequences(recorded(), [[alone], *known.sequences])


def test_a_fresh_instance_shows_no_change():
    assert_unchanged(diff(Payroll(), recorded()).report)


def test_only_the_refusals_of_what_rests_on_leftovers_are_kept():
    assert list(baseline.loads(recorded()).surroundings.refusals) == [PAY]


def test_a_usual_refusal_is_no_change_whichever_numbers_it_names():
    report = diff(Payroll(first_run=880_001), paying_first()).report
    assert (found(report), report.exit_status) == ([], 0)
    assert report.not_checked == ["1 of the steps (they rest on what other sequences leave behind)"]
    assert report.compared["compared"] == report.compared["steps"] - 1


def test_another_refusal_is_a_change():
    assert ("now-refused", PAY) in found(diff(Payroll("other-refusal"), paying_first()).report)


def test_the_usual_refusal_is_a_change_once_the_operation_never_works():
    report = diff(Payroll("never-pays"), recorded()).report
    assert (found(report), report.exit_status) == ([("now-refused", PAY)], 1)
