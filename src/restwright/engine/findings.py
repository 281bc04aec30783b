"""From failed checks to findings: one for each cause, proven, and weighed by what is known."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from restwright.config import Config
from restwright.discovery import Graph
from restwright.engine.crashes import Crashes
from restwright.engine.damage import Blame, Damage
from restwright.engine.entries import Entry
from restwright.engine.events import Found, Listener
from restwright.engine.gate import entries_of
from restwright.engine.proof import Failure, Proof, Prover, Reset, is_read
from restwright.engine.ranking import SEVERITIES, ranked
from restwright.engine.recall import Recall
from restwright.engine.shrinking import Shrinker
from restwright.facts.behaviour import BUSY
from restwright.facts.severity import note_kept, severity_of
from restwright.probes.catalogue import title_of
from restwright.runner import Outcome, Runner, Stop, Tape
from restwright.scenario import Check, Finding, Scenario, Severity, Verdict
from restwright.scenario.rules import Rules

_MAX_PROOFS = 3  # for a failure that keeps coming back but does not reproduce
_MAX_CRASH_PROOFS = 6  # for all the crashes of one operation
_MANY_FIELDS = 3
_OUTAGES = ("service_lost", "login_lost")


class Findings:
    def __init__(
        self, runner: Runner, graph: Graph, config: Config, rules: Rules, emit: Listener, reset: Reset | None = None
    ) -> None:
        self.by_id: dict[str, Finding] = {}  # also by the ids of the failures that joined a finding
        self._runner, self._facts, self._config, self._emit = runner, graph.facts, config, emit
        # A reset would pull the records from under the episodes of other workers.
        self._prover = Prover(runner, graph, reset if config.workers == 1 else None)
        self._recall = Recall()
        self._crashes = Crashes(graph)
        self._damage = Damage(self._prover, self._recall)
        self._dismissed = {entry.id for entry in rules.dismissed}
        self._entries: dict[str, Entry] = {}  # by id, and by each key under which a failure may join
        self._undecided: list[Entry] = []  # questions that rest on a fact
        self._proofs: Counter[str] = Counter()
        runner.observers.append(self._see)

    def ranked(self) -> list[Finding]:
        self._weigh_again()
        return ranked(finding for id, finding in self.by_id.items() if finding.id == id)

    @property
    def notes(self) -> list[str]:
        """Phrases for the report's `not_checked`."""
        busy = [
            f"the pages and counts of {fact.subject} (other clients change it)" for fact in self._facts.of_kind(BUSY)
        ]
        broken = [f"whatever needs {read} (a write broke it; see --reset)" for read in sorted(self._damage.broken)]
        return busy + broken

    async def review(self, history: list[Outcome], tape: Tape, title: str, source: str) -> None:
        """Consider every failure of an episode."""
        self._weigh_again()
        for index, outcome in enumerate(history):
            for verdict in _with_common_habit(outcome.failures):
                await self.consider(verdict, history[: index + 1], tape, title, source)

    async def consider(self, verdict: Verdict, history: list[Outcome], tape: Tape, title: str, source: str) -> None:
        """`history` is the episode up to the step whose check failed."""
        self._note_passes()
        check = verdict.check
        at_most = severity_of(check, self._facts, proven=True)
        if at_most is None or check.id in self._dismissed:
            return
        if check.ground == "crash":
            await self._consider_crash(verdict, history, tape, title, source)
            return
        keys = list(_keys(verdict, at_most))
        earlier = self._find(keys)
        if earlier:
            self._join(earlier, check)
        if self._proofs[check.id] >= _MAX_PROOFS or (earlier and not _is_graver(at_most, earlier.finding.severity)):
            return
        proof = Proof(_failure(verdict, history, tape, title))
        if at_most != "enhancement":
            await self._prove(proof, history, tape)
        # Among thousands of random steps, some meet a passing state of the service. Another worker causes one too.
        is_disturbable = self._runner.is_crowded and source == "probe" and check.ground not in ("schema", "accepted")
        is_noise = (source == "explorer" or is_disturbable) and not proof.holds and at_most != "enhancement"
        if not proof.excused and not is_noise:
            self._record(Entry(check, proof, source), keys, earlier)

    async def _consider_crash(
        self, verdict: Verdict, history: list[Outcome], tape: Tape, title: str, source: str
    ) -> None:
        """An operation's first crash has the id of its check. One with another cause has an id of its own."""
        check = verdict.check
        failure = _failure(verdict, history, tape, title)
        if check.operation in self._damage.broken:
            return
        earlier = self._find(cause.signature for cause in self._crashes.possible_causes(failure.outcomes))
        if earlier:
            self._join_crash(earlier, check)
        if (earlier and earlier.is_proven) or self._proofs[check.id] >= _MAX_CRASH_PROOFS:
            return
        proof = Proof(failure)
        blame = await self._prove(proof, history, tape)
        cause = self._crashes.possible_causes(proof.failure.outcomes)[0]
        signature = f"{blame.write} does damage" if blame else cause.signature
        earlier = self._find([signature])
        if earlier and (earlier.is_proven or not proof.holds):
            self._join_crash(earlier, check)
            return
        first = self._entries.get(check.id)
        if first and not proof.holds:
            return
        if first and not first.is_proven and first.finding.id == check.id:
            earlier = first
        elif first:
            check = replace(check, cause=f"{check.operation}\n{signature}")
        if check.id in self._dismissed:
            return
        summary = _say_damage(blame, check) if blame else f"{check.summary} {cause.words}".strip()
        entry = Entry(replace(check, summary=summary), proof, source, signature)
        if blame:
            entry.finding.operation, entry.finding.related_operations = blame.write, [check.operation]
            entry.finding.rank = 1.0
        else:
            entry.join(check.id, _write_behind(proof.failure.scenario))
        self._record(entry, [check.id, signature], earlier)

    async def _prove(self, proof: Proof, history: list[Outcome], tape: Tape) -> Blame | None:
        """Returns the blame for a crash that an earlier write caused."""
        check, alone = proof.failure.check, proof.failure.scenario
        self._proofs[check.id] += 1
        try:
            blame = await self._damage.blame(proof.failure, tape) if check.ground == "crash" else None
            if blame:
                proof.failure, proof.reproduced, proof.attempts = blame.failure, 2, 2
                return blame
            await self._prover.prove(proof, self._recall.contexts(alone, history, tape))
            if proof.holds:
                uncut = proof.failure
                proof.failure = await Shrinker(self._prover, uncut).shrink(set(_cache_fillers(check, history)))
                await self._prover.rule_out_workers(proof, uncut)
            if proof.holds:
                await self._prover.rule_out_lag(proof)
            await self._runner.transport.confirm_service("prove")
        except Stop as stop:  # the next request of the run meets the same limit, and ends it
            if stop.reason == "reset_failed":
                raise
            proof.excused = stop.reason in _OUTAGES and check.ground != "crash"
        return None

    def _find(self, keys: Iterable[str]) -> Entry | None:
        return next(filter(None, map(self._entries.get, keys)), None)

    def _join(self, entry: Entry, check: Check) -> None:
        entry.join(check.id, [check.operation], check.field if check.id not in self._entries else "")
        self._entries[check.id] = entry
        if entry.finding.id in self.by_id:
            self.by_id[check.id] = entry.finding

    def _join_crash(self, entry: Entry, check: Check) -> None:
        if check.id in self._entries:
            entry.join(entry.finding.id, [check.operation])
        else:
            self._join(entry, check)

    def _record(self, entry: Entry, keys: list[str], earlier: Entry | None) -> None:
        severity = entry.weigh(self._facts)
        if severity is None or (earlier and not _is_graver(severity, earlier.finding.severity)):
            return
        if earlier:
            entry.absorb(earlier)
            self._withdraw(earlier)
        self._entries |= dict.fromkeys([*keys, *entry.finding.aliases], entry)
        self.by_id |= dict.fromkeys([entry.finding.id, *entry.finding.aliases], entry.finding)
        if entry.check.basis and severity == "question":
            self._undecided.append(entry)
        self._announce(entry.finding)

    def _withdraw(self, entry: Entry) -> None:
        self._undecided = [other for other in self._undecided if other is not entry]
        self._entries = {key: other for key, other in self._entries.items() if other is not entry}
        for id in (entry.finding.id, *entry.finding.aliases):
            self.by_id.pop(id, None)

    def _announce(self, finding: Finding) -> None:
        is_known = any(not known.has_expired for known in entries_of(finding, self._config))
        finding.status = "known" if is_known else "new"
        self._emit(Found(finding))

    def _see(self, outcome: Outcome) -> Iterable[Check]:
        """An observer of the runner. It is called before the outcome has verdicts, so those are read later."""
        self._note_passes()
        self._recall.outcomes.append(outcome)
        self._crashes.see(outcome)
        self._damage.see(outcome)
        return ()

    def _note_passes(self) -> None:
        for verdict in self._recall.outcomes[-1].verdicts if self._recall.outcomes else ():
            if verdict.check.basis and verdict.result == "passed":
                note_kept(verdict.check, self._facts)

    def _weigh_again(self) -> None:
        """The fact behind a question may have been confirmed or refuted since."""
        self._note_passes()
        for entry in list(self._undecided):
            severity = entry.weigh(self._facts)
            if severity is None:
                self._withdraw(entry)
            elif severity == "bug":
                self._undecided.remove(entry)
                self._announce(entry.finding)


