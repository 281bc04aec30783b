"""How new tests get at credentials without holding them: from the variables and files where the suite keeps them."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from urllib.parse import urlsplit

from restwright.amplify.supplying import SignUp, supplied
from restwright.config import Config, variables_in
from restwright.config.variables import map_strings
from restwright.coverage.sent import Sent
from restwright.runner.content import leaves
from restwright.runner.secrets import Secrets
from restwright.scenario import Exchange
from restwright.suites import Logins
from restwright.suites.recording import CREDENTIAL_HEADER

_SCHEME = re.compile(r"(?:bearer|basic|token) ", re.I)
_PUBLIC = re.compile(r"user(_?name)?|login|e?mail|name|grant_type|scope|client_?id|.*(tenant|version).*", re.I)
_CONTEXT = 24  # characters before a value, by which it is found again


class Credentials:
    """`logins` names a variable for each secret, and `values` is the environment that fills them."""

    def __init__(self, config: Config, sources: Mapping[Path, str], secrets: Secrets) -> None:
        self._sources, self._secrets = sources, secrets
        self._sign_ups: list[SignUp] = []
        self.logins = Logins.of(config)
        self.values = dict(self.logins.values)
        self.logins.users = map_strings(self.logins.users, self._respell)
        self.values = {name: self.values[name] for name in variables_in(self.logins.users)}
        for value in self.values.values():
            secrets.add(value)

    def _respell(self, text: str, path: tuple[str, ...]) -> str:
        names = variables_in(text)
        if len(names) != 1 or os.environ.get(name := names[0]) == (value := self.values[name]):
            return text
        scheme = match[0] if (match := _SCHEME.match(value)) else ""
        self.values[name] = value = value.removeprefix(scheme)
        theirs = (n for n, v in os.environ.items() if v in (value, scheme + value) and self._is_mentioned(n))
        if own := next(theirs, None):
            self.values[own] = os.environ[own]
            return text.replace(f"${{{name}}}", f"{scheme * (os.environ[own] == value)}${{{own}}}")
        public = _PUBLIC.fullmatch(path[-1]) and "password" in str(self.logins.users[path[0]]) and "${" not in value
        return text.replace(f"${{{name}}}", scheme + (value if public else f"${{{name}}}"))

    def _is_mentioned(self, variable: str) -> bool:
        return any(re.search(rf"[\"']{re.escape(variable)}[\"']", text) for text in self._sources.values())

    def learn_sign_ups(self, raw: list[Exchange]) -> None:
        """An anonymous write that carries a user's password, and is not the login, made that user."""
        spelling = {value: f"${{{name}}}" for name, value in self.values.items()}
        logins = [user.get("login", {}).get("url") for user in self.logins.users.values()]
        for exchange in raw:
            path, body = urlsplit(exchange.url).path, Sent(exchange, {}).body()
            signed = any(map(CREDENTIAL_HEADER.fullmatch, exchange.request_headers))
            accepted = exchange.ok or exchange.status == 409  # an earlier run of the suite has made the user
            if accepted and not signed and path not in logins and any(v in spelling for v in leaves(body)):
                request = exchange.method, path, map_strings(body, lambda text, _: spelling.get(text, text))
                if self._secrets.redact(text := json.dumps(request)) == text and request not in self._sign_ups:
                    self._sign_ups.append(request)

    def _homes(self) -> Iterator[tuple[str, Path, str, int]]:
        """For each variable that is not set: a file of the suite, a pattern, and which of its matches is the value."""
        for name, value in self.values.items():
            if os.environ.get(name) != value and value:
                yield from [(name, *home) for home in self._find(value)][:1]

    def _find(self, value: str) -> Iterator[tuple[Path, str, int]]:
        for path, text in self._sources.items():
            for match in re.finditer(rf"(?<=[\"' =:]){re.escape(value)}(?=([\"']|$))", text, re.M):
                before = text[: match.start()].rpartition("\n")[2]
                for other in filter(None, self.values.values()):
                    before = before.rpartition(other)[2]
                before = self._secrets.redact(before).rpartition("]")[2][-_CONTEXT:].lstrip() or before[-1:]
                pattern = re.escape(before).replace("\\ ", " ") + f"([^{match[1]}\\r\\n]+)"
                if value in (found := re.findall(pattern, text)):
                    yield path, pattern, found.index(value)

    def needed(self, borrowing: bool) -> list[str]:
        """The variables that whoever runs the new tests must set."""
        borrowed = {home[0] for home in self._homes()} if borrowing else set()
        return [name for name in self.values if name not in borrowed]

    def supply(self, files: dict[str, str], out: Path, sign_up: bool) -> dict[str, str]:
        """The files of a suite in `out`, with the code that fetches what the environment does not give."""
        homes = [
            (name, Path(os.path.relpath(path, out)).as_posix(), pattern, index)
            for name, path, pattern, index in self._homes()
        ]
        return supplied(files, homes, self._sign_ups if sign_up else [])
