"""Finding a new record's key by experiment. A wrong guess could make the clean-up delete another's record."""

from typing import Any

from restwright.discovery.client import Client
from restwright.discovery.creations import creation_at, key_rivals, unknown_variables, variable_schema
from restwright.discovery.drafting import Draft
from restwright.discovery.instances import Instance
from restwright.discovery.keys import answered_record, key_options, unnamed_options, value_expression
from restwright.discovery.lists import learn_listing
from restwright.discovery.memory import Traits
from restwright.discovery.places import Place, spell
from restwright.discovery.removal import path_for
from restwright.discovery.views import list_step
from restwright.facts import SERVICE, Fact
from restwright.facts.structure import KEY, LAG, LOOKUP, LookupData
from restwright.readers.keys import key_places, may_be_a_key, part_at, place_by_content, scalars
from restwright.runner import Claim, Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import Creation, is_ref
from restwright.spec import Schema

_LAG_SECONDS = 1.0
_SHORTEST_MARK = 6
_ALIKE = 0.75  # the share of their common fields in which two views of one record agree


def learn_address(client: Client, draft: Draft, outcome: Outcome) -> Episode[None]:
    """Settle where the key of what this operation creates is, and tell the runner of the record just made."""
    graph, creator = client.graph, draft.operation
    resource = graph.creates[creator]
    known = client.facts.best(KEY, creator.name) or client.facts.best(LOOKUP, creator.name)
    if known and known.status == "confirmed":
        return
    if not resource.location:
        yield from _learn_alias(client, draft, outcome)
        return
    if not unknown_variables(graph, creator):
        return
    rivals = key_rivals(graph, creator, outcome)
    named = [fact for fact in rivals if fact.origin != "experiment"]
    if resource.read:
        found, met_strangers = yield from _by_reading(client, draft, outcome, rivals)
    else:
        found, met_strangers = (None if named else (yield from _by_repeating(client, draft, outcome, rivals))), False
    if found:
        client.facts.confirm(KEY, creator.name, found.value, found.evidence)
    elif (resource.read or not named) and (yield from _by_listing(client, draft, outcome, rivals)):
        return
    elif met_strangers:
        client.facts.confirm(KEY, creator.name, {}, "Each value that was tried as its key led to another record.")
    elif named:
        named[0].evidence = "It has the name of a key."
        client.facts.add(named[0])
    creation = client.recognise(outcome)
    if creation and (outcome.step.creates is None or creation.path != outcome.step.creates.path):
        yield Claim(outcome, creation)


def _learn_alias(client: Client, draft: Draft, outcome: Outcome) -> Episode[None]:
    """A record without an address may still have a key, by which other records refer to it."""
    resource = client.graph.creates[draft.operation]
    options = [option for option in unnamed_options(outcome, Schema()) if option.startswith("body.")]
    if options and not key_options(outcome, resource, "id", Schema()):
        client.facts.add(Fact(KEY, draft.operation.name, {"id": options[0]}, "schema", "The service made that value."))
        yield Claim(outcome, client.recognise(outcome))


def _by_reading(
    client: Client, draft: Draft, outcome: Outcome, rivals: list[Fact]
) -> Episode[tuple[Fact | None, bool]]:
    """The rival at whose address the new record shows, and whether any other record showed."""
    met_strangers = False
    lag = client.facts.value(LAG, SERVICE, 0.0)
    for fact in rivals:
        creation = creation_at(client.graph, draft.operation, outcome, fact.value)
        read = yield from _read(client, draft, outcome, creation, lag)
        if read and read.status == 404 and fact is rivals[0] and fact.origin != "experiment" and not lag:
            read = yield from _read(client, draft, outcome, creation, _LAG_SECONDS)
            if read and read.ok:
                client.facts.settle(LAG, SERVICE, _LAG_SECONDS, f"A new record showed in {read.step.operation} late.")
        if read and read.ok and (fact.origin == "schema" or _is_same_record(client, draft, outcome, read, fact)):
            fact.evidence = f"{read.step.operation} showed the new record there."
            return fact, False
        met_strangers |= bool(read and read.ok)
        if read and read.status in (401, 403, 405):
            break
    return None, met_strangers


def _read(client: Client, draft: Draft, made: Outcome, creation: Creation, pause: float) -> Episode[Outcome | None]:
    operation = client.graph.creates[draft.operation].read
    if operation is None or not creation.location:
        return None
    path: dict[Place, Any] = {("path", name): value for name, value in path_for(operation, creation).items()}
    read = yield from client.draft(operation, draft.context, path)
    if read is None:
        return None
    read.step.pause = pause
    if made.status == 202:
        read.step.until = f"{read.name}.ok"
    return (yield read.step)


