"""A baseline as scenarios with checks, for a suite that runs without restwright."""

from restwright.baseline.export.scenarios import scenarios_of

__all__ = ["scenarios_of"]
