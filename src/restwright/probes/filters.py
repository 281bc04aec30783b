"""Filters return all matches and only matches: alone, in pairs and on the boundary."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, islice
from typing import Any

from restwright.discovery import Client, Instance, Resource
from restwright.discovery.fields import Place, hint_for
from restwright.discovery.lists import is_paging
from restwright.discovery.views import identity_of
from restwright.probes.case import Case, expect
from restwright.probes.phrases import field_named, quote
from restwright.probes.seeds import STEM, everything, listing, seeds, use_small_pages, usual_record
from restwright.runner import Episode, Outcome
from restwright.scenario import Ground, Step, at, ref
from restwright.spec import Operation, Parameter
from restwright.words import noun, snake, vocabulary, words

_SEARCHES = vocabulary("q search query keyword keywords term text")
_PARTIAL = vocabulary("contains icontains like ilike startswith istartswith prefix pattern search")
_OF_ANYTHING = vocabulary("id name title type kind status state key url format version")
_COMPARISONS = {
    **dict.fromkeys(("min", "minimum", "gte", "ge"), ">="),
    **dict.fromkeys(("max", "maximum", "lte", "le"), "<="),
    **dict.fromkeys(("gt", "after", "from", "since"), ">"),
    **dict.fromkeys(("lt", "before", "to", "until"), "<"),
}
_INCLUSIVE = r"\binclusive|or equal|at (least|most)|(on|at) or (after|before)|or (more|less|later|earlier)"
_EXCLUSIVE = r"exclusive|strictly|\b(less|more|greater|fewer|cheaper) than(?! or equal)|\b(below|above|under|over)\b"
_NOT_EQUALITY = (
    r"\b(highest|lowest|maximum|minimum|at most|at least|up to|before|after|since|until"
    r"|(or|and) (more|less|above|below|up|(larg|small|high|low|great|new|old|lat|earli|bett)er)|or worse)\b"
    r"|^(exclud|omit|hide|skip|ignor|leave)|\b(other than|except|to (exclude|omit|hide|skip|ignore|leave out))\b"
)
_WIDENS = r"\b(includ|exclud|also|show|hide|omit)"


@dataclass(frozen=True)
class Filter:
    parameter: Parameter
    field: str
    relation: str  # ==, in, search, or an ordering; `<` and `>` make no claim about the boundary
    within: Place = ()  # the object in the record that has the field

    def of(self, record: str) -> str:
        return at(record, [*self.within, self.field])

    @property
    def takes_alternatives(self) -> bool:
        return self.relation == "==" and self.parameter.schema.type == "array"

    def matches(self, step: str, *, surely: bool) -> str:
        """The condition on `item`: that under which it must be returned, or else that under which it may be."""
        value, asked = self.of("item"), at(f"{step}.request.query", [self.parameter.name])
        schema = self.parameter.schema
        if self.takes_alternatives:
            return f"any(same({value}, wanted) for wanted in {asked})"
        if schema.type == "array":
            asked += "[0]"
        if self.relation == "in":
            return f"{asked} in {value}" if surely else f"lower(str({asked})) in lower(str({value}))"
        if self.relation == "==":
            loose = schema.type == "string" and not schema.enum and not surely
            return f"lower({asked}) in lower(str({value}))" if loose else f"same({value}, {asked})"
        if schema.type == "string":
            value, asked = f"date({value})", f"date({asked})"
        return f"{value} {self.relation if surely else self.relation[0] + '='} {asked}"


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    traits = client.memory.traits[resource]
    if not resource.listing or not traits.listed:
        return
    usual = usual_record(client, resource)
    found = [f for p in resource.listing.parameters if (f := _filter(client, resource.listing, p, usual))]
    for index, one in enumerate(found):
        episode = _search(client, resource, one) if one.relation == "search" else _apply(client, resource, [one])
        yield Case(
            f"Filtering {resource.label} records by {one.parameter.name} gives the matches",
            episode,
            resource,
            1 if index < 5 else 3,
        )
    comparable = sorted((f for f in found if f.relation != "search"), key=lambda f: f.relation != "==")
    for pair in islice(combinations(comparable, 2), 4):
        title = f"Filtering {resource.label} records by {' and '.join(f.parameter.name for f in pair)} applies both"
        yield Case(title, _apply(client, resource, list(pair)), resource, 2)


def _filter(client: Client, operation: Operation, parameter: Parameter, sample: dict[str, Any]) -> Filter | None:
    if hint := hint_for(client.graph.hints.filters, operation, parameter.name):
        field, _, relation = hint.partition(" ")
        return Filter(parameter, field, relation.strip() or "==")
    if parameter.location != "query" or is_paging(parameter) or parameter.required:
        return None
    parts = [word for word in words(parameter.name) if word not in ("filter", "by", "eq")]
    if (field := field_named("_".join(parts), sample)) and not isinstance(sample[field], dict):
        widens = parameter.schema.type == "boolean" and quote(_WIDENS, parameter.description)
        widens = widens or quote(_NOT_EQUALITY, parameter.description)
        return None if widens else Filter(parameter, field, "in" if isinstance(sample[field], list) else "==")
    field = field_named("_".join(parts[:-1]), sample) if _PARTIAL.intersection(parts[-1:]) else None
    if field and isinstance(sample[field], str) and parameter.schema.type == "string" and "not" not in parts:
        return Filter(parameter, field, "search")
    if snake(parameter.name) in _SEARCHES:
        texts = [name for name in sample if isinstance(sample[name], str)]
        said = [name for name in texts if re.search(rf"\b{re.escape(name)}s?\b", parameter.description, re.I)]
        return next(
            (Filter(parameter, name, "search") for name in said or texts if said or name in ("name", "title")), None
        )
    for word in _COMPARISONS.keys() & {*parts[:1], *parts[-1:]}:
        rest = "_".join(part for part in parts if part != word)
        field = next(filter(None, (field_named(rest + ending, sample) for ending in ("", "_at", "_on", "_date"))), None)
        if field and (parameter.schema.type != "string" or str(parameter.schema.get("format")).startswith("date")):
            relation = _COMPARISONS[word][0] if quote(_EXCLUSIVE, parameter.description) else _COMPARISONS[word]
            return Filter(parameter, field, f"{relation[0]}=" if quote(_INCLUSIVE, parameter.description) else relation)
    return None if quote(f"{_NOT_EQUALITY}|{_WIDENS}", parameter.description) else _inner(parameter, parts, sample)


def _inner(parameter: Parameter, parts: list[str], sample: dict[str, Any]) -> Filter | None:
    """`author_id` is `author.id`, and `city` is `address.city` if no other object has a city."""
    objects = {name: value for name, value in sample.items() if isinstance(value, dict)}
    found = [
        Filter(parameter, name, "==", (outer,))
        for outer, inner in objects.items()
        for name, value in inner.items()
        if field_named("_".join(parts), [f"{outer}_{name}", *([] if snake(name) in _OF_ANYTHING else [name])])
        and isinstance(value, str | int | float)
    ]
    return found[0] if len(found) == 1 else None


def _shown(client: Client, whole: str, seed: Instance) -> str:
    """The expression for a seed as a list shows it."""
    traits = client.memory.traits[seed.resource]
    return f"find({whole}.items, {traits.identity!r}, {identity_of(seed, traits)})"


def _query(client: Client, whole: Outcome, seed: Instance, filters: list[Filter]) -> dict[str, Any] | None:
    """Each filter set to the seed's own value."""
    query: dict[str, Any] = {}
    for one in filters:
        source = one.of(_shown(client, whole.name, seed)) + "[0]" * (one.relation == "in")
        value, many = whole.value(source), one.parameter.schema.type == "array"
        if isinstance(value, str) and one.parameter.schema.type == "number":  # money is often shown as text
            value = whole.value(source := f"number({source})")
            value = value and float(value)
        if (
            not isinstance(value, str | int | float)
            or value == ""
            or not one.parameter.schema.accepts([value] if many else value)
        ):
            return None
        query[one.parameter.name] = [ref(source)] if many else ref(source)
    return query


