"""A recorded scenario as sentences."""

import ast
import json
import re
from collections.abc import Iterator
from typing import Any

from restwright.scenario import Scenario, Step, is_ref, parse
from restwright.scenario.language import names
from restwright.spec import Api
from restwright.workbench.review.classifying import is_refused
from restwright.workbench.review.inputs import example_of, template_of

ROLES = {"second": "As the second user", "anonymous": "Without credentials", "invalid": "With wrong credentials"}
_FIELDS_SHOWN, _FAULTS_SHOWN, _VALUE_WIDTH = 6, 3, 40


def describe(scenario: Scenario, api: Api) -> str:
    """One numbered line for each step."""
    numbers = {step.name: number for number, step in enumerate(scenario.steps, 1)}
    kinds = {numbers[step.name]: step.creates.kind for step in scenario.steps if step.creates}
    # With one record of a kind, it is plain which one a path names.
    ambiguous = {number for number, kind in kinds.items() if list(kinds.values()).count(kind) > 1}
    lines = (f"{numbers[step.name]}. {_sentence(step, api, numbers, ambiguous)}" for step in scenario.steps)
    return "\n".join(" ".join(line.splitlines()) for line in lines)


def _sentence(step: Step, api: Api, numbers: dict[str, int], ambiguous: set[int]) -> str:
    operation = api.operations.get(step.operation)
    action = (operation.summary.strip().partition("\n")[0][:80].rstrip(". ") if operation else "") or "Send a request"
    if step.user != "first":
        action = f"{ROLES.get(step.user, f'As {step.user}')}, {action[0].lower()}{action[1:]}"
    fields = step.body if isinstance(step.body, dict) and not is_ref(step.body) else None
    pairs = [*step.query.items(), *(fields or {}).items()]
    pairs += [("body", step.body)] * (fields is None and step.body is not None)
    inputs = [_input(name, value, numbers) for name, value in pairs[:_FIELDS_SHOWN]]
    inputs += [f"{len(pairs) - _FIELDS_SHOWN} more"] * (len(pairs) > _FIELDS_SHOWN)
    given = f" with {_listed(inputs, 'and')}" if inputs else ""
    source = next((_source(value, numbers) for value in reversed(step.path.values())), 0)
    about = f", using step {source}," if source in ambiguous else ""
    return " ".join([f"{action} ({step.operation}){about}{given}".rstrip(",") + ".", *_expectations(step)])


def _expectations(step: Step) -> Iterator[str]:
    """The recorded status is what the service did, so it is left out where a check demands otherwise."""
    demanded = [check.expect for check in step.checks]
    on_status = re.compile(rf"(not )?{step.name}\.(ok|refused)( or {step.name}\.status[^.]*)?")
    if f"{step.name}.refused" in demanded or (f"not {step.name}.ok" in demanded):
        yield f"It is refused{f' with {step.status}' * is_refused(step)}."
    elif f"{step.name}.ok" in demanded and not 200 <= (step.status or 0) < 300:
        yield "It succeeds."
    elif not step.status or step.status >= 500:
        yield "It does not crash."
    else:
        yield f"It {'is refused with' if is_refused(step) else 'answers'} {step.status}."
    faults: dict[str, list[str]] = {}  # a summary with a gap for the field, and the fields that it is said of
    for check in step.checks:
        if check.name != "crash" and not on_status.fullmatch(check.expect):
            summary = check.summary or f"This does not hold: {check.expect}."
            gapped = re.sub(rf"(?<=\s){re.escape(check.field)}\b", "\0", summary, count=1) if check.field else summary
            faults.setdefault(gapped, []).append(check.field)
    texts = [summary.replace("\0", _listed(list(dict.fromkeys(fields)), "or")) for summary, fields in faults.items()]
    clauses = [re.sub(r"^[A-Z](?![A-Z])", lambda first: first[0].lower(), text).rstrip(".") for text in texts]
    if len(clauses) > _FAULTS_SHOWN:
        clauses[_FAULTS_SHOWN - 1 :] = [f"one of {len(clauses) - _FAULTS_SHOWN + 1} other checks does not hold"]
    if clauses:
        yield f"It fails if {', or if '.join(clauses)}."


def _listed(items: list[str], word: str) -> str:
    return f"{', '.join(items[:-1])} {word} {items[-1]}" if len(items) > 1 else items[0]


def _source(value: Any, numbers: dict[str, int]) -> int:
    """The number of the step that a value comes from, or 0."""
    return max((numbers.get(name, 0) for name in names(value["$"])), default=0) if is_ref(value) else 0


def _input(name: str, value: Any, numbers: dict[str, int]) -> str:
    if source := _source(value, numbers):
        return f"{name} from step {source}"
    if (template := template_of(value)) is not None:
        return _new_value(name, example_of(template))
    if is_ref(value):
        match parse(value["$"]):
            case ast.Call(func=ast.Name(id="today"), args=[ast.Constant(value=int(days))]):
                return f"{name} in {days} days"
        return f"a computed {name}"
    if isinstance(value, dict) and value:
        return f"{name} ({', '.join(_input(key, value[key], numbers) for key in list(value)[:_FIELDS_SHOWN])})"
    if isinstance(value, list) and any(isinstance(item, dict | list) for item in value):
        return f"{name} ({', '.join(_input('item', item, numbers) for item in value[:2])})"
    text = json.dumps(value, ensure_ascii=False)
    return f"{name} {text if len(text) <= _VALUE_WIDTH else f'{text[:_VALUE_WIDTH]}…'}"


def _new_value(name: str, example: str) -> str:
    if len(example) > _VALUE_WIDTH:
        return f"{name} of {len(example)} characters"
    if re.fullmatch(r"[\w @.:/-]*", example, re.A):
        return f"a new {name}"
    return f"{name} like {json.dumps(example, ensure_ascii=False)}"
