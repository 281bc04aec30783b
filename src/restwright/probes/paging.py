"""Small pages add up to the whole list, with no gap or repeat, and the counts are true."""

from collections.abc import Iterator
from dataclasses import replace

from restwright.discovery import Client, Resource
from restwright.discovery.lists import Listing, learn_listing
from restwright.discovery.places import Place
from restwright.probes.case import Case, expect
from restwright.probes.filters import expect_total
from restwright.probes.seeds import listing
from restwright.readers.prose.filters import has_a_least_size
from restwright.runner import Episode, Outcome
from restwright.scenario import Step, at
from restwright.spec import Parameter

_MAX_PAGES = 8


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    shape = client.memory.traits[resource].listing
    if shape and (shape.size or shape.total):
        title = f"Pages of {resource.label} records add up to the whole list"
        yield Case(title, _pages(client, resource, shape), resource, 1, compares_lists=True)


def _pages(client: Client, resource: Resource, shape: Listing) -> Episode[None]:
    step = yield from listing(client, resource, "everything")
    if step is None:
        return
    expect_total(client, resource, step)
    whole = yield step
    items = whole.view.get("items")
    if items and shape.size:
        yield from _small_pages(client, resource, shape, shape.size, whole)
    elif items == [] and shape.total:
        yield from _empty_page(client, resource, shape)


def _empty_page(client: Client, resource: Resource, shape: Listing) -> Episode[None]:
    step = yield from listing(client, resource, "empty")
    if step:
        claim = f"number({at(step.name, shape.total)}) == 0"
        summary = "The first page is empty, although there are matches."
        expect(step, "page-gap", claim, summary, given=f"{step.name}.items == []")
        yield step


def _small_pages(
    client: Client, resource: Resource, shape: Listing, parameter: Parameter, whole: Outcome
) -> Episode[None]:
    size = max(2, min(len(whole.view["items"]) // 4, 10), int(parameter.schema.get("minimum", 1)))
    step = yield from listing(client, resource, "paged", {parameter.name: size})
    if step is None:
        return
    if shape.paging.kind == "none" and resource.listing:  # a link to the next page shows only when there is one
        first = yield replace(step, name=client.name("page"), pages=None)
        shape = (first.exchange and learn_listing(resource.listing, first.exchange, resource.name)) or shape
    step.pages = replace(shape.paging, size=size, max_pages=_MAX_PAGES)
    if shape.paging.kind == "number":  # some services page only when they are given a page
        step.query[shape.paging.parameter] = shape.paging.first
    _expect_size(step, parameter, size, shape.size_in_use)
    key = at("item", [client.memory.traits[resource].identity])
    every_id = f"[{key} for item in {whole.name}.items]"
    # Where records of the whole list share an id, as tags share a commit, a repeat cannot be told.
    ids_differ = whole.holds(f"len({every_id}) == len(distinct({every_id}))") or len(whole.view["sizes"]) > 1
    if shape.paging.kind != "none" and ids_differ:
        _expect_every_record_once(step, whole, key, size, shape.total)
    if shape.total:
        claim = f"number({at(step.name, shape.total)}) == number({at(whole.name, shape.total)})"
        expect(step, "wrong-count", claim, f"The {shape.total[-1]} changes with the page size.")
    yield step


def _expect_every_record_once(step: Step, whole: Outcome, key: str, size: int, total: Place) -> None:
    paged = step.name
    ids = f"[{key} for item in {paged}.items]"
    none_skipped = f"[{key} for item in {whole.name}.items if {key} not in {ids}] == []"
    summary = "A record appears on more than one page."
    expect(step, "page-repeats", f"len({ids}) == len(distinct({ids}))", summary, given=f"max({paged}.sizes) <= {size}")
    summary = "A record of the whole list is on none of the pages."
    expect(step, "page-gap", none_skipped, summary, given=f"{paged}.complete")
    if total:
        claim = f"number({at(paged, total)}) == len(distinct({ids}))"
        summary = f"The {total[-1]} differs from the number of records on all pages."
        expect(step, "wrong-count", claim, summary, given=f"{paged}.complete and {none_skipped}")


def _expect_size(step: Step, parameter: Parameter, size: int, in_use: Place) -> None:
    """A service may have a least page size. If it says so, in the document or in its answer, that is only asked."""
    claim = f"max({step.name}.sizes) <= {size}"
    summary = f"A page has more records than {parameter.name} allows."
    if has_a_least_size(parameter):
        expect(step, "page-too-long", claim, summary, ground="guess", field=parameter.name)
    elif in_use:
        raised = f"number({at(step.name, in_use)} or 0) > {size}"
        expect(step, "page-too-long", claim, summary, given=raised, ground="guess", field=parameter.name)
        expect(step, "page-too-long", claim, summary, given=f"not {raised}", field=parameter.name)
    else:
        expect(step, "page-too-long", claim, summary, field=parameter.name)
