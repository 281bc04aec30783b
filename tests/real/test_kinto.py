"""One run of `restwright run`, in the default write mode, against a real Kinto that already holds data."""

import io
import json
import shutil
from copy import deepcopy
from dataclasses import replace
from types import SimpleNamespace

import pytest

from benchmarks import proxy, services
from restwright.scenario import Report
from tests.real.curl import confirms
from tests.support.cli import restwright

BUDGET = 1500
RECORDS = "/buckets/{bucket_id}/collections/{collection_id}/records"


def seed(kinto):
    """Each user gets a full bucket. Anyone may write to Bob's, so only restwright's restraint protects it."""
    for user in kinto.users:
        bucket = f"/buckets/of-{user}"
        kinto.call("PUT", bucket, {"permissions": {"write": ["system.Everyone"] if user == "bob" else []}}, user)
        kinto.call("PUT", f"{bucket}/groups/editors", {"data": {"members": [f"account:{user}"]}}, user)
        kinto.call("PUT", f"{bucket}/collections/notes", {"data": {"title": "Notes"}}, user)
        for key in ("1", "first"):
            kinto.call("PUT", f"{bucket}/collections/notes/records/{key}", {"data": {"text": "Keep me"}}, user)


def contents(kinto):
    """Every object that either user can see, with its permissions and its time of change."""
    children = {"buckets": ("groups", "collections"), "collections": ("records",)}

    def walk(user, parent, kinds):
        for kind in kinds:
            for listed in kinto.call("GET", f"{parent}/{kind}", user=user)["data"]:
                path = f"{parent}/{kind}/{listed['id']}"
                yield (user, path), kinto.call("GET", path, user=user)
                yield from walk(user, path, children.get(kind, ()))

    return {key: value for user in kinto.users for key, value in walk(user, "", ("accounts", "buckets"))}


@pytest.fixture(scope="module")
def kinto():
    if not (program := shutil.which("kinto")):
        pytest.skip("kinto is not on PATH; .ci/install.d/kinto.sh installs it")
    with services.kinto(program) as service:
        seed(service)
        yield service


@pytest.fixture(scope="module")
def run(kinto, tmp_path_factory):
    before, log = contents(kinto), io.StringIO()
    routes = proxy.Routes(json.loads(kinto.read_document()), kinto.base_path, kinto.exclude)
    folder = tmp_path_factory.mktemp("kinto")
    with pytest.MonkeyPatch.context() as patch, proxy.counting(kinto, routes, BUDGET, log) as tally:
        patch.chdir(folder)
        proxied = replace(kinto, origin=tally.origin)
        (folder / "restwright.toml").write_text(proxied.config())
        done = restwright("run", proxied.document, "--max-requests", BUDGET, timeout=600)
    assert done.returncode in (0, 1), done.stdout + done.stderr
    return SimpleNamespace(
        report=Report.load(folder / "restwright-report.json"),
        tally=tally,
        requests=[json.loads(line) for line in log.getvalue().splitlines()],
        before=before,
        after=contents(kinto),
    )


@pytest.fixture
def logins(kinto):
    if not shutil.which("curl"):
        pytest.skip("curl is not installed")
    return dict(zip(("first", "second"), kinto.users.values(), strict=True)) | {"invalid": "Basic d3Jvbmc6d3Jvbmc="}


@pytest.mark.parametrize("collection", ["/buckets", "/buckets/{bucket_id}/collections", RECORDS])
def test_it_creates_and_deletes_at_each_level_unaided(run, collection):
    answers = {(request["operation"], request["status"]) for request in run.requests}
    assert answers & {(f"POST {collection}", 201), (f"PUT {collection}/{{id}}", 201)}
    assert (f"DELETE {collection}/{{id}}", 200) in answers


def test_it_removes_all_that_it_created(run):
    assert run.after.keys() - run.before.keys() == set()
    assert run.report.removed > 0


def test_the_report_says_that_nothing_is_left(run):
    assert run.report.left == []
    assert run.report.removed == run.report.created


def test_data_that_was_there_before_is_intact(run):
    assert run.report.writes == "own"
    assert ("alice", "/buckets/of-bob/collections/notes/records/first") in run.before
    assert {key: run.after.get(key) for key in run.before} == run.before


def test_the_report_agrees_with_the_proxy(run):
    assert {result.operation for result in run.report.operations if result.succeeded} == run.tally.reached
    assert run.report.requests == run.tally.requests
    assert not run.tally.overdrawn.is_set()
    assert not run.tally.blocked


def test_curl_confirms_every_bug(run, kinto, logins):
    # Kinto answers 500 there when it is deployed without a version.json.
    assert ("crash", "GET /__version__") in {(bug.check, bug.operation) for bug in run.report.bugs}
    assert [f"{bug.check} {bug.operation}" for bug in run.report.bugs if not confirms(bug, kinto.url, logins)] == []


def test_curl_does_not_confirm_an_invented_bug(run, kinto, logins):
    invented = deepcopy(next(bug for bug in run.report.bugs if bug.operation == "GET /__version__"))
    invented.scenario.steps[-1].operation = "GET /__heartbeat__"
    assert not confirms(invented, kinto.url, logins)
    invented.evidence[-1].status = 200
    assert not confirms(invented, kinto.url, logins)
