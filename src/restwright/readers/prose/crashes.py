"""What the body of a crash says about its cause."""

import re
from collections.abc import Iterator
from typing import Any

_EXCEPTION = re.compile(r"\b[A-Z]\w*(?:Error|Exception|Violation)\b|\bSQLSTATE\b|\bpanic:|\bconstraint failed\b")
_SAYS_NOTHING = re.compile(
    r"(Internal|Unknown|Unexpected|Unhandled|Generic|Server|Http|HTTP|Api|API)\w*|RuntimeException"
)
_FRAME = re.compile(r'File "[^"]+", line \d+, in (\w+)')
_VARIES = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|\S*[\d/@]\S*|[^\x20-\x7e]+""")
_MAX_LENGTH = 300


def exceptions(text: str) -> str:
    """The exceptions that it names, and the innermost function of a Python traceback. Nothing if it names none."""
    named = [name for name in dict.fromkeys(_EXCEPTION.findall(text[:20_000])) if not _SAYS_NOTHING.fullmatch(name)]
    return " ".join([*named[:3], *_FRAME.findall(text)[-1:]]) if named else ""


def wording(body: Any, sent: Any) -> str:
    """Its words, without what differs from request to request: ids, times, paths, quotations and the values sent."""
    text = " ".join(line for part in _texts(body) for line in part[:2000].strip().splitlines()[:1])
    for value in sorted(_texts(sent), key=len, reverse=True):
        if len(value) > 2:
            text = text.replace(value, "")
    return " ".join(re.findall(r"[A-Za-z_]+", _VARIES.sub("", text)))[:_MAX_LENGTH]


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts(child)
