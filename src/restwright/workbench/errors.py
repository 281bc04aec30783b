"""Refusals that the HTTP API tells apart."""

from restwright.errors import RestwrightError


class NotFound(RestwrightError):
    def __init__(self, what: str) -> None:
        super().__init__(f"There is no such {what}.", "It may have been removed.")


class Conflict(RestwrightError):
    """The request was right for an earlier state of the item."""
