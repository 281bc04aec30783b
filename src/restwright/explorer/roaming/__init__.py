"""Exploring for a baseline. The next version is the judge, so requests go into variety and none into controls."""
