"""Reading the common phrasings of descriptions."""

import re
from collections.abc import Iterable

from restwright.spec import Operation
from restwright.words import noun

_FILLERS = ("the", "a", "an", "its", "their", "all", "each", "every")


def sentences(text: str) -> list[str]:
    return [
        " ".join(part.split()) for part in re.split(r"(?<=[.!?])\s+|\n\s*\n|\n(?=[A-Z*-])", text[:4000]) if part.strip()
    ]


def quote(pattern: str, *texts: str) -> str:
    """The first sentence that matches, or nothing."""
    return next((s for text in texts for s in sentences(text) if re.search(pattern, s, re.I)), "")


def refusals(operation: Operation) -> list[str]:
    """What the document says about the answers that refuse a request for the state of things."""
    return [
        r.description for code, r in operation.responses.items() if code in ("400", "403", "409", "412", "422", "423")
    ]


def field_named(phrase: str, names: Iterable[str]) -> str | None:
    """`the line totals` is `line_total`."""
    wanted = "".join(word for word in noun(phrase).split("_") if word not in _FILLERS)
    return next((name for name in names if noun(name).replace("_", "") == wanted), None)
