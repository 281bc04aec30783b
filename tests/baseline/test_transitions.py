"""Each state that an update can set is recorded on its own, for both users."""

import pytest

from tests.baseline.explored import assert_unchanged, explored, found
from tests.baseline.support import diff
from tests.services.theatre import Theatre


def report_on(*switches):
    return diff(Theatre(*switches), explored(Theatre, 1500)).report


def test_a_fresh_instance_shows_no_change():
    assert_unchanged(report_on())


@pytest.mark.parametrize(
    ("switch", "check"), [("closing-wipes-blurb", "changed-value"), ("anyone-closes", "changed-access")]
)
def test_a_fault_of_one_transition_shows(switch, check):
    assert (check, "PATCH /shows/{id}") in found(report_on(switch))
