"""Loading the document of a run, over the same wires as its requests and with the first user's credentials."""

import asyncio
import time
import zlib
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, unquote_plus, urljoin

from restwright.config import Config
from restwright.engine.loops import run_to_end
from restwright.errors import RestwrightError
from restwright.files import MAX_FILE_BYTES
from restwright.runner import Stop
from restwright.runner.delivery import fetch
from restwright.runner.hooks import Hooks
from restwright.runner.logins import LoginFailed
from restwright.runner.secrets import names_a_credential
from restwright.runner.users import Account, Users
from restwright.runner.wire import RawRequest, RawResponse, SocketWire, wire_to_service
from restwright.spec import Api, load
from restwright.spec.loading import from_data
from restwright.spec.references import origin_of

Document = str | Path | Mapping[Any, Any]
_ACCEPT = "application/json, application/yaml;q=0.9, */*;q=0.8"
_REDIRECTS = (301, 302, 303, 307, 308)
_MOST_REDIRECTS = 10
_GZIP = b"\x1f\x8b"


def load_document(spec: Document, config: Config) -> Api:
    """Credentials go with a request only if the service under test is what serves the document."""
    if isinstance(spec, Mapping):
        return from_data(spec)
    users = Users(config)
    try:
        return _Downloader(str(spec), config, users).load()
    except RestwrightError as error:
        raise RestwrightError(users.secrets.redact(error.message), error.tip) from None
    except Stop as stop:  # a hook failed
        raise RestwrightError(stop.detail, "Correct it there.") from None


def load_without_login(spec: str, ref_origins: Collection[str]) -> Api:
    return load_document(spec, Config(ref_origins=list(ref_origins)))


class _Downloader:
    def __init__(self, spec: str, config: Config, users: Users) -> None:
        self._config = config
        self._origin = _origin(spec)
        self._service = _origin(config.url) if config.url else self._origin
        self._account = users.account("first") if self._service == self._origin else None
        self._hooks = Hooks(config.hooks, users.secrets)
        self._requests = 0  # to the origin that serves the document
        self._was_answered = False
        # A key in the address is sent, but is no part of the document's name, which every report shows.
        self._given = spec.partition("#")[0]
        self._source, keys = _without_keys(spec) if self._origin.startswith("http") else (spec, [])
        for key in keys:
            users.secrets.add(key)

    def load(self) -> Api:
        try:
            api = self._load()
        except RestwrightError:
            # A refusal may be a 401, a 404, a redirect or a login page, so any failure is worth a login.
            if not (self._was_answered and self._account and self._account.login):
                raise
            run_to_end(self._log_in(self._account))
            api = self._load()
        api.downloads = self._requests
        return api

    def _load(self) -> Api:
        return load(self._source, ref_origins=self._config.ref_origins, download=self._download)

    async def _log_in(self, account: Account) -> None:
        parts = (self._config.url or self._origin).rstrip("/"), (self._config.base_path or "").strip("/")
        base_url = "/".join(filter(None, parts))
        try:
            await account.log_in(base_url, lambda request: self._send(request, self._config.timeout))
        except LoginFailed as failure:
            raise RestwrightError(f"{account.name} could not log in to fetch the document: {failure}") from None

    def _download(self, url: str, seconds: float) -> bytes:
        deadline = time.monotonic() + seconds
        address = self._given if url == self._source.partition("#")[0] else url
        for _ in range(_MOST_REDIRECTS):
            response = run_to_end(self._send(self._request_for(address), deadline - time.monotonic()))
            self._was_answered |= bool(response.status)
            if self._config.app and response.status in (400, 500):
                raise _failure_in_process(url, response)
            if response.status not in _REDIRECTS or "location" not in response.headers:
                return _content(url, response)
            address = _redirected(url, address, response.headers["location"])
        raise RestwrightError(f"{url} redirects in a loop.", "Check the address.")

    def _request_for(self, address: str) -> RawRequest:
        url = quote(address.partition("#")[0], safe="/%:@!$&'()*+,;=?[]", errors="replace")
        request = RawRequest("GET", url, {"Accept": _ACCEPT}, operation="the document", user="user")
        if self._account and _origin(url) == self._origin:
            return self._account.sign(request)
        return request

    async def _send(self, request: RawRequest, seconds: float) -> RawResponse:
        origin = _origin(request.url)
        limits = self._config.model_copy(update={"timeout": seconds, "max_response_bytes": MAX_FILE_BYTES})
        if origin == self._service:
            request = self._hooks.prepare(request)
        if self._config.rate and self._requests:
            await asyncio.sleep(1 / self._config.rate)
        wire = wire_to_service(limits) if origin == self._service else SocketWire(limits)
        try:
            responses = await fetch(wire, request)
        finally:
            await wire.close()
        if origin == self._origin:
            self._requests += sum(response.connected for response in responses)
        return responses[-1]


def _without_keys(url: str) -> tuple[str, list[str]]:
    """The address without the credentials in its query, and those."""
    base, _, query = url.partition("#")[0].partition("?")
    pairs = [pair.partition("=") for pair in query.split("&")]
    keys = [unquote_plus(value) for name, _, value in pairs if names_a_credential(unquote(name))]
    others = "&".join("".join(pair) for pair in pairs if not names_a_credential(unquote(pair[0])))
    return (f"{base}?{others}".rstrip("?") if keys else url), keys


def _redirected(url: str, address: str, location: str) -> str:
    try:
        destination = urljoin(address, location)
    except ValueError:
        raise RestwrightError(f"{url} redirects to an address that is not valid.", "Check the address.") from None
    if _origin(destination) != _origin(url):
        raise RestwrightError(
            f"{url} redirects to another origin, {_origin(destination)}.",
            "If the document is there, give that address. If that is a login page, give credentials with -H.",
        )
    return destination


def _failure_in_process(url: str, response: RawResponse) -> RestwrightError:
    if response.status == 500:
        return RestwrightError(f"{url} answered 500.", response.text[:2000])
    tip = "The application may refuse this host. Allow it (ALLOWED_HOSTS in Django), or name another with url=."
    return RestwrightError(f"{url} answered 400.", tip)


def _content(url: str, response: RawResponse) -> bytes:
    too_large = RestwrightError(f"{url} is larger than {MAX_FILE_BYTES // 2**20} MiB.", "Split it or cut it down.")
    if response.status and not response.ok:
        tip = (
            "Give credentials with -H, or save it to a file." if response.status in (401, 403) else "Check the address."
        )
        raise RestwrightError(f"{url} answered {response.status}.", tip)
    if response.error == "too large":
        raise too_large
    if response.error:
        is_cut = response.error == "dropped" and response.headers
        reason = "the answer is cut off" if is_cut else response.cause or f"the request {response.describe()}"
        raise RestwrightError(f"Cannot fetch {url}: {reason}.", "Check the address, and that the service is running.")
    content = bytes(response.content)
    if content.startswith(_GZIP):  # a packed file, served as it lies on the disk
        try:
            content = zlib.decompressobj(wbits=31).decompress(content, MAX_FILE_BYTES + 1)
        except zlib.error:
            raise RestwrightError(f"Cannot fetch {url}: its compression is broken.", "Check the address.") from None
    if len(content) > MAX_FILE_BYTES:
        raise too_large
    return content


def _origin(url: str) -> str:
    try:
        return origin_of(url)
    except ValueError:  # loading and the target say what is wrong with it
        return ""
