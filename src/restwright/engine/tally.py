"""What a run has done so far, and the report that says so."""

import time
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime

from restwright.coverage import Coverage
from restwright.engine.gate import apply_gate
from restwright.engine.knowledge import document_gaps, fact_entries, unreached
from restwright.engine.session import Session
from restwright.runner import Stop, Target
from restwright.scenario import Exchange, OperationResult, Report
from restwright.spec import Operation


class Tally:
    def __init__(self, operations: Sequence[Operation], target: Target) -> None:
        self._operations = operations
        self._target = target
        self._coverage = Coverage(operations, target.base_path)
        self._succeeded: set[str] = set()
        self.start()

    def start(self) -> None:
        self._started = datetime.now(UTC)
        self._began = time.monotonic()
        self._ended: float | None = None

    def finish(self) -> None:
        self._ended = time.monotonic()

    def add(self, exchange: Exchange) -> None:
        if exchange.ok:
            self._succeeded.add(exchange.operation)
        self._coverage.add(exchange)

    def report(self, session: Session, stop: Stop | None, silent_rules: list[str]) -> Report:
        runner = session.runner
        results = [self._result(operation, session) for operation in self._operations]
        unfinished = [*_cut_short(stop), *session.faults, *silent_rules]
        left_out = [*self._left_out(session, results), *dict.fromkeys([*session.not_checked, *session.findings.notes])]
        stop_reason = stop.reason if stop else "done"
        if session.faults and stop_reason in ("done", "max_requests", "max_time"):
            stop_reason = "internal_error"
        report = Report(
            seed=session.config.seed,
            requests=runner.budget.used,
            stop_reason="interrupted" if runner.budget.interrupted else stop_reason,
            not_checked=[*unfinished, *left_out],
            unfinished=unfinished,
            operations=results,
            findings=session.findings.ranked(),
            title=session.api.title,
            document=runner.users.secrets.redact(session.api.source),
            url=self._target.url,
            writes=self._target.writes,
            users=runner.users.names,
            started=self._started.isoformat(timespec="seconds"),
            seconds=round((self._ended or time.monotonic()) - self._began, 2),
            created=runner.ledger.created,
            removed=runner.ledger.removed,
            left=runner.ledger.left,
            disturbed=list(session.census.disturbed),
            gaps=document_gaps(session),
            facts=fact_entries(session),
            warnings=list(session.warnings),
            fail_on=session.config.fail_on,
            coverage=self._coverage.to_json(),
            model=session.model_usage,
            passed=session.passed.so_far(),
        )
        apply_gate(report, session.config)
        return report

    def _result(self, operation: Operation, session: Session) -> OperationResult:
        if operation.name in self._succeeded or operation.name in session.runner.redirecting:
            return OperationResult(operation.name, True)
        return unreached(session, operation)

    def _left_out(self, session: Session, results: list[OperationResult]) -> Iterator[str]:
        yield from session.runner.transport.gaps()
        yield from session.census.gaps()
        users = len(session.runner.users.names)
        if users < 2:
            yield f"access between users ({'one user' if users else 'no user'} configured)"
        writes = sum(not session.graph.is_read(operation) for operation in session.graph.operations.values())
        held_back = sum("--writes any" in (result.reason or "") for result in results)
        if self._target.writes == "none" and writes:
            yield f"{writes} operations that write, and every check that needs a record of its own (--writes none)"
        elif held_back:
            yield f"{held_back} of the operations, which change what the run did not create (--writes own)"


def _cut_short(stop: Stop | None) -> Iterator[str]:
    if stop and stop.detail:
        yield f"whatever was still to come ({stop.detail.rstrip('.')})"
    if stop and stop.reason in ("max_requests", "max_time"):
        yield f"the remaining probes (raise --{stop.reason.replace('_', '-')})"
