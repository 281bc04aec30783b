"""How much of a document a list of exchanges exercises."""

from restwright.coverage.criteria import CRITERIA, Item
from restwright.coverage.measure import Coverage

__all__ = ["CRITERIA", "Coverage", "Item"]
