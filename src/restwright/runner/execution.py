"""Running steps: resolve, guard, send, record, judge."""

import asyncio
from collections.abc import Awaitable, Callable, Generator, Iterable
from dataclasses import dataclass
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar

from restwright.config import Config
from restwright.copying import altered
from restwright.runner.bookkeeping import Bookkeeper
from restwright.runner.budget import Budget, Purpose, Stop
from restwright.runner.cleaning import Cleaner
from restwright.runner.encoding import encode, fill_path
from restwright.runner.floor import Floor
from restwright.runner.guard import Guard, Veto
from restwright.runner.ledger import JOURNALS, Ledger
from restwright.runner.outcome import Outcome, Tape
from restwright.runner.pages import Pages
from restwright.runner.target import Target
from restwright.runner.transport import Transport
from restwright.scenario import MISSING, Check, Creation, Exchange, Inconclusive, Scenario, Step, judge
from restwright.scenario.evaluation import holds, resolve_inputs
from restwright.spec.model import SAFE_METHODS

POLL_PAUSES = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0)
MAX_LASTING = 50  # records that one operation may leave under `own`, where they cannot be removed
T = TypeVar("T")


@dataclass(frozen=True)
class Claim:
    """Tells the runner where the record made by an earlier step turned out to live."""

    outcome: Outcome
    creation: Creation | None


Episode = Generator[Step | Claim, Outcome, T]
"""Test logic without I/O: it yields steps and receives their outcomes."""


def spoils_set_up(recorded: Step, outcome: Outcome) -> bool:
    """Whether a scenario cannot go on: its step was not sent, or is a fixture that was not created."""
    return bool(outcome.blocked or (recorded.creates and not recorded.checks and not outcome.ok))


