"""The gate, and what a running workbench does with bad input."""

import http.client
import json
import re
import socket
from pathlib import Path

import pytest
import requests

from restwright.demo.service import DOCUMENT
from restwright.workbench.web.security import MAX_UPLOAD
from tests.support.cli import restwright
from tests.workbench.support import workbench

URL = "http://127.0.0.1:8000"  # never called: this workbench has no worker
MARKUP = "</script></textarea>'\"><img src=x>`<img src=x>`"


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with workbench(tmp_path_factory.mktemp("workbench"), "--no-worker", "--allow-host", "qa.example.test") as client:
        yield client


def test_every_route_needs_the_token(server):
    documented = server.get("/openapi.json")["paths"]
    routes = [(method, re.sub(r"\{\w+\}", "1", path)) for path, methods in documented.items() for method in methods]
    routes += [("get", path) for path in ("/", "/projects/1", "/static/page.js", "/api/openapi.json", "/nowhere")]
    for method, path in routes:
        for wrong in ({}, {"params": {"token": "é"}}, {"headers": {"Authorization": f"Bearer {server.token}x"}}):
            assert requests.request(method, server.origin + path, **wrong).status_code == 401, (method, path)


def test_the_link_gives_a_cookie_that_reads_and_writes_only_with_the_proof_of_the_links_page(server):
    browser, projects = requests.Session(), f"{server.origin}/api/projects"
    page = browser.get(server.link)
    assert "HttpOnly; SameSite=Lax" in page.headers["Set-Cookie"]
    assert server.token not in page.headers["Set-Cookie"] + page.text
    assert browser.get(projects).status_code == 200
    body, proof = {"document": DOCUMENT, "url": URL}, re.search(r'csrf-token" content="(\w+)', page.text)[1]
    # A service on another port of this host is sent the cookie too, so the cookie must not fetch the proof.
    assert proof not in browser.get(server.origin).text
    assert browser.post(projects, json=body).status_code == 403
    assert browser.post(projects, json=body, headers={"X-CSRF-Token": proof}).status_code == 201
    assert requests.post(projects, json=body, headers={"X-CSRF-Token": proof}).status_code == 401


def test_a_method_that_a_route_lacks_is_answered_with_one_that_it_has(server):
    response = server.send("PUT", "/projects")
    assert (response.status_code, "GET" in response.headers["Allow"]) == (405, True)


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "other.example.test"}, 403),
        ({"Host": "127.0.0.1.example.test:80"}, 403),
        ({"Host": "qa.example.test", "Origin": "https://qa.example.test"}, 200),
        ({"Host": "localhost:1"}, 200),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_host_and_origin_are_checked_even_with_the_token(server, headers, status):
    response = requests.get(server.link, headers=headers)
    assert response.status_code == status
    assert "default-src 'none'" in response.headers["Content-Security-Policy"]
    assert "unsafe" not in response.headers["Content-Security-Policy"]


@pytest.mark.parametrize("announced", [True, False])
def test_an_upload_is_limited_in_size(server, announced):
    connection = http.client.HTTPConnection(server.origin.removeprefix("http://"))
    headers = {"Authorization": f"Bearer {server.token}", "Content-Type": "application/json"}
    if announced:
        connection.request("POST", "/api/projects", headers=headers | {"Content-Length": str(MAX_UPLOAD + 1)})
    else:
        connection.request("POST", "/api/projects", iter([b" " * (MAX_UPLOAD + 1)]), headers)
    assert connection.getresponse().status == 413
    connection.close()


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"document": "/etc/hostname"}, "not an OpenAPI document"),
        ({"document": " "}, "missing or empty"),
        ({"document": "{"}, "the document"),
        ({"url": ""}, "address is missing"),
        ({"url": "ftp://127.0.0.1"}, "not the address"),
        ({"url": "http://ada:hunter2hunter2@127.0.0.1"}, "credential"),
        ({"users": [{"name": "ada", "variable": "hunter2hunter2"}]}, "users.0.variable"),
        ({"settings": '[users.ada]\nbearer = "hunter2hunter2"'}, "stores none"),
        ({"settings": '[users.ada.basic]\nusername = "ada"\npassword = "hunter2hunter2"'}, "stores none"),
        ({"settings": '[model]\napi_key = "hunter2hunter2"'}, "stores none"),
        ({"settings": '[tls]\nkey_password = "hunter2hunter2"'}, "stores none"),
        ({"settings": '[model.agents.executor]\nurl = "http://127.0.0.1:1/?key=hunter2hunter2"'}, "stores none"),
        ({"settings": "seed ="}, "not valid TOML"),
        ({"settings": "sede = 1"}, "sede"),
        ({"settings": 'exclude = ["("]'}, "regular expression"),
        ({"rules": '[[rule]]\nname = "x"'}, "restwright-rules.toml"),
    ],
)
def test_a_bad_project_is_refused_with_its_cause(server, fields, cause):
    before = server.get("/projects")["total"]
    response = server.send("POST", "/projects", {"document": DOCUMENT, "url": URL} | fields)
    assert response.status_code == 422
    assert cause in response.json()["message"]
    assert "hunter2" not in response.text
    assert server.get("/projects")["total"] == before


