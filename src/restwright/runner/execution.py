"""Running steps: resolve, guard, send, record, judge."""

import asyncio
from collections.abc import Callable, Generator, Iterable
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from typing import Any, Self, TypeVar

from restwright.config import Config
from restwright.runner.budget import Budget, Purpose
from restwright.runner.encoding import encode, fill_path
from restwright.runner.guard import Guard, leaves
from restwright.runner.ledger import JOURNALS, Entry, Ledger
from restwright.runner.outcome import Outcome, Tape
from restwright.runner.pages import Pages
from restwright.runner.target import Target
from restwright.runner.transport import Transport
from restwright.scenario import MISSING, Check, Creation, Exchange, Inconclusive, Scenario, Step, judge, resolve
from restwright.scenario.evaluation import holds
from restwright.scenario.model import LOCATIONS
from restwright.spec.model import SAFE_METHODS

POLL_PAUSES = (0.05, 0.1, 0.25, 0.5, 1.0, 2.0)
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
        self.target, self.budget = target, budget
        self.transport = Transport(target, config, budget)
        self.users = self.transport.users
        self.guard = Guard(target.writes, self.users.logins, config.hints.reads)
        self.ledger = Ledger(target.url, budget, journals)
        self.observers: list[Callable[[Outcome], Iterable[Check]]] = []
        """Each sees every exchange, and returns further checks to apply to it."""
        self.recognise: Callable[[Outcome], Creation | None] = lambda outcome: None
        """Says what a step created, for steps that do not say so themselves."""
        self._serials = count(1)
        self._entries: dict[Outcome, Entry] = {}
        self._orphans: set[str] = set()  # their parent was deleted, after which "forbidden" means "gone"
        self._creators: set[str] = set()  # operations seen to make a new record each time
        self._unproven: dict[str, list[Any]] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        self.ledger.close()
        await self.transport.close()

    async def perform(self, step: Step, tape: Tape, purpose: Purpose = "explore") -> Outcome:
        outcome = Outcome(replace(step), serial=next(self._serials))
        step = outcome.step
        try:
            values = {location: resolve(getattr(step, location), tape.scope, self.guard.made) for location in LOCATIONS}
            path = fill_path(step.template, values["path"], step.styles)
            outcome.own = self.guard.owns(step, values, tape)
            if not self.users.has(step.user):
                outcome.blocked = f"there is no {step.user} user"
            elif purpose != "clean":
                outcome.blocked = self.guard.objection(step, values, outcome.own) or self.transport.objection(
                    step.operation, purpose
                )
        except Inconclusive as reason:
            outcome.blocked = f"a value is not available: {reason}"
        tape.add(outcome)
        if outcome.blocked:
            return outcome
        if step.pause:
            await asyncio.sleep(step.pause)
        if step.copies > 1:
            await self._race(outcome, values, path.rstrip("/"), tape, purpose)
        else:
            await self._fetch(outcome, values, tape, purpose)
        for pause in POLL_PAUSES if step.until and step.method in SAFE_METHODS else ():
            if holds(step.until, tape.scope):
                break
            await asyncio.sleep(pause)
            await self._fetch(outcome, values, tape, purpose)
        step.status = outcome.status
        self._account(outcome, path.rstrip("/"), tape)
        checks = [*step.checks, *(check for observer in self.observers for check in observer(outcome))]
        outcome.verdicts = [
            judge(c if c.operation else replace(c, operation=step.operation), tape.scope) for c in checks
        ]
        return outcome

    async def _race(self, outcome: Outcome, values: dict[str, Any], path: str, tape: Tape, purpose: Purpose) -> None:
        step = outcome.step
        copies = [Outcome(replace(step), own=outcome.own, serial=next(self._serials)) for _ in range(step.copies)]
        sending = (self._fetch(copy, values, tape, purpose) for copy in copies)
        errors = [error for error in await asyncio.gather(*sending, return_exceptions=True) if error]
        copies.sort(key=lambda copy: not copy.ok)
        for copy in copies if errors else copies[1:]:
            copy.scope = tape.scope | {step.name: copy.view}
            self._account(copy, path, tape)
        if errors:
            raise errors[0]
        outcome.exchange, outcome.twins = copies[0].exchange, copies[1:]
        outcome.view.update(
            copies[0].view,
            statuses=[copy.status for copy in copies],
            bodies=[None if copy.body is MISSING else copy.body for copy in copies],
            successes=sum(copy.ok for copy in copies),
        )

    async def _fetch(self, outcome: Outcome, values: dict[str, Any], tape: Tape, purpose: Purpose) -> None:
        async def send(query: dict[str, Any]) -> Exchange:
            return await self.transport.send(
                step.operation, encode(step, values | {"query": query}), step.user, purpose
            )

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

    def _account(self, outcome: Outcome, path: str, tape: Tape) -> None:
        step = outcome.step
        if step.method == "GET" and outcome.status in (404, 410) and step.user == "first":
            self.guard.saw_absent(path)
        if not outcome.ok:
            return
        if step.method == "GET" and not outcome.own:
            self.guard.saw_list(path, outcome.body)
        elif step.method == "DELETE":
            self._orphans |= {other for other in self.ledger.open if other.startswith(f"{path}/")}
            self.ledger.remove(path)
        elif step.method in ("PUT", "PATCH"):
            self.ledger.revive(path)
        if step.effect.kind == "create" or step.creates:
            self.claim(Claim(outcome, step.creates or self.recognise(outcome)), tape)

    def claim(self, claim: Claim, tape: Tape) -> Outcome:
        outcome, creation = claim.outcome, claim.creation
        if earlier := self._entries.pop(outcome, None):
            self.ledger.discard(earlier.path)
            self.guard.disown(earlier.path)
        outcome.step.creates = creation
        if creation is None:
            return outcome
        try:
            keys = resolve(creation.keys, outcome.scope)
            path = fill_path(creation.location, resolve(creation.path, outcome.scope)).rstrip("/")
            undo = creation.undo and replace(
                creation.undo, **{place: resolve(getattr(creation.undo, place), outcome.scope) for place in LOCATIONS}
            )
        except Inconclusive:
            return outcome
        # An exported test runs without the guard, so it must not be told to remove what may be someone else's.
        outcome.step.creates = replace(creation, undo=None)
        if not outcome.own and self.guard.was_there_before(path):
            return outcome
        started = (tape.outcomes[name] for name in outcome.step.needs() if outcome.step.method == "GET")
        by_job = any(job.status == 202 and job.step.effect.kind == "create" for job in started)
        if (
            outcome.own
            or by_job
            or self.guard.proves_creation(outcome, keys)
            or self._makes_a_new_one_each_time(outcome, keys)
        ):
            outcome.own, outcome.step.creates = True, creation
            self.guard.adopt(creation.kind, path, keys)
            self._entries[outcome] = Entry(path or f"{outcome.step.template}#{outcome.serial}", undo)
            self.ledger.add(self._entries[outcome])
        return outcome

    def _makes_a_new_one_each_time(self, outcome: Outcome, keys: list[Any]) -> bool:
        """A service that answers 200 with an old record gives the same one for the same request."""
        sent = [value for value in leaves(outcome.view["request"]) if not self.guard.is_ours(value)]
        earlier = self._unproven.setdefault(f"{outcome.step.operation} {sent}", keys)
        if earlier != keys and not any(value in keys for value in sent):
            self._creators.add(outcome.step.operation)
        return outcome.step.operation in self._creators and not any(value in keys for value in sent)

    async def undo(self, outcomes: list[Outcome], tape: Tape) -> list[Outcome]:
        """Remove what these steps created, the latest first. Returns the outcomes of the removals."""
        removals = []
        for outcome in reversed(outcomes):
            for twin in outcome.twins:
                entry = self._entries.pop(twin, None)
                if entry and entry.undo and self.ledger.open.get(entry.path) is entry:
                    await self._remove(entry, entry.undo, Tape())
            entry, creation = self._entries.pop(outcome, None), outcome.step.creates
            if entry and creation and creation.undo and self.ledger.open.get(entry.path) is entry and entry.undo:
                removals.append(
                    await self._remove(entry, replace(creation.undo, name=f"remove_{next(self._serials)}"), tape)
                )
        return removals

    async def sweep(self) -> None:
        """A last attempt at whatever is left."""
        for entry in reversed(list(self.ledger.open.values())):
            if entry.undo and entry.path in self.ledger.open:
                await self._remove(entry, entry.undo, Tape())

    async def _remove(self, entry: Entry, step: Step, tape: Tape) -> Outcome:
        entry.attempts += 1
        outcome = await self.perform(step, tape, "clean")
        if step.method != "DELETE":  # an action such as "cancel" frees what the record holds, but the record stays
            self.ledger.give_up(entry)
        elif outcome.ok or outcome.status in (404, 410) or (outcome.status == 403 and entry.path in self._orphans):
            self.ledger.remove(entry.path)
        return outcome

    async def replay(self, scenario: Scenario, purpose: Purpose = "explore") -> list[Outcome]:
        """Run a recorded scenario on fresh resources, and remove them.

        It ends early if it cannot be set up.
        """
        tape, outcomes = Tape(), []
        try:
            for step in scenario.steps:
                outcomes.append(outcome := await self.perform(step, tape, purpose))
                if spoils_set_up(step, outcome):
                    break
        finally:
            await self.undo(outcomes, tape)
        return outcomes
