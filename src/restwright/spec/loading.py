"""From a path or URL to an `Api`."""

import ssl
from collections.abc import Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any
from urllib.parse import urljoin, urlsplit

from restwright.errors import RestwrightError
from restwright.spec.model import VARIABLE, Api
from restwright.spec.operations import OperationReader, mapping, sequence, text
from restwright.spec.references import BrokenReference, Files, origin_of


def load(
    source: str | Path,
    *,
    headers: Mapping[str, str] | None = None,
    ref_origins: Collection[str] = (),
    tls: ssl.SSLContext | None = None,
) -> Api:
    """Read a document. `headers` go only to the origin that serves it."""
    source = str(source)
    remote = source.lower().startswith(("http://", "https://"))
    try:
        files = Files(source if remote else Path(source).absolute().as_uri(), headers, ref_origins, tls)
    except ValueError as error:
        raise RestwrightError(f"{source} is not a valid address: {error}.", "Check its spelling.") from None
    api = _build(files, source)
    api.origin, api.downloads = origin_of(source) if remote else None, files.downloads
    return api


def parse_document(content: str, name: str = "the document") -> Api:
    """Read a document from text. Its references reach neither the disk nor the network."""
    files = Files("memory://document")
    files.add(files.root, content, name)
    return _build(files, name)


def _build(files: Files, source: str) -> Api:
    root = files.get(files.root)
    dialect = _dialect(root, source)
    warnings: list[str] = []
    operations = {operation.name: operation for operation in OperationReader(files, warnings).operations()}
    if not operations:
        warnings.append("the document has no operations")
    schemes = {}
    declared = root.get("securityDefinitions") or mapping(root.get("components")).get("securitySchemes")
    for name, scheme in mapping(declared).items():
        with suppress(BrokenReference):
            schemes[name] = files.follow(scheme, files.root)[0]
    info = mapping(root.get("info"))
    return Api(
        source=source,
        title=text(info.get("title")) or "API",
        description=text(info.get("description")),
        dialect=dialect,
        base_path=_base_path(root, files.root),
        operations=operations,
        security_schemes=schemes,
        warnings=list(dict.fromkeys(warnings)),
        texts=files.texts,
    )


def _dialect(root: Any, source: str) -> str:
    root = mapping(root)
    version = str(root.get("openapi", root.get("swagger", root.get("swaggerVersion", ""))))
    if version.startswith(("2", "3")):
        if not root.keys() & {"paths", "components", "webhooks", "definitions"}:
            raise RestwrightError(f"{source} has no paths.", "If the file is cut off, download it again.")
        return version
    if version:
        raise RestwrightError(f"{source} is of version {version[:20]}.", "Convert it to Swagger 2.0 or OpenAPI 3.")
    if "item" in root or "_postman_id" in mapping(root.get("info")) or "collection" in root:
        raise RestwrightError(f"{source} is a Postman collection.", "Convert it to OpenAPI first.")
    raise RestwrightError(
        f"{source} is not an OpenAPI document: it has no `openapi` or `swagger` key.",
        "Give the main file of the document, whole.",
    )


def _base_path(root: dict[str, Any], uri: str) -> str:
    path = text(root.get("basePath"))
    if servers := sequence(root.get("servers")):
        server = mapping(servers[0])
        defaults = {name: mapping(raw).get("default", "") for name, raw in mapping(server.get("variables")).items()}
        url = VARIABLE.sub(lambda match: str(defaults.get(match[1], "")), text(server.get("url")))
        if "://" in url or url.startswith("//"):
            path = url.partition("//")[2].partition("/")[2]
        elif "." in url.partition("/")[0].strip("."):  # a host without its scheme
            path = url.partition("/")[2]
        elif url:
            with suppress(ValueError):
                path = urlsplit(urljoin(uri if uri.startswith("http") else "http://localhost/", url)).path
    return "".join(f"/{segment}" for segment in path.split("/") if segment)
