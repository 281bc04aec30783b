"""The steps of a finding as a table that fits the screen and never hides the field at fault."""

import json
import re
from collections.abc import Callable, Iterator
from typing import Any
from unicodedata import east_asian_width

from restwright.reports.links import MARK, Linked
from restwright.reports.text import printable, user_name
from restwright.scenario import MISSING, Evidence, Finding, Step
from restwright.scenario.language import expressions_in

_LONG_VALUE = 48
_LONGEST_BODY = 1200  # for the request at fault, where any field may be the cause
_PART = re.compile(r'--\S+\r\nContent-Disposition: form-data; name="([^"]*)".*?\r\n\r\n(.*?)\r\n(?=--)', re.S)


def step_lines(finding: Finding, users: list[str], width: int = 110) -> Iterator[str]:
    pairs = list(zip(finding.scenario.steps, finding.evidence, strict=False))
    labels, answers = _labels(finding.scenario.steps), []
    used = {labels.get(text, "").partition(".")[0] for step, _ in pairs for text in _sent_expressions(step)}
    for step, evidence in pairs:
        label = _label(step.name, finding.scenario.steps)
        notes = [f"as {user_name(step.user, users)}"] * (step.user != "first") + [f"→ {label}"] * (label in used)
        notes += ["all pages"] * bool(step.pages and step.pages.kind != "none")
        answers.append(printable(f"{evidence.status or '---'}  {' '.join(notes)}").rstrip())
    room = max(width - 12 - max(map(len, answers), default=0), 40)
    requests = [_wrapped(_request(finding, step, evidence, labels, room), room) for step, evidence in pairs]
    column = max((_cells(line) for request in requests for line in request), default=0)
    for number, ((step, _), (first, *rest), answer) in enumerate(zip(pairs, requests, answers, strict=True), 1):
        yield f"{number:<2} {printable(step.method):<6} {first}{' ' * (column - _cells(first))}  {answer}"
        yield from (" " * 10 + line for line in rest)


def _sent_expressions(step: Step) -> Iterator[str]:
    return expressions_in([step.path, step.query, step.headers, step.body])


def _wrapped(text: str, room: int) -> list[str]:
    """Breaks after a member or a parameter where it can."""
    lines = [""]
    for piece in re.split(r'(?<=, )(?=["{])|(?<=  )|(?=&)', text):
        if lines[-1].strip() and _cells(lines[-1] + piece.rstrip()) > room:
            lines.append("  ")
        lines[-1] += piece
        while _cells(lines[-1].rstrip()) > room:
            end = next(end for end in range(room, 0, -1) if _cells(lines[-1][:end]) <= room)
            lines[-1:] = lines[-1][:end], f"  {lines[-1][end:]}"
    return [line.rstrip() for line in lines]


def _cells(text: str) -> int:
    """Columns on a terminal."""
    return len(text) if text.isascii() else sum(1 + (east_asian_width(c) in "WF") for c in text)


def _label(name: str, steps: list[Step]) -> str:
    """`item_2` is shown as `item` where there is no other."""
    stem = name.removesuffix("_2")
    return stem if sum(step.name.rstrip("_0123456789") == stem for step in steps) == 1 else name


def _labels(steps: list[Step]) -> dict[str, str]:
    """What to show in place of the expressions that name a created record."""
    labels = {}
    for step in steps:
        label = _label(step.name, steps)
        if step.creates:
            own = list(expressions_in(step.creates.keys))
            for expression in [*expressions_in(step.creates.path), *own]:
                part = expression.partition(".")[2].partition(".")[2].removeprefix("body.")
                labels[expression] = label if expression in own[:1] or not part.isascii() else f"{label}.{part}"
    return {expression: label for expression, label in labels.items() if ".request.path." not in expression}


