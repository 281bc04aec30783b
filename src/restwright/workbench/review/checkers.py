"""The four checkers of a script. Code answers from the script's text and traffic, and says so when it cannot tell."""

import ast
import warnings
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from restwright.coverage.routing import Router
from restwright.spec import Api
from restwright.workbench.review.reading import Use, uses_in
from restwright.workbench.store import Call, Script

Answer = tuple[bool | None, list[str]]
OUTAGES = (0, 502, 503, 504)  # no answer, or that of a gateway
_MOST_NOTES = 8


def assess(script: Script, api: Api) -> None:
    """Check the script again. A reviewer's answer stays."""
    if error := syntax_error(script.code):
        uses, unknown = [], (None, ["The script does not parse."])
        syntax = False, [f"Line {error.lineno or 1}: {error.msg}."]
        answers: dict[str, Answer] = {"syntax": syntax, "types": unknown, "operations": unknown, "statuses": unknown}
    else:
        uses = _read(script.code, api)
        answers = {
            "syntax": (True, ["It parses as Python."]),
            "types": _types(script, uses, api),
            "operations": _operations(script, uses),
            "statuses": _statuses(script, uses, api),
        }
    for checker, (ok, notes) in answers.items():
        if script.checks.get(checker, {}).get("by") != "reviewer":
            answer(script, checker, ok, notes, "code")
    calls = {(use.label, status, False) for use in uses if use.documented for status in (0, *use.asserted)}
    calls |= {(sent["operation"], sent["status"], True) for sent in script.traffic if sent["operation"]}
    kept = {(call.operation, call.status, call.received): call for call in script.calls}
    script.calls = [kept.get(key) or Call(operation=key[0], status=key[1], received=key[2]) for key in sorted(calls)]


def answer(script: Script, checker: str, ok: bool | None, notes: Iterable[str], by: str) -> None:
    shown = list(dict.fromkeys(notes))[:_MOST_NOTES]
    script.checks = script.checks | {checker: {"ok": ok, "by": by, "notes": shown}}
    setattr(script, f"{checker}_ok", ok)
    if not script.distance:
        script.original_syntax_ok, script.original_types_ok = script.syntax_ok, script.syntax_ok and script.types_ok


@lru_cache(maxsize=4)
def _router(api: Api) -> Router:
    return Router(api.operations.values(), "")


def syntax_error(code: str) -> SyntaxError | None:
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(code, "script", "exec", dont_inherit=True)  # the parser alone lets a stray `return` pass
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError):
        return SyntaxError("it is too deeply nested, or is not text")
    return None


def _read(code: str, api: Api) -> list[Use]:
    try:
        with warnings.catch_warnings(action="ignore"):
            return uses_in(ast.parse(code), _router(api))
    except (SyntaxError, RecursionError):
        return []


def _types(script: Script, uses: list[Use], api: Api) -> Answer:
    sources: list[Any] = [*(use.mismatches for use in uses), *(sent["mismatches"] for sent in script.traffic)]
    found = [text for mismatches in sources for text in mismatches]
    if not sources:
        return None, ["No request was found yet."]
    if not found:
        return True, [f"Every {'value sent' if script.traffic else 'literal value'} has its documented type."]
    if script.origin == "built-in":  # the probes send a wrong type only on purpose
        meant = [text for use in _read(script.original, api) for text in use.mismatches] if script.distance else found
        if not (new := [text for text in found if text not in meant]):
            return True, [f"On purpose: {text}" for text in found]
        found = new
    if script.scenario.category in ("negative", "edge"):
        return None, [*found, "The scenario may mean that."]
    return False, found


def _operations(script: Script, uses: list[Use]) -> Answer:
    named = script.scenario.operations
    used = {use.label for use in uses if use.documented} | {sent["operation"] for sent in script.traffic}
    rendered = script.origin == "built-in" and not script.distance  # which leaves out reads that nothing uses
    missing = [name for name in named if name not in used and not (rendered and name.startswith("GET "))]
    problems = [f"It does not call {name}." for name in missing]
    problems += [f"{use.label} is not in the document." for use in uses if not use.documented]
    if not uses and not script.outcome:
        return None, ["No request was found yet."]
    others = ", ".join(sorted(name for name in used if name and name not in named))
    return not problems, problems or ["It calls what the scenario needs.", *[f"Also: {others}."] * bool(others)]


def _statuses(script: Script, uses: list[Use], api: Api) -> Answer:
    judged = [_status(script, use, api) for use in uses if use.documented and use.expected]
    received = {(sent["operation"], sent["status"]) for sent in script.traffic if sent["operation"] in api.operations}
    unlisted = [
        f"The document does not list {status} for {name}."
        for name, status in sorted(received)
        if status not in OUTAGES and not api.operations[name].response(status)
    ]
    if not judged:
        return None, ["It asserts no status code.", *unlisted]
    for verdict in (False, None):
        if notes := [note for ok, note in judged if ok is verdict]:
            return verdict, [*notes, *unlisted]
    came = "Each came." if script.outcome else "It has not run yet."
    return True, [f"It expects {', '.join(sorted({use.expected for use in uses if use.expected}))}. {came}", *unlisted]


def _status(script: Script, use: Use, api: Api) -> tuple[bool | None, str]:
    """One assertion against its own request, or against the document if the script has not run."""
    expects = f"Line {use.lines.start} expects {use.expected} from {use.label}"
    if not script.outcome:
        is_recording = script.origin == "built-in" and not script.distance
        listed = not use.asserted or any(api.operations[use.label].response(status) for status in use.asserted)
        return listed or is_recording, f"{expects}, which the document does not list."
    own = [sent for sent in script.traffic if sent["operation"] == use.label and sent.get("line") in use.lines]
    if not own:
        return None, f"{expects}, and that request was not seen."
    status = own[-1]["status"]  # a request that is repeated, or a loop, ends with the answer that decided
    if use.allows(status):
        return True, ""
    if status in OUTAGES:
        return None, f"{expects}, and the service was not available."
    if script.outcome == "xfailed":
        return None, f"{expects}, and got {status}: that is the known bug."
    return False, f"{expects}, and got {status}."
