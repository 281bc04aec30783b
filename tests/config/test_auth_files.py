import json
import re
from pathlib import Path

import pytest

from restwright.config import load_config
from restwright.errors import RestwrightError
from tests.logins.front import Caller, Server, answer

TEMPLATED = """
auth:
  - name: zoë
    loginEndpointAuth: {payloadUserPwd: {username: zoë, password: 0123456}}
  - name: bob
    loginEndpointAuth: {payloadUserPwd: {username: bob, password: "${BOB_PASSWORD}"}}
authTemplate:
  loginEndpointAuth:
    endpoint: /login
    verb: POST
    contentType: application/x-www-form-urlencoded
    payloadUserPwd: {usernameField: user, passwordField: pass}
    token:
      {extractFrom: body, extractSelector: /data/jwt, sendIn: header, sendName: X-Auth, sendTemplate: "JWT {token}"}
"""


def users(text, encoding="utf-8"):
    Path("restwright.toml").write_text('auth_file = "auth.yaml"')
    Path("auth.yaml").write_text(text, encoding=encoding)
    return load_config().users


def one_user(**login):
    return json.dumps({"auth": [{"name": "a", "loginEndpointAuth": {"endpoint": "/in", **login}}]}, indent="\t")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16"])
def test_users_of_a_template_log_in(monkeypatch, encoding):
    async def handle(request):
        if request.path == "/login":
            form = await request.post()
            return answer(data={"jwt": f"for-{form['pass']}"})
        return answer(name={"JWT for-0123456": "zoë", "JWT for-bobs": "bob"}[request.headers["X-Auth"]])

    monkeypatch.setenv("BOB_PASSWORD", "bobs")
    with Server(handle) as server, Caller(server.url, users=users(TEMPLATED, encoding)) as call:
        assert [call("GET /me", role).body["name"] for role in ("first", "second")] == ["zoë", "bob"]


@pytest.mark.parametrize(
    ("token", "source", "headers", "query"),
    [
        ({"extractFromField": "/t", "httpHeaderName": "A", "headerPrefix": "B "}, "body/t", {"A": "B {token}"}, {}),
        ({"extractFromHeader": "T", "httpHeaderName": "A", "headerPostfix": "!"}, "header.T", {"A": "{token}!"}, {}),
        (
            {"extractFrom": "header", "extractSelector": "T", "sendIn": "query", "sendName": "q"},
            "header.T",
            {},
            {"q": "{token}"},
        ),
    ],
)
def test_each_way_to_describe_a_token(token, source, headers, query):
    user = users(one_user(token=token))["a"]
    assert (user.login.token, user.all_headers(), user.query, user.login.sends_cookies) == (
        source,
        headers,
        query,
        False,
    )


def test_fixed_headers_and_cookies():
    assert users("auth: [{name: a, fixedHeaders: [{name: X-Key, value: no}]}]")["a"].headers == {"X-Key": "no"}
    login = users(one_user(payloadRaw="a=b", contentType="text/plain", expectCookies=True))["a"].login
    assert (login.body, login.headers, login.sends_cookies) == ("a=b", {"Content-Type": "text/plain"}, True)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no `auth` list"),
        ("auth: [{password: 'hunter2", "not valid YAML or JSON at line 1"),
        ("auth: [{fixedHeaders: []}]", "lacks `name`"),
        ("auth: [hunter2]", "expected shape"),
        ("auth: [{name: a}, {name: a}]", "same name"),
        ("auth: [{name: a, createUsers: {endpoint: /u}}]", "only accounts that exist"),
        (one_user(verb="FETCH"), "login.method"),
        ("auth: &a [*a, *a]", "more than 100,000 values"),
        ("auth: " + "[\n" * 2000, "expected shape"),
    ],
    ids=lambda text: text[:20],
)
def test_an_unusable_file_is_named(text, message):
    with pytest.raises(RestwrightError, match=re.escape(message)) as error:
        users(text)
    assert "auth.yaml" in error.value.message
    assert "hunter2" not in str(error.value)
