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
from restwright.explorer.variants import as_number, is_numeric, moment
from restwright.explorer.world import World
from restwright.readers.forms import date_kind
from restwright.runner import Episode
from restwright.scenario.sameness import same
from restwright.values import invalid_values

Values = dict[Place, Any]
_MAX_COMPANIES = 6


def company_trials(world: World, form: Form) -> Iterator[tuple[int, Trial]]:
    if form.is_read or not any(_companies(world, form)):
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


def _companies(world: World, form: Form) -> Iterator[Values]:
    for field in form.data:
        members = field.schema.enum[:5] or ([True, False] if field.schema.type == "boolean" else [])
        yield from ({field.place: member} for member in members)


def _in_company(world: World, intent: Intent, odd: Values) -> Episode[None]:
    form = world.forms.of(intent.operation)
    companies = list(_companies(world, form))
    refused = accepted = None
    for company in world.rng.sample(companies, min(len(companies), _MAX_COMPANIES)):
        move = yield from world.play(replace(intent, values=intent.values | company | odd, prepared=False), "odd")
        if move is None:
            return
        move.idle = True
        is_blamed = any(place[-1] in str(move.outcome.body) for place in odd)
        if (
            move.outcome.status in (400, 422)
            and is_blamed
            and not any(p[-1] in str(move.outcome.body) for p in company)
        ):
            refused = refused or move
        elif move.outcome.ok and move.target:
            look = yield from world.look(move.target, "after")
            if look and all(
                place[-1] in look.data and same(look.data[place[-1]], move.body.get(place[-1])) for place in odd
            ):
                accepted = move, look, company
        if (refused and accepted) or (move.outcome.ok and not (form.creates or form.is_update)):
            break
    if refused and accepted:
        move, look, company = accepted
        names = " and ".join(place[-1] for place in odd)
        ((place, member),) = company.items()
        accuse(
            world,
            "invalid-input-accepted",
            f"not {move.name}.ok",
            f"What is otherwise refused for {names} is stored when {place[-1]} is {member}.",
            given=f"{refused.name}.refused and {look.shows}",
            ground="guess",
            blame=intent.operation,
            field=list(odd)[-1][-1],
        )
    elif refused:
        yield from by_update(world, refused)
