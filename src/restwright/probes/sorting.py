"""Lists come in the order that was asked for."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from restwright.dates import is_date
from restwright.discovery import Client, Resource
from restwright.probes.case import Case, expect, rule
from restwright.probes.seeds import SEEDED_TEXT, everything, listing, use_small_pages, usual_record
from restwright.readers.prose.orders import Order, orders
from restwright.runner import Episode
from restwright.scenario import at
from restwright.scenario.values import is_number

_MAX_ORDERS = 8


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if not resource.listing or not client.memory.traits[resource].listed:
        return
    query = [parameter for parameter in resource.listing.parameters if parameter.location == "query"]
    for index, order in enumerate(islice(orders(query, usual_record(client, resource)), _MAX_ORDERS)):
        asked = " ".join(value if isinstance(value, str) else order.direction for value in order.query.values())
        title = f"Sorting {resource.label} records by {asked} puts them in order"
        depth = 1 if index < 4 and order.origin != "name" else 3
        yield Case(title, _sorted(client, resource, order), resource, depth, compares_lists=True)


def _sorted(client: Client, resource: Resource, order: Order) -> Episode[None]:
    usual = usual_record(client, resource)[order.field]
    unsorted = None
    if order.origin == "name":
        unsorted = yield from everything(client, resource)
        if unsorted is None:
            return
    step = yield from listing(client, resource, "ordered", order.query)
    if step is None:
        return
    if order.direction == "descending" and not unsorted:  # it may sort each page on its own
        use_small_pages(client, resource, step, 3)
    keys = _keys(step.name, order.field, usual)
    claim = f"{order.direction}({keys})" if order.direction else f"ascending({keys}) or descending({keys})"
    control = f"len(distinct({keys})) > 1"
    if unsorted:
        control = f"{keys} != {_keys(unsorted.name, order.field, usual)}"
    subject = f"{step.operation} query.{next(iter(order.query))}"
    fact = rule(client, subject, "It sorts by the fields that it names.") if order.origin == "phrase" else None
    summary = f"Sorting by {order.field} does not put the records in order."
    expect(step, "wrong-order", claim, summary, given=control, ground="consistency", field=order.field, fact=fact)
    yield step


def _keys(step: str, field: str, usual: Any) -> str:
    """The expression for the field's values in a list, in a form that has one right order."""
    value = at("item", [field])
    if is_number(usual):
        return f"[{value} for item in {step}.items if {value} not in [null, missing]]"
    if is_date(usual):
        return f"[date({value}) for item in {step}.items if {value}]"
    # Collations differ, but all agree on capitalised words that differ in their first letter.
    return f"[{value} for item in {step}.items if matches({value} or '', {SEEDED_TEXT!r})]"
