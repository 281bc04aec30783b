"""Everything that is believed about a service, with where each belief comes from and how far it is shown."""

from restwright.facts.model import KINDS, SERVICE, Fact, Facts, Kind, Origin, Status

__all__ = ["KINDS", "SERVICE", "Fact", "Facts", "Kind", "Origin", "Status"]
