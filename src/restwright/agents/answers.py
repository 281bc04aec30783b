"""The base of the agents' answer types, and reading one from what a model wrote."""

import re
from typing import Any, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

Shape = TypeVar("Shape", bound=BaseModel)


def _ask_for_everything(schema: dict[str, Any]) -> None:
    schema["required"] = list(schema["properties"])
    schema.pop("title", None)
    for field in schema["properties"].values():
        field.pop("default", None)
        field.pop("title", None)


class Answer(BaseModel):
    """Its schema requires every field, as providers' strict modes demand; reading it forgives one with a default."""

    model_config = ConfigDict(json_schema_extra=_ask_for_everything, coerce_numbers_to_str=True)


def read(shape: type[Shape], text: str) -> Shape:
    """The object amid any thoughts, code fence or chatter. A ValueError says what is wrong."""
    # Some chat templates open the thoughts themselves, so only their end is in the answer.
    text = re.sub(r"\A(?!\s*[{`]).*?</think>", "", text, flags=re.S)
    try:
        return shape.model_validate_json(text[text.find("{") : text.rfind("}") + 1] or text)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, fault['loc']))} {fault['msg']}".strip() for fault in error.errors()[:4])
        raise ValueError("; ".join(faults)) from None
