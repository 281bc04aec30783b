"""Replaying a baseline against another version, and reporting what changed."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from restwright.baseline import surroundings
from restwright.baseline.accepting import accept
from restwright.baseline.changes import HARMLESS, Change, Occurrence, changes_in, folded, shows_other_records
from restwright.baseline.comparison import Comparer
from restwright.baseline.controls import Controls
from restwright.baseline.file import with_variables
from restwright.baseline.knowledge import facts_for_replay
from restwright.baseline.leftovers import refusal_mark
from restwright.baseline.model import Baseline, Recorded
from restwright.baseline.observation import Observation
from restwright.baseline.playing import Player, cues_of
from restwright.baseline.wording import finding_for
from restwright.config import Config
from restwright.engine import Found, Listener, PhaseBegan, Run, Session
from restwright.engine.gate import apply_gate
from restwright.errors import RestwrightError
from restwright.runner import Target
from restwright.runner.journal import JOURNALS
from restwright.scenario import Finding, OperationResult, Report
from restwright.scenario.rules import Rules

ALL = "all"
_TRIES = 4
_MANY_TRIES = 8  # two items are in a given order half of the time
_SPARE_REQUESTS = 500
_MODES = ("none", "own", "any")
_LOSSES = ("service_lost", "login_lost")


class Diff:
    """`execute` returns the report. With ids to `accept`, or `ALL`, `accepted` is then the updated baseline."""

    def __init__(
        self,
        baseline: Baseline,
        config: Config,
        *,
        accept: Collection[str] = (),
        listeners: Sequence[Listener] = (),
        journals: Path | None = JOURNALS,
    ) -> None:
        self._baseline = with_variables(baseline, config.hint_variables)
        self._to_accept = accept
        self._writes_were_chosen = config.writes is not None
        target = Target.saved(baseline.url, config)
        # Accepting replays a sequence up to twice more.
        requests = config.max_requests or (5 if accept else 2) * baseline.requests + _SPARE_REQUESTS
        settings = {
            "url": target.origin,
            "base_path": target.base_path,
            "max_requests": requests,
            "seed": baseline.seed,
        }
        self._config = config.model_copy(update=settings | {"facts": None, "learn": []})
        facts = facts_for_replay(baseline.facts, baseline.source, config)
        self._run = Run(baseline.api, self._config, listeners=listeners, rules=Rules(), facts=facts, journals=journals)
        self.interrupt = self._run.interrupt
        self.abandon = self._run.abandon
        self.accepted: Baseline | None = None
        self._findings: list[Finding] = []
        self._seen: dict[int, list[Observation]] = {}  # for accepting, by the id of the sequence
        self._compared = 0
        self._skipped: Counter[str] = Counter()  # steps, by the reason
        self._working: set[str] = set()  # the operations that have succeeded where they should
        self._other_data: list[str] = []
        self._unconfirmed: dict[str, str] = {}  # by operation, why a difference could not be tried again

    async def execute(self) -> Report:
        async with self._run.open() as session:
            await self._compare(session)
        report = self._report()
        if report.stop_reason != "done":
            self.accepted = None
        unknown = set(self._to_accept) - {ALL, *(finding.id for finding in self._findings)}
        if unknown and report.stop_reason == "done":
            listed = ", ".join(finding.id for finding in self._findings) or "none"
            raise RestwrightError(f"There is no change {min(unknown)} to accept.", f"The changes are: {listed}.")
        return report

    async def _compare(self, session: Session) -> None:
        baseline = self._baseline
        session.emit(PhaseBegan("comparing"))
        self._player = Player(session, baseline.surroundings.catalogues)
        controls = Controls(baseline, self._player)
        seen = await surroundings.look(session, baseline.surroundings.queries)
        await controls.require_service(seen)
        self._other_data = list(surroundings.differing(baseline.surroundings, seen))
        self._comparer = Comparer(baseline, not self._other_data, self._config.noise)

        occurrences: list[Occurrence] = []
        with self._run.holding_back(min(self._run.budget.left // 10, _SPARE_REQUESTS)):
            for sequence in baseline.sequences:
                occurrences += await self._play(sequence, controls)
        controls.require_logins()
        occurrences = [one for one in occurrences if not self._lacks_leftovers(one)]
        if not occurrences:
            return
        session.emit(PhaseBegan("confirming"))
        await controls.require_service()
        occurrences = await self._without_littered(occurrences, seen, session)
        changes = await self._confirmed(changes_in(occurrences), session)
        await controls.require_service()
        if self._to_accept:
            session.emit(PhaseBegan("accepting"))
            meant = [change for change in changes if ALL in self._to_accept or change.id in self._to_accept]
            others = [change for change in changes if change not in meant]
            self.accepted = await accept(meant, others, self._seen, self._player, self._comparer)
            for finding in self._findings:
                if finding.id in {change.id for change in meant}:
                    finding.status = "accepted"

    async def _play(self, sequence: list[Recorded], controls: Controls) -> list[Occurrence]:
        observations = await self._player.play(cues_of(sequence))
        if self._to_accept:
            self._seen[id(sequence)] = observations
        occurrences = []
        altered: set[str] = set()  # reads whose lists hold other items, and the steps that pick from them
        reason = "they follow a step with another status"
        for index, (recorded, observation) in enumerate(zip(sequence, observations, strict=False)):
            excuse = self._excuse(recorded, observation)
            if recorded.borrows and recorded.step.needs() & altered:
                excuse = "they take a value from an answer that has changed"
                altered.add(recorded.step.name)
            if excuse:
                reason = excuse
                self._skipped[reason] += 1
                continue
            self._compared += 1
            controls.note(recorded, observation)
            if recorded.succeeded and observation.outcome.ok:
                self._working.add(recorded.step.operation)
            differences = self._comparer.differences(recorded, observation)
            found = [Occurrence(sequence, index, difference, observation) for difference in differences]
            if any(one.key[0] in ("changed-list", "changed-order") for one in found):
                altered.add(recorded.step.name)
            occurrences += found
        self._skipped[reason] += len(sequence) - len(observations)
        return occurrences

    def _excuse(self, recorded: Recorded, observation: Observation) -> str:
        """Why an answer says nothing about the version; empty if it does."""
        outcome = observation.outcome
        if outcome.blocked:
            return "an earlier answer lacks a value for them" if "not available" in outcome.blocked else outcome.blocked
        if self._other_data and recorded.consults and outcome.status < 500:
            return "they rest on existing data, which differs"
        if self._other_data and outcome.status != recorded.status and outcome.status < 500:
            refers_to_own = any(".request.body" in text for text in recorded.step.expressions())
            may_clash = 409 in (outcome.status, recorded.status) and not recorded.step.path and not refers_to_own
            if recorded.borrows or may_clash or self._may_be_empty(recorded, observation):
                return "they rest on existing data, which differs"
        return ""

    def _lacks_leftovers(self, occurrence: Occurrence) -> bool:
        """An operation that works elsewhere is refused here as the recorded version refused it, too."""
        known = self._baseline.surroundings.refusals.get(occurrence.operation, ())
        is_usual = occurrence.recorded.succeeded and refusal_mark(occurrence.observation.outcome) in known
        if is_usual and occurrence.operation in self._working:
            self._skipped["they rest on what other sequences leave behind"] += 1
            self._compared -= 1
            return True
        return False

    async def _without_littered(
        self, occurrences: list[Occurrence], before: surroundings.Look, session: Session
    ) -> list[Occurrence]:
        """A record that this replay has left by chance is other data, to the sequences that come after it."""
        suspects = [one for one in occurrences if one.operation in before and shows_other_records(one)]
        queries = self._baseline.surroundings.queries
        after = await surroundings.look(session, {one.operation: queries[one.operation] for one in suspects})
        littered = {name for name in after if surroundings.has_other_records(before[name], after[name])}
        excused = {one for one in suspects if one.operation in littered}
        steps = len({(id(one.sequence), one.index) for one in excused})
        self._skipped["they show records that earlier sequences left behind"] += steps
        return [one for one in occurrences if one not in excused]

    def _may_be_empty(self, recorded: Recorded, observation: Observation) -> bool:
        """Some services answer 404 in place of an empty list."""
        step = recorded.step
        if observation.is_own or step.method != "GET" or {recorded.status, observation.outcome.status} != {200, 404}:
            return False
        twins = (
            one for one in self._baseline.steps if one.step.operation == step.operation and one.step.user == step.user
        )
        return any(one.status == 404 for one in twins)

    async def _confirmed(self, changes: list[Change], session: Session) -> list[Change]:
        """Only a cause is played again. If it does not come back, its consequences are looked at on their own."""
        confirmed: list[Change] = []
        while changes:
            causes, changes = folded(changes), []
            for change in causes:
                finding = await self._confirm(change)
                if finding:
                    confirmed.append(change)
                    self._findings.append(finding)
                    session.emit(Found(finding))
                else:
                    changes += change.consequences
        return confirmed

    async def _confirm(self, change: Change) -> Finding | None:
        """A change comes back every time. Once it has stayed away, it must come back more often to be believed."""
        tries = _MANY_TRIES if change.check == "changed-order" else _TRIES
        for occurrence in change.worth_retrying():
            if any(recorded.step.copies > 1 for recorded in occurrence.sequence[: occurrence.index + 1]):
                tries = _MANY_TRIES  # a race that the recording won may be lost now and then
            least, whole = occurrence.least_steps(), occurrence.sequence[: occurrence.index + 1]
            for steps in [least, whole] if len(least) < len(whole) else [whole]:
                for _ in range(tries - 1):
                    observations = await self._player.play(cues_of(steps))
                    again = self._recurrence(occurrence, steps, observations, exactly=steps is not whole)
                    if again is None:
                        break
                if again:
                    self._unconfirmed.pop(occurrence.operation, None)
                    return finding_for(change, again, observations, tries)
                if change.check not in HARMLESS and (obstacle := _obstacle(observations)):
                    self._unconfirmed[occurrence.operation] = obstacle
                tries = _MANY_TRIES
        return None

    def _recurrence(
        self, occurrence: Occurrence, steps: list[Recorded], observations: list[Observation], exactly: bool
    ) -> Occurrence | None:
        """After a cut, only the very same answer shows that nothing that matters was cut."""
        if len(observations) < len(steps) or self._excuse(steps[-1], observations[-1]):
            return None
        first = occurrence.difference
        if first.actual and first.actual.kind == "order":
            # It may by chance be sorted by a random field as well. The same wrong order each time is no chance.
            order = observations[-1].readings.get(first.place)
            if order and order.raw == first.actual.raw:
                return replace(occurrence, difference=replace(first, actual=order), observation=observations[-1])
        for difference in self._comparer.differences(steps[-1], observations[-1]):
            values = [cell and cell.value for cell in (first.actual, difference.actual)]
            again = replace(occurrence, difference=difference, observation=observations[-1])
            if (
                difference.place == first.place
                and again.key == occurrence.key
                and (not exactly or values[0] == values[1])
            ):
                return again
        return None

    def _report(self) -> Report:
        report = self._run.report()
        is_lost = report.stop_reason in _LOSSES
        report.findings = [] if is_lost else sorted(self._findings, key=lambda finding: -finding.rank)
        report.gaps, report.facts = [], []
        report.document = self._baseline.source
        report.operations = [self._result(result) for result in report.operations]
        report.compared = {"steps": len(self._baseline.steps), "compared": self._compared}
        stop = self._run.stop
        report.unfinished = [f"whatever was still to come ({stop.detail.rstrip('.')})"] if stop and stop.detail else []
        if self._other_data:
            differs = ", ".join(self._other_data[:3])
            report.unfinished.append(f"values that rest on existing data (it is not that of the baseline at {differs})")
        report.unfinished += [f"{steps} of the steps ({why})" for why, steps in self._skipped.most_common(5) if steps]
        report.not_checked = list(report.unfinished)
        accepted = [finding for finding in report.findings if finding.status == "accepted"]
        apply_gate(report, self._config, is_diff=True)
        for finding in accepted:
            finding.status = "known"
        report.unmet += self._shortfalls(report)
        return report

    def _shortfalls(self, report: Report) -> list[str]:
        """A diff that compared only a part is not green, unless the user asked for that part."""
        shortfalls = [
            f"{operation} answered differently, and could not be tried again ({obstacle})"
            for operation, obstacle in self._unconfirmed.items()
        ]
        if report.stop_reason in ("max_requests", "max_time"):
            shortfalls.append(f"the replay did not finish (raise --{report.stop_reason.replace('_', '-')})")
        is_narrower = _MODES.index(report.writes) < min(_MODES.index(self._baseline.writes), _MODES.index("own"))
        if is_narrower and not self._writes_were_chosen:
            shortfalls.append(f"the baseline writes, and this replay may not (give --writes {self._baseline.writes})")
        roles = {recorded.step.user for recorded in self._baseline.steps}
        if "second" in roles and len(report.users) < 2:
            shortfalls.append("the baseline has a second user, and the config has none")
        return shortfalls

    def _result(self, result: OperationResult) -> OperationResult:
        if result.succeeded:
            return result
        recorded = [one for one in self._baseline.steps if one.step.operation == result.operation]
        did_succeed = any(one.succeeded for one in recorded)
        reason = "it succeeded in the baseline, and not now" if did_succeed else "the baseline has no success of it"
        return OperationResult(result.operation, False, reason)


def _obstacle(observations: list[Observation]) -> str:
    """Why a step was not sent, unless that was for want of a value from an earlier answer."""
    reasons = (observation.outcome.blocked for observation in observations)
    return next((reason for reason in reasons if reason and "not available" not in reason), "")
