"""From a suspicion to a failed check.

The explorer compares values directly, which is quick. Only what looks wrong is put into the check language and
judged again there, so that the finding is a scenario which can be replayed and cut.
"""

from collections.abc import Iterable

from restwright.explorer.world import World
from restwright.scenario import Check, Ground, judge
from restwright.scenario.language import names
from restwright.spec import Operation

_MAX_ATTEMPTS = 3  # at one finding, which may not have been proven the first time
_MAX_QUESTIONS = 2  # of one check: more are more likely a habit of the service than as many faults


def accuse(
    world: World,
    name: str,
    expect: str,
    summary: str,
    *,
    blame: Operation,
    given: str = "",
    ground: Ground = "consistency",
    field: str = "",
    quote: str = "",
    cause: str = "",
    after: Iterable[str] = (),
) -> bool:
    """Put a check on the last step that it speaks of, if it fails. `after` names other steps that it needs."""
    if not world.experience.judges:
        return False
    check = Check(name, expect, summary, ground, given, blame.name, field, quote, cause)
    experience = world.experience
    asked = experience.notes.setdefault(("questions", name), set())
    if check.severity == "question" and (name, blame.name) in experience.reported:
        return True
    if check.severity == "question" and check.id not in asked and len(asked) >= _MAX_QUESTIONS:
        return False
    if experience.times("accused", check.id, ground) >= _MAX_ATTEMPTS:
        return True
    needed = {*names(expect), *names(given or "true"), *after}
    outcome = next((outcome for outcome in reversed(world.outcomes) if outcome.name in needed), None)
    if outcome is None:
        return False
    verdict = judge(check, outcome.scope)
    if verdict.result != "failed":
        return False
    outcome.verdicts.append(verdict)
    outcome.step.after = [step for step in dict.fromkeys([*outcome.step.after, *after]) if step != outcome.name]
    experience.count("accused", check.id, ground)
    if check.severity == "question":
        asked.add(check.id)
    return True


def all_done(world: World) -> str:
    """A control that names every write of the episode, so that cutting the scenario keeps them all."""
    return " and ".join(f"{move.name}.ok" for move in world.moves if move.outcome.ok)
