"""Files that released versions wrote must keep working. Add samples; never change one."""

import json

import pytest

from restwright.errors import RestwrightError
from restwright.scenario import Report
from restwright.scenario.rules import load_rules
from tests.reports.making import SAMPLES, demo_subject
from tests.support.cli import restwright, run_demo, write_demo_config

REPORT, RULES = SAMPLES / "report-1.json", SAMPLES / "rules-1.toml"


def test_a_new_report_has_every_key_of_the_saved_one():
    old, new = json.loads(REPORT.read_text()), json.loads(json.dumps(demo_subject().report.to_json()))
    for before, now in ((old, new), *((old[key][0], new[key][0]) for key in ("findings", "operations"))):
        assert {key: type(now[key]) for key in before} == {key: type(value) for key, value in before.items()}
    assert {f["id"] for f in old["findings"]} <= {f["id"] for f in new["findings"]}


def test_the_saved_report_replays(faulty_demo, correct_demo):
    write_demo_config()
    assert restwright("replay", REPORT, "--url", faulty_demo.url).stdout.endswith("still fails: 2\n")
    assert restwright("replay", REPORT, "--url", correct_demo.url).stdout.endswith("fixed: 2\n")


def test_the_saved_rules_apply(faulty_demo):
    rules = load_rules(RULES)
    assert [rule.name for rule in rules.rule] == ["No room is free"]
    findings = {finding.id: finding for finding in run_demo(faulty_demo, rules=str(RULES)).findings}
    assert findings[rules.accepted[0].id].source == "rule"
    assert rules.dismissed[0].id not in findings


def test_added_keys_are_ignored_and_a_newer_format_is_refused():
    data = json.loads(REPORT.read_text())
    assert Report.parse(json.dumps(data | {"later": 1}), "r") == Report.load(REPORT)
    with pytest.raises(RestwrightError, match="Upgrade"):
        Report.parse(json.dumps(data | {"format": 2}), "r")
