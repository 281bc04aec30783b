"""Everything that talks to a language model. `gateway` is the one door; `source` joins the agents to a run."""

from restwright.config import Config
from restwright.engine import Source


def sources_for(config: Config) -> list[Source]:
    """The model's source of tests, if a model is chosen."""
    if not config.model.name:
        return []
    from restwright.agents.source import ModelSource  # slow to import, and needs the `models` extra

    return [ModelSource(config)]
