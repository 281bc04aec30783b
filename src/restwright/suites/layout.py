"""Fitting generated code into lines."""

import re
from collections.abc import Iterator
from itertools import pairwise

_RUN = re.compile(r"(.)\1{19,}", re.S)
_CHAIN = re.compile(r"(var \w+ = |\S+ -> )?(given\(|afterwards\(|each\(|Paging\.)")
_OPENING = re.compile(r"(if |for |assume|assertHolds|\.filter|&& |\|\| )\(")  # Java starts no line after these
_TOKEN = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|[][(){},]""")


def runs(text: str) -> list[tuple[str, int]]:
    """A text as pieces and how often each repeats, so that 500 x's can be written as a product."""
    pieces, position = [], 0
    for match in _RUN.finditer(text):
        pieces += [(text[position : match.start()], 1), (match[1], len(match[0]))]
        position = match.end()
    return [piece for piece in [*pieces, (text[position:], 1)] if piece[0]] or [("", 1)]


def _groups(code: str) -> Iterator[list[int]]:
    """For each outermost pair of brackets: the positions of its opening, its own commas and its closing."""
    depth, marks = 0, list[int]()
    for token in _TOKEN.finditer(code):
        depth += token[0] in ("(", "[", "{")
        if not depth:  # the end of a bracket that an earlier line opened
            continue
        if depth == 1 and len(token[0]) == 1:
            marks.append(token.start())
        if token[0] in (")", "]", "}") and (depth := depth - 1) == 0:
            yield marks
            marks = []


def _links(code: str) -> list[str]:
    """A chain of calls, cut before each dot that follows a closing bracket."""
    cuts = [marks[-1] + 1 for marks in _groups(code) if code[marks[-1] + 1 :].startswith(".")]
    return [code[start:end] for start, end in pairwise([0, *cuts, len(code)])]


def _operands(code: str) -> list[str]:
    """A condition, cut before each `||` outside brackets, or else before each `&&`."""
    masked = _TOKEN.sub(lambda token: "_" * len(token[0]), code)
    for marks in _groups(code):
        masked = masked[: marks[0]] + "_" * (marks[-1] - marks[0]) + masked[marks[-1] :]
    cuts = [match.start() for match in re.finditer(r" \|\| " if " || " in masked else " && ", masked)]
    return [code[start:end].strip() for start, end in pairwise([0, *cuts, len(code)])]


def wrapped(code: str, indent: int, width: int, *, java: bool = False, lead: str = "") -> list[str]:
    """One statement, broken inside its longest brackets until it fits; in Java, first between operands or calls.

    `lead` comes before it on its first line.
    """
    start, inner = " " * indent + lead, indent + (8 if java else 4)
    marks = max(_groups(code), key=lambda marks: marks[-1] - marks[0], default=None)
    if len(start + code) <= width or marks is None or marks[-1] - marks[0] < 16 or indent > width // 2:
        return [start + code]
    if java and (opening := _OPENING.match(code)) and opening.end() == marks[0] + 1:
        return wrapped(code[opening.end() :], indent, width, java=True, lead=lead + opening[0])
    pieces = _operands(code) if java else []
    if len(pieces) == 1 and _CHAIN.match(code):
        pieces = _links(code)
    if len(pieces) > 1:
        first = wrapped(pieces[0], indent, width, java=True, lead=lead)
        return [*first, *(line for piece in pieces[1:] for line in wrapped(piece, inner, width, java=True))]
    head, tail = code[: marks[0] + 1], code[marks[-1] :]
    parts = [code[left + 1 : right + 1].strip() for left, right in pairwise(marks)]
    parts[-1] = parts[-1][:-1] + (tail if java else "")
    if (
        java
        and len(parts) == 1
        and parts[0].startswith(("object(", "given(", "overlaid(", "Paging.", "form(", "multipart("))
    ):
        return wrapped(parts[0], indent, width, java=True, lead=lead + head)
    if inner + len(" ".join(parts)) <= width and not code.startswith("for "):
        parts = [" ".join(parts)]
    elif java and head.endswith(("object(", "query(", "form(", "multipart(")):  # a key stays beside its value
        parts = [" ".join(parts[index : index + 2]) for index in range(0, len(parts), 2)]
    lines = [line for part in parts for line in wrapped(part, inner, width, java=java)]
    return [start + head, *lines, *([] if java else [" " * indent + tail])]
