"""The files of one document, and the `$ref`s between them."""

from collections.abc import Callable
from typing import Any
from urllib.parse import unquote, urljoin, urlsplit

from restwright.errors import RestwrightError
from restwright.files import MAX_FILE_BYTES
from restwright.spec.model import Place
from restwright.spec.text import Allowance, parse

MAX_FILES = 5000
Reader = Callable[[str], tuple[str, str]]  # from a URI to its text, and its name in messages


class BrokenReference(Exception):
    pass


def origin_of(url: str) -> str:
    parts = urlsplit(url)
    host = parts.netloc.rpartition("@")[2].lower()
    return f"{parts.scheme}://{host.removesuffix(':443' if parts.scheme == 'https' else ':80')}"


def pointer_keys(pointer: str) -> list[str]:
    tokens = pointer.removeprefix("/").split("/") if pointer.strip("/") else ()
    return [token.replace("~1", "/").replace("~0", "~") for token in tokens]


class Files:
    """Loads each file once. Without a reader, there are only the files that were added."""

    def __init__(self, root: str, read: Reader | None = None) -> None:
        self.root = root
        self.loaded: dict[str, Any] = {}
        self.texts: dict[str, str] = {}
        self.pointers: dict[str, bool] = {}  # the references within the main file, and whether each has a target
        self._read = read
        self._failures: dict[str, str] = {}
        self._allowance = Allowance()
        self._size = 0

    def get(self, uri: str) -> Any:
        if uri in self.loaded:
            return self.loaded[uri]
        if uri in self._failures:
            raise BrokenReference(self._failures[uri])
        if not self._read:
            raise BrokenReference("other files cannot be read from here")
        if len(self.loaded) + len(self._failures) >= MAX_FILES or self._size > MAX_FILE_BYTES:
            raise BrokenReference(f"the document exceeds {MAX_FILES:,} files or {MAX_FILE_BYTES // 2**20} MiB in all")
        try:
            self.add(uri, *self._read(uri))
        except RestwrightError as error:
            self._failures[uri] = error.message.removesuffix(".")
            raise
        return self.loaded[uri]

    def add(self, uri: str, text: str, source: str) -> None:
        self._size += len(text)
        self.texts[uri], self.loaded[uri] = text, parse(text, source, self._allowance)

    def locate(self, reference: str, base: str) -> tuple[Any, str, str]:
        """The value that a reference names, its file and its pointer."""
        file, _, pointer = reference.partition("#")
        try:
            uri = urljoin(base, file.rstrip("/").replace("\\", "/")) if file else base
            node = self.get(uri)
        except (BrokenReference, RestwrightError, ValueError) as error:
            cause = error.message.removesuffix(".") if isinstance(error, RestwrightError) else error
            raise BrokenReference(f"$ref {reference}: {cause}") from None
        for key in pointer_keys(pointer):
            if isinstance(node, dict):
                node = node[key] if key in node else node.get(unquote(key))
            elif isinstance(node, list) and key.isdecimal() and len(key) < 9 and int(key) < len(node):
                node = node[int(key)]
            else:
                node = None
        if uri == self.root:
            self.pointers[pointer] = node is not None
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
            node = target | siblings if siblings and isinstance(target, dict) else target
        raise BrokenReference("a $ref refers to itself")

    def place(self, node: Any, written_at: Place) -> Place:
        """Where a value that `follow` has accepted is defined: where it stands, or where its `$ref` leads."""
        if not isinstance(node, dict) or not isinstance(node.get("$ref"), str):
            return written_at
        target, file, pointer = self.locate(node["$ref"], written_at[0])
        return self.place(target, (file, tuple(map(unquote, pointer_keys(pointer)))))
