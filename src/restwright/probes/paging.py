"""Small pages add up to the whole list, with no gap or repeat, and the counts are true."""

from collections.abc import Iterator
from dataclasses import replace

from restwright.discovery import Client, Resource
from restwright.discovery.fields import Place
from restwright.discovery.lists import Listing, learn_listing
from restwright.probes.case import Case, expect
from restwright.probes.filters import expect_total
from restwright.probes.phrases import quote
from restwright.probes.seeds import listing
from restwright.runner import Episode
from restwright.scenario import Step, at
from restwright.spec import Parameter

_MAX_PAGES = 8


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    traits = client.memory.traits[resource]
    if traits.listing and (traits.listing.size or traits.listing.total):
        yield Case(
            f"Pages of {resource.label} records add up to the whole list",
            _pages(client, resource, traits.listing),
            resource,
            1,
        )


def _pages(client: Client, resource: Resource, shape: Listing) -> Episode[None]:
    if (step := (yield from listing(client, resource, "everything"))) is None:
        return
    expect_total(client, resource, step)
    whole = yield step
    if shape.total and whole.view.get("items") == [] and (step := (yield from listing(client, resource, "empty"))):
        claim, summary = (
            f"number({at(step.name, shape.total)}) == 0",
            "The first page is empty, although there are matches.",
        )
        expect(step, "page-gap", claim, summary, given=f"{step.name}.items == []")
        yield step
    if not shape.size or not whole.view.get("items"):
        return
    parameter = shape.size
    size = max(2, min(len(whole.view["items"]) // 4, 10), int(parameter.schema.get("minimum", 1)))
    if (step := (yield from listing(client, resource, "paged", {parameter.name: size}))) is None:
        return
    if shape.paging.kind == "none" and resource.listing:  # a link to the next page shows only when there is one
        first = yield replace(step, name=client.name("page"), pages=None)
        shape = (first.exchange and learn_listing(resource.listing, first.exchange, resource.name)) or shape
    step.pages = replace(shape.paging, size=size, max_pages=_MAX_PAGES)
    if shape.paging.kind == "number":  # some services page only when they are given a page
        step.query[shape.paging.parameter] = shape.paging.first
    paged, key = step.name, client.memory.traits[resource].identity
    ids = f"[{at('item', [key])} for item in {paged}.items]"
    _expect_size(step, parameter, size, shape.size_in_use)
    # Where records of the whole list share an id, as tags share a commit, a repeat cannot be told.
    every_id = f"[{at('item', [key])} for item in {whole.name}.items]"
    if not whole.holds(f"len({every_id}) == len(distinct({every_id}))") and len(whole.view["sizes"]) == 1:
        shape = replace(shape, paging=replace(shape.paging, kind="none"))
    skipped = f"[{at('item', [key])} for item in {whole.name}.items if {at('item', [key])} not in {ids}]"
    if shape.paging.kind != "none":
        expect(
            step,
            "page-repeats",
            f"len({ids}) == len(distinct({ids}))",
            "A record appears on more than one page.",
            given=f"max({paged}.sizes) <= {size}",
        )
        expect(
            step,
            "page-gap",
            f"{skipped} == []",
            "A record of the whole list is on none of the pages.",
            given=f"{paged}.complete",
        )
    if shape.total:
        if shape.paging.kind != "none":
            claim = f"number({at(paged, shape.total)}) == len(distinct({ids}))"
            summary = f"The {shape.total[-1]} differs from the number of records on all pages."
            expect(step, "wrong-count", claim, summary, given=f"{paged}.complete and {skipped} == []")
        claim = f"number({at(paged, shape.total)}) == number({at(whole.name, shape.total)})"
        expect(step, "wrong-count", claim, f"The {shape.total[-1]} changes with the page size.")
    yield step


def _expect_size(step: Step, parameter: Parameter, size: int, in_use: Place) -> None:
    """A service may have a least page size. If it says so, in the document or in its answer, that is only asked."""
    claim, summary = f"max({step.name}.sizes) <= {size}", f"A page has more records than {parameter.name} allows."
    raised = in_use and f"number({at(step.name, in_use)} or 0) > {size}"
    if quote(r"minimum|at least|smallest", parameter.description):
        expect(step, "page-too-long", claim, summary, ground="guess", field=parameter.name)
    elif raised:
        expect(step, "page-too-long", claim, summary, given=raised, ground="guess", field=parameter.name)
        expect(step, "page-too-long", claim, summary, given=f"not {raised}", field=parameter.name)
    else:
        expect(step, "page-too-long", claim, summary, field=parameter.name)
