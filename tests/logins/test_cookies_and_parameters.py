"""Cookies that the service changes, and values of a user's that are no credentials."""

from urllib.parse import quote

import pytest
from aiohttp import web

from restwright.spec.loading import from_data
from tests.logins.front import Caller, Server, answer

LOGS_IN = {"ada": {"login": {"url": "/login"}}}
ROLES = ("first", "second", "anonymous", "invalid")


@pytest.mark.parametrize("users", [LOGS_IN, {"ada": {"cookies": {"sid": "c00kie-00"}}}], ids=["login", "fixed"])
def test_a_cookie_that_changes_with_each_answer_costs_no_login(users):
    cookies = ["c00kie-00"]

    async def handle(request):
        if request.path != "/login" and request.cookies.get("sid") != cookies[-1]:
            return answer(401)
        cookies.append(f"c00kie-{len(cookies):02}")
        return answer(200, {"Set-Cookie": f"sid={cookies[-1]}; HttpOnly"}, next=cookies[-1])

    with Server(handle) as server, Caller(server.url, users=users) as call:
        assert [call("GET /a").body for _ in range(20)] == [{"next": "[redacted]"}] * 20
    assert server.seen.count("POST /login") == (users is LOGS_IN)
    assert len(server.seen) < 27


def test_the_cookie_of_a_sign_up_does_not_change_who_the_user_is():
    async def handle(request):
        issued = {"/login": "ada", "/users": "new"}.get(request.path)
        return answer(200, issued and {"Set-Cookie": f"sid={issued}"}, me=request.cookies.get("sid"))

    with Server(handle) as server, Caller(server.url, users=LOGS_IN) as call:
        assert [call(name).body["me"] for name in ("POST /users", "GET /me")] == ["ada", "ada"]


@pytest.mark.parametrize("expiry", ["Max-Age=0", "max-age=-1", "Expires=Thu, 01 Jan 1970 00:00:00 GMT"])
def test_an_expired_cookie_does_not_replace_a_good_one(expiry):
    async def handle(request):
        cookies = [("Set-Cookie", "sid=good; Max-Age=60"), ("Set-Cookie", f"sid=deleted; Path=/old; {expiry}")]
        return web.Response(text=request.headers.get("Cookie", ""), headers=cookies)

    with Server(handle) as server, Caller(server.url, users=LOGS_IN) as call:
        assert call("GET /a").text == "sid=good"


def test_a_documented_parameter_goes_with_every_request_and_a_credential_does_not():
    tenant = "0b7e6d5a-4c3b-4a19-8c1f-0b7e6d5a4c3b"
    parameters = [{"in": "header", "name": name} for name in ("X-Tenant", "X-Api-Key")]
    api = from_data({"openapi": "3.0.3", "paths": {"/a": {"get": {"parameters": parameters}}}})
    users = {"ada": {"headers": {"x-tenant": tenant, "X-Api-Key": "key-of-ada"}}, "bob": {"bearer": "t0ken"}}

    async def handle(request):
        return answer(tenant=request.headers.get("X-Tenant"), is_ada=request.headers.get("X-Api-Key") == "key-of-ada")

    with Server(handle) as server, Caller(server.url, api, users=users) as call:
        seen = [call("GET /a", role, headers={"X-Tenant": "other"}).body for role in ROLES]
    assert seen == [{"tenant": tenant, "is_ada": role == "first"} for role in ROLES]
    assert call.transport.users.parameters == {("header", "x-tenant"): tenant}


def test_a_key_in_the_query_is_masked_when_it_is_encoded_twice():
    async def handle(request):
        return answer(500, retry=f"/login?next={quote(request.raw_path, safe='')}")

    with Server(handle) as server, Caller(server.url, users={"ada": {"query": {"key": "q0Zx+7mK/9v="}}}) as call:
        assert call("GET /a").body == {"retry": "/login?next=%2Fa%3Fkey%3D[redacted]"}
