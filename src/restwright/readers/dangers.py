"""What an operation's names, schemas and prose say about the harm that it may do."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from restwright.spec import Operation, Schema
from restwright.spec.model import VARIABLE
from restwright.words import mentions, noun, singular, snake, vocabulary, words

_LOCATIONS = {"path": "path", "query": "query", "headers": "header", "cookies": "cookie"}
_LARGEST_ID = 2**31 - 1  # a maximum this high only states the width of the type
_IDS = vocabulary("id uuid guid uid pk")
_NAMES = _IDS | vocabulary("key slug name code login username handle email sku identifier")
_AMOUNTS = vocabulary(
    "age amount balance bid budget capacity cent cost count credit day deposit depth discount duration fee guest "
    "height hour interval inventory length level limit max maximum min minimum minute month ms night offset page "
    "percent percentage period point position price priority qty quantity quota rank rate rating retry revision "
    "score seat second size star stock tax threshold time timeout timestamp total ttl version vote week weight width "
    "year"
)
_TEXTS = vocabulary("description summary body text content comment note message title reason etag match sha")
_PLAIN_FORMATS = vocabulary("date date-time time duration byte binary password decimal float double")
_PEOPLE = vocabulary("user username owner login collaborator assignee member author reviewer")
_SPEAKS_OF_A_KEY = re.compile(r"\b(ids?|identifiers?)\b", re.I)
_UPSERTS = re.compile(r"upsert|\bor (update|replace|overwrite)|(update|replace|overwrite)s? (it|the existing)", re.I)
_FOUND_ONE = re.compile(r"exist|already|updated|replaced", re.I)
_WIPES = vocabulary(
    "clear delete destroy drop erase flush overwrite prune purge remove reset restart restore rollback shutdown "
    "truncate wipe"
)
_CONFIRMS = vocabulary("confirm confirmed force hard permanent permanently")
_GET_THAT_DESTROYS = re.compile(r"/(delete|remove|destroy|purge|truncate|shutdown|restart)(/\{[^/]*\})?/?$", re.I)
_MOVES_BY_ITSELF = vocabulary("seen accessed access activity active login used visited viewed view")
_CLOCKS = vocabulary("ago elapsed uptime")  # they may move too slowly for two reads to show it

_LOGOUT = re.compile(r"/(log|sign)[-_]?(out|off)\b", re.I)
_SIGN_UP = re.compile(r"/(sign[-_]?up|register|registrations?)/?$", re.I)
_SELF = vocabulary("me user account profile self")
_ACCOUNT = _SELF | vocabulary("session token auth api_key apikey access_token credential")
_SECRETS = vocabulary("password passwd pwd mfa otp totp")
_LOGIN_PARTS = _SECRETS | vocabulary("username login")
_ENDINGS = vocabulary("revoke rotate deactivate")
_STANDING = vocabulary(
    "disable disabled enabled active suspend suspended close ban banned lock locked delete regenerate refresh reset "
    "role roles admin email username"
)


@dataclass(frozen=True)
class Input:
    """What the document says of one input."""

    is_key: bool = False  # it is called an id
    is_plain: bool = False  # a number in it is an amount, or no more than text
    is_person: bool = False
    is_list: bool = False
    choices: frozenset[str] = frozenset()
    examples: frozenset[str] = frozenset()  # those that could be the name of something


def read_input(operation: Operation, place: tuple[str, ...]) -> Input:
    """A place leaves out the indexes of lists: `("body", "lines", "quantity")`."""
    schemas, examples, description = _described(operation, place)
    name = [singular(word) for word in words(place[-1])]
    is_key = not _IDS.isdisjoint(name[-1:])
    said_to_be_key = bool(_SPEAKS_OF_A_KEY.search(description))
    is_plain = not _AMOUNTS.isdisjoint(name[-1:]) or not _TEXTS.isdisjoint(name[-1:])
    if not said_to_be_key:
        is_plain = is_plain or not _AMOUNTS.isdisjoint(name) or any(map(_is_plain, schemas))
    if any(schema.get("format") in _PLAIN_FORMATS for schema in schemas):
        examples = []
    return Input(
        is_key=is_key or (said_to_be_key and not is_plain),
        is_plain=is_plain and not is_key,
        is_person=not _PEOPLE.isdisjoint(name),
        is_list=any(schema.type == "array" for schema in schemas),
        choices=frozenset(str(member) for schema in schemas for member in schema.enum),
        examples=frozenset(filter(_could_be_a_name, examples)),
    )


def _described(operation: Operation, place: tuple[str, ...]) -> tuple[list[Schema], list[Any], str]:
    """The schemas that may apply at a place, the examples of it, and its description."""
    description = ""
    if place[0] == "body":
        roots, keys = [body.schema for body in operation.bodies[:1]], place[1:]
    elif parameter := operation.parameter(_LOCATIONS[place[0]], place[1]):
        roots, keys, description = [parameter.schema], place[2:], parameter.description
    else:
        return [], [], ""
    schemas = _alternatives(roots)
    examples = _examples(schemas, [])
    for key in keys:
        schemas = _alternatives(schema.at((key,)) for schema in schemas)
        inherited = [example[key] for example in examples if isinstance(example, dict) and key in example]
        examples = _examples(schemas, inherited)
    return schemas, examples, " ".join([description, *(schema.description for schema in schemas)])


def _alternatives(schemas: Iterable[Schema], depth: int = 3) -> list[Schema]:
    """These schemas, their branches and their items."""
    found = list(schemas)[:20]
    inner = [branch for schema in found for branch in schema.variants]
    inner += [schema.items for schema in found if schema.type == "array"]
    return found + _alternatives(inner, depth - 1) if inner and depth else found


def _examples(schemas: list[Schema], inherited: list[Any]) -> list[Any]:
    stated = [*inherited, *(example for schema in schemas for example in schema.get("examples", ()))]
    return [item for example in stated for item in (example if isinstance(example, list) else [example])]


def _is_plain(schema: Schema) -> bool:
    if schema.type == "boolean" or schema.get("format") in _PLAIN_FORMATS:
        return True
    greatest = schema.get("maximum", schema.get("exclusiveMaximum", _LARGEST_ID))
    return schema.type == "number" or greatest < _LARGEST_ID or "multipleOf" in schema.flat


def _could_be_a_name(example: Any) -> bool:
    """Short codes such as `EUR`, colours and whole sentences are not."""
    return isinstance(example, str) and len(example) > 3 and example[0] != "#" and len(example.split()) <= 3


@lru_cache(maxsize=4096)
def names_its_record(field: str) -> bool:
    """Whether other requests may select a record by this field of it."""
    name = words(field)
    return bool(name) and name[-1] in _NAMES and (len(name) == 1 or name[-1] not in _IDS)


def names_a_login(field: str) -> bool:
    return snake(field) in ("login", "username", "user_name", "email")


def moves_by_itself(field: str, of_tester: bool) -> bool:
    """Whether merely using the service may change a field, as it does `last_seen` and `view_count`."""
    name = [singular(word) for word in words(field)]
    if of_tester and not {"updated", "modified"}.isdisjoint(name):  # a login touches the account
        return True
    if not _CLOCKS.isdisjoint(name):
        return True
    is_measure = name[:1] == ["last"] or name[-1:] in (["at"], ["count"], ["view"])
    return is_measure and not _MOVES_BY_ITSELF.isdisjoint(name)


def names_a_person(template: str, variable: str) -> bool:
    """As the variables of `/users/{id}` and `/teams/{team}/{member_id}` do."""
    collection = template.partition(f"{{{variable}}}")[0].rstrip("/").rpartition("/")[2]
    return any(singular(word) in _PEOPLE | _SELF for word in words(f"{collection} {variable}"))


def says_it_upserts(operation: Operation) -> bool:
    """Whether a creation says that it may change a record that it finds, in place of making one."""
    answer = operation.responses.get("200")
    return bool(_UPSERTS.search(operation.prose) or (answer and _FOUND_ONE.search(answer.description)))


def may_upsert(operation: Operation) -> bool:
    """Some frameworks document both 200 and 201 for every POST."""
    return operation.method == "PUT" or {"200", "201"} <= operation.responses.keys()


def confirms_deletion(flag: str) -> bool:
    return mentions(flag, _CONFIRMS)


def belongs_to(record: Schema, holder: str) -> bool:
    """Whether a record names the one holder that it is in, as a device does with `room_id`."""
    return any(snake(name) in (holder, f"{holder}_id") for name in record.properties)


def takes_along(deletion: Operation, kind: str) -> bool:
    """Whether a deletion speaks of several records of another kind: "Deletes the room and its devices"."""
    last = kind.rpartition("_")[2]
    return any(word != last and singular(word) == last for word in words(deletion.prose))


def says_it_wipes(operation: Operation) -> bool:
    """Whether its summary begins as "Permanently delete all notes" does."""
    opening = [word for word in words(operation.summary or operation.description) if not word.endswith("ly")][:1]
    return not _WIPES.isdisjoint(map(singular, opening))


@lru_cache(maxsize=4096)
def path_wipes(template: str) -> bool:
    """`/purges` and `/notes/list-prune` do, `/restore-points` does not."""
    last = words(VARIABLE.sub("", template).rstrip("/").rpartition("/")[2])
    return bool(last) and (singular(last[-1]) in _WIPES or last[-1] == "all")


@lru_cache(maxsize=4096)
def get_destroys(template: str) -> bool:
    return bool(_GET_THAT_DESTROYS.search(template))


@lru_cache(maxsize=4096)
def logs_out(template: str) -> bool:
    return bool(_LOGOUT.search(template))


def harms_login(method: str, template: str, body: Any, testers: set[str], names_tester: bool) -> bool:
    """Whether a write may end or change a tester's login.

    `testers` are the path variables whose value is a tester's, and `names_tester` says that the body holds a login.
    """
    segments = [segment for segment in template.strip("/").split("/") if segment != "current"] or [""]
    nouns = [noun(VARIABLE.sub("", segment)) for segment in segments]
    # In /user/following/{name} the account itself is not what changes.
    is_nested = not _SELF.isdisjoint(segments[:-2])
    on_tester = not testers.isdisjoint(VARIABLE.findall(segments[-1])) and not is_nested
    on_some_account = nouns[-1] in _ACCOUNT or (not nouns[-1] and not _ACCOUNT.isdisjoint(nouns[-2:]))
    if (on_tester and method in ("DELETE", "PUT")) or (on_some_account and method == "DELETE"):
        return True
    if method == "POST" and _SIGN_UP.search(template) and not names_tester:
        return False
    fields = list(_field_names(body))
    if mentions(VARIABLE.sub("", template), _SECRETS):
        return True
    if any(mentions(field, _SECRETS) and (names_tester or mentions(field, {"old", "new"})) for field in fields):
        return True
    if not testers and _ACCOUNT.isdisjoint(nouns):
        return False
    changes = {snake(name).removeprefix("is_") for name in [VARIABLE.sub("", segments[-1]), *fields]}
    ends = mentions(VARIABLE.sub("", template), _ENDINGS)
    return ends or not _STANDING.isdisjoint(changes) or any(mentions(name, _LOGIN_PARTS | _ENDINGS) for name in fields)


def _field_names(body: Any, depth: int = 2) -> Iterator[str]:
    for name, child in body.items() if isinstance(body, dict) and depth else ():
        yield name
        yield from _field_names(child, depth - 1)
