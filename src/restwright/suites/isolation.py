"""Which tests cannot run while others do."""

from restwright.scenario import Scenario
from restwright.scenario.language import expressions_in, names

SEED_DATA = "seed-data"  # the name of a check that rests on records which the test did not create


def must_run_alone(scenario: Scenario) -> bool:
    """It looks at or changes what all tests share, or it names a deleted record, whose id may go to another test."""
    own: set[str] = set()
    deleted: set[str] = set()
    for step in scenario.steps:
        is_about_own = bool(_records_in(step.path) & own)
        is_refused = (step.status or 0) >= 400
        if step.creates and step.method != "GET":
            own.add(step.name)
        elif not is_about_own and not is_refused:
            return True
        if step.needs() & deleted or any(check.name == SEED_DATA for check in step.checks):
            return True
        if step.method == "DELETE" and (step.status or 200) < 300 and step.path:
            deleted |= _records_in(list(step.path.values())[-1])
    return False


def _records_in(value: object) -> set[str]:
    return {name for expression in expressions_in(value) for name in names(expression)}
