"""Exit statuses, and the commands that follow a run."""

import json
import os
import re
import shlex
import signal
import socket
import subprocess
import sys
from pathlib import Path

import pytest

import restwright as package
from restwright import demo
from tests.support.cli import restwright, write_demo_config

COMMAND = [sys.executable, "-m", "restwright"]


def report():
    return json.loads(Path("restwright-report.json").read_text())


def test_0_with_every_format_for_a_correct_service(correct_demo):
    write_demo_config()
    formats = ("junit", "sarif", "markdown", "html", "har", "wfc")
    result = restwright("run", correct_demo.document, *(f"--{name}=out/é {name}" for name in formats))
    assert (result.returncode, result.stderr) == (0, "")
    assert result.stdout.startswith("Writes: own")
    assert "\x1b" not in result.stdout
    assert "Coverage of the document: 12 of 12 operations" in result.stdout
    assert sorted(file.name for file in Path("out").iterdir() if file.stat().st_size) == sorted(
        f"é {n}" for n in formats
    )


def test_1_until_the_bugs_are_known_and_again_when_that_expires(faulty_demo):
    write_demo_config()
    assert restwright("run", faulty_demo.document, "--no-explore").returncode == 1
    assert restwright("known", "--expires", "2001-01-01").returncode == 2
    assert f"Added {len(demo.FAULTS)} findings" in restwright("known", "--expires", "2999-01-01").stdout
    again = restwright("run", faulty_demo.document, "--no-explore", "--seed", 2)
    assert (again.returncode, {finding["status"] for finding in report()["findings"]}) == (0, {"known"})

    config = Path("restwright.toml")
    config.write_text(config.read_text().replace("2999", "2001", 1))
    expired = restwright("run", faulty_demo.document, "--no-explore")
    assert (expired.returncode, expired.stdout.count("was known until 2001-01-01")) == (1, 1)


def test_fail_on_never_and_the_report_on_standard_output_match_the_python_api(faulty_demo):
    write_demo_config("explore = false")
    result = restwright("run", faulty_demo.document, "--fail-on", "never", "--json", "-")
    assert (result.returncode, "BUG" in result.stderr) == (0, True)
    printed, returned = json.loads(result.stdout), package.run(faulty_demo.document).to_json()
    assert printed.keys() == returned.keys()
    assert [f["id"] for f in printed["findings"]] == [f["id"] for f in returned["findings"]] != []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["rnu"], "Did you mean `restwright run`?"),
        (["api.yaml"], "Did you mean `restwright run SPEC`?"),
        (["run"], "Missing argument"),
        (["run", "gone\x1b.yaml"], "gone?.yaml: No such file"),
        (["run", "gone.yaml", "--html", "."], "Cannot write ."),
        (["replay", "gone.json"], "No such file"),
    ],
)
def test_2_with_a_message(arguments, message):
    result = restwright(*arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr


def test_3_when_the_service_is_not_there():
    Path("api.yaml").write_text(demo.service.DOCUMENT, "utf-8")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = restwright("run", "api.yaml", "--url", f"http://127.0.0.1:{closed.getsockname()[1]}")
    assert (result.returncode, report()["stop_reason"]) == (3, "service_lost")
    assert "Cannot connect" in result.stdout


def test_3_when_nothing_is_selected(correct_demo):
    result = restwright("run", correct_demo.document, "--include", "no such thing")
    assert (result.returncode, "Nothing was tested" in result.stdout) == (3, True)


@pytest.mark.parametrize("debug", ["", "1"])
def test_4_for_a_fault_of_restwright(debug):
    program = "import restwright.cli.run as run, restwright.cli as cli; run.run_with = None; cli.main()"
    environment = os.environ | {"RESTWRIGHT_DEBUG": debug}
    result = subprocess.run(
        [sys.executable, "-c", program, "run", "x"], capture_output=True, text=True, env=environment
    )
    assert (result.returncode, "Traceback" in result.stderr) == (4, bool(debug))


def test_130_with_the_reports_so_far(correct_demo):
    write_demo_config()
    arguments = ["run", correct_demo.document, "--rounds", "1000", "--har", "run.har"]
    with subprocess.Popen([*COMMAND, *arguments], stdout=subprocess.PIPE, text=True) as process:
        next(line for line in process.stdout if line.startswith("Probing"))
        process.send_signal(signal.SIGINT)
        assert "Interrupted." in process.stdout.read()
    assert (process.returncode, report()["stop_reason"]) == (130, "interrupted")
    assert json.loads(Path("run.har").read_text())["log"]["entries"]


def test_a_reader_that_leaves_changes_nothing(correct_demo):
    write_demo_config()
    with subprocess.Popen([*COMMAND, "run", correct_demo.document, "--no-explore"], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert (process.returncode, report()["stop_reason"], correct_demo.house.bookings) == (0, "done", {})


def test_the_printed_replay_command_gives_each_of_its_three_answers(correct_demo):
    write_demo_config()
    with demo.serve(["lost-note"]) as faulty:
        printed = re.search(
            r"restwright (replay .*)", restwright("run", faulty.document, "--no-explore", "--json", "my run").stdout
        )
        replay = shlex.split(printed[1])
        results = {
            (1, "still fails"): restwright(*replay),
            (0, "fixed"): restwright(*replay, "--url", correct_demo.url),
            (3, "could not set up"): restwright(*replay, "--url", correct_demo.url, "--writes", "none"),
        }
        Path("restwright.toml").unlink()
        results[3, "could not set up "] = without_login = restwright(*replay)
    for (status, answer), result in results.items():
        assert (result.returncode, f"\n{answer} " in result.stdout) == (status, True), result.stdout
    assert "this replay has none" in without_login.stdout
