"""Who a request is sent as."""

import json
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any
from urllib.parse import parse_qsl, quote, unquote, urlencode, urlsplit

from restwright.config import Config, User
from restwright.config.users import TOKEN, overlaid
from restwright.runner.logins import Grant, Send, cookies_set_by, log_in
from restwright.runner.secrets import HARMLESS, Secrets, basic_login, names_a_credential
from restwright.runner.target import Input, input_at
from restwright.runner.wire import RawRequest, RawResponse
from restwright.scenario import Role
from restwright.spec.references import origin_of

_WRONG = "aW52YWxpZDppbnZhbGlk"  # "invalid:invalid", so that it is well-formed for Basic too
_LOGIN_NAME = re.compile(
    r"(user|login|account)[-_]?(name|id)?|name|e?-?mail|identi(ty|fier)|client_id|j_username", re.I
)
_LOCATIONS = ("header", "query", "cookie")
_UUID = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.I)
_TOKEN_LENGTH = 24


@dataclass
class Credentials:
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    query: dict[str, str] = field(default_factory=dict, repr=False)
    cookies: dict[str, str] = field(default_factory=dict, repr=False)

    @classmethod
    def of(cls, values: dict[tuple[str, str], str]) -> "Credentials":
        """From values by location and name."""
        places = ({name: value for (at, name), value in values.items() if at == location} for location in _LOCATIONS)
        return cls(*places)

    def sign(self, request: RawRequest, user: str | None) -> RawRequest:
        """A copy of the request in which these replace any value of the same name."""
        url = request.url
        headers = overlaid(request.headers, self.headers) if request.headers else dict(self.headers)
        if self.query:
            url, _, query = url.partition("?")
            own = [pair for pair in query.split("&") if pair and unquote(pair.partition("=")[0]) not in self.query]
            url += "?" + "&".join([*own, urlencode(self.query, quote_via=quote, errors="surrogateescape")])
        if self.cookies:
            jar = _cookies_in(headers) | self.cookies
            headers = overlaid(headers, {"Cookie": "; ".join(f"{name}={value}" for name, value in jar.items())})
        return RawRequest(request.method, url, headers, request.body, request.operation, user)


def _cookies_in(headers: dict[str, str]) -> dict[str, str]:
    pairs = (pair for name, value in headers.items() if name.lower() == "cookie" for pair in value.split(";"))
    return {name.strip(): value.strip() for name, _, value in (pair.partition("=") for pair in pairs) if name.strip()}


def _is_parameter(place: tuple[str, str], value: str, documented: Collection[Input]) -> bool:
    """Whether a value of a user's, such as a tenant, fills in a documented parameter and is no credential."""
    looks_secret = TOKEN in value or (len(value) >= _TOKEN_LENGTH and not _UUID.fullmatch(value))
    return input_at(*place) in documented and not names_a_credential(place[1]) and not looks_secret


