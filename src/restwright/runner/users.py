"""Who a request is sent as."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from restwright.config import Config, User
from restwright.config.users import TOKEN, overlaid
from restwright.runner.logins import Grant, Send, log_in
from restwright.runner.secrets import HARMLESS, Secrets, basic_login
from restwright.runner.wire import Answer, Call
from restwright.scenario import Role
from restwright.spec.references import origin_of

_WRONG = "aW52YWxpZDppbnZhbGlk"  # "invalid:invalid", so that it is well-formed for Basic too
_LOGIN_NAME = re.compile(
    r"(user|login|account)[-_]?(name|id)?|name|e?-?mail|identi(ty|fier)|client_id|j_username", re.I
)


@dataclass
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    query: dict[str, str] = field(default_factory=dict, repr=False)
    cookies: dict[str, str] = field(default_factory=dict, repr=False)

    def sign(self, call: Call) -> Call:
        """A copy of the call in which these replace any value of the same name."""
        url, headers = call.url, overlaid(call.headers, self.headers)
        if self.query:
            url, _, query = url.partition("?")
            own = [pair for pair in query.split("&") if pair and unquote(pair.partition("=")[0]) not in self.query]
            url += "?" + "&".join([*own, urlencode(self.query, quote_via=quote, errors="surrogateescape")])
        if self.cookies:
            jar = _cookies_in(headers) | self.cookies
            headers = overlaid(headers, {"Cookie": "; ".join(f"{name}={value}" for name, value in jar.items())})
        return Call(call.method, url, headers, call.body)


def _cookies_in(headers: dict[str, str]) -> dict[str, str]:
    pairs = (pair for name, value in headers.items() if name.lower() == "cookie" for pair in value.split(";"))
    return {name.strip(): value.strip() for name, _, value in (pair.partition("=") for pair in pairs) if name.strip()}


class Account:
    """A user, and the credentials that the user holds at present."""

    def __init__(self, name: str, user: User, secrets: Secrets) -> None:
        self.name, self.user, self._secrets = name, user, secrets
        self.login = user.login or user.oauth2
        self.grant: Grant | None = None
        headers = user.all_headers()
        others = {key: value for key, value in headers.items() if key.lower() != "cookie"}
        self._places = (others, user.query, _cookies_in(headers) | user.cookies)
        self._fixed = Credentials(*({k: v for k, v in place.items() if TOKEN not in v} for place in self._places))
        self.credentials = self._fixed

    @property
    def has_credentials(self) -> bool:
        return bool(self.login) or not all(HARMLESS.fullmatch(name) for place in self._places for name in place)

    async def log_in(self, base_url: str, send: Send) -> None:
        """Raises `LoginFailed`."""

        async def send_with_fixed_credentials(call: Call) -> Answer:
            if origin_of(call.url) == origin_of(base_url):  # a gateway in front of the service guards its login too
                own = call.headers
                call = self._fixed.sign(call)
                call.headers = overlaid(call.headers, own)
            return await send(call)

        if self.login:
            self.grant = grant = await log_in(self.login, base_url, send_with_fixed_credentials, self._secrets)
            filled = ({k: v.replace(TOKEN, grant.token) for k, v in place.items()} for place in self._places)
            self.credentials = Credentials(*filled)
            self.credentials.cookies = grant.cookies | self.credentials.cookies

    def wrong_credentials(self) -> Credentials:
        """The same shape, with every value that may be a credential replaced."""

        def wrong(name: str, value: str) -> str:
            if HARMLESS.fullmatch(name):
                return value
            scheme = re.match(r"[A-Za-z-]+ ", value)
            return value.replace(TOKEN, _WRONG) if TOKEN in value else f"{scheme[0] if scheme else ''}{_WRONG}"

        headers, query, _ = ({name: wrong(name, value) for name, value in place.items()} for place in self._places)
        return Credentials(headers, query, dict.fromkeys(self.credentials.cookies, _WRONG))


class Users:
    def __init__(self, config: Config) -> None:
        self.secrets = Secrets()
        self.accounts = [Account(name, user, self.secrets) for name, user in config.users.items()]
        self.names = list(config.users)
        self.logins = set(self.names)  # names under which the service may know the testers
        fixed = [pair for user in config.users.values() for pair in _fixed_values(user)]
        fields = [pair for user in config.users.values() for pair in _login_fields(user)]
        self.logins |= {basic_login(value)[0] for _, value in fixed} - {""}
        self.logins |= {value for name, value in fields if value and _LOGIN_NAME.fullmatch(name)}
        # A name that is also the password is all over the service's data, and masking it would garble that.
        for pairs, add in ((fixed, self.secrets.add_header), (fields, self.secrets.add_field)):
            for name, value in pairs:
                if value.removeprefix("Bearer ") not in self.logins and TOKEN not in value:
                    add(name, value)
        for secret in (unquote(urlsplit(config.proxy or "").password or ""), config.tls.key_password or ""):
            self.secrets.add(secret)

    def has(self, role: Role) -> bool:
        if role == "invalid":
            return bool(self.accounts) and self.accounts[0].has_credentials
        return role != "second" or len(self.accounts) > 1

    def account(self, role: Role) -> Account | None:
        """The account that a role acts as, or imitates."""
        return self.accounts[role == "second"] if self.accounts and role != "anonymous" else None


def _fixed_values(user: User) -> Iterator[tuple[str, str]]:
    yield from _pairs([user.all_headers(), user.query, user.cookies])
    if user.login:
        yield from _pairs([user.login.headers, {"Authorization": user.login.basic and user.login.basic.header}])


def _login_fields(user: User) -> Iterator[tuple[str, str]]:
    """Each name and value that logging in sends, among them the user's name and password."""
    if login := user.login:
        yield from _pairs([login.json_body, login.form, dict(parse_qsl(urlsplit(login.url).query))])
        if login.body:
            yield "body", login.body
            yield from parse_qsl(login.body) + re.findall(r"<([\w:]+)[^<>]*>([^<]+)<", login.body)
            with suppress(ValueError, RecursionError):
                yield from _pairs(json.loads(login.body))
    if oauth2 := user.oauth2:
        yield from _pairs(oauth2.model_dump(exclude={"token_url", "client_auth", "scopes", "form"}))
        yield from ((name, value) for name, value in oauth2.form.items() if name not in ("audience", "resource"))


def _pairs(value: Any, name: str = "value") -> Iterator[tuple[str, str]]:
    if isinstance(value, dict):
        for key, child in value.items():
            yield from _pairs(child, key)
    elif isinstance(value, list):
        for child in value:
            yield from _pairs(child, name)
    elif type(value) in (str, int):
        yield name, str(value)
