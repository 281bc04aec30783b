"""Who the user's tests act as, learned from their traffic."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl, urlsplit

from restwright.config import User
from restwright.coverage.sent import Sent
from restwright.runner.secrets import basic_login
from restwright.scenario import Exchange
from restwright.spec import Api
from restwright.suites.recording import CREDENTIAL_HEADER

Credentials = tuple[tuple[str, str, str], ...]  # each a place (headers, query or cookies), a name and a value
_ORDINARY = re.compile(
    r"accept(-.*)?|content-.*|user-agent|cookie|if-.*|cache-control|idempotency.*|.*request-id", re.I
)
_NAMES = ("user", "other_user")


def learn_users(raw: list[Exchange], api: Api, written: str = "") -> dict[str, dict[str, Any]]:
    """At most two users as tables of the config, the busiest first.

    `raw` still holds the credentials. A Basic header that is `written` somewhere as a whole is not taken apart.
    """
    sent = [(tuple(sorted(_credentials(exchange, api))), exchange) for exchange in raw]
    wrong = {credentials for credentials, exchange in sent if exchange.status == 401}
    working = Counter(credentials for credentials, exchange in sent if exchange.ok and credentials not in wrong)
    tables: list[dict[str, Any]] = []
    for credentials, _ in sorted(working.most_common(), key=lambda entry: not entry[0]):
        own = [exchange for others, exchange in sent if others == credentials]
        earlier = [exchange for exchange in raw if exchange.started < own[0].started and 0 < exchange.status < 400]
        table = _table(credentials, _constant_headers(own), earlier, written)
        with suppress(ValueError):  # what no config could say is left to the user
            if table and table not in tables and (credentials or not tables) and User.model_validate(table):
                tables.append(table)
    return dict(zip(_NAMES, tables, strict=False))


def key_names(api: Api, place: str) -> set[str]:
    schemes = api.security_schemes.values()
    return {str(s.get("name")).lower() for s in schemes if s.get("type") == "apiKey" and s.get("in") == place}


def _credentials(exchange: Exchange, api: Api) -> Iterator[tuple[str, str, str]]:
    for name, value in exchange.request_headers.items():
        if name.lower() == "cookie":
            yield from (("cookies", key, text) for key, text in re.findall(r"([^=;\s]+)=([^;]*)", value))
        elif CREDENTIAL_HEADER.fullmatch(name) or name.lower() in key_names(api, "header"):
            yield "headers", name, value
    for name, value in parse_qsl(urlsplit(exchange.url).query):
        if name.lower() in key_names(api, "query") | {"api_key", "apikey", "access_token"}:
            yield "query", name, value


def _constant_headers(exchanges: list[Exchange]) -> dict[str, str]:
    """Headers such as a tenant or a version, which every request carried."""
    return {
        name: value
        for name, value in exchanges[0].request_headers.items()
        if not _ORDINARY.fullmatch(name) and all(other.request_headers.get(name) == value for other in exchanges)
    }


def _table(credentials: Credentials, constant: dict[str, str], earlier: list[Exchange], written: str) -> dict[str, Any]:
    named = {name for _, name, _ in credentials}
    table: dict[str, Any] = {"headers": {name: value for name, value in constant.items() if name not in named}}
    for place, name, value in credentials:
        token, (username, password) = value.rpartition(" ")[2], basic_login(value)
        issuers = ((e, where) for e in reversed(earlier) for where in _sources(e, token, place == "cookies"))
        exchange, where = next(issuers, (None, ""))
        if exchange and where.startswith("cookie.") and place == "cookies":
            table.setdefault("login", _login(exchange))["keep_cookies"] = True
        elif exchange and "token" not in table.get("login", {}):
            table.setdefault("login", _login(exchange))["token"] = where
            table.setdefault(place, {})[name] = value.removesuffix(token) + "{token}"
        elif username and token not in written:
            table["basic"] = {"username": username, "password": password}
        elif name.lower() == "authorization" and value == f"Bearer {token}":
            table["bearer"] = token
        else:
            table.setdefault(place, {})[name] = value
    return {key: value for key, value in table.items() if value}


def _sources(exchange: Exchange, token: str, is_cookie: bool) -> Iterator[str]:
    """Where an answer gave this token out."""
    if len(token) < 6 and not is_cookie:
        return
    if match := re.search(rf"([^=;,\s]+)={re.escape(token)}(;|,|$)", exchange.headers.get("set-cookie", "")):
        yield f"cookie.{match[1]}"
    yield from (f"header.{name}" for name, value in exchange.headers.items() if value.rpartition(" ")[2] == token)
    todo = [("body", exchange.body)]
    while todo:
        where, value = todo.pop()
        if isinstance(value, dict):
            todo += [(f"{where}.{key}", child) for key, child in value.items()]
        elif isinstance(value, str) and value.strip().rpartition(" ")[2] == token:
            yield where


def _login(exchange: Exchange) -> dict[str, Any]:
    parts, sent = urlsplit(exchange.url), Sent(exchange, {})
    login: dict[str, Any] = {"url": parts.path + f"?{parts.query}" * bool(parts.query), "method": exchange.method}
    for name, value in exchange.request_headers.items():
        username, password = basic_login(value)
        if username:
            login["basic"] = {"username": username, "password": password}
        elif CREDENTIAL_HEADER.fullmatch(name) and name.lower() != "cookie":
            login.setdefault("headers", {})[name] = value
    if isinstance(body := sent.body(), dict):
        login["form" if "form" in sent.media_type else "json"] = body
    return login
