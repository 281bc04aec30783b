"""A finding as bash commands. Ids are taken from the earlier answers with jq, so the commands work on fresh records."""

import ast
import json
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass

from restwright.reports.links import MARK, Linked
from restwright.scenario import Evidence, ExpressionError, Finding, parse

_LOGINS = {
    "first": '"$CURL_AUTH"',
    "second": '"$CURL_AUTH_2"',
    "invalid": '"${CURL_AUTH% *} aW52YWxpZDppbnZhbGlk"',
}
_FUNCTIONS = {"last_segment": ' | rtrimstr("/") | split("/")[-1]', "str": "", "int": "", "number": ""}


@dataclass(frozen=True)
class _Capture:
    step: str
    part: str  # body or headers
    path: str  # a jq path into that part, and filters


def curl_commands(finding: Finding, users: list[str]) -> Iterator[str]:
    """One line for each step. Credentials are left to the variables CURL_AUTH and CURL_AUTH_2."""
    pairs = [pair for pair in zip(finding.scenario.steps, finding.evidence, strict=False) if pair[1].url]
    variables = {step.name: f"r{number}" for number, (step, _) in enumerate(pairs, 1)}
    requests = [Linked(*pair, lambda text: (c := _capture(text)) and c.step in variables) for pair in pairs]
    read = {(c.step, c.part) for request in requests for text, _ in request.links if (c := _capture(text))}

    def substitution(request: Linked, number: int, in_url: bool) -> str:
        expression, sent = request.links[number]
        capture = _capture(expression)
        assert capture
        # With its headers, an answer is two JSON texts: the body, then the headers.
        slurp = (capture.step, "headers") in read
        root = (".[0]" if capture.part == "body" else ".[-1]") if slurp else "" if capture.path[:1] == "." else "."
        escape = " | @uri" if in_url and "%" in str(sent) and capture.part == "body" else ""
        return f'"$(jq -r{"s" * slurp} {_quoted(root + capture.path + escape)} <<<"${variables[capture.step]}")"'

    for (step, evidence), request in zip(pairs, requests, strict=True):
        words = [
            "".join(
                substitution(request, int(piece), in_url) if index % 2 else _quoted(piece)
                for index, piece in enumerate(MARK.split(word))
                if piece or not word
            )
            for word, in_url in _arguments(evidence, request)
        ]
        words += ["-H", _LOGINS[evidence.user]] if users and evidence.user in _LOGINS else []
        if evidence.request_base64:
            words += ["--data-binary", f"@<(base64 -d <<<{shlex.quote(evidence.request_base64)})"]
        if (step.name, "headers") in read:
            words += ["-w", "'%{header_json}'", *(() if (step.name, "body") in read else ("-o", "/dev/null"))]
        if any(name == step.name for name, _ in read):
            yield f"{variables[step.name]}=$(curl -sS {' '.join(words)})"
        else:
            yield f"curl -sS {' '.join(words)} -w '\\n%{{http_code}}\\n'"


def _arguments(evidence: Evidence, request: Linked) -> Iterator[tuple[str, bool]]:
    """The words of the command, each with whether its values are percent-encoded."""
    url = request.base + request.target
    flags = {"GET": ["-X", "GET"] * (request.body is not None), "HEAD": ["--head"]}.get(
        evidence.method, ["-X", evidence.method]
    )
    flags += ["--globoff"] * bool(re.search(r"[\[\]{}]", url)) + ["--path-as-is"] * ("/." in url)
    yield from ((word, True) for word in (*flags, url))
    for name, value in request.headers.items():
        yield from (("-H", False), (f"{name}: {value}" if value else f"{name};", False))
    if request.body is not None and not evidence.request_base64:
        yield from (("--data-raw", False), (request.body, "urlencoded" in request.headers.get("Content-Type", "")))


def _capture(expression: str) -> _Capture | None:
    """None for a value that is not simply read from an answer; such a value is sent as it was recorded."""
    try:
        node = parse(expression)
    except ExpressionError:
        return None
    keys: list[str | int] = []
    filters = ""
    while True:
        match node:
            case ast.Call(func=ast.Name(id=name), args=[inner]) if name in _FUNCTIONS and not keys:
                node, filters = inner, _FUNCTIONS[name] + filters
            case ast.Attribute(value=inner, attr=key) | ast.Subscript(inner, ast.Constant(str() | int() as key)):
                node, keys = inner, [key, *keys]
            case ast.Name(id=step) if keys[:1] in (["body"], ["headers"]):
                path = "".join(map(_jq_key, keys[1:])) + "[0]" * (keys[0] == "headers")
                return _Capture(step, str(keys[0]), path + filters)
            case _:
                return None


def _jq_key(key: str | int) -> str:
    return f".{key}" if isinstance(key, str) and key.isascii() and key.isidentifier() else f"[{json.dumps(key)}]"


def _quoted(text: str) -> str:
    if text.isprintable():
        return shlex.quote(text)
    data = text.encode(errors="backslashreplace")
    return "$'" + "".join(chr(b) if 32 <= b < 127 and b not in b"'\\" else f"\\x{b:02x}" for b in data) + "'"
