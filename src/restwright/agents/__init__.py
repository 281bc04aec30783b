"""Everything that talks to a language model. `gateway` is the one door; `source` joins the agents to a run."""

from collections.abc import Sequence

from restwright.config import Config
from restwright.engine import Source
from restwright.errors import RestwrightError


def sources_for(config: Config, notes: Sequence[str] = ()) -> list[Source]:
    """The model's source of tests, if a model is chosen. `notes` are what a reviewer has said."""
    if not config.model.name:
        return []
    try:
        from restwright.agents.source import ModelSource  # an extra, and slow to import
    except ModuleNotFoundError as error:
        raise RestwrightError(f"--model needs {error.name}.", "Run: pip install 'restwright[models]'") from None
    return [ModelSource(config, notes=notes)]
