"""Running saved findings again."""

import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from restwright.config import Config
from restwright.runner import Budget, Outcome, Runner, Stop, Tape, Target
from restwright.runner.journal import JOURNALS
from restwright.scenario import Evidence, Finding, Report, Scenario, Step

_OF_VALIDATION = (400, 406, 409, 412, 413, 415, 422, 428)  # what a gateway does not say of its own accord
_UNSERVED = (0, 429, 502, 503, 504)


@dataclass
class Replayed:
    finding: Finding
    result: Literal["still fails", "fixed", "could not set up"]
    detail: str = ""
    evidence: list[Evidence] = field(default_factory=list)


async def replay(
    report: Report,
    findings: Sequence[Finding],
    config: Config,
    budget: Budget | None = None,
    journals: Path | None = JOURNALS,
) -> list[Replayed]:
    target, results = Target.saved(report.url, config), []
    async with Runner(target, config, budget or Budget(config.max_requests), journals) as runner:
        runner.ledger.controls = _fixed_reads(report)
        for finding in findings:
            try:
                results.append(await _replay(finding, report, runner))
            except Stop as stop:
                results.append(Replayed(finding, "could not set up", stop.detail or f"stopped: {stop.reason}"))
    return results


def _fixed_reads(report: Report) -> list[str]:
    reached = (result.operation for result in report.operations if result.succeeded)
    return [name.removeprefix("GET ") for name in reached if name.startswith("GET ") and "{" not in name][:3]


async def _replay(finding: Finding, report: Report, runner: Runner) -> Replayed:
    outcomes = await runner.replay(finding.scenario, "prove")
    evidence = [outcome.evidence() for outcome in outcomes]
    obstacle = _obstacle(finding.scenario, outcomes)
    if not obstacle and outcomes[-1].failures:
        failure = outcomes[-1].failures[0]
        return Replayed(finding, "still fails", f"expected {failure.expected}, got {failure.actual}", evidence)
    # A check such as "it does not crash" also passes when the request no longer gets to the code that crashed.
    obstacle = obstacle or _undecided(outcomes[-1]) or await _unreached(finding.scenario, outcomes, report, runner)
    return Replayed(finding, "could not set up" if obstacle else "fixed", obstacle, evidence)


def _obstacle(scenario: Scenario, outcomes: list[Outcome]) -> str:
    if not outcomes:
        return "no steps"
    last = outcomes[-1]
    if last.blocked or len(outcomes) < len(scenario.steps):
        return f"{last.step.operation}: {last.blocked or f'it answered {last.status}'}"
    return ""


def _undecided(last: Outcome) -> str:
    if not last.verdicts:
        return "it has no check"
    return next((verdict.actual for verdict in last.verdicts if verdict.result == "inconclusive"), "")


async def _unreached(scenario: Scenario, outcomes: list[Outcome], report: Report, runner: Runner) -> str:
    """Why the answers that changed cannot be taken for those of the service's own handlers, if they cannot."""
    for outcome, recorded in zip(outcomes, scenario.steps, strict=True):
        if outcome.status == recorded.status and outcome is not outcomes[-1]:
            continue
        said = f"{recorded.operation} answered {outcome.status or 'nothing'}"
        is_logged_out = outcome.status == 401 and recorded.user not in ("anonymous", "invalid")
        if outcome.status != recorded.status and (outcome.status in _UNSERVED or is_logged_out):
            return said
        if outcome.ok and await _is_catch_all(outcome, runner):
            return f"{said}, and so does a path that does not exist"
        is_plain = outcome.ok or outcome.status in _OF_VALIDATION
        if not is_plain and not await _passes_control(outcome, outcomes, report, runner):
            return f"{said}, and no control request shows that it was reached"
    return ""


async def _is_catch_all(outcome: Outcome, runner: Runner) -> bool:
    other = await _ask_for_nothing(outcome, runner)
    return _looks_alike(outcome, other)


async def _ask_for_nothing(outcome: Outcome, runner: Runner) -> Outcome:
    step = Step("control", f"GET /restwright-{secrets.token_hex(4)}", outcome.step.user)
    return await runner.send(step, Tape(), "prove")


def _looks_alike(one: Outcome, other: Outcome) -> bool:
    return one.status == other.status and one.body == other.body


async def _passes_control(outcome: Outcome, outcomes: list[Outcome], report: Report, runner: Runner) -> bool:
    """Whether the operation still serves a request that it served in the run."""
    operation = outcome.step.operation
    control = _control(report, operation)
    if control:
        answers = await runner.replay(control, "prove")
        return len(answers) == len(control.steps) and answers[-1].ok and not await _is_catch_all(answers[-1], runner)
    # It never worked. Then the service must be there, and answer otherwise than for a path that it does not have.
    is_there = any(other.ok for other in outcomes) or await runner.transport.is_itself("prove", runner.ledger.controls)
    if is_there is False or (is_there is None and outcome.status not in (404, 410)):
        return False
    return not _looks_alike(outcome, await _ask_for_nothing(outcome, runner))


def _control(report: Report, operation: str) -> Scenario | None:
    """The shortest recorded scenario that ends with a success of the operation."""
    options = []
    for scenario in report.passed:
        bare = replace(scenario, steps=[replace(step, checks=[]) for step in scenario.steps])
        for step in bare.steps:
            if step.operation == operation and 200 <= (step.status or 0) < 300:
                options.append(bare.needed_for({step.name}))
    return min(options, key=lambda scenario: len(scenario.steps), default=None)
