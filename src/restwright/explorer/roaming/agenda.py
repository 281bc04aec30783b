"""The sources of episodes for a baseline."""

from collections.abc import Iterator
from functools import partial

from restwright.explorer.agenda import Agenda, Script, Source, misuse_trials
from restwright.explorer.experiments import conflicts, fuzzing, revivals
from restwright.explorer.experiments.stage import Trial
from restwright.explorer.forms import Form
from restwright.explorer.roaming.bursts import drain
from restwright.explorer.roaming.crowds import crowd, parameters_of
from restwright.explorer.roaming.edges import edge_trials
from restwright.explorer.roaming.journeys import Journeys
from restwright.explorer.roaming.lists import lists_own_records
from restwright.explorer.roaming.members import member_trials
from restwright.explorer.roaming.roam import roam
from restwright.explorer.roaming.transitions import move_alone, transitions
from restwright.explorer.variants import is_numeric
from restwright.explorer.world import World


class RoamingAgenda(Agenda):
    def _sources(self) -> list[Source]:
        sources = [
            Source("surveys", 0.05, self._surveys, only_reads=True, fading=0.7, spent=600),
            Source("browsing", 0.025, self._browsing, only_reads=True, fading=0.7, spent=600, tires=True),
            Source("computations", 0.05, partial(self._trials, _trials_of_a_computation), fading=0.05, spent=600),
            Source("odd reads", 0.05, partial(self._trials, _trials_of_a_read), fading=0.15, spent=2000),
        ]
        if self._writes:
            sources += [
                Source("roam", 0.3, lambda: [roam]),
                Source("journeys", 0.45, self._journeys, fading=0.3, spent=400),
                Source("crowds", 0.26, self._crowds, fading=0.35, spent=400),
                Source("experiments", 0.1, self._experiments, fading=0.1, spent=700),
            ]
        return sources

    def _is_surveyed(self, form: Form) -> bool:
        """The lists of what the run can create are left to the crowds."""
        return not (self._writes and lists_own_records(self._world, form))

    def _journeys(self) -> Iterator[Script]:
        journeys = self._experience.notes.setdefault("journeys", Journeys())
        for destination in journeys.destinations(self._world):
            yield partial(journeys.travel, destination=destination)

    def _crowds(self) -> Iterator[Script]:
        resources = [resource for resource in self._world.graph.resources if self._world.client.creator(resource)]
        resources.sort(key=lambda resource: -parameters_of(self._world, resource))
        for resource in resources:
            if parameters_of(self._world, resource) or resource.updates:
                yield partial(crowd, resource=resource)

    def _experiments_on(self, form: Form) -> Iterator[tuple[int, Script]]:
        operation = form.operation
        if form.creates:
            yield 1, partial(conflicts.conflicts, creator=operation)
        if form.creates and revivals.reviver(self._world, form.creates):
            yield 0, partial(revivals.there_and_back, creator=operation)
        for place, state in transitions(form):
            yield 0, partial(move_alone, form=form, place=place, state=state)
        if form.needs and not form.is_update and any(is_numeric(field.schema) for field in form.data):
            yield 2, partial(drain, operation=operation)


def _trials_of_a_computation(world: World, form: Form) -> list[tuple[int, Trial]]:
    """A read with a body, such as a quote."""
    return [*member_trials(world, form), *edge_trials(world, form)] if form.is_read else []


def _trials_of_a_read(world: World, form: Form) -> list[tuple[int, Trial]]:
    if not form.is_read:
        return []
    misuses = [(0, trial) for rank, trial in misuse_trials(world, form) if len(form.path) > 1 or rank == 1]
    return [*misuses, *(() if form.path else fuzzing.fuzz_trials(world, form))]
