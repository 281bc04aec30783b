"""How new tests get at credentials without holding them: from the variables and files where the suite keeps them."""

import json
import os
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from restwright.config import Config, variables_in
from restwright.config.variables import map_strings
from restwright.coverage.sent import Sent
from restwright.runner.guard import leaves
from restwright.runner.secrets import Secrets
from restwright.scenario import Exchange
from restwright.suites import Logins
from restwright.suites.python import formatted
from restwright.suites.recording import CREDENTIAL_HEADER

_SCHEME = re.compile(r"(?:bearer|basic|token) ", re.I)
_PUBLIC = re.compile(r"user(_?name)?|login|e?mail|name|grant_type|scope|client_?id|.*(tenant|version).*", re.I)
_CONTEXT = 24  # characters before a value, by which it is found again
_LOOKUP = '''

def _borrow(variable, path, pattern, index):
    """Unless the variable is set, read the credential from the existing suite, so that it is not copied here."""
    source = Path(__file__).parent / path
    if variable not in os.environ and source.is_file():
        for value in re.findall(pattern, source.read_text("utf-8", "replace"))[index : index + 1]:
            os.environ[variable] = value

'''
_JAVA_LOOKUP = """
    /** Unless the variable is set, read the credential from the existing suite, so that it is not copied here. */
    private static void borrow(String variable, String path, String pattern, int index) {
        if (System.getenv(variable) != null || System.getProperty(variable) != null) {
            return;
        }
        try {
            var source = new String(java.nio.file.Files.readAllBytes(java.nio.file.Path.of(path)), "UTF-8");
            var found = java.util.regex.Pattern.compile(pattern).matcher(source).results().skip(index);
            found.findFirst().ifPresent(match -> System.setProperty(variable, match.group(1)));
        } catch (java.io.IOException moved) {
            // The first test that needs the variable asks for it.
        }
    }
"""
_SIGN_UP = '''

@pytest.fixture(scope="session", autouse=True)
def accounts():
    """Signs up as the existing suite does. On used state the service refuses, which does no harm."""
    for method, path, body in {requests!r}:
        text = re.sub(r"\\$\\{{(\\w+)\\}}", lambda match: json.dumps(os.environ[match[1]])[1:-1], json.dumps(body))
        url = urljoin(os.environ["API_URL"], path)
        requests.request(method, url, json=json.loads(text), timeout=10, allow_redirects=False)
'''


class Credentials:
    """`logins` names a variable for each secret, and `values` is the environment that fills them."""

    def __init__(self, config: Config, sources: Mapping[Path, str], secrets: Secrets) -> None:
        self._sources, self._secrets = sources, secrets
        self._sign_ups: list[tuple[str, str, Any]] = []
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
            if exchange.ok and not signed and path not in logins and any(v in spelling for v in leaves(body)):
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
        homes = [(name, Path(os.path.relpath(path, out)).as_posix(), *rest) for name, path, *rest in self._homes()]
        calls = [f"borrow({', '.join(json.dumps(part, ensure_ascii=False) for part in home)})" for home in homes]
        files = dict(files)
        for name, text in files.items():
            if name == "conftest.py":
                files[name] = _extended(text, calls, self._sign_ups if sign_up else [])
            elif name.endswith("/ApiTest.java") and calls:
                head, opening, rest = text.partition("class ApiTest {\n")
                block = "".join(f"        {call};\n" for call in calls)
                files[name] = f"{head}{opening}    static {{\n{block}    }}\n{_JAVA_LOOKUP}\n{rest}"
        return files


def _extended(conftest: str, calls: list[str], sign_ups: list[tuple[str, str, Any]]) -> str:
    imports, code = set[str](), ""
    if calls:
        imports |= {"import os", "import re", "from pathlib import Path"}
        code += _LOOKUP + "".join(f"\n_{call}" for call in calls)
    if sign_ups:
        imports |= {"import json", "import os", "import re", "from urllib.parse import urljoin"}
        conftest = conftest.replace("import pytest\n", "import pytest\nimport requests\n", 1)
        code += "\n" + _SIGN_UP.format(requests=sign_ups)
    head, opening = re.split(r"^(?=import |from )", conftest, maxsplit=1, flags=re.M)
    added = sorted(imports - set(conftest.split("\n")), key=lambda line: (line.startswith("from"), line))
    return formatted(head + "\n".join([*added, "\n" * bool(added)]).lstrip() + opening + code)
