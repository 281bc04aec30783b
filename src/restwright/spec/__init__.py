"""Any OpenAPI dialect, read into one typed model."""

from restwright.spec.loading import load, parse_document, restore
from restwright.spec.model import Api, Link, Media, Operation, Parameter, Response, is_json
from restwright.spec.schema import Schema, Violation

__all__ = [
    "Api",
    "Link",
    "Media",
    "Operation",
    "Parameter",
    "Response",
    "Schema",
    "Violation",
    "is_json",
    "load",
    "parse_document",
    "restore",
]
