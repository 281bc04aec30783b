"""Extending a suite that the user already has."""

from restwright.amplify.job import Amplification
from restwright.amplify.options import Options
from restwright.amplify.summary import Summary

__all__ = ["Amplification", "Options", "Summary"]
