"""The typed model of an API."""

import re
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from typing import Any

from restwright.spec.schema import Schema

VARIABLE = re.compile(r"\{([^{}]+)\}")
SAFE_METHODS = frozenset({"GET", "HEAD", "OPTIONS", "QUERY", "TRACE"})
Place = tuple[str, tuple[str, ...]]  # the URI of a file, and the keys that lead to a value in it


@lru_cache(maxsize=256)
def is_json(media_type: str) -> bool:
    return media_type.partition(";")[0].strip().lower().endswith(("/json", "+json"))


@dataclass(frozen=True, eq=False)
class Parameter:
    name: str
    location: str  # path, query, header or cookie
    schema: Schema
    required: bool = False
    style: str = "form"  # an OpenAPI 3 style, "tabDelimited", or "json" for a parameter with `content`
    explode: bool = True
    description: str = ""


@dataclass(frozen=True, eq=False)
class Media:
    type: str
    schema: Schema
    styles: dict[str, tuple[str, bool]] = field(default_factory=dict)  # of a URL-encoded form: style and explode
    part_types: dict[str, str] = field(default_factory=dict)  # of a multipart form: each part's media types


@dataclass(frozen=True)
class Link:
    """Which value of a response feeds which parameter of another operation."""

    target: str  # an operationId or an operation's name
    parameters: dict[str, str]  # runtime expressions, such as $response.body#/id


@dataclass(frozen=True, eq=False)
class Response:
    description: str = ""
    content: dict[str, Schema] = field(default_factory=dict)
    headers: tuple[str, ...] = ()
    links: tuple[Link, ...] = ()

    @property
    def json(self) -> Schema | None:
        return next((schema for kind, schema in self.content.items() if is_json(kind) or kind == "*/*"), None)


@dataclass(eq=False)
class Operation:
    method: str
    path: str
    id: str = ""
    summary: str = ""
    description: str = ""
    tags: tuple[str, ...] = ()
    parameters: tuple[Parameter, ...] = ()
    bodies: tuple[Media, ...] = ()  # the most convenient media type first
    body_required: bool = False
    responses: dict[str, Response] = field(default_factory=dict)
    secured: bool = False  # the document demands credentials
    base_path: str | None = None  # where it has a server of its own
    problem: str | None = None  # why no request can be built
    place: Place = ("", ())  # where the document defines it

    @cached_property
    def name(self) -> str:
        return f"{self.method} {self.path}"

    @cached_property
    def variables(self) -> list[str]:
        return VARIABLE.findall(self.path)

    @property
    def body(self) -> Media | None:
        return self.bodies[0] if self.bodies else None

    @property
    def prose(self) -> str:
        return "\n".join(text for text in (self.summary, self.description) if text)

    @cached_property
    def returns(self) -> Schema:
        """The JSON schema of a successful answer; one that allows anything if there is none."""
        schemas = (response.json for code, response in sorted(self.responses.items()) if code.startswith("2"))
        return next((schema for schema in schemas if schema), Schema())

    def parameter(self, location: str, name: str) -> Parameter | None:
        return next((p for p in self.parameters if p.location == location and p.name == name), None)

    def response(self, status: int) -> Response | None:
        documented = self.responses.get
        return documented(str(status)) or documented(f"{status // 100}XX") or documented("default")

    def __repr__(self) -> str:
        return f"<{self.name}>"


@dataclass(eq=False)
class Api:
    source: str  # the path or URL that it was loaded from
    title: str
    description: str
    dialect: str
    base_path: str
    operations: dict[str, Operation]
    security_schemes: dict[str, dict[str, Any]]
    warnings: list[str]
    base_paths: dict[str, str] = field(default_factory=dict)  # those of all `servers`, by origin
    origin: str | None = None  # the origin that served the document
    speaks_of_null: bool = True  # some schema allows null
    downloads: int = 0  # requests to that origin that loading took
    files: dict[str, Any] = field(default_factory=dict, repr=False)  # as plain data by URI, the main file first
    texts: dict[str, str] = field(default_factory=dict, repr=False)  # the same files as they are written
