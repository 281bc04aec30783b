"""Who the tester is."""

from pydantic import Field

from restwright.config.section import Section


class User(Section):
    headers: dict[str, str] = Field(default_factory=dict, repr=False)
    """Headers sent with each of this user's requests."""
