"""The JSON Schema of the config, for editors."""

import ast
import inspect
import json
from itertools import pairwise

from pydantic.json_schema import GenerateJsonSchema, JsonSchemaValue
from pydantic_core import core_schema

from restwright.config.section import Section
from restwright.config.settings import Config


class _ForToml(GenerateJsonSchema):
    """TOML has no null: a key is left out instead."""

    def nullable_schema(self, schema: core_schema.NullableSchema) -> JsonSchemaValue:
        return self.generate_inner(schema["schema"])

    def default_schema(self, schema: core_schema.WithDefaultSchema) -> JsonSchemaValue:
        return {key: value for key, value in super().default_schema(schema).items() if value is not None}

    def model_schema(self, schema: core_schema.ModelSchema) -> JsonSchemaValue:
        table = super().model_schema(schema)
        for name, description in _descriptions(schema["cls"]).items():
            key = schema["cls"].model_fields[name].alias or name
            table["properties"][key]["description"] = description
        return table

    def field_title_should_be_set(self, schema: object) -> bool:
        return False


def _descriptions(section: type[Section]) -> dict[str, str]:
    """The docstrings of its fields. pydantic could read them too, but would do so at every start."""
    found = {}
    for owner in reversed(section.__mro__[: section.__mro__.index(Section)]):
        definition = ast.parse(inspect.getsource(owner)).body[0]
        for pair in pairwise(ast.iter_child_nodes(definition)):
            match pair:
                case ast.AnnAssign(target=ast.Name(id=name)), ast.Expr(value=ast.Constant(value=str(text))):
                    found[name] = inspect.cleandoc(text)
    return found


def schema_text() -> str:
    schema = {"$schema": _ForToml.schema_dialect, **Config.model_json_schema(schema_generator=_ForToml)}
    return json.dumps(schema | {"title": "restwright.toml"}, indent=1) + "\n"