class Account:
    """A user, and the credentials that the user holds at present."""

    def __init__(self, name: str, user: User, secrets: Secrets, documented: Collection[Input]) -> None:
        self.name = name
        self.user = user
        self.login = user.login or user.oauth2
        self.grant: Grant | None = None
        self.rotates_cookies = False  # the service was seen to accept only the cookies that it set last
        self._secrets = secrets
        headers = user.all_headers()
        self._values = {("header", key): value for key, value in headers.items() if key.lower() != "cookie"}
        self._values |= {("query", key): value for key, value in user.query.items()}
        self._values |= {("cookie", key): value for key, value in (_cookies_in(headers) | user.cookies).items()}
        self.parameters = {at: value for at, value in self._values.items() if _is_parameter(at, value, documented)}
        self._fixed = Credentials.of({at: value for at, value in self._values.items() if TOKEN not in value})
        self._credentials = self._fixed
        self._token = ""
        self._offered: dict[str, str] = {}  # new values for cookies that the user holds

    @property
    def has_credentials(self) -> bool:
        return bool(self.login) or any(self._may_be_credential(place) for place in self._values)

    def sign(self, request: RawRequest) -> RawRequest:
        return self._credentials.sign(request, self.name)

    async def log_in(self, base_url: str, send: Send) -> None:
        """Raises `LoginFailed`."""

        async def send_with_fixed_credentials(request: RawRequest) -> RawResponse:
            if origin_of(request.url) == origin_of(base_url):  # a gateway in front of the service guards its login too
                own = request.headers
                request = self._fixed.sign(request, self.name)
                request.headers = overlaid(request.headers, own)
            return await send(request)

        if self.login:
            self.grant = await log_in(self.login, base_url, send_with_fixed_credentials, self._secrets)
            self._hold(self.grant.token)
            self._credentials.cookies = self.grant.cookies | self._credentials.cookies

    def note_cookies(self, response: RawResponse) -> None:
        """A new cookie may be another user's, after a sign-up, so it is taken only where the old one stops working."""
        held = self._credentials.cookies
        for name, value in cookies_set_by(response).items() if held else ():
            if name in held and value != held[name]:
                self._offered[name] = value
                self._secrets.add_passing("cookie", value)
        if self.rotates_cookies:
            self.try_offered_cookies()

    def try_offered_cookies(self) -> bool:
        """Take the cookies that the service has set since. Returns whether there were any."""
        if not self._offered:
            return False
        cookies = self._credentials.cookies | self._offered
        place, _, name = ((self.user.login and self.user.login.token) or "").partition(".")
        self._hold(self._offered.get(name, self._token) if place == "cookie" else self._token)
        self._credentials.cookies = cookies
        return True

    def wrong_credentials(self, request: RawRequest) -> Credentials:
        """The same shape, with every value that may be a credential replaced."""
        # A replay has no document to say which headers are parameters, but its step then names them.
        stated = {name.lower(): value for name, value in request.headers.items() if not names_a_credential(name)}
        values = self._values | {("cookie", name): value for name, value in self._credentials.cookies.items()}
        for place, value in values.items():
            if self._may_be_credential(place) and stated.get(place[1].lower()) != value:
                scheme = re.match(r"[A-Za-z-]+ ", value)
                values[place] = (
                    value.replace(TOKEN, _WRONG) if TOKEN in value else (scheme[0] if scheme else "") + _WRONG
                )
        return Credentials.of(values)

    def _may_be_credential(self, place: tuple[str, str]) -> bool:
        return place not in self.parameters and not HARMLESS.fullmatch(place[1])

    def _hold(self, token: str) -> None:
        self._token = token
        self._offered = {}
        self._credentials = Credentials.of({at: value.replace(TOKEN, token) for at, value in self._values.items()})


class Users:
    def __init__(self, config: Config, documented: Collection[Input] = ()) -> None:
        self.secrets = Secrets()
        self.accounts = [Account(name, user, self.secrets, documented) for name, user in config.users.items()]
        self.names = list(config.users)
        self._by_role = {account.name: account for account in self.accounts[2:]}
        self._by_role.update(zip(("first", "second"), self.accounts, strict=False))
        self._by_role.update(zip(("invalid",), self.accounts, strict=False))
        self._parameters = self.accounts[0].parameters if self.accounts else {}

        fixed = [pair for user in config.users.values() for pair in _fixed_values(user)]
        fields = [pair for user in config.users.values() for pair in _login_fields(user)]
        self.logins = set(self.names)  # names under which the service may know the testers
        self.logins |= {basic_login(value)[0] for _, value in fixed} - {""}
        self.logins |= {value for name, value in fields if value and _LOGIN_NAME.fullmatch(name)}
        # A parameter, or a name that is also the password, is all over the service's data. Masking would garble that.
        public = self.logins | {value for account in self.accounts for value in account.parameters.values()}
        for pairs, add in ((fixed, self.secrets.add_header), (fields, self.secrets.add_field)):
            for name, value in pairs:
                if value.removeprefix("Bearer ") not in public and TOKEN not in value:
                    add(name, value)
        self.secrets.add(unquote(urlsplit(config.proxy or "").password or ""))
        self.secrets.add(config.tls.key_password or "")

    @cached_property
    def parameters(self) -> dict[Input, str]:
        """The documented parameters that the first user gives. Every request carries them, also an anonymous one."""
        return {input_at(*place): value for place, value in self._parameters.items()}

    def with_parameters(self, request: RawRequest) -> RawRequest:
        return Credentials.of(self._parameters).sign(request, None) if self._parameters else request

    def has(self, role: Role) -> bool:
        if role == "invalid":
            return bool(self.accounts) and self.accounts[0].has_credentials
        return role in ("first", "anonymous") or role in self._by_role

    def account(self, role: Role) -> Account | None:
        """The account that a role acts as, or imitates. From the third user on, the role is the user's name."""
        return None if role == "anonymous" else self._by_role.get(role)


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
