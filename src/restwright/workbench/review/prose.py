"""A recorded scenario as sentences, and the kind of test that it is."""

import json
import re
from typing import Any

from restwright.scenario import Scenario, Step, is_ref
from restwright.spec import Api

_EDGE = re.compile(r"\b(edge|odd|empty|boundar)", re.I)
_ROLES = {"second": "As the second user", "anonymous": "Without credentials", "invalid": "With wrong credentials"}
_FIELDS_SHOWN, _VALUE_WIDTH = 6, 40


def describe(scenario: Scenario, api: Api) -> str:
    """One numbered line for each step."""
    return "\n".join(f"{number}. {_sentence(step, api)}" for number, step in enumerate(scenario.steps, 1))


def classify(scenario: Scenario) -> tuple[str | None, str]:
    """The operation under test, or None for a system scenario, and the category.

    Creations that only set the scene and reads that only verify do not make a scenario a system one.
    """
    steps = scenario.steps
    named = [s.operation for s in steps if re.search(rf"{re.escape(s.operation)}(?![\w/{{])", scenario.title)]
    blamed = [check.operation for step in steps for check in step.checks]
    acting = [s.operation for s in steps if s.effect.kind == "change" or (s.effect.kind == "create" and _refused(s))]
    if len(set(named)) > 1 or (not named and len(set(acting)) > 1):
        return None, "misordered" if any(_refused(s) and s.effect.kind != "read" for s in steps) else "valid"
    writes = [*acting, *(s.operation for s in steps if s.effect.kind == "create" and s.operation in blamed)]
    subject = named[0] if named else max(writes or [s.operation for s in reversed(steps)], key=blamed.count)
    if _EDGE.search(scenario.title):
        return subject, "edge"
    negative = any(s.operation == subject and (_refused(s) or s.user in ("anonymous", "invalid")) for s in steps)
    return subject, "negative" if negative else "positive"


def _refused(step: Step) -> bool:
    return 400 <= (step.status or 0) < 500


def _sentence(step: Step, api: Api) -> str:
    operation = api.operations.get(step.operation)
    action = (operation.summary.strip().rstrip(".").partition("\n")[0][:80] if operation else "") or "Call"
    if step.user in _ROLES:
        action = f"{_ROLES[step.user]}, {action[0].lower()}{action[1:]}"
    inputs = [f"{name} {_value(value)}" for name, value in step.query.items()]
    if isinstance(step.body, dict) and not is_ref(step.body):
        inputs += [f"{name} {_value(value)}" for name, value in step.body.items()]
    elif step.body is not None:
        inputs.append(f"the body {_value(step.body)}")
    if len(inputs) > _FIELDS_SHOWN:
        inputs[_FIELDS_SHOWN:] = [f"{len(inputs) - _FIELDS_SHOWN} more"]
    given = f" with {', '.join(inputs)}" if inputs else ""
    return f"{action} ({step.operation}){given}. {_expectation(step)}".rstrip()


def _expectation(step: Step) -> str:
    """The recorded status is what the service did, so it is left out where a check demands otherwise."""
    demanded = [check.expect for check in step.checks]
    if f"{step.name}.refused" in demanded:
        status = f"It is refused{f' with {step.status}' * _refused(step)}."
    elif not step.status or step.status >= 500 or (f"{step.name}.ok" in demanded and _refused(step)):
        status = "It succeeds." if f"{step.name}.ok" in demanded else "It does not crash."
    else:
        status = f"It {'is refused with' if _refused(step) else 'answers'} {step.status}."
    about: dict[str, list[str]] = {}
    for check in step.checks:
        if check.expect not in (f"{step.name}.refused", f"{step.name}.ok") and check.name != "crash":
            about.setdefault(check.name.replace("-", " "), []).append(check.field)
    faults = [
        f"{name} ({', '.join(dict.fromkeys(filter(None, fields)))})" if any(fields) else name
        for name, fields in about.items()
    ]
    return f"{status} Check for: {'; '.join(faults)}." if faults else status


def _value(value: Any) -> str:
    if is_ref(value):
        if pattern := re.fullmatch(r"unique\((['\"])(.*)\1\)", value["$"], re.S):
            text = pattern[2]
            plain = re.fullmatch(r"[\w ?@.-]{1,30}", text, re.A)
            return "(new)" if plain else f"({len(text)} characters)" if len(text) > _VALUE_WIDTH else _value(text)
        source = re.fullmatch(r"(\w+)\.(?:request\.)?(?:body|path|headers)\b.*?(\w+)\W*", value["$"])
        return f"(the {source[1].replace('_', ' ')}'s {source[2]})" if source else f"({value['$'][:_VALUE_WIDTH]})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{key} {_value(child)}" for key, child in list(value.items())[:_FIELDS_SHOWN]) + "}"
    if isinstance(value, list):
        return f"[{', '.join(map(_value, value[:3]))}]"
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= _VALUE_WIDTH else f"{text[:_VALUE_WIDTH]}…"
