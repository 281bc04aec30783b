"""Business rules in descriptions and names: uniqueness, bounds, order, limits, amounts and references."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from restwright.facts import Fact
from restwright.facts.behaviour import FOLLOWS, MAXIMUM, MINIMUM, REPEATS, RULE, UNIQUE
from restwright.readers.prose.text import (
    documents_refusal,
    field_named,
    is_hedged,
    quote,
    reading,
    refusals,
    refusals_naming,
    rule_of_state,
    sentences,
    stated_rule,
)
from restwright.spec import Operation
from restwright.words import noun, snake, words

_UNIQUE = (
    r"^(?!.*(\bnot|n't|\bnon)\b.*unique)"
    r"(?!.*\b(should|may|together|combin\w+|pair|along with|per)\b)"
    r".*\bunique\b(?!( \w+)? (id|identifier) (of|for)\b)"
    r"|\bno two\b|must not (already )?exist|cannot be (reused|duplicated)"
)
_USUALLY_UNIQUE = ("username", "login", "sku")
_TAKEN = r"taken|in use|already|exists|duplicate"

_NUMBER = r" (\d{1,7})(?=( and \d+)?( \w+)?\s*([.,;)](?!\d)|$))"
_LEADING_NUMBER = r"(?<![\d.-])(\d{1,7})(?: \w+)? or "
_NOT_BE = r"(?:no|not|cannot)(?: be)?"
_BOUNDS = (  # the phrase, and how far the bound is from the number in it
    (MAXIMUM, rf"(?:at most|{_NOT_BE} (?:more|greater) than|not? exceed|up to|maximum(?: of| is)?){_NUMBER}", 0),
    (MAXIMUM, rf"between \d+ and{_NUMBER}", 0),
    (MAXIMUM, rf"{_LEADING_NUMBER}(?:less|fewer|lower|below|under)\b", 0),
    (MAXIMUM, rf"must be (?:less than|below|under){_NUMBER}", -1),
    (MINIMUM, rf"(?:at least|{_NOT_BE} (?:less|fewer) than|minimum(?: of| is)?|between){_NUMBER}", 0),
    (MINIMUM, rf"{_LEADING_NUMBER}(?:more|greater|higher|above|over)\b", 0),
    (MINIMUM, rf"must be (?:more than|greater than|above|over){_NUMBER}", 1),
)
_LENIENT = r"clamp|treated as|capped|ignored|typical|usual|should|default|if |when |\b(means|disables)\b"

_OPPOSITES = {
    "start": ("end", "due", "finish"),
    "starts": ("ends", "due"),
    "from": ("to", "until"),
    "min": ("max",),
    "in": ("out",),
}
_FOLLOWS = r"(?:not (?:be )?(?:before|earlier than|less than)|(?<!not )(?<!not be )(?:after|later than|greater than))"
_PRECEDES = r"(?:not (?:be )?(?:after|later than|greater than)|(?<!not )(?<!not be )(?:before|earlier than|less than))"

_NUMBER_WORDS = {"one": 1, "once": 1, "two": 2, "twice": 2, "three": 3, "four": 4, "five": 5}
_LIMIT = re.compile(
    rf"(?:at most|up to|maximum of|no more than|limit of|limited to|only) (\d+|{'|'.join(_NUMBER_WORDS)})\b ?(\w*)",
    re.I,
)
_RATE = r"\b(per|a|each) (second|minute|hour|day|request|call|page|user)"

_OVERLAP = r"(not|never|cannot) overlap|double.book|overlaps? (with )?an?(other| existing)"
_SHORTAGE = (
    r"insufficient|not enough|out of stock|sold out|(not|never|cannot) exceed|more than (is|are) (available|left)"
)
_NEVER_NEGATIVE = r"(never|not|cannot)( \w+){0,2} (negative|below (zero|0))|overdra"
_ADDS = r"\b(add|subtract|deduct|take)s? (?:the )?`?(\w+)`? (?:to|from) (?:the |its )?(?:\w+'s )?`?(\w+)"

_REFUSES = r"\b(cannot|can't|can not|may not|refused|rejected|fails|not allowed)\b"
# With one of these the sentence may speak of what is deleted along with it, or of a way round the rule.
_UNCLEAR = r"\b(unless|except|force\w*|cascad\w*|undone|revers\w*|recover\w*|restor\w*|no|without|other)\b"
# Words that any dependent fits. After another, as in "has unpaid invoices", ours may not be of that kind.
_ANY = "(?:(?:any|an|a|some|one_or_more|existing|associated|related|linked|dependent)_)*"


def uniqueness(subject: str, creator: Operation, name: str, description: str) -> Iterator[Fact]:
    refusal = quote(_TAKEN, *refusals_naming(creator, name))
    sentence = quote(_UNIQUE, description) or refusal
    if is_hedged(sentence) and not refusal:
        return
    if sentence or snake(name) in _USUALLY_UNIQUE:
        yield reading(UNIQUE, subject, True, sentence, documented=bool(refusal))


def bounds(subject: str, operation: Operation, name: str, description: str) -> Iterator[Fact]:
    if quote(_LENIENT, description) or is_hedged(description):
        return
    documented = bool(refusals_naming(operation, name))
    for kind, phrase, distance in _BOUNDS:
        sentence = quote(phrase, description)
        if match := re.search(phrase, sentence, re.I):
            yield reading(kind, subject, int(match[1]) + distance, sentence, documented=documented)


def order(subject: str, operation: Operation, first: str, second: str, about: dict[str, str]) -> Iterator[Fact]:
    """That `second` does not come before `first`. `about` has the description of each."""
    one, two = (f"`?{re.escape(name)}\\b" for name in (first, second))
    sentence = (
        quote(f"{_FOLLOWS} (the )?{one}", about[second])
        or quote(f"{_PRECEDES} (the )?{two}", about[first])
        or quote(rf"{two}.{{0,20}}{_FOLLOWS} {one}|{one}.{{0,20}}{_PRECEDES} {two}", operation.prose)
    )
    if re.search(r"\b(may|can|might)\b(?! not)", sentence, re.I) or is_hedged(sentence):
        return
    opposites = [noun(snake(first).replace(word, other)) for word in words(first) for other in _OPPOSITES.get(word, ())]
    if sentence or noun(second) in opposites:
        documented = bool(sentence and refusals_naming(operation, second))
        yield reading(FOLLOWS, subject, first, sentence, documented=documented)


def repeat_limit(operation: Operation, verb: str, label: str) -> Iterator[Fact]:
    """How often an operation may be done to one record: "at most 2 renewals", "renewed only once"."""
    stem = noun(verb)[:5].rstrip("e")
    for sentence in sentences("\n\n".join([operation.prose, *refusals(operation)])):
        match = _LIMIT.search(sentence)
        if not match or re.search(_RATE, sentence) or is_hedged(sentence):
            continue
        count, thing = match[1].lower(), match[2].lower()
        counts_times = (thing == "times" or count in ("once", "twice")) and stem in sentence.lower()
        counts_things = thing.startswith(stem) and label in sentence.lower()
        if counts_times or counts_things:
            times = _NUMBER_WORDS.get(count) or int(count)
            yield reading(REPEATS, operation.name, times, sentence, documented=documents_refusal(operation, sentence))
            return


def period(subject: str, description: str, fields: Iterable[str]) -> tuple[str, Fact] | None:
    """The date that a phrase such as "days until it is due" fixes, and the rule."""
    rule = stated_rule(subject, quote(r"^(the )?(number of )?days (until|till|before)", description))
    if rule is None:
        return None
    for ending in ("_on", "_at", "_date"):
        if name := field_named(words(rule.evidence)[-1] + ending, fields):
            return name, rule
    return None


def no_overlap(creator: Operation) -> Fact | None:
    return rule_of_state(creator, quote(_OVERLAP, creator.prose, *refusals(creator)))


def no_overselling(subject: str, creator: Operation, *descriptions: str) -> Fact:
    sentence = quote(_SHORTAGE, creator.prose, *refusals(creator), *descriptions)
    documented = bool(sentence) and documents_refusal(creator, sentence)
    return reading(RULE, subject, "No more can be taken than there is.", sentence, documented=documented)


def never_negative(subject: str, action: Operation, description: str) -> Fact | None:
    sentence = quote(_NEVER_NEGATIVE, description, action.prose, *refusals(action))
    return stated_rule(subject, sentence, documented=documents_refusal(action, sentence))


@dataclass(frozen=True)
class Transfer:
    """An action adds its amount to a field of the record, or takes it away."""

    adds: bool
    target: str | None  # None if the sentence names other fields than those given
    rule: Fact


def transfer(action: Operation, amount: str, numbers: list[str]) -> Transfer | None:
    sentence = quote(_ADDS, action.prose)
    said = re.search(_ADDS, sentence, re.I)
    if said is None:
        return None
    target = field_named(said[3], numbers) if field_named(said[2], [amount]) else None
    return Transfer(said[1].lower() == "add", target, reading(RULE, action.name, sentence, sentence))


def protection(delete: Operation, dependent: str) -> Fact | None:
    """That the deletion is ruled out while there is such a dependent."""
    said = [sentence for sentence in sentences(delete.prose) if quote(_REFUSES, sentence)]
    said += [sentence for text in refusals(delete) for sentence in sentences(text)]
    # `noun` has made "has" and "contains" singular too.
    has = f"_(?:ha|have|contain|with|(?:used|referenced)_(?:by|in))_(?:still_)?{_ANY}{dependent}_"
    ends = "(?:$|cannot_|can_|may_|and_|or_|is_|are_)"
    for sentence in said:
        if re.search(has + ends, f"_{noun(sentence)}_") and not quote(_UNCLEAR, sentence):
            return rule_of_state(delete, sentence)
    return None


def same_parent(subject: str, operation: Operation, name: str, description: str, parent: str) -> Fact | None:
    sentence = quote(rf"same {re.escape(parent)}", description)
    return stated_rule(subject, sentence, documented=bool(refusals_naming(operation, name)))


def must_exist(subject: str, operation: Operation, target: str) -> Fact:
    """That a reference to a record of this kind is checked. Without path variables, a 404 can mean nothing else."""
    missing = [operation.responses["404"].description] if "404" in operation.responses else []
    named = [text for text in (*missing, *refusals(operation)) if f"_{target}_" in f"_{noun(text)}_"]
    documented = bool(named) or (bool(missing) and not operation.variables)
    return reading(
        RULE, subject, "A reference must name one that exists.", next(iter(named), ""), documented=documented
    )
