"""Unscripted tests: a seeded walk, hostile values, races and relations between reads. See docs/explorer.md."""

from restwright.explorer.exploration import Explored, Explorer, Turn

__all__ = ["Explored", "Explorer", "Turn"]
