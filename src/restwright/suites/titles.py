"""A test's title says no more than its steps test.

A scenario is titled before it runs, after what it means to try. What the service then did may be something else.
"""

import re
from dataclasses import replace

from restwright.scenario import Finding, Scenario, Step
from restwright.suites.schemas import TITLE

_PROMISES_A_REFUSAL = re.compile(r"\b(refus\w+|rejec\w+|demands credentials|does not find|requires)\b", re.I)
# These checks see every exchange, so they say nothing of what their scenario is about.
_OF_ANY_EXCHANGE = {
    "crash": "{} does not crash",
    "no-answer": "{} answers in time",
    "response-schema": TITLE,
    "media-type": "{} answers with the documented media type",
    "derived-value": "{} answers with values that agree",
}


def of_passed(scenario: Scenario) -> Scenario:
    steps = scenario.steps
    if _is_earned(scenario) or not all(step.status for step in steps):
        return scenario
    named = [step for step in steps if step.is_named_in(scenario.title)]
    step = (named or steps)[-1]
    return replace(scenario, title=f"{step.operation} answers {step.status}")


def _is_earned(scenario: Scenario) -> bool:
    if _PROMISES_A_REFUSAL.search(scenario.title):
        return not _promises_a_refusal_in_vain(scenario)
    checks = {check.name for step in scenario.steps for check in step.checks}
    has_only_general_checks = bool(checks) and checks <= _OF_ANY_EXCHANGE.keys()
    return not has_only_general_checks or any(step.is_named_in(scenario.title) for step in scenario.steps)


def of_finding(finding: Finding) -> Scenario:
    scenario = finding.scenario
    title = _OF_ANY_EXCHANGE.get(finding.check, "").format(finding.operation)
    if not title and (not scenario.title or _promises_a_refusal_in_vain(scenario)):
        title = f"{finding.operation} passes the check {finding.check}"
    return replace(scenario, title=title) if title else scenario


def _promises_a_refusal_in_vain(scenario: Scenario) -> bool:
    is_promised = bool(scenario.steps and _PROMISES_A_REFUSAL.search(scenario.title))
    return is_promised and not any(map(_tests_a_refusal, scenario.steps))


def _tests_a_refusal(step: Step) -> bool:
    expected = " ".join(check.expect for check in step.checks)
    return (
        (step.status or 0) >= 400
        or bool(step.success)
        or bool(re.search(r"\.refused\b|\.status\b.* 4\d\d|not \w+\.ok\b", expected))
    )
