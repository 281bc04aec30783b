"""Everything that could be changed about a request that was refused, the likeliest change first.

Each family of moves has a cost at which it starts, which depends on the kind of refusal, and gets dearer with every
move. Merging the families by cost lets none of them starve the others.
"""

import heapq
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from itertools import count
from typing import Any

from restwright.discovery.bodies import like_a_sibling, own_secret, whole_record
from restwright.discovery.candidates import STRONG, candidates, slot_of
from restwright.discovery.client import Client
from restwright.discovery.drafting import is_optional_data
from restwright.discovery.fields import Field, Form, media_of
from restwright.discovery.inventing import FAR_DAYS, is_date
from restwright.discovery.places import BODY, Place, is_present
from restwright.discovery.preludes import is_about_state, preludes
from restwright.discovery.recipes import Ranked, Recipe
from restwright.discovery.refusals import Refusal
from restwright.discovery.repairs import repairs
from restwright.discovery.sources import MadeUp, Record, Source
from restwright.discovery.styles import file_types, is_file, is_whole_file
from restwright.readers import names
from restwright.readers.forms import names_a_host, rival_forms
from restwright.readers.keys import part_at
from restwright.readers.refusals import choices, media_types, says_it_is_taken
from restwright.scenario import MISSING
from restwright.spec import Operation, Schema
from restwright.words import noun

_MOST_BRANCHES = 8
_MOST_HINTED = 3
_MOST_SUSPECTS = 8
_TOLL = 0.15  # on each further move, so that a lead with many does not crowd out the others
_MIXTURE_COST = 30
_MIXTURES = 40
_DATE_ORDERS = ("days", "past", "hours", "today")
_NO_CHANGE = Recipe()
_PASSWORD = "Pw-q7Lm2x-41!"  # for two inputs that must be equal
_JSON_TYPES = {bool: "boolean", int: "integer", float: "number", str: "string"}


def _spaced(start: float, step: float, changes: Iterable[Recipe]) -> Iterator[Ranked]:
    return zip(count(start, step), (change for change in changes if change != _NO_CHANGE), strict=False)


def _merged(families: Iterable[Iterable[Ranked]]) -> Iterator[Ranked]:
    return heapq.merge(*families, key=lambda ranked: ranked[0])


