"""What descriptions and records say about who may use what."""

import re
from typing import Any

from restwright.facts import Fact
from restwright.facts.behaviour import RULE
from restwright.readers.prose.text import quote, reading, sentences
from restwright.spec import Operation
from restwright.words import mentions, noun

_ONLY_OWNER = (
    r"\bonly (to |by |for )?(the|its|their) (owner|author|creator|seller|buyer)|not (own|the owner)|owner only"
)
_PRIVATE = r"\b(is|are) private|(visible|readable) only|only .* (can|may) (see|read|view|access)"
_OPEN = r"anyone|public|shared|everyone|(any|every|all) (\w+ )?users?\b"
_OPEN_VALUES = ("public", "shared", "limited", "internal")


def is_open(read: Operation) -> bool:
    return bool(quote(_OPEN, read.prose))


def is_marked_public(record: dict[str, Any]) -> bool:
    return any(_marks_public(key, value) for key, value in record.items())


def _marks_public(key: str, value: Any) -> bool:
    if value is False:
        return mentions(key, {"private"})
    if value is True:
        return mentions(key, {"public", "shared", "published"})
    return str(value).lower() in _OPEN_VALUES


def private(subject: str, name: str, read: Operation, about_api: str) -> Fact | None:
    """That only its owner may read a record of this name. The read itself documents it if it lists the refusal too."""
    for text in (read.prose, about_api):
        for sentence in sentences(text):
            if any(_says_private(clause, name) for clause in re.split(r"[;:]", sentence)):
                documented = "403" in read.responses or (text is not about_api and "404" in read.responses)
                return reading(RULE, subject, "Only its owner may read it.", sentence, documented=documented)
    return None


def _says_private(clause: str, name: str) -> bool:
    if f"_{name}_" not in f"_{noun(clause)}_" or "public" in clause.lower():
        return False
    return bool(re.search(_PRIVATE, clause, re.I))


def owner_only(subject: str, write: Operation) -> Fact | None:
    sentence = quote(_ONLY_OWNER, write.prose, *(response.description for response in write.responses.values()))
    if not sentence:
        return None
    return reading(RULE, subject, "Only its owner may change it.", sentence, documented="403" in write.responses)


def guards_children(subject: str, operation: Operation) -> Fact:
    """That a record's path is closed to those who cannot see the record. It rests on the path alone."""
    return reading(RULE, subject, "What lies under it is as private as it is.", documented="403" in operation.responses)
