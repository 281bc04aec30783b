import json
import re
import tomllib
from pathlib import Path

import pytest

from restwright.cli._starter import starter_config
from restwright.config import build_config, variables_in
from restwright.spec import parse_document
from tests.support.cli import restwright

URL = "http://127.0.0.1:8000"


def body(*names):
    return {"content": {"application/json": {"schema": {"properties": {name: {"type": "string"} for name in names}}}}}


def login_path(*answered):
    return {"/auth/login": {"post": {"requestBody": body("email", "password"), "responses": {"200": body(*answered)}}}}


def starter(schemes, paths=None, title="Shop"):
    document = {"openapi": "3.0.3", "info": {"title": title}, "servers": [{"url": "/v1"}], "paths": paths or {}}
    return starter_config(parse_document(json.dumps(document | {"components": {"securitySchemes": schemes}})), URL)


def loaded(text):
    return build_config(tomllib.loads(text), environ={name: name for name in variables_in(text)})


def oauth2(flow, url):
    return {"type": "oauth2", "flows": {flow: {"tokenUrl": url, "scopes": {"read": ""}}}}


@pytest.mark.parametrize(
    ("scheme", "paths", "expected"),
    [
        (
            {"type": "http", "scheme": "Basic"},
            {},
            {"basic": {"username": "ALICE_USERNAME", "password": "ALICE_PASSWORD"}},
        ),
        ({"type": "http", "scheme": "bearer"}, {}, {"bearer": "ALICE_TOKEN"}),
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, {}, {"headers": {"X-Key": "ALICE_MAIN"}}),
        ({"type": "apiKey", "in": "query", "name": "api.key"}, {}, {"query": {"api.key": "ALICE_MAIN"}}),
        ({"type": "apiKey", "in": "cookie", "name": "sid"}, {}, {"cookies": {"sid": "ALICE_MAIN"}}),
        (
            oauth2("password", "token"),
            {},
            {
                "oauth2": {
                    "token_url": "token",
                    "username": "ALICE_USERNAME",
                    "password": "ALICE_PASSWORD",
                    "scopes": ["read"],
                }
            },
        ),
        (oauth2("clientCredentials", "https://id.example.test/token"), {}, {"bearer": "ALICE_TOKEN"}),
        (
            {"type": "http", "scheme": "bearer"},
            login_path("id", "accessToken"),
            {
                "login": {
                    "url": "/v1/auth/login",
                    "json": {"email": "ALICE_USERNAME", "password": "ALICE_PASSWORD"},
                    "token": "body.accessToken",
                }
            },
        ),
        (
            {"type": "apiKey", "in": "cookie", "name": "sid"},
            login_path("id"),
            {"login": {"url": "/v1/auth/login", "json": {"email": "ALICE_USERNAME", "password": "ALICE_PASSWORD"}}},
        ),
    ],
)
def test_each_scheme_becomes_a_user(scheme, paths, expected):
    text = starter({"main": scheme}, paths)
    assert {name: user.model_dump(exclude_defaults=True) for name, user in loaded(text).users.items()} == {
        "alice": expected
    }


def test_the_comments_work_once_uncommented():
    config = loaded(
        re.sub(
            r"(?m)^# (\[|[\w.]+ = )",
            r"\1",
            starter({"main": oauth2("clientCredentials", "/t")}).replace("# bearer", "#"),
        )
    )
    assert config.users["bob"].oauth2.client_id == "BOB_CLIENT_ID"
    assert (config.rate, config.tls.ca) == (20, "ca.pem")


@pytest.mark.parametrize("schemes", [{}, {"odd": {"type": "mutualTLS"}}, {"odd": {"type": 7, "flows": []}}])
def test_without_a_known_scheme_there_is_no_user(schemes):
    assert loaded(starter(schemes)).users == {}


def test_text_from_the_document_adds_no_setting_and_reads_no_variable():
    text = starter({'a\nwrites = "any"': oauth2("password", '/t?${HOME}"\nwrites = "any"')}, title='x\nwrites = "any"')
    assert loaded(text).writes is None
    assert "HOME" not in variables_in(text)


def test_init_then_run(correct_demo):
    written = restwright("init", correct_demo.document)
    assert "export ALICE_TOKEN=" in written.stdout
    result = restwright("run", correct_demo.document, "--max-requests", 60, env={"ALICE_TOKEN": "demo-token-alice"})
    assert result.returncode == 0, result.stdout
    Path("restwright.toml").write_text("# mine")
    again = restwright("init", correct_demo.document)
    assert (again.returncode, "--force" in again.stderr, Path("restwright.toml").read_text()) == (2, True, "# mine")
