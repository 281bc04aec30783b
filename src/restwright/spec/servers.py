"""What an entry of `servers` says. Only its path is used; its origin serves to choose among several."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urljoin, urlsplit

from restwright.spec.model import VARIABLE
from restwright.spec.references import origin_of


@dataclass(frozen=True)
class Server:
    origin: str  # empty if it names none
    base_path: str


def read_server(raw: Any, document: str = "") -> Server:
    """`document` is the address against which a relative one is resolved."""
    url = _with_defaults(raw) if isinstance(raw, dict) else ""
    origin = path = ""
    if "://" in url or url.startswith("//"):
        path = url.partition("//")[2].partition("/")[2]
        with suppress(ValueError):
            origin = origin_of(url)
    elif "." in url.partition("/")[0].strip("."):  # a host without its scheme
        path = url.partition("/")[2]
    elif url:
        with suppress(ValueError):
            path = urlsplit(urljoin(document if document.startswith("http") else "http://localhost/", url)).path
    return Server(origin, tidy_path(path))


def tidy_path(path: str) -> str:
    return "".join(f"/{segment}" for segment in path.split("/") if segment not in ("", ".", ".."))


def _with_defaults(server: dict[str, Any]) -> str:
    url = server.get("url")
    variables = server.get("variables")

    def default(name: str) -> str:
        variable = variables.get(name) if isinstance(variables, dict) else None
        return str(variable.get("default", "")) if isinstance(variable, dict) else ""

    return VARIABLE.sub(lambda match: default(match[1]), url.strip()) if isinstance(url, str) else ""
