import base64
from urllib.parse import unquote_plus

import pytest

from restwright.runner import Stop, keeper, logins
from tests.logins.front import Caller, Server, answer

CLIENT = {"token_url": "/token", "client_id": "my:app", "client_secret": "s3cret +&%"}
OWNER = {"username": "alice", "password": "correct horse"}


class Provider:
    """Each refresh token works once."""

    def __init__(self):
        self.forms, self.access, self.refresh = [], None, "refresh-0"

    async def __call__(self, request):
        if request.path != "/token":
            return answer(200 if request.headers.get("Authorization") == f"Bearer {self.access}" else 401)
        self.forms.append(form := dict(await request.post()))
        client = [form.get("client_id"), form.get("client_secret")]
        if header := request.headers.get("Authorization"):
            client = list(map(unquote_plus, base64.b64decode(header[6:]).decode().split(":")))
        if client not in (["my:app", "s3cret +&%"], ["public", None]):
            return answer(401, error="invalid_client")
        valid = {"password": OWNER.items() <= form.items(), "refresh_token": form.get("refresh_token") == self.refresh}
        if not valid.get(form["grant_type"], True):
            return answer(400, error="invalid_grant")
        self.access, self.refresh = f"access-{len(self.forms)}", f"refresh-{len(self.forms)}"
        renewable = {} if form["grant_type"] == "client_credentials" else {"refresh_token": self.refresh}
        return answer(access_token=self.access, token_type="bearer", expires_in=300, **renewable)

    @property
    def grants(self):
        return [form["grant_type"] for form in self.forms]


@pytest.fixture
def provider():
    with Server(provider := Provider()) as server:
        provider.server, provider.caller = server, lambda oauth2: Caller(server.url, users={"a": {"oauth2": oauth2}})
        yield provider


@pytest.mark.parametrize(
    ("settings", "grants"),
    [
        (CLIENT, ["client_credentials"] * 3),
        (CLIENT | {"client_auth": "body"}, ["client_credentials"] * 3),
        (CLIENT | OWNER, ["password", "refresh_token", "refresh_token"]),
        ({"token_url": "/token", "client_id": "public"} | OWNER, ["password", "refresh_token", "refresh_token"]),
        (CLIENT | {"refresh_token": "refresh-0"}, ["refresh_token"] * 3),
    ],
)
def test_each_grant_logs_in_and_renews(provider, settings, grants):
    with provider.caller(settings) as call:
        for _ in grants:
            assert call("GET /a").ok
            provider.access = None
    assert provider.grants == grants
    assert call.budget.used == len(provider.server.seen)


def test_scopes_and_further_fields_are_sent(provider):
    with provider.caller(CLIENT | {"scopes": ["read", "write"], "form": {"audience": "shop"}}) as call:
        call("GET /a")
    assert provider.forms == [{"grant_type": "client_credentials", "scope": "read write", "audience": "shop"}]


def test_a_refresh_keeps_the_scopes_that_were_granted(provider):
    with provider.caller(CLIENT | OWNER | {"scopes": ["read", "admin"]}) as call:
        call("GET /a")
        provider.access = None
        call("GET /a")
    assert [form.get("scope") for form in provider.forms] == ["read admin", None]


def test_a_token_is_renewed_before_it_expires(provider, monkeypatch):
    now = [0.0]
    for module in (logins, keeper):
        monkeypatch.setattr(module, "monotonic", lambda: now[0])
    with provider.caller(CLIENT) as call:
        for now[0] in (0, 260, 280):
            call("GET /a")
    assert provider.server.seen == ["POST /token", "GET /a", "GET /a", "POST /token", "GET /a"]


def test_a_dead_refresh_token_falls_back_to_the_password(provider):
    with provider.caller(CLIENT | OWNER) as call:
        call("GET /a")
        provider.access = provider.refresh = None
        assert call("GET /a").ok
    assert provider.grants == ["password", "refresh_token", "password"]


def test_a_dead_refresh_token_does_not_become_another_identity(provider):
    with provider.caller(CLIENT | {"refresh_token": "spent-token"}) as call, pytest.raises(Stop, match="invalid_grant"):
        call("GET /a")
    assert provider.grants == ["refresh_token"]