def test_a_login_that_names_its_variables_is_accepted(server):
    settings = '[users.ada.basic]\nusername = "ada"\npassword = "${ADA_PASSWORD}"'
    assert "ADA_PASSWORD" in server.project(DOCUMENT, url=URL, users=[], settings=settings).get()["settings"]


def test_an_item_is_not_reached_through_another_project(server):
    one, other = (server.project(DOCUMENT, url=URL) for _ in range(2))
    row = one.call("POST", "/scenarios", title="Mine", text="Look.", category="edge", operations=["GET /rooms"])
    assert other.send("GET", f"/scenarios/{row['id']}").status_code == 404
    assert (
        other.send("PATCH", "/scenarios", {"state": "rejected", "items": [{"id": row["id"], "version": 1}]}).status_code
        == 409
    )
    assert "There is no such scenario" in other.page(f"/scenarios/{row['id']}").text
    assert one.get(f"/scenarios/{row['id']}") == row


def test_text_from_documents_reports_and_people_is_escaped_on_every_page(server):
    def document(summary):
        schema = {"properties": {MARKUP: {"enum": [MARKUP], "description": MARKUP}}}
        operation = {
            "summary": summary,
            "description": MARKUP,
            "tags": [MARKUP],
            "responses": {"201": {"description": MARKUP}},
        }
        operation["requestBody"] = {"content": {"application/json": {"schema": schema}}}
        paths = {path: {"post": operation}, f"{path}/{{id}}": {"get": {}}}
        return json.dumps({"openapi": "3.0.0", "info": {"title": MARKUP, "description": MARKUP}, "paths": paths})

    path = "/" + MARKUP.replace("/", "")
    project, name = (
        server.project(document("Old"), url=URL, settings=f"# {MARKUP}", rules=f"# {MARKUP}"),
        f"POST {path}",
    )
    project.call("PUT", "/document", document=document(MARKUP), filename=MARKUP)
    row = project.call(
        "POST", "/scenarios", title=MARKUP, text=f"1. ({name}) {MARKUP}", category="edge", operations=[name]
    )
    project.change("scenarios", row, text=MARKUP, comment=MARKUP)
    script = project.change(
        "scripts", project.call("POST", "/scripts", scenario_id=row["id"]), code=f"# {MARKUP}\n{MARKUP}"
    )
    texts = dict.fromkeys(
        ["id", "check", "source", "status", "operation", "summary", "expected", "actual", "quote"], MARKUP
    )
    evidence = dict.fromkeys(["step", "method", "url", "request_body", "response"], MARKUP) | {
        "user": "first",
        "status": 200,
    }
    finding = texts | {"severity": "bug", "ground": "crash", "related_operations": [MARKUP], "evidence": [evidence]}
    finding["scenario"] = {"title": MARKUP, "steps": [{"name": "it", "operation": name}]}
    report = {
        "seed": 1,
        "requests": 1,
        "stop_reason": "done",
        "not_checked": [],
        "operations": [],
        "findings": [finding],
    }
    project.call("POST", "/import", report=json.dumps(report))
    pages = ["", "/document", "/operations", "/scenarios", "/scripts", "/findings", "/settings", "/jobs"]
    project.call("POST", "/corrections", kind="fixed", subject=MARKUP, value=MARKUP)
    pages += ["/facts", "/baseline", "/leftovers", "/jobs/{}".format(project.items("/jobs")[0]["id"])]
    pages += [f"/scenarios/{row['id']}", f"/scripts/{script['id']}", f"/scenarios?q={MARKUP}&state=<img"]
    pages += [f"/{what}/{project.items(f'/{what}')[0]['id']}" for what in ("operations", "findings")]
    for address in pages:
        page = project.page(address)
        assert page.status_code == 200, address
        assert "&lt;img src=x" in page.text and "<img src=x" not in page.text, address


def test_restwright_finds_no_bug_in_the_workbenchs_own_api(server):
    hints = f'url = "{URL}"\noperations = ["GET /pets"]\nitems = []'
    Path("restwright.toml").write_text(f"explore = false\n[hints.values]\n{hints}")
    login = f"Authorization: Bearer {server.token}"
    finished = restwright("run", f"{server.origin}/api/openapi.json", "-H", login, "--max-requests", 1200, timeout=900)
    report = json.loads(Path("restwright-report.json").read_text())
    assert finished.returncode == 0, finished.stdout
    assert [finding for finding in report["findings"] if finding["severity"] == "bug"] == []
    missed = [entry["operation"] for entry in report["operations"] if not entry["succeeded"]]
    # These need a report to import, an accepted script, a fact or a baseline, which it cannot make up.
    assert [
        name for name in missed if not re.search("import|findings/|suite|corrections|baseline|differences", name)
    ] == []


def test_a_port_in_use_and_a_weak_token_are_errors_with_a_tip():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        finished = restwright("ui", "--port", taken.getsockname()[1])
    assert (finished.returncode, "Choose another --port" in finished.stderr) == (2, True)
    finished = restwright("ui", env={"RESTWRIGHT_UI_TOKEN": "short"})
    assert (finished.returncode, "too weak" in finished.stderr) == (2, True)


@pytest.mark.parametrize(("option", "name"), [("--host", ""), ("--allow-host", "https://qa.example.test:8443")])
def test_a_name_that_no_browser_would_send_is_refused(option, name):
    finished = restwright("ui", "--port", 0, option, name)
    assert (finished.returncode, "is not a host name" in finished.stderr) == (2, True)
