"""The operations of a parsed document, in any dialect."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any
from urllib.parse import unquote

from restwright.spec.dialects import SchemaReader
from restwright.spec.model import Link, Media, Operation, Parameter, Response, is_json
from restwright.spec.references import BrokenReference, Files
from restwright.spec.schema import Node, Schema
from restwright.spec.servers import read_server

_METHODS = ("get", "put", "post", "delete", "options", "head", "patch", "trace", "query")
_COLLECTION_STYLES = {"ssv": "spaceDelimited", "pipes": "pipeDelimited", "tsv": "tabDelimited"}
_MANAGED_HEADERS = ("accept", "content-type", "authorization", "content-length", "host")
_FORM, _MULTIPART = "application/x-www-form-urlencoded", "multipart/form-data"


def mapping(value: Any) -> Node:
    return value if isinstance(value, dict) else {}


def sequence(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def text(value: Any) -> str:
    return value.strip() if isinstance(value, str) else ""


def _convenience(media: Media) -> int:
    if is_json(media.type):
        return 4 if "json-patch" in media.type else 0 if media.type.startswith("application/json") else 1
    return 2 if media.type.startswith((_FORM, _MULTIPART)) else 3 if "*" in media.type else 5


class OperationReader:
    def __init__(self, files: Files, warnings: list[str], dialect: str) -> None:
        self._files = files
        self._warnings = warnings
        self.schemas = SchemaReader(files, warnings, dialect)
        self._root: Node = files.get(files.root)
        self._swagger = "swagger" in self._root

    def operations(self) -> Iterator[Operation]:
        try:
            paths, home = self._files.follow(self._root.get("paths"), self._files.root)
        except BrokenReference as error:
            self._warnings.append(f"paths: {error}")
            return
        top = self._files.place(self._root.get("paths"), (self._files.root, ("paths",)))
        for path, raw_item in paths.items():
            if path.startswith("x-"):
                continue
            try:
                item, base = self._files.follow(raw_item, home)
            except BrokenReference as error:
                self._warnings.append(f"{path}: {error}")
                continue
            listed = {key: value for key, value in item.items() if key in _METHODS}
            file, keys = self._files.place(raw_item, (home, (*top[1], path)))
            for method, raw in (listed | mapping(item.get("additionalOperations"))).items():
                below = (method,) if method in listed else ("additionalOperations", method)
                operation = Operation(method.upper(), path, place=(file, keys + below))
                try:
                    self._fill(operation, raw, item, base)
                except BrokenReference as error:
                    operation.problem = str(error)
                    self._warnings.append(f"{operation.name}: {error}")
                yield operation
        self.schemas.finish()

    def _fill(self, operation: Operation, raw: Any, item: Node, item_base: str) -> None:
        if not isinstance(raw, dict):
            raise BrokenReference("the operation is not an object")
        raw, base = self._files.follow(raw, item_base)
        operation.id, operation.summary = text(raw.get("operationId")), text(raw.get("summary"))
        operation.description = text(raw.get("description"))
        servers = sequence(raw.get("servers") or item.get("servers"))
        if servers and servers != self._root.get("servers"):
            operation.base_path = read_server(servers[0]).base_path
        operation.tags = tuple(map(text, sequence(raw.get("tags"))))
        security = sequence(raw.get("security", self._root.get("security")))
        operation.secured = bool(security) and all(security)
        for code, response in mapping(raw.get("responses")).items():
            if not code.startswith("x-"):
                operation.responses[code.replace("x", "X")] = self._response(operation, raw, response, base)

        declared = [self._files.follow(p, item_base) for p in sequence(item.get("parameters"))]
        declared += [self._files.follow(p, base) for p in sequence(raw.get("parameters"))]
        inputs = {(text(p.get("in")), text(p.get("name"))): (p, file) for p, file in declared}
        operation.parameters = tuple(self._parameters(operation, inputs))
        if self._swagger:
            bodies, operation.body_required = self._swagger_body(raw, inputs)
        else:
            body, file = self._files.follow(raw.get("requestBody"), base)
            bodies = [_media(kind, schema, body["content"][kind]) for kind, schema in self._content(body, file).items()]
            operation.body_required = body.get("required") is True
        operation.bodies = tuple(sorted(bodies, key=_convenience))

    def _parameters(self, operation: Operation, inputs: dict[tuple[str, str], tuple[Node, str]]) -> Iterator[Parameter]:
        for (location, name), (raw, base) in inputs.items():
            if location == "querystring":
                schema = next(iter(self._content(raw, base).values()), Schema())
                yield from (Parameter(n, "query", s, n in schema.required) for n, s in schema.properties.items())
            elif location == "path" and name in operation.variables:
                yield replace(self._parameter(location, name, raw, base), required=True)
            elif name and (
                location in ("query", "cookie") or (location == "header" and name.lower() not in _MANAGED_HEADERS)
            ):
                yield self._parameter(location, name, raw, base)
        for name in operation.variables:
            if ("path", name) not in inputs:
                yield Parameter(name, "path", Schema({"type": "string"}), True, "simple", False)

    def _parameter(self, location: str, name: str, raw: Node, base: str) -> Parameter:
        style, explode = _style(raw, "form" if location in ("query", "cookie") else "simple")
        if content := self._content(raw, base):
            schema, style = next(iter(content.values())), "json"
        elif "schema" in raw:
            schema = self._with_examples(raw, base)
        else:
            schema = self.schemas.read(raw, base)
            style, explode = _swagger_style(raw, style)
        description = text(raw.get("description")) or schema.description
        return Parameter(name, location, schema, raw.get("required") is True, style, explode, description)

    def _with_examples(self, holder: Node, base: str) -> Schema:
        """The schema of a parameter or media type, with the examples that stand beside it."""
        schema = self.schemas.read(holder.get("schema"), base)
        examples = [holder["example"]] if "example" in holder else []
        for raw in mapping(holder.get("examples")).values():
            try:
                example, _ = self._files.follow(raw, base)
            except BrokenReference:
                continue
            examples += [example[key] for key in ("value", "dataValue") if key in example]
        return schema.child(schema.node | {"examples": examples}) if examples else schema

    def _content(self, holder: Node, base: str) -> dict[str, Schema]:
        content = mapping(holder.get("content"))
        return {kind: self._with_examples(*self._files.follow(media, base)) for kind, media in content.items()}

    def _media_types(self, raw: Node, key: str) -> list[str]:
        return [kind for kind in sequence(raw.get(key, self._root.get(key))) if isinstance(kind, str)]

    def _swagger_body(self, raw: Node, inputs: dict[tuple[str, str], tuple[Node, str]]) -> tuple[list[Media], bool]:
        consumes = self._media_types(raw, "consumes")
        for (location, _), (body, base) in inputs.items():
            if location == "body":
                schema = self.schemas.read(body.get("schema"), base)
                return [Media(kind, schema) for kind in consumes or ["application/json"]], body.get("required") is True
        fields = {name: field for (location, name), (field, _) in inputs.items() if location == "formData"}
        if not fields:
            return [], False
        schema = self.schemas.read({"type": "object", "properties": fields}, self._files.root)
        has_file = any(field.get("type") == "file" for field in fields.values())
        kinds = [_MULTIPART] if has_file else [kind for kind in consumes if kind.startswith((_FORM, _MULTIPART))]
        styles = {name: _swagger_style(field, "form") for name, field in fields.items() if field.get("type") == "array"}
        bodies = [Media(kind, schema, styles if kind.startswith(_FORM) else {}) for kind in kinds or [_FORM]]
        return bodies, bool(schema.required)

    def _response(self, operation: Operation, raw_operation: Node, raw: Any, base: str) -> Response:
        try:
            raw, base = self._files.follow(raw, base)
            content = self._content(raw, base)
            links = [self._files.follow(link, base)[0] for link in mapping(raw.get("links")).values()]
        except BrokenReference as error:
            self._warnings.append(f"{operation.name}: {error}; that response is not checked")
            return Response()
        if self._swagger and "schema" in raw:
            kinds = self._media_types(raw_operation, "produces") or ["*/*"]
            content = dict.fromkeys(kinds, self.schemas.read(raw["schema"], base))
        headers = tuple(mapping(raw.get("headers")))
        return Response(text(raw.get("description")), content, headers, tuple(map(_link, links)))


def _style(raw: Node, default: str) -> tuple[str, bool]:
    style = text(raw.get("style")) or default
    return style, raw.get("explode", style in ("form", "cookie")) is True


def _swagger_style(raw: Node, default: str) -> tuple[str, bool]:
    collection = text(raw.get("collectionFormat"))
    return _COLLECTION_STYLES.get(collection, default), collection == "multi"


def _media(kind: str, schema: Schema, raw: Any) -> Media:
    encodings = {name: mapping(encoding) for name, encoding in mapping(mapping(raw).get("encoding")).items()}
    if kind.startswith(_FORM):
        return Media(kind, schema, styles=_form_styles(schema, encodings))
    return Media(kind, schema, part_types={name: text(part.get("contentType")) for name, part in encodings.items()})


def _form_styles(schema: Schema, encodings: dict[str, Node]) -> dict[str, tuple[str, bool]]:
    """An object is sent as JSON text, unless its `encoding` gives it a style."""
    styles = {name: ("json", False) for name, child in schema.properties.items() if child.type == "object"}
    return styles | {name: _style(raw, "form") for name, raw in encodings.items() if raw.keys() & {"style", "explode"}}


def _link(raw: Node) -> Link:
    path, _, method = text(raw.get("operationRef")).partition("/paths/")[2].rpartition("/")
    target = text(raw.get("operationId")) or f"{method.upper()} {unquote(path).replace('~1', '/')}"
    return Link(target, {name: text(value) for name, value in mapping(raw.get("parameters")).items()})
