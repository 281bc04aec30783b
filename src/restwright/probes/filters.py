"""Filters return all matches and only matches: alone, in pairs and on the boundary."""

from collections.abc import Iterator
from itertools import combinations, islice
from typing import Any

from restwright.discovery import Client, Instance, Resource
from restwright.discovery.views import identity_of
from restwright.facts import Fact
from restwright.facts.behaviour import FILTER
from restwright.probes.case import Case, believe, expect
from restwright.probes.meanings import Filter, filters_of, settle_meaning
from restwright.probes.seeds import STEM, everything, listing, seeds, use_small_pages
from restwright.readers.prose import filters as said
from restwright.runner import Episode, Outcome
from restwright.scenario import Step, at, literal, ref

__all__ = ["Filter", "cases", "expect_total", "filters_of"]


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if not resource.listing or not client.memory.traits[resource].listed:
        return
    found = filters_of(client, resource)
    for index, one in enumerate(found):
        title = f"Filtering {resource.label} records by {one.parameter.name} gives the matches"
        episode = _search(client, resource, one) if one.relation == "search" else _alone(client, resource, one)
        yield Case(title, episode, resource, 1 if index < 5 else 3, compares_lists=True)
    comparable = sorted((one for one in found if one.relation != "search"), key=lambda one: one.relation != "==")
    for pair in islice(combinations([one.parameter.name for one in comparable], 2), 4):
        title = f"Filtering {resource.label} records by {' and '.join(pair)} applies both"
        yield Case(title, _together(client, resource, pair), resource, 2, compares_lists=True)


def _shown(client: Client, step: str, seed: Instance) -> str:
    """The expression for a seed as a list shows it."""
    traits = client.memory.traits[seed.resource]
    return f"find({step}.items, {traits.identity!r}, {identity_of(seed, traits)})"


def _query(client: Client, whole: Outcome, seed: Instance, filters: list[Filter]) -> dict[str, Any]:
    """Each filter set to the seed's own value; empty if one of them cannot be."""
    query: dict[str, Any] = {}
    for one in filters:
        schema = one.parameter.schema
        source = one.of(_shown(client, whole.name, seed))
        if one.relation == "in":
            source += "[0]"
        value = whole.value(source)
        if isinstance(value, str) and schema.type == "number":  # money is often shown as text
            source = f"number({source})"
            value = whole.value(source)
            value = value and float(value)
        many = schema.type == "array"
        if not isinstance(value, str | int | float) or value == "" or not schema.accepts([value] if many else value):
            return {}
        query[one.parameter.name] = [ref(source)] if many else ref(source)
    return query


def _alone(client: Client, resource: Resource, one: Filter) -> Episode[None]:
    whole = yield from everything(client, resource)
    if whole is None:
        return
    records = yield from seeds(client, resource)
    name = one.parameter.name
    own = [_query(client, whole, seed, [one]) for seed in records]
    queries = [own[0], own[-1]]
    if one.relation[0] in "<>" and whole.value(literal(own[0])) == whole.value(literal(own[-1])):
        queries.insert(1, own[1])  # one bound may lie at the end of the values, and show nothing
    if one.takes_alternatives:  # it may read only one of them
        differing = {whole.value(query[name][0]["$"]): query[name][0] for query in own if query}
        if len(differing) > 1:
            queries.append({name: list(differing.values())[:2]})
    answers = []
    for query in filter(None, queries):
        step = yield from listing(client, resource, "filtered", query)
        if step is None:
            return
        _expect_matches(client, resource, step, whole, [one], one.fact)
        answers.append((yield step))
    settle_meaning(client, one, whole, answers)
    paged = (yield from listing(client, resource, "filtered", own[-1])) if own[-1] else None
    if paged and paged.pages and paged.pages.kind == "link":  # the link to the next page may lose the filter
        use_small_pages(client, resource, paged, 1)
        _expect_matches(client, resource, paged, whole, [one], one.fact)
        answers.append((yield paged))
    if any(verdict.check.basis for answer in answers for verdict in answer.failures):
        client.memory.traits[resource].broken_filters.add(name)


def _together(client: Client, resource: Resource, names: tuple[str, ...]) -> Episode[None]:
    broken = client.memory.traits[resource].broken_filters
    pair = [one for name in names for one in filters_of(client, resource) if one.parameter.name == name]
    if len(pair) < 2 or broken.intersection(names):  # it would repeat that finding
        return
    whole = yield from everything(client, resource)
    if whole is None:
        return
    records = yield from seeds(client, resource)
    doubtful = [one for one in pair if not _is_confirmed(client, one)]
    for seed in (records[0], records[-1]):
        query = _query(client, whole, seed, pair)
        step = (yield from listing(client, resource, "filtered", query)) if query else None
        if step is None:
            continue
        _expect_matches(client, resource, step, whole, pair, (doubtful or pair)[0].fact)
        outcome = yield step
        if any(verdict.check.basis for verdict in outcome.failures):
            broken.update(names)


