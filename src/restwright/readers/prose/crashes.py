"""What the body of a crash says about its cause."""

import re
from collections.abc import Iterator
from typing import Any

from restwright.words import vocabulary

_EXCEPTION = re.compile(r"\b[A-Z]\w*(?:Error|Exception|Violation)\b|\bSQLSTATE\b|\bpanic:|\bconstraint failed\b")
_SAYS_NOTHING = re.compile(
    r"(Internal|Unknown|Unexpected|Unhandled|Generic|Server|Http|HTTP|Api|API)\w*|RuntimeException"
)
_FRAME = re.compile(r'File "[^"]+", line \d+, in (\w+)')
_VARIES = re.compile(r"""'[^']*'|"[^"]*"|`[^`]*`|\[[^\]]*\]|\S*(?:[\d/@=]|\w\.\w)\S*|[^\x20-\x7e]+""")
_MARKUP = re.compile(r"<(style|script)\b.*?</\1>|<[^<>]*>", re.S | re.I)
_STOCK_WORDS = vocabulary(
    "a an the this that it is was were be been has have had and or of to in on for with while by our your we you us "
    "there either more no not error errors exception problem failure failed internal server service request unknown "
    "unexpected unexpectedly unhandled programmatic occurred encountered happened something went wrong sorry oops "
    "please try again later contact support administrator team developers informed notified consult see check log "
    "logs details message available could unable complete process processing overloaded got itself trouble application"
)
_PARTICULAR = 2  # words
_MAX_WORDS = 12


def exceptions(text: str) -> str:
    """The exceptions that it names, and the innermost function of a Python traceback. Nothing if it names none."""
    named = [name for name in dict.fromkeys(_EXCEPTION.findall(text[:20_000])) if not _SAYS_NOTHING.fullmatch(name)]
    return " ".join([*named[:3], *_FRAME.findall(text)[-1:]]) if named else ""


def complaint(body: Any, sent: Any) -> str:
    """Its first clause that says something particular, without ids, times, paths, quotations and the values sent.

    Nothing if it only says that there was an error.
    """
    values = sorted((value for value in _texts(sent) if len(value) > 2), key=len, reverse=True)
    for text in _texts(body):
        text = _MARKUP.sub("\n", text[:4000])
        for value in values:
            text = text.replace(value, "")
        for clause in re.split(r"[:;\n]", _VARIES.sub("", text)):
            said = re.findall(r"[a-z_]+", clause.lower())
            if len(set(said) - _STOCK_WORDS) >= _PARTICULAR:
                return " ".join(said[:_MAX_WORDS])
    return ""


def _texts(value: Any) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _texts(child)
