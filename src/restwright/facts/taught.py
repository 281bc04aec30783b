"""What a person or a model wrote down: steps that make an operation succeed, and rules of the domain."""

from typing import Any

from restwright.facts.model import Kind


def _set_up(operation: str, steps: list[dict[str, Any]]) -> str:
    earlier = ", then ".join(str(step.get("operation")) for step in steps[:-1])
    return f"{operation} succeeds after {earlier}" if earlier else f"{operation} succeeds with given values"


def _invariant(operation: str, rule: dict[str, str]) -> str:
    return f"At {operation}: {rule.get('name')}"


# The subject is an operation. The value is the steps of a scenario in the rules file, of which it is the last.
SET_UP = Kind("set-up", _set_up, list[dict[str, Any]])
# The subject is an operation. The value has the `name`, `expect` and `given` of an invariant in the rules file.
INVARIANT = Kind("invariant", _invariant, dict[str, str])
