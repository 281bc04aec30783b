"""One attempt at one request, over sockets or straight into an ASGI or WSGI application."""

from restwright.config import Config
from restwright.runner.wire.base import Wire
from restwright.runner.wire.in_process import InProcessWire
from restwright.runner.wire.messages import RawRequest, RawResponse
from restwright.runner.wire.sockets import SocketWire

__all__ = ["RawRequest", "RawResponse", "SocketWire", "Wire", "wire_to_service"]


def wire_to_service(config: Config) -> Wire:
    return InProcessWire(config, config.app) if config.app else SocketWire(config)
