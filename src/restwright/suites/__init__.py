"""Scenarios as test code that people keep.

scenario ─► outline ─► fixtures, lowering ─► program ─► python or java ─► folder
"""

from restwright.suites.logins import Logins
from restwright.suites.rendering import Format, Renderer, Suite
from restwright.suites.schemas import Schemas

__all__ = ["Format", "Logins", "Renderer", "Schemas", "Suite"]
