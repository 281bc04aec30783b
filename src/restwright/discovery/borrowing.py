"""Values for inputs that name records which the run cannot create: users, catalogue entries, derived items."""

from collections.abc import Iterator
from typing import Any

from restwright.discovery.drafting import Context
from restwright.discovery.fields import Field
from restwright.discovery.instances import fits, key_places, record_place
from restwright.discovery.lists import items_place
from restwright.discovery.memory import Memory
from restwright.runner import Outcome
from restwright.runner.pages import dig
from restwright.scenario import Role, at, ref
from restwright.words import mentions, snake, vocabulary, words

_PEOPLE = vocabulary("user username owner login collaborator assignee member author reviewer")


def names_a_person(field: Field) -> bool:
    return mentions(field.name, _PEOPLE)


def people(memory: Memory, field: Field, others_first: bool) -> Iterator[Any]:
    """The testers themselves. A write, such as following or inviting, usually needs the other one."""
    roles: tuple[Role, ...] = ("second", "first") if others_first else ("first", "second")
    for profile in filter(None, map(memory.profiles.get, roles)):
        wrap = record_place(profile.body, "user")
        wanted = "id" if field.looks_like_id or field.schema.type == "integer" else "login"
        for place in key_places(dig(profile.body, wrap), wanted, "user", field.schema):
            yield ref(at(f"{profile.name}.body", (*wrap, *place)))
            break


def from_listing(listing: Outcome, field: Field, resource: str) -> Iterator[Any]:
    if (
        listing.ok
        and (place := items_place(listing.body, resource)) is not None
        and (items := dig(listing.body, place))
    ):
        first = at(f"{listing.name}.body", (*place, 0))
        if fits(items[0], field.schema):
            yield ref(first)
        yield from (ref(at(first, key)) for key in key_places(items[0], field.name, resource, field.schema))


def from_context(context: Context, field: Field) -> Iterator[Any]:
    """A field of a parent or a relative with the same name, or its default: `default_branch` for `branch`."""
    wanted = snake(field.name)
    for instance in reversed(context.values()):
        for key, value in instance.data.items():
            if (
                snake(key) in (wanted, f"default_{wanted}")
                and wanted not in ("id", "name")
                and fits(value, field.schema)
            ):
                yield ref(at(instance.record, [key]))
    for instance in context.values():
        for key, value in instance.data.items():
            if (
                words(key)[:1] == ("default",)
                and fits(value, field.schema)
                and words(key)[-1] in field.description.lower()
            ):
                yield ref(at(instance.record, [key]))


def from_memory(memory: Memory, field: Field) -> Iterator[Any]:
    if snake(field.name) not in ("id", "name"):
        yield from (value for value in memory.values.get(snake(field.name), ()) if fits(value, field.schema))