def _apply(client: Client, resource: Resource, filters: list[Filter]) -> Episode[None]:
    broken = client.memory.traits[resource].broken_filters
    if len(filters) > 1 and any(one.parameter.name in broken for one in filters):  # it would repeat that finding
        return
    if (whole := (yield from everything(client, resource))) is None:
        return
    records, key = (yield from seeds(client, resource)), client.memory.traits[resource].identity
    names = " and ".join(one.parameter.name for one in filters)
    first, last = (_query(client, whole, seed, filters) for seed in (records[0], records[-1]))
    queries = [first, last]
    if first and last and len(filters) == 1 and filters[0].takes_alternatives:  # it may read only one of them
        others = filter(None, (_query(client, whole, seed, filters) for seed in records))
        differing = {whole.value(other[names][0]["$"]): other[names][0] for other in others}
        queries += [{names: list(differing.values())[:2]}] * (len(differing) > 1)
    for query in queries:
        if not query or (step := (yield from listing(client, resource, "filtered", query))) is None:
            continue
        if query is last and len(filters) == 1 and step.pages and step.pages.kind == "link":
            use_small_pages(client, resource, step, 1)  # the link to the next page may lose the filter
        known = " and ".join(f"{one.of('item')} not in [null, missing]" for one in filters)
        must, may = (" and ".join(one.matches(step.name, surely=surely) for one in filters) for surely in (True, False))
        shown = filters[0].of("item") if len(filters) == 1 else at("item", [key])
        # Two filters may be meant as alternatives only if the document says so.
        either = (
            len(filters) > 1
            and resource.listing
            and quote(r"\bOR\b.*combin|combin.*\bOR\b|any of", resource.listing.prose)
        )
        if not either:
            claim = f"[{shown} for item in {step.name}.items if {known} and not ({may})] == []"
            expect(
                step, "filter-too-wide", claim, f"Filtering by {names} returns records that do not match.", field=names
            )
        left_out = f"find({step.name}.items, {key!r}, {at('item', [key])}) is missing"
        claim = f"[{shown} for item in {whole.name}.items if {known} and {must} and {left_out}] == []"
        summary = f"Filtering by {names} leaves out records that match."
        expect(
            step,
            "filter-too-narrow",
            claim,
            summary,
            given=f"{step.name}.complete",
            field=names,
            quote=quote(_INCLUSIVE, filters[0].parameter.description),
        )
        expect_total(client, resource, step)
        if any(verdict.check.name.startswith("filter") for verdict in (yield step).failures):
            broken |= {one.parameter.name for one in filters}


