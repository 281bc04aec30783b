"""Coverage that grows exchange by exchange and keeps none of them."""

from collections import Counter
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlsplit

from restwright.coverage.criteria import CRITERIA, Checklist, Item
from restwright.coverage.routing import Router
from restwright.scenario import Exchange
from restwright.spec import Operation

_MOST_UNMATCHED = 100  # distinct requests that are listed; the rest are only counted


class Coverage:
    def __init__(self, operations: Iterable[Operation], base_path: str = "") -> None:
        self.checklists = {operation.name: Checklist(operation) for operation in operations}
        self.router = Router((checklist.operation for checklist in self.checklists.values()), base_path)
        self.covered: set[Item] = set()
        self.requests = 0
        self.unmatched: Counter[str] = Counter()

    def add(self, exchange: Exchange) -> None:
        """A request that got no answer counts for nothing."""
        if not exchange.status:
            return
        self.requests += 1
        if items := self.shown(exchange):
            self.covered |= items
        else:
            request = f"{exchange.method} {urlsplit(exchange.url).path}"[:200]
            listed = request in self.unmatched or len(self.unmatched) < _MOST_UNMATCHED
            self.unmatched[request if listed else "others"] += 1

    def shown(self, exchange: Exchange) -> set[Item]:
        """The items that an exchange exercises, without counting them."""
        known = self.checklists.get(exchange.operation)
        match = self.router.match(exchange.method, exchange.url, exchange.operation if known else "")
        if not exchange.status or not (checklist := self.checklists[match[0].name] if match else known):
            return set()
        return checklist.shown(exchange, match[1] if match else {})

    def missing(self, operation: str) -> list[Item]:
        return [item for item in self.checklists[operation].items if item not in self.covered]

    def to_json(self) -> dict[str, Any]:
        """A count for each criterion, then `missing` for each operation with gaps, and the `unmatched` requests."""
        documented = {item for checklist in self.checklists.values() for item in checklist.items}
        totals, covered = (Counter(item.criterion for item in items) for items in (documented, self.covered))
        missing: dict[str, dict[str, list[str]]] = {}
        for name in self.checklists:
            for item in self.missing(name):
                missing.setdefault(name, {}).setdefault(item.criterion, []).append(item.label or item.owner)
        counts = {criterion: {"covered": covered[criterion], "total": totals[criterion]} for criterion in CRITERIA}
        return counts | {"missing": missing, "unmatched": dict(self.unmatched.most_common())}
