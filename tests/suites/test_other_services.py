"""What the probes check on richer services than the demo's holds in an exported suite too."""

import pytest

from tests.probes.test_checks import null_ignored
from tests.probes.test_frameworks import Clinics
from tests.suites.tools import run_suite
from tests.support.cli import restwright


@pytest.mark.parametrize(("make", "fault"), [(Clinics, "city"), (null_ignored, True)])
def test_it_passes_on_the_correct_service_and_fails_on_the_faulty_one(make, fault):
    with make("") as correct:
        correct.run().save("report.json")
        assert restwright("export", "report.json", "--out", "suite").returncode == 0
        results = run_suite("suite", {"API_URL": correct.url})
    assert set(results.values()) == {"passed"}, results.output
    with make(fault) as faulty:
        assert run_suite("suite", {"API_URL": faulty.url}).having("failed")
