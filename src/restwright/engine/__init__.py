"""One run: scheduling sources, proving what they find, and reporting it as events."""

from restwright.engine.events import Event, Exchanged, Found, Gained, Listener, Notice, PhaseBegan, Started
from restwright.engine.replay import Replayed, replay
from restwright.engine.run import Run, Source
from restwright.engine.session import Session

__all__ = [
    "Event",
    "Exchanged",
    "Found",
    "Gained",
    "Listener",
    "Notice",
    "PhaseBegan",
    "Replayed",
    "Run",
    "Session",
    "Source",
    "Started",
    "replay",
]
