"""Which of a step's failed checks stand once the validator has spoken, and which it adds."""

from dataclasses import replace

from restwright.agents.briefing import one_line
from restwright.agents.claims import EXPECTATION, Expectation, verdict_on
from restwright.agents.losses import Losses
from restwright.agents.story import Story
from restwright.agents.validator import Judgement, failed_claims
from restwright.runner import Outcome
from restwright.scenario import Verdict


def settle(story: Story, name: str, judgements: list[Judgement], losses: Losses) -> None:
    """`judgements` are those about this step. Without one, its failed checks stand, unless they came too late."""
    outcome = story.steps[name]
    complaints = [judgement for judgement in judgements if judgement.verdict == "service_wrong"]
    if complaints:
        _uphold(story, name, complaints)
    elif judgements:
        _withdraw(outcome, judgements[0].reason, losses)
    elif _follows_a_surprise(story, name) and name not in story.surprises:
        _withdraw(outcome, "an earlier step had not gone as planned", losses)


def _uphold(story: Story, name: str, complaints: list[Judgement]) -> None:
    """The validator has seen the answer, so its account of a fault replaces the executor's."""
    failed = _take_failed_claims(story.steps[name])
    for complaint in complaints:
        verdicts = failed
        if complaint.expect:
            verdicts = [verdict_on(story, Expectation(name, complaint.expect, complaint.reason, complaint.quote))]
        story.steps[name].verdicts += [_as_told(verdict, complaint, story) for verdict in verdicts[:1]]


def _as_told(verdict: Verdict, complaint: Judgement, story: Story) -> Verdict:
    check = verdict.check
    if complaint.reason.strip():
        check = replace(check, summary=f"{one_line(complaint.reason, 400).rstrip('.')}.")
    if culprit := story.steps.get(f"step{complaint.culprit}"):
        check = replace(check, operation=culprit.step.operation)
    return replace(verdict, check=check)


def _withdraw(outcome: Outcome, reason: str, losses: Losses) -> None:
    for check in failed_claims(outcome):
        losses.add("withdrawn", check.summary, one_line(reason, 300), check.operation)
    _take_failed_claims(outcome)


def _take_failed_claims(outcome: Outcome) -> list[Verdict]:
    failed = [verdict for verdict in outcome.failures if verdict.check.name == EXPECTATION]
    outcome.verdicts = [verdict for verdict in outcome.verdicts if verdict not in failed]
    return failed


def _follows_a_surprise(story: Story, name: str) -> bool:
    """After a write that went otherwise than planned, the executor's checks expect a state that never came about."""
    names = list(story.steps)
    surprises = story.surprises.intersection(names[: names.index(name)])
    return any(story.steps[surprise].step.effect.kind != "read" for surprise in surprises)
