"""Which episode comes next. Each source of episodes has a share of the requests."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from restwright.discovery import Resource
from restwright.explorer import browsing, touring
from restwright.explorer.experiments import (
    capacities,
    company,
    conflicts,
    facets,
    fuzzing,
    misuse,
    races,
    references,
    repeats,
    revivals,
    rivals,
    salvos,
    twins,
)
from restwright.explorer.experiments.stage import Trial, stage
from restwright.explorer.forms import Form
from restwright.explorer.lists.surveying import survey_list
from restwright.explorer.sights import listing_of
from restwright.explorer.stock import Stock, fill
from restwright.explorer.variants import is_numeric
from restwright.explorer.walk import aim, walk
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.spec import Operation

Script = Callable[[World], Episode[None]]
_RANKS = 5
_TRIALS = 24  # in one episode
_EPISODES = 2  # of one operation at one rank; what is left waits for the next
_MAX_STOCKINGS = 2  # of one resource


@dataclass
class Source:
    """It goes through its scripts in rounds. A round that repeats the one before has a smaller share."""

    name: str
    share: float
    round: Callable[[], Iterable[Script]]
    only_reads: bool = False  # its relations hold only while nothing is written
    fading: float = 1
    tires: bool = False  # its share is smaller while its episodes bring nothing new
    spent: float = 0  # requests, divided by the share at the time
    _scripts: Iterator[Script] | None = None

    def next(self) -> Script | None:
        script = next(self._scripts, None) if self._scripts else None
        if script is None:
            self.share *= self.fading if self._scripts else 1
            self._scripts = iter(self.round())
            script = next(self._scripts, None)
            self._scripts = self._scripts if script else None
        return script


class Agenda:
    def __init__(self, world: World, may_write: bool, aims: Sequence[Operation]) -> None:
        """`world` is an empty one, through which the agenda sees what the run knows."""
        self._world, self._forms, self._experience = world, world.forms, world.experience
        self._may_write = may_write
        self._writes = may_write and not all(world.graph.is_read(operation) for operation in self._forms.operations)
        self._aims = aims
        self._stocks: dict[Resource, Stock] = {}
        self.sources = self._sources()

    def _sources(self) -> list[Source]:
        """One whose work builds on that of others starts with something spent, and so a little later."""
        aims = self._aims
        sources = [
            Source("salvos", 1.5, partial(salvos.salvos, self._world, self._may_write)),
            Source("surveys", 0.16, self._surveys, only_reads=True, fading=0.85, spent=500),
            Source("browsing", 0.08, self._browsing, only_reads=True, fading=0.85, spent=500, tires=True),
            Source("fuzzing", 0.22, partial(self._trials, fuzzing.fuzz_trials), fading=0.15, spent=400),
        ]
        if self._writes:
            sources += [
                Source("walk", 0.36, lambda: [walk], tires=True),
                Source("stock", 0.3, self._stockings, fading=0.05, spent=250),
                Source("misuse", 0.22, partial(self._trials, misuse_trials), fading=0.3, spent=400),
                Source("experiments", 0.26, self._experiments, fading=0.4, spent=700),
                Source("rules", 0.1, lambda: [partial(aim, operation=op) for op in aims], fading=0.7, spent=100),
                Source("follow-ups", 0.2, self._follow_ups, spent=1000),
            ]
        return sources

    def _usable(self, or_unreached: bool = False) -> list[Form]:
        """The operations that have succeeded."""
        client, routes = self._world.client, self._experience.routes
        forms = [
            self._forms.of(op) for op in self._forms.operations if or_unreached or client.works(op) or op in routes
        ]
        self._world.rng.shuffle(forms)
        return [form for form in forms if form.is_read or self._may_write]

    def _trials(self, trials_of: Callable[[World, Form], Iterable[tuple[int, Trial]]]) -> Iterator[Script]:
        """Every operation gets its trials of one rank before any gets those of the next."""
        waiting: dict[Operation, list[tuple[int, Trial]]] = {}
        for rank in range(_RANKS):
            for form in self._usable(or_unreached=rank > 0 and trials_of is fuzzing.fuzz_trials):
                if form.operation not in waiting:
                    waiting[form.operation] = sorted(trials_of(self._world, form), key=lambda pair: pair[0])
                ranked = waiting[form.operation]
                due = deque(trial for own, trial in ranked if own <= rank)
                del ranked[: len(due)]
                for _ in range(_EPISODES):
                    if due and self._experience.odds(form.operation) > 0.1:
                        yield partial(stage, operation=form.operation, trials=due, at_most=_TRIALS)
                ranked[:0] = [(rank, trial) for trial in due]

    def _experiments(self) -> Iterator[Script]:
        """Those that find the most for their cost come first."""
        ranked = [pair for form in self._usable() if not form.is_read for pair in self._experiments_on(form)]
        yield from (script for _, script in sorted(ranked, key=lambda pair: pair[0]))

    def _experiments_on(self, form: Form) -> Iterator[tuple[int, Script]]:
        operation = form.operation
        if form.creates:
            yield 0, partial(conflicts.conflicts, creator=operation)
        if form.creates and revivals.reviver(self._world, form.creates):
            yield 0, partial(revivals.there_and_back, creator=operation)
        if facets.read_of(self._world, form):
            yield 0, partial(facets.write_and_read, operation=operation)
        for index, field in enumerate(twins.twin_fields(self._world, form)[:6]):
            yield 1 + index // 2, partial(twins.updated_twin, operation=operation, field=field)
        if form.creates or form.needs:
            yield 3 if form.is_update or form.is_deletion else 1, partial(races.race, operation=operation)
        if form.needs and not form.is_update and any(is_numeric(field.schema) for field in form.data):
            yield 2, partial(races.race, operation=operation, drains=True)
        if form.is_deletion:
            yield 2, partial(twins.undone_twin, operation=operation)

    def _follow_ups(self) -> Iterator[Script]:
        while self._experience.follow_ups:
            yield self._experience.follow_ups.popleft()

    def _stockings(self) -> Iterator[Script]:
        """Lists with the most parameters come first."""
        client = self._world.client
        listed = [r for r in self._world.graph.resources if client.creator(r) and client.works(r.listing)]
        for resource in sorted(
            listed, key=lambda r: -len(r.listing.parameters) + len(r.listing.variables) if r.listing else 0
        ):
            assert resource.listing
            has_parameters = len(resource.listing.parameters) > len(resource.listing.variables)
            if has_parameters and self._experience.count("stocked", resource) < _MAX_STOCKINGS:
                yield partial(self._stock, resource)

    def _stock(self, resource: Resource, world: World) -> Episode[None]:
        stock = yield from fill(world, resource)
        if stock:
            self._stocks[resource] = stock

    def _lend(self, form: Form, world: World) -> list[str]:
        """Give the episode the stock that suits a read best. Returns the writes that made it."""
        own = next((stock for kind, stock in self._stocks.items() if kind.listing is form.operation), None)
        suiting = [s for s in self._stocks.values() if any(r.resource in form.path[-1:] for r in s.records)]
        suiting = suiting or [
            s for kind, s in self._stocks.items() if self._experience.times("shows", form.operation, kind)
        ]
        stock = own or (world.rng.choice(suiting) if suiting else None)
        if stock is None:
            return []
        stock.lend(world)
        return stock.writes

    def _surveys(self) -> Iterator[Script]:
        """A list gets an episode for every few of its parameters."""
        reads = [form for form in self._usable() if form.is_read and len(form.fields) > len(form.operation.variables)]
        reads = list(filter(self._is_surveyed, reads))
        stocked = {kind.listing for kind in self._stocks}
        reads.sort(key=lambda form: form.operation not in stocked)
        for turn in range(3):
            for form in reads:
                is_known = ("listing", form.operation) in self._experience.notes
                is_list = not is_known or listing_of(self._world, form.operation)
                if is_list and len(form.fields) - len(form.operation.variables) > 3 * turn:
                    yield partial(self._survey, form)

    def _is_surveyed(self, form: Form) -> bool:
        return True

    def _survey(self, form: Form, world: World) -> Episode[None]:
        writes = self._lend(form, world)
        return survey_list(world, browsing.intent_for(world, form), writes)

    def _browsing(self) -> Iterator[Script]:
        reads = [self._forms.of(operation) for operation in self._forms.operations if self._forms.of(operation).is_read]
        scripts: list[Script] = [partial(self._vary, form) for form in reads if len(form.fields) > len(form.path)]
        scripts += [partial(self._tour, resource) for resource in self._world.graph.resources if resource.listing]
        scripts += [touring.overview] * min(len(self._forms.overviews()), 3)
        self._world.rng.shuffle(scripts)
        yield from scripts

    def _vary(self, form: Form, world: World) -> Episode[None]:
        self._lend(form, world)
        return browsing.vary(world, form)

    def _tour(self, resource: Resource, world: World) -> Episode[None]:
        assert resource.listing
        self._lend(self._forms.of(resource.listing), world)
        return touring.tour(world, resource)


def misuse_trials(world: World, form: Form) -> list[tuple[int, Trial]]:
    sources = (
        repeats.repeat_trials,
        references.reference_trials,
        capacities.capacity_trials,
        company.company_trials,
        rivals.rival_trials,
        misuse.misuse_trials,
    )
    return [trial for trials in sources for trial in trials(world, form)]
