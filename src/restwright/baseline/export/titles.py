"""A title for a recorded sequence, made only of what its steps show."""

from restwright.baseline import places
from restwright.baseline.export.lists import paging_inputs
from restwright.baseline.model import Recorded, Sequence
from restwright.readers.prose.names import is_the_state

_USERS = {
    "first": "",
    "second": "to another user",
    "anonymous": "without credentials",
    "invalid": "to wrong credentials",
}
_MOST_INPUTS = 2


def title_of(sequence: Sequence, is_new: set[str], taken: set[str]) -> str:
    """After its most telling step. `is_new` names the steps that no earlier sequence has."""
    answered = [one for one in sequence if not isinstance(one.status, int) or one.status < 500]
    if not answered:
        return f"{sequence[-1].step.operation} is answered"
    ranked = sorted(answered, key=lambda one: (one.step.name in is_new, _interest(one, sequence)))[::-1]
    titles = [_title(subject, sequence[: sequence.index(subject)]) for subject in ranked]
    telling = [title for title, one in zip(titles, ranked, strict=True) if _interest(one, sequence)]
    return next((title for title in telling if title not in taken), titles[0])


def _title(subject: Recorded, earlier: Sequence) -> str:
    parts = [subject.step.operation, _inputs(subject), _result(subject), _occasion(subject, earlier)]
    return " ".join(filter(None, parts))


def _interest(recorded: Recorded, sequence: Sequence) -> int:
    """A plain read usually only shows what a write did, and a creation that others use only sets the scene."""
    step = recorded.step
    if step.method == "GET":
        return 2 if step.query.keys() - paging_inputs(step).keys() or step.user != "first" else 0
    if step.creates and any(step.name in other.step.needs() for other in sequence if other.step.method != "GET"):
        return 0
    if _new_state(recorded):
        return 4
    return 1 if step.creates else 3


def _inputs(recorded: Recorded) -> str:
    step = recorded.step
    names = [name for name in step.query if name not in paging_inputs(step)]
    if step.method == "PATCH" and isinstance(step.body, dict) and len(step.body) <= _MOST_INPUTS:
        names += step.body
    elif isinstance(step.body, dict) and recorded.succeeded:
        names += list(step.body)[-1:]
    names = [name for name in names if name[:1].isascii() and name[:1].isalpha()]
    return f"with {' and '.join(names[:_MOST_INPUTS])}" if names else ""


def _result(recorded: Recorded) -> str:
    step = recorded.step
    user = _USERS.get(step.user, f"to {step.user}")
    if not recorded.succeeded:
        refusal = f"answers {recorded.status}" if isinstance(recorded.status, int) else "is refused"
        return f"{refusal} {user}".strip()
    return _new_state(recorded) or f"answers as recorded {user}".strip()


def _new_state(recorded: Recorded) -> str:
    """What an action makes of its record, or nothing."""
    if recorded.step.method != "POST" or recorded.step.creates or not recorded.succeeded:
        return ""
    for place, expected in recorded.answer.items():
        is_shown = "/[" not in place and expected.kind == "text" and not expected.existing
        if is_shown and is_the_state(places.field_name(place)) and str(expected.value).isidentifier():
            return f"gives the {places.field_name(place)} {expected.value}"
    return ""


def _occasion(recorded: Recorded, earlier: Sequence) -> str:
    """The latest change to a record that the step names."""
    needs = recorded.step.needs()
    for other in reversed(earlier) if recorded.step.user == "first" else ():
        step = other.step
        if other.succeeded and step.method != "GET" and not step.creates and step.needs() & needs:
            is_repeated = (step.operation, step.body) == (recorded.step.operation, recorded.step.body)
            return "when repeated" if is_repeated else f"after {_action(step.operation)}"
    return ""


def _action(operation: str) -> str:
    """Not the operation's whole name, which would make the title one of that operation."""
    method, _, path = operation.partition(" ")
    last = path.rstrip("/").rpartition("/")[2]
    return method.lower() if "{" in last or method != "POST" else last
