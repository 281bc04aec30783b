"""What an operation's path, description and refusals suggest about its effects."""

import re

from restwright.readers.prose.text import quote, refusals
from restwright.spec import Operation
from restwright.words import mentions, noun, snake, vocabulary, words

_AFTERCARE = vocabulary(
    "reopen restore retry resume reactivate activate reinstate resubmit submit revert undo rerun restart refund "
    "archive unarchive delete purge clone copy duplicate renew revise reissue replace comment note tag label export"
)
_CLEARS = r"\b(clear|reset|remov|eras|wip|discard|anonymi[sz]|redact|revert|restor|replac|overwrit|releas|drop)"
_SNAPSHOT = r"snapshot|at the time|when (it was|the \w+ was) |frozen|copied|captured|locked in|not affect"
_SIGNED = r"negative|signed|\bminus\b|overdra|backorder|may go below|can go below|adjust|delta|credit"
_COPIES = vocabulary("clone copy duplicate fork")
_SUGGESTS = vocabulary("similar related recommended recommendations suggestions alternatives nearby")
_HISTORIES = vocabulary(
    "history version versions revision revisions audit log logs event events trash activity changes"
)
_TAKES_BACK = vocabulary("refund withdraw withdrawal redeem redemption capture payout spend consume")
_NUMBERS = {"once": 1, "twice": 2, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_AT_MOST = (
    r"\b(at most|up to|no more than|more than|max(imum)?\.?( of)?|limit(ed)? (of|to)|already has|only)"
    rf" ((?P<times>once|twice)|(?P<number>1[0-2]|[1-9]|{'|'.join(_NUMBERS)}))\b"
    r"(?![.,]\d| ?(%|char|day|hour|minute|second|week|month|year|night|decimal|digit|[kmg]b|of\b))"
)
_FAILURE = re.compile(r"error|fail|skip|reject|invalid|ignored|not_?found|missing|conflict", re.I)


def may_be_negative(*texts: str) -> bool:
    return bool(quote(_SIGNED, *texts))


def is_aftercare(operation: Operation) -> bool:
    """It makes sense on a record that is cancelled or closed."""
    last = operation.path.rpartition("}")[2]
    return mentions(noun(last), _AFTERCARE) or any(word.startswith(("un", "re")) for word in words(last))


def speaks_of(operation: Operation, field: str) -> bool:
    """Whether an operation's path or description has a word of a field's name, in any inflection."""
    text = f"{operation.path.rpartition('}')[2]} {operation.prose}".lower()
    return any(word[:5] in text for word in words(field) if len(word) > 2)


def may_clear(operation: Operation) -> bool:
    return bool(quote(_CLEARS, operation.path.rpartition("}")[2], operation.summary))


def snapshot(*texts: str) -> str:
    """The sentence that says that a value is fixed when its record is made, or nothing."""
    return quote(_SNAPSHOT, *texts)


def copies(operation: Operation) -> bool:
    return mentions(operation.path.rpartition("/")[2], _COPIES)


def suggests_others(operation: Operation) -> bool:
    return mentions(operation.path.rpartition("}")[2], _SUGGESTS)


def shows_the_past(operation: Operation) -> bool:
    return mentions(operation.path.rpartition("}")[2].rpartition("/")[2], _HISTORIES)


def takes_back(operation: Operation) -> bool:
    """It takes an amount out of something that holds only so much."""
    return mentions(noun(operation.path.rpartition("/")[2]), _TAKES_BACK)


def is_harmless_to_repeat(operation: Operation) -> bool:
    return bool(quote(r"idempotent|no effect|no-op|harmless", operation.prose))


def same_parent(parent: str, description: str, operation: Operation) -> str:
    """The sentence that keeps a reference within one parent, or nothing."""
    said = rf"same {parent}|(belong\w*|part|one) (to|of) (the|this|that) {parent}|(another|different) {parent}"
    return quote(said, description, operation.description, *refusals(operation))


def moves(operation: Operation) -> bool:
    return mentions(operation.path.rpartition("}")[2], {"move", "transfer", "copy", "merge", "link", "links"})


def limit_on_repeats(operation: Operation, *texts: str) -> tuple[int, str] | None:
    """A small number that a description gives as the most, and its sentence."""
    sentence = quote(_AT_MOST, operation.prose, *refusals(operation), *texts)
    match = re.search(_AT_MOST, sentence, re.I)
    if match is None:
        return None
    said = match["number"].lower() if match["number"] else match["times"].lower()
    return (int(said) if said.isdecimal() else _NUMBERS[said]), sentence


def refuses_duplicates(creator: Operation) -> str:
    """The sentence that describes a conflict with another record, or nothing."""
    said = r"already (exist|taken|in use|used|regist|booked|enrolled|(has )?an? )|duplicate|\bunique\b|overlap|is taken"
    return quote(said, creator.responses["409"].description) if "409" in creator.responses else ""


def ignores_case(description: str, creator: Operation) -> str:
    return quote(r"case.insensitiv|(ignor\w+|regardless of) case", description, creator.description)


def revives(action: Operation) -> bool:
    verbs = vocabulary("restore reopen reactivate reinstate unarchive undelete uncancel activate recover")
    return mentions(action.path.rpartition("}")[2], verbs)


def retires(action: Operation) -> bool:
    return mentions(action.path.rpartition("}")[2], vocabulary("cancel archive deactivate close trash void withdraw"))


def is_consumption(action: Operation) -> bool:
    verbs = vocabulary("ship deliver complete fulfil fulfill finish checkin check use redeem consume capture")
    return mentions(action.path.rpartition("}")[2], verbs)


def deals_with_dependents(delete: Operation) -> str:
    """The sentence that says that other records go with it, or let go of it."""
    said = r"cascad|(along|together) with|also (delet|remov)|(and|with) (all )?its|detach|unassign|from (all|every|any)"
    return quote(said, delete.prose)


def keeps_dependents(delete: Operation) -> bool:
    return bool(
        quote(r"\b(keep|kept|remain|stay|retain|preserv|unaffected|not affect|history|historical)", delete.prose)
    )


def reports_failures(answer: object) -> bool:
    """Whether the answer to a batch says that some of it was not done."""
    if isinstance(answer, list):
        return any(map(reports_failures, answer))
    if isinstance(answer, dict):
        failing = (bool(value) if _FAILURE.search(name) else reports_failures(value) for name, value in answer.items())
        return any(failing) or answer.get("ok") is False or answer.get("success") is False
    return isinstance(answer, str) and len(answer) < 20 and bool(_FAILURE.search(answer))


def refuses_for_the_state_of(operation: Operation, label: str) -> bool:
    """Whether a documented refusal says something about such a record, as "the event is not open" does."""
    return bool(
        quote(
            rf"\b{re.escape(label.split()[-1])} (is|was|has been) (?!not found|unknown|missing)", *refusals(operation)
        )
    )


def refuses_another_body(operation: Operation, description: str) -> str:
    """The sentence that says that an idempotency key may not be used for a different request, or nothing."""
    return quote(
        r"\bkey\b.*\b(different|another) (body|payload|request|param)",
        description,
        operation.prose,
        *refusals(operation),
    )


def limits_them(name: str, description: str, things: str) -> bool:
    """Whether a number is the most records of a kind that another may have."""
    thing = things.split()[-1]
    if re.search(rf"\b(an?|one|each|per|single) {re.escape(thing)}\b", description, re.I):
        return False  # as in "the most that one claim may ask for"
    return snake(name) in ("capacity", "max_capacity") or thing in noun(f"{name} {description}").split("_")


def refuses_the_past(message: str) -> bool:
    return bool(re.search(r"\bpast\b|must be (in the|a) future|before today", message, re.I))


def merges(*texts: str) -> str:
    """The sentence that says that an update keeps the keys of an object that it leaves out, or nothing."""
    return quote(r"(?<!not )\bmerge|keys .*(kept|preserved)", *texts)


def is_fixed(*texts: str) -> bool:
    return bool(quote(r"immutable|cannot be (changed|updated|modified)|only (be )?set (at|on|when)", *texts))


def bars_the_owner(operation: Operation) -> str:
    """The sentence that says that nobody does this to a record of their own, or nothing."""
    said = r"(cannot|can't|may not|must not|nobody|no one).{0,30}\b(their|your|its) own\b|someone other than"
    return quote(said, operation.prose, *refusals(operation))


def is_for_the_owner(operation: Operation) -> str:
    said = r"\b(only (by )?|is not )(the|its) (owner|author|creator|requester|submitter|organi[sz]er|host)\b(?! or)"
    return quote(said, operation.prose, *refusals(operation))


def must_be(direction: str, *texts: str) -> str:
    """The sentence that says that a date lies in the `past` or the `future`, or nothing."""
    opposite = "past" if direction == "future" else "future"
    return quote(rf"(must|has to) (be|lie) in the {direction}|(not|cannot|never) (be |lie )?in the {opposite}", *texts)


def speaks_of_its_maker(sentence: str) -> bool:
    return mentions(sentence, {"author", "creator", "requester", "submitter"})
