"""Credentials are demanded, and what a user cannot see, that user cannot use.

Sharing may be intended, so a second user's success is a bug only where the service or its document contradicts it.
"""

from collections.abc import Iterator
from dataclasses import dataclass

from restwright.discovery import Client, Instance, Resource
from restwright.discovery.views import View, kinds, view
from restwright.facts import Fact
from restwright.probes.case import Case, a, believe, expect
from restwright.probes.deletion import absent, survival_is_clear
from restwright.probes.updates import plain_fields
from restwright.probes.writing import new_values
from restwright.readers.prose import access as said
from restwright.runner import Episode
from restwright.scenario import Ground, Step, at
from restwright.spec import Operation


@dataclass
class Barrier:
    """The reason to think that the second user is not meant to have a record."""

    given: str = "true"
    ground: Ground | None = None
    fact: Fact | None = None

    def expect(self, step: Step, name: str, claim: str, summary: str, control: str, blame: Operation) -> None:
        given = f"{self.given} and {control}"
        expect(step, name, claim, summary, given=given, ground=self.ground, blame=blame, fact=self.fact)


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if "second" not in client.roles or not kinds(client.memory.traits[resource]):
        return
    yield Case(f"Another user's access to {a(resource)} is consistent", _second_user(client, resource), resource, 1)
    for child in client.graph.children(resource):
        if child in client.memory.traits:
            title = f"Who cannot see {a(resource)} cannot use its {child.label} records"
            yield Case(title, _children(client, resource, child), resource, 2)
    for operation in filter(client.works, list(client.graph.creates)):
        if any(target is resource and f.required for f, target in client.graph.references(operation).items()):
            title = f"{operation.name} refuses another user's hidden {resource.label}"
            yield Case(title, _refer(client, resource, operation), resource, 2)


def operation_cases(client: Client) -> Iterator[Case]:
    if "invalid" not in client.roles:
        return
    for operation in filter(client.works, client.graph.operations.values()):
        may_remove_all = operation.method == "DELETE" and not client.graph.slots[operation]
        if (operation.secured or "401" in operation.responses) and not may_remove_all:
            title = f"{operation.name} demands credentials"
            yield Case(title, _credentials(client, operation), client.graph.subject(operation), 2)


def _credentials(client: Client, operation: Operation) -> Episode[None]:
    anonymous = yield from client.draft(operation, user="anonymous", stem="anonymous")
    if anonymous is None:
        return
    claim = f"not {anonymous.name}.ok"
    if operation.secured and ("401" in operation.responses or not client.graph.is_read(operation)):
        summary = "The document demands credentials, but none are needed."
        expect(anonymous.step, "no-credentials-needed", claim, summary, ground="schema")
    elif operation.secured:  # a blanket requirement often covers what is public on purpose
        summary = "It is public, which the document does not say."
        expect(anonymous.step, "undocumented-public", claim, summary, ground="convention", cause="read")
    outcome = yield anonymous.step
    if outcome.ok:
        return
    invalid = yield from client.draft(operation, anonymous.context, user="invalid", stem="invalid")
    if invalid:
        expect(
            invalid.step,
            "bad-credentials-accepted",
            f"not {invalid.name}.ok",
            "Wrong credentials were accepted where missing ones are refused.",
            given=f"{anonymous.name}.status in [401, 403]",
            habit="any credentials",
        )
        yield invalid.step


def _hidden_on_purpose(client: Client, instance: Instance) -> Episode[Barrier | None]:
    """Check what the second user is shown. Returns the proof that the record is hidden from them, if it is."""
    resource = instance.resource
    mine = yield from view(client, instance, "list")
    theirs = yield from view(client, instance, "list", "second")
    read = yield from view(client, instance, "item", "second")
    if read is None or resource.read is None:
        shown = theirs and (yield theirs.step)
        return Barrier(f"{shown.name}.refused") if shown and shown.refused else None
    if not said.is_open(resource.read) and not said.is_marked_public(client.memory.traits[resource].sample):
        yield from _expect_private(client, instance, resource.read, read, mine, theirs)
    outcome = yield read.step
    return Barrier(f"{read.name}.refused") if outcome.refused else None


def _expect_private(
    client: Client, instance: Instance, operation: Operation, read: View, mine: View | None, theirs: View | None
) -> Episode[None]:
    """`mine` is the owner's list; `read` and `theirs` are the second user's views."""
    resource = instance.resource
    nobody = yield from view(client, instance, "item", "anonymous")
    if nobody is None:
        return
    yield nobody.step
    closed = f"{nobody.name}.refused"
    promise = believe(client, said.private(resource.kind, resource.name, operation, client.description))
    barrier, reason = promise and Barrier(closed, fact=promise), "is said to be private"
    if mine and theirs:
        yield mine.step
        listed = yield theirs.step
        omitted = f"{mine.shows} and {absent(theirs)}"
        if listed.holds(omitted):
            barrier, reason = Barrier(f"{closed} and {omitted}"), "their own list leaves out"
        if resource.listing and not said.is_open(resource.listing):
            expect(
                read.step,
                "foreign-read",
                f"{theirs.record} is missing",
                f"Another user's list shows {a(resource)} that they may not read.",
                given=f"{read.name}.status in [403, 404] and {theirs.name}.ok",
                blame=resource.listing,
            )
    if barrier:
        key = client.memory.traits[resource].identity
        is_ours = f"{at(read.record, [key])} == {at(instance.record, [key])}" if key in instance.data else "true"
        summary = f"Another user can read {a(resource)} that {reason}."
        refused = f"{read.name}.refused"
        barrier.expect(read.step, "foreign-read", refused, summary, f"({refused} or {is_ours})", operation)


