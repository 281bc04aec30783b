"""What a description says about the states in which an operation is allowed."""

import re
from collections.abc import Iterator
from itertools import pairwise

from restwright.facts import Fact
from restwright.readers.prose.text import quote, refusals, rule_of_state, sentences
from restwright.spec import Operation

# `@` stands for a list of states, such as "pending or paid".
_ALLOWED = (
    r"\bonly (?:an? |the )?(@)(?: \w+){1,2} (?:can|may)\b",
    r"^an? (@)(?: \w+){1,2} (?:can|may) be (?!only)",
    r"\bmust (?:currently |still )?(?:be|have)(?: in)?(?: an?| the)?(?: state| status)?(?: of)? (@)",
    r"\bonly (?:\w+ ){0,3}(?:when|while|if|from|for|in|on) (?:(?!not\b)\w+ ){0,5}(@)",
)
_FORBIDDEN = (
    r"(?:^|\b(?:an?|the) )(@)(?: \w+){1,2} (?:cannot|can't|can not|may not|can no longer)\b",
    r"\b(?:cannot|can't|can not|may not|not allowed|refused|rejected|fails)\b"
    r"(?: \w+){0,4} (?:if|when|once|after|an?) (?:(?!not\b)\w+ ){0,4}(@)",
)
_REFUSED_UNLESS = (r"\bnot (?:in )?(?:the )?(?:state |status )?(@)",)
_REFUSED_IF = (r"\b(?:already|is|was|has been) (?:already )?(@)",)
_ARROW = r"\s*(?:\bto\b|->|=>|\u2192)\s*"
_EXCEPTIONS = r"\b(idempotent|harmless|no effect|no-op|unless|except)\b"


def ban_while(operation: Operation, label: str, state: str) -> Fact | None:
    """That one of the operation's refusals is for a record that is, say, archived."""
    return rule_of_state(operation, quote(rf"\b{re.escape(label)} (is|was|has been) {state}\b", *refusals(operation)))


def refuses_for_a_state(operation: Operation) -> bool:
    return bool(quote(r"\b(is|was|been) \w+ed\b", *refusals(operation)))


def refuses_a_repeat(operation: Operation) -> bool:
    return bool(quote(r"already|not |twice|again", *refusals(operation)))


class States:
    """Reads descriptions that speak of these states."""

    def __init__(self, names: list[str]) -> None:
        self._patterns = {name: re.sub(r"(\\?[_ -])+", "[_ -]", re.escape(name.lower())) for name in names if name}
        self._one = rf"(?:{'|'.join(sorted(self._patterns.values(), key=len, reverse=True))})\b"
        self._list = rf"{self._one}(?:(?:, or |, and |, | or | and |/){self._one})*"

    def _in(self, text: str) -> set[str]:
        return {name for name, pattern in self._patterns.items() if re.search(rf"\b{pattern}\b", text)}

    def _lists(self, patterns: tuple[str, ...], text: str) -> Iterator[tuple[set[str], str]]:
        for sentence in sentences(text):
            for pattern in patterns:
                if match := re.search(pattern.replace("@", self._list), _plain(sentence)):
                    yield self._in(match[1]), sentence
                    break

    def ban(self, operation: Operation, state: str) -> Fact | None:
        """The rule that the operation is refused in this state, if the document has one."""
        return rule_of_state(operation, self.forbids(operation, state))

    def ban_of_move(self, operation: Operation, about_fields: str, source: str, target: str) -> Fact | None:
        return rule_of_state(operation, self.forbids_move(f"{operation.prose}\n\n{about_fields}", source, target))

    def forbids(self, operation: Operation, state: str) -> str:
        """The sentence that rules out the operation in this state, or nothing."""
        if re.search(_EXCEPTIONS, operation.prose, re.I):
            return ""
        errors = "\n\n".join(refusals(operation))
        allowed = [*self._lists(_ALLOWED, operation.prose), *self._lists(_REFUSED_UNLESS, errors)]
        if allowed and not any(state in states for states, _ in allowed):
            return allowed[0][1]
        forbidden = [*self._lists(_FORBIDDEN, operation.prose), *self._lists(_REFUSED_IF, errors)]
        return next((sentence for states, sentence in forbidden if state in states), "")

    def forbids_move(self, text: str, source: str, target: str) -> str:
        """The sentence that rules out a move, where the moves from its source are listed."""
        targets: set[str] | None = None
        said = ""
        for sentence in sentences(text):
            plain = _plain(sentence)
            if re.search(r"\b(any|cannot|not|e\.g|example)\b", plain):
                if target in self._in(plain) and re.search(r"\b(any|e\.g|example)\b", plain):
                    return ""
                continue
            for reachable in self._moves(plain, source):
                targets, said = (targets or set()) | reachable, said or sentence
        return said if targets is not None and source != target and target not in targets else ""

    def _moves(self, sentence: str, source: str) -> Iterator[set[str]]:
        """The targets of each move from the source that the sentence lists."""
        # A comma that is followed by "STATE to" starts the next move; any other continues a list.
        next_move = rf"(?=(?:from )?{self._one}{_ARROW})"
        for clause in re.split(rf";|,\s*(?:and )?{next_move}|\band {next_move}", sentence):
            for before, after in pairwise(re.split(_ARROW, clause)):
                origins = re.search(rf"({self._list})(?: \w+){{0,3}}$", before)
                ends = re.match(self._list, after)
                if origins and ends and source in self._in(origins[1]):
                    yield self._in(ends[0])
            only = re.search(rf"({self._list})(?: \w+)? can only be (\w+)", clause)
            if only and source in self._in(only[1]):
                targets = {name for name in self._patterns if name.lower() in only[2]}
                if targets:
                    yield targets
            final = re.search(rf"({self._list})(?: \w+)? (?:is|are) (?:final|terminal)", clause)
            if final and source in self._in(final[1]):
                yield set()


def _plain(sentence: str) -> str:
    return re.sub(r"[`'\"*](?!t\b)", "", sentence.lower())