def _request(finding: Finding, step: Step, evidence: Evidence, labels: dict[str, str], room: int) -> str:
    request = Linked(step, evidence, labels.get)

    def named(text: str) -> str:
        return re.sub(f'("?){MARK.pattern}\\1', lambda mark: f"{{{labels[request.links[int(mark[2])][0]]}}}", text)

    headers = (f"{name}: {value}" for name, value in request.headers.items() if name.lower() != "content-type")
    head = named(_abbreviated("  ".join([request.target, *headers])))
    if request.body is None:
        return printable(head)
    last = finding.scenario.steps[-1]
    focus = " ".join([finding.subject, *last.query, *(check.expect for check in last.checks)])
    at_fault = step.operation == finding.operation or step is last or not step.creates
    space = room - len(head) - 2
    if at_fault:
        known = finding.subject and finding.subject.rpartition(".")[2] in request.body and evidence.status < 400
        space = space + room if known else _LONGEST_BODY
    if request.data is MISSING:
        body = _window(named(_abbreviated(_plain(request.body))), finding.subject, max(space, 24))
    else:
        body = _Fitter(focus, named).fit(request.data, space)
    return printable(f"{head}  {body or '(empty body)'}")


def _abbreviated(text: str) -> str:
    return re.sub(rf"[^\s&=/?<>]{{{_LONG_VALUE},}}", lambda run: f"{run[0][:24]}…({len(run[0]):,} characters)", text)


def _plain(body: str) -> str:
    return " ".join(f"{name}={value}" for name, value in _PART.findall(body)) or body


def _window(text: str, subject: str, space: int) -> str:
    """The start of the text, or the part around the subject if that would be cut off."""
    position = text.find(subject.rpartition(".")[2])
    start, space = (0, space) if position <= 0 else (max(position - space // 3, 0), max(space, 60))
    if len(text) <= space:
        return text
    return "…" * bool(start) + text[start : start + space - 2] + "…" * (start + space - 2 < len(text))


class _Fitter:
    """JSON in about so many characters. Members that the check names stay, however long that makes it."""

    def __init__(self, focus: str, named: Callable[[str], str]) -> None:
        self._words = set(re.findall(r"\w+", focus))
        self._named = named

    def fit(self, value: Any, space: int) -> str:
        whole = self._dump(value)
        if len(whole) <= space or not isinstance(value, dict | list):
            return whole
        keyed = isinstance(value, dict)
        members = list(value.items()) if isinstance(value, dict) else [("", item) for item in value]
        texts = [f"{self._dump(key)}: " * keyed + self.fit(child, max(space // 2, 40)) for key, child in members]
        needed = [index for index, member in enumerate(members) if self._in_focus(*member)]
        kept = set(needed if keyed else needed[:2])
        space -= len("{, …}") + sum(len(texts[index]) + 2 for index in kept)
        # Numbers and ids explain more than generated names do.
        for index in sorted(range(len(texts)), key=lambda index: keyed and texts[index].endswith('"')):
            if index not in kept and len(texts[index]) <= space:
                kept.add(index)
                space -= len(texts[index]) + 2
        dropped = ["…" if keyed else f"…({len(texts):,} items)"] * (len(kept) < len(texts))
        inner = ", ".join([texts[index] for index in sorted(kept)] + dropped)
        return f"{{{inner}}}" if keyed else f"[{inner}]"

    def _in_focus(self, key: str, value: Any) -> bool:
        if (words := re.findall(r"\w+", key)) and self._words.issuperset(words):
            return True
        if isinstance(value, dict):
            return any(self._in_focus(*member) for member in value.items())
        return isinstance(value, list) and any(self._in_focus("", item) for item in value)

    def _dump(self, value: Any) -> str:
        if isinstance(value, dict):
            return "{" + ", ".join(f"{self._dump(key)}: {self._dump(child)}" for key, child in value.items()) + "}"
        if isinstance(value, list):
            return f"[{', '.join(map(self._dump, value))}]"
        if isinstance(value, str) and len(value) > _LONG_VALUE:
            return f"{json.dumps(value[:24] + '…', ensure_ascii=False)}({len(value):,} characters)"
        return self._named(json.dumps(value, ensure_ascii=False))
