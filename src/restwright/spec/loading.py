"""From a path or URL to an `Api`."""

import json
import re
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from time import monotonic
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from restwright.errors import RestwrightError
from restwright.files import decode, read_text
from restwright.spec import diagnosis
from restwright.spec.model import Api
from restwright.spec.operations import OperationReader, mapping, sequence, text
from restwright.spec.references import BrokenReference, Files, origin_of
from restwright.spec.servers import read_server, tidy_path

FETCH_SECONDS = 60  # for all the files of a document together
Download = Callable[[str, float], bytes]
"""The content at an address, within these seconds. Raises `RestwrightError`."""


def load(source: str | Path, *, ref_origins: Collection[str] = (), download: Download | None = None) -> Api:
    """Read a document from a file or a URL. Without `download`, a URL is fetched with no credentials."""
    source = str(source)
    if download is None and (ref_origins or source.lower().startswith(("http://", "https://"))):
        # The one import from a higher layer: this function is public, and the HTTP stack lies above it.
        from restwright.engine.document import load_without_login

        return load_without_login(source, ref_origins)
    try:
        reader = _Reader(_uri(source), ref_origins, download)
    except ValueError as error:
        raise RestwrightError(f"The document's address is not valid: {error}.", "Check its spelling.") from None
    return _build(Files(reader.root, reader), source)


def parse_document(content: str, name: str = "the document") -> Api:
    """Read a document from text. Its references reach neither the disk nor the network."""
    files = Files("memory://document")
    files.add(files.root, content.removeprefix("\ufeff"), name)
    return _build(files, name)


def from_data(document: Mapping[Any, Any]) -> Api:
    """Read a document that is already parsed. By way of JSON, statuses become text, and so do YAML's dates."""
    try:
        content = json.dumps(dict(document), default=str)
    except (TypeError, ValueError, RecursionError) as error:
        raise RestwrightError(f"The document is not plain data: {error}.", "Give it as JSON has it.") from None
    return parse_document(content)


def restore(loaded: Mapping[str, Any], source: str) -> Api:
    """Build an `Api` again from its `files`, without the disk or the network."""
    files = Files(next(iter(loaded)))
    files.loaded.update(loaded)
    return _build(files, source)


def _uri(source: str) -> str:
    if source.lower().startswith(("http://", "https://", "file://")):
        if "@" in urlsplit(source).netloc:
            raise RestwrightError("The document's address holds credentials.", "Give them with -H or in the config.")
        return source.partition("#")[0]
    if re.match(r"localhost/|[\w.-]+:\d+(/|$)", source) and not Path(source).exists():
        raise RestwrightError(f"There is no file {source}.", f"For an address, write http://{source}.")
    return Path("/dev/stdin" if source == "-" else source).absolute().as_uri()


class _Reader:
    """A downloaded document reaches only its own origin, and a local one only the disk, besides `ref_origins`."""

    def __init__(self, root: str, ref_origins: Collection[str], download: Download | None) -> None:
        self.root = root
        self._home = origin_of(root)
        self._others = set(map(origin_of, ref_origins))
        self._fetch = download
        self._seconds: float = FETCH_SECONDS

    def __call__(self, uri: str) -> tuple[str, str]:
        origin = origin_of(uri)
        if origin != self._home and (origin not in self._others or not origin.startswith("http")):
            raise BrokenReference("it is on another origin (allow that with ref_origins in the config)")
        if origin.startswith("http"):
            return decode(self._download(uri), uri), uri
        path = Path(url2pathname(urlsplit(uri).path))
        with suppress(OSError):
            if uri != self.root and path.exists() and not path.is_file():  # reading a pipe could wait for ever
                raise BrokenReference("it is not a regular file")
        return read_text(path, "document"), str(path)

    def _download(self, url: str) -> bytes:
        if self._fetch is None:
            raise RestwrightError(f"{url} cannot be downloaded from here.", "Save it, and give the file.")
        if self._seconds <= 0:
            raise BrokenReference(f"fetching the document has taken more than {FETCH_SECONDS} seconds")
        began = monotonic()
        try:
            return self._fetch(url, self._seconds)
        finally:
            self._seconds -= monotonic() - began


def _build(files: Files, source: str) -> Api:
    root = files.get(files.root)
    dialect = diagnosis.dialect(root, source)
    warnings: list[str] = []
    reader = OperationReader(files, warnings, dialect)
    operations = {operation.name: operation for operation in reader.operations()}
    warnings[:0] = diagnosis.signs_of_a_cut(files, source)
    if not operations:
        warnings.append("the document has no operations")
    schemes = {}
    declared = root.get("securityDefinitions") or mapping(root.get("components")).get("securitySchemes")
    for name, scheme in mapping(declared).items():
        with suppress(BrokenReference):
            schemes[name] = files.follow(scheme, files.root)[0]
    servers = [read_server(server, files.root) for server in sequence(root.get("servers"))]
    info = mapping(root.get("info"))
    return Api(
        source=source,
        title=text(info.get("title")) or "API",
        description=text(info.get("description")),
        dialect=dialect,
        base_path=servers[0].base_path if servers else tidy_path(text(root.get("basePath"))),
        base_paths={server.origin: server.base_path for server in reversed(servers) if server.origin},
        operations=operations,
        security_schemes=schemes,
        warnings=list(dict.fromkeys(warnings)),
        origin=origin_of(files.root) if files.root.lower().startswith("http") else None,
        speaks_of_null=reader.schemas.saw_null,
        files=files.loaded,
        texts=files.texts,
    )
