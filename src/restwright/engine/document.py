"""Loading the document of a run."""

from pathlib import Path

from restwright.config import Config
from restwright.spec import Api, load
from restwright.spec.references import origin_of


def load_document(spec: str | Path, config: Config) -> Api:
    """The first user's headers go with the request only if the service under test is what serves the document."""
    first = next(iter(config.users.values()), None)
    try:
        at_service = not config.url or origin_of(config.url) == origin_of(str(spec))
    except ValueError:
        at_service = False
    return load(spec, headers=first.headers if first and at_service else None, ref_origins=config.ref_origins)
