"""The agents as a source of tests for a run."""

import asyncio
import os
import time
from collections.abc import Awaitable, Callable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

from restwright.agents.agenda import Agenda, Topic
from restwright.agents.crew import Crew
from restwright.agents.gateway import Gateway
from restwright.agents.generator import Generator, fits_whole
from restwright.agents.linker import relate
from restwright.agents.plans import Plan
from restwright.agents.player import Played
from restwright.agents.prompting import BUILT_IN, Prompt
from restwright.agents.relations import Relations
from restwright.agents.scout import refused, scout
from restwright.config import Config
from restwright.engine.events import Notice
from restwright.engine.session import Session
from restwright.errors import RestwrightError
from restwright.runner import Stop

_QUESTIONS_A_PLAN, _REQUESTS_A_PLAN = 3, 30  # about what one takes; less room than that starts none
_ROUNDS = 3  # through the operations, when no number of plans is set
_SHARE_FOR_UNLOCKING, _SHARE_BESIDE_EXPLORER = 0.25, 0.7  # of the requests that are left
_OUT_OF_TIME, _INTERRUPTED = "the run's time is over", "the run was interrupted"


class ModelSource:
    """Writes plans and plays them. Given `plans`, it plays just those; `played` then tells what became of each."""

    name = "asking the model"

    def __init__(self, config: Config, plans: Sequence[Plan] | None = None, notes: Sequence[str] = ()) -> None:
        self.gateway = Gateway(config.model)
        self.played: list[Played] = []
        self._config, self._settings, self._plans = config, config.model, plans
        self._notes = notes  # what a reviewer has said
        self._crew: Crew
        self._prepared = self._assisted = False
        self._generator: Generator | None = None
        self._asked = 0  # plans
        agents = [path.stem for path in BUILT_IN.glob("*.md")]
        for agent in agents:  # a bad prompt file ends the run now, before any request
            Prompt.load(agent, BUILT_IN, config.model.prompts)
        # Other commands have agents of their own, so only a near miss is surely a mistake.
        for name in config.model.agents.keys() - agents:
            if meant := get_close_matches(name, agents, 1, 0.85):
                raise RestwrightError(f"There is no agent named {name}.", f"Did you mean {meant[0]}?")

    async def prepare(self, session: Session) -> None:
        """Before discovery, so that the mined rules see every exchange."""
        if self._prepared:
            return
        self._prepared = True
        self._connect(session)
        self._crew = Crew(self.gateway, session, self.played)
        if self._crew.player.memory.unreadable:
            self.gateway.notify(f"The execution memory in {self._settings.folder} cannot be read, and is not used.")
        self._limit_calls(session, final=False)
        with self._reporting(session):
            await self._mine()

    async def assist(self, session: Session) -> None:
        """After discovery, so that the probes and the explorer also test what the model makes reachable."""
        await self.prepare(session)
        if self._assisted:
            return
        self._assisted = True
        self._crew.player.executor.recall_discovery()
        if self._plans is not None:
            return
        with self._reporting(session), self._crew.noting_what_is_unlocked():
            await self._mine()
            self._limit_calls(session, final=True)
            await scout(self.gateway, session)
            await self._unlock(session)

    async def explore(self, session: Session) -> None:
        await self.assist(session)
        with self._reporting(session):
            if self._plans is None:
                await self._hunt(session)
                return
            self.played += [Played(plan) for plan in self._plans]
            size = self._settings.concurrency
            for start in range(0, len(self.played), size):
                await _together(session, [self._crew.player.play(one) for one in self.played[start : start + size]])

    async def conclude(self, session: Session) -> None:
        """After the explorer, whose requests may have broken a mined rule too."""
        with self._reporting(session):
            await self._prove_rules()

    def _connect(self, session: Session) -> None:
        deadline = time.monotonic() + (self._config.max_time or float("inf"))

        def reason_to_halt() -> str | None:
            if session.runner.budget.interrupted:
                return _INTERRUPTED
            return _OUT_OF_TIME if time.monotonic() > deadline else None

        self.gateway.redact = session.runner.users.secrets.redact
        self.gateway.notify = lambda text: session.emit(Notice(text))
        self.gateway.halt = reason_to_halt

    async def _mine(self) -> None:
        """Tried before each phase, since a small run earns the miner's calls only as it goes."""
        if self._settings.mine_rules and self._plans is None:
            await self._crew.miner.mine()

    async def _unlock(self, session: Session) -> None:
        """One wave of plans for the operations that other inputs alone did not help."""
        topics = []
        for operation in refused(session)[: self._settings.concurrency]:
            aim = f"{operation.name} has never succeeded. Take the fewest steps to make it succeed, then test it."
            topics.append(Topic([operation.name], aim))
        await self._play_topics(session, lambda: topics.pop(0) if topics else None, _SHARE_FOR_UNLOCKING, final=False)

    async def _hunt(self, session: Session) -> None:
        crew = self._crew
        await self._mine()
        await self._prove_rules()
        rounds = _ROUNDS if self._settings.scenarios is None else None
        agenda = Agenda(session.graph, crew.miner.templates, crew.miner.watcher.rules, rounds)
        try:
            with crew.noting_what_is_unlocked():
                share = _SHARE_BESIDE_EXPLORER if self._config.explore and rounds else 1.0
                await self._play_topics(session, agenda.next, share, final=True)
            await self._prove_rules()
        finally:
            agenda.note_what_is_left(crew.losses)

    async def _prove_rules(self) -> None:
        found = await self._crew.miner.watcher.prove()
        critic = self._crew.player.critic
        await asyncio.gather(*(critic.review(id, evidence) for id, evidence in found.items()))

    async def _play_topics(
        self, session: Session, next_topic: Callable[[], Topic | None], share: float, final: bool
    ) -> None:
        """In waves, so that calls overlap and a plan still learns from those before it."""
        gateway = self.gateway
        reserve = int(session.runner.budget.left * (1 - share))
        while not {"generator", "executor"} & gateway.given_up.keys():
            topics = [topic for _ in range(self._room(session, reserve, final)) if (topic := next_topic())]
            if not topics:
                return
            generator = await self._get_generator(session)
            covered = {name for played in self.played for name in played.reached}
            uncovered = [name for name in session.graph.operations if name not in covered]
            earlier = list(map(str, self.played))
            self._asked += len(topics)
            plans = await asyncio.gather(
                *(
                    generator.system_plan(t.operations, t.aim, uncovered=uncovered, earlier=earlier, notes=self._notes)
                    for t in topics
                )
            )
            wave = [Played(plan) for plan in plans if plan]
            self.played += wave
            await _together(session, [self._crew.player.play(played) for played in wave])
            if gateway.stopped and not wave:
                return

    async def _get_generator(self, session: Session) -> Generator:
        """Related operations matter only where the generator cannot be shown them all."""
        if self._generator is None:
            graph = session.graph
            relations = Relations(graph) if fits_whole(self.gateway, graph) else await relate(self.gateway, graph)
            self._generator = Generator(self.gateway, session.api, relations, self._config.seed, self._crew.background)
        return self._generator

    def _room(self, session: Session, reserve: int, final: bool) -> int:
        """How many plans the next wave can afford. Cached answers count, so that a rerun does the same."""
        wanted = self._settings.concurrency
        if self._settings.scenarios is not None:
            wanted = min(wanted, self._settings.scenarios - self._asked)
        affordable = min(wanted, max((session.runner.budget.left - reserve) // _REQUESTS_A_PLAN, 0))
        if final and wanted and not affordable:
            session.not_checked.append("the remaining model scenarios (raise --max-requests)")
        for plans in range(affordable, 0, -1):
            if self._within_share(session, self.gateway.questions + _QUESTIONS_A_PLAN * plans, final and plans == 1):
                return plans
        return 0

    def _limit_calls(self, session: Session, final: bool) -> None:
        if self._plans is None:
            self.gateway.may_call = lambda: self._within_share(session, self.gateway.total.calls + 1, final)

    def _within_share(self, session: Session, calls: int, final: bool) -> bool:
        """With `final`, a refusal is reported as a gap."""
        budget, graph = session.runner.budget, session.graph
        requests = budget.used
        if not self._assisted:  # discovery is still to come, and tries each operation that it may
            writing = session.runner.target.writes != "none"
            requests += min(sum(writing or graph.is_read(op) for op in graph.operations.values()), max(budget.left, 0))
        within = self._settings.judge == "every-step" or calls < self._settings.calls_per_request * requests
        if final and not within:
            session.not_checked.append("what more model calls would find (raise model.calls_per_request)")
        return within

    @contextmanager
    def _reporting(self, session: Session) -> Iterator[None]:
        """The report has the model's account however a phase ends."""
        try:
            yield
        finally:
            self._crew.player.memory.save()
            session.model_usage.update(self._crew.account())
        if self.gateway.stopped in (_OUT_OF_TIME, _INTERRUPTED):
            raise Stop("max_time" if self.gateway.stopped == _OUT_OF_TIME else "interrupted")
        if self.gateway.stopped or self.gateway.given_up:
            session.not_checked.append("some or all of what takes a model (see the lines about the model)")


async def _together(session: Session, lanes: Sequence[Awaitable[None]]) -> None:
    """Every lane is left to clean up before a stop is passed on."""
    for error in filter(None, await asyncio.gather(*lanes, return_exceptions=True)):
        is_our_fault = isinstance(error, Exception) and not isinstance(error, Stop | RestwrightError)
        if not is_our_fault or os.environ.get("RESTWRIGHT_DEBUG"):
            raise error
        session.not_checked.append(f"one of the model's plans (a fault of restwright: {error!r})")
