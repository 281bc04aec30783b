"""Reads with parameters. Each is built around one record, so that its answer is not empty.

Each value of a parameter gets its turn, then each pair of parameters, and then records in other states.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from itertools import permutations

from restwright.discovery import Resource
from restwright.explorer.forms import Form
from restwright.explorer.intents import Intent
from restwright.explorer.judges.states import state_of
from restwright.explorer.records import Record
from restwright.explorer.roaming.lists import lists_of, summaries
from restwright.explorer.roaming.options import PAGES, Option, options_for
from restwright.explorer.sights import see
from restwright.explorer.world import World
from restwright.runner import Episode

_MANY = 3  # items, with fewer of which an order or a page says little
_MAX_OPTIONS = 40  # of one read
_NARROWED_SHARE = 0.75
_PAGES = 3


@dataclass
class _Query:
    rank: float
    mark: Hashable  # what it would be the first to try
    form: Form
    record: Record
    options: list[Option]
    narrowing: Option | None
    is_strangers: bool = False


def ask_about(world: World, at_most: int, resource: Resource | None = None) -> Episode[None]:
    records = [record for record in world.records if record.data and resource in (None, record.resource)]
    overviews = summaries(world)
    queries = [
        query
        for record in records
        for form in _reads_of(world, record, overviews)
        for query in _queries(world, form, record)
        if not world.experience.times("asked", form.operation, query.mark)
    ]
    queries.sort(key=lambda query: query.rank + world.rng.random())
    sent = 0
    for query in queries:
        if sent < at_most and not world.experience.count("asked", query.form.operation, query.mark):
            sent += 1
            yield from _send(world, query)


def _reads_of(world: World, record: Record, overviews: list[Form]) -> Iterator[Form]:
    """The reads with parameters that may show a record."""
    below = [form for form in world.forms.about(record.resource) if form.subject is record.resource and record.is_live]
    for form in dict.fromkeys([*below, *lists_of(world, record.resource), *overviews]):
        has_parameters = any(place[0] != "path" for place in form.fields)
        has_path = all(any(kind is one.resource and one.is_live for one in record.lineage) for kind in form.path)
        if form.is_read and has_parameters and has_path and world.client.works(form.operation):
            yield form


def _queries(world: World, form: Form, record: Record) -> Iterator[_Query]:
    is_listed = form in lists_of(world, record.resource)
    if is_listed:
        is_many = len(world.live(record.resource)) >= _MANY
    else:
        is_many = sum(move.outcome.ok and record in move.named for move in world.moves) >= _MANY
    options = list(options_for(world, form, record, is_listed))
    options = [option for option in options if is_many or not option.arranges][:_MAX_OPTIONS]
    narrowing = max((one for one in options if one.keeps and not one.bars), key=lambda one: one.keeps, default=None)
    is_roomy = narrowing is not None and narrowing.keeps >= _MANY
    # What a read below a record shows depends on what there is below it.
    scene = is_many if is_listed else (is_many, frozenset(one.resource for one in world.dependents(record)))
    state = state_of(world, record).coarse

    def query(rank: float, mark: Hashable, *chosen: Option, is_strangers: bool = False) -> _Query:
        is_narrowed = is_roomy or not any(option.arranges for option in chosen)
        return _Query(rank, mark, form, record, list(chosen), narrowing if is_narrowed else None, is_strangers)

    for option in options:
        if option.bars:
            yield query(1.2, (option.name, "bars", scene), option)
            continue
        yield query(0 if is_many else 1, (option.name, option.sort, scene), option)
        if not option.arranges and is_listed:
            yield query(1 if record.deleted else 2, (option.name, state, option.sort if record.deleted else ""), option)
        if not option.arranges and "second" in world.client.roles:
            yield query(1.5, (option.name, "stranger", is_listed or (option.sort, scene)), option, is_strangers=True)
    for one, other in permutations(options, 2) if is_many and record.is_live else ():
        if one.name != other.name and not one.bars and (other.bars or one.name < other.name):
            mark = (one.name, other.name, other.bars, one.direction if other.page_size else "")
            yield query(1.1 if other.bars or other.page_size else 1.4, mark, one, other)


def _send(world: World, query: _Query) -> Episode[None]:
    options, record = query.options, query.record
    if query.narrowing and world.rng.random() < _NARROWED_SHARE:
        options = [query.narrowing, *options]
    user = (world.other_user(record.owner) or record.owner) if query.is_strangers else record.owner
    path = tuple(one.number for one in record.lineage if one.resource in query.form.path)
    values = {place: value for option in options for place, value in option.values.items()}
    is_one_page = any(option.values and option.name == PAGES for option in options)
    size = max(option.page_size for option in options)
    yield from see(world, Intent(query.form.operation, user, path, values), "asked", 1 if is_one_page else _PAGES, size)
