"""What test code may send. It is outside the write guard, so `writes = "own"` does not bind it."""

from urllib.parse import urljoin

from restwright.config import Config
from restwright.coverage.routing import Router
from restwright.runner import Target, selected
from restwright.scenario import Exchange
from restwright.spec import Api
from restwright.spec.model import SAFE_METHODS
from restwright.suites.logins import Logins


class Fence:
    """Keeps it to `exclude` and to `writes = "none"`. The users may always log in."""

    def __init__(self, api: Api, config: Config, router: Router) -> None:
        target, self._router, self._allowed = Target.of(api, config), router, set(selected(api, config))
        self._may_write, self._reads = target.writes != "none", config.hints.reads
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
            return f"{operation.name} is excluded"
        reads = exchange.method in SAFE_METHODS or (operation and operation.name in self._reads)
        return None if reads or self._may_write else "the settings allow no writes"
