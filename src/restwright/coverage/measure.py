"""Coverage that grows exchange by exchange and keeps none of them."""

from collections import Counter
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from restwright.coverage.criteria import CRITERIA, Checklist, Item
from restwright.coverage.routing import Router
from restwright.errors import RestwrightError
from restwright.scenario import Exchange, OperationResult, Report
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
        known = self.checklists.get(exchange.operation)
        if known and self.covered.issuperset(known.inputs):  # the request need not be taken apart
            self.covered |= known.shown_by_answer(exchange)
        elif items := self.shown(exchange):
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

    def add_report(self, report: Report, source: str, document: Mapping[str, Operation]) -> None:
        """Count what a run covered. A report lists only what is missing, so it must be of the same `document`.

        The run may have had other operations than those that are counted here.
        """
        results = [result for result in report.operations if result.operation in document]
        part = Coverage(document[result.operation] for result in results)
        try:
            for result in results:
                part.covered |= part._covered_by(result, report.coverage["missing"].get(result.operation, {}))
            unmatched = Counter({str(request): int(n) for request, n in report.coverage["unmatched"].items()})
        except (KeyError, TypeError, AttributeError, ValueError):
            raise RestwrightError(f"The report {source} holds no coverage.", "`restwright run` writes one.") from None
        # A report of an earlier version lacks the later criteria.
        differs = any(report.coverage.get(name, counts) != counts for name, counts in part.counts().items())
        if not results or differs:
            raise RestwrightError(
                f"The report {source} was made from another document.", "Give that document, or run again."
            )
        self.covered |= part.covered & self._documented()
        self.unmatched += unmatched
        self.requests += report.requests

    def _covered_by(self, result: OperationResult, missing: dict[str, list[str]]) -> set[Item]:
        items = self.checklists[result.operation].items
        covered = {item for item in items if (item.label or item.owner) not in missing.get(item.criterion, ())}
        return covered if result.succeeded else covered - {Item("answered_2xx", result.operation)}

    def _documented(self) -> set[Item]:
        return {item for checklist in self.checklists.values() for item in checklist.items}

    def counts(self) -> dict[str, dict[str, int]]:
        documented = self._documented()
        totals, covered = (Counter(item.criterion for item in items) for items in (documented, self.covered))
        return {criterion: {"covered": covered[criterion], "total": totals[criterion]} for criterion in CRITERIA}

    def gaps(self) -> dict[str, Any]:
        """The labels that are `missing`, by operation and criterion, and the requests that are `unmatched`."""
        missing: dict[str, dict[str, list[str]]] = {}
        for name in self.checklists:
            for item in self.missing(name):
                missing.setdefault(name, {}).setdefault(item.criterion, []).append(item.label or item.owner)
        return {"missing": missing, "unmatched": dict(self.unmatched.most_common())}

    def to_json(self) -> dict[str, Any]:
        return self.counts() | self.gaps()
