"""The base of the agents' answer types."""

from typing import Any

from pydantic import BaseModel, ConfigDict


def _ask_for_everything(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])
    schema.pop("title", None)
    for field in schema["properties"].values():
        field.pop("default", None)
        field.pop("title", None)


class Answer(BaseModel):
    """Its schema requires every field, as providers' strict modes demand; reading it forgives one with a default."""

    model_config = ConfigDict(json_schema_extra=_ask_for_everything, coerce_numbers_to_str=True)
