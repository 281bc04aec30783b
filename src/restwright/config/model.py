"""Which language model helps, and within what limits."""

from restwright.config.section import Section


class ModelSettings(Section):
    name: str | None = None
    """The model, such as `openai:gpt-5`. Without one, only the built-in probes run."""
    url: str | None = None
    """The address of an OpenAI-compatible server."""
