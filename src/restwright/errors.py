"""Errors that a user can act on."""


class RestwrightError(Exception):
    """Bad usage, config or input. The message names the cause and the tip names the next step."""

    def __init__(self, message: str, tip: str = "") -> None:
        super().__init__(f"{message}\n{tip}" if tip else message)
        self.message = message
        self.tip = tip
