"""The kinds of fact that say how a service is used: its records, their keys, and what each request needs."""

from typing import Annotated, Any, Literal, NotRequired

from pydantic import AfterValidator, ConfigDict, with_config
from typing_extensions import TypedDict

from restwright.facts.model import Kind
from restwright.scenario import ExpressionError, parse

_closed = with_config(ConfigDict(extra="forbid"))


def _readable(place: str) -> str:
    try:
        parse(place.replace("(", "(step.", 1) if place.startswith("last_segment(") else f"step.{place}")
    except ExpressionError:
        raise ValueError("write a place such as body.id, request.body.name or location") from None
    return place


AnswerPlace = Annotated[str, AfterValidator(_readable)]


@_closed
class SourceData(TypedDict, total=False):
    """Empty for a value that is made up."""

    record: str  # a resource, of which the run makes a record
    listed: str  # a list, from which an existing record is taken
    answer: str  # any operation
    at: AnswerPlace
    item: int
    rank: int
    user: Literal["first", "second"]


@_closed
class PreludeData(TypedDict):
    operation: str
    on: NotRequired[str]
    send: NotRequired[list[str]]
    values: NotRequired[dict[str, Any]]
    user: NotRequired[Literal["first", "second"]]


@_closed
class FormData(TypedDict, total=False):
    media: str
    branch: int
    like: str
    file: str
    patch: Literal["add", "replace"]
    slashes: bool


@_closed
class RecipeData(TypedDict, total=False):
    send: dict[str, dict[str, Any]]  # with its schema, if the document does not have the input
    omit: list[str]
    amounts: list[str]
    constraints: dict[str, dict[str, Any]]
    values: dict[str, Any]
    sources: dict[str, SourceData]
    before: list[PreludeData]
    made_with: dict[str, dict[str, Any]]
    form: FormData
    dates: Literal["days", "hours", "past", "today"]
    spread: int
    user: Literal["first", "second"]
    echo: bool
    fresh: bool
    alone: bool


@_closed
class PagingData(TypedDict):
    kind: Literal["none", "offset", "number", "cursor"]
    size: NotRequired[str]
    parameter: NotRequired[str]
    first: NotRequired[int]
    next: NotRequired[list[str]]


@_closed
class SuccessData(TypedDict):
    at: list[str]
    value: Any


@_closed
class LookupData(TypedDict):
    by: str
    key: str


def _input(subject: str) -> str:
    operation, _, place = subject.rpartition(" ")
    return f"{place} of {operation}" if operation else place


def describe_source(source: SourceData) -> str:
    if "record" in source:
        return f"the {source.get('at', 'key')} of a record at {source['record']}"
    if "listed" in source:
        return f"the key of a record that {source['listed']} shows"
    if "answer" in source:
        whose = " for the second user" if source.get("user") == "second" else ""
        return f"{source.get('at', 'body')} of the answer to {source['answer']}{whose}"
    return "a made-up value"


def describe_recipe(recipe: RecipeData) -> list[str]:
    """What a request needs beyond what the document requires, a phrase each."""
    needs = [f"with {place}" for place in recipe.get("send", {}) if place not in recipe.get("sources", {})]
    needs += [f"without {place}" for place in recipe.get("omit", [])]
    for place, keywords in recipe.get("constraints", {}).items():
        needs.append(f"with {place} having " + " and ".join(f"{name} {value}" for name, value in keywords.items()))
    needs += [f"with {place} set to {value!r}" for place, value in recipe.get("values", {}).items()]
    needs += [f"with {place} as {describe_source(source)}" for place, source in recipe.get("sources", {}).items()]
    needs += [f"after {prelude['operation']}" for prelude in recipe.get("before", [])]
    for resource, values in recipe.get("made_with", {}).items():
        needs.append(f"for a record at {resource} that was created with {values}")
    needs += [f"with the body's {name} being {value}" for name, value in recipe.get("form", {}).items()]
    flags = {
        "dates": "with dates in their order",
        "spread": "at a time that is not taken",
        "user": "as the second user",
        "echo": "with the values that the record already has",
        "alone": "under a parent of its own",
    }
    return needs + [phrase for name, phrase in flags.items() if recipe.get(name)]


def _recipe(operation: str, recipe: RecipeData) -> str:
    return f"{operation} succeeds {', '.join(describe_recipe(recipe)) or 'as it is documented'}."


def _key(creator: str, places: dict[str, str]) -> str:
    if not places:
        return f"Nothing in the answer to {creator} leads to the new record."
    return f"After {creator}, " + " and ".join(f"{{{name}}} is {place}" for name, place in places.items()) + "."


def _paging(operation: str, paging: PagingData) -> str:
    size = f", and {paging['size']} sets the size of a page" if "size" in paging else ""
    if paging["kind"] == "none":
        return f"{operation} has no parameter that selects a page{size}."
    return f"{operation} selects a page by the {paging['kind']} in {paging.get('parameter')}{size}."


CREATOR = Kind("creator", lambda resource, operation: f"{operation} creates the records at {resource}.", str)
READ = Kind("read", lambda operation, reads: f"{operation} {'only reads' if reads else 'may write'}.", bool)
KEY = Kind("key", _key, dict[str, AnswerPlace])
LOOKUP = Kind(
    "lookup",
    lambda creator, how: f"After {creator}, the key is {how['key']} of the listed record with the {how['by']} sent.",
    LookupData,
)
ENVELOPE = Kind(
    "envelope",
    lambda operation, place: f"{operation} answers with the record at {'.'.join(['body', *map(str, place)])}.",
    list[str | int],
)
VOLATILE = Kind(
    "volatile",
    lambda resource, names: f"Reading a record at {resource} changes {', '.join(names) or 'none of its fields'}.",
    list[str],
)
PAGING = Kind("paging", _paging, PagingData)
SOURCE = Kind("source", lambda subject, source: f"{_input(subject)} takes {describe_source(source)}.", SourceData)
AMOUNT = Kind(
    "amount", lambda subject, is_so: f"{_input(subject)} {'is an amount' if is_so else 'may name a record'}.", bool
)
FIXED = Kind("fixed", lambda subject, value: f"{_input(subject)} is always sent as {value!r}.")
FIELD = Kind("field", lambda subject, schema: f"{_input(subject)} exists, with the schema {schema}.", dict[str, Any])
RECIPE = Kind("recipe", _recipe, RecipeData)
UNREACHED = Kind("unreached", lambda operation, reason: f"No way was found to make {operation} succeed: {reason}", str)
SUCCESS = Kind(
    "success",
    lambda _, mark: f"A 2xx is a refusal unless body.{'.'.join(mark['at'])} is {mark['value']!r}.",
    SuccessData,
)
LAG = Kind("lag", lambda _, seconds: f"A write may take {seconds:g} s to show in reads.", float)
MAIL_DOMAIN = Kind(
    "mail-domain", lambda _, domain: f"Mail addresses are at {domain}.", Literal["example.test", "example.com"]
)
