"""Small suites for the demo service, and a way to amplify them."""

import json
import sys
from pathlib import Path

from restwright.suites.running import run_pytest
from tests.support.cli import restwright

TOKEN = "demo-token-alice"
CONFTEST = f"""
import pytest
from helpers import Api


@pytest.fixture
def alice():
    return Api({{"Authorization": "Bearer {TOKEN}"}})
"""
HELPERS = """
import os

import requests


class Api:
    def __init__(self, headers):
        self.headers = headers

    def call(self, method, path, **options):
        return requests.request(method, os.environ["API_URL"] + path, headers=self.headers, **options)
"""
SEED = """
def test_rooms_are_listed(alice):
    assert alice.call("GET", "/rooms").status_code == 200
"""


def write_suite(**files):
    Path("tests").mkdir(exist_ok=True)
    for name, source in ({"conftest": CONFTEST, "helpers": HELPERS, "test_seed": SEED} | files).items():
        Path("tests", f"{name}.py").write_text(source)


def amplify(document, *options, out="new", tests="tests", env=None):
    """The finished process, with the JSON summary as `summary`."""
    runner = [] if "--runner" in options or tests != "tests" else ["--runner", sys.executable]
    paths = ["--tests", tests, "--out", out, "--json", "summary.json"]
    done = restwright("amplify", document, *paths, *runner, *options, env=env, timeout=900)
    done.summary = json.loads(Path("summary.json").read_text()) if Path("summary.json").exists() else None
    return done


def verdicts(service, *folders, **env):
    finished = run_pytest(folders or ["new"], Path(), {"API_URL": service.url, **env})
    assert finished.results, finished.output
    return {result.name: result.verdict for result in finished.results}


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def text_of(folder):
    return b"\n".join(contents(folder).values()).decode(errors="replace")
