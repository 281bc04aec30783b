"""One read with many mixtures of valid values: made up, and taken from the lists near it."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from restwright.discovery import Field
from restwright.explorer.accusing import accuse
from restwright.explorer.drawing import Drawing
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Spot, last_name, part_at, parts
from restwright.explorer.sights import Sight, see
from restwright.explorer.world import World
from restwright.readers.lists import is_paging
from restwright.runner import Episode
from restwright.scenario import MISSING, at, ref
from restwright.words import noun

_VARIATIONS = 12
_MAX_LISTS = 3
_MAX_ITEMS = 4  # of one list, that give values


def intent_for(world: World, form: Form) -> Intent:
    """A plain read, about that one of the episode's records which has the most below it."""
    records = world.live(form.path[-1]) if form.path else []
    if not records:
        return Intent(form.operation)
    record = max(records, key=lambda record: len(world.dependents(record)) + world.rng.random())
    return Intent(form.operation, record.owner, record.path)


def vary(world: World, form: Form) -> Episode[None]:
    plain = intent_for(world, form)
    lists = yield from _lists_near(world, form)
    inputs = [field for field in form.fields.values() if field.place[0] in ("path", "query", "body")]
    inputs = [field for field in inputs if field.place not in form.keys]
    answers: list[Sight] = []
    for _ in range(min(_VARIATIONS, 1 + 3 * len(inputs))):
        drawn = {field.place: _value(world, form, field, lists) for field in _some(world, form, inputs)}
        values = {place: value for place, value in drawn.items() if value is not MISSING}
        move = yield from world.play(replace(plain, values=values), "varied")
        if move is None or move.outcome.blocked:
            return
        if move.outcome.ok or move.outcome.status in (400, 422):
            for place in values:
                world.experience.weigh((form.operation, place), move.outcome.ok, 1 / len(values))
        if move.outcome.ok:
            answers.append(Sight(move.intent, move.outcome, None))
            _judge_echo(world, answers)


def _some(world: World, form: Form, inputs: list[Field]) -> Iterator[Field]:
    """A required input that is left out here gets the value that is known to work."""
    share = world.rng.choice((0.25, 0.6, 0.9))
    for field in inputs:
        chance = 0.8 if field.required else share * world.experience.odds((form.operation, field.place))
        if world.rng.random() < chance:
            yield field


def _lists_near(world: World, form: Form) -> Episode[list[Sight]]:
    """The lists of the kinds that the path and the inputs name, and one other."""
    graph, overviews = world.graph, world.forms.overviews()
    kinds = [*(slot.resource for slot in graph.slots[form.operation]), *graph.references(form.operation).values()]
    listings = [kind.listing for kind in kinds if kind not in form.path]
    if overviews:
        listings.append(world.rng.choice(overviews).operation)
    lists = []
    for listing in list(dict.fromkeys(filter(world.client.works, listings)))[:_MAX_LISTS]:
        sight = yield from see(world, intent_for(world, world.forms.of(listing)), "listing")
        if sight and sight.items:
            lists.append(sight)
    return lists


def _value(world: World, form: Form, field: Field, lists: list[Sight]) -> Any:
    found = [] if field.one.enum else [source for sight in lists for source in _harvest(world, field, sight)]
    if not found or world.rng.random() < 0.25:
        return MISSING if field.place in form.references else Drawing(world, form, 1).filled(field.schema, field.place)
    if field.schema.type == "array":
        return [ref(source) for source in world.rng.sample(found, min(len(found), world.rng.choice((1, 2, 3))))]
    return ref(world.rng.choice(found))


def _harvest(world: World, field: Field, sight: Sight) -> Iterator[str]:
    """Expressions for values of a list's items that fit the input; those of the same name, if there are any."""
    for index in world.rng.sample(range(len(sight.items)), min(len(sight.items), _MAX_ITEMS)):
        scalars = [(spot, value) for spot, value in parts(sight.items[index]) if type(value) in (str, int)]
        fitting = [spot for spot, value in scalars[:60] if len(str(value)) < 60 and field.one.accepts(value)]
        spots = [spot for spot in fitting if _is_named_like(field, spot)]
        if not spots and field.one.type == "string":
            spots = fitting
        yield from (at(f"{sight.name}.items", (index, *spot)) for spot in spots[:2])


def _is_named_like(field: Field, spot: Spot) -> bool:
    ours, theirs = noun(field.name), noun(last_name(spot))
    return ours.endswith(theirs) or ours in theirs


def _judge_echo(world: World, answers: list[Sight]) -> None:
    """An answer that repeats its input must not repeat that of an earlier request, as a cache would."""
    *earlier, last = answers
    for parameter in last.operation.parameters:
        place = ("query", parameter.name)
        asked, shown = part_at(last.outcome.view["request"], place), part_at(last.outcome.body, place[1:])
        if asked is MISSING or shown is MISSING or str(shown) == str(asked) or is_paging(parameter):
            continue
        if isinstance(asked, int | float) and shown == asked:
            continue  # 8 and 8.0
        if shown in map(parameter.schema.get, ("minimum", "maximum", "default")):
            continue  # what was asked may have been brought within bounds
        for old in earlier:
            if old.outcome.body == last.outcome.body and part_at(old.outcome.view["request"], place) == shown:
                accuse(
                    world,
                    "stale-answer",
                    f"{last.name}.body != {old.name}.body",
                    f"The answer is the one for the {parameter.name} of an earlier request.",
                    given=f"{last.name}.ok and {old.name}.ok",
                    ground="guess",
                    blame=last.operation,
                    field=parameter.name,
                )
                return
