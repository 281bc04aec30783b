"""What names and descriptions suggest about a request's effects: it excuses a change, or makes it worth a question."""

import re
from collections.abc import Iterable, Iterator
from itertools import permutations

from restwright.readers.prose.text import quote, refusals
from restwright.spec import Operation
from restwright.words import mentions, noun, singular, snake, vocabulary, words

_REHEARSES = vocabulary("dry dryrun validate preview simulate")
_BIRTH = vocabulary("created creation")
_AMOUNTS = vocabulary("amount quantity qty price cost fee seats units tickets hours minutes capacity weight nights")
_SUPPLIES = vocabulary("stock available remaining inventory balance left hand outstanding due free credit credits")
_COUNTS = vocabulary("count num number total n")
_LEDGERS = vocabulary("order invoice payment receipt charge transaction booking reservation bill payslip payout")
_RETIRED = vocabulary(
    "cancelled canceled void voided rejected refunded expired closed archived deleted revoked terminated retired "
    "withdrawn denied declined"
)
_AFTERCARE = vocabulary(
    "reopen restore retry resume reactivate activate reinstate resubmit submit revert undo rerun restart refund "
    "archive unarchive delete purge clone copy duplicate renew revise reissue replace comment note tag label export"
)
_SPAN_ENDS = {
    **dict.fromkeys(("start", "starts", "begin", "begins"), vocabulary("end ends finish due stop")),
    **dict.fromkeys(("open", "opens"), vocabulary("close closes")),
    "from": vocabulary("to until"),
    "in": vocabulary("out"),
    "checkin": vocabulary("checkout"),
    "min": vocabulary("max"),
    "minimum": vocabulary("maximum"),
    "issue": vocabulary("due"),
}
_CLEARS = r"\b(clear|reset|remov|eras|wip|discard|anonymi[sz]|redact|revert|restor|replac|overwrit|releas|drop)"
_SNAPSHOT = r"snapshot|at the time|when (it was|the \w+ was) |frozen|copied|captured|locked in|not affect"
_SIGNED = r"negative|signed|\bminus\b|overdra|backorder|may go below|can go below|adjust|delta|credit"
_COPIES = vocabulary("clone copy duplicate fork")
_SUGGESTS = vocabulary("similar related recommended recommendations suggestions alternatives nearby")
_HISTORIES = vocabulary(
    "history version versions revision revisions audit log logs event events trash activity changes"
)
_HIERARCHY = vocabulary("parent manager supervisor depends dependency dependencies blocks blocked prerequisite reports")
_TAKES_BACK = vocabulary("refund withdraw withdrawal redeem redemption capture payout spend consume")
_NUMBERS = {"once": 1, "twice": 2, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5, "six": 6, "ten": 10}
_AT_MOST = (
    r"\b(at most|up to|no more than|more than|max(imum)?\.?( of)?|limit(ed)? (of|to)|already has|only)"
    rf" ((?P<times>once|twice)|(?P<number>1[0-2]|[1-9]|{'|'.join(_NUMBERS)}))\b"
    r"(?![.,]\d| ?(%|char|day|hour|minute|second|week|month|year|night|decimal|digit|[kmg]b|of\b))"
)
_FAILURE = re.compile(r"error|fail|skip|reject|invalid|ignored|not_?found|missing|conflict", re.I)
_MORE = re.compile(r"(has_?)?(more|next)(_?pages?)?")
_PAGE_COUNTS = vocabulary("total_pages page_count pages last_page num_pages")


def rehearses(name: str) -> bool:
    """With this flag, a write is only tried out."""
    return mentions(name, _REHEARSES)


def marks_birth(name: str) -> bool:
    return mentions(name, _BIRTH)


def is_amount(name: str) -> bool:
    return mentions(name, _AMOUNTS)


def is_supply(name: str) -> bool:
    return mentions(name, _SUPPLIES)


def may_be_negative(*texts: str) -> bool:
    return bool(quote(_SIGNED, *texts))


def counts(name: str, things: str) -> bool:
    """`comment_count` counts comments."""
    rest = [singular(word) for word in words(name) if word not in _COUNTS]
    return (
        mentions(name, _COUNTS - {"number", "total"}) and bool(rest) and rest == noun(things).split("_")[-len(rest) :]
    )


def counts_state(name: str, state: str) -> bool:
    """`open` and `open_count` count what is open."""
    return tuple(word for word in words(name) if word not in _COUNTS - {"total"}) == words(state)


def is_retired(state: str) -> bool:
    return state.lower() in _RETIRED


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


def is_ledger_entry(resource: str) -> bool:
    """Such a record states what was agreed at the time."""
    return mentions(resource, _LEDGERS)


def spans(names: Iterable[str]) -> Iterator[tuple[str, str]]:
    """Pairs such as `starts_at` and `ends_at`."""
    for first, second in permutations(names, 2):
        if len(words(first)) == len(words(second)):
            differing = [pair for pair in zip(words(first), words(second), strict=True) if pair[0] != pair[1]]
            if len(differing) == 1 and differing[0][1] in _SPAN_ENDS.get(differing[0][0], ()):
                yield first, second


