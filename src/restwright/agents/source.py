"""The agents as a source of tests for a run."""

import asyncio
import os
import time
from collections.abc import Awaitable, Iterator, Sequence
from contextlib import contextmanager
from difflib import get_close_matches

from restwright.agents.gateway import Gateway
from restwright.agents.generator import Generator
from restwright.agents.linker import relate
from restwright.agents.miner import Miner, Template
from restwright.agents.plans import Plan
from restwright.agents.player import Played, Player
from restwright.agents.prompting import BUILT_IN, Prompt
from restwright.agents.scout import scout
from restwright.config import Config
from restwright.engine.events import Notice
from restwright.engine.session import Session
from restwright.errors import RestwrightError
from restwright.runner import Stop

_QUESTIONS_A_PLAN, _REQUESTS_A_PLAN = 3, 15  # about what one takes; less room than that starts none
_OUT_OF_TIME, _INTERRUPTED = "the run's time is over", "the run was interrupted"


class ModelSource:
    """Writes plans and plays them. Given `plans`, it plays just those; `played` then tells what became of each."""

    name = "asking the model"

    def __init__(self, config: Config, plans: Sequence[Plan] | None = None, notes: Sequence[str] = ()) -> None:
        self.gateway = Gateway(config.model)
        self.played: list[Played] = []
        self._config, self._settings, self._plans = config, config.model, plans
        self._notes = notes  # what a reviewer has said
        self._crew: tuple[Player, Miner] | None = None
        self._scouted: list[str] | None = None
        agents = [path.stem for path in BUILT_IN.glob("*.md")]
        for agent in agents:  # a bad prompt file ends the run now, before any request
            Prompt.load(agent, BUILT_IN, config.model.prompts)
        # Other commands have agents of their own, so only a near miss is surely a mistake.
        for name in config.model.agents.keys() - agents:
            if meant := get_close_matches(name, agents, 1, 0.85):
                raise RestwrightError(f"There is no agent named {name}.", f"Did you mean {meant[0]}?")

    async def prepare(self, session: Session) -> None:
        """Before discovery, so that the mined rules see every exchange."""
        if self._crew:
            return
        deadline = time.monotonic() + (self._config.max_time or float("inf"))
        budget, gateway = session.runner.budget, self.gateway
        gateway.redact, gateway.notify = session.runner.users.secrets.redact, lambda text: session.emit(Notice(text))
        gateway.halt = lambda: (
            _INTERRUPTED if budget.interrupted else _OUT_OF_TIME if time.monotonic() > deadline else None
        )
        player, _ = self._crew = Player(gateway, session), Miner(gateway, session)
        if player.memory.unreadable:
            gateway.notify(f"The execution memory in {self._settings.folder} cannot be read, and is not used.")
        self._limit_calls(session, final=False)
        with self._reporting(session):
            await self._mine()

    async def assist(self, session: Session) -> None:
        """After discovery, so that the probes also test what the model makes reachable."""
        await self.prepare(session)
        if self._scouted is None:
            self._scouted = []
            with self._reporting(session):
                await self._mine()
                self._limit_calls(session, final=True)
                self._scouted = await scout(self.gateway, session) if self._plans is None else []

    async def explore(self, session: Session) -> None:
        await self.assist(session)
        assert self._crew
        player, miner = self._crew
        with self._reporting(session):
            player.executor.recall_discovery()
            if self._plans is not None:
                for start in range(0, len(self._plans), size := self._settings.concurrency):
                    await self._together(session, [player.play(plan) for plan in self._plans[start : start + size]])
                return
            await self._mine()
            await miner.prove(player.critic)
            await self._generate(session, player, list(miner.templates))
            await miner.prove(player.critic)

    async def _mine(self) -> None:
        """Tried before each phase, since a small run earns the miner's calls only as it goes."""
        if self._crew and self._settings.mine_rules and self._plans is None:
            await self._crew[1].mine()

    def _limit_calls(self, session: Session, final: bool) -> None:
        if self._plans is None:
            self.gateway.may_call = lambda: self._within_share(session, self.gateway.total.calls + 1, final)

    async def _generate(self, session: Session, player: Player, templates: list[Template]) -> None:
        """In waves, so that calls overlap and a plan still learns from those before it."""
        gateway, wanted, asked = self.gateway, self._settings.scenarios, 0
        if not wanted or not self._room(session, 1):
            return
        generator = Generator(gateway, session.api, await relate(gateway, session.graph), self._config.seed)
        callable_now = [name for name, op in session.graph.operations.items() if session.client.works(op)]

        async def lane(template: Template | None, earlier: list[str], uncovered: list[str]) -> Played | None:
            operations, aim = (
                (template.operations, f"Try to break this rule: {template.says}") if template else ((), "")
            )
            notes = [f"The document says: {template.quote}"] if template and template.quote else []
            notes += self._notes
            plan = await generator.system_plan(operations, aim, uncovered=uncovered, earlier=earlier, notes=notes)
            return await player.play(plan) if plan else None

        del templates[(wanted + 1) // 2 :]  # half of the plans are left to the walks
        while "generator" not in gateway.given_up and (
            size := self._room(session, min(self._settings.concurrency, wanted - asked))
        ):
            covered = {name for played in self.played for name in played.reached}
            uncovered = [name for name in callable_now if name not in covered] or callable_now
            earlier, before = list(map(str, self.played)), len(self.played)
            await self._together(
                session, [lane(templates.pop(0) if templates else None, earlier, uncovered) for _ in range(size)]
            )
            asked += size
            if "executor" in gateway.given_up or (gateway.stopped and len(self.played) == before):
                break

    def _room(self, session: Session, plans: int) -> int:
        """How many of these plans the run can still afford. Cached answers count, so that a rerun does the same."""
        affordable = min(plans, max(session.runner.budget.left // _REQUESTS_A_PLAN, 0))
        if plans and not affordable:
            session.not_checked.append("the remaining model scenarios (raise --max-requests)")
        while affordable and not self._within_share(
            session, self.gateway.questions + _QUESTIONS_A_PLAN * affordable, affordable == 1
        ):
            affordable -= 1
        return affordable

    def _within_share(self, session: Session, calls: int, final: bool) -> bool:
        """With `final`, a refusal is reported as a gap."""
        budget, graph, requests = session.runner.budget, session.graph, session.runner.budget.used
        if self._scouted is None:  # discovery is still to come, and tries each operation that it may
            writing = session.runner.target.writes != "none"
            requests += min(sum(writing or graph.is_read(op) for op in graph.operations.values()), max(budget.left, 0))
        within = self._settings.judge == "every-step" or calls < self._settings.calls_per_request * requests
        if final and not within:
            session.not_checked.append("what more model calls would find (raise model.calls_per_request)")
        return within

    async def _together(self, session: Session, lanes: Sequence[Awaitable[Played | None]]) -> None:
        """Every lane is left to clean up before a stop is passed on."""
        results = await asyncio.gather(*lanes, return_exceptions=True)
        self.played += [result for result in results if isinstance(result, Played)]
        for error in (result for result in results if isinstance(result, BaseException)):
            if (
                isinstance(error, Stop | RestwrightError)
                or not isinstance(error, Exception)
                or os.environ.get("RESTWRIGHT_DEBUG")
            ):
                raise error
            session.not_checked.append(f"one of the model's plans (a fault of restwright: {error!r})")

    @contextmanager
    def _reporting(self, session: Session) -> Iterator[None]:
        """The report has the model's account however a phase ends."""
        assert self._crew
        try:
            yield
        finally:
            self._crew[0].memory.save()
            session.model_usage.update(self._account(*self._crew))
        if self.gateway.stopped in (_OUT_OF_TIME, _INTERRUPTED):
            raise Stop("max_time" if self.gateway.stopped == _OUT_OF_TIME else "interrupted")
        if self.gateway.stopped or self.gateway.given_up:
            session.not_checked.append("some or all of what takes a model (see the lines about the model)")

    def _account(self, player: Player, miner: Miner) -> dict[str, object]:
        report, judge, withdrawn = self.gateway.report(), player.validator, player.critic.withdrawn
        finished = sum(played.scenario is not None for played in self.played)
        lines = [
            f"Plans: {len(self.played)} written, {finished} finished. Rules mined: {len(miner.rules)}."
            + f" Operations that the model made reachable: {len(self._scouted or ())}." * bool(self._scouted)
            + f" Complaints withdrawn after criticism: {len(withdrawn)}." * bool(withdrawn)
        ]
        if judge.trusted is False:
            lines.append(f"The judge was dropped: it got case {judge.score[1]} of those with known answers wrong.")
        report["summary"][1:1] = lines
        return report | {
            "plans": [
                p.plan.model_dump()
                | {"finished": bool(p.scenario), "problem": p.problem, "findings": [f.id for f in p.findings]}
                for p in self.played
            ],
            "rules": [
                r.invariant.model_dump() | {"quote": r.quote, "held": r.held, "broken": r.broken} for r in miner.rules
            ],
            "judge": {"trusted": judge.trusted, "right": judge.score[0], "asked": judge.score[1]},
            "reached": self._scouted or [],
            "withdrawn": withdrawn,
        }
