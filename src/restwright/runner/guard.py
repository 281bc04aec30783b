"""The write guard: whether a request may be sent, whoever proposed it."""

import ast
import re
from collections.abc import Iterator
from typing import Any
from urllib.parse import unquote

from restwright.config import WriteMode
from restwright.runner.encoding import as_text, fill_path
from restwright.runner.outcome import Outcome, Tape
from restwright.scenario import MISSING, Step
from restwright.scenario.language import expressions_in, names, parse
from restwright.spec.model import SAFE_METHODS, VARIABLE
from restwright.words import mentions, noun, snake, vocabulary

_LOGOUT = re.compile(r"/(log|sign)[-_]?(out|off)\b", re.I)
# Some services take a GET for these.
_DESTROYS = re.compile(r"/(delete|remove|destroy|purge|truncate|shutdown|restart)(/\{[^/]*\})?/?$", re.I)
_SELF = vocabulary("me user account profile self")
_ACCOUNT = _SELF | vocabulary("session token auth api_key apikey access_token credential")
_STANDING = vocabulary(
    "disable disabled enabled active suspend suspended close ban banned lock locked delete regenerate refresh reset "
    "role roles admin email"
)
_LOGIN_PARTS = vocabulary("password passwd pwd username login mfa otp totp revoke rotate deactivate")
_MAX_LISTS = 2000
_GLOBALLY_UNIQUE = 20  # an id this long, such as a UUID, cannot also be that of another kind of record


def leaves(value: Any, path: list[str] | None = None) -> Iterator[Any]:
    """The scalars in a value, or in the part of it at `path`. Lists are looked through."""
    if isinstance(value, list):
        for child in value:
            yield from leaves(child, path)
    elif isinstance(value, dict):
        for key, child in value.items():
            if not path or key == path[0]:
                yield from leaves(child, path and path[1:])
    elif not path and value is not MISSING:
        yield value


def _items(body: Any, depth: int = 2) -> Iterator[dict[str, Any]]:
    """The records of a list, in whatever envelope."""
    if isinstance(body, list):
        yield from (item for item in body if isinstance(item, dict))
    elif isinstance(body, dict) and depth:
        for child in body.values():
            yield from _items(child, depth - 1)


