from pydantic import BaseModel, ConfigDict


class Section(BaseModel):
    """A table of the config file. An unknown key is an error, because it is usually a typing mistake."""

    model_config = ConfigDict(
        extra="forbid",
        defer_build=True,
        hide_input_in_errors=True,
        serialize_by_alias=True,
    )
