"""A guest house's booking service with bugs that can be switched on, for `restwright demo`."""

import asyncio
import threading
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from aiohttp import web

from restwright.demo.service import FAULTS, TOKENS, GuestHouse
from restwright.errors import RestwrightError

__all__ = ["FAULTS", "USERS", "Served", "serve"]
USERS = {name: {"headers": {"Authorization": f"Bearer {token}"}} for token, name in TOKENS.items()}


@dataclass
class Served:
    url: str
    house: GuestHouse

    @property
    def document(self) -> str:
        return f"{self.url}/openapi.yaml"

    def wait(self) -> None:
        with suppress(KeyboardInterrupt):
            threading.Event().wait()


@contextmanager
def serve(faults: Collection[str] = (), port: int = 0) -> Iterator[Served]:
    """Run the service on loopback, in a thread."""
    house, loop = GuestHouse(faults), asyncio.new_event_loop()
    server = web.AppRunner(house.application(), access_log=None, shutdown_timeout=0.1)
    thread = threading.Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        asyncio.run_coroutine_threadsafe(server.setup(), loop).result()
        try:
            asyncio.run_coroutine_threadsafe(web.TCPSite(server, "127.0.0.1", port).start(), loop).result()
        except OSError as error:
            raise RestwrightError(f"Cannot listen on port {port}: {error.strerror}.", "Choose another port.") from None
        yield Served(f"http://127.0.0.1:{server.addresses[0][1]}", house)
    finally:
        asyncio.run_coroutine_threadsafe(server.cleanup(), loop).result()
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
