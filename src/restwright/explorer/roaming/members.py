"""Each member of an enum in turn. A rule may be wrong for one kind of record only, and several steps later."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.discovery import Field
from restwright.explorer.examining import examine
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Route
from restwright.explorer.world import World
from restwright.readers.prose.names import is_state
from restwright.runner import Episode

_MAX_MEMBERS = 8
_HINDRANCE = 4  # a route that failed with a member counts as this many steps taken with it


def member_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    longest = max((len(_members(field)) for field in form.data), default=0)
    for _ in range(longest - 1):
        yield int(form.is_update), _with_unseen_members


def _members(field: Field) -> list[Any]:
    return [member for member in field.schema.enum[:_MAX_MEMBERS] if member is not None]


def _with_unseen_members(world: World, intent: Intent) -> Episode[None]:
    experience, operation = world.experience, intent.operation
    values = {}
    for field in world.forms.of(operation).data:
        for member in _members(field):
            is_seen = (operation.name, field.place, f"={member}") in experience.behaviours
            if not is_seen and not experience.count("member tried", operation, field.place, member):
                values[field.place] = member
                break
    if values:
        choices = tuple((place, f"={member}") for place, member in values.items())
        yield from examine(world, replace(intent, values=intent.values | values, choices=choices), "member")


def with_rare_members(world: World, route: Route) -> Route:
    """Its records get the members that its later steps have met least. Namesakes agree, as currencies must."""
    chosen: dict[str, Any] = {}
    legs = []
    for index, leg in enumerate(route):
        values = {}
        for field in _kinds(world, leg.intent) if leg.made is not None else ():
            if chosen.get(field.name) not in _members(field):
                chosen[field.name] = _rarest(world, field, route[index:])
            values[field.place] = chosen[field.name]
        legs.append(replace(leg, intent=replace(leg.intent, values=leg.intent.values | values)))
    return tuple(legs)


def note_hindrance(world: World, route: Route) -> None:
    for leg in route:
        for field in _kinds(world, leg.intent):
            if field.place in leg.intent.values:
                world.experience.count("hindered", field.name, str(leg.intent.values[field.place]))


def _kinds(world: World, intent: Intent) -> list[Field]:
    return [field for field in world.forms.of(intent.operation).data if _members(field) and not is_state(field.name)]


def _rarest(world: World, field: Field, ahead: Route) -> Any:
    experience = world.experience

    def familiarity(member: Any) -> float:
        met = sum(min(experience.times("carried", leg.intent.operation, field.name, member), 2) for leg in ahead)
        return met + _HINDRANCE * experience.times("hindered", field.name, str(member)) + world.rng.random()

    member = min(_members(field), key=familiarity)
    for leg in ahead:
        experience.count("carried", leg.intent.operation, field.name, member)
    return member
