"""Recording a baseline: explore, choose the sequences, and replay them to learn what holds every time."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from restwright.baseline import places, surroundings
from restwright.baseline.calendar import overlap
from restwright.baseline.capture import CapturingSession
from restwright.baseline.knowledge import facts_of
from restwright.baseline.learning import Noise, Samples, without_existing_data
from restwright.baseline.leftovers import usual_refusals, without_gathered
from restwright.baseline.model import Baseline, Recorded, Surroundings
from restwright.baseline.observation import Observation, status_of
from restwright.baseline.playing import Cue, Player
from restwright.baseline.portability import Portable, Porter
from restwright.baseline.selection import Candidate, Selector, candidate
from restwright.config import Config
from restwright.engine import Listener, PhaseBegan, Run, exploring
from restwright.engine.run import default_requests
from restwright.runner import Stop, selected
from restwright.runner.content import leaves
from restwright.runner.journal import JOURNALS
from restwright.scenario import Report, Scenario, Step
from restwright.spec import Api

_EXPLORING_SHARE = 0.54
_DISCOVERY_SHARE = 0.3  # of that
_DISCOVERY_PER_OPERATION = 25  # requests, which discovery may have in any case
_SPARE_SHARE = 0.005  # for a clean-up that takes more than was kept back
_LASTING_SHARE = 0.4  # of the records that may be left for good, those that the exploration may make
_REPLAYS = 1.1  # how often a sequence is replayed, on average
_DEFAULT_FACTOR = 3  # times the default budget of a run
_FEWEST_LOOKS = 10
_SHORTEST_SECRET = 6
_SHORTEST_UNIQUE = 6


@dataclass
class _Replayed:
    cues: list[Cue]
    samples: list[Samples]
    requests: int


class Recording:
    """`execute` returns the report of the exploration. `baseline` is then set, unless the recording failed."""

    def __init__(
        self, api: Api, config: Config, *, listeners: Sequence[Listener] = (), journals: Path | None = JOURNALS
    ) -> None:
        requests = config.max_requests or _DEFAULT_FACTOR * default_requests(len(selected(api, config)), config)
        # With one worker the steps of an episode have one order. Limits and requirements are those of a run.
        config = config.model_copy(update={"max_requests": requests, "workers": 1})
        self._run = Run(api, config, listeners=listeners, journals=journals)
        self.interrupt = self._run.interrupt
        self.abandon = self._run.abandon
        self.baseline: Baseline | None = None

    async def execute(self) -> Report:
        run = self._run
        baseline = None
        async with run.open(CapturingSession) as session:
            assert isinstance(session, CapturingSession)
            baseline = await _Recorder(run, session).record()
        report = run.report()
        is_whole = report.stop_reason in ("done", "max_requests")  # by now only the clean-up can have met the limit
        if baseline and baseline.sequences and is_whole and report.reached and not report.unmet:
            self.baseline = baseline
        return report


class _Recorder:
    def __init__(self, run: Run, session: CapturingSession) -> None:
        self._run = run
        self._session = session
        self._noise = Noise()
        self._worn_out: set[tuple[str, int | str, str]] = set()  # refusals that came only once data had piled up
        self._derived: set[str] = set()
        self._lingering: set[str] = set()  # reads that show records of earlier sequences, such as archived ones

    async def record(self) -> Baseline:
        run, session = self._run, self._session
        queries = surroundings.plain_reads(session.graph, max(_FEWEST_LOOKS, run.budget.left // 30))
        self._before = await surroundings.look(session, queries)
        max_lasting = session.runner.max_lasting
        session.runner.max_lasting = int(max_lasting * _LASTING_SHARE)
        with run.holding_back(int(run.budget.left * (1 - _EXPLORING_SHARE))):
            await self._explore()
        session.runner.max_lasting = max_lasting
        run.stop = None  # the exploration is meant to use up its share
        episodes = list(session.captured)
        await session.remove_fixtures()
        await session.runner.transport.confirm_tested()

        session.emit(PhaseBegan("replaying"))
        await session.census.reset()  # with the user's command, the replays meet the data that `diff` will
        self._after = await surroundings.look(session, queries)
        self._porter = Porter(session.graph, episodes, self._before, self._after, not session.runner.ledger.open)
        reads = [operation for operation in session.graph.operations.values() if session.graph.is_read(operation)]
        catalogues = [
            read.name
            for read in reads
            if not surroundings.is_writable(session.graph, read) and read.name not in self._porter.unsettled
        ]
        self._player = Player(session, catalogues)
        selector = Selector([candidate(one, self._porter.port(one)) for one in episodes])
        with run.holding_back(int(run.budget.limit * _SPARE_SHARE)):
            replayed = await self._replay_all(selector)
        self._learn_from_surroundings()
        self._worn_out.update(map(_refusal, self._player.clashes))

        unsettled = self._porter.unsettled | self._lingering | self._noise.unsettled()
        gathering = self._gathering()
        sequences = [without_gathered(self._sequence(one, unsettled), gathering) for one in replayed]
        digests = surroundings.fingerprint(session.graph, self._before, self._derived)
        return Baseline(
            api=replace(run.api, operations={operation.name: operation for operation in run.operations}),
            url=run.target.url,
            sequences=[sequence for sequence in sequences if sequence],
            surroundings=Surroundings(
                digests,
                {name: queries[name] for name in digests},
                sorted(unsettled),
                catalogues,
                usual_refusals(self._resting_on_leftovers(), (one for episode in episodes for one in episode.outcomes)),
            ),
            noise=self._noise.coming_and_going(),
            facts=facts_of(session),
            variables={
                name: value for name, value in run.config.hint_variables.items() if len(value) >= _SHORTEST_SECRET
            },
            writes=run.target.writes,
            seed=run.config.seed,
            requests=sum(one.requests for one in replayed),
        )

    async def _explore(self) -> None:
        run, session = self._run, self._session
        if not run.config.explore:
            await run.discover(session)
            await run.probe(session)
            return
        # The explorer comes upon deep states more cheaply than a long search does.
        for_discovery = max(int(run.budget.left * _DISCOVERY_SHARE), _DISCOVERY_PER_OPERATION * len(run.operations))
        with run.holding_back(max(run.budget.left - for_discovery, 0)):
            await run.discover(session)
        session.emit(PhaseBegan("exploring"))
        await exploring.explore(session, judges=False)

    async def _replay_all(self, selector: Selector) -> list[_Replayed]:
        replayed = []
        try:
            while not selector.is_exhausted and self._run.budget.left > 0:
                for chosen in selector.take(self._run.budget.left / _REPLAYS + 1):
                    replayed.append(await self._replay(chosen))
        except Stop as stop:
            if stop.reason not in ("max_requests", "max_time"):
                raise
        return replayed

    async def _replay(self, chosen: Candidate) -> _Replayed:
        cues, originals = self._cues(chosen)
        used = self._run.budget.used
        first = await self._player.play(cues)
        requests = self._run.budget.used - used
        self._lingering.update(one.outcome.step.operation for one in first if self._shows_leftovers(one))
        kept = self._as_before(cues, first)
        last = first[-1].outcome
        if last.ok and not _is_success(cues[len(first) - 1].status) and len(cues) > 2 * len(first):
            # That write was refused only for what was there at the time. Without it the rest may still hold.
            del cues[len(first) - 1], originals[len(first) - 1]
            used = self._run.budget.used
            first = await self._player.play(cues)
            requests = self._run.budget.used - used
            kept = self._as_before(cues, first)
        is_intact = chosen.is_intact
        samples = [
            Samples([first[index]], originals[index], is_intact, not self._is_settled(cues[index].step.operation))
            for index in kept
        ]
        cues = [cues[index] for index in kept]
        doubts = {key for one in samples for key in self._noise.doubts(one).values()}
        if doubts:
            self._noise.explained.update(doubts)
            second = await self._player.play(cues)
            kept = self._as_before(cues, second)
            for index in kept:
                samples[index].replays.append(second[index])
            cues, samples = [cues[index] for index in kept], [samples[index] for index in kept]
        for one in samples:
            self._noise.learn(one)
            self._derived.update(one.moved_by_other_records())
        return _Replayed(cues, samples, requests)

    def _cues(self, chosen: Candidate) -> tuple[list[Cue], list[Observation]]:
        """The steps under tidy names, and what they showed when they were explored."""
        portables = chosen.everything
        tidied = Scenario("", [portable.step for portable in portables]).tidied().steps
        names = {portable.name: step.name for portable, step in zip(portables, tidied, strict=True)}
        observer = self._player.observer()
        cues, originals = [], []
        borrowing = _spread(portables, lambda portable: portable.borrows)
        consulting = _spread(portables, lambda portable: portable.consults)
        for portable, step in zip(portables, tidied, strict=True):
            borrows = portable.name in borrowing
            cues.append(Cue(step, status_of(portable.original), borrows, portable.name in consulting))
            original = replace(portable.original, step=portable.original.step.renamed(names))
            originals.append(observer.observe(original, borrows))
        return cues, originals

    def _as_before(self, cues: list[Cue], observations: list[Observation]) -> list[int]:
        """The steps that are still valid. Another status is never taken for noise, since that would hide faults."""
        kept: list[int] = []
        lost: set[str] = set()
        for index, (cue, observation) in enumerate(zip(cues, observations, strict=False)):
            outcome = observation.outcome
            if status_of(outcome) == cue.status and lost.isdisjoint(cue.step.needs()):
                kept.append(index)
                continue
            lost.add(cue.step.name)
            if outcome.refused and _is_success(cue.status):
                self._worn_out.add(_refusal(observation))
            if outcome.step.effect.kind != "read":
                break
        return kept

    def _gathering(self) -> set[str]:
        """The actions after which several figures of a record differ between playings, unlike at its creation."""
        graph, moving = self._session.graph, self._noise.moving_figures
        at_creation = {name for creator in graph.creates for name in moving.get(creator.name, ())}
        actions = [operation.name for resource in graph.resources for operation in resource.actions]
        return {
            name
            for name in actions
            if len(moving.get(name, set()) - at_creation) > 1 and not graph.is_read(graph.operations[name])
        }

    def _resting_on_leftovers(self) -> set[str]:
        """The writes that were seen to depend on more than their own records."""
        client = self._session.client
        operations = client.graph.operations.values()
        found = {operation.name for operation in operations if client.general_preludes(operation)}
        found |= {operation for operation, _, _ in self._worn_out}
        found |= self._noise.moving_figures.keys()
        return {name for name in found if not client.graph.is_read(client.graph.operations[name])}

    def _is_settled(self, operation: str) -> bool:
        """Whether the exploration is known to have left this read's data as it found it."""
        if operation in self._before:
            return operation not in self._porter.unsettled | self._lingering
        return self._porter.is_settled and not self._lingering

    def _shows_leftovers(self, observation: Observation) -> bool:
        if observation.is_own or not observation.outcome.ok:
            return False
        made = self._session.runner.guard.made
        texts = leaves([observation.outcome.body, observation.outcome.view.get("items")])
        unique = (text for text in texts if isinstance(text, str) and len(text) >= _SHORTEST_UNIQUE and text in made)
        return not all(map(observation.symbols.is_in, unique))

    def _learn_from_surroundings(self) -> None:
        """A field of existing data that the exploration changed for good is not what a fresh instance shows."""
        for name, before in self._before.items():
            later = self._after[name].readings
            for place, reading in before.readings.items():
                is_of_a_record = "/[" in place or name not in self._porter.unsettled
                if is_of_a_record and place in later and later[place].value != reading.value:
                    self._noise.existing_fields.add(places.field_name(place))

    def _sequence(self, replayed: _Replayed, unsettled: set[str]) -> list[Recorded]:
        sequence: list[Recorded] = []
        for cue, samples in zip(replayed.cues, replayed.samples, strict=True):
            has_its_needs = cue.step.needs() <= {recorded.step.name for recorded in sequence}
            if samples.first.outcome.refused and (
                not has_its_needs or self._is_worn_out(cue.step, samples.first, sequence)
            ):
                continue
            if not has_its_needs:
                break
            answer = self._noise.expect(samples)
            if cue.step.operation in unsettled and not samples.first.is_own:
                if _asks_for_a_later_page(cue.step):
                    continue  # with fewer records there may be no such page
                answer = without_existing_data(answer, self._before.get(cue.step.operation))
            sequence.append(
                Recorded(replace(cue.step, creates=samples.first.outcome.step.creates), answer, cue.consults)
            )
        return sequence

    def _is_worn_out(self, step: Step, observation: Observation, earlier: list[Recorded]) -> bool:
        """A refusal such as a quota or a taken name, unless the sequence itself repeated a value to provoke it."""
        repeats = any(".request.body" in expression for expression in step.expressions())
        booked = [one.step for one in earlier if one.succeeded and one.step.operation == step.operation]
        repeats |= any(overlap(step, other) for other in booked)
        # Existing stock or credit that the exploration has used up is there again on a fresh instance.
        borrows = observation.readings[places.STATUS].existing
        may_be_used_up = borrows and observation.outcome.status in (402, 409, 422) and bool(self._noise.existing_fields)
        return (_refusal(observation) in self._worn_out or may_be_used_up) and not repeats


def _spread(portables: list[Portable], starts: Callable[[Portable], bool]) -> set[str]:
    """These steps, those that take a value from them, and all that follow a write among them."""
    found: set[str] = set()
    is_in_the_data = False
    for portable in portables:
        if starts(portable) or is_in_the_data or not found.isdisjoint(portable.step.needs()):
            found.add(portable.name)
            is_in_the_data |= portable.changes_state
    return found


def _asks_for_a_later_page(step: Step) -> bool:
    paging = step.pages
    if paging is None or paging.kind != "number":
        return False
    return bool(step.query.get(paging.parameter, paging.first) != paging.first)


def _is_success(status: int | str | None) -> bool:
    return isinstance(status, int) and status < 300


def _refusal(observation: Observation) -> tuple[str, int | str, str]:
    said = [str(reading.value) for place, reading in observation.readings.items() if place.startswith("body")]
    return observation.outcome.step.operation, status_of(observation.outcome), " ".join(said)
