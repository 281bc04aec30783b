"""Logging in: from a user's settings to a token or cookies."""

import json
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass, field
from time import monotonic
from typing import Any
from urllib.parse import quote, quote_plus, urlencode, urljoin

from restwright.config.users import Basic, Login, OAuth2, overlaid
from restwright.runner.secrets import Secrets
from restwright.runner.wire import Answer, Call
from restwright.spec.references import pointer_keys

Send = Callable[[Call], Awaitable[Answer]]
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
    call = Call(login.method, url)
    if login.json_body is not None:
        call.headers, call.body = (
            {"Content-Type": "application/json"},
            json.dumps(login.json_body, default=str).encode(),
        )
    elif login.form is not None:
        call.headers, call.body = dict(_FORM), urlencode(login.form, errors="surrogateescape").encode()
    elif login.body is not None:
        call.body = login.body.encode(errors="surrogateescape")
    if login.basic:
        call.headers["Authorization"] = login.basic.header
    call.headers = overlaid(call.headers, login.headers)
    answer, body = await _ask(call, send, secrets)
    cookies = _cookies(answer)
    for name, value in cookies.items():
        secrets.add_field(name, value)
    grant = Grant(cookies=cookies if login.sends_cookies else {}, renew_at=_renewal_time(body))
    if login.token:
        grant.token = _token(login.token, call, answer, body, secrets)
    elif not grant.cookies:
        tip = f"Say with `token` where the token is; {_contents(answer, body)}."
        raise LoginFailed(f"{_name(call)} answered {answer.status} and set no cookie. {tip}")
    return grant


async def _by_oauth2(
    oauth2: OAuth2, url: str, grant_type: str, fields: dict[str, str], send: Send, secrets: Secrets
) -> Grant:
    call, form = Call("POST", url, dict(_FORM)), {"grant_type": grant_type, **fields}
    if oauth2.scopes:
        form["scope"] = " ".join(oauth2.scopes)
    if oauth2.client_id and oauth2.client_secret and oauth2.client_auth == "basic":
        # RFC 6749, section 2.3.1: both are form-encoded first.
        client = Basic(username=quote_plus(oauth2.client_id), password=quote_plus(oauth2.client_secret))
        call.headers["Authorization"] = client.header
        secrets.add_header("Authorization", client.header)
    else:
        form |= {key: value for key in ("client_id", "client_secret") if (value := getattr(oauth2, key))}
    call.body = urlencode(form | oauth2.form, errors="surrogateescape").encode()
    answer, body = await _ask(call, send, secrets)
    token = _token("body.access_token", call, answer, body, secrets)
    if isinstance(body.get("refresh_token"), str):
        oauth2.rotate(body["refresh_token"])
    return Grant(token, renew_at=_renewal_time(body))


async def _ask(call: Call, send: Send, secrets: Secrets) -> tuple[Answer, Any]:
    """The answer to a login that succeeded, and its body. A form often succeeds with a redirect."""
    answer, body = await send(call), None
    with suppress(ValueError, RecursionError):
        body = json.loads(answer.text)
    if answer.error or not 200 <= answer.status < 400:
        said = "" if "html" in answer.headers.get("content-type", "") else " ".join(secrets.redact(answer.text).split())
        tip = _TIPS.get(answer.status, "Check the credentials." if 400 <= answer.status < 429 else "")
        raise LoginFailed(f"{_name(call)} {answer.describe()}{f' ({said[:200]})' if said else ''}. {tip}".strip())
    for name, value in body.items() if isinstance(body, dict) else ():
        if isinstance(value, str) and name.lower().endswith("token"):
            secrets.add(value)
    return answer, body


def _token(source: str, call: Call, answer: Answer, body: Any, secrets: Secrets) -> str:
    place, _, name = source.partition(".")
    value: Any
    if place == "header":
        value = answer.headers.get(name.lower())
    elif place == "cookie":
        value = _cookies(answer).get(name)
    elif source == "body":
        value = body if isinstance(body, str) else answer.text
    else:
        value = _dig(body, name.split(".") if place == "body" else pointer_keys(source.removeprefix("body")))
    if type(value) not in (str, int) or not (token := re.sub(r"(?i)^bearer +", "", str(value).strip())):
        raise LoginFailed(f"{_name(call)} answered {answer.status} without {source}; {_contents(answer, body)}.")
    if not (token.isascii() and token.isprintable()):
        raise LoginFailed(f"{source} in the answer to {_name(call)} is not a token: it is not one line of ASCII.")
    secrets.add(token)
    return token


def _dig(value: Any, keys: list[str]) -> Any:
    for key in keys:
        members = {str(index): item for index, item in enumerate(value)} if isinstance(value, list) else value
        value = members.get(key) if isinstance(members, dict) else None
    return value


def _contents(answer: Answer, body: Any) -> str:
    """The places that the answer does have, without their values."""
    places = []
    for key, value in body.items() if isinstance(body, dict) else ():
        places += [f"body.{key}.{inner}" for inner in value] if isinstance(value, dict) else [f"body.{key}"]
    places += [f"cookie.{name}" for name in _cookies(answer)]
    return f"it has {', '.join(places[:12])}" if places else "it has no JSON fields and no cookies"


def _cookies(answer: Answer) -> dict[str, str]:
    """Values stay as they were written, and attributes are ignored: the cookies go only to the service."""
    pairs = (header.partition(";")[0].partition("=") for header in answer.cookies)
    cookies = {name.strip(): value.strip() for name, _, value in pairs if (name + value).isprintable()}
    return {name: value for name, value in cookies.items() if name and value.strip('"')}


def _renewal_time(body: Any) -> float:
    """A little before the token expires, if the answer says when that is."""
    with suppress(TypeError, ValueError, KeyError, OverflowError):
        if (seconds := float(body["expires_in"])) > 0:
            return monotonic() + seconds - min(seconds / 10, 30)
    return float("inf")


def _name(call: Call) -> str:
    return f"{call.method} {call.url.partition('?')[0]}"
