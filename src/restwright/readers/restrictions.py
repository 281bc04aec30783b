"""Sentences that may rule out a write while a record is in some state.

This reading goes by the words of a clause and not by its grammar. It understands more than `prose.states`, and
errs more often, so what rests on it is a question.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import filterfalse

from restwright.readers.prose.text import is_hedged, sentences
from restwright.spec import Operation
from restwright.words import noun, words

_REFUSALS = ("400", "403", "405", "409", "410", "422", "423")
_DENIES = re.compile(
    r"\b(cannot|can't|can not|may not|must not|no longer|not (be )?(allowed|permitted|possible|accept\w*|editable)"
    r"|no (new|more|further)|accepts? no|takes? no|(is|are|be) (rejected|refused|blocked|locked|frozen|immutable|final)"
    r"|rejects|refuses|blocks|prevents|fails|read.only|40\d|42\d)\b"
)
_VERBS_OF_DENIAL = ("rejects", "refuses", "blocks")
_DEMANDS = re.compile(r"\b(only|must|requires?|has to|have to|needs? to|unless|until)\b")
_NOT = re.compile(r"\b(not|no longer|isn't|neither|other than|unless|only|must|expected|requires?)\b")
_EDITS = ("edit", "chang", "modif", "updat", "read-only", "read only", "immutab", "frozen", "locked")
_DELETES = ("delet", "remov")
_SWITCHED_OFF = {"active": ("inactive", "deactivated"), "enabled": ("disabled",), "available": ("unavailable",)}


def flag_states(name: str, value: object) -> tuple[str, ...]:
    """The words for a record with this flag or time: `archived` for `is_archived` and for `archived_at`."""
    parts = [word for word in words(name) if word not in ("is", "at", "on")]
    if len(parts) != 1:
        return ()
    if value is False:
        return _SWITCHED_OFF.get(parts[0], ())
    is_time = isinstance(value, str) and words(name)[-1] in ("at", "on") and parts[0] not in ("created", "updated")
    return (parts[0],) if (value is True or is_time) and parts[0].endswith("ed") else ()


def flag_words(name: str) -> tuple[str, ...]:
    """`active` for `is_active`: a sentence may ask for that state, and so rule out the other."""
    return tuple(word for word in words(name) if word in _SWITCHED_OFF)


def speaks_of_editing(description: str) -> bool:
    return any(stem in description.lower() for stem in _EDITS)


def names_input(sentence: str, name: str) -> bool:
    return f"_{noun(name)}_" in f"_{noun(sentence)}_"


def own_ban(operation: Operation, state: str, states: Iterable[str], label: str = "") -> str:
    """The sentence of an operation that rules it out in a state. With a label, the sentence must name that too."""
    known = tuple(states)
    for code in _REFUSALS:
        for sentence, clause in _clauses(operation.responses[code].description if code in operation.responses else ""):
            if label in clause and _is_refused(clause, state, known):
                return sentence
    return ban_in(operation.prose, state, known, label)


def ban_in(description: str, state: str, known: tuple[str, ...], label: str = "") -> str:
    """The sentence that rules out, in this state, whatever the description is about."""
    for sentence, clause in _clauses(description):
        clause = _without_results(clause, known)
        named = _states_in(clause, known)
        if not named or label not in clause:
            continue
        if (_DEMANDS.search(clause) or _names_its_object(clause, named)) and not re.search(
            r"read.only|must not", clause
        ):
            if state not in _states_in(_without_results(sentence.lower(), known), known):
                return sentence
        elif state in named and _DENIES.search(clause):
            return sentence
    return ""


def rules_out(message: str, state: str, states: Iterable[str]) -> bool:
    """Whether the message of a refusal says that it is for a record in this state."""
    return any(_is_refused(clause, state, tuple(states)) for _, clause in _clauses(message))


def ban_elsewhere(texts: Iterable[str], state: str, cues: Iterable[str]) -> str:
    """A sentence such as "An archived project takes no new tasks". `cues` are stems that stand for the operation."""
    for text in texts:
        for sentence, clause in _clauses(text):
            clause = _without_results(clause, (state,))
            denial = _DENIES.search(clause)
            if denial and denial[0] in _VERBS_OF_DENIAL and _names_its_object(clause, [state]):
                continue  # "Rejects a pending claim" is what another operation does
            if denial and not _DEMANDS.search(clause.replace("read-only", "")) and _states_in(clause, (state,)):
                about = re.split(r"\bbut\b|\bexcept\b", clause[denial.start() :])[0]
                if any(cue in re.sub(_pattern(state), "", about) for cue in cues):
                    return sentence
    return ""


def cues_of(operation: Operation, edits: bool, deletes: bool) -> tuple[str, ...]:
    """The stems by which a sentence may speak of an operation."""
    if edits or deletes:
        return _EDITS if edits else _DELETES
    last = [part for part in re.split("[/:]", operation.path) if part and "{" not in part][-1:]
    return tuple(word[:4] if len(word) < 7 else word[:5] for part in last for word in words(part) if len(word) > 2)


def _clauses(text: str) -> Iterator[tuple[str, str]]:
    for sentence in filterfalse(is_hedged, sentences(text)):
        for clause in re.split(r";|, or |, but ", re.sub(r"[`\"*]|'(?!t\b)", "", sentence.lower())):
            yield sentence, clause


def _pattern(state: str) -> str:
    return r"\b" + "[_ -]?".join(map(re.escape, words(state) or (state.lower(),))) + r"\b"


def _states_in(clause: str, states: tuple[str, ...]) -> list[str]:
    return [state for state in states if re.search(_pattern(state), clause)]


def _names_its_object(clause: str, named: list[str]) -> bool:
    """As in "Suspends an active card" and "Resumes a job that is paused"."""
    states = "|".join(map(_pattern, named))
    thing = rf"({states})( or ({states}))? \w+|\w+ that is (in )?({states})"
    is_said = re.match(rf"(<p>)?\w+( or \w+)? (an?|the) ({thing})", clause)
    return bool(is_said) and not re.match(r"(<p>)?(creat|add|start|open|issu|mak|return|list|regist)", clause)


def _without_results(clause: str, states: tuple[str, ...]) -> str:
    """In "only a sent invoice can be paid", `paid` is what the operation does."""
    for state in states:
        lead = r"\b((can|may|cannot|can't|not|longer|will)( only)? be|to|as|becomes?|into) "
        clause = re.sub(f"({lead}){_pattern(state)}", r"\1done", clause)
    return clause


def _is_refused(clause: str, state: str, states: tuple[str, ...]) -> bool:
    clause = _without_results(clause, states)
    negation = _NOT.search(re.sub(r"not found|must not", "", clause))
    named = _states_in(clause, states)
    if negation is None:
        return state in named
    is_demanded = _states_in(clause[negation.start() :], states)
    return state not in named if is_demanded else state in named
