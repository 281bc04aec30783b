"""Short strings that match a regular expression."""

import random
import re
import string
import warnings
from functools import lru_cache

from rstr.xeger import Xeger

MAX_LENGTH = 5000
_CLASSES = {"L": "a-zA-Z", "Ll": "a-z", "Lu": "A-Z", "N": "0-9", "Nd": "0-9", "Alpha": "a-zA-Z", "Alnum": "a-zA-Z0-9"}
_TOKEN = re.compile(
    r"\\[pP](?:\{(\w+)\}|(\w))|\\.|\[\^?|\]|\{(\d+)(,?)(\d*)\}[?+]?|\(\?<(?![=!])\w+>|\(\?|[*+][?+]?|.", re.S
)
_TAME = {r"\w": "a-z", r"\S": "a-z", r"\d": "0-9", r"\s": " "}


@lru_cache(maxsize=2048)
def _tamed(pattern: str, repeat: int) -> str | None:
    """The pattern in Python's dialect, with open repeats bounded and wide classes narrowed to letters."""
    parts, in_class, growth = list[str](), False, 1
    for match in _TOKEN.finditer(pattern):
        token = match[0]
        if members := _CLASSES.get(match[1] or match[2], "_") if match[1] or match[2] else _TAME.get(token):
            token = members if in_class else f"[{members}]"
        elif in_class:
            in_class = token != "]"
        elif token.startswith("["):
            in_class = True
        elif match[3] or token[0] in "*+":
            low = int(match[3][:9]) if match[3] else int(token[0] == "+")
            high = low if match[3] and not match[4] else int(match[5][:9]) if match[5] else low + repeat
            grouped = parts[-1:] == [")"]
            high = max(low, min(high, low + (2 if grouped else repeat)))
            growth *= max(high, 1) if grouped else 1
            if low > MAX_LENGTH or growth * high > 10**7:
                return None
            token = f"{{{low if grouped else max(low, min(high, repeat // 2))},{high}}}"
        elif token.startswith("(?<"):
            token = "("
        else:
            token = {".": "[a-z]", r"\z": "$"}.get(token, token)
        parts.append(token)
    return "".join(parts)


def matching(pattern: str, rng: random.Random, repeat: int = 10) -> str | None:
    """A string that probably matches: lookarounds are not solved, so the caller validates."""
    if (tamed := _tamed(pattern, repeat)) is None:
        return None
    try:
        with warnings.catch_warnings(action="ignore"):
            text = str(Xeger(rng).xeger(tamed))
    except (re.error, KeyError, IndexError, ValueError, OverflowError, RecursionError):
        return None
    return "".join(c if c.isprintable() else rng.choice(string.ascii_lowercase) for c in text[:MAX_LENGTH])
