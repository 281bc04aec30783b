"""Finding sentences in descriptions, and turning them into facts."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

from restwright.facts import Fact, Kind
from restwright.facts.behaviour import RULE
from restwright.spec import Operation
from restwright.words import noun, snake

_FILLERS = ("the", "a", "an", "its", "their", "all", "each", "every")
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n\s*\n|\n(?=[A-Z*-])")
_HEDGE = re.compile(
    r"\b(usually|typically|normally|generally|commonly|often|mostly|ideally|preferably|recommend\w*|in most cases)\b",
    re.I,
)
_REFUSALS = ("400", "403", "409", "412", "422", "423")
_CONFLICTS = ("409", "412", "423")


@lru_cache(maxsize=4096)
def sentences(text: str) -> tuple[str, ...]:
    return tuple(" ".join(part.split()) for part in _SENTENCE_END.split(text[:4000]) if part.strip())


@lru_cache(maxsize=16384)
def quote(pattern: str, *texts: str) -> str:
    """The first sentence that matches, or nothing."""
    for text in texts:
        for sentence in sentences(text):
            if re.search(pattern, sentence, re.I):
                return sentence
    return ""


def is_hedged(sentence: str) -> bool:
    """Whether it tells a habit or gives advice, and so states no rule."""
    return bool(_HEDGE.search(sentence))


def refusals(operation: Operation) -> list[str]:
    """What the document says about the answers that refuse a request for the state of things."""
    return [response.description for code, response in operation.responses.items() if code in _REFUSALS]


def refusals_naming(operation: Operation, name: str) -> list[str]:
    return [text for text in refusals(operation) if f"_{snake(name)}_" in f"_{snake(text)}_"]


def documents_refusal(operation: Operation, sentence: str) -> bool:
    """Whether a sentence about the state of things describes a refusal, or the operation lists a conflict for it."""
    if any(code in operation.responses for code in _CONFLICTS):
        return True
    return any(sentence in sentences(text) for text in refusals(operation))


def field_named(phrase: str, names: Iterable[str]) -> str | None:
    """`the line totals` is `line_total`."""
    wanted = "".join(word for word in noun(phrase).split("_") if word not in _FILLERS)
    return next((name for name in names if noun(name).replace("_", "") == wanted), None)


def reading(kind: Kind, subject: str, value: Any, sentence: str = "", *, documented: bool = False) -> Fact:
    """A fact that rests on a sentence, or else on a name. `documented` says that its refusal is in the document."""
    if documented:
        return Fact(kind, subject, value, "schema", sentence, "confirmed")
    return Fact(kind, subject, value, "phrase" if sentence else "name", sentence)


def stated_rule(subject: str, sentence: str, *, documented: bool = False) -> Fact | None:
    """The rule that a sentence states in its own words, if it states one."""
    if not sentence or is_hedged(sentence):
        return None
    return reading(RULE, subject, sentence, sentence, documented=documented)


def rule_of_state(operation: Operation, sentence: str) -> Fact | None:
    return stated_rule(operation.name, sentence, documented=documents_refusal(operation, sentence))
