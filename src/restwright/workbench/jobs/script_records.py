"""A journal of what scripts create, read from their traffic, for when a script does not clean up after itself."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from urllib.parse import quote, urljoin

from restwright.coverage.routing import Router
from restwright.runner import Budget
from restwright.runner.content import Mark
from restwright.runner.encoding import fill_path
from restwright.runner.ledger import Entry, Ledger
from restwright.scenario import Exchange, Inconclusive, Step, resolve
from restwright.scenario.model import Look


class ScriptRecords:
    """`creations` are recorded steps, which know the key and the removal of what their operations create."""

    def __init__(self, url: str, router: Router, creations: Iterable[Step], folder: Path) -> None:
        self.ledger = Ledger(url, Budget(0), folder)
        self._url = url
        self._router = router
        self._known = {step.operation: step for step in creations}
        self._unplaced: list[str] = []

    @property
    def unremovable(self) -> list[str]:
        """The addresses of what was created, and that nothing is known to remove."""
        return [self._url + entry.address for entry in self.ledger.open.values() if not entry.undo] + self._unplaced

    def see(self, exchange: Exchange, user: str) -> None:
        found = self._router.match(exchange.method, exchange.url)
        if not found:
            return
        operation, values = found
        step = self._known.get(operation.name)
        path = fill_path(operation.path, values).rstrip("/")
        if exchange.method == "DELETE" and (exchange.ok or exchange.status in (404, 410)):
            self.ledger.remove(path, with_children=True)
        elif exchange.status == 201:  # any other answer may be that of a record which was there before
            entry = (step and _as_recorded(step, exchange, values, user)) or self._as_answered(exchange, user)
            if entry:
                self.ledger.add(self._recognisable(entry, exchange))
            else:
                self._unplaced.append(f"{exchange.url.partition('?')[0]} (its key is not known)")
        elif exchange.ok and exchange.method in ("PUT", "PATCH") and path in self.ledger.open:
            self.ledger.mark(self.ledger.open[path], Mark.of([], exchange.body))

    def _recognisable(self, entry: Entry, exchange: Exchange) -> Entry:
        """Its id may go to another record before it is removed, so the removal first reads it."""
        read = self._router.match("GET", self._url + entry.path)
        if entry.undo and read and not entry.undo.look:
            entry.undo = replace(entry.undo, look=Look(read[0].name))
        entry.mark = Mark.of([], exchange.body)
        return entry

    def _as_answered(self, exchange: Exchange, user: str) -> Entry | None:
        """The record is where `Location` says, or where it was put, or under the collection by its id."""
        requested = exchange.url.partition("?")[0].rstrip("/")
        id = exchange.body.get("id") if isinstance(exchange.body, dict) else None
        if location := exchange.headers.get("location"):
            address = urljoin(exchange.url, location).partition("?")[0]
        elif exchange.method == "PUT":
            address = requested
        elif id is not None:
            address = f"{requested}/{quote(str(id), safe='')}"
        else:
            return None
        if not address.startswith(f"{self._url}/"):
            return None
        removal = self._router.match("DELETE", address)
        undo = removal and Step("undo", removal[0].name, user, dict(removal[1]))
        return Entry(address.removeprefix(self._url).rstrip("/"), undo)


def _as_recorded(step: Step, exchange: Exchange, values: dict[str, str], user: str) -> Entry | None:
    undo = step.creates and step.creates.undo
    if not undo or undo.method != "DELETE":
        return None
    scope = {step.name: {"body": exchange.body, "headers": exchange.headers, "request": {"path": values}}}
    # The parents' keys refer to other steps, so they are taken from this request's own path.
    parents = {name: values[name] for name in undo.path if undo.path[name] == step.path.get(name)}
    with suppress(Inconclusive):
        path = resolve({name: key for name, key in undo.path.items() if name not in parents}, scope) | parents
        plain = replace(undo, path=path, user=user)
        if not plain.needs():
            return Entry(fill_path(undo.template, path).rstrip("/"), plain)
    return None