def _is_graver(one: Severity, other: Severity) -> bool:
    return SEVERITIES.index(one) < SEVERITIES.index(other)


def _keys(verdict: Verdict, severity: Severity) -> Iterator[str]:
    """Failures that have one of these in common are one finding."""
    check = verdict.check
    yield check.id
    if check.habit:
        yield f"{check.name} {check.habit}"
    if check.name == "response-schema" and check.field:  # one field is wrong in the same way in several schemas
        yield f"{check.name} {check.field.rpartition('.')[2]} {verdict.expected}"
    if check.basis and severity == "question":  # one answer settles them all
        yield f"{check.name} {check.basis}"


def _with_common_habit(failures: list[Verdict]) -> Iterator[Verdict]:
    """When many fields of one step fail the same check, the cause is one: the whole write or view is at fault."""
    groups = defaultdict(list)
    for verdict in failures:
        groups[verdict.check.name, verdict.check.ground, verdict.check.cause].append(verdict)
    for group in groups.values():
        habits = {verdict.check.habit for verdict in group}
        is_merged_anyway = len(habits) == 1 and "" not in habits
        if len(group) < _MANY_FIELDS or is_merged_anyway or group[0].check.ground == "accepted":
            yield from group
        else:
            yield from (replace(v, check=replace(v.check, habit=v.check.operation)) for v in group)


