"""What a source of tests is given: the service, what is known about it, and a way to play episodes."""

from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise
from typing import Any, TypeVar

from restwright.config import Config
from restwright.copying import altered
from restwright.discovery import Client, Field, Graph, Resource
from restwright.discovery.mismatches import mismatches
from restwright.discovery.reach import Reach
from restwright.engine.census import Census
from restwright.engine.clashes import removal_waves
from restwright.engine.events import Listener
from restwright.engine.findings import Findings
from restwright.engine.learning import learn_from_traffic, load_facts
from restwright.engine.observed import observed_checks
from restwright.facts import Facts
from restwright.probes.responses import response_checks
from restwright.runner import Claim, Episode, Outcome, Runner, Stop, Tape, selected
from restwright.runner.execution import spoils_set_up
from restwright.runner.lanes import for_each
from restwright.runner.target import documented_base_path
from restwright.scenario import Check, Role, Scenario, Step
from restwright.scenario.packed import Scenarios
from restwright.scenario.rules import Rules
from restwright.spec import Api, Operation

T = TypeVar("T")
_ROLES: tuple[Role, ...] = ("first", "second", "anonymous", "invalid")


class Session:
    def __init__(
        self, api: Api, config: Config, rules: Rules, runner: Runner, emit: Listener, facts: Facts | None = None
    ) -> None:
        """Without `facts`, it starts from those of the config's file."""
        self.api = api
        self.config = config
        self.rules = rules
        self.runner = runner
        self.emit = emit
        self.facts = facts or load_facts(config.facts)
        self.graph = Graph(selected(api, config), config.hints, self.facts)
        self.graph.supplied = self._supplied
        self.graph.uses_own_servers = runner.target.base_path == documented_base_path(api, runner.target.origin)
        self.client = Client(self.graph, config.seed, tuple(filter(runner.users.has, _ROLES)), api.description)
        self.client.admits = runner.guard.admits
        self.client.least_free_number = lambda: runner.guard.least_free_number
        self.census = Census(self.client, runner, config)
        self.reach = Reach(self.client)
        self.findings = Findings(runner, self.graph, config, rules, emit, self.census.reset)
        self.tape = Tape()
        self.passed = Scenarios()
        self.probed: set[tuple[str, Resource | None]] = set()  # the cases that have been played
        self.followed: set[str] = set()  # unreached operations that another source has made succeed
        self.decided_rules: set[str] = set()  # the invariants that passed or failed at least once
        self.not_checked: list[str] = []
        self.faults: list[str] = []  # what restwright itself failed in
        self.model_usage: dict[str, object] = {}  # becomes the report's `model`
        self.warnings = list(mismatches(self.graph, api.operations.keys() - self.graph.operations.keys()))
        for path in config.learn:
            warning = learn_from_traffic(self.graph, path, [runner.target.base_path, api.base_path])
            self.warnings += [warning] if warning else []
        self._fixtures: list[Outcome] = []
        runner.recognise = self.client.recognise
        runner.observers += [
            self._response_checks,
            lambda outcome: [
                rule.check_for(outcome.step) for rule in rules.rule if rule.applies_to(outcome.step.operation)
            ],
        ]

    def _supplied(self, operation: Operation, field: Field) -> Any:
        """The value that the user's hooks or headers give for an input."""
        location = field.place[0].removesuffix("s")
        given = self.runner.users.parameters.get((location, field.name.lower() if location == "header" else field.name))
        return given or self.runner.transport.hooks.value(operation.name, field.name)

    def _response_checks(self, outcome: Outcome) -> Iterator[Check]:
        """Each once, and no enhancement that is already reported: a list repeats one for every item."""
        for check in dict.fromkeys(response_checks(self.api, outcome, self.tape)):
            known = self.findings.by_id.get(check.id) if check.severity == "enhancement" else None
            if not known or outcome.step.operation not in (known.operation, *known.related_operations):
                yield check

    async def play(self, title: str, episode: Episode[T], source: str = "probe") -> T:
        """Run an episode, remove what it created, and prove whatever failed. `title` states the correct behaviour."""
        outcomes: list[Outcome] = []
        try:
            result = await self.drive(episode, outcomes)
            self._record(title, outcomes)
            return result
        finally:
            await self.conclude(title, outcomes, source)

    async def drive(self, episode: Episode[T], outcomes: list[Outcome]) -> T:
        """Send an episode's steps, and add their outcomes to `outcomes`. The caller passes those to `conclude`."""
        try:
            move = next(episode)
            while True:
                if isinstance(move, Claim):
                    outcome = self.runner.claim(move, self.tape)
                else:
                    outcome = await self.perform(move)
                    outcomes.append(outcome)
                move = episode.send(outcome)
        except StopIteration as end:
            result: T = end.value
            return result

    async def play_scenario(self, scenario: Scenario, source: str) -> list[Outcome]:
        """Play a scenario that was written or recorded elsewhere."""

        def episode() -> Episode[list[Outcome]]:
            names, outcomes = {step.name: self.client.name(step.name) for step in scenario.steps}, []
            for step in scenario.steps:
                outcomes.append(outcome := (yield step.renamed(names)))
                if spoils_set_up(step, outcome):
                    break
            return outcomes

        return await self.play(scenario.title, episode(), source)

    async def perform(self, step: Step) -> Outcome:
        """One step, for a source that must wait between steps. It passes its outcomes to `conclude` at the end."""
        if (operation := self.graph.operations.get(step.operation)) is None:
            return Outcome(step, blocked=f"{step.operation} is not among the operations under test")
        # What a step does is for the document to say, not for whoever proposed it.
        step = altered(step, effect=self.client.effect(operation), creates=None)
        outcome = await self.runner.perform(step, self.tape)
        if outcome.ok:
            self.reach.observe(operation, outcome)
        return outcome

    def _follow_lucky_steps(self, outcomes: list[Outcome]) -> None:
        for outcome in outcomes:
            operation = self.graph.operations.get(outcome.step.operation)
            if operation and outcome.ok and operation.name not in self.followed and not self.client.works(operation):
                self.followed.add(operation.name)
                self.reach.follow(operation, outcome, self.tape.with_needs([outcome.name]))

    async def conclude(self, title: str, outcomes: list[Outcome], source: str) -> None:
        if self.client.memory.unlocated:
            with suppress(Stop):  # the next request of the run meets the same limit
                await self.drive(self.client.fixtures.locate(outcomes), outcomes)
        if source != "probe":
            self._follow_lucky_steps(outcomes)
        spent = self.tape.release(outcomes)
        self._fixtures += [outcome for outcome in outcomes if outcome.kept]
        removals = []
        try:
            removals = await self.runner.undo(spent, self.tape)
        finally:  # what was found counts even if the service has died since
            history = outcomes + removals
            self.decided_rules |= {
                v.check.field
                for o in history
                for v in o.verdicts
                if v.check.name == "rule" and v.result != "inconclusive"
            }
            await self.findings.review(history, self.tape, title, source)
            self.tape.forget(spent + removals)

    async def remove_fixtures(self) -> None:
        fixtures, self._fixtures = sorted(self._fixtures, key=lambda outcome: outcome.serial), []
        self.client.forget_fixtures()
        removals: list[Outcome] = []

        async def remove(outcome: Outcome) -> None:
            removals.extend(await self.runner.undo([outcome], self.tape))

        for wave in removal_waves(fixtures) if self.runner.is_crowded else [fixtures[::-1]]:
            await for_each(wave, remove, self.config.workers)
        await self.conclude("A record can be removed", removals, "probe")

    def _record(self, title: str, outcomes: list[Outcome]) -> None:
        """Keep what was seen to be right, for the exported suite."""
        has_failed = any(v.check.severity != "enhancement" for outcome in outcomes for v in outcome.failures)
        if not title or title in self.passed.titles or has_failed:
            return
        steps = []
        for outcome in outcomes:
            checks = [v.check for v in outcome.verdicts if v.result == "passed" and v.check.severity == "bug"]
            if checks or (outcome.ok and (outcome.step.effect.kind != "read" or outcome.step.is_named_in(title))):
                steps.append(altered(outcome.step, checks=checks))
        # A title that names an operation is not earned by what its set-up happened to show.
        named = any(" ".join(pair) in self.graph.operations for pair in pairwise(title.split()))
        if any(step.is_named_in(title) if named else step.checks for step in steps):
            for step in steps:
                step.checks += observed_checks(self.api, self.tape.outcomes[step.name])
            self.passed.add(self.tape.scenario(title, steps).tidied())
