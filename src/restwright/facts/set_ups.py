"""Steps that somebody wrote, which make an operation succeed."""

from typing import Any

from restwright.facts.model import Kind


def _sentence(operation: str, steps: list[dict[str, Any]]) -> str:
    earlier = ", then ".join(str(step.get("operation")) for step in steps[:-1])
    return f"{operation} succeeds after {earlier}" if earlier else f"{operation} succeeds with given values"


# The subject is an operation. The value is the steps of a scenario in the rules file, of which it is the last.
SET_UP = Kind("set-up", _sentence, list[dict[str, Any]])
