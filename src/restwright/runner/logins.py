"""Logging in: from a user's settings to a token or cookies."""

import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from http.cookiejar import parse_ns_headers  # type: ignore[attr-defined]
from time import monotonic, time
from typing import Any
from urllib.parse import quote, quote_plus, urlencode, urljoin

from restwright.config.users import Basic, Login, OAuth2, overlaid
from restwright.runner.secrets import Secrets
from restwright.runner.wire import RawRequest, RawResponse
from restwright.spec.references import pointer_keys

Send = Callable[[RawRequest], Awaitable[RawResponse]]
_FORM = {"Content-Type": "application/x-www-form-urlencoded"}
_TIPS = {
    404: "Check the address: /login is at the origin, and login under the base path.",
    405: "Check the method.",
    415: "Check whether it wants json or form.",
}


class LoginFailed(Exception):
    """Says why, and what to check."""


@dataclass
class Grant:
    """What a login gave."""

    token: str = field(default="", repr=False)
    cookies: dict[str, str] = field(default_factory=dict, repr=False)
    renew_at: float = float("inf")


async def log_in(login: Login | OAuth2, base_url: str, send: Send, secrets: Secrets) -> Grant:
    address = login.url if isinstance(login, Login) else login.token_url
    url = quote(urljoin(f"{base_url}/", address), safe="%/:?&=+,;@[]!$'()*", errors="replace")
    if isinstance(login, Login):
        return await _by_request(login, url, send, secrets)
    if refresh_token := login.latest_refresh_token:
        try:
            return await _by_oauth2(login, url, "refresh_token", {"refresh_token": refresh_token}, send, secrets)
        except LoginFailed:
            if login.refresh_token and login.username is None:  # client credentials would be another identity
                raise
            login.rotate(None)
    if login.username is None:
        return await _by_oauth2(login, url, "client_credentials", {}, send, secrets)
    owner = {"username": login.username, "password": login.password or ""}
    return await _by_oauth2(login, url, "password", owner, send, secrets)


async def _by_request(login: Login, url: str, send: Send, secrets: Secrets) -> Grant:
    request = RawRequest(login.method, url)
    if login.json_body is not None:
        request.headers, request.body = (
            {"Content-Type": "application/json"},
            json.dumps(login.json_body, default=str).encode(),
        )
    elif login.form is not None:
        request.headers, request.body = dict(_FORM), urlencode(login.form, errors="surrogateescape").encode()
    elif login.body is not None:
        request.body = login.body.encode(errors="surrogateescape")
    if login.basic:
        request.headers["Authorization"] = login.basic.header
    request.headers = overlaid(request.headers, login.headers)
    response, body = await _ask(request, send, secrets)
    cookies = cookies_set_by(response)
    for name, value in cookies.items():
        secrets.add_field(name, value)
    grant = Grant(cookies=cookies if login.sends_cookies else {}, renew_at=_renewal_time(body))
    if login.token:
        grant.token = _token(login.token, request, response, body, secrets)
    elif not grant.cookies:
        tip = f"Say with `token` where the token is; {_contents(response, body)}."
        raise LoginFailed(f"{_name(request)} answered {response.status} and set no cookie. {tip}")
    return grant


async def _by_oauth2(
    oauth2: OAuth2, url: str, grant_type: str, fields: dict[str, str], send: Send, secrets: Secrets
) -> Grant:
    request, form = RawRequest("POST", url, dict(_FORM)), {"grant_type": grant_type, **fields}
    if oauth2.scopes and grant_type != "refresh_token":  # RFC 6749, section 6: without any, it keeps those granted
        form["scope"] = " ".join(oauth2.scopes)
    if oauth2.client_id and oauth2.client_secret and oauth2.client_auth == "basic":
        # RFC 6749, section 2.3.1: both are form-encoded first.
        client = Basic(username=quote_plus(oauth2.client_id), password=quote_plus(oauth2.client_secret))
        request.headers["Authorization"] = client.header
        secrets.add_header("Authorization", client.header)
    else:
        form |= {key: value for key in ("client_id", "client_secret") if (value := getattr(oauth2, key))}
    request.body = urlencode(form | oauth2.form, errors="surrogateescape").encode()
    response, body = await _ask(request, send, secrets)
    token = _token("body.access_token", request, response, body, secrets)
    if isinstance(body.get("refresh_token"), str):
        oauth2.rotate(body["refresh_token"])
    return Grant(token, renew_at=_renewal_time(body))


