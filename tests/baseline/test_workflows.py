"""What a recording reaches in a workflow, and what it still expects of a list that has piled up."""

import pytest

from restwright import baseline
from tests.baseline.explored import assert_unchanged, explored, found
from tests.baseline.studio import Studio
from tests.baseline.support import diff, record

REMOVE = "DELETE /jobs/{id}/shots/{shot_id}"


def recorded():
    return explored(Studio, 2500, "any")


def report_on(*switches):
    return diff(Studio(*switches), recorded(), writes="any").report


def test_a_fresh_instance_shows_no_change():
    assert_unchanged(report_on())


def test_a_write_that_a_parent_s_new_state_no_longer_forbids_shows():
    assert found(report_on("frozen-shots-go")) == [("now-accepted", REMOVE)]


def test_a_figure_that_the_last_deletion_leaves_behind_shows():
    [finding] = report_on("last-shot-counts").findings[:1]
    assert (finding.check, finding.subject) == ("changed-value", "shot_count")


def test_a_fault_for_one_member_of_an_enum_behind_a_large_deposit_shows():
    findings = report_on("sound-is-free").findings
    assert "POST /jobs/{id}/pay" in {name for one in findings for name in (one.operation, *one.related_operations)}


@pytest.mark.parametrize(
    ("switch", "summary"),
    [
        ("sorts-as-text", "The list is no longer sorted by rate."),
        ("page-too-many", "The list is no longer counted rightly by total_pages."),
    ],
)
def test_a_broken_law_of_a_list_shows(switch, summary):
    assert [finding.summary for finding in report_on(switch).findings] == [summary]


def test_a_law_that_the_recorded_version_breaks_is_not_expected():
    class Faulty(Studio):
        def __init__(self):
            super().__init__("page-too-many")

    text = explored(Faulty, 1200, "any")
    assert "free of repeats" in text
    assert "counted rightly" not in text


def test_a_number_that_may_be_any_record_s_key_is_not_recorded():
    bodies = [one.step.body for one in baseline.loads(recorded()).steps if isinstance(one.step.body, dict)]
    assert any(type(body.get("rate")) is int for body in bodies)
    assert [body for body in bodies if body.get("referrer") in range(1, 10_000)] == []


def test_no_budget_goes_to_episodes_that_rest_on_such_a_number():
    with Studio() as service:
        record(service, service.config(max_requests=1500, writes="any", explore=True, seed=3))
    made = [request.json for request in service.log if (request.operation, request.status) == ("POST /clients", 201)]
    assert sum("referrer" in body for body in made) < len(made) / 10
