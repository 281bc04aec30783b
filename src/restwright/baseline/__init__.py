"""A gate for pull requests: record how a good version behaves, and report what another version does differently."""

from restwright.baseline.diffing import ALL, Diff
from restwright.baseline.export import scenarios_of
from restwright.baseline.file import dumps, load, loads
from restwright.baseline.model import Baseline
from restwright.baseline.recording import Recording

__all__ = ["ALL", "Baseline", "Diff", "Recording", "dumps", "load", "loads", "scenarios_of"]
