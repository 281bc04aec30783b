"""The files of one document, and the `$ref`s between them."""

import http.client
import ssl
import urllib.error
import urllib.request
from collections.abc import Collection, Mapping
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from restwright.errors import RestwrightError
from restwright.files import MAX_FILE_BYTES, decode, read_text
from restwright.spec.model import Place
from restwright.spec.text import parse

MAX_FILES = 5000
FETCH_SECONDS = 60


class BrokenReference(Exception):
    pass


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    return f"{parts.scheme}://{host.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def _keys(pointer: str) -> list[str]:
    tokens = pointer.removeprefix("/").split("/") if pointer.strip("/") else ()
    return [token.replace("~1", "/").replace("~0", "~") for token in tokens]


class _SameOriginRedirects(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, req: Any, fp: Any, code: int, msg: str, headers: Any, newurl: str) -> Any:
        if origin_of(newurl) != origin_of(req.full_url):
            raise RestwrightError(
                f"{req.full_url} redirects to another origin, {origin_of(newurl)}.",
                "If the document is there, give that address.",
            )
        return super().redirect_request(req, fp, code, msg, headers, newurl)


class Files:
    """Loads each file once. A downloaded document reaches only its own origin, a local one only the disk."""

    def __init__(
        self,
        root: str,
        headers: Mapping[str, str] | None = None,
        other_origins: Collection[str] = (),
        tls: ssl.SSLContext | None = None,
    ) -> None:
        self.root = root
        self.downloads = 0
        self.loaded: dict[str, Any] = {}
        self.texts: dict[str, str] = {}
        self._headers = dict(headers or {})
        self._origins = {origin_of(root), *map(origin_of, other_origins)}
        self._tls = tls

    def get(self, uri: str) -> Any:
        if uri not in self.loaded:
            if origin_of(uri) not in self._origins:
                raise BrokenReference(f"{uri} is on another origin (allow it with ref_origins in the config)")
            if len(self.loaded) >= MAX_FILES:
                raise BrokenReference(f"the document has more than {MAX_FILES} files")
            self.loaded[uri] = None  # a file that fails is not fetched again
            if uri.startswith("file:"):
                path = Path(urllib.request.url2pathname(urlsplit(uri).path))
                self.add(uri, read_text(path, "document"), str(path))
            else:
                self.add(uri, decode(self._download(uri), uri), uri)
        return self.loaded[uri]

    def add(self, uri: str, text: str, source: str) -> None:
        self.texts[uri], self.loaded[uri] = text, parse(text, source)

    def locate(self, reference: str, base: str) -> tuple[Any, str, str]:
        """The value that a reference names, its file and its pointer."""
        file, _, pointer = reference.partition("#")
        try:
            uri = urljoin(base, file.rstrip("/")) if file else base
            node = self.get(uri)
        except (RestwrightError, ValueError) as error:
            raise BrokenReference(f"$ref {reference}: {str(error).splitlines()[0]}") from None
        for key in _keys(pointer):
            if isinstance(node, dict):
                node = node.get(key, node.get(unquote(key)))
            elif isinstance(node, list) and key.isdecimal() and len(key) < 9 and int(key) < len(node):
                node = node[int(key)]
            else:
                node = None
        if node is None:
            raise BrokenReference(f"$ref {reference} points at nothing")
        return node, uri, pointer

    def follow(self, node: Any, base: str) -> tuple[dict[str, Any], str]:
        """The object at the end of a chain of references, and its file."""
        for _ in range(50):
            if not isinstance(node, dict):
                return {}, base
            if not isinstance(node.get("$ref"), str):
                return node, base
            siblings = {key: value for key, value in node.items() if key != "$ref"}
            target, base, _ = self.locate(node["$ref"], base)
            node = target | siblings if isinstance(target, dict) else target
        raise BrokenReference("a $ref refers to itself")

    def place(self, node: Any, written_at: Place) -> Place:
        """Where a value that `follow` has accepted is defined: where it stands, or where its `$ref` leads."""
        if not isinstance(node, dict) or not isinstance(node.get("$ref"), str):
            return written_at
        target, file, pointer = self.locate(node["$ref"], written_at[0])
        return self.place(target, (file, tuple(map(unquote, _keys(pointer)))))

    def _download(self, url: str) -> bytes:
        at_home = origin_of(url) == origin_of(self.root)
        handlers: list[Any] = [_SameOriginRedirects, urllib.request.ProxyHandler({})]
        if self._tls:
            handlers.append(urllib.request.HTTPSHandler(context=self._tls))
        self.downloads += at_home
        data, deadline = bytearray(), monotonic() + FETCH_SECONDS
        try:
            request = urllib.request.Request(url, headers=self._headers if at_home else {})
            with urllib.request.build_opener(*handlers).open(request, timeout=FETCH_SECONDS) as response:
                while chunk := response.read1(2**20):
                    data += chunk
                    if len(data) > MAX_FILE_BYTES or monotonic() > deadline:
                        raise OSError(f"it exceeds {MAX_FILE_BYTES // 2**20} MiB or {FETCH_SECONDS} seconds")
        except urllib.error.HTTPError as error:
            error.close()
            tip = (
                "Give credentials with -H, or save it to a file." if error.code in (401, 403) else "Check the address."
            )
            raise RestwrightError(f"{url} answered {error.code}.", tip) from None
        except (OSError, ValueError, http.client.HTTPException) as error:
            reason = getattr(error, "reason", error)
            raise RestwrightError(f"Cannot fetch {url}: {reason}.", "Check that the service is running.") from None
        return bytes(data)
