"""What the name of a field or of a state suggests. It excuses a change, or makes one worth a question."""

import re
from collections.abc import Iterable, Iterator
from itertools import permutations

from restwright.words import mentions, noun, singular, snake, vocabulary, words

_REHEARSES = vocabulary("dry dryrun validate preview simulate")
_BIRTH = vocabulary("created creation")
_AMOUNTS = vocabulary(
    "amount quantity qty price cost fee seats units tickets hours minutes capacity weight nights volume"
)
_SUPPLIES = vocabulary("stock available remaining inventory balance left hand outstanding due free credit credits")
_COUNTS = vocabulary("count num number total n")
_LEDGERS = vocabulary("order invoice payment receipt charge transaction booking reservation bill payslip payout")
_RETIRED = vocabulary(
    "cancelled canceled void voided rejected refunded expired closed archived deleted revoked terminated retired "
    "withdrawn denied declined"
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
_HIERARCHY = vocabulary("parent manager supervisor depends dependency dependencies blocks blocked prerequisite reports")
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


def is_hierarchy(name: str) -> bool:
    return mentions(name, _HIERARCHY)


def is_idempotency_key(name: str) -> bool:
    return "idempoten" in name.lower()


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


def is_pool(name: str) -> bool:
    """What is taken from it adds up."""
    return mentions(name, {"capacity", "budget", "quota", "seats", "total", "amount", "quantity", "allowance"})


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


def is_about_state(name: str, state: str) -> bool:
    """`paid_amount` and `open_count` are."""
    return bool(words(state)) and f"_{snake(state)}_" in f"_{snake(name)}_"


def counts_all(name: str) -> bool:
    return snake(name) in ("total", "count", "total_count")


def may_count_all(name: str) -> bool:
    """As `totalElements` does, beside a list."""
    return not {"total", "count"}.isdisjoint(words(name)) and not counts_pages(name)


def is_free_text(name: str) -> bool:
    return mentions(
        name, vocabulary("name title label description note notes text body comment author code sku ref reference")
    )


def is_version(name: str) -> bool:
    return snake(name) in ("version", "revision", "etag", "lock_version", "row_version")


def is_capacity(name: str) -> bool:
    return mentions(
        name, vocabulary("capacity max maximum limit seats slots spots spaces places quota size beds stock quantity")
    )


def is_moment(name: str) -> bool:
    return words(name)[-1:] in (("at",), ("created",), ("timestamp",), ("time",), ("date",), ("on",), ("expires",))


def is_taken(state: str) -> bool:
    """Unlike `available`, or a state of a whole that its parts only start off."""
    return not mentions(state, vocabulary("available free open idle ready active progress partial partially started"))


def is_ceiling(name: str) -> bool:
    """The most that a record can hold, as opposed to what it has left."""
    ceilings = vocabulary("capacity max maximum seats slots spots spaces places quota beds")
    return mentions(name, ceilings) and not is_supply(name) and not is_usage(name)


def is_usage(name: str) -> bool:
    """How much of a capacity is taken."""
    used = vocabulary(
        "occupancy occupied used booked issued reserved taken enrolled filled held sold registered confirmed"
    )
    return mentions(name, used) and not mentions(name, {"waitlist", "waiting", "minutes", "hours", "amount", "cents"})