class Moves:
    def __init__(
        self,
        client: Client,
        operation: Operation,
        recipe: Recipe,
        refusal: Refusal,
        may_borrow: Callable[[Field], bool],
    ) -> None:
        """`may_borrow` says whether a path variable may name a record that is not the run's."""
        self._client = client
        self._graph = client.graph
        self._operation = operation
        self._recipe = recipe
        self._refusal = refusal
        self._may_borrow = may_borrow
        self._form = recipe.form or self._graph.form(operation)
        self._inputs = self._graph.inputs(operation, self._form) | recipe.extra
        self._sources = self._graph.sources(operation, self._form) | recipe.sources
        self._fields = [f for f in self._graph.fields(operation, self._form) if f.place[0] != "path"]
        outside_path = [f for f in self._inputs.values() if f.place[0] != "path"]
        self._sent = [f for f in outside_path if is_present(refusal.request, f.place) and not self._is_fixed(f)]
        self._is_about_state = is_about_state(client, operation, recipe, refusal)

    def __iter__(self) -> Iterator[Ranked]:
        tried = []
        for rank, (cost, change) in enumerate(_merged(self._families())):
            tried.append(change)
            yield cost + _TOLL * rank, change
        # Where two things are wrong and the refusal is the same for either, only a mixture gets through.
        rng = self._client.values.rng
        for rank in range(_MIXTURES if len(tried) > 2 and self._refusal.status else 0):
            first, second, third = rng.sample(tried, 3)
            yield _MIXTURE_COST + rank, first.plus(second).plus(third)

    def about(self, field: Field) -> Iterator[Recipe]:
        """The moves that concern one input."""
        repaired = repairs(self._operation, self._inputs, self._recipe, self._refusal)
        yield from (change for change in repaired if change.constraints.keys() == {field.place})
        yield from self._made_unique([field]) if self._refusal.trouble == "state" else ()
        for _, change in _merged([self._input(field, 0.0), _spaced(self._cost(2, 0, 0.1), 1, self._small_numbers())]):
            yield change

    def _cost(self, missing: float, state: float, invalid: float) -> float:
        if self._is_about_state:
            return state
        return {"missing": missing, "state": state, "invalid": invalid}[self._refusal.trouble]

    def _families(self) -> Iterator[Iterable[Ranked]]:
        refusal, cost = self._refusal, self._cost
        blamed = [self._inputs[place] for place in refusal.blamed if place in self._inputs]
        if not refusal.status:  # it was not sent, for want of one input
            yield from (self._input(field, 0.0) for field in blamed)
            yield self._preludes(0.3)
            yield _spaced(3, 1, (Recipe(omit={f.place}) for f in blamed if f.place[0] != "path"))
            return
        if self._is_about_state:  # an own record was found, so its key is not what is wrong
            blamed = []
        doubt = 5.0 if blamed else 0.0  # of whatever the refusal does not name
        yield _spaced(2 if refusal.status in (403, 404) else 0, 1.5, self._repairs())
        yield from (self._input(field, 0.5) for field in blamed if is_present(refusal.request, field.place))
        yield _spaced(cost(2.5, 0.1, 0.4), 2, self._small_numbers())
        yield _spaced(cost(0.2, 3, 1), 1.5, self._all_keys())
        yield _spaced(cost(4, 4, 1.2) + doubt, 1, [Recipe(omit=self._fillers())])
        yield _spaced(0 if refusal.status in (406, 415) else cost(9, 9, 2), 1.5, self._forms())
        yield _spaced(cost(6, 4, 1.3), 1, self._examples())
        yield _spaced(cost(2, 2, 0.8), 1.2, self._hinted_additions())
        yield _spaced(0.3, 3, self._made_unique(blamed) if says_it_is_taken(refusal.text) else ())
        is_taken = says_it_is_taken(refusal.text)
        yield _spaced(0.1 if is_taken else cost(9, 4, 9), 3, self._other_times())
        yield _spaced(cost(6, 0.2, 4), 1, [Recipe(extra=self._versions())])
        yield _spaced(cost(6, 2 if self._is_about_state and not is_taken else 0.3, 4), 1, self._other_records())
        yield _spaced(cost(3, 3, 1) + doubt, 1, self._additions())
        body = [field for field in self._fields if field.in_body and field.place not in self._recipe.omit]
        yield _spaced(cost(1, 3, -0.1), 2, like_a_sibling(self._client, self._operation, self._inputs))
        yield _spaced(cost(5, 5, 3) + doubt, 1.5, whole_record(self._client, self._operation, body))
        yield _spaced(cost(1.5, 4, 2), 1.5, own_secret(self._client, self._operation, body))
        yield _spaced(cost(7, 4 if self._is_about_state else 2.5, 1.5) + doubt, 1.5, self._other_values())
        yield self._preludes(cost(0.5, 0.3, 2 if self._sent else 0.3) + doubt / 2)
        for field in self._inputs.values():
            if field.place[0] == "path" and field not in blamed:
                yield self._input(field, self._path_cost(field) + doubt)
        for rank, field in enumerate([f for f in self._sent if f not in blamed and not f.parts][:_MOST_SUSPECTS]):
            start = cost(1, 4, 2.5) if self._may_name_a_record(field) else cost(6, 5, 5)
            yield self._input(field, start + doubt + 0.3 * rank, step=2.0)
        yield _spaced(cost(6, 7, 5) + doubt, 1.5, self._single_additions())
        if "second" in self._client.roles and not self._graph.is_read(self._operation):
            yield [(1.5 if refusal.status == 403 else 9, Recipe(user="second"))]

    def _repairs(self) -> Iterator[Recipe]:
        for change in repairs(self._operation, self._inputs, self._recipe, self._refusal):
            lessons = {place: self._client.memory.lessons.form(field) for place, field in change.extra.items()}
            yield change.plus(Recipe(constraints={place: form for place, form in lessons.items() if form}))
        # A list of choices that names no input may be for any text.
        members = [] if self._refusal.blamed else choices(self._refusal.text)
        texts = [f for f in self._inputs.values() if f in self._sent or self._is_free_variable(f)]
        for field in sorted(texts, key=lambda f: f.name not in members) if members else ():
            if field.one.type == "string" and not field.one.enum:
                yield Recipe(constraints={field.place: {"enum": members[:1]}})

    def _fillers(self) -> set[Place]:
        """The optional fields that were sent only so that the body has something in it."""
        return {f.place for f in self._fields if f in self._sent and not f.required} - self._recipe.extra.keys()

    def _is_fixed(self, field: Field) -> bool:
        return self._graph.fixed(self._operation, field) is not MISSING

    def _may_name_a_record(self, field: Field) -> bool:
        is_key = field.looks_like_id or self._graph.may_be_a_key(self._operation, field) or field.is_precondition
        is_named = names.names_a_person(field.name) or self._graph.namesake(self._operation, field) is not None
        return is_key or field.place in self._sources or is_named

    def _path_cost(self, field: Field) -> float:
        slot = slot_of(self._client, self._operation, field)
        is_own = slot is not None and self._client.creator(slot.resource) is not None
        if is_own and slot and slot.resource is not self._graph.subject(self._operation):
            return 12.0
        if slot and slot.resource is self._graph.creates.get(self._operation):
            return self._cost(1.5, 8, 8)
        return self._cost(3, 9, 9) if is_own else self._cost(0.6, 2.5, 2)

    # One input

    def _input(self, field: Field, start: float, step: float = 1.0) -> Iterator[Ranked]:
        if self._is_fixed(field):
            return
        wants_record = self._refusal.trouble == "missing" or self._may_name_a_record(field)
        families = [self._sourced(field, start + (0 if wants_record else 1), step)]
        if field.place[0] != "path" or field.schema.enum or self._is_free_variable(field):
            families.append(_spaced(start + (2 if wants_record else 0.5), step * 1.5, self._reshaped(field)))
        families += [self._input(part, start + 1, step * 2) for part in self._key_parts(field)]
        yield from _merged(families)

    def _is_free_variable(self, field: Field) -> bool:
        """Whether it is a path variable for which words may be tried: a new key, or one of no known resource."""
        slot = slot_of(self._client, self._operation, field)
        if slot is None or slot.resource is self._graph.creates.get(self._operation):
            return field.place[0] == "path"
        is_harmless = self._graph.is_read(self._operation) or not (slot.resource.listing or slot.resource.delete)
        return not self._client.creator(slot.resource) and is_harmless

    def _key_parts(self, field: Field) -> list[Field]:
        """An object may stand for a record, by one of its fields."""
        direct = [part for part in field.parts if len(part.place) <= len(field.place) + 2 and part.is_scalar]
        return sorted(direct, key=lambda part: not (part.looks_like_id or noun(part.name) in names.KEY_WORDS))[:2]

    def _sourced(self, field: Field, start: float, step: float) -> Iterator[Ranked]:
        if field.one.enum or field.one.type not in ("string", "integer", "number", ""):
            return
        may_borrow = field.place[0] != "path" or self._may_borrow(field)
        found = candidates(self._client, self._operation, field, self._refusal.text)
        if field.place in self._recipe.sources:
            found.insert(0 if self._refusal.status == 409 else 2, (STRONG, MadeUp()))
        usable = [(score, source) for score, source in found if may_borrow or isinstance(source, Record)]
        is_key = field.place[0] == "path" or self._may_name_a_record(field) or self._refusal.trouble == "missing"
        doubt = 3 if is_key else 9
        for rank, (score, source) in enumerate(usable):
            yield start + step * rank + doubt * max(STRONG - score, 0), self._taking(field, source)

    def _taking(self, field: Field, source: Source) -> Recipe:
        change = Recipe(sources={field.place: source})
        if field.place[0] != "path" and not is_present(self._refusal.request, field.place):
            change.extra[field.place] = field
        resource = self._graph.resource(source.record) if isinstance(source, Record) else None
        for other in self._sent if resource else ():
            if other.place[:-1] == field.place[:-1] and names.gives_kind_of(other.name, field.name) and resource:
                spelled = [member for member in other.schema.enum if resource.name in noun(str(member))]
                if spelled or not other.schema.enum:
                    change.values[other.place] = spelled[0] if spelled else resource.name
        return change

    def _reshaped(self, field: Field) -> Iterator[Recipe]:
        """Other values of the input's own type, and then none."""
        schema, place = field.one, field.place
        if is_date(field, self._recipe.constraints.get(place, {})):
            yield from (Recipe(dates=mode) for mode in _DATE_ORDERS)
        is_needed = place in self._recipe.extra and len(self._refusal.blamed) < 2
        if not field.required and place[0] != "path" and not is_needed:
            yield Recipe(omit={place})
        forms: list[dict[str, Any]]
        if schema.enum or schema.type == "boolean":
            members = schema.enum or [True, False]
            forms = [{"enum": [member]} for member in [*members[-1:], *members[1:-1], *members[:1]][:_MOST_BRANCHES]]
        elif schema.variants:
            forms = [{"branch": branch} for branch in range(1, min(len(schema.variants), _MOST_BRANCHES))]
            forms += [{"branch": 0, "full": True}]
        elif schema.type in ("integer", "number"):
            # A write never guesses a key.
            is_key = self._may_name_a_record(field) and place not in self._recipe.amounts
            numbers = () if is_key and not self._graph.is_read(self._operation) else (1, 100, 0, 3600)
            forms = [{"enum": [number]} for number in numbers if schema.accepts(number)]
        elif schema.type == "object":
            forms = [{"full": True}]
        else:
            forms = rival_forms(field.name, field.description, self._refusal.blamed.get(place, ""))
            other_inputs = [{"enum": [other.name]} for other in self._inputs.values()]
            lesson = self._client.memory.lessons.form(field)
            forms = [form for form in [lesson, *forms] if form and form not in other_inputs]
            forms = [form for form in forms if form != {"format": schema.get("format")}]
        if "pattern" in schema.flat or schema.get("format") in ("uuid", "email", "date", "date-time"):
            forms = [form for form in forms if "enum" in form]
        if field.schema.type == "array":
            forms[:0] = [{"maxItems": 0, "minItems": 0}, {"minItems": 2}]
        for rank, form in enumerate(forms):
            yield Recipe(constraints={place: form}, sources={place: MadeUp()} if place in self._sources else {})
            if rank == 2 and field.required and place[0] != "path":
                yield Recipe(omit={place})

    # Several inputs

    def _unsourced_keys(self) -> list[Field]:
        return [f for f in self._sent if f.place not in self._sources and not f.parts and self._may_name_a_record(f)]

    def _all_keys(self) -> Iterator[Recipe]:
        """Every input that may be a key at once: each from its best source, and then all of one kind."""
        found = {field: candidates(self._client, self._operation, field) for field in self._unsourced_keys()}
        found = {field: sources for field, sources in found.items() if sources}
        yield Recipe(sources={f.place: sources[0][1] for f, sources in found.items() if sources[0][0] >= STRONG})
        if len(found) < 2:
            return
        kinds = [source for sources in found.values() for _, source in sources if isinstance(source, Record)]
        for kind in dict.fromkeys(source for source in kinds if not source.at):
            takers = [field for field, sources in found.items() if any(source == kind for _, source in sources)]
            if len(takers) > 1:
                yield Recipe(sources={field.place: kind for field in takers})

    def _small_numbers(self) -> Iterator[Recipe]:
        """The numbers that were made large, in case they are keys, may be amounts after all."""
        large = [f for f in self._unsourced_keys() if self._graph.may_be_a_key(self._operation, f)]
        large = [f for f in large if f.place not in self._recipe.amounts and not f.looks_like_id]
        named = {field.place for field in large} & self._refusal.blamed.keys()
        if named and self._refusal.trouble != "missing":
            yield Recipe(amounts=named)
        yield Recipe(amounts={field.place for field in large})
        yield from (Recipe(amounts={field.place}) for field in large if len(large) > 1)

    def _other_times(self) -> Iterator[Recipe]:
        if any(f.in_body and is_date(f, self._recipe.constraints.get(f.place, {})) for f in self._sent):
            yield from (Recipe(spread=days) for days in (FAR_DAYS, 1))

    def _versions(self) -> dict[Place, Field]:
        return {f.place: f for f in self._fields if f.is_precondition and not f.required}

    def _other_records(self) -> Iterator[Recipe]:
        yield from self._made_unique(self._sent)
        subject = self._graph.subject(self._operation)
        if subject and self._operation not in self._graph.creates and self._operation not in subject.actions:
            yield Recipe(fresh=True)
        if self._operation in self._graph.creates and self._graph.slots[self._operation]:
            yield Recipe(alone=True, fresh=True)
        has_read = "GET" in self._graph.at(self._graph.shapes[self._operation])
        if has_read and self._operation.body and self._operation.method != "POST":
            yield Recipe(echo=True)

    def _made_unique(self, fields: list[Field]) -> Iterator[Recipe]:
        """An example may be taken already, by an existing record or by the run's last one."""
        if self._refusal.trouble == "missing" or self._operation.method not in ("POST", "PUT", "PATCH"):
            return
        is_open = [f for f in fields if f.in_body and f.place not in self._sources and not f.schema.enum]
        texts = [f for f in is_open if f.schema.type == "string" and f.schema.flat.keys() & {"examples", "pattern"}]
        numbers = [f for f in is_open if f.schema.type == "integer" and not self._may_name_a_record(f)]
        named = [field for field in (*texts, *numbers) if field.place in self._refusal.blamed]
        for group in (named, texts, texts + numbers):
            yield Recipe(constraints={field.place: {"unique": True} for field in group})

    def _additions(self) -> Iterator[Recipe]:
        graph, operation = self._graph, self._operation
        absent = [f for f in self._fields if not is_present(self._refusal.request, f.place)]
        absent = [f for f in absent if f.place not in self._recipe.omit]
        named = [f for f in absent if f.place in self._sources or graph.nested_references(operation, f)]
        data = [f for f in absent if is_optional_data(graph, operation, f)]
        texts = [f for f in data if f.is_free_text]
        labels = [f for f in absent if f.in_body and noun(f.name) in names.KEY_WORDS and f.schema.type == "string"]
        query = [f for f in absent if f.place[0] == "query"]
        yield Recipe(constraints={f.place: {"full": True} for f in self._sent if f.schema.properties})
        scalars = [f for f in data if f.is_scalar]
        secrets = [f for f in absent if f.is_secret or f.looks_like_id]
        for group in (named, labels, texts, named + texts, scalars, query[:1], data, named + data, secrets, query):
            yield Recipe(extra={field.place: field for field in group})
        yield from self._fields_of_a_sample()

    def _fields_of_a_sample(self) -> Iterator[Recipe]:
        """Where the document gives no fields for the body, those that a read of the same place has shown."""
        read = self._graph.at(self._graph.shapes[self._operation]).get("GET")
        if any(f.in_body for f in self._fields) or self._operation.method in ("GET", "HEAD", "DELETE"):
            return
        if self._is_about_state and not self._operation.body:
            return
        offers = self._client.memory.offers.of(read) if read else []
        shown = [offer for offer in offers if offer.source.at.startswith("body")]
        depth = min((offer.source.at.count(".") for offer in shown), default=0)
        types = {o.name: _JSON_TYPES[type(o.value)] for o in shown if o.source.at.count(".") == depth}
        fields = [Field(("body", name), Schema({"type": kind})) for name, kind in (types or {"name": "string"}).items()]
        yield Recipe(extra={f.place: f for f in fields if f.is_free_text})
        yield Recipe(extra={f.place: f for f in fields})

    def _hinted_additions(self) -> Iterator[Recipe]:
        """The absent inputs that share a word with the refusal, though it does not name them."""
        said = set(noun(self._refusal.text).split("_")) - {"answered"}
        absent = [f for f in self._fields if not is_present(self._refusal.request, f.place)]
        shared = {field: len(said.intersection(noun(field.name).split("_"))) for field in absent}
        for field in sorted(filter(shared.get, absent), key=lambda f: -shared[f])[:_MOST_HINTED]:
            yield Recipe(extra={field.place: field})

    def _examples(self) -> Iterator[Recipe]:
        """The document's examples of a whole body, with the run's own records in place of theirs."""
        for media in self._operation.bodies:
            form = None if media is media_of(self._operation, self._form) else Form(media.type)
            fields = {f.place: f for f in self._graph.fields(self._operation, form) if f.in_body}
            for example in [e for e in media.schema.get("examples", ()) if e and not names_a_host(e)][:2]:
                if not fields or not isinstance(example, dict):
                    yield Recipe(values={BODY: example}, form=form)
                    continue
                shown = {place: part_at(example, place[1:]) for place in fields}
                shown = {place: value for place, value in shown.items() if value is not None}
                data = {p: v for p, v in shown.items() if is_optional_data(self._graph, self._operation, fields[p])}
                texts = {place: {"examples": [value]} for place, value in data.items() if isinstance(value, str)}
                others = {place: value for place, value in data.items() if place not in texts}
                yield Recipe(extra={p: fields[p] for p in data}, constraints=texts, values=others, form=form)

    def _single_additions(self) -> Iterator[Recipe]:
        absent = [f for f in self._fields if not is_present(self._refusal.request, f.place)]
        for field in sorted(absent, key=lambda f: not self._may_name_a_record(f)):
            is_key = self._may_name_a_record(field) and field.place not in self._sources
            if not field.looks_like_id:
                yield Recipe(extra={field.place: field})
            for _, source in candidates(self._client, self._operation, field)[:2] if is_key else ():
                yield self._taking(field, source)
            yield Recipe(extra={field.place: field})

    def _other_values(self) -> Iterator[Recipe]:
        plain = [f for f in self._sent if f.place not in self._sources and f.place not in self._recipe.constraints]
        for field in plain:
            twins = [other for other in plain if names.repeats(other.name, field.name)]
            if twins:
                yield Recipe(values={twin.place: _PASSWORD for twin in (field, *twins)})
        dates = [f for f in self._sent if is_date(f, self._recipe.constraints.get(f.place, {}))]
        for mode in _DATE_ORDERS if dates else ():
            yield Recipe(dates=mode)
        yield self.least_amounts()
        enums = [f for f in plain if len(f.schema.enum) > 1]
        for index in (-1, 1):
            yield Recipe(constraints={f.place: {"enum": [f.schema.enum[index]]} for f in enums})
        yield Recipe(constraints={f.place: {"enum": [True]} for f in plain if f.schema.type == "boolean"})

    def least_amounts(self) -> Recipe:
        """The least amounts are those that an earlier step is likeliest to have covered."""
        amounts: dict[Place, dict[str, int]] = {}
        for field in self._sent:
            is_open = field.place not in self._sources and field.place not in self._recipe.constraints
            is_key = self._may_name_a_record(field) and field.place not in self._recipe.amounts
            if field.in_body and field.is_number and is_open and not is_key and field.schema.accepts(1):
                amounts[field.place] = {"maximum": 1}
        return Recipe(constraints=dict(amounts))

    def _preludes(self, start: float) -> Iterator[Ranked]:
        least = self.least_amounts()
        for rank, (cost, change) in enumerate(preludes(self._client, self._operation, self._recipe, self._refusal)):
            yield start + cost + 0.5 * rank, change.plus(least)

    def _forms(self) -> Iterator[Recipe]:
        operation, form = self._operation, self._form
        if self._refusal.status == 406:
            kinds = dict.fromkeys(kind for response in operation.responses.values() for kind in response.content)
            yield from (Recipe(values={("headers", "Accept"): kind}) for kind in kinds)
        if any("/" in str(value) for value in self._refusal.request["path"].values()):
            yield Recipe(form=replace(form, slashes=True))
        media = media_of(operation, form)
        if media is None:
            return
        others = [Recipe(form=Form(other.type)) for other in operation.bodies if other is not media]
        if self._refusal.status == 415:
            yield from others
            yield from (Recipe(form=replace(form, media=kind)) for kind in media_types(self._refusal.text))
        for branch in range(1, min(len(media.schema.variants), _MOST_BRANCHES)):
            yield Recipe(form=replace(form, branch=branch))
        if form.patch:
            yield Recipe(form=replace(form, patch="replace"))
        model = self._graph.model_for(operation)
        if model and not any(field.in_body for field in self._fields) and media.schema.type != "array":
            yield Recipe(form=replace(form, like=model.name))
        parts = [name for name, part in media.schema.properties.items() if is_file(part)]
        for kind in file_types(media, "".join(parts[:1]))[1:] if parts or is_whole_file(media) else ():
            yield Recipe(form=replace(form, file=kind))
        yield from others
        if form != Form():
            yield Recipe(form=Form())