def expect_total(client: Client, resource: Resource, step: Step) -> None:
    if (shape := client.memory.traits[resource].listing) and shape.total:
        # A total that is too high may only mean that the page size was clamped, if there is one.
        longest = client.memory.traits[resource].longest_page
        clamp = (
            f"len({step.name}.items) < {longest} or number({at(step.name, shape.total)}) <= len({step.name}.items)"
            if shape.size
            else "true"
        )
        claim = f"number({at(step.name, shape.total)}) == len({step.name}.items)"
        summary = f"The {shape.total[-1]} differs from the number of records on all pages."
        expect(
            step,
            "wrong-count",
            claim,
            summary,
            given=f"{step.name}.complete and len({step.name}.sizes) == 1 and ({clamp})",
        )


def _search(client: Client, resource: Resource, one: Filter) -> Episode[None]:
    if (whole := (yield from everything(client, resource))) is None:
        return
    wanted, other, *_ = yield from seeds(client, resource)
    name, said = one.parameter.name, one.parameter.description
    text = at(_shown(client, whole.name, wanted), [one.field])
    if not str(whole.value(text)).lower().startswith(STEM.lower()):
        return
    terms: list[tuple[Any, str]] = [(ref(text), "")]
    terms += [
        (ref(f"lower({text})"), s) for s in [quote(r"case.insensitive|(ignor\w+|any|regardless of) case", said)] if s
    ]
    terms += [(STEM[1:], s) for s in [quote(r"substring|partial|contain", said)] if s]
    ground: Ground = "consistency" if noun(one.field) in noun(f"{name} {said}") or not said else "guess"
    for term, promise in terms:
        if (step := (yield from listing(client, resource, "found", {name: term}))) is None:
            return
        hit = f"{_shown(client, step.name, wanted)} is not missing"
        control = f"{step.name}.complete and {_shown(client, whole.name, wanted)} is not missing"
        step.until = f"not {step.name}.ok or {hit}"  # an index may take a moment to catch up
        summary = f"Searching for a {resource.label}'s {one.field} does not find it."
        expect(
            step,
            "filter-too-narrow",
            hit,
            summary,
            given=control,
            ground="prose" if promise else ground,
            field=name,
            quote=promise,
        )
        summary = f"Searching for one {resource.label} also finds another, which has nothing in common with it."
        if not quote(r"rank|relevan|fuzzy|similar|semantic", said):
            expect(step, "filter-too-wide", f"{_shown(client, step.name, other)} is missing", summary, field=name)
        expect_total(client, resource, step)
        yield step