class Runner:
    def __init__(self, target: Target, config: Config, budget: Budget, journals: Path | None = JOURNALS) -> None:
        self.target = target
        self.budget = budget
        self.transport = Transport(target, config, budget)
        self.users = self.transport.users
        self.guard = Guard(target.writes, self.users.logins, config.hints.reads)
        self.warn: Callable[[str], None] = lambda text: None
        """Tells the user at once."""
        self.ledger = Ledger(target.url, budget, journals, lambda text: self.warn(text))
        self.floor = Floor()
        self.workers = config.workers
        self.is_crowded = config.workers > 1
        """Whether other workers may be sending too."""
        self.books = Bookkeeper(self.guard, self.ledger)
        self.cleaner = Cleaner(self.perform, self._is_itself, self.books, self.ledger, self.guard.own)
        self.redirecting = self.books.redirecting
        """The creations that have succeeded with a 303."""
        self.observers: list[Callable[[Outcome], Iterable[Check]]] = [self.transport.hooks.checks]
        """Each sees every exchange, and returns further checks to apply to it."""
        self.recognise: Callable[[Outcome], Creation | None] = lambda outcome: None
        """Says what a step created, for steps that do not say so themselves."""
        self.before_writing: Callable[[], Awaitable[None]] | None = None
        """Awaited before the guard judges a write, until it is set to None."""
        self.max_lasting = MAX_LASTING
        """Work that needs a part of it later may lower it for a while."""
        self.books.recognise = lambda outcome: self.recognise(outcome)
        self._serials = count(1)
        self._outages = 0

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.ledger.close()
        await self.transport.close()

    async def perform(self, step: Step, tape: Tape, purpose: Purpose = "explore") -> Outcome:
        outcome = await self.send(step, tape, purpose)
        if outcome.blocked:
            return outcome
        checks = list(step.checks)
        for observer in self.observers:
            checks += observer(outcome)
        for check in checks:
            blamed = check if check.operation else altered(check, operation=step.operation)
            outcome.verdicts.append(judge(blamed, tape.scope))
        return outcome

    async def send(self, step: Step, tape: Tape, purpose: Purpose) -> Outcome:
        """As `perform`, but nothing is judged."""
        if self.is_crowded:
            return await self.floor.step(partial(self._send, step, tape, purpose))
        return await self._send(step, tape, purpose)

    async def _send(self, step: Step, tape: Tape, purpose: Purpose) -> Outcome:
        outcome = Outcome(altered(step), serial=next(self._serials))
        step = outcome.step
        is_write = self.guard.is_write(step)
        if is_write:
            await self._prepare_to_write(purpose)
        try:
            values = resolve_inputs(step, tape.scope, self.guard.made)
            path = fill_path(step.template, values["path"], step.styles).rstrip("/")
            outcome.own = self.guard.owns(step, values, tape)
            veto = await self._veto(outcome, values, tape, purpose)
        except Inconclusive as reason:
            veto = Veto(f"a value is not available: {reason}")
        tape.add(outcome)
        if veto:
            outcome.blocked, outcome.vetoed = veto.reason, veto.place
            return outcome
        if step.pause:
            await asyncio.sleep(step.pause)
        outcome.deletions_before = self.guard.own.deletions
        if is_write:
            self.books.before_write(values, path)
        if step.method == "DELETE":
            self.books.deleting[outcome] = path
        # Until the answer enters a record in the ledger, other workers must leave room for its removal.
        removals = step.copies if self.is_crowded and step.effect.kind == "create" else 0
        self.budget.owed += removals
        try:
            await self._exchange(outcome, values, path, tape, purpose)
        finally:
            self.budget.owed -= removals
        step.status = outcome.status
        self.books.account(outcome, path, tape)
        self.cleaner.note_answer(outcome)
        return outcome

    async def _prepare_to_write(self, purpose: Purpose) -> None:
        if self.before_writing and purpose != "clean":
            await self.before_writing()
        if self._outages != self.transport.outages:
            self._outages = self.transport.outages
            await self.cleaner.recheck(trusts_unread=True)
        if not self.ledger.controls:
            self.ledger.controls = self.transport.controls()

    async def _veto(self, outcome: Outcome, values: dict[str, Any], tape: Tape, purpose: Purpose) -> Veto | None:
        step = outcome.step
        if not self.users.has(step.user):
            return Veto(f"there is no {step.user} user")
        if purpose == "clean":
            return None
        veto = self.guard.veto(step, values, outcome.own, tape)
        if veto:
            return veto
        objection = self.transport.objection(step.operation, purpose)
        if objection:
            return Veto(objection)
        if self.target.writes != "own" or not self.guard.is_write(step):
            return None
        if step.effect.kind == "create" and purpose == "explore" and self.room_for(step.operation) < step.copies:
            return Veto(f"it has made {self.max_lasting} records that cannot be removed; more needs --writes any")
        return await self._veto_of_reuse(step, values, purpose)

    def room_for(self, operation: str) -> int:
        """How many more records that cannot be removed an operation may make."""
        if self.target.writes == "any":
            return self.budget.limit
        return self.max_lasting - self.ledger.lasting[operation] - self.books.newness.doubts[operation]

    async def _veto_of_reuse(self, step: Step, values: dict[str, Any], purpose: Purpose) -> Veto | None:
        for record in self.guard.deleted_in(step, values):
            numbering = self.guard.own.numbering_in_doubt(record)
            if numbering and numbering.gap:
                await self.cleaner.inquire(numbering, purpose)
            if numbering and numbering.is_contested and not numbering.only_counts_up:
                return Veto("it names an id that this run deleted, and that another client may have been given since")
        return None

    async def _exchange(
        self, outcome: Outcome, values: dict[str, Any], path: str, tape: Tape, purpose: Purpose
    ) -> None:
        step, used = outcome.step, self.budget.used
        try:
            if step.copies > 1:
                await self._race(outcome, values, path, tape, purpose)
            else:
                await self._fetch(outcome, values, purpose)
        except (Stop, asyncio.CancelledError) as end:
            was_refused_its_turn = isinstance(end, Stop) and end.reason in ("max_requests", "max_time")
            if self.budget.used > used and not was_refused_its_turn:
                self.books.note_loss(step, path)
            raise
        for pause in POLL_PAUSES if step.until and step.method in SAFE_METHODS else ():
            if holds(step.until, tape.scope):
                break
            await asyncio.sleep(pause)
            await self._fetch(outcome, values, purpose)

    async def _race(self, outcome: Outcome, values: dict[str, Any], path: str, tape: Tape, purpose: Purpose) -> None:
        step = outcome.step
        if purpose == "explore" and self.budget.left < 2 * step.copies:  # each copy may need its removal
            raise Stop("max_requests")
        copies = [Outcome(altered(step), own=outcome.own, serial=next(self._serials)) for _ in range(step.copies)]
        sending = (self._fetch(copy, values, purpose) for copy in copies)
        errors = [error for error in await asyncio.gather(*sending, return_exceptions=True) if error]
        copies.sort(key=lambda copy: not copy.ok)
        for copy in copies if errors else copies[1:]:
            copy.deletions_before = outcome.deletions_before
            copy.scope = tape.scope | {step.name: copy.view}
            self.books.account(copy, path, tape)
        if errors:
            raise errors[0]
        outcome.exchange, outcome.twins = copies[0].exchange, copies[1:]
        outcome.view.update(
            copies[0].view,
            statuses=[copy.status for copy in copies],
            bodies=[None if copy.body is MISSING else copy.body for copy in copies],
            successes=sum(copy.ok for copy in copies),
        )

    async def _fetch(self, outcome: Outcome, values: dict[str, Any], purpose: Purpose) -> None:
        async def send(query: dict[str, Any]) -> Exchange:
            request = encode(step, values | {"query": query})
            return await self.transport.send(step.operation, request, step.user, purpose)

        step = outcome.step
        page = outcome.exchange = await send(values["query"])
        outcome.view.update(status=page.status, ok=page.ok, refused=outcome.refused, request=values)
        outcome.view.update(headers=page.headers, body=page.body)
        if step.pages:
            pages, query = Pages(step.pages), values["query"]
            while (query := pages.next_query(page, query)) is not None:
                page = await send(query)
            if pages.sizes:
                outcome.view.update(items=pages.items, complete=pages.complete, sizes=pages.sizes)

    async def _is_itself(self) -> bool | None:
        return await self.transport.is_itself("clean", self.ledger.controls)

    def claim(self, claim: Claim, tape: Tape) -> Outcome:
        self.books.claim(claim.outcome, claim.creation, tape)
        return claim.outcome

    async def undo(self, outcomes: list[Outcome], tape: Tape) -> list[Outcome]:
        """Remove what these steps created, the latest first. Returns the outcomes of the removals."""
        return await self.cleaner.undo(outcomes, tape)

    async def sweep(self) -> None:
        """A last attempt at whatever is left."""
        await self.cleaner.sweep(self.workers)

    async def replay(self, scenario: Scenario, purpose: Purpose = "explore") -> list[Outcome]:
        """Run a recorded scenario on fresh resources, and remove them.

        It ends early if it cannot be set up.
        """
        tape, outcomes = Tape(), []
        try:
            for step in scenario.steps:
                outcome = await self.perform(step, tape, purpose)
                outcomes.append(outcome)
                if spoils_set_up(step, outcome):
                    break
        finally:
            await self.undo(outcomes, tape)
        return outcomes
