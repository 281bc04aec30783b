"""A step's values as the parts of a request, in OpenAPI's styles. See `runner/encoding.py`."""

import ast
import re
from collections.abc import Iterator
from dataclasses import replace
from urllib.parse import quote

from restwright.runner.encoding import as_text
from restwright.scenario import Paging, Step
from restwright.spec.model import VARIABLE
from restwright.suites import trees
from restwright.suites.bodies import add_body
from restwright.suites.claims import reads_whole_list
from restwright.suites.program import Request, Variable
from restwright.suites.styles import form, header, members_of
from restwright.suites.trees import Unsupported

_TOKEN = re.compile(r"[\w!#$%&'*+.^`|~-]+", re.ASCII)
ALL_PAGES = 100  # more than the run read, for a service that has gained records since
_ALL_SMALL_PAGES = 500


def request(step: Step, user: str, sent: dict[str, ast.expr], variables: dict[str, ast.expr]) -> Request:
    """`variables` gives the values of the variables that `sent` uses, so that their shape is known."""
    if not _TOKEN.fullmatch(step.method):
        raise Unsupported(f"{step.method!r} is not an HTTP method")
    path, query, headers, cookies = (
        {key: _spelled_out(value, variables) for key, value in (trees.entries(sent[place]) or {}).items()}
        for place in ("path", "query", "headers", "cookies")
    )
    body = _spelled_out(sent["body"], variables)
    query |= _masks(step, query, body)
    built = Request(user, step.method, list(_path(step, path)), form(query, step.styles, "query"))
    built.base_path = step.base_path
    built.copies = step.copies
    built.headers = [
        (name, header(value, step.styles.get(f"headers.{name}", "simple")))
        for name, value in headers.items()
        if _TOKEN.fullmatch(name) and name.lower() not in ("host", "content-length", "transfer-encoding")
    ]
    built.cookies = [(quote(name, safe="", errors="replace"), value) for name, value in cookies.items()]
    if step.pages:
        built.pages = replace(step.pages, max_pages=_most_pages(step, step.pages))
    if step.media_type:
        add_body(built, step.media_type, step.styles, sent["body"], body)
    return built


def _spelled_out(node: ast.expr, variables: dict[str, ast.expr]) -> ast.expr:
    """A variable that holds an object or a list, as a literal whose leaves are the variable's members."""

    def spell(value: ast.expr, place: ast.expr) -> ast.expr:
        if (members := trees.entries(value)) is not None:
            return trees.mapping((key, spell(child, trees.member(place, key))) for key, child in members.items())
        if isinstance(value, ast.List):
            return ast.List([spell(child, trees.member(place, index)) for index, child in enumerate(value.elts)])
        return place

    return spell(variables[node.id], node) if isinstance(node, ast.Name) and node.id in variables else node


def _path(step: Step, values: dict[str, ast.expr]) -> Iterator[str | Variable]:
    template = step.template.partition("#")[0]
    for index, piece in enumerate(VARIABLE.split(template if template.startswith("/") else f"/{template}")):
        if index % 2 == 0:
            yield quote(piece, safe="/:@!$&'()*+,;=?%", errors="replace")
            continue
        if piece not in values:
            raise Unsupported(f"{step.operation} has no value for {piece}")
        style, value = step.styles.get(f"path.{piece}", "simple"), values[piece]
        explode = style.endswith("*")
        named = ";" if explode and isinstance(value, ast.Dict) else f";{piece}="
        prefix = "." if style.startswith("label") else named if style.startswith("matrix") else ""
        members = members_of(trees.call("$json", value) if style == "json" else value, explode)
        for position, parts in enumerate(members):
            yield prefix if position == 0 or (explode and prefix) else ","
            for part in parts:
                yield part if isinstance(part, str) else _in_path(piece, part, keeps_slashes=style == "slashes")


def _in_path(name: str, value: ast.expr, keeps_slashes: bool) -> str | Variable:
    if isinstance(value, ast.Constant) and as_text(value.value):
        return quote(as_text(value.value), safe="/" if keeps_slashes else "", errors="replace")
    return Variable(name, value, "segments" if keeps_slashes else "segment")


def _masks(step: Step, query: dict[str, ast.expr], body: ast.expr) -> dict[str, ast.expr]:
    """The parameters that list the fields of the body."""
    names = [name for name in query if step.styles.get(f"query.{name}") == "mask"]
    fields = trees.entries(body)
    if fields is not None:
        return dict.fromkeys(names, ast.Constant(",".join(fields)))
    if names and not isinstance(body, ast.List | ast.Constant):
        raise Unsupported("the fields of its field mask are not known before it runs")
    return {}


def _most_pages(step: Step, paging: Paging) -> int:
    """Small pages are read as far as in the run, unless a check waits for the last of them."""
    if paging.kind == "none" or reads_whole_list(step):
        return max(ALL_PAGES, paging.max_pages)
    needs_the_end = any(f"{step.name}.complete" in check.given for check in step.checks)
    return _ALL_SMALL_PAGES if needs_the_end else paging.max_pages