async def _ask(request: RawRequest, send: Send, secrets: Secrets) -> tuple[RawResponse, Any]:
    """The answer to a login that succeeded, and its body. A form often succeeds with a redirect."""
    response, body = await send(request), None
    with suppress(ValueError, RecursionError):
        body = json.loads(response.text)
    if response.error or not 200 <= response.status < 400:
        said = "" if "html" in response.media_type else " ".join(secrets.redact(response.text).split())
        tip = _TIPS.get(response.status, "Check the credentials." if 400 <= response.status < 429 else "")
        raise LoginFailed(f"{_name(request)} {response.describe()}{f' ({said[:200]})' if said else ''}. {tip}".strip())
    for name, value in body.items() if isinstance(body, dict) else ():
        if isinstance(value, str) and name.lower().endswith("token"):
            secrets.add(value)
    return response, body


def _token(source: str, request: RawRequest, response: RawResponse, body: Any, secrets: Secrets) -> str:
    place, _, name = source.partition(".")
    value: Any
    if place == "header":
        value = response.headers.get(name.lower())
    elif place == "cookie":
        value = cookies_set_by(response).get(name)
    elif source == "body":
        value = body if isinstance(body, str) else response.text
    else:
        value = _dig(body, name.split(".") if place == "body" else pointer_keys(source.removeprefix("body")))
    if type(value) not in (str, int) or not (token := re.sub(r"(?i)^bearer +", "", str(value).strip())):
        raise LoginFailed(f"{_name(request)} answered {response.status} without {source}; {_contents(response, body)}.")
    if not (token.isascii() and token.isprintable()):
        raise LoginFailed(f"{source} in the answer to {_name(request)} is not a token: it is not one line of ASCII.")
    secrets.add(token)
    return token


def _dig(value: Any, keys: list[str]) -> Any:
    for key in keys:
        members = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
        value = members.get(key) if isinstance(members, dict) else None
    return value


def _contents(response: RawResponse, body: Any) -> str:
    """The places that the answer does have, without their values."""
    places = []
    for key, value in body.items() if isinstance(body, dict) else ():
        places += [f"body.{key}.{inner}" for inner in value] if isinstance(value, dict) else [f"body.{key}"]
    places += [f"cookie.{name}" for name in cookies_set_by(response)]
    return f"it has {', '.join(places[:12])}" if places else "it has no JSON fields and no cookies"


def cookies_set_by(response: RawResponse) -> dict[str, str]:
    """Those that have not expired, as they were written. Domain and path are ignored: they go only to the service."""
    cookies = {}
    for (name, value), *attributes in parse_ns_headers(response.cookies):
        lifetime = dict(attributes)
        if "max-age" in lifetime:
            has_expired = bool(re.fullmatch(r"0+|-\d+", lifetime["max-age"] or ""))
        else:
            has_expired = lifetime.get("expires") is not None and lifetime["expires"] <= time()
        if value and value.strip('"') and (name + value).isprintable() and not has_expired:
            cookies[name] = value
    return cookies


def _renewal_time(body: Any) -> float:
    """A little before the token expires, if the answer says when that is."""
    with suppress(TypeError, ValueError, KeyError, OverflowError):
        if (seconds := float(body["expires_in"])) > 0:
            return monotonic() + seconds - min(seconds / 10, 30)
    return float("inf")


def _name(request: RawRequest) -> str:
    return f"{request.method} {request.url.partition('?')[0]}"