def _is_confirmed(client: Client, one: Filter) -> bool:
    best = client.facts.best(FILTER, one.fact.subject)
    return best is not None and best.status == "confirmed"


def _expect_matches(
    client: Client, resource: Resource, step: Step, whole: Outcome, filters: list[Filter], fact: Fact
) -> None:
    key = client.memory.traits[resource].identity
    names = " and ".join(one.parameter.name for one in filters)
    applies = " and ".join(one.applies for one in filters)
    must = " and ".join(one.matches(step.name, surely=True) for one in filters)
    may = " and ".join(one.matches(step.name, surely=False) for one in filters)
    shown = filters[0].of("item") if len(filters) == 1 else at("item", [key])
    if len(filters) == 1 or not (resource.listing and said.combines_with_or(resource.listing)):
        expect(
            step,
            "filter-too-wide",
            f"[{shown} for item in {step.name}.items if {applies} and not ({may})] == []",
            f"Filtering by {names} returns records that do not match.",
            ground="consistency",
            field=names,
            fact=fact,
        )
    left_out = f"find({step.name}.items, {key!r}, {at('item', [key])}) is missing"
    expect(
        step,
        "filter-too-narrow",
        f"[{shown} for item in {whole.name}.items if {applies} and {must} and {left_out}] == []",
        f"Filtering by {names} leaves out records that match.",
        given=f"{step.name}.complete",
        ground="consistency",
        field=names,
        quote=said.inclusion(filters[0].parameter),
        fact=fact,
    )
    expect_total(client, resource, step)


def expect_total(client: Client, resource: Resource, step: Step) -> None:
    traits = client.memory.traits[resource]
    shape = traits.listing
    if not shape or not shape.total:
        return
    total, count = f"number({at(step.name, shape.total)})", f"len({step.name}.items)"
    control = f"{step.name}.complete and len({step.name}.sizes) == 1"
    if shape.size:  # a total that is too high may only mean that the page size was clamped
        control += f" and ({count} < {traits.longest_page} or {total} <= {count})"
    summary = f"The {shape.total[-1]} differs from the number of records on all pages."
    expect(step, "wrong-count", f"{total} == {count}", summary, given=control)


def _search(client: Client, resource: Resource, one: Filter) -> Episode[None]:
    whole = yield from everything(client, resource)
    if whole is None:
        return
    wanted, other, *_ = yield from seeds(client, resource)
    parameter, subject = one.parameter, one.fact.subject
    text = one.of(_shown(client, whole.name, wanted))
    if not str(whole.value(text)).lower().startswith(STEM.lower()):
        return
    terms: list[tuple[Any, Fact | None]] = [
        (ref(text), one.fact),
        (ref(f"lower({text})"), believe(client, said.ignores_case(subject, parameter))),
        (STEM[1:], believe(client, said.finds_parts(subject, parameter))),
    ]
    for term, fact in terms:
        step = (yield from listing(client, resource, "found", {parameter.name: term})) if fact else None
        if step is None:
            continue
        hit = f"{_shown(client, step.name, wanted)} is not missing"
        spared = f"{_shown(client, step.name, other)} is missing"
        if fact is one.fact:  # an index may take a moment to catch up with the seeds
            step.until = f"not {step.name}.ok or {hit}"
        expect(
            step,
            "filter-too-narrow",
            hit,
            f"Searching for {resource.label} records by their {one.field} does not find one that matches.",
            given=f"{step.name}.complete and {_shown(client, whole.name, wanted)} is not missing",
            ground="consistency" if fact is one.fact else None,
            field=parameter.name,
            fact=fact,
        )
        if not said.is_fuzzy(parameter):
            summary = f"Searching for one {resource.label} also finds another, which has nothing in common with it."
            expect(step, "filter-too-wide", spared, summary, ground="consistency", field=parameter.name, fact=one.fact)
        expect_total(client, resource, step)
        outcome = yield step
        if outcome.holds(f"{hit} and {spared}"):
            evidence = f"{parameter.name} found one record by its {one.field}, and left out another."
            client.facts.confirm(FILTER, subject, one.fact.value, evidence)
        elif outcome.view.get("items") == whole.view["items"] and said.is_meant_to_select(parameter):
            evidence = f"No other reading fits, since {parameter.name} has no effect."
            client.facts.confirm(FILTER, subject, one.fact.value, evidence)
