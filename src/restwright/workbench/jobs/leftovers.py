"""A journal of what scripts create, read from their traffic, for when a script cannot clean up after itself."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from restwright.coverage.routing import Router
from restwright.runner import Budget
from restwright.runner.encoding import fill_path
from restwright.runner.ledger import Entry, Ledger
from restwright.scenario import Exchange, Inconclusive, Scenario, resolve


class Leftovers:
    """It trusts only a 201 from an operation for which a recorded scenario knows the key and the removal."""

    def __init__(self, url: str, router: Router, recorded: Iterable[Scenario], folder: Path) -> None:
        self.ledger, self._router = Ledger(url, Budget(0), folder), router
        self._known = {step.operation: step for scenario in recorded for step in scenario.steps if step.creates}

    def see(self, exchange: Exchange) -> None:
        if not (found := self._router.match(exchange.method, exchange.url)):
            return
        operation, values = found
        step = self._known.get(operation.name)
        undo = step and step.creates and step.creates.undo
        with suppress(Inconclusive):
            if exchange.method == "DELETE" and (exchange.ok or exchange.status in (404, 410)):
                self.ledger.remove(fill_path(operation.path, values).rstrip("/"), with_children=True)
            elif exchange.status == 201 and step and undo and undo.method == "DELETE":
                scope = {step.name: {"body": exchange.body, "headers": exchange.headers, "request": {"path": values}}}
                # The parents' keys refer to other steps, so they are taken from this request's own path.
                parents = {name: values[name] for name in undo.path if undo.path[name] == step.path.get(name)}
                path = resolve({k: v for k, v in undo.path.items() if k not in parents}, scope) | parents
                plain = replace(undo, path=path, user=exchange.user)
                if not plain.needs():
                    self.ledger.add(Entry(fill_path(undo.template, path).rstrip("/"), plain))
