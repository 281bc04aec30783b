"""Each way to log in gets in, is refused when corrupted, and stays out of what is recorded."""

import base64
import json

import pytest
from aiohttp import web

from restwright.runner import Stop
from tests.logins.front import Caller, Server, answer

KEY, PASSWORD = "k3y/with+signs=0123", "pä55 w&rd"
BASIC = "Basic " + base64.b64encode(f"alice:{PASSWORD}".encode()).decode()
JSON = {"url": "/login", "json": {"username": "alice", "password": PASSWORD}}
FORM = {"url": "/login", "form": {"username": "alice", "password": PASSWORD}}
RAW = {"url": "/login", "body": json.dumps(JSON["json"]), "headers": {"Content-Type": "application/json"}}
BEARER = ("headers", "Authorization", f"Bearer {KEY}")
KINDS = {
    "basic": ({"basic": {"username": "alice", "password": PASSWORD}}, ("headers", "Authorization", BASIC)),
    "bearer": ({"bearer": KEY}, BEARER),
    "key in a header": ({"headers": {"X-Api-Key": KEY}}, ("headers", "X-Api-Key", KEY)),
    "key in the query": ({"query": {"api_key": KEY}}, ("query", "api_key", KEY)),
    "key in a cookie": ({"cookies": {"sid": KEY}}, ("cookies", "sid", KEY)),
    "key with an innocent name": ({"query": {"client_id": KEY}}, ("query", "client_id", KEY)),
    "cookie header": ({"headers": {"Cookie": f"sid={KEY}; theme=dark"}}, ("cookies", "sid", KEY)),
    "token from the body": ({"login": JSON | {"token": "body.data.0.token"}}, BEARER),
    "token by pointer": ({"login": RAW | {"token": "body/data/0/token"}}, BEARER),
    "token from a header": ({"login": FORM | {"token": "header.Authorization"}}, BEARER),
    "token from a cookie": ({"login": JSON | {"token": "cookie.sid"}}, BEARER),
    "token as the body": ({"login": JSON | {"url": "/login?plain", "token": "body"}}, BEARER),
    "session cookie": ({"login": FORM | {"url": "login?redirect"}}, ("cookies", "sid", KEY)),
    "basic login": (
        {"login": {"url": "/login", "method": "GET", "basic": JSON["json"], "token": "cookie.sid"}},
        BEARER,
    ),
    "token placed in the query": (
        {"login": JSON | {"token": "body.data.0.token"}, "query": {"t": "{token}"}},
        ("query", "t", KEY),
    ),
    "token with its own scheme": (
        {"login": JSON | {"token": "body.data.0.token"}, "headers": {"Authorization": "JWT {token}"}},
        ("headers", "Authorization", f"JWT {KEY}"),
    ),
}


async def log_in(request):
    fields = await (request.json() if request.content_type == "application/json" else request.post())
    if dict(fields) != JSON["json"] and request.headers.get("Authorization") != BASIC:
        return answer(401, message=f"wrong password {fields.get('password')}")
    headers = {"Authorization": f"Bearer {KEY}", "Set-Cookie": f"sid={KEY}; Secure; HttpOnly"}
    if "plain" in request.query:
        return web.Response(text=f"{KEY}\n")
    return answer(302 if "redirect" in request.query else 200, headers, data=[{"token": KEY}])


def service(place, name, expected):
    """It echoes what it was sent, as debugging endpoints do."""

    async def handle(request):
        if request.path == "/login":
            return await log_in(request)
        given = getattr(request, place).get(name)
        status = 200 if given == expected else 401
        return answer(status, {"X-Echo": str(given)}, given=given, url=request.raw_path, cookies=dict(request.cookies))

    return Server(handle)


