"""The explorer as its driver sees it: a supply of episodes."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass

from restwright.discovery import Client
from restwright.explorer.agenda import Agenda, Script, Source
from restwright.explorer.experience import Experience
from restwright.explorer.forms import Forms
from restwright.explorer.roaming.agenda import RoamingAgenda
from restwright.explorer.world import World
from restwright.runner import Episode, Outcome
from restwright.scenario import Step
from restwright.spec import Operation

MAX_STEPS = 130
_MAX_SHAPES = 24  # of one operation's answers, that count as new
_USUAL_COST = 30  # requests, which an episode is charged in advance so that other lanes turn to other sources
_LEAST_COST = 4  # so that a source whose episodes send nothing gives way
_STALE_FACTOR = 3  # and one that brings next to nothing new is charged more
_MAX_IDLE = 300  # such episodes in a row, after which nothing is left to try


@dataclass
class Explored:
    """One finished episode."""

    outcomes: list[Outcome]
    novelties: list[Hashable]  # the behaviours that the run saw for the first time in it


@dataclass
class Turn:
    source: Source
    script: Script

    @property
    def only_reads(self) -> bool:
        return self.source.only_reads


class Explorer:
    def __init__(
        self,
        client: Client,
        operations: Iterable[Operation],
        seed: int,
        may_write: bool,
        aims: Sequence[Operation],
        judges: bool = True,
    ) -> None:
        """`aims` are the operations that the user has rules for. One that `judges` nothing explores for a baseline."""
        self._client = client
        self._forms = Forms(client, operations)
        self.experience = Experience(seed, judges)
        self._agenda = (Agenda if judges else RoamingAgenda)(self._new_world(), may_write, aims)
        self._idle = 0

    def refresh(self) -> None:
        """Take in what discovery has learned since."""
        self._forms.forget()

    def close(self) -> None:
        """The sources refer back to the agenda, which would keep all of it in memory until the report is written."""
        self._agenda.sources.clear()

    def start_afresh(self) -> None:
        """For a stretch of another kind of episode, which may have something to try although the last had not."""
        self._idle = 0
        self.experience.is_hurried = False

    def next_turn(self, only_reads: bool | None = None) -> Turn | None:
        """From the source that is furthest behind its share; if asked, one that only reads or one that writes."""
        if self._idle > _MAX_IDLE:
            return None
        sources = sorted(self._agenda.sources, key=lambda source: source.spent)
        empty: list[Source] = []
        for source in (source for source in sources if only_reads in (None, source.only_reads)):
            script = source.next()
            if script:
                for other in empty:  # a source with nothing to do saves up no share
                    other.spent = source.spent + 200
                source.spent += _USUAL_COST / source.share
                return Turn(source, script)
            empty.append(source)
        return None

    def episode(self, turn: Turn, on_end: Callable[[Explored], None] | None = None) -> Episode[None]:
        """`on_end` is called while the episode's outcomes are still on the tape."""
        world = self._new_world()
        script = turn.script(world)
        try:
            move = next(script)
            while len(world.outcomes) < MAX_STEPS and not world.is_spent:
                outcome = yield move
                if isinstance(move, Step):
                    self._note(world, outcome)
                move = script.send(outcome)
        except StopIteration:
            pass
        sent = sum(len(o.view.get("sizes", "1")) + bool(o.step.creates) for o in world.outcomes if not o.blocked)
        cost = max(sent, _LEAST_COST) * (_STALE_FACTOR if turn.source.tires and len(world.novelties) < 3 else 1)
        turn.source.spent += (cost - _USUAL_COST) / turn.source.share
        self._idle = 0 if sent else self._idle + 1
        if on_end:
            on_end(Explored(world.outcomes, world.novelties))

    def _new_world(self) -> World:
        return World(self._client, self._forms, self.experience)

    def _note(self, world: World, outcome: Outcome) -> None:
        world.outcomes.append(outcome)
        if outcome.blocked:
            return
        step, body = outcome.step, outcome.body
        world.clock += step.effect.kind != "read"
        # The number of words tells one error message from another, whatever values they quote.
        if not outcome.ok:
            shape: Hashable = outcome.exchange.text.count(" ") if outcome.exchange else 0
        else:
            shape = tuple(map(bool, body.values())) if isinstance(body, dict) else bool(body)
        world.notice(step.operation, step.user, outcome.status, tuple(step.query))
        if self.experience.times("shapes", step.operation, outcome.ok) < _MAX_SHAPES and world.notice(
            step.operation, outcome.status, shape
        ):
            self.experience.count("shapes", step.operation, outcome.ok)
