"""What a script may send. Test code is outside the write guard, so `writes = "own"` does not bind it."""

from urllib.parse import urljoin

from restwright.config import Config
from restwright.coverage.routing import Router
from restwright.discovery import Graph
from restwright.engine.session import selected
from restwright.runner import Target
from restwright.scenario import Exchange
from restwright.spec import Api
from restwright.spec.model import SAFE_METHODS
from restwright.suites import Logins


class Fence:
    """Keeps scripts to `exclude` and to `writes = "none"`. The users may always log in."""

    def __init__(self, api: Api, config: Config, router: Router) -> None:
        target, self._router, self._allowed = Target.of(api, config), router, set(selected(api, config))
        self._reads = None  # the operations that may be sent whatever their method, where nothing may be written
        if target.writes == "none":
            graph = Graph(self._allowed, config.hints)
            self._reads = set(filter(graph.is_read, graph.operations.values()))
        logins = filter(None, (user.get("login") for user in Logins.of(config).users.values()))
        self._logins = {
            (login["method"], urljoin(f"{target.url}/", login["url"].partition("?")[0])) for login in logins
        }

    def objection(self, exchange: Exchange) -> str | None:
        if (exchange.method, exchange.url.partition("?")[0]) in self._logins:
            return None
        found = self._router.match(exchange.method, exchange.url)
        operation = found[0] if found else None
        if operation and operation not in self._allowed:
            return "the project's settings exclude this operation"
        if self._reads is not None and exchange.method not in SAFE_METHODS and operation not in self._reads:
            return "the project allows no writes"
        return None
