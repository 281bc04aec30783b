"""Known findings, requirements, and reports that survive a broken standard output."""

import json
import socket
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest

from restwright import probes
from restwright.config import Config
from restwright.engine.gate import apply_gate
from restwright.probes import Case
from restwright.scenario import OperationResult, Report
from tests.reports.making import finding_for
from tests.support.cli import restwright, run_demo, write_demo_config


def gated(findings=(), stop_reason="done", unfinished=(), **settings):
    operations = [OperationResult("GET /a", True), OperationResult("POST /a", False, "answered 409")]
    report = Report(1, 9, stop_reason, [], operations, list(findings), unfinished=list(unfinished))
    apply_gate(report, Config.model_validate(settings))
    return report


@pytest.mark.parametrize(
    ("entry", "status"),
    [
        ({"id": "abc123"}, 0),
        ({"id": "merged"}, 0),
        ({"id": "moved", "cause": "taken"}, 0),
        ({"id": "abc123", "cause": "another"}, 1),
        ({"id": "abc123", "expires": "2001-01-01"}, 1),
    ],
)
def test_a_known_entry_matches_by_cause_or_else_by_id(entry, status):
    assert gated([finding_for(cause="taken", aliases=["merged"])], known=[entry]).exit_status == status


def test_an_entry_that_no_longer_occurs_is_reported_and_pruned():
    known = [{"id": "abc123"}, {"id": "mended"}, {"id": "of-diff", "cause": "change-1"}]
    assert gated([finding_for()], "max_time", known=known).stale_known == []
    gated([finding_for()], known=known).save("restwright-report.json")
    Path("restwright.toml").write_text('[[known]]\nid = "abc123"\n[[known]]\nid = "mended"\n')
    assert "Removed mended" in restwright("known", "--prune").stdout
    assert Path("restwright.toml").read_text() == '[[known]]\nid = "abc123"\n'


@pytest.mark.parametrize(
    ("require", "unmet"),
    [
        ({"operations": ["^GET"], "share": 50}, []),
        ({"operations": ["/a$"]}, ["POST /a did not succeed"]),
        ({"operations": ["/renamed"]}, ["`/renamed` matches no operation under test"]),
        ({"share": 51}, ["1 of 2 operations succeeded, which is under 51%"]),
        ({"finished": True}, ["1 of the checks did not finish"]),
    ],
)
def test_a_missed_requirement_is_exit_3(require, unmet):
    report = gated(unfinished=["the remaining probes"], require=require)
    assert (report.unmet, report.exit_status) == (unmet, 3 if unmet else 0)


def short_run(service, *options, **streams):
    write_demo_config()
    command = [sys.executable, "-m", "restwright", "run", service.document, "--max-requests", "40", *options]
    return subprocess.run(command, **streams).returncode


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_standard_output_costs_neither_report_nor_exit_status(correct_demo):
    with open("/dev/full", "w") as full:
        assert short_run(correct_demo, "--require-finished", stdout=full) == 3
    assert Report.load("restwright-report.json").unmet == ["1 of the checks did not finish"]


def test_a_dash_means_the_open_stream_even_if_that_is_a_socket(correct_demo):
    ours, theirs = socket.socketpair()
    with ours, theirs:
        assert short_run(correct_demo, "--json", "/dev/null", "--sarif", "-", stdout=theirs) == 0
        assert json.loads(ours.recv(2**20))["version"] == "2.1.0"


def test_a_run_that_tested_nothing_keeps_the_earlier_default_report(correct_demo):
    gated([finding_for()]).save("restwright-report.json")
    assert short_run(correct_demo, "--include", "nothing") == 3
    assert "It is wrong." in restwright("show", "restwright-report.json", "abc123").stdout


def test_a_fault_of_restwright_inside_a_probe_is_exit_4(correct_demo, monkeypatch):
    def cases(client, resource):
        yield Case("It trips", (1 // 0 for _ in "x"), None)

    monkeypatch.delenv("RESTWRIGHT_DEBUG")
    monkeypatch.setattr(probes, "FAMILIES", [SimpleNamespace(cases=cases)])
    report = run_demo(correct_demo)
    assert (report.exit_status, "ZeroDivisionError" in report.unfinished[0]) == (4, True)