class Guard:
    def __init__(self, mode: WriteMode, logins: set[str], reads: list[str]) -> None:
        self.mode = mode
        self._reads = reads
        self.logins = logins
        self.made: set[str] = set()  # values that unique() made
        self._paths: set[str] = set()  # records that this run created, or saw to be absent and then named
        self._absent: set[str] = set()
        self._keys: set[tuple[str, str]] = set()
        self._key_values: set[str] = set()
        self._listed: dict[str, set[str]] = {}  # for a collection, the keys of others' records at its first reading

    def adopt(self, kind: str, path: str, keys: list[Any]) -> None:
        self._paths.add(path.rstrip("/"))
        self._keys |= {(kind, as_text(key)) for key in keys}
        self._key_values |= set(map(as_text, keys))

    def disown(self, path: str) -> None:
        self._paths.discard(path.rstrip("/"))

    def saw_absent(self, path: str) -> None:
        self._absent.add(path.rstrip("/"))

    def saw_list(self, path: str, body: Any) -> None:
        if path in self._listed or len(self._listed) >= _MAX_LISTS:
            return
        keys = {"id", "uuid", "key", "slug", f"{noun(path.rpartition('/')[2])}_id"}
        found = (as_text(value) for item in _items(body) for name, value in item.items() if snake(name) in keys)
        self._listed[path] = {key for key in found if f"{path}/{key}" not in self._paths}

    def was_there_before(self, path: str) -> bool:
        """Whatever a creation answers, it has not made a record that a list showed earlier."""
        collection, _, key = path.rpartition("/")
        return unquote(key) in self._listed.get(collection, ())

    def is_ours(self, value: Any) -> bool:
        """Whether only this run can have brought this value into the world."""
        text = as_text(value)
        return (len(text) >= 6 and text in self.made) or (len(text) >= _GLOBALLY_UNIQUE and text in self._key_values)

    def owns(self, step: Step, values: dict[str, Any], tape: Tape) -> bool:
        """Whether the step's path lies within records of this run."""
        inside = False
        for match in VARIABLE.finditer(step.template):
            name, value = match[1], values["path"].get(match[1])
            path = fill_path(step.template[: match.end()], values["path"], step.styles)
            if path in self._paths or path in self._absent or self.is_ours(value):
                inside = True
            elif inside and self._comes_from_own(step.path[name], tape):
                continue
            elif name not in step.effect.borrowed and not step.template[match.end() :].startswith("/{"):
                return False
        return inside

    @staticmethod
    def _comes_from_own(value: Any, tape: Tape) -> bool:
        """Whether an answer about the run's own records gave this very value. One next to it may be anyone's."""
        if any(isinstance(node, ast.BinOp) for text in expressions_in(value) for node in ast.walk(parse(text))):
            return False
        sources = [name for expression in expressions_in(value) for name in names(expression)]
        return bool(sources) and all(name in tape.outcomes and tape.outcomes[name].own for name in sources)

    def objection(self, step: Step, values: dict[str, Any], own: bool) -> str:
        """Why the step may not be sent; empty if it may."""
        if _LOGOUT.search(step.template):
            return "it would end the tester's own login"
        if step.operation in self._reads or (step.method in SAFE_METHODS and not _DESTROYS.search(step.template)):
            return ""
        if self.mode == "none":
            return "it may write, and --writes is none"
        if step.method == "POST" and step.effect.kind == "read":
            return ""
        if not own and step.effect.kind != "create" and self._harms_login(step, values):
            return "it could harm the tester's own login"
        if self.mode == "any":
            return ""
        for source, kind in step.effect.refers.items():
            for value in leaves(values, source.split(".")):
                if value and (kind, as_text(value)) not in self._keys and not self.is_ours(value):
                    return f"{source} names a record that this run did not create; that needs --writes any"
        adds = step.effect.kind == "create" and step.method == "POST" and set(step.path) <= set(step.effect.borrowed)
        names_own = not step.path and any(
            any(leaves(values, [place, "id"])) for place in ("body", "query") if f"{place}.id" in step.effect.refers
        )
        return "" if own or adds or names_own else "it changes what this run did not create; that needs --writes any"

    def _harms_login(self, step: Step, values: dict[str, Any]) -> bool:
        segments = step.template.strip("/").split("/")
        testers = [
            index
            for index, segment in enumerate(segments)
            if any(as_text(values["path"].get(name)) in self.logins for name in VARIABLE.findall(segment))
        ]
        # In /user/following/{name} the account itself is not what changes.
        is_tester = len(segments) - 1 in testers and _SELF.isdisjoint(segments[:-2])
        nouns = [noun(VARIABLE.sub("", segment)) for segment in segments if segment != "current"] or [""]
        if (step.method == "DELETE" and nouns[-1] in _ACCOUNT) or (is_tester and step.method in ("DELETE", "PUT")):
            return True
        fields = list(values["body"]) if isinstance(values["body"], dict) else []
        fields += [key for child in fields if isinstance(values["body"][child], dict) for key in values["body"][child]]
        if any(mentions(name, _LOGIN_PARTS) for name in [VARIABLE.sub("", step.template), *fields]):
            return True
        changes = {snake(name).removeprefix("is_") for name in [segments[-1], *fields]}
        return bool(testers or _ACCOUNT.intersection(nouns)) and not _STANDING.isdisjoint(changes)

    def proves_creation(self, outcome: Outcome, keys: list[Any]) -> bool:
        """A 2xx alone does not: some services answer 200 with a record that was already there."""
        if outcome.status in (201, 202) or any(map(self.is_ours, keys)):
            return True
        sent = {
            value for value in leaves(outcome.view["request"]["body"]) if isinstance(value, str) and self.is_ours(value)
        }
        answered = {value.casefold() for value in leaves(outcome.body) if isinstance(value, str)}
        if any(value.casefold() in answered for value in sent):
            return True
        chosen = set(map(as_text, leaves(outcome.view["request"]))) & set(map(as_text, keys))
        return bool(sent) and not chosen and len(list(leaves(outcome.body))) <= 3
