"""A large report is held packed and written in pieces, and is the same file for that."""

import json
from dataclasses import replace

import pytest

from restwright.scenario import Report, Scenario, Step
from restwright.scenario.packed import Scenarios


@pytest.mark.parametrize("number", [0, 1, 400])
def test_a_report_has_the_same_text_however_many_scenarios_it_holds(number, tmp_path):
    step = Step("note", "POST /notes", body={"text": "a\nb", "tags": []})
    written = [Scenario(f"Note {index}", [step]) for index in range(number)]
    held = Scenarios()
    for scenario in written * 2:
        held.add(scenario)
    report = Report(1, 0, "done", [], [], [], passed=held.so_far())
    assert report.to_text() == json.dumps(replace(report, passed=written).to_json(), indent=1) + "\n"
    report.save(tmp_path / "report.json")
    assert Report.load(tmp_path / "report.json").passed == written == report.passed[:]
