"""Who the tester is, and how each user logs in."""

import base64
import re
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PrivateAttr, model_validator

from restwright.config.section import Section

TOKEN = "{token}"
"""In a user's headers, query or cookies, this stands for the token that the login gave."""
_NAME = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)


def sendable(values: dict[str, str]) -> dict[str, str]:
    """Headers or cookies that HTTP can carry. The error never shows a value, which may be a secret."""
    for name, value in values.items():
        if not _NAME.fullmatch(name):
            raise ValueError("a name is empty, or has a space or another character that HTTP does not allow")
        if not value.isascii():
            raise ValueError(f"the value of {name} has a character that is not ASCII, such as a curly quote")
        if not value.replace("\t", " ").isprintable():
            raise ValueError(f"the value of {name} has a line break or another control character")
    return values


def overlaid(headers: dict[str, str], others: dict[str, str]) -> dict[str, str]:
    """Both sets of headers; `others` win, whatever the case of a name."""
    taken = {name.lower() for name in others}
    return {name: value for name, value in headers.items() if name.lower() not in taken} | others


def _address(url: str) -> str:
    parts = urlsplit(url)
    if parts.username:
        raise ValueError("the address holds credentials; give them in their own keys")
    if not url or ((parts.scheme or parts.netloc) and not (parts.scheme in ("http", "https") and parts.hostname)):
        raise ValueError("write a path, such as /login, or a whole address that starts with http:// or https://")
    return url


def _token_source(source: str) -> str:
    if not re.fullmatch(r"body|body/.*|(body|header|cookie)\..+", source):
        raise ValueError("write body.FIELD, header.NAME or cookie.NAME")
    return source


Headers = Annotated[dict[str, str], AfterValidator(sendable)]
Address = Annotated[str, AfterValidator(_address)]


class Basic(Section):
    """HTTP Basic authentication."""

    username: str
    password: str = Field(default="", repr=False)

    @property
    def header(self) -> str:
        pair = f"{self.username}:{self.password}".encode(errors="surrogateescape")
        return f"Basic {base64.b64encode(pair).decode()}"


class Login(Section):
    """A request whose answer holds a token, or sets cookies."""

    url: Address
    """`/login` is at the service's origin, `login` under its base path. A whole address may name another origin."""
    method: Literal["POST", "GET", "PUT", "PATCH", "DELETE"] = "POST"
    headers: Headers = Field(default_factory=dict, repr=False)
    """Headers of the login request."""
    basic: Basic | None = None
    """Basic authentication of the login request."""
    json_body: dict[str, Any] | None = Field(default=None, alias="json", repr=False)
    """A JSON body."""
    form: dict[str, str] | None = Field(default=None, repr=False)
    """A URL-encoded body."""
    body: str | None = Field(default=None, repr=False)
    """Any other body; give its Content-Type in `headers`."""
    token: Annotated[str, AfterValidator(_token_source)] | None = None
    """Where the token is: `body.data.token`, `body/data/token`, `body`, `header.NAME` or `cookie.NAME`."""
    keep_cookies: bool | None = None
    """Whether cookies that the login sets are sent. By default yes, unless the token is in the body or a header."""

    @property
    def sends_cookies(self) -> bool:
        return (self.token or "cookie").startswith("cookie") if self.keep_cookies is None else self.keep_cookies

    @model_validator(mode="after")
    def _has_one_body(self) -> Self:
        if sum(body is not None for body in (self.json_body, self.form, self.body)) > 1:
            raise ValueError("give only one of json, form and body")
        return self


