"""A recorded request with marks where its values came from earlier steps.

The ids in a finding's evidence name records that are gone. People want to see which step an id came from, and
curl commands must fetch it anew.
"""

import json
import os
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import unquote

from restwright.scenario import MISSING, Evidence, Step, is_ref
from restwright.spec.model import VARIABLE, is_json

_STEM = f"mark{os.urandom(6).hex()}x"  # random, so that no text from a service is taken for a mark
MARK = re.compile(rf"{_STEM}(\d+)x")


class Linked:
    """`links` holds, for the number in each mark, the expression and the value that was sent."""

    def __init__(self, step: Step, evidence: Evidence, wanted: Callable[[str], object]) -> None:
        self.links: list[tuple[str, Any]] = []
        self._wanted = wanted
        address, _, query = evidence.url.partition("?")
        self.base, self.path = self._path(step, address)
        self.query = self._pairs(query, step.query)
        self.headers = {name: self._mark(step.headers.get(name), v) for name, v in evidence.request_headers.items()}
        self.body, self.data = evidence.request_body, MISSING  # `data` is the body, parsed, if that is JSON
        if self.body and is_json(step.media_type or ""):
            with suppress(ValueError, RecursionError):
                self._json(step.body, self.body)
        elif self.body and isinstance(step.body, dict) and "urlencoded" in (step.media_type or ""):
            self.body = self._pairs(self.body, step.body)

    @property
    def target(self) -> str:
        return self.path + (f"?{self.query}" if self.query else "")

    def _mark(self, planned: Any, sent: Any) -> Any:
        if is_ref(planned) and isinstance(sent, str | int | float) and self._wanted(planned["$"]):
            self.links.append((planned["$"], sent))
            return f"{_STEM}{len(self.links) - 1}x"
        if isinstance(planned, dict) and isinstance(sent, dict):
            return {key: self._mark(planned.get(key), child) for key, child in sent.items()}
        if isinstance(planned, list) and isinstance(sent, list) and len(planned) == len(sent):
            return list(map(self._mark, planned, sent))
        return sent

    def _path(self, step: Step, address: str) -> tuple[str, str]:
        patterns = re.split("[?#]", step.template)[0].removeprefix("/").split("/")
        base, *segments = address.rsplit("/", len(patterns))
        if len(segments) != len(patterns):  # the request was not sent
            return "", step.template
        return base, "".join(f"/{self._segment(step, *pair)}" for pair in zip(patterns, segments, strict=True))

    def _segment(self, step: Step, pattern: str, sent: str) -> str:
        pieces = VARIABLE.split(pattern)
        match = re.fullmatch("(.+?)".join(map(re.escape, pieces[::2])), sent) if len(pieces) < 9 else None
        if not match or any(f"path.{name}" in step.styles for name in pieces[1::2]):
            return sent
        pieces[1::2] = map(self._mark, map(step.path.get, pieces[1::2]), match.groups())
        return "".join(pieces)

    def _pairs(self, text: str, planned: dict[str, Any]) -> str:
        pairs = (pair.partition("=") for pair in text.split("&"))
        return "&".join(name + sign + self._mark(planned.get(unquote(name)), value) for name, sign, value in pairs)

    def _json(self, planned: Any, text: str) -> None:
        earlier, self.data = len(self.links), self._mark(planned, json.loads(text))
        if len(self.links) > earlier:
            self.body = re.sub(
                f'"{MARK.pattern}"',
                lambda mark: mark[0] if isinstance(self.links[int(mark[1])][1], str) else mark[0][1:-1],
                json.dumps(self.data, ensure_ascii=False),
            )
