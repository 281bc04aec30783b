"""The keys of `restwright.toml`."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from typing import Annotated, Any, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field, PrivateAttr
from pydantic_core import to_jsonable_python

from restwright.config.model import ModelSettings
from restwright.config.section import Section
from restwright.config.tls import Tls
from restwright.config.users import User, sendable
from restwright.errors import RestwrightError

WriteMode = Literal["none", "own", "any"]


def _proxy(url: str) -> str:
    with suppress(ValueError):  # its text may quote a part of the password
        parts = urlsplit(url)
        if parts.scheme == "http" and parts.hostname and parts.port != 0 and parts.path in ("", "/"):
            return url
    raise ValueError("write it as http://HOST:PORT or http://NAME:PASSWORD@HOST:PORT, with the password URL-encoded")


def _as_json(value: Any) -> Any:
    """TOML has dates, which a request carries as text."""
    return to_jsonable_python(value)


def _filter(hint: str) -> str:
    if not re.fullmatch(r"\S+( +(==|<=?|>=?|in|search))?", hint):
        raise ValueError("write a field, a space and one of == < <= > >= in search")
    return hint


def _pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ValueError(f"it is not a regular expression: {error}") from None
    return text


class Known(Section):
    """A finding that does not fail the run."""

    id: str
    cause: str | None = None
    """With this, the entry matches only a finding that fails for the same reason."""
    reason: str = ""
    expires: date | None = None
    """The last day on which it counts as known."""

    @property
    def has_expired(self) -> bool:
        return self.expires is not None and self.expires < date.today()

    def names(self, ids: Sequence[str], cause: str) -> bool:
        """Whether this is the entry of a finding with these ids, its own and those merged into it, and this cause."""
        if self.cause and cause:
            return self.cause == cause
        return self.id in ids


class Require(Section):
    """What a run must achieve. If it does not, the exit status is 3."""

    operations: list[Annotated[str, AfterValidator(_pattern)]] = Field(default_factory=list)
    """Regular expressions; each must match an operation, and all that it matches must succeed."""
    share: float = Field(default=0, ge=0, le=100)
    """The percentage of the operations that must succeed."""
    finished: bool = False
    """Whether every check must finish: no limit ends the run, and every rule gives a verdict."""


class Hints(Section):
    """What the document leaves out. A key is a field name, or an operation and a field: `POST /pets name`."""

    values: Annotated[dict[str, Any], AfterValidator(_as_json)] = Field(default_factory=dict)
    """Fixed values for parameters and body fields."""
    references: dict[str, str] = Field(default_factory=dict)
    """Fields that hold the id of a record, with the operation that creates such records."""
    filters: dict[str, Annotated[str, AfterValidator(_filter)]] = Field(default_factory=dict)
    """Query parameters that filter a list, with the field and comparison, such as `price <=`."""
    fields: Annotated[dict[str, dict[str, Any]], AfterValidator(_as_json)] = Field(default_factory=dict)
    """Body fields that the document omits, as JSON Schemas: `"POST /pets name" = {type = "string"}`."""
    reads: list[str] = Field(default_factory=list)
    """POST operations that change nothing."""


class Config(Section):
    format: Literal[1] = 1
    """The version of this file's format."""
    url: str | None = None
    """The service under test. By default, the origin that served the document."""
    base_path: str | None = None
    """Replaces the document's base path."""
    writes: WriteMode | None = None
    """What may be changed. By default `own` on loopback and `none` elsewhere."""
    seed: int = 1
    include: list[str] = Field(default_factory=list)
    """Regular expressions; only operations whose name matches one are called."""
    exclude: list[str] = Field(default_factory=list)
    """Regular expressions; operations whose name matches one are never called."""
    max_requests: int | None = Field(default=None, ge=1)
    """Every request counts, clean-up too. By default 500, and 50 more for each operation."""
    max_time: float | None = Field(default=None, gt=0)
    """Seconds after which testing stops and clean-up begins."""
    rounds: int = Field(default=1, ge=1)
    """How many times the probes run, each time with new values."""
    workers: int = Field(default=1, ge=1, le=64)
    """How many tests are under way at once."""
    rate: float | None = Field(default=None, gt=0)
    """The most requests a second."""
    timeout: float = Field(default=10, gt=0)
    """Seconds that one request may take."""
    max_response_bytes: int = Field(default=5 * 2**20, ge=1)
    """A longer body is cut off and not checked."""
    fail_on: Literal["bug", "question", "never"] = "bug"
    """The least severity that makes the exit status 1."""
    rules: str = "restwright-rules.toml"
    """The file of accepted rules and dismissed findings."""
    facts: str | None = None
    """A file of facts about the service. It is read if it exists, and written after the run."""
    learn: list[str] = Field(default_factory=list)
    """HAR files of recorded traffic, from which values, bodies and order are taken."""
    reset: str | None = None
    """A shell command that restores the service, run after damage and before a proof that needs clean state."""
    hooks: str | None = None
    """A Python file with hooks."""
    explore: bool = True
    """Whether the explorer spends what the probes leave of the budget."""
    ref_origins: list[str] = Field(default_factory=list)
    """Other origins that the document's `$ref`s may be fetched from."""
    proxy: Annotated[str, AfterValidator(_proxy)] | None = Field(default=None, repr=False)
    """An HTTP proxy for the document, logins and the service. `HTTP_PROXY` and its like are not read."""
    tls: Tls = Field(default_factory=Tls)
    auth_file: str | None = None
    """A Web Fuzzing Commons auth file, relative to the config file. Its users come after those of `users`."""
    users: dict[str, User] = Field(default_factory=dict)
    """The first user acts; the others try the boundaries."""
    known: list[Known] = Field(default_factory=list)
    require: Require = Field(default_factory=Require)
    noise: list[str] = Field(default_factory=list)
    """Fields of answers that `diff` does not compare: a name, or an operation and a name, as in `GET /stats uptime`."""
    hints: Hints = Field(default_factory=Hints)
    model: ModelSettings = Field(default_factory=ModelSettings)

    _app: Any = PrivateAttr(default=None)

    _hint_variables: dict[str, str] = PrivateAttr(default_factory=dict)

    @property
    def hint_variables(self) -> dict[str, str]:
        """The value of each `${NAME}` under `[hints]`. They may be secret, so what is stored has the names."""
        return self._hint_variables

    @property
    def app(self) -> Any:
        """The running application that answers in place of the network, if the run is in process."""
        return self._app

    def with_app(self, app: Any) -> "Config":
        copy = self.model_copy()
        copy._app = app
        return copy

    def with_headers(self, headers: dict[str, str]) -> "Config":
        """A copy in which the first user also sends these headers."""
        if not headers:
            return self
        try:
            sendable(headers)
        except ValueError as error:
            raise RestwrightError(f"Bad header: {error}.", "Copy it again as one line of plain text.") from None
        name, user = next(iter(self.users.items()), ("user", User()))
        return self.model_copy(update={"users": self.users | {name: user.with_headers(headers)}})

    def with_filters(self, include: Iterable[str], exclude: Iterable[str]) -> "Config":
        """Exclusions add to those of the file, which may be there for safety; inclusions replace them."""
        return self.model_copy(update={"include": list(include) or self.include, "exclude": [*self.exclude, *exclude]})

    def with_model(self, name: str | None, url: str | None) -> "Config":
        chosen = {"name": name or self.model.name, "url": url or self.model.url}
        return self.model_copy(update={"model": self.model.model_copy(update=chosen)})
