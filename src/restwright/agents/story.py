"""A model's requests, one after another. The built-in agents and the MCP server both send theirs through it."""

from typing import Any

from restwright.agents.briefing import gist, names_a_record, recount
from restwright.agents.vetting import foreign_host, leaves_of
from restwright.discovery import Draft, Resource
from restwright.discovery.places import Place
from restwright.engine.rule_set_ups import learn_from
from restwright.engine.rule_steps import Sequence
from restwright.engine.session import Session
from restwright.runner import Outcome
from restwright.scenario import at, is_ref, ref
from restwright.scenario.language import substitute
from restwright.scenario.sketch import Sketch
from restwright.spec import Operation
from restwright.words import snake

_LONG_ID = 8  # a text this long does not equal an id by chance


class Story:
    def __init__(self, session: Session) -> None:
        self.session = session
        self.sequence = Sequence(session.client, session.runner.users.names)
        self.sent: list[Outcome] = []  # with the records that were filled in, and failed attempts
        self.surprises: set[str] = set()  # the steps that succeeded and should not have, or the reverse
        self._made = session.runner.guard.made

    @property
    def steps(self) -> dict[str, Outcome]:
        return self.sequence.outcomes

    async def send(self, sketch: Sketch, must_succeed: bool) -> tuple[Draft, Outcome]:
        """The step becomes part of the story only through `keep`."""
        session = self.session
        objection = foreign_host(sketch.values().values(), self.sequence.scope)
        if not objection:
            draft = await session.drive(self.sequence.draft(sketch, must_succeed=must_succeed), self.sent)
            if draft:
                self.sent.append(await session.perform(draft.step))
                return draft, self.sent[-1]
            objection = "it needs a record that could not be made; create one in an earlier step, or give its key"
        blank = session.client.blank(session.graph.operations[sketch.operation])
        return blank, Outcome(blank.step, blocked=objection)

    async def keep(self, sketch: Sketch, draft: Draft, outcome: Outcome) -> None:
        await self.session.drive(self.sequence.keep(sketch, draft, outcome), self.sent)

    async def unlock(self) -> list[str]:
        """Keep the ways to operations that only this story reached. A success that was a fault shows no way."""
        sound = [(sketch, outcome) for sketch, outcome in self.sequence.played if sketch.name not in self.surprises]
        return await learn_from(self.session, sound, "model")

    def told(self) -> list[str]:
        return [f"{name}: {recount(outcome)}" for name, outcome in self.steps.items()]

    def filled_in(self, since: int = 0) -> list[str]:
        """The records that were made for the steps."""
        steps = list(self.steps.values())
        others = [outcome for outcome in self.sent[since:] if outcome.ok and outcome not in steps]
        return [f"set-up: {recount(outcome, 1500)}" for outcome in others]

    def gist(self) -> list[Any]:
        return [gist(outcome, self._made) for outcome in self.steps.values()]

    def linked(self, operation: Operation, values: dict[Place, Any]) -> dict[Place, Any]:
        """The values, with a reference in place of every id or unique text that was copied from an earlier step."""
        graph = self.session.graph
        kinds = {field.place: kind for field, kind in graph.references(operation).items()}
        for slot in graph.slots[operation]:
            kinds |= {("path", name): slot.resource for name in slot.variables}
        return {place: self._linked(value, place[-1], kinds.get(place)) for place, value in values.items()}

    def _linked(self, value: Any, name: str, kind: Resource | None) -> Any:
        if isinstance(value, dict) and not is_ref(value):
            return {key: self._linked(child, key, None) for key, child in value.items()}
        if isinstance(value, list):
            return [self._linked(child, name, kind) for child in value]
        if type(value) not in (str, int):
            return value
        return self._as_key(value, name, kind) or self._as_copy(value) or value

    def _as_key(self, value: str | int, name: str, kind: Resource | None) -> dict[str, str] | None:
        for step, record in reversed(self.sequence.records.items()):
            named = names_a_record(name) and snake(name).startswith(record.resource.name)
            creation = record.outcome.step.creates
            if not creation or not (record.resource is kind or named or len(str(value)) >= _LONG_ID):
                continue
            for key in filter(is_ref, creation.keys):
                if str(record.outcome.value(key["$"])) == str(value):
                    return ref(substitute(key["$"], {record.name: step}))
        return None

    def _as_copy(self, value: str | int) -> dict[str, str] | None:
        if value not in self._made:
            return None
        for step, outcome in self.steps.items():
            for place, sent in leaves_of(outcome.view.get("request")):
                if sent == value:
                    return ref(at(f"{step}.request", place))
        return None
