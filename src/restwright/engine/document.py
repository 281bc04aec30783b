"""Loading the document of a run, with the first user's credentials and the config's TLS and proxy."""

import asyncio
import time
import urllib.request
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPResponse
from pathlib import Path
from urllib.parse import unquote, urlsplit

from restwright.config import Config
from restwright.config.users import Basic
from restwright.errors import RestwrightError
from restwright.runner.delivery import fetch, pause_before_retry
from restwright.runner.logins import LoginFailed
from restwright.runner.tls import tls_context
from restwright.runner.users import Account, Users
from restwright.runner.wire import Answer, Call, Wire
from restwright.spec import Api, load
from restwright.spec.references import origin_of


def load_document(spec: str | Path, config: Config) -> Api:
    """Credentials go with a request only if the service under test is what serves the document."""
    users = Users(config)
    access = _Access(str(spec), config, users.account("first"))
    try:
        try:
            api = access.load()
        except RestwrightError:
            # A refusal may be a 401, a 404, a redirect or a login page, so any failure is worth a login.
            if not (access.answered and access.account and access.account.login):
                raise
            with ThreadPoolExecutor(1) as pool:  # the caller may be in an event loop
                pool.submit(asyncio.run, access.log_in(access.account)).result()
            api = access.load()
    except RestwrightError as error:
        raise RestwrightError(users.secrets.redact(error.message), error.tip) from None
    api.downloads = access.requests
    return api


class _Access(urllib.request.BaseHandler):
    """Sees each request and response of the download, redirects included."""

    handler_order = 100  # before urllib derives the Host header and judges the status

    def __init__(self, spec: str, config: Config, first: Account | None) -> None:
        self._spec, self._config, self._origin = spec, config, _origin(spec)
        self.account = first if not config.url or _origin(config.url) == self._origin else None
        self.requests = 0  # to the origin that serves the document
        self.answered = False
        self._retries = 0

    def load(self) -> Api:
        tls = tls_context(self._config.tls)
        return load(self._spec, ref_origins=self._config.ref_origins, tls=tls, handlers=[self])

    async def log_in(self, account: Account) -> None:
        config, wire = self._config, Wire(self._config)
        base_url = "/".join(
            filter(None, ((config.url or self._origin).rstrip("/"), (config.base_path or "").strip("/")))
        )
        try:
            await account.log_in(base_url, lambda call: fetch(wire, call, lambda: self._count(call.url)))
        except LoginFailed as failure:
            raise RestwrightError(f"{account.name} could not log in to fetch the document: {failure}") from None
        finally:
            await wire.close()

    def _count(self, url: str) -> None:
        self.requests += _origin(url) == self._origin

    def http_request(self, request: urllib.request.Request) -> urllib.request.Request:
        url, headers = request.full_url, {}
        self._count(url)
        if self._config.rate and self.requests > 1:
            time.sleep(1 / self._config.rate)
        if self.account and _origin(url) == self._origin:
            signed = self.account.credentials.sign(Call("GET", url))
            url, headers = signed.url, signed.headers
        if self._config.proxy:
            proxy = urlsplit(self._config.proxy)
            request.set_proxy(proxy.netloc.rpartition("@")[2], "http")
            if proxy.username:
                login = Basic(username=unquote(proxy.username), password=unquote(proxy.password or ""))
                headers["Proxy-Authorization"] = login.header
        # Unlike the address, the selector and these headers are in no message and are not copied to a redirect.
        request.selector = url if request.has_proxy() else urllib.request.Request(url).selector
        for name, value in headers.items():
            request.add_unredirected_header(name, value)
        return request

    def http_response(self, request: urllib.request.Request, response: HTTPResponse) -> HTTPResponse:
        self.answered = True
        answer = Answer(response.status, {name.lower(): value for name, value in response.headers.items()})
        if (pause := pause_before_retry(answer, self._retries)) is None:
            return response
        response.close()
        self._retries += 1
        time.sleep(pause)
        again = urllib.request.Request(request.full_url, headers=request.headers)
        retried: HTTPResponse = self.parent.open(again, timeout=request.timeout)
        return retried

    https_request, https_response = http_request, http_response


def _origin(url: str) -> str:
    try:
        return origin_of(url)
    except ValueError:  # loading and the target say what is wrong with it
        return ""
