from tests.support.cli import restwright, run_demo


def test_the_demo_shows_its_bugs_and_exits_0():
    result = restwright("demo")
    assert result.returncode == 0, result.stderr
    assert result.stdout.startswith("Writes: own")
    assert "BUG  lost-write  PATCH /bookings/{id}" in result.stdout


def test_the_correct_service_has_no_finding_and_is_left_as_it_was(correct_demo):
    rooms = dict(correct_demo.house.rooms)
    report = run_demo(correct_demo)
    assert report.findings == []
    assert all(operation.succeeded for operation in report.operations)
    assert (correct_demo.house.rooms, correct_demo.house.bookings) == (rooms, {})
