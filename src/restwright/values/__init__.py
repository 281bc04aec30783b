"""Seeded values for a schema: valid, on the edge, and invalid."""

from restwright.values.edges import edge_values, invalid_values
from restwright.values.markers import RelativeDate, Unique
from restwright.values.valid import Values

__all__ = ["RelativeDate", "Unique", "Values", "edge_values", "invalid_values"]
