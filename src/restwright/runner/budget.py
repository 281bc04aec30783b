"""The limits of a run, with enough kept back for proof and clean-up."""

from time import monotonic
from typing import Literal

_UNLIMITED = 10**9
Purpose = Literal["explore", "prove", "clean"]


class Stop(Exception):
    """The run cannot go on. `reason` becomes the report's `stop_reason`."""

    def __init__(self, reason: str, detail: str = "") -> None:
        super().__init__(detail or reason)
        self.reason = reason
        self.detail = detail


class Budget:
    def __init__(self, max_requests: int | None, max_time: float | None = None) -> None:
        max_requests = _UNLIMITED if max_requests is None else max_requests
        self.limit = max_requests
        self.used = 0
        self.owed = 0  # requests that clean-up will need
        self.kept_for_proof = min(max_requests // 25, 40)
        self.interrupted = False
        self.abandoned = False
        self._deadline = monotonic() + max_time if max_time else None

    @property
    def left(self) -> int:
        """Requests that exploration may still use."""
        return self.limit - self.used - self.owed - self.kept_for_proof

    def interrupt(self) -> None:
        """From now on only clean-up is allowed. Safe to call from a signal handler or another thread."""
        self.interrupted = True

    def abandon(self) -> None:
        """Give up clean-up too, so that only the report remains to be written."""
        self.interrupted = self.abandoned = True

    def spend(self, purpose: Purpose, may_create: bool = False) -> None:
        if purpose == "clean":
            room = self.limit - self.used
        elif self.interrupted:
            raise Stop("interrupted")
        elif self._deadline and monotonic() > self._deadline + (5 if purpose == "prove" else 0):
            raise Stop("max_time")
        else:
            room = self.left + (self.kept_for_proof if purpose == "prove" else 0) - may_create
        if room < 1:
            raise Stop("max_requests")
        self.used += 1
