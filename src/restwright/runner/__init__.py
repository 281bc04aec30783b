"""Executing steps within the promises made to the service's owner."""

from restwright.runner.budget import Budget, Stop
from restwright.runner.execution import Claim, Episode, Runner
from restwright.runner.outcome import Outcome, Tape
from restwright.runner.target import Target, selected

__all__ = ["Budget", "Claim", "Episode", "Outcome", "Runner", "Stop", "Tape", "Target", "selected"]
