"""A refusal that a probe earned, as a scenario of its own."""

from dataclasses import replace

from restwright.runner import Outcome, Tape
from restwright.scenario import Check, Scenario

_STRANGERS = {
    "anonymous": "refuses a request without credentials",
    "invalid": "refuses wrong credentials",
    "second": "refuses another user",
}


def scenario_of(refusal: Outcome, earlier: list[Outcome], tape: Tape) -> Scenario:
    """`earlier` are the steps of its episode. Their writes to the same records may be why it was refused."""
    records = {outcome.name for outcome in tape.with_needs([refusal.name])} - {refusal.name}
    writes = [outcome for outcome in earlier if outcome.ok and outcome.step.effect.kind != "read"]
    causes = [write for write in writes if write.step.needs() & records]
    check = Check("amplified", f"{refusal.name}.status == {refusal.status}", ground="schema")
    steps = [*(replace(cause.step, checks=[]) for cause in causes), replace(refusal.step, checks=[check])]
    changes = [cause for cause in causes if not cause.step.creates or cause.name not in records]
    return tape.scenario(f"{refusal.step.operation} {_behaviour(refusal, changes)}", steps).tidied()


def _behaviour(refusal: Outcome, changes: list[Outcome]) -> str:
    """The probe's own title is about its whole episode, so this one is made from the steps that are kept."""
    step = refusal.step
    if step.user in _STRANGERS:
        return _STRANGERS[step.user]
    fields = [check.field for check in step.checks if check.field]
    if fields and not changes:
        return f"answers {refusal.status} because of its {fields[0]}"
    if not changes:
        return f"answers {refusal.status}"
    last = changes[-1].step
    if (last.operation, last.path, last.body) == (step.operation, step.path, step.body):
        return "refuses to be repeated"
    return f"answers {refusal.status} after {last.operation}"
