"""Running saved findings again, and finishing the clean-up of a run that was killed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from restwright.config import Config
from restwright.runner import Budget, Outcome, Runner, Stop, Target
from restwright.runner.ledger import read_journal
from restwright.scenario import Evidence, Finding, Report


@dataclass
class Replayed:
    finding: Finding
    result: Literal["still fails", "fixed", "could not set up"]
    detail: str = ""
    evidence: list[Evidence] = field(default_factory=list)


async def replay(
    report: Report, findings: Sequence[Finding], config: Config, budget: Budget | None = None
) -> list[Replayed]:
    target, results = Target.saved(report.url, config), []
    async with Runner(target, config, budget or Budget(config.max_requests)) as runner:
        for finding in findings:
            try:
                results.append(_judge(finding, await runner.replay(finding.scenario, "prove")))
            except Stop as stop:
                results.append(Replayed(finding, "could not set up", stop.detail or f"stopped: {stop.reason}"))
    return results


def _judge(finding: Finding, outcomes: list[Outcome]) -> Replayed:
    evidence = [outcome.evidence() for outcome in outcomes]
    last = outcomes[-1] if outcomes else None
    if last is None or last.blocked or len(outcomes) < len(finding.scenario.steps):
        cause = last and (last.blocked or f"it answered {last.status}")
        return Replayed(
            finding, "could not set up", f"{last.step.operation}: {cause}" if last else "no steps", evidence
        )
    if last.failures:
        return Replayed(
            finding, "still fails", f"expected {last.failures[0].expected}, got {last.failures[0].actual}", evidence
        )
    # A check such as "it does not crash" also passes when the request no longer gets past the login.
    for outcome, recorded in zip(outcomes, finding.scenario.steps, strict=True):
        if outcome.status == 401 != recorded.status and recorded.user in ("first", "second"):
            return Replayed(finding, "could not set up", f"{recorded.operation} answered 401", evidence)
    undecided = [verdict.actual for verdict in last.verdicts if verdict.result == "inconclusive"]
    if undecided or not last.verdicts:
        return Replayed(finding, "could not set up", next(iter(undecided), "it has no check"), evidence)
    return Replayed(finding, "fixed", evidence=evidence)


async def clean(journal: Path, config: Config) -> tuple[int, list[str]]:
    """Remove what a journal lists. Returns how many records went, and those that are left."""
    url, entries = read_journal(journal)
    async with Runner(Target.saved(url, config), config, Budget(config.max_requests), None) as runner:
        if runner.target.url != url:  # the same ids mean other records on another service
            return 0, [f"{url}{entry.path}" for entry in entries]
        runner.ledger.resume(journal, entries)
        await runner.sweep()
        await runner.sweep()
    return len(entries) - len(runner.ledger.open), [f"{url}{path}" for path in runner.ledger.open]