def _failure(verdict: Verdict, history: list[Outcome], tape: Tape, title: str) -> Failure:
    check, step = verdict.check, history[-1].step
    last = replace(step, checks=[check], after=[*step.after, *_cache_fillers(check, history)])
    scenario = tape.scenario(title or title_of(check.name), [last])
    return Failure(scenario, [tape.outcomes[step.name] for step in scenario.steps], verdict)


def _cache_fillers(check: Check, history: list[Outcome]) -> list[str]:
    """The first read of the same existing record, if it had another query.

    It may have filled a cache. A proof cannot tell, since it has no fresh record to read and finds the cache full.
    """
    *before, last = history
    if check.ground in ("crash", "schema") or last.step.pages or not all(is_read(outcome.step) for outcome in history):
        return []
    asked = last.view["request"]
    for outcome in before:
        if (
            outcome.ok
            and outcome.step.operation == last.step.operation
            and outcome.view["request"]["path"] == asked["path"]
        ):
            return [outcome.name] if outcome.view["request"]["query"] != asked["query"] else []
    return []


def _write_behind(scenario: Scenario) -> list[str]:
    """The last write that a crashing read cannot do without, although it takes no value from it."""
    *before, last = scenario.steps
    writes = [step.operation for step in before if not is_read(step) and step.name in last.after]
    return writes[-1:] if is_read(last) else []


def _say_damage(blame: Blame, check: Check) -> str:
    summary = f"After this write {check.operation} crashes, and keeps crashing. It had worked before."
    return (
        summary if blame.is_shown else f"{summary} The write is the likeliest of those in between; --reset makes sure."
    )
