"""Scenarios as test code that people keep.

scenario ─► outline ─► fixtures, lowering ─► program ─► python or java ─► folder
"""

from restwright.suites.folder import write_files
from restwright.suites.logins import Logins
from restwright.suites.rendering import Format, Renderer, Suite

__all__ = ["Format", "Logins", "Renderer", "Suite", "write_files"]
