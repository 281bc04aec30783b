"""Which resource an input may name, from its name, its description and its schema."""

import re
from dataclasses import dataclass
from itertools import pairwise

from restwright.readers.keys import kinds_in_path
from restwright.readers.names import KEY_WORDS, is_bounded, is_plural, looks_like_id, names_an_amount
from restwright.spec import Schema
from restwright.words import mentions, noun, singular, snake, vocabulary, words

_ABBREVIATIONS = {"organization": "org", "organisation": "org", "repository": "repo", "application": "app"}
_FOREIGN = vocabulary("external remote upstream")  # the key of a record in another system
_ID_OF = re.compile(
    r"\W*(?:(?:the|an?|list of|array of|unique) )*(?:id|uuid|identifier)s? of (?P<kind>[\w'\u2019 -]+?)"
    r"(?: (?:to|that|which|whose|for|of|being|this)\b|[.,;:(]|$)",
    re.I,
)
_KIND_ID = re.compile(r"\W*(?P<kind>(?:[\w'\u2019-]+ ){1,3})(?:id|uuid)s?(?:\.|$)", re.I)
_PREFIXED = re.compile(r"([A-Za-z]{2,12}[_-])[A-Za-z0-9]{4,}")
_ELSEWHERE = _FOREIGN | vocabulary("in at your")


@dataclass(frozen=True)
class Naming:
    """What an input is called after."""

    nouns: list[str]  # the likeliest first: `source_account_id` is a source account, or else an account
    is_parent: bool = False  # it names another record of the kind that is being written


def naming(name: str, schema: Schema, description: str) -> Naming | None:
    """None unless the input reads as a key."""
    one = schema.items if schema.type == "array" else schema
    parts = [singular(word) for word in words(name)]
    if one.type not in ("string", "integer", "number") or one.enum or not parts:
        return None
    ends_in_key = parts[-1] in KEY_WORDS and len(parts) > 1
    stem = parts[:-1] if ends_in_key else parts
    if stem[0] in _FOREIGN:
        return None
    if stem == ["parent"] and (ends_in_key or one.type == "integer"):
        return Naming([], is_parent=True)
    if ends_in_key:
        return Naming(_endings(stem))
    if (kinds := kinds_in_path(one)) and kinds[-1] == stem[-1]:
        return Naming(_endings(stem))
    if described := _described_kind(description):
        return Naming([*_endings(stem), *_endings(described)])
    said_to_be_id = one.type == "integer" and mentions(description, {"id", "ids"})
    if said_to_be_id or one.get("format") == "uuid" or _may_be_a_bare_key(name, schema, one):
        return Naming(["_".join(stem)])
    return None


def _endings(parts: list[str]) -> list[str]:
    return ["_".join(parts[start:]) for start in range(len(parts))]


def _described_kind(description: str) -> list[str]:
    """The words for what an input is the id of, if its description opens by saying so."""
    found = _ID_OF.match(description) or _KIND_ID.match(description)
    if found is None or mentions(found["kind"], _ELSEWHERE):
        return []
    return [singular(word) for word in words(found["kind"])]


def key_name(name: str, description: str) -> str:
    """What an input would be called if its name said as much as its description: `sender_id` for `sender`."""
    return f"{name}_id" if _described_kind(description) and KEY_WORDS.isdisjoint(words(noun(name))[-1:]) else name


def catalogue_names(name: str, description: str) -> list[str]:
    """What a list may be called whose items an input names."""
    stem = [singular(word) for word in words(name)]
    stem = stem[:-1] if len(stem) > 1 and stem[-1] in KEY_WORDS else stem
    return [*_endings(stem), *_endings(_described_kind(description))]


def key_prefix(key: str) -> str:
    """The `cus_` of `cus_9f2c41d7`. Empty if the key has no such mark of its kind."""
    found = _PREFIXED.fullmatch(key)
    return found[1] if found else ""


def namesakes(name: str, schema: Schema) -> list[str]:
    """The nouns that a text is called after. `home_address` may hold the key of an address, or as well a street."""
    one = schema.items if schema.type == "array" else schema
    if one.type != "string" or one.enum or one.get("format") or is_plural(name) != (schema.type == "array"):
        return []
    return _endings([singular(word) for word in words(name)])


def _may_be_a_bare_key(name: str, schema: Schema, one: Schema) -> bool:
    """`author: 7` and `tags: [3]` may name records, by key or by address. `seats: 2` and `rating: 5` are amounts."""
    is_amount = names_an_amount(name) or is_bounded(one)
    fits = one.get("format") == "uri" or (one.type == "integer" and not is_amount)
    return fits and is_plural(name) == (schema.type == "array")


def spellings(name: str) -> list[str]:
    return [name, _ABBREVIATIONS[name]] if name in _ABBREVIATIONS else [name]


def resemblance(name: str, prose: str, resource: str, variables: list[str]) -> float:
    """From 0 to 1: how much an input, and what is said of it, points at a resource with these path variables."""
    if name in variables and snake(name) not in KEY_WORDS:
        return 1.0
    stem = [word for word in noun(name).split("_") if word not in KEY_WORDS]
    parts = resource.split("_")
    if stem == parts:
        return 0.9
    if set(stem) & set(parts):
        return 0.7
    if names_kind(prose, resource):
        return 0.6
    if any(len(word) > 2 and parts[-1].startswith(word) for word in stem):
        return 0.5
    return 0.0


def names_kind(text: str, resource: str) -> bool:
    return f"_{resource}_" in f"_{noun(text)}_"


def likeness(wanted: str, offered: str, holder: str, prose: str = "") -> float:
    """From 0 to 1: how likely it is that a field called `offered`, of a `holder`, is the value for an input."""
    ours = noun(wanted)
    theirs = noun(offered)
    is_generic = theirs in KEY_WORDS
    if ours == theirs and not is_generic:
        return 1.0
    if ours in (f"{holder}_{theirs}", f"{holder.rpartition('_')[2]}_{theirs}"):
        return 0.95
    spelled = holder if is_generic else theirs
    if ours in (spelled, spelled.replace("_", "")) or theirs == f"default_{ours}":  # a path may run words together
        return 0.9
    our_words = set(ours.split("_")) - KEY_WORDS
    their_words = set(f"{holder}_{theirs}".split("_") if is_generic else theirs.split("_")) - KEY_WORDS
    both_ids = looks_like_id(wanted, Schema()) == looks_like_id(offered, Schema())
    if our_words & their_words:
        return 0.7 if both_ids else 0.5
    if their_words and their_words <= set(noun(prose).split("_")):
        return 0.45 if both_ids else 0.35
    return 0.3 if ours.rpartition("_")[2] == theirs.rpartition("_")[2] else 0.0


def is_spoken_of(word: str, text: str) -> bool:
    """Whether a text uses some form of a word: "must be approved" speaks of `approve`, "log-in" of `login`."""
    stem = noun(word).rpartition("_")[2].rstrip("e")[:6]
    said = words(text)
    is_split = any(singular(first + second) == noun(word) for first, second in pairwise(said))
    return len(stem) > 2 and (is_split or any(other.startswith(stem) for other in said))
