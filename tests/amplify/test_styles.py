"""A suite unlike the plain ones: a package, unittest classes, its own options, file names and HTTP client."""

import subprocess
import sys
from pathlib import Path

import pytest

from tests.amplify import office
from tests.amplify.suites import amplify, text_of, verdicts
from tests.amplify.test_agents import turn
from tests.support.models import scripted

FILES = {
    "pytest.ini": "[pytest]\npython_files = check_*.py\n",
    "qa/__init__.py": "",
    "qa/api/__init__.py": "",
    "qa/settings.py": f'ACCOUNT = {{"email": "ada@example.test", "password": "{office.PASSWORD}"}}\n',
    "qa/client.py": """
import json, os, urllib.request

from .settings import ACCOUNT


def send(path, body=None, **headers):
    request = urllib.request.Request(os.environ["OFFICE_URL"] + path, body and json.dumps(body).encode())
    request.headers = {"Content-Type": "application/json", **headers}
    try:
        return urllib.request.urlopen(request)
    except urllib.error.HTTPError as refusal:
        return refusal


def log_in():
    send("/accounts", ACCOUNT)
    return {"X-Session": json.load(send("/session", ACCOUNT))["data"]["jwt"]}
""",
    "qa/conftest.py": """
import pytest

from .client import log_in


def pytest_addoption(parser):
    parser.addoption("--depot", default="KX-7")


@pytest.fixture(scope="class")
def clerk(request):
    request.cls.headers, request.cls.depot = log_in(), request.config.getoption("--depot")
""",
    "qa/api/check_parcels.py": """
import unittest

import pytest

from qa.client import send


@pytest.mark.usefixtures("clerk")
class Parcels(unittest.TestCase):
    def test_is_accepted(self):
        self.assertEqual(send("/parcels", {"depot": self.depot, "weight": 2}, **self.headers).status, 201)
""",
}
OPTIONS = ("--url-variable", "OFFICE_URL", "--include", "/parcels")


@pytest.fixture(autouse=True)
def suite():
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)


def test_the_engine_copes_with_an_interpreter_without_requests_and_a_used_service():
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", "bare"], check=True)
    [packages] = Path("bare").glob("lib/*/site-packages")
    for name in ("pytest", "_pytest", "pluggy", "iniconfig", "packaging", "pygments", "py.py"):
        (packages / name).symlink_to(Path(pytest.__file__).parents[1] / name)
    with office.serve() as service:
        assert set(verdicts(service, "qa", OFFICE_URL=service.url).values()) == {"passed"}  # its user now exists
        done = amplify(service.document, *OPTIONS, "--runner", "bare/bin/python", tests="qa/api")
    assert done.summary and done.summary["missing"] == {}, done.stderr
    assert done.summary["variables"] == ["API_URL"] and office.PASSWORD not in text_of("new")
    assert "requirements.txt" in done.stdout
    with office.serve() as fresh:
        assert set(verdicts(fresh, *Path("new").glob("test_*.py")).values()) == {"passed", "xfailed"}


def test_an_agents_tests_get_the_packages_fixtures_and_options_but_no_workers_and_no_key():
    Path("pytest.ini").write_text("[pytest]\npython_files = check_*.py test_*.py\naddopts = -p xdist -n 2\n")
    Path("restwright.toml").write_text('[model]\napi_key = "${HOUSE_KEY}"\n')
    written = FILES["qa/api/check_parcels.py"].replace("is_accepted", "needs_a_weight").replace(', "weight": 2', "")
    hidden = 'import os\nassert not os.getenv("HOUSE_KEY") and not os.getenv("PYTEST_XDIST_WORKER")\n'
    turns = [turn("execute", hidden + written.replace("201", "400")), turn("finish")]
    with office.serve() as service, scripted(amplify_single=turns) as model:
        options = ("--agents", "single", "--run-generated-code", "--runner", sys.executable, *model.options)
        done = amplify(service.document, *OPTIONS, *options, tests="qa/api", env={"HOUSE_KEY": "sk-private"})
        assert done.summary["tests"]["passed"] == 1, model.calls[-1].input("steps")
        Path("pytest.ini").write_text("[pytest]\npython_files = check_*.py test_*.py\n")
        for folders in (["new", "qa"], ["qa", "new"], ["."]):
            together = verdicts(service, *folders, OFFICE_URL=service.url)
            assert together == {"test_is_accepted": "passed", "test_needs_a_weight": "passed"}
    assert "Module qa.client:" in model.calls[0].input("helpers")
    assert office.PASSWORD not in model.calls[0].text
