"""Short forms for the schemas of the test services, and validation against them."""

import json
from functools import cache

import jsonschema_rs

from tests.services.server import Refusal

TEXT, WHOLE, NUMBER, FLAG = ({"type": kind} for kind in ("string", "integer", "number", "boolean"))
DATE, MOMENT, UUID, EMAIL = (TEXT | {"format": kind} for kind in ("date", "date-time", "uuid", "email"))
READ_ONLY = {"readOnly": True}


def record(*required, **properties):
    return {"type": "object", "properties": properties, "required": list(required)}


def array(items, **more):
    return {"type": "array", "items": items, **more}


def choice(*members, **more):
    return {"type": "string", "enum": list(members), **more}


def about(schema, description):
    return schema | {"description": description}


def optional(schema):
    return schema | {"required": []}


@cache
def _validator(schema):
    return jsonschema_rs.Draft202012Validator(json.loads(schema), validate_formats=True, offline=True)


def validate(value, schema):
    for error in _validator(json.dumps(schema)).iter_errors(value):
        raise Refusal(422, f"{'.'.join(map(str, error.instance_path)) or 'body'}: {error.message}")
    return value


def writable(body, schema):
    """The fields that a client may set, validated. Unknown and read-only ones are ignored."""
    if not isinstance(body, dict):
        raise Refusal(422, "The body must be an object.")
    allowed = {name for name, child in schema["properties"].items() if not child.get("readOnly")}
    return validate({name: value for name, value in body.items() if name in allowed}, schema)


def typed(texts, schemas):
    """A query or a form, with its texts read as the schemas' types."""
    values = {}
    for name in texts.keys() & schemas.keys():
        try:
            values[name] = texts[name] if schemas[name].get("type") == "string" else json.loads(texts[name])
        except ValueError:
            raise Refusal(422, f"{name}: not of type {schemas[name].get('type')}") from None
    return validate(values, record(**schemas))