@pytest.mark.parametrize(("user", "expectation"), KINDS.values(), ids=KINDS)
def test_a_login_gets_in_and_leaves_no_trace(user, expectation):
    with service(*expectation) as server, Caller(server.url, users={"alice": user}) as call:
        invalid, accepted, anonymous = call("GET /a", "invalid"), call("GET /a"), call("GET /a", "anonymous")
    assert (accepted.status, invalid.status, anonymous.status) == (200, 401, 401)
    assert invalid.body["given"]
    assert "[redacted]" not in invalid.text
    assert anonymous.body == {"given": None, "url": "/a", "cookies": {}}
    assert "[redacted]" in accepted.body["given"]
    assert "k3y" not in repr(accepted)
    assert BASIC[6:] not in repr(accepted)
    assert call.budget.used == len(server.seen) == 3 + ("login" in user)


def test_credentials_replace_only_values_of_the_same_name():
    async def echo(request):
        return answer(query=request.query_string, cookies=dict(request.cookies), key=request.headers.getall("X-Key"))

    user = {"query": {"key": "q"}, "cookies": {"sid": "c"}, "headers": {"X-Key": "h"}}
    with Server(echo) as server, Caller(server.url, users={"alice": user}) as call:
        sent = call("GET /a", query="key=junk&limit=1", headers={"Cookie": "sid=junk; lang=en", "x-key": "junk"})
    assert sent.body == {"query": "limit=1&key=q", "cookies": {"sid": "c", "lang": "en"}, "key": ["h"]}


def test_a_user_without_credentials_has_no_invalid_twin():
    with Caller("http://127.0.0.1:1", users={"alice": {"headers": {"Accept-Language": "de"}}}) as call:
        assert not call.transport.users.has("invalid")


@pytest.mark.parametrize(
    ("login", "message"),
    [
        ({"json": {"password": "not-the-one"}, "token": "body.x"}, r"answered 401 .*wrong password \[redacted\]"),
        ({"token": "body.token"}, "answered 200 without body.token; it has body.data, cookie.sid"),
        ({"url": "/login?plain"}, "set no cookie. Say with `token` where"),
    ],
)
def test_a_failed_login_says_why_and_is_not_repeated(login, message):
    with service(*BEARER) as server, Caller(server.url, users={"alice": {"login": JSON | login}}) as call:
        for _ in range(2):
            with pytest.raises(Stop, match=f"alice could not log in: POST {server.url}/login .*{message}") as stop:
                call("GET /a")
    assert stop.value.reason == "login_lost"
    assert server.seen == ["POST /login"]


def test_a_login_on_another_origin_gets_no_fixed_credentials_and_costs_no_budget():
    async def provider(request):
        assert "X-Gateway-Key" not in request.headers
        return await log_in(request)

    with Server(provider) as other, service(*BEARER) as server:
        login = JSON | {"url": f"{other.url}/login", "token": "body.data.0.token"}
        with Caller(server.url, users={"alice": {"login": login, "headers": {"X-Gateway-Key": "gate"}}}) as call:
            assert call("GET /a").ok
    assert (other.seen, server.seen, call.budget.used) == (["POST /login"], ["GET /a"], 1)


@pytest.mark.parametrize("password", ["password", "123456"])
def test_a_weak_password_is_masked_without_garbling_the_data(password):
    data = {"password": "x", "kind": "reset_password", "id": 123456, "serial": "A1234567"}

    async def handle(request):
        return answer(**data, echo=f"you sent {password}")

    user = {"basic": {"username": "alice", "password": password}}
    with Server(handle) as server, Caller(server.url, users={"alice": user}) as call:
        assert call("GET /a").body == data | {"echo": "you sent [redacted]"}


def test_a_secret_is_masked_however_json_escapes_it():
    async def handle(request):
        return web.Response(text='{"key": "k3y\\u002fwith\\u002Bsigns=0123"}', content_type="application/json")

    with Server(handle) as server, Caller(server.url, users={"alice": {"bearer": KEY}}) as call:
        assert call("GET /a").text == '{"key": "[redacted]"}'
