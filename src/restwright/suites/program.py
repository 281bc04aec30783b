"""Tests as statements, in no particular language.

Expressions are those of `spelling`, over a test's variables. More functions whose names start with `$` are added: the
parts of a response (`$status`, `$ok`, `$refused`, `$body`, `$headers`, `$header`, `$items`, `$complete`, `$sizes`, and
of a race `$copies`, `$statuses`, `$bodies`, `$successes`), `$violations` of a named schema, `$has_fields`, and ways to
write a request (`$concat`, `$delimited`, `$deep`, `$json`, `$xml_text`, `$upload`, `$from_base64`, `$overlaid`).
"""

from __future__ import annotations

import ast
from dataclasses import dataclass, field
from typing import Literal

from restwright.scenario import Paging, Scenario

RESPONSE = "$response"  # in `Send.result`, the answer
CHANGES = "changes"  # a factory's last parameter: members that are laid over its usual body
_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE", "HEAD", "OPTIONS")
Pairs = list[tuple[str, ast.expr]]


class Written(ast.Name):
    """A variable whose value the test wrote out itself, so that its members are known to be there."""


@dataclass
class Variable:
    """Of a path."""

    name: str
    value: ast.expr
    encoder: Literal["segment", "segments"]


@dataclass
class Request:
    user: str  # the variable of the client that sends it
    method: str
    path: list[str | Variable]  # the text is percent-encoded
    query: Pairs = field(default_factory=list)  # a list value repeats its name
    headers: Pairs = field(default_factory=list)
    cookies: Pairs = field(default_factory=list)
    encoding: Literal["none", "json", "text", "form", "multipart"] = "none"
    media_type: str = ""
    body: ast.expr | None = None  # for json and text
    fields: Pairs = field(default_factory=list)  # for form and multipart
    pages: Paging | None = None
    until: tuple[str, ast.expr] | None = None  # a variable for the response, and the condition
    base_path: str | None = None  # in place of that of API_URL
    copies: int = 1  # sent at once

    @property
    def verb(self) -> str:
        """The clients' function for the method; empty if they have none."""
        return self.method.lower() if self.method in _VERBS else ""


@dataclass
class Send:
    request: Request
    status: int | None = None
    tested: bool = False  # the status is what the test is about, not set-up
    name: str = ""  # the variable that takes the result
    result: ast.expr = field(default_factory=lambda: ast.Name(RESPONSE))
    label: str = ""  # a variable that is shown when the status is wrong


@dataclass
class Create:
    name: str  # the variable that takes the result, if any
    factory: Factory
    arguments: list[ast.expr]


@dataclass
class Afterwards:
    """A request that is sent when the test ends."""

    request: Request


@dataclass
class Do:
    """A call of a helper, or of the support code."""

    function: str
    arguments: list[ast.expr]


@dataclass
class Let:
    name: str
    value: ast.expr


@dataclass
class Assert:
    claim: ast.expr
    label: ast.expr | None = None  # shown when it fails


@dataclass
class Assume:
    """The test is skipped where this does not hold."""

    condition: ast.expr


@dataclass
class When:
    condition: ast.expr
    body: list[Statement]


@dataclass
class Each:
    variable: str
    items: ast.expr
    body: list[Statement]


Statement = Send | Create | Afterwards | Do | Let | Assert | Assume | When | Each
Paragraph = list[Statement]


@dataclass(eq=False)
class Fixture:
    name: str
    uses: list[str]  # clients and factories
    needs: list[Fixture]
    body: Paragraph
    result: ast.expr | None


@dataclass(eq=False)
class Factory(Fixture):
    parameters: list[str]


@dataclass
class Helper:
    """Assertions that several places of a module make."""

    name: str
    parameters: list[str]
    body: Paragraph


@dataclass
class Test:
    name: str  # in snake case
    scenario: Scenario
    uses: list[str]  # clients and factories
    fixtures: list[Fixture]
    body: list[Paragraph]
    known_bug: str = ""  # why it is expected to fail

    @property
    def is_race(self) -> bool:
        """Such a bug does not show every time."""
        return any(step.copies > 1 for step in self.scenario.steps)

    @property
    def went_unanswered(self) -> bool:
        """Only for such a bug is a request without an answer the expected failure."""
        return self.scenario.steps[-1].status == 0


@dataclass
class Module:
    name: str  # in snake case
    tests: list[Test] = field(default_factory=list)
    helpers: list[Helper] = field(default_factory=list)