def copies(operation: Operation) -> bool:
    return mentions(operation.path.rpartition("/")[2], _COPIES)


def suggests_others(operation: Operation) -> bool:
    return mentions(operation.path.rpartition("}")[2], _SUGGESTS)


def shows_the_past(operation: Operation) -> bool:
    return mentions(operation.path.rpartition("}")[2].rpartition("/")[2], _HISTORIES)


def is_hierarchy(name: str) -> bool:
    return mentions(name, _HIERARCHY)


def takes_back(operation: Operation) -> bool:
    """It takes an amount out of something that holds only so much."""
    return mentions(noun(operation.path.rpartition("/")[2]), _TAKES_BACK)


def is_idempotency_key(name: str) -> bool:
    return "idempoten" in name.lower()


def is_harmless_to_repeat(operation: Operation) -> bool:
    return bool(quote(r"idempotent|no effect|no-op|harmless", operation.prose))


def promises_more(name: str) -> bool:
    """`has_more`."""
    return bool(_MORE.fullmatch(snake(name)))


def counts_pages(name: str) -> bool:
    return snake(name) in _PAGE_COUNTS


def is_mean(name: str) -> bool:
    return mentions(name, {"average", "avg", "mean"})


def expands(name: str) -> bool:
    """The parameter chooses how much of a record is shown, and leaves its values as they are."""
    return mentions(name, {"expand", "include", "embed", "fields", "select", "with", "populate", "format"})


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


def is_pool(name: str) -> bool:
    """What is taken from it adds up."""
    return mentions(name, {"capacity", "budget", "quota", "seats", "total", "amount", "quantity", "allowance"})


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


def counts_events(name: str) -> bool:
    """It tells what has happened to a record, and not how the record is now."""
    return mentions(
        name, vocabulary("edit edits edited change changes changed rescheduled moves times original initial")
    )


def key_field(variable: str, item: dict[str, object]) -> str | None:
    """The field of a listed record that a path variable likely takes."""
    fields = {snake(name): name for name, value in item.items() if type(value) in (str, int)}
    guesses = (snake(variable), *words(variable)[-1:], "slug", "id", "key", "code", "name")
    return next((fields[guess] for guess in guesses if guess in fields), None)


def is_over(state: str) -> bool:
    """Nothing more will happen to a record in this state."""
    done = vocabulary(
        "completed complete done finished returned delivered paid settled ended resolved fulfilled out show"
    )
    return is_retired(state) or mentions(state, done)


def gives_back(state: str) -> bool:
    return state.lower() in vocabulary(
        "cancelled canceled void voided rejected withdrawn returned released reversed denied"
    )


def is_stock(name: str) -> bool:
    return mentions(name, vocabulary("stock available remaining inventory reserved left booked taken used pending"))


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


def is_about_state(name: str, state: str) -> bool:
    """`paid_amount` and `open_count` are."""
    return bool(words(state)) and f"_{snake(state)}_" in f"_{snake(name)}_"


def counts_all(name: str) -> bool:
    return snake(name) in ("total", "count", "total_count")


def is_free_text(name: str) -> bool:
    return mentions(
        name, vocabulary("name title label description note notes text body comment author code sku ref reference")
    )


def refuses_another_body(operation: Operation, description: str) -> str:
    """The sentence that says that an idempotency key may not be used for a different request, or nothing."""
    return quote(
        r"\bkey\b.*\b(different|another) (body|payload|request|param)",
        description,
        operation.prose,
        *refusals(operation),
    )


def is_version(name: str) -> bool:
    return snake(name) in ("version", "revision", "etag", "lock_version", "row_version")


def is_capacity(name: str) -> bool:
    return mentions(
        name, vocabulary("capacity max maximum limit seats slots spots places quota size beds stock quantity")
    )


def limits_them(name: str, description: str, things: str) -> bool:
    """Whether a number is the most records of a kind that another may have."""
    return snake(name) in ("capacity", "max_capacity") or things.split()[-1] in noun(f"{name} {description}").split("_")


def refuses_the_past(message: str) -> bool:
    return bool(re.search(r"\bpast\b|must be (in the|a) future|before today", message, re.I))


def is_moment(name: str) -> bool:
    return words(name)[-1:] in (("at",), ("created",), ("timestamp",), ("time",), ("date",), ("on",), ("expires",))


def merges(*texts: str) -> str:
    """The sentence that says that an update keeps the keys of an object that it leaves out, or nothing."""
    return quote(r"(?<!not )\bmerge|keys .*(kept|preserved)", *texts)


def is_fixed(*texts: str) -> bool:
    return bool(quote(r"immutable|cannot be (changed|updated|modified)|only (be )?set (at|on|when)", *texts))


def is_taken(state: str) -> bool:
    """Unlike `available`, or a state of a whole that its parts only start off."""
    return not mentions(state, vocabulary("available free open idle ready active progress partial partially started"))
