"""What is under test: the one origin that requests go to, and the operations that may be called."""

import ipaddress
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from urllib.parse import quote, urlsplit

from restwright.config import Config, WriteMode
from restwright.errors import RestwrightError
from restwright.spec import Api, Operation
from restwright.spec.references import origin_of

Input = tuple[str, str]
"""A location (header, query or cookie) and a name, which for a header is in lower case."""
_IN_PATHS = ":@!$&'()*+,;=%"


def is_loopback(url: str) -> bool:
    try:
        host = urlsplit(url).hostname or ""
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def selected(api: Api, config: Config) -> list[Operation]:
    try:
        include, exclude = ([re.compile(text) for text in texts] for texts in (config.include, config.exclude))
    except re.error as error:
        raise RestwrightError(
            f"`{error.pattern!s}` is not a regular expression: {error}.", "Escape { and ( with \\."
        ) from None
    return [
        operation
        for name, operation in api.operations.items()
        if (not include or any(p.search(name) for p in include)) and not any(p.search(name) for p in exclude)
    ]


def documented_base_path(api: Api, url: str) -> str:
    """That of the server at this address, if the document lists one; else that of its first."""

    def machine(address: str) -> str:
        return origin_of(address).replace("//localhost", "//127.0.0.1", 1)

    with suppress(ValueError):  # `Target` says what is wrong with the address
        for origin, base_path in api.base_paths.items():
            if machine(origin) == machine(url):
                return base_path
    return api.base_path


def input_at(location: str, name: str) -> Input:
    return location, name.lower() if location == "header" else name


def _parameters(api: Api) -> frozenset[Input]:
    documented = {input_at(p.location, p.name) for operation in api.operations.values() for p in operation.parameters}
    keys = {input_at(str(scheme.get("in")), str(scheme.get("name"))) for scheme in api.security_schemes.values()}
    return frozenset(documented - keys)


@dataclass(frozen=True)
class Target:
    origin: str
    base_path: str
    writes: WriteMode
    parameters: frozenset[Input] = frozenset()  # those that the document has, and does not name as credentials

    @property
    def url(self) -> str:
        return self.origin + self.base_path

    @classmethod
    def of(cls, api: Api, config: Config) -> "Target":
        if not (url := config.url or api.origin):
            raise RestwrightError(
                "The document is a file, so the service's address is unknown.",
                "Give it with --url, such as --url http://127.0.0.1:8000. The document's hosts are never called.",
            )
        return replace(cls._at(url, documented_base_path(api, url), config), parameters=_parameters(api))

    @classmethod
    def saved(cls, url: str, config: Config) -> "Target":
        """The target of a saved file. The file may be anyone's, so on its own it leads only to loopback."""
        if not config.url and not is_loopback(url):
            raise RestwrightError(
                f"The file names {url or 'no service'}, which is not loopback.", "Confirm the service with --url."
            )
        return cls._at(config.url or origin_of(url), urlsplit(url).path, config)

    @classmethod
    def _at(cls, url: str, default_base: str, config: Config) -> "Target":
        # Checked first, since the other message repeats the address.
        if re.search(r"^(\w+://)?[^/]*@|\?.", url):
            raise RestwrightError(
                "The service's address holds credentials or a query.", "Give credentials with -H or in the config."
            )
        try:
            parts = urlsplit(url)
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid or re.search(r"\s", url):
            raise RestwrightError(f"{url} is not the address of a service.", "Write it as http://127.0.0.1:8000.")
        given = parts.path.rstrip("/")
        base = (given or default_base) if config.base_path is None else f"{given}/{config.base_path}"
        base = "".join(f"/{quote(segment, safe=_IN_PATHS)}" for segment in base.split("/") if segment)
        return cls(origin_of(url), base, config.writes or ("own" if is_loopback(url) else "none"))
