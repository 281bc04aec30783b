"""The printed curl commands are run by bash."""

import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from restwright import demo
from restwright.reports.curl import curl_commands
from restwright.scenario import Evidence, Scenario, Step, ref
from tests.reports.making import HOSTILE, finding_for
from tests.support.cli import restwright, write_demo_config
from tests.support.plain_server import plain_server

pytestmark = pytest.mark.skipif(not (shutil.which("curl") and shutil.which("jq")), reason="curl or jq is not installed")
ALICE, BOB = (f"Authorization: {user['headers']['Authorization']}" for user in demo.USERS.values())


def bash(commands):
    environment = {"PATH": os.environ["PATH"], "CURL_AUTH": ALICE, "CURL_AUTH_2": BOB}
    result = subprocess.run(["bash", "-euc", "\n".join(commands)], capture_output=True, text=True, env=environment)
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout


def test_every_finding_of_the_demo_happens_again_after_the_clean_up(faulty_demo):
    write_demo_config()
    output = restwright("run", faulty_demo.document, "--curl", "--no-explore").stdout
    assert "demo-token" not in output
    findings = json.loads(Path("restwright-report.json").read_text())["findings"]
    assert len(findings) == len(demo.FAULTS)
    for finding, block in zip(findings, output.split("\nBUG  ")[1:], strict=True):
        commands = re.findall(r"(?m)^ +((?:r\d+=\$\()?curl .*)", block)
        steps = zip(commands, finding["evidence"], strict=True)
        answers = bash(commands)
        assert re.findall(r"(?m)^\d{3}$", answers) == [str(e["status"]) for c, e in steps if c.startswith("curl")]
        if finding["check"] == "lost-write":
            assert f'"note": {finding["actual"]}' in answers.splitlines()[-2]


@pytest.mark.parametrize("media_type", ["application/json", "text/plain", "multipart/form-data"])
def test_hostile_text_arrives_byte_for_byte_and_runs_nothing(media_type):
    text = "@/etc/hostname `touch ran` $(touch ran) ! \\ é " + HOSTILE.replace("\0", "")
    finding = finding_for(body=text if media_type == "text/plain" else {"a": text}, media_type=media_type)
    with plain_server(lambda _: (200, {})) as server:
        headers = finding.evidence[0].request_headers | {"X-Odd": "'$(touch ran)'", "X-Empty": ""}
        sent = replace(finding.evidence[0], url=f"{server.url}/./a'$(id);?q[0]={{1,2}}&b", request_headers=headers)
        bash(curl_commands(replace(finding, evidence=[sent]), []))
    (got,) = server.received
    assert (got.target, got.body) == ("/./a'$(id);?q[0]={1,2}&b", sent.request_body.encode())
    assert got.headers.items() >= {(name.lower(), value) for name, value in headers.items()}
    assert os.listdir() == []


def test_values_come_anew_from_bodies_and_headers():
    steps = [
        Step("made", "POST /a"),
        Step("placed", "POST /b"),
        Step(
            "used",
            "PUT /a/{name}.json/{id}",
            path={"name": ref("made.body.items[0]['full-name']"), "id": ref("last_segment(placed.headers.location)")},
            query={"n": ref("made.body.n")},
            headers={"If-Match": ref("made.headers.etag")},
            body={"ns": [ref("made.body.n")], "text": ref("str(made.body.n)"), "own": ref("unique('x???')")},
            media_type="application/json",
        ),
        Step("peek", "HEAD /a"),
    ]
    answers = {
        "/a": (201, {"n": 8, "items": [{"full-name": "new name/2"}]}, {"ETag": '"v2"'}),
        "/b": (201, b"Created", {"Location": "/b/22"}),
    }
    with plain_server(lambda request: answers.get(request.target, (200, {}))) as server:
        old = ({"If-Match": '"v1"'}, '{"ns": [7], "text": "7", "own": "xabc"}')
        evidence = [
            Evidence("made", "first", "POST", f"{server.url}/a", 201),
            Evidence("placed", "second", "POST", f"{server.url}/b", 201),
            Evidence("used", "invalid", "PUT", f"{server.url}/a/old%20name.json/11?n=7", 200, *old),
            Evidence("peek", "anonymous", "HEAD", f"{server.url}/a", 200),
        ]
        bash(curl_commands(replace(finding_for(), scenario=Scenario("", steps), evidence=evidence), ["alice", "bob"]))
    used = server.received[2]
    assert (used.target, used.headers["if-match"]) == ("/a/new%20name%2F2.json/22?n=8", '"v2"')
    assert json.loads(used.body) == {"ns": [8], "text": "8", "own": "xabc"}
    logins = [request.headers.get("authorization") for request in server.received]
    assert logins == ["Bearer demo-token-alice", "Bearer demo-token-bob", "Bearer aW52YWxpZDppbnZhbGlk", None]
