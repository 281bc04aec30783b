"""A reference to another record is kept, and one that leads nowhere is refused."""

from collections.abc import Iterator

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.fields import envelope_of
from restwright.discovery.views import view
from restwright.facts import Fact
from restwright.probes.case import Case, a, believe, expect, field_subject
from restwright.probes.deletion import absent, remove
from restwright.probes.ghosts import refer_to_ghost
from restwright.probes.updates import expect_untouched, plain_fields
from restwright.probes.writing import is_readable, new_values
from restwright.readers.prose import names
from restwright.readers.prose.rules import must_exist, same_parent
from restwright.readers.prose.writes import is_conditional
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, at
from restwright.spec import Operation
from restwright.words import snake


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    creator = client.creator(resource)
    if creator is None:
        return
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates, *resource.actions])):
        for field, target in client.graph.references(operation).items():
            if field.in_body:
                yield from _cases_of_field(client, resource, operation, field, target)
    direct = set(client.graph.references(creator).values())
    for target in dict.fromkeys(client.graph.referents(creator)):
        if target not in direct and _can_be_deleted(client, target):
            title = f"{creator.name} refuses a part that names a deleted {target.label}"
            yield Case(title, _dangling_part(client, creator, target), resource, 1)
    for update in filter(client.works, resource.updates):
        for field, target in _references(client, update):
            # The test of an optional reference to what can be deleted begins with this one.
            tested = field in client.graph.references(update) and not field.required and client.works(target.delete)
            is_own_key = target is resource and field.name == "id"
            if not tested and not is_own_key and target in client.memory.traits:
                title = f"{update.method} can give {a(resource)} another {target.label}"
                yield Case(title, _reassigned(client, resource, update, field, target), resource, 2)


def _cases_of_field(
    client: Client, resource: Resource, operation: Operation, field: Field, target: Resource
) -> Iterator[Case]:
    if _can_be_deleted(client, target) and field.name != "id":
        title = f"{operation.name} refuses a {field.name} that names a deleted {target.label}"
        depth = 1 if operation is client.creator(resource) else 2
        yield Case(title, _dangling(client, resource, operation, field, target), resource, depth)
    if target.parent is None:
        return
    subject = field_subject(resource, field.name)
    if fact := believe(client, same_parent(subject, operation, field.name, field.description, target.parent.label)):
        title = f"{operation.name} refuses a {field.name} of another {target.parent.label}"
        yield Case(title, _foreign(client, resource, operation, field, target, fact), resource, 2)


def _can_be_deleted(client: Client, resource: Resource) -> bool:
    return client.works(resource.delete) and resource in client.memory.traits


def _references(client: Client, operation: Operation) -> Iterator[tuple[Field, Resource]]:
    """Those in the body, also where they are written `{"owner": {"id": 7}}`."""
    yield from ((field, target) for field, target in client.graph.references(operation).items() if field.in_body)
    for outer in client.graph.fields(operation):
        target = client.graph.nested_references(operation, outer).get("id") if outer.schema.type == "object" else None
        if target:
            yield Field((*outer.place, "id"), outer.schema.at(("id",)), description=outer.description), target


def _reassigned(client: Client, resource: Resource, update: Operation, field: Field, target: Resource) -> Episode[None]:
    subject = yield from client.create(resource)
    if subject:
        other = yield from client.create(target, target.parents_in(subject.family))
        yield from _takes_a_living_one(client, resource, update, field, subject, other)


def _subject(client: Client, resource: Resource, operation: Operation) -> Episode[Instance | None]:
    """The record that an operation works on; for a creation, its parent if it has one."""
    if operation is not client.creator(resource):
        return (yield from client.create(resource))
    return (yield from client.fixture(resource.parent)) if resource.parent else None


def _dangling(
    client: Client, resource: Resource, operation: Operation, field: Field, target: Resource
) -> Episode[None]:
    first = client.shared.get(resource)
    if operation is client.creator(resource) and first and _is_overruled(field, first.outcome):
        return
    fact = believe(client, must_exist(target.kind, operation, target.name))
    if fact is None:
        return
    subject = yield from _subject(client, resource, operation)
    parents = target.parents_in(subject.family if subject else {})
    if not field.required:
        living = yield from client.create(target, parents)
        is_kept = yield from _takes_a_living_one(client, resource, operation, field, subject, living)
        if not is_kept:
            return
    doomed = yield from client.create(target, parents)
    if doomed is None or client.key_of(doomed, field) is MISSING:
        return
    # A name may create what it names, and the ids given to an action may only select.
    binds = not names.refers_by_name(field.name) and (operation not in resource.actions or field.is_scalar)
    binds = binds and (field.required or field.name in client.memory.traits[resource].sample)
    outcome = yield from _refer_to_deleted(client, resource, operation, field, subject, doomed, fact if binds else None)
    if binds and outcome and outcome.failures and fact.status != "confirmed":
        yield from refer_to_ghost(client, operation, subject, field, target, fact)


