"""What descriptions say about the effect of a write."""

from restwright.facts import Fact
from restwright.readers.prose.text import quote, stated_rule
from restwright.spec import Operation

_CONDITIONAL = (
    r"\b(only|ignored?|if|unless|when|requires?|deprecated|cannot|can't|immutable|computed|overrid\w+|always"
    r"|returned as|whole|nearest|clamp\w*|normali[sz]\w*|saniti[sz]\w*|mask\w*|convert\w*|truncat\w*|generat\w*)\b"
)
_OMITTED = r"(omitted|left out|not (sent|given|provided|specified|included))"
_RESETS = rf"{_OMITTED}.*\b(default|cleared|reset|removed|null)"
_KEEPS = (
    rf"{_OMITTED}.*\b(keep|kept|unchanged|retain|preserved)|only the .* (are|will be) (changed|updated)"
    r"|(?<!not )\bsupports (sparse|partial) updates"
)
_NULL_KEEPS = r"\bnull\b.*\b(ignor|unchanged|keep|kept|retain|no effect|not (be )?(chang|updat))|non-null"
_NULL_CLEARS = r"\bnull\b.*\b(clear|remove|unset|erase)|\b(clear|remove|unset|erase).*\bnull\b"
_SOFT = (
    r"archiv|soft|deactivat|disabl|trash|\bmark(s|ed)?\b|cancel|schedul|asynchron|eventually|reset|revert"
    r"|(stay|remain)s? (readable|visible|available)"
)
_GIVES_BACK = r"\b(back (in|to|into)|restor|releas|refund|restock|credit(ed|s)|frees?\b|returned to)"
_NOT_ITS_OWN = r"recommend|suggest|similar|related|available|eligible|could|can |may |\ball\b.*\b(visible|access)"
_LAGS = r"eventual(ly)? consisten|(may|can|might) (lag|be stale|take .* to (show|appear|propagate))"


def is_conditional(description: str) -> bool:
    """The service may rightly store something other than what was sent."""
    return bool(quote(_CONDITIONAL, description))


def is_deprecated(description: str) -> bool:
    return "deprecated" in description.lower()


def is_encoded(description: str) -> bool:
    return "base64" in description.lower()


def resets_the_rest(update: Operation) -> Fact | None:
    return stated_rule(update.name, quote(_RESETS, update.prose))


def keeps_the_rest(update: Operation) -> Fact | None:
    return stated_rule(update.name, quote(_KEEPS, update.prose))


def replaces(update: Operation) -> bool:
    return bool(quote(r"\breplaces?\b", update.prose))


def null_keeps(update: Operation, description: str) -> bool:
    return bool(quote(_NULL_KEEPS, description, update.prose))


def null_clears(update: Operation, description: str) -> Fact | None:
    return stated_rule(update.name, quote(_NULL_CLEARS, description, update.prose))


def deletes_softly(delete: Operation) -> bool:
    return bool(quote(_SOFT, delete.prose))


def may_create(update: Operation) -> bool:
    return "201" in update.responses or bool(quote(r"creat|upsert|restor|insert", update.prose))


def gives_back(undo: Operation) -> str:
    """The sentence that promises to return what was taken, or nothing."""
    return quote(_GIVES_BACK, undo.prose)


def ignores_a_parameter(operation: Operation) -> bool:
    return bool(quote("ignored", *(parameter.description for parameter in operation.parameters)))


def lists_its_own(listing: Operation) -> bool:
    """A list below a record may instead hold suggestions for it."""
    return not quote(_NOT_ITS_OWN, listing.prose)


def may_lag(read: Operation) -> bool:
    return bool(quote(_LAGS, read.prose))
