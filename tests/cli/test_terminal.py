"""On a real terminal, and in a real shell."""

import json
import os
import pty
import re
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from tests.support.cli import write_demo_config
from tests.support.plain_server import plain_server


def on_terminal(*arguments, term="xterm-256color"):
    ours, theirs = pty.openpty()
    environment = {"TERM": term, "COLUMNS": "100", "PYTHONUTF8": "1"}
    command = [sys.executable, "-m", "restwright", *arguments]
    output = b""
    with (
        subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=environment),
        open(ours, "rb", 0) as screen,
    ):
        os.close(theirs)
        with suppress(OSError):  # how Linux says that the program has ended
            while chunk := screen.read(65536):
                output += chunk
    return output.decode()


def test_progress_is_one_live_line_that_goes_away(faulty_demo):
    write_demo_config()
    output = on_terminal("run", faulty_demo.document, "--no-explore")
    progress, _, findings = output.partition("\x1b[?25h")  # the cursor is shown again
    assert len(set(re.findall(r"\d+/12 operations, ([\d,]+)/[\d,]+ requests", progress))) > 1
    assert "Discovering…" not in progress
    assert "\x1b[31m\x1b[1mBUG" in findings
    assert max(map(len, re.sub(r"\x1b\[[\d;?]*\w", "", findings).splitlines())) <= 100


def test_a_dumb_terminal_gets_plain_lines(correct_demo):
    assert "\r\nDiscovering…\r\n" in on_terminal("run", correct_demo.document, "--max-requests", "20", term="dumb")


def test_a_hostile_service_cannot_steer_the_terminal():
    attack = "\x1b]0;owned\x07\x1b[2J\x9b[red]\r\nBUG forged"
    paths = {"/ok": {"get": {}}, "/crash": {"get": {}}, "/no": {"get": {"parameters": [{"$ref": f"#/{attack}"}]}}}
    answers = {"/doc": (200, {"openapi": "3.0.3", "info": {"title": attack}, "paths": paths}), "/ok": (200, {})}
    with plain_server(lambda request: answers.get(request.target, (500, attack.encode()))) as server:
        output = on_terminal("run", f"{server.url}/doc", "--curl")
    assert json.loads(Path("restwright-report.json").read_text())["findings"][0]["evidence"][0]["response"] == attack
    assert output.count("\\x1b]0;owned\\x07") >= 3
    assert not re.search("\x1b]|\x07|\x1b\\[2J|\x9b|\nBUG forged", output)


@pytest.mark.parametrize(
    ("typed", "offered"), [("rep", ["replay"]), ("run --sa", ["--sarif"]), ("run --fail-on q", ["question"])]
)
def test_bash_completes(typed, offered):
    script = f"""
        eval "$(_RESTWRIGHT_COMPLETE=bash_source restwright)"
        COMP_WORDS=(restwright {typed}) COMP_CWORD={len(typed.split())}
        _restwright_completion restwright
        echo "${{COMPREPLY[@]}}"
    """
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    result = subprocess.run(["bash", "-c", script], capture_output=True, text=True, env=os.environ | {"PATH": path})
    assert result.stdout.split() == offered, result.stderr
