"""What the name of a field or of an action suggests."""

from restwright.words import mentions, noun, snake, vocabulary

STATE_WORDS = vocabulary("status state stage phase")
_RESTRICTING = STATE_WORDS | vocabulary("archived locked closed deleted disabled hidden draft visibility public")
_MANAGED = vocabulary("created updated modified timestamp owner author creator")
_MOVING = vocabulary("updated modified version revision etag last seen accessed view views visits hits")
_REWRITTEN = vocabulary("slug path handle url phone mobile position order rank index key")
_TAGS = vocabulary("tag label keyword category topic")
_FORMED = vocabulary("email url color")
_SELECTORS = vocabulary("fields select only exclude attributes projection")
_QUANTITIES = vocabulary("quantity qty seats units tickets")
_SUPPLIES = vocabulary("stock available remaining inventory balance left")
_ON_HAND = _SUPPLIES | vocabulary("free reserved occupied")
_RUNNING = vocabulary("next last number sequence lifetime ever size")
_FINAL = vocabulary("cancelled canceled refunded returned rejected expired voided")
_REVIVES = vocabulary(
    "reopen restore retry resume reactivate reinstate resubmit revert undo rerun restart refund archive delete"
)
_UNDOES = vocabulary("cancel return refund void release revoke withdraw")
_CLOSES = vocabulary("archive close lock freeze")
_INVERSES = {"enable": "disable", "activate": "deactivate", "pause": "resume", "close": "reopen", "archive": "restore"}


def is_state(name: str) -> bool:
    return mentions(name, STATE_WORDS)


def is_the_state(name: str) -> bool:
    """`status` is the record's own state; `payment_status` is only one of its states."""
    return snake(name) in STATE_WORDS


def chooses_state(name: str) -> bool:
    return is_state(name) or mentions(name, {"to"})


def restricts(name: str) -> bool:
    """A record that starts out archived or closed refuses much, and may be left out of lists."""
    return mentions(name, _RESTRICTING)


def is_managed(name: str) -> bool:
    """The service sets it, whatever a client sends."""
    return mentions(name, _MANAGED)


def moves_by_itself(name: str) -> bool:
    return mentions(name, _MOVING)


def is_rewritten(name: str) -> bool:
    """Services store it in a form of their own."""
    return mentions(name, _REWRITTEN)


def follows_a_rename(name: str) -> bool:
    return name in ("slug", "path")


def holds_tags(name: str) -> bool:
    return noun(name) in _TAGS


def has_a_form(name: str) -> bool:
    """Not any word will do as its value."""
    return mentions(name, _FORMED)


def is_password(name: str) -> bool:
    return "password" in name.lower()


def is_id(name: str) -> bool:
    return noun(name).endswith("id")


def refers_by_name(name: str) -> bool:
    return mentions(name, {"name"})


def is_expected_version(name: str) -> bool:
    return "expected" in name.lower()


def selects_fields(name: str) -> bool:
    return mentions(name, _SELECTORS)


def is_quantity(name: str) -> bool:
    return mentions(name, _QUANTITIES)


def is_supply(name: str) -> bool:
    return mentions(name, _SUPPLIES)


def is_on_hand(name: str) -> bool:
    """What one record takes from it, undoing that record gives back."""
    return mentions(name, _ON_HAND)


def only_grows(name: str) -> bool:
    return mentions(name, _RUNNING)


def is_final(state: str) -> bool:
    return state.lower() in _FINAL


def revives(verb: str) -> bool:
    return mentions(verb, _REVIVES)


def undoes(verb: str) -> bool:
    return mentions(verb, _UNDOES)


def closes(verb: str) -> bool:
    return mentions(verb, _CLOSES)


def inverses(verb: str) -> list[str]:
    return [f"un{verb}", _INVERSES[verb]] if verb in _INVERSES else [f"un{verb}"]
