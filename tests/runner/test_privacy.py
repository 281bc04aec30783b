"""Credentials reach no output, generated addresses reach no real host, and response text stays text."""

import base64
import json
import re
from pathlib import Path
from urllib.parse import quote

import pytest

from tests.services import Reply, Service
from tests.services.apiary import Apiary
from tests.services.schemas import EMAIL, TEXT, array, record
from tests.services.server import TOKENS
from tests.services.shelf import Shelf
from tests.support.cli import restwright


def everything_written(*processes):
    files = [path.read_text() for path in Path().rglob("*") if path.is_file() and path.name != "restwright.toml"]
    return "\n".join([*files, *(process.stdout + process.stderr for process in processes)])


def test_credentials_that_the_service_echoes_reach_no_output():
    class Indiscreet(Apiary):
        def read(self, request):
            told = request.headers.get("authorization", "")
            return Reply(500, {"message": f"{told} failed", "url": f"/?auth={quote(told)}"}, {"X-Debug": told})

        def delete(self, request):
            return Reply(409, {"message": f"Not with {request.headers.get('authorization')}"})

    with Indiscreet(login=True, only_hives=True) as service:
        service.write_config()
        run = restwright("run", service.spec, "--curl", "--max-requests", 80)
        crash = json.loads(Path("restwright-report.json").read_text())["findings"][0]["id"]
        written = everything_written(run, restwright("replay", "restwright-report.json", crash, "--curl"))
    assert run.returncode == 1
    assert "[redacted] failed" in written
    assert [token for token in TOKENS.values() if token in written] == []


@pytest.mark.parametrize(
    ("name", "value", "secret"),
    [
        ("X-Api-Key", "k/9+zq=7731", "k/9+zq=7731"),
        ("Cookie", "theme=dark; sid=c00kie-5521", "c00kie-5521"),
        ("Authorization", f"Basic {base64.b64encode(b'ines:correct-horse').decode()}", "correct-horse"),
        ("X-Tenant-Access", "8c1f0b7e6d5a4c3b2a19", "8c1f0b7e6d5a4c3b2a19"),
    ],
)
def test_each_kind_of_credential_is_masked_in_each_spelling(name, value, secret):
    service = Service()
    service.route("GET /oops", lambda request: Reply(500, {"plain": secret, "escaped": quote(secret, safe="")}))
    report = service.run(users={"ines": {"headers": {name: value}}})
    assert json.loads(report.bugs[0].evidence[0].response) == {"plain": "[redacted]", "escaped": "[redacted]"}


def test_a_cookie_from_the_service_is_never_sent_back():
    service = Apiary("session_cookie", login=True, only_hives=True)
    service.run()
    assert [request.target for request in service.log if "cookie" in request.headers] == []


def test_generated_hosts_and_addresses_are_reserved_ones():
    """The examples stand for real hosts. They are only ever values in a body to this test's own service."""
    fields = {
        "contact": EMAIL | {"examples": ["sales@acme.com"]},
        "billing_email": TEXT,
        "webhook": TEXT | {"default": "https://hooks.acme.com/in"},
        "mirrors": array(TEXT | {"format": "uri"}),
        "relay": TEXT | {"examples": ["smtp.acme.de"]},
        "broker": TEXT | {"examples": ["acme.co.uk:5672"]},
        "target": TEXT | {"pattern": r"^https?://[a-z.]+\.[a-z]+(/.*)?$", "examples": ["https://acme.com"]},
        "notify": TEXT | {"pattern": r"^\S+@\S+\.\S+$"},
        "gateway": TEXT | {"format": "ipv4", "examples": ["8.8.8.8"]},
        "origin": record("domain", domain=TEXT) | {"examples": [{"domain": "acme.org"}]},
    }
    service = Shelf("/senders", record(*fields, **fields))
    assert all(operation.succeeded for operation in service.run().operations)
    sent = " ".join(request.content.decode() for request in service.writes)
    hosts = set(re.findall(r"(?:[\w-]+\.)+[a-z]{2,}\b|\d+\.\d+\.\d+\.\d+", sent))
    assert "example.test" in hosts
    assert {host for host in hosts if not host.endswith("example.test") and not host.startswith("192.0.2.")} == set()


def test_response_text_cannot_steer_the_terminal():
    service = Service()
    noise = "\x1b[2J\x1b]0;title\x07\x9b31m\u202e[bold red]markup[/nothing]"
    service.route("GET /crash", lambda request: Reply(500, noise.encode(), {"Content-Type": "text/plain"}))
    service.route("GET /refusal", lambda request: Reply(400, {"message": noise}))
    service.route("GET /schema", lambda request: {noise: noise}, answers={200: {"additionalProperties": False}})
    with service:
        run = restwright("run", service.spec, "--curl")
    assert (run.returncode, "[bold red]markup" in run.stdout) == (1, True)
    assert set(run.stdout + run.stderr) & set("\x1b\x07\x9b\u202e") == set()
