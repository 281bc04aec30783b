"""Small services on loopback, each with its OpenAPI document and with faults and habits that can be switched on."""

from tests.services.server import Refusal, Reply, Service

__all__ = ["Refusal", "Reply", "Service"]