def _refer_to_deleted(
    client: Client,
    resource: Resource,
    operation: Operation,
    field: Field,
    subject: Instance | None,
    doomed: Instance,
    fact: Fact | None,
) -> Episode[Outcome | None]:
    updated = subject if operation in resource.updates else None
    others = plain_fields(client, operation, updated)[:2] if updated else []
    values = new_values(client, operation, others, updated.data if updated else None)
    values[field.place] = client.key_of(doomed, field)
    context = subject.family if subject else {}
    if doomed.resource is not resource:
        context = context | {doomed.resource: doomed}
    # Whatever else the request needs is set up first, while the record still exists.
    draft = yield from client.draft(operation, context, values, stem="dangling")
    gone = draft and (yield from remove(client, doomed))
    if not draft or not gone:
        return None
    before = updated and (yield from view(client, updated, stem="before"))
    if before:
        yield before.step
        draft.step.after.append(before.name)
    traits = client.memory.traits[resource]
    accepted = f"{draft.name}.ok"
    if field.name in traits.sample and not field.required:  # dropping the reference is as good as refusing it
        accepted += f" and same({traits.in_answer(draft.name, field.name)}, {at(f'{draft.name}.request', field.place)})"
    expect(
        draft.step,
        "dangling-reference",
        f"{draft.name}.refused",
        f"A value of {field.name} that names a deleted {doomed.resource.label} was accepted.",
        given=f"{absent(gone)} and ({draft.name}.refused or {accepted})",
        ground="consistency" if fact else "guess",
        field=field.name,
        fact=fact,
    )
    outcome = yield draft.step
    after = (yield from view(client, updated, stem="after")) if updated and outcome.refused else None
    if before and after:
        expect_untouched(after, before, others, draft.name, operation)
        yield after.step
    return outcome


def _dangling_part(client: Client, creator: Operation, target: Resource) -> Episode[None]:
    fact = believe(client, must_exist(target.kind, creator, target.name))
    doomed = fact and (yield from client.create(target))
    draft = doomed and (yield from client.draft(creator, doomed, stem="dangling"))
    if not doomed or not draft or f"{doomed.name}." not in str(draft.step.body):
        return
    gone = yield from remove(client, doomed)
    if gone is None:
        return
    expect(
        draft.step,
        "dangling-reference",
        f"{draft.name}.refused",
        f"A part that names a deleted {target.label} was accepted.",
        given=f"{absent(gone)} and {draft.name}.status < 500",
        ground="consistency",
        field=target.name,
        fact=fact,
    )
    yield draft.step


def _takes_a_living_one(
    client: Client,
    resource: Resource,
    operation: Operation,
    field: Field,
    subject: Instance | None,
    target: Instance | None,
) -> Episode[bool]:
    """The control: with a record that exists the request succeeds, and the reference is kept."""
    key = client.key_of(target, field) if target else MISSING
    draft = None if key is MISSING else (yield from client.draft(operation, subject, {field.place: key}))
    if draft is None:
        return False
    outcome = yield draft.step
    holder = (yield from client.made(draft, outcome)) if operation is client.creator(resource) else subject
    if outcome.ok and holder and operation not in resource.actions:
        yield from _reads_back(client, holder, operation, field, outcome)
    return outcome.ok and not _is_overruled(field, outcome)


def _reads_back(
    client: Client, holder: Instance, operation: Operation, field: Field, written: Outcome
) -> Episode[None]:
    resource = holder.resource
    outer = next((f for f in client.graph.fields(operation) if f.place == field.place[: len(f.place)]), field)
    if not is_readable(client, resource, outer) or is_conditional(field.description):
        return
    holder.after.append(written.name)
    seen = yield from view(client, holder)
    if seen is None:
        return
    stored = at(seen.record, field.place[len(envelope_of(operation)) :])
    expect(
        seen.step,
        "lost-write",
        f"same({stored}, {at(f'{written.name}.request', field.place)})",
        f"The {resource.label}'s {outer.name} was accepted but does not read back.",
        given=f"{written.name}.ok and {seen.shows}",
        blame=operation,
        field=outer.name,
        habit=field_subject(resource, outer.name),
    )
    yield seen.step


def _is_overruled(field: Field, written: Outcome) -> bool:
    """Whether the answer names another record than the one sent: the service takes it from the path or the login."""
    if not isinstance(written.body, dict) or not field.is_scalar:
        return False
    sent = dig(written.view["request"], field.place)
    spellings = {snake(field.name), f"{snake(field.name)}_id"}
    holders = [holder for holder in (written.body, *written.body.values()) if isinstance(holder, dict)]
    shown = [value for holder in holders for key, value in holder.items() if snake(key) in spellings]
    comparable = [value for value in shown if type(value) is type(sent)]
    return bool(comparable) and sent not in comparable


def _foreign(
    client: Client, resource: Resource, operation: Operation, field: Field, target: Resource, fact: Fact
) -> Episode[None]:
    subject = yield from _subject(client, resource, operation)
    elsewhere = target.parent and (yield from client.create(target.parent))
    stranger = elsewhere and (yield from client.create(target, elsewhere))
    if not stranger:
        return
    draft = yield from client.draft(operation, subject, {field.place: client.key_of(stranger, field)})
    if draft is None:
        return
    expect(
        draft.step,
        "foreign-reference",
        f"{draft.name}.refused",
        f"A value of {field.name} that belongs elsewhere was accepted.",
        given=f"{draft.name}.status < 500",
        field=field.name,
        fact=fact,
    )
    yield draft.step