def _marks(draft: Draft, outcome: Outcome) -> dict[str, str]:
    """The texts in a creation that no other record has, by their place."""
    marks = {}
    for place, value in scalars(outcome.view["request"]["body"]):
        written = part_at(draft.step.body, place)
        is_unique = is_ref(written) and written["$"].startswith("unique(") and len(str(value)) >= _SHORTEST_MARK
        if is_unique and 0 not in place:
            marks[spell(("body", *map(str, place)))] = str(value)
    return marks


def _is_same_record(client: Client, draft: Draft, made: Outcome, read: Outcome, key: Fact) -> bool:
    shown = (read.exchange.text if read.exchange else "").casefold()
    if any(mark.casefold() in shown for mark in _marks(draft, made).values()):
        return True
    resource = client.graph.creates[draft.operation]
    answered = part_at(made.body, answered_record(made, resource))
    ours = answered if isinstance(answered, dict) else {}
    record = part_at(read.body, place_by_content(read.body, set(ours), resource.name))
    common = [name for name in ours if isinstance(record, dict) and name in record]
    if key.origin == "name":
        telling = [name for name in ("id", "uuid", "name", "title") if name in common]
        return all(ours[name] == record[name] for name in telling[:1])
    if not common:
        return set(key.value.values()) <= {"location", "body"}
    return sum(ours[name] == record[name] for name in common) > _ALIKE * len(common)


def _by_repeating(client: Client, draft: Draft, first: Outcome, rivals: list[Fact]) -> Episode[Fact | None]:
    """With nothing to read, the key is what the service makes anew for each record."""
    sent = {str(value) for _, value in scalars(first.view["request"]["body"])}
    second = yield from client.call(draft.operation)
    if second is None or not second.ok:
        return None
    for fact in rivals:
        option = list(fact.value.values())[-1]
        values = [made.value(value_expression(made.name, option, Schema())) for made in (first, second)]
        if values[0] != values[1] and str(values[0]) not in sent:
            fact.evidence = "The service made another for each of two records."
            yield Claim(second, creation_at(client.graph, draft.operation, second, fact.value))
            return fact
    return None


def _by_listing(client: Client, draft: Draft, outcome: Outcome, rivals: list[Fact]) -> Episode[bool]:
    """Where the answer does not have the key, the list may have the record."""
    graph = client.graph
    resource = graph.creates[draft.operation]
    marks = _marks(draft, outcome)
    if not resource.listing or not marks or len(unknown_variables(graph, draft.operation)) > 1:
        return False
    items = yield from _whole_list(client, draft, outcome)
    name = resource.variables[-1]
    schema = variable_schema(resource, name)
    tried = {str(outcome.value(value_expression(outcome.name, fact.value[name], schema))) for fact in rivals}
    for place, mark in marks.items():
        item = next((item for item in items if isinstance(item, dict) and mark in item.values()), {})
        named = [where[0] for where in key_places(item, name, resource.name, schema) if len(where) == 1]
        others = [field for field, value in item.items() if may_be_a_key(value, schema)]
        for field in [field for field in dict.fromkeys(named + others) if str(item[field]) not in tried][:3]:
            lookup = LookupData(by=place, key=field)
            if (yield from _leads_to_record(client, draft, outcome, item[field], mark)):
                client.facts.confirm(LOOKUP, draft.operation.name, lookup, f"{resource.listing.name} showed it.")
                return True
    return False


def _whole_list(client: Client, draft: Draft, outcome: Outcome) -> Episode[list[Any]]:
    resource = client.graph.creates[draft.operation]
    unplaced = Instance(resource, outcome, draft.context)
    page = (yield from client.call(resource.listing, unplaced, stem="listing")) if resource.listing else None
    if not resource.listing or page is None or page.exchange is None or not page.ok:
        return []
    listing = learn_listing(resource.listing, page.exchange, resource.name)
    if listing is None:
        return []
    client.memory.traits.setdefault(resource, Traits()).listing = listing
    step = yield from list_step(client, unplaced)
    whole = (yield step) if step else page
    items: list[Any] = whole.view.get("items") or dig(page.body, listing.paging.items)
    return items


def _leads_to_record(client: Client, draft: Draft, outcome: Outcome, key: Any, mark: str) -> Episode[bool]:
    resource = client.graph.creates[draft.operation]
    if resource.read is None:
        return True
    creation = creation_at(client.graph, draft.operation, outcome, {}, {resource.variables[-1]: repr(key)})
    read = yield from _read(client, draft, outcome, creation, 0.0)
    return bool(read and read.ok and read.exchange and mark in read.exchange.text)
