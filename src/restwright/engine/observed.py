"""What an exported test may insist on after one look: the state that a write leaves its record in."""

from collections.abc import Iterator

from restwright.readers.keys import record_place
from restwright.readers.prose.names import is_the_state
from restwright.runner import Outcome
from restwright.runner.pages import dig
from restwright.scenario import Check, at
from restwright.spec import Api


def observed_checks(api: Api, outcome: Outcome) -> Iterator[Check]:
    """Numbers and texts may be noise, which only a recording can tell. A member of an enum seldom is."""
    step = outcome.step
    operation = api.operations.get(step.operation)
    is_done = outcome.ok and outcome.status != 202
    if operation is None or not is_done or not outcome.own or step.effect.kind != "change":
        return
    place = record_place(outcome.body)
    record = dig(outcome.body, place)
    response = operation.response(outcome.status)
    for name, value in record.items() if isinstance(record, dict) else ():
        members = response.json.at((*place, name)).enum if response and response.json else None
        if isinstance(value, str) and is_the_state(name) and (members or value.isidentifier()):
            claim = f"{at(f'{step.name}.body', (*place, name))} == {value!r}"
            yield Check("changed-value", claim, f"`{name}` has another value.", "consistency", field=name)
