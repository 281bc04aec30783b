"""A value that is refused in one request is refused whatever else the request holds."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import permutations
from typing import Any

from restwright.explorer.accusing import accuse
from restwright.explorer.experiments.parity import by_update
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent, Place
from restwright.explorer.records import Look, Move
from restwright.explorer.variants import as_number, is_numeric, moment
from restwright.explorer.world import World
from restwright.readers.forms import date_kind
from restwright.runner import Episode
from restwright.scenario.sameness import same
from restwright.values import invalid_values

Values = dict[Place, Any]
_MAX_COMPANIES = 6


def company_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    if form.is_read or not any(_companies(form)):
        return
    dated = {f.place: kind for f in form.data if (kind := date_kind(f.name, f.schema))}
    for one, other in permutations(list(dated)[:3], 2):
        for calendar, days in (("utc", (20, 10)), ("past", (5, 15))):
            values = {p: moment(dated[p], calendar, day, False) for p, day in zip((one, other), days, strict=True)}
            yield 1, partial(_in_company, odd=values)
    for field in form.data:
        if is_numeric(field.schema):
            breaches = [value for keyword, value in invalid_values(field.schema, world.rng) if keyword == "maximum"]
            for value in (as_number(-1, field.schema), *breaches):
                yield 2, partial(_in_company, odd={field.place: value})


def _companies(form: Form) -> Iterator[tuple[Place, Any]]:
    for field in form.data:
        members = field.schema.enum[:5] or ([True, False] if field.schema.type == "boolean" else [])
        yield from ((field.place, member) for member in members)


def _in_company(world: World, intent: Intent, odd: Values) -> Episode[None]:
    form = world.forms.of(intent.operation)
    companies = list(_companies(form))
    refusals: dict[Place, Move] = {}
    successes: dict[Place, tuple[Move, Look, Any]] = {}
    inputs = list(dict.fromkeys(place for place, _ in companies))
    world.rng.shuffle(inputs)
    companies.sort(key=lambda company: (inputs.index(company[0]), world.rng.random()))
    for place, member in companies[:_MAX_COMPANIES]:
        values = intent.values | {place: member} | odd
        move = yield from world.play(replace(intent, values=values, prepared=False), "odd")
        if move is None:
            return
        move.idle = True
        said = str(move.outcome.body)
        if move.outcome.status in (400, 422) and any(other[-1] in said for other in odd) and place[-1] not in said:
            refusals.setdefault(place, move)
        elif move.outcome.ok and move.target:
            look = yield from world.look(move.target, "after")
            if look and all(_is_stored(move, look, other[-1]) for other in odd):
                successes[place] = move, look, member
        # Only two requests that differ in one input show which one lets the value in.
        if place in refusals and place in successes:
            _accuse(world, odd, place, refusals[place], *successes[place])
            return
        if move.outcome.ok and not (form.creates or form.is_update):
            break
    if refusals and not successes:
        yield from by_update(world, next(iter(refusals.values())))


def _is_stored(move: Move, look: Look, name: str) -> bool:
    return name in look.data and same(look.data[name], move.body.get(name))


def _accuse(world: World, odd: Values, company: Place, refused: Move, accepted: Move, look: Look, member: Any) -> None:
    names = [place[-1] for place in odd]
    accuse(
        world,
        "invalid-input-accepted",
        f"not {accepted.name}.ok",
        f"What is otherwise refused for {' and '.join(names)} is stored when {company[-1]} is {member}.",
        given=f"{refused.name}.refused and {look.shows}",
        ground="guess",
        blame=accepted.operation,
        field=names[-1],
    )
