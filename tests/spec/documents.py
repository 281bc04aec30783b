"""Small documents for the tests."""

import json

from restwright.discovery.samples import sample
from restwright.spec import parse_document
from restwright.values import Values

HEAD = "openapi: 3.0.3\ninfo: {title: T, version: '1'}\n"
OK = {"200": {"description": "fine"}}


def named(name):
    return {"$ref": f"#/components/schemas/{name}"}


def posting(schema, schemas=None, dialect="3.0.3"):
    """A document whose one operation, POST /a, takes this schema."""
    post = {"requestBody": {"required": True, "content": {"application/json": {"schema": schema}}}, "responses": OK}
    return {"openapi": dialect, "paths": {"/a": {"post": post}}, "components": {"schemas": schemas or {}}}


def api_of(document):
    return parse_document(json.dumps(document))


def body_of(schema, schemas=None, dialect="3.0.3"):
    return api_of(posting(schema, schemas, dialect)).operations["POST /a"].body.schema


def valid_sample(operation):
    request, problem = sample(operation, Values(1))
    assert problem is None
    return request
