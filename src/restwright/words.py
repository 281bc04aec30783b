"""Names as words, so that `projectSlug`, `project_slug` and `project-slugs` can be compared."""

import random
import re
import string
from functools import lru_cache

_WORD = re.compile(r"[A-Z]+s?(?![a-z])|[A-Z]?[a-z]+|\d+")
_PLACEHOLDER = re.compile(r"(\\.|[?^#%])")
_ALPHABETS = {"?": string.ascii_lowercase, "^": string.ascii_uppercase, "#": string.digits, "%": "0123456789abcdef"}
_IRREGULAR = {"people": "person", "children": "child", "indices": "index", "movies": "movie", "cookies": "cookie"}


@lru_cache(maxsize=16384)
def words(name: str) -> tuple[str, ...]:
    return tuple(word.lower() for word in _WORD.findall(name))


@lru_cache(maxsize=16384)
def snake(name: str) -> str:
    return "_".join(words(name))


def singular(word: str) -> str:
    if word in _IRREGULAR:
        return _IRREGULAR[word]
    if word.endswith("ies") and len(word) > 4:
        return word[:-3] + "y"
    if word.endswith("lves") and word != "valves":
        return word[:-3] + "f"
    if word.endswith(("sses", "xes", "ches", "shes", "tuses", "iases")) and word != "caches":
        return word[:-2]
    return word[:-1] if word.endswith("s") and not word.endswith(("ss", "us", "is", "ias")) and len(word) > 2 else word


@lru_cache(maxsize=16384)
def noun(name: str) -> str:
    """`OrderLines` and `order-line` are both `order_line`."""
    return "_".join(singular(word) for word in words(name))


def mentions(name: str, vocabulary: frozenset[str] | set[str]) -> bool:
    return not vocabulary.isdisjoint(words(name))


def vocabulary(text: str) -> frozenset[str]:
    return frozenset(text.split())


def fill_template(template: str, rng: random.Random) -> str:
    """`?` is a small letter, `^` a capital, `#` a digit and `%` a hex digit; a backslash escapes."""
    return "".join([text if is_fixed else rng.choice(text) for text, is_fixed in _template_parts(template)])


@lru_cache(maxsize=1024)
def _template_parts(template: str) -> list[tuple[str, bool]]:
    """Fixed texts, and the alphabets of the placeholders."""
    parts = []
    for index, piece in enumerate(_PLACEHOLDER.split(template)):
        if index % 2 and piece in _ALPHABETS:
            parts.append((_ALPHABETS[piece], False))
        elif piece:
            parts.append((piece[1] if index % 2 else piece, True))
    return parts


def escape_template(text: str) -> str:
    return re.sub(r"[?^#%\\]", r"\\\g<0>", text)