class OAuth2(Section):
    """An OAuth 2 grant: refresh if there is a `refresh_token`, password with a `username`, else client credentials."""

    token_url: Address
    """The token endpoint, written like the `url` of a login."""
    client_id: str | None = None
    client_secret: str | None = Field(default=None, repr=False)
    client_auth: Literal["basic", "body"] = "basic"
    """Where the client's id and secret go. An id without a secret always goes in the body."""
    username: str | None = None
    password: str | None = Field(default=None, repr=False)
    refresh_token: str | None = Field(default=None, repr=False)
    scopes: list[str] = Field(default_factory=list)
    form: dict[str, str] = Field(default_factory=dict, repr=False)
    """Further fields of the token request, such as `audience`."""

    # A server may accept each refresh token only once, so whatever logs in next with these settings needs the new one.
    _rotated: str | None = PrivateAttr(default=None)

    @property
    def latest_refresh_token(self) -> str | None:
        return self._rotated or self.refresh_token

    def rotate(self, refresh_token: str | None) -> None:
        self._rotated = refresh_token

    @model_validator(mode="after")
    def _names_a_grant(self) -> Self:
        if (self.username is None) != (self.password is None):
            raise ValueError("give both username and password")
        if not (self.client_id or self.username or self.refresh_token):
            raise ValueError("give client_id and client_secret, username and password, or refresh_token")
        return self


class User(Section):
    """One identity. Its fixed credentials and those from its login are sent together."""

    headers: Headers = Field(default_factory=dict, repr=False)
    """Headers sent with each of this user's requests."""
    query: dict[str, str] = Field(default_factory=dict, repr=False)
    """Query parameters sent with each request."""
    cookies: Headers = Field(default_factory=dict, repr=False)
    """Cookies sent with each request."""
    bearer: str | None = Field(default=None, repr=False)
    """A fixed token, sent as `Authorization: Bearer`."""
    basic: Basic | None = None
    login: Login | None = None
    oauth2: OAuth2 | None = None
    logged_out: list[int] = Field(default_factory=lambda: [401])
    """The statuses that the service answers when a login has expired."""

    _variables: dict[str, str] = PrivateAttr(default_factory=dict)  # what the file's ${NAME}s stood for
    _written: dict[str, str] = PrivateAttr(default_factory=dict)  # values, and how the file spelt them

    @property
    def has_token(self) -> bool:
        return bool(self.oauth2 or (self.login and self.login.token))

    @property
    def places_token(self) -> bool:
        return any(TOKEN in value for place in (self.headers, self.query, self.cookies) for value in place.values())

    def all_headers(self) -> dict[str, str]:
        """`headers`, and the Authorization header that the other keys imply. `{token}` is still to be filled in."""
        implied = {}
        if self.basic:
            implied["Authorization"] = self.basic.header
        elif self.bearer is not None:
            implied["Authorization"] = f"Bearer {self.bearer}"
        elif self.has_token and not self.places_token:
            implied["Authorization"] = f"Bearer {TOKEN}"
        return overlaid(implied, self.headers)

    def with_headers(self, headers: dict[str, str]) -> "User":
        """A copy that also sends these. An Authorization header replaces whatever gave that header before."""
        changes: dict[str, Any] = {"headers": overlaid(self.headers, headers)}
        if "authorization" in map(str.lower, headers):
            changes |= {"basic": None, "bearer": None}
        user = self.model_copy(update=changes)
        token_is_unused = user.has_token and not user.places_token and TOKEN not in str(user.all_headers())
        return user.model_copy(update={"login": None, "oauth2": None}) if token_is_unused else user

    @model_validator(mode="after")
    def _is_consistent(self) -> Self:
        sendable({"bearer": self.bearer or ""})
        if self.login and self.oauth2:
            raise ValueError("give only one of login and oauth2")
        if self.places_token and not self.has_token:
            raise ValueError(f"{TOKEN} needs oauth2, or a login with `token`")
        authorizations = [self.basic, self.bearer, self.has_token and not self.places_token]
        if sum(map(bool, authorizations)) + ("authorization" in map(str.lower, self.headers)) > 1:
            raise ValueError(f"two settings give the Authorization header; keep one, or say with {TOKEN} where it goes")
        return self
