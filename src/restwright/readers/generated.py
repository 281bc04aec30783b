"""Values that a service makes up, which differ between two of its instances although one instance repeats them.

Replay shows what varies within an instance. What varies only between instances shows only in its looks or its name.
"""

import re
from functools import lru_cache
from itertools import pairwise

from restwright.dates import DATE, ZONE
from restwright.words import mentions, snake, vocabulary, words

TOKEN = "{token}"
LABELS = ("slug", "name", "title", "key", "code", "login", "username", "label")  # what may name an item of a list
_IDS = vocabulary("id ids uuid uuids guid sid uid pk")
_SECRETS = vocabulary("password passwd secret passphrase token apikey credential credentials")
_OF_THE_MACHINE = vocabulary("took elapsed uptime latency pid hostname host port ip addr memory cpu nonce")
_MESSAGES = vocabulary("message msg detail details warning warnings hint")
_MONTHS = "Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec"
_MASKS = (
    (re.compile(r"\b[a-z][a-z0-9+]*://[^/\s\"'<>?]+"), "{origin}"),
    (re.compile(r"\b(\d{1,3}(\.\d{1,3}){3}|localhost)(:\d+)?\b"), "{host}"),
    (re.compile(rf"{DATE.pattern}[T ]\d\d(:|%3A)\d\d((:|%3A)\d\d(\.\d+)?)?( ?{ZONE.pattern})?"), "{time}"),
    (re.compile(r"\b(Mon|Tue|Wed|Thu|Fri|Sat|Sun)\w*,? "), ""),
    (re.compile(rf"\b{DATE.pattern}\b"), "{date}"),
    (
        re.compile(
            rf"\b(\d\d?[./-]\d\d?[./-]\d{{4}}|\d{{4}}/\d\d/\d\d|(\d\d?[ -])?({_MONTHS})\w*[ -]+(\d\d?,? )?\d{{4}})\b"
        ),
        "{written date}",
    ),
    (re.compile(r"\b\d\d?:\d\d:\d\d(\.\d+)?\b"), "{clock}"),
    (re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<![0-9a-z])[0-9a-f]{8,}(?![0-9a-z])", re.I), TOKEN),
)
_DATED = re.compile(r"\d")
_RUN = re.compile(r"[A-Za-z0-9+=_-]{12,}")
_PEM = re.compile(r"-----BEGIN |^ey[\w-]{10,}\.|^[A-Za-z0-9+/=_-]{60,}$")


def names_an_id(name: str) -> bool:
    return bool(words(name)) and words(name)[-1] in _IDS


@lru_cache(maxsize=4096)
def names_a_made_up_value(name: str) -> bool:
    """A secret, or something of the machine, such as how long a request took."""
    return names_a_secret(name) or mentions(name, _OF_THE_MACHINE)


def names_a_secret(name: str) -> bool:
    is_key = snake(name).endswith(("api_key", "secret_key", "private_key", "access_key"))
    return is_key or not _SECRETS.isdisjoint(words(name)[-1:])


def names_a_message(name: str) -> bool:
    return snake(name) in _MESSAGES


@lru_cache(maxsize=16384)
def masked(text: str) -> str:
    """The text with a placeholder for each address, time and random token in it."""
    if _PEM.search(text):
        return TOKEN
    for pattern, placeholder in _MASKS if _DATED.search(text) or "://" in text else ():
        text = pattern.sub(placeholder, text)
    return _RUN.sub(lambda run: TOKEN if _looks_random(run[0]) else run[0], text)


def holds_a_token(text: str) -> bool:
    return TOKEN in masked(text)


def _looks_random(run: str) -> bool:
    """Words, also in camelCase, change between small letters, capitals and digits much less often than a token does."""
    kinds = ["digit" if char.isdigit() else char.isupper() for char in run if char.isalnum()]
    changes = sum(before != after and (before, after) != (True, False) for before, after in pairwise(kinds))
    return changes >= max(4, len(kinds) / 5)
