"""One plan's progress: the short-term memory that the executor and the validator share."""

from dataclasses import dataclass, field
from typing import Any

from restwright.agents.briefing import names_a_record, one_line, recount
from restwright.agents.plans import Plan
from restwright.agents.vetting import leaves_of
from restwright.discovery.drafting import Context
from restwright.discovery.graph import Resource
from restwright.discovery.instances import Instance
from restwright.runner import Outcome
from restwright.scenario import Check, at, is_ref, ref
from restwright.scenario.language import names, substitute
from restwright.words import snake

EXPECTATION = "expectation"
_LONG_ID = 8  # a text this long does not equal an id by chance


@dataclass
class Story:
    """A model knows the steps as `step1`, `step2` and so on; the tape knows them by names that are new in the run."""

    plan: Plan
    made: set[str]  # the run's unique values
    passed: dict[str, Outcome] = field(default_factory=dict)
    sent: list[Outcome] = field(default_factory=list)  # with set-up and failed attempts
    records: dict[str, Instance] = field(default_factory=dict)
    context: Context = field(default_factory=dict)  # the latest record of each kind

    @property
    def names(self) -> dict[str, str]:
        return {alias: outcome.name for alias, outcome in self.passed.items()}

    @property
    def scope(self) -> dict[str, Any]:
        return {alias: outcome.view for alias, outcome in self.passed.items()}

    @property
    def writes(self) -> list[Outcome]:
        return [outcome for outcome in self.passed.values() if outcome.step.effect.kind != "read"]

    def told(self, stable: bool = False) -> list[str]:
        made = self.made if stable else None
        return [f"{alias}: {recount(outcome, stable=made)}" for alias, outcome in self.passed.items()]

    def check(
        self, name: str, number: int, expect: str, says: str, subject: str, quote: str, *, on_success: bool
    ) -> Check:
        """A model's claim about a step. Its control is that every write before it went as it did this time."""
        operation, writes = self.plan.steps[number - 1].operation, self.writes
        needed = [o for alias, o in self.passed.items() if o in writes or alias in names(expect)]
        given = [f"{o.name}.{'ok' if o.ok else 'refused'}" for o in needed] + [f"{name}.ok"] * on_success
        expect = substitute(expect, self.names | {f"step{number}": name})
        # The same field can be wrong for several reasons, and what happened last tells them apart.
        cause = "\n".join([operation, subject, str(on_success), *(write.step.operation for write in writes[-1:])])
        summary = f"Expected: {one_line(says, 240).rstrip('.')}."
        return Check(EXPECTATION, expect, summary, "guess", " and ".join(given), "", subject, quote, cause)

    def relinked(self, value: Any, name: str, kind: Resource | None) -> Any:
        """The value with every id or unique text that was copied from an earlier step replaced by a reference."""
        if isinstance(value, dict) and not is_ref(value):
            return {key: self.relinked(child, key, None) for key, child in value.items()}
        if isinstance(value, list):
            return [self.relinked(child, name, kind) for child in value]
        if type(value) not in (str, int):
            return value
        for alias, record in reversed(self.records.items()):
            named = names_a_record(name) and snake(name).startswith(record.resource.name)
            keys = record.outcome.step.creates.keys if record.outcome.step.creates else []
            for key in filter(is_ref, keys) if record.resource is kind or named or len(str(value)) >= _LONG_ID else ():
                if str(record.outcome.value(key["$"])) == str(value):
                    return ref(substitute(key["$"], {record.name: alias}))
        for alias, outcome in self.passed.items() if value in self.made else ():
            for place, sent in leaves_of(outcome.view["request"]):
                if sent == value:
                    return ref(at(f"{alias}.request", place))
        return value
