"""Fetching one file of a document."""

import http.client
import ssl
import urllib.error
import urllib.request
import zlib
from collections.abc import Sequence
from time import monotonic
from typing import Any
from urllib.parse import quote, urlsplit

from restwright.errors import RestwrightError
from restwright.files import MAX_FILE_BYTES
from restwright.spec.references import origin_of

_GZIP = b"\x1f\x8b"


class _SameOriginRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        fp.close()  # urllib would read its body, however long
        if origin_of(newurl) != origin_of(req.full_url):
            raise RestwrightError(
                f"{req.full_url} redirects to another origin, {origin_of(newurl)}.",
                "If the document is there, give that address. If that is a login page, give credentials with -H.",
            )
        return super().redirect_request(req, fp, code, msg, headers, newurl)


def download(
    url: str, tls: ssl.SSLContext | None, seconds: float, extra: Sequence[urllib.request.BaseHandler]
) -> bytes:
    handlers: list[Any] = [_SameOriginRedirects(), urllib.request.ProxyHandler({}), *extra]
    if tls:
        handlers.append(urllib.request.HTTPSHandler(context=tls))
    data, deadline = bytearray(), monotonic() + seconds
    try:
        with urllib.request.build_opener(*handlers).open(_request(url), timeout=seconds) as response:
            while chunk := response.read1(2**20):
                data += chunk
                _check_size(data, url)
                if monotonic() > deadline:
                    raise TimeoutError("timed out")
            if response.length:
                raise OSError("the answer is cut off")
        if data.startswith(_GZIP):  # some servers compress whether or not they were asked to
            data = bytearray(zlib.decompressobj(wbits=31).decompress(data, MAX_FILE_BYTES + 1))
            _check_size(data, url)
    except urllib.error.HTTPError as error:
        error.close()
        tip = "Give credentials with -H, or save it to a file." if error.code in (401, 403) else "Check the address."
        raise RestwrightError(
            f"{url} {'redirects in a loop' if error.code < 400 else f'answered {error.code}'}.", tip
        ) from None
    except (OSError, ValueError, zlib.error, http.client.HTTPException) as error:
        reason = getattr(error, "reason", error)
        if isinstance(reason, ssl.SSLError):
            raise RestwrightError(
                f"Cannot fetch {url}: {reason}.", "Check http or https, and the TLS settings."
            ) from None
        raise RestwrightError(f"Cannot fetch {url}: {reason}.", "Check that the service is running.") from None
    return bytes(data)


def _request(url: str) -> urllib.request.Request:
    parts = urlsplit(url)
    path, query = (quote(part, safe="/%:@!$&'()*+,;=?") for part in (parts.path, parts.query))
    headers = {"User-Agent": "restwright", "Accept": "application/json, application/yaml;q=0.9, */*;q=0.8"}
    return urllib.request.Request(parts._replace(path=path, query=query).geturl(), headers=headers)


def _check_size(data: bytearray, url: str) -> None:
    if len(data) > MAX_FILE_BYTES:
        raise RestwrightError(f"{url} is larger than {MAX_FILE_BYTES // 2**20} MiB.", "Split it or cut it down.")