def _second_user(client: Client, resource: Resource) -> Episode[None]:
    instance = yield from client.create(resource)
    if instance is None:
        return
    hidden = yield from _hidden_on_purpose(client, instance)
    operations = [*resource.updates, resource.delete]
    if hidden:
        operations = [*resource.views[:4], *resource.updates, *resource.actions[:6], resource.delete]
    refused = None  # one change that is refused suggests that the others should be
    for operation in filter(client.works, operations):
        promise = believe(client, said.owner_only(resource.kind, operation))
        barrier = hidden or (Barrier(fact=promise) if promise else refused)
        if hidden and client.graph.is_read(operation):
            guarded = believe(client, said.guards_children(resource.kind, operation))
            if not guarded or said.is_open(operation):
                continue
            barrier = Barrier(hidden.given, "consistency", guarded)
        refusal = yield from _try_as_second(client, instance, operation, barrier, is_hidden=bool(hidden))
        if refusal:
            refused = Barrier(refusal, "guess")


def _try_as_second(
    client: Client, instance: Instance, operation: Operation, barrier: Barrier | None, is_hidden: bool
) -> Episode[str]:
    """Returns the expression that says that the second user was refused, if they were."""
    resource = instance.resource
    before = old = None
    if operation in (*resource.updates, resource.delete):
        before = yield from view(client, instance, stem="before")
        if before is None:
            return ""
        old = (yield before.step).value(before.record)
    fields = plain_fields(client, operation, instance)[:1] if operation in resource.updates else []
    values, recipe = new_values(client, operation, fields, old), client.without_preludes(operation)
    draft = yield from client.draft(operation, instance, values, user="second", recipe=recipe)
    if draft is None:
        return ""
    reads = client.graph.is_read(operation)
    name = "foreign-read" if reads else "foreign-write"
    verb = "read" if reads else "delete" if operation is resource.delete else "change"
    summary = f"Another user can {verb} {a(resource)}{' that they cannot see' if is_hidden else ''}."
    if barrier and not before:
        barrier.expect(draft.step, name, f"not {draft.name}.ok", summary, f"{draft.name}.status < 500", operation)
    outcome = yield draft.step
    # A 2xx alone proves nothing: a DELETE of what one cannot see may be a harmless "already gone".
    after = (yield from view(client, instance, stem="after")) if barrier and before else None
    if barrier and before and after:
        kept = [f"{at(after.record, [field.name])} == {at(before.record, [field.name])}" for field in fields]
        control = survival_is_clear(before, outcome, after)
        barrier.expect(after.step, name, " and ".join([after.shows, *kept]), summary, control, operation)
        yield after.step
    return f"{outcome.name}.refused" if outcome.status in (403, 404) else ""


def _hidden(client: Client, instance: Instance | None) -> Episode[str]:
    """The expression that says that the second user cannot read a record; empty if they can."""
    read = instance and (yield from view(client, instance, "item", "second"))
    if not read:
        return ""
    outcome = yield read.step
    return f"{read.name}.refused" if outcome.refused else ""


def _children(client: Client, resource: Resource, child: Resource) -> Episode[None]:
    parent = yield from client.fixture(resource)
    hidden = yield from _hidden(client, parent)
    if not hidden:
        return
    is_open = any(said.is_open(read) for read in (child.listing, child.read) if read)
    for operation in filter(client.works, [child.listing, child.read, client.creator(child)]):
        reads = client.graph.is_read(operation)
        if (reads and is_open) or resource not in (slot.resource for slot in client.graph.slots[operation]):
            continue
        # Reading what lies under a private record may be open on purpose. Adding to it hardly is.
        fact = believe(client, said.guards_children(resource.kind, operation)) if reads else None
        draft = yield from client.draft(operation, parent, user="second")
        if draft is None or (reads and fact is None):
            continue
        control = f"{hidden} and {draft.name}.status < 500"
        shape = client.memory.traits[child].listing
        if shape and operation is child.listing:  # an empty list gives nothing away
            control += f" and ({draft.name}.refused or {at(f'{draft.name}.body', shape.paging.items)})"
        if child in client.shared:
            draft.step.after.append(client.shared[child].name)
        verb = "read" if reads else "add"
        expect(
            draft.step,
            "foreign-read" if reads else "foreign-write",
            f"not {draft.name}.ok",
            f"Another user can {verb} the {child.label} records of {a(resource)} that they cannot see.",
            given=control,
            ground="consistency",
            fact=fact,
        )
        yield draft.step


def _refer(client: Client, resource: Resource, operation: Operation) -> Episode[None]:
    if client.graph.slots[operation]:
        return
    recipe = client.memory.recipes[operation].copy(fresh=True)
    draft = yield from client.draft(operation, user="second", recipe=recipe)
    if draft is None:
        return
    hidden = yield from _hidden(client, draft.context.get(resource))
    if hidden:
        summary = f"Another user can make use of {a(resource)} that they cannot see."
        expect(draft.step, "foreign-write", f"not {draft.name}.ok", summary, given=hidden, field=resource.name)
        yield draft.step
