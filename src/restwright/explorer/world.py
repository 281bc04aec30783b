"""One episode's records, what was done to them, and what was last seen of each."""

from __future__ import annotations

from collections.abc import Hashable, Iterator
from dataclasses import replace
from typing import Any

from restwright.discovery import Client, Draft, Field, Instance, Resource
from restwright.discovery.keys import value_expression
from restwright.discovery.recipes import Recipe
from restwright.discovery.views import Kind, view
from restwright.explorer.experience import Experience
from restwright.explorer.forms import Forms
from restwright.explorer.intents import Intent, Leg, Link, Route, part_at, parts, with_links
from restwright.explorer.records import Look, Move, Record
from restwright.probes.deletion import absent
from restwright.probes.writing import record_schema
from restwright.readers.attributes import fields_of, fields_place
from restwright.readers.effects import revives
from restwright.runner import Episode, Outcome
from restwright.scenario import MISSING, Inconclusive, Role, Step, is_ref, ref, resolve
from restwright.scenario.language import names, substitute
from restwright.spec import Schema

_FULL = 60  # steps, after which an episode starts nothing new
_FULL_UNJUDGED = 80


class World:
    """Its generator methods are parts of an episode: call them with `yield from`."""

    def __init__(self, client: Client, forms: Forms, experience: Experience) -> None:
        self.client, self.graph, self.forms = client, client.graph, forms
        self.experience, self.rng = experience, experience.rng
        self.records: list[Record] = []
        self.moves: list[Move] = []
        self.outcomes: list[Outcome] = []
        self.novelties: list[Hashable] = []
        self.clock = 0  # the number of writes sent so far
        self.is_spent = False  # nothing that follows could be replayed
        self._reads: dict[Hashable, Outcome] = {}
        self._reads_since = 0

    @property
    def is_full(self) -> bool:
        most = _FULL if self.experience.judges else _FULL_UNJUDGED
        return len(self.outcomes) >= most or self.experience.is_hurried

    def notice(self, *behaviour: Hashable) -> bool:
        """Whether the run sees this for the first time."""
        if behaviour in self.experience.behaviours:
            return False
        self.experience.behaviours.add(behaviour)
        self.novelties.append(behaviour)
        return True

    def live(self, resource: Resource) -> list[Record]:
        return [record for record in self.records if record.resource is resource and record.is_live]

    def dependents(self, record: Record) -> list[Record]:
        return [other for other in self.records if record in other.links and other.is_live]

    def sample_of(self, resource: Resource) -> dict[str, Any]:
        """The fields of a new record."""
        traits = self.client.memory.traits.get(resource)
        return fields_of(traits.sample) if traits else {}

    def schema_of(self, resource: Resource) -> Schema:
        """What the document says about a record's fields."""
        return record_schema(self.client, resource).at(fields_place(self.client.memory.traits[resource].sample))

    def other_user(self, user: Role) -> Role | None:
        if "second" not in self.client.roles:
            return None
        return "second" if user == "first" else "first"

    def subject_of(self, intent: Intent) -> Record | None:
        resource = self.forms.of(intent.operation).subject
        numbers = intent.path[-1:] or [link.record for spot, link in intent.links() if spot[1:] == ("id",)]
        return next((self.records[n] for n in numbers if self.records[n].resource is resource), None)

    def draft(self, intent: Intent, stem: str = "") -> Episode[Draft | None]:
        """The request for an intent. Discovery fills in what it leaves open, and may send requests to do so."""
        form = self.forms.of(intent.operation)
        if intent.operation.name in self.experience.spared:
            return None
        intent = self.experience.bare_keys.left_out_of(intent)
        named = [self.records[number] for number in intent.records]
        on_path = [self.records[number] for number in intent.path]
        recipe = self._recipe(intent)
        prepares = [
            link.record for spot, link in intent.links() if any(spot == prelude.on for prelude in recipe.before)
        ]
        context: dict[Resource, Instance] = {}
        for record in [*reversed(named), *(self.records[number] for number in prepares), *on_path[-1:]]:
            context |= record.instance.family
        context = {resource: instance for resource, instance in context.items() if resource is not form.creates}
        context |= {record.resource: record.instance for record in on_path}
        values = {place: with_links(value, self.key) for place, value in intent.values.items()}
        clock = self.clock
        drafting = self.client.draft(intent.operation, context, values, user=intent.user, stem=stem, recipe=recipe)
        draft = yield from self._sparing_reads(drafting, self.subject_of(intent))
        if draft is None:
            return None
        draft.step.after += [name for record in named for name in record.instance.after if name not in draft.step.after]
        if self.clock != clock:
            self._lose_sight(named, draft)
        return draft

    def send(self, intent: Intent, draft: Draft) -> Episode[Move]:
        subject = self.subject_of(intent)
        named = [self.records[number] for number in intent.records]
        outcome = yield draft.step
        move = Move(self._as_sent(intent, draft), outcome, subject, named)
        form = self.forms.of(intent.operation)
        if form.is_read or outcome.blocked:
            return move
        self.moves.append(move)
        self.experience.count("sent", intent.operation, outcome.ok)
        for record in named if form.creates else ():
            if any(other.resource is form.creates for other in self.dependents(record)):
                self.experience.count("second of its kind", intent.operation, record.resource, outcome.ok)
        concerned = self.concerned(named)
        for record in concerned:
            record.unseen.append(move)
        if not outcome.ok:
            if not self.experience.judges:
                self.experience.bare_keys.learn(form, move)
            return move
        for record in concerned:
            record.instance.after.append(move.name)
            record.is_pending |= outcome.status == 202 and not form.creates
        if form.creates and not (subject and subject.resource is form.creates):
            instance = yield from self.client.made(draft, outcome)
            move.made = self._adopt(instance, intent.user, named) if instance else None
        elif subject:
            subject.links += [record for record in named if record is not subject and record not in subject.links]
            if intent.operation is subject.resource.delete:
                subject.deleted = move
            elif subject.deleted and revives(intent.operation):
                subject.deleted = None
        if move.target:
            move.target.history.append(move)
        return move

    def play(self, intent: Intent, stem: str = "") -> Episode[Move | None]:
        draft = yield from self.draft(intent, stem)
        if draft is None:
            return None
        return (yield from self.send(intent, draft))

    def concerned(self, named: list[Record]) -> list[Record]:
        """The records that a write which names these may rightly change, the nearest first."""
        found = list(reversed(named))
        for record in found:
            found += [other for other in reversed(record.links) if other not in found]
        below = list(reversed(named))
        for record in below:
            below += [other for other in self.dependents(record) if other not in below]
        for record in below:
            found += [other for other in (record, *record.links) if other not in found]
        return found

    def look(self, record: Record, stem: str = "read") -> Episode[Look | None]:
        """Read a record as its owner, and remember what it showed."""
        if record.is_pending:
            record.look = None
            return None
        look = yield from self.peek(record, record.owner, stem=stem)
        if look is None or not (look.data or look.absent):
            return None
        earlier = record.look
        if earlier and earlier.clock == look.clock and look.data:
            moved = {name for name, value in earlier.data.items() if look.data.get(name) != value}
            self.experience.habits[record.resource].volatile |= moved
        record.look, record.unseen = look, []
        if look.data:
            record.living = look
        return look

    def has_just_seen(self, record: Record) -> bool:
        """No write at all has been sent since the last look at it."""
        return record.look is not None and record.look.clock == self.clock

    def has_written_since(self, look: Look) -> bool:
        """Any write that succeeded counts: it may reach a record by links that we do not know of."""
        return any(move.outcome.ok and move.outcome.serial > look.outcome.serial for move in self.moves)

    def current(self, record: Record) -> Episode[Look | None]:
        """The last look at a record, or a new one if a write may have changed it since."""
        if record.look and not record.is_pending:
            is_touched = any(move.outcome.ok for move in record.unseen)
            if not (self.has_written_since(record.look) if self.experience.judges else is_touched):
                return record.look
        return (yield from self.look(record, "before"))

    def read(self, step: Step) -> Episode[Outcome]:
        """Send a read, unless the same one has been answered since the last write."""
        if self._reads_since != self.clock:
            self._reads, self._reads_since = {}, self.clock
        try:
            values = resolve(
                [step.path, step.query, step.headers, step.body], self.outcomes[-1].scope if self.outcomes else {}
            )
        except Inconclusive:
            return (yield step)
        key = step.operation, step.user, repr(values)
        known = self._reads.get(key)
        if known is None or (step.pages != known.step.pages and step.pages and not known.view.get("complete")):
            known = self._reads[key] = yield step
        return known

    def peek(self, record: Record, user: Role, kind: Kind | None = None, stem: str = "read") -> Episode[Look | None]:
        seen = yield from view(self.client, record.instance, kind, user, stem)
        if seen is None:
            return None
        outcome = yield from self.read(seen.step)
        if outcome.name != seen.name:
            record_in_it = substitute(seen.record, {seen.name: outcome.name})
            seen = replace(seen, step=outcome.step, record=record_in_it)
        data = outcome.value(seen.record) if outcome.ok else None
        if isinstance(data, dict):
            if record.living and data.get("id") not in (None, record.living.data.get("id", data.get("id"))):
                return None  # a key that was looked up in a list has led to another record
            return Look(outcome, seen.record, data, "", self.clock)
        gone = absent(seen)
        return Look(outcome, seen.record, {}, gone if outcome.holds(gone) else "", self.clock)

    def route_to(self, last: Move) -> Route:
        """The writes that led up to a move, without those that concerned other records or changed no state."""
        # What a record refers to may have been changed in between, as a wallet is filled before its order is paid.
        related = [*last.named, *(other for record in last.named for other in self.dependents(record))]
        for record in related:
            related += [link for link in record.links if link not in related]
        needed = {*last.named, last.made}
        moves = [last]
        earlier = self.moves[: self.moves.index(last)] if last in self.moves else self.moves
        for move in reversed(earlier):
            is_needed = move.made in needed - {None} or needed.intersection(move.named) or self._changes(move, related)
            if move.outcome.ok and not move.idle and is_needed:
                moves.append(move)
                needed.update(move.named)
        return tuple(Leg(move.intent, move.made.number if move.made else None) for move in reversed(moves))

    def _changes(self, move: Move, records: list[Record]) -> bool:
        """Whether a write acts on one of these records, or on one that is known to pass the effect on to it."""
        if move.subject is None or move.made:
            return False
        passed_on = [
            link for link in move.subject.links if self.experience.times("changes", move.operation, link.resource)
        ]
        return any(record in records for record in (move.subject, *passed_on))

    def key(self, link: Link) -> Any:
        instance = self.records[link.record].instance
        learned = link.at and value_expression(instance.name, link.at, link.input.one)
        if learned and instance.outcome.value(learned) is not MISSING:
            return ref(learned)
        input = link.input
        creation = self.forms.of(self.records[link.record].history[0].operation)
        if any(place[-1] == input.name for place in creation.references):  # its own `parent_id` is not its key
            input = Field((*input.place[:-1], "id"), input.schema)
        key = self.client.key_of(instance, input)
        return key[0] if isinstance(key, list) else key

    def _sparing_reads(self, drafting: Episode[Draft | None], subject: Record | None) -> Episode[Draft | None]:
        """Where discovery reads a record that has just been looked at, it gets that answer."""
        look = subject.look if subject else None
        try:
            step = next(drafting)
            while True:
                if look and look.clock == self.clock and isinstance(step, Step) and _is_the_same_read(step, look):
                    step = drafting.send(look.outcome)
                else:
                    step = drafting.send((yield step))
        except StopIteration as end:
            draft: Draft | None = end.value
            return draft

    def _recipe(self, intent: Intent) -> Recipe:
        """Discovery's, with the intent's inputs in place of the optional ones that it would choose."""
        known = self.client.memory.recipes[intent.operation]
        recipe = known.copy() if intent.prepared else self.client.without_preludes(intent.operation)
        if not intent.prepared and not self.experience.judges:  # a baseline must not live on earlier episodes' money
            done = {
                outcome.step.operation for outcome in self.outcomes if outcome.ok and outcome.step.user == intent.user
            }
            recipe.before = tuple(
                one for one in self.client.general_preludes(intent.operation) if one.operation not in done
            )
        recipe.user, recipe.fresh = "first", True
        recipe.extra |= {field.place: field for field in intent.usual}
        recipe.omit -= recipe.extra.keys()
        if (
            any(place[0] == "body" for place in (*intent.values, *recipe.extra))
            and intent.operation not in self.graph.creates
        ):
            optional = [field for field in self.forms.of(intent.operation).data if not field.required]
            recipe.omit |= {field.place for field in optional} - recipe.extra.keys()
        return recipe

    def _adopt(self, instance: Instance, owner: Role, named: list[Record]) -> Record:
        ancestors = instance.resource.ancestors
        known = {record.instance: record for record in self.records}
        above = [instance.context.get(resource) for resource in reversed(ancestors)]
        parents = [known[parent] for parent in above if parent in known]
        instance.after.append(instance.name)
        record = Record(len(self.records), instance, owner, parents, list(dict.fromkeys([*parents, *named])))
        self.records.append(record)
        return record

    def _lose_sight(self, named: list[Record], draft: Draft) -> None:
        """Discovery has prepared these records by writes of its own."""
        for record in self.concerned(named):
            record.look = None
            record.instance.after += [name for name in draft.step.after if name not in record.instance.after]

    def _as_sent(self, intent: Intent, draft: Draft) -> Intent:
        """With the values that discovery chose, so that it can be repeated. Those from other steps are found anew."""
        values, usual = dict(intent.values), []
        for place, input in self.forms.of(intent.operation).fields.items():
            if place in values or place[0] == "path":
                continue
            value = part_at(getattr(draft.step, place[0]), place[1:])
            if value is MISSING or (value is None and place == ("body",)):
                continue
            if any(_steps_in(value)):
                usual.append(input)
            else:
                values[place] = value
        return replace(intent, values=values, usual=tuple(usual))


def _steps_in(value: Any) -> Iterator[str]:
    for _, part in parts(value):
        if is_ref(part):
            yield from names(part["$"])


def _is_the_same_read(step: Step, look: Look) -> bool:
    seen = look.outcome.step
    return (step.operation, step.user, step.path, step.query) == (seen.operation, seen.user, seen.path, seen.query)
