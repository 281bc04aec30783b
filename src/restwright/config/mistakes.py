"""Saying what is wrong with a config, without showing a value: it may be a secret."""

from collections.abc import Iterator
from difflib import get_close_matches
from typing import Any, get_args, get_origin

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

_MOST = 10
_WORDING = {
    "missing": "this key is required",
    "model_type": "write it as a table",
    "dict_type": "write it as a table",
    "list_type": "write it as a list",
    "string_type": "write it as text, in quotes",
}


def describe(error: ValidationError, model: type[BaseModel]) -> str:
    """A line for each mistake."""
    mistakes = sorted(error.errors(), key=lambda mistake: mistake["type"] != "extra_forbidden")
    return "\n".join(f"  {_place(mistake)}: {_problem(mistake, model)}" for mistake in mistakes[:_MOST])


def _place(mistake: ErrorDetails) -> str:
    return ".".join(str(key + 1 if isinstance(key, int) else key) for key in mistake["loc"])


def _problem(mistake: ErrorDetails, model: type[BaseModel]) -> str:
    if mistake["type"] != "extra_forbidden":
        wording = _WORDING.get(mistake["type"], mistake["msg"])
        return wording.removeprefix("Value error, ").replace("Input should", "it should")
    *table, key = mistake["loc"]
    key, paths = str(key).lower().replace("-", "_"), list(keys_of(model))
    siblings = [path[-1] for path in paths if len(path) == len(table) + 1 and _leads_to(path, table)]
    elsewhere = [path for path in paths if path[-1] == key and key not in siblings]
    if close := get_close_matches(key, siblings, n=1, cutoff=0.8 if elsewhere else 0.6):
        return f"unknown key; did you mean `{close[0]}`?"
    if elsewhere:
        home = ".".join(min(elsewhere, key=len)[:-1])
        return f"unknown key here; it belongs {f'under [{home}]' if home else 'above the first [table]'}"
    return f"unknown key; the keys here are {', '.join(siblings)}"


def _leads_to(path: tuple[str, ...], table: list[str | int]) -> bool:
    return all(known in ("NAME", given) for known, given in zip(path, table, strict=False))


def keys_of(kind: Any, table: tuple[str, ...] = ()) -> Iterator[tuple[str, ...]]:
    """The path of every key. `NAME` stands for a name that the user chooses, or a place in a list."""
    if get_origin(kind) is None and isinstance(kind, type) and issubclass(kind, BaseModel):
        for name, field in kind.model_fields.items():
            yield (path := (*table, field.alias or name))
            yield from keys_of(field.annotation, path)
    for member in get_args(kind):
        yield from keys_of(member, (*table, "NAME") if get_origin(kind) in (dict, list) else table)
