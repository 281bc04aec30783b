"""Credentials are demanded, and what a user cannot see, that user cannot use.

Sharing may be intended, so a second user's success is a bug only where the service or its document contradicts it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from restwright.discovery import Client, Instance, Resource
from restwright.discovery.views import View, kinds, view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import absent, survival_is_clear
from restwright.probes.phrases import quote, sentences
from restwright.probes.updates import plain_fields
from restwright.probes.writing import new_values
from restwright.runner import Episode
from restwright.scenario import Ground, Role, at
from restwright.spec import Operation
from restwright.words import mentions, noun

_ONLY_OWNER = (
    r"\bonly (to |by |for )?(the|its|their) (owner|author|creator|seller|buyer)|not (own|the owner)|owner only"
)


@dataclass
class Barrier:
    """The reason to think that the second user is not meant to have a record."""

    given: str = "true"
    ground: Ground = "consistency"
    quote: str = ""


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if "second" in client.roles and kinds(client.memory.traits[resource]):
        yield Case(f"Another user's access to {a(resource)} is consistent", _second_user(client, resource), resource, 1)
        for child in client.graph.children(resource):
            if child in client.memory.traits:
                yield Case(
                    f"Who cannot see {a(resource)} cannot use its {child.label} records",
                    _children(client, resource, child),
                    resource,
                    2,
                )
        for operation in filter(client.works, client.graph.creates):
            if any(target is resource and f.required for f, target in client.graph.references(operation).items()):
                yield Case(
                    f"{operation.name} refuses another user's hidden {resource.label}",
                    _refer(client, resource, operation),
                    resource,
                    2,
                )


def operation_cases(client: Client) -> Iterator[Case]:
    for operation in client.graph.operations.values() if "invalid" in client.roles else ():
        if (
            client.works(operation)
            and (operation.secured or "401" in operation.responses)
            and (client.graph.slots[operation] or operation.method != "DELETE")
        ):
            yield Case(
                f"{operation.name} demands credentials",
                _credentials(client, operation),
                client.graph.subject(operation),
                2,
            )


def _credentials(client: Client, operation: Operation) -> Episode[None]:
    roles: tuple[Role, ...] = ("anonymous", "invalid")
    context, anonymous = None, ""
    for role in roles:
        if (draft := (yield from client.draft(operation, context, user=role, stem=role))) is None:
            return
        step, context = draft.name, draft.context
        if anonymous:
            expect(
                draft.step,
                "bad-credentials-accepted",
                f"not {step}.ok",
                "Wrong credentials were accepted where missing ones are refused.",
                given=f"{anonymous}.status in [401, 403]",
            )
        elif operation.secured and ("401" in operation.responses or not client.graph.is_read(operation)):
            expect(
                draft.step,
                "no-credentials-needed",
                f"not {step}.ok",
                "The document demands credentials, but none are needed.",
                ground="schema",
            )
        elif operation.secured:  # a blanket requirement often covers what is public on purpose
            expect(
                draft.step,
                "undocumented-public",
                f"not {step}.ok",
                "It is public, which the document does not say.",
                ground="convention",
                cause="read",
            )
        if (yield draft.step).ok:
            return
        anonymous = step


def _is_public(record: object) -> bool:
    items = record.items() if isinstance(record, dict) else ()
    return any(
        (mentions(key, {"private"}) and value is False)
        or (mentions(key, {"public", "shared", "published"}) and value is True)
        or str(value).lower() in ("public", "shared", "limited", "internal")
        for key, value in items
    )


def _said_private(client: Client, resource: Resource) -> str:
    texts = [client.description, resource.read.prose if resource.read else ""]
    for sentence in (s for text in texts for s in sentences(text)):
        for clause in re.split(r"[;:]", sentence):
            about = f"_{resource.name}_" in f"_{noun(clause)}_"
            if (
                about
                and re.search(r"\b(is|are) private|(visible|readable) only|only .* (can|may) (see|read)", clause)
                and "public" not in clause
            ):
                return sentence
    return ""


def _barrier(client: Client, instance: Instance) -> Episode[Barrier | None]:
    """Check what the second user is shown. Returns the proof that the record is hidden from them, if it is."""
    resource, available = instance.resource, kinds(client.memory.traits[instance.resource])
    listed: View | None = None
    if "list" in available and (mine := (yield from view(client, instance, "list"))):
        if (listed := (yield from view(client, instance, "list", "second"))) is None:
            return None
        yield mine.step
        omitted = f"{mine.shows} and {absent(listed)}"
    if (read := (yield from view(client, instance, "item", "second"))) is None:
        shown = listed and (yield listed.step)
        return Barrier(f"{listed.name}.refused") if listed and shown and shown.refused else None
    barrier = None
    open_to_all = resource.read and quote(r"anyone|public|shared|everyone|any (\w+ )?user", resource.read.prose)
    if not (open_to_all or _is_public(client.memory.traits[resource].sample)) and (
        nobody := (yield from view(client, instance, "item", "anonymous"))
    ):
        closed = f"{(yield nobody.step).name}.refused"
        if listed and mine and (yield listed.step).holds(omitted):
            barrier = Barrier(f"{closed} and {omitted}")
        elif promise := _said_private(client, resource):
            barrier = Barrier(closed, "prose", promise)
        if barrier:
            summary = f"Another user can read {a(resource)} that " + (
                "is said to be private." if barrier.quote else "their own list leaves out."
            )
            key = client.memory.traits[resource].identity
            same_record = (
                f"{at(read.record, [key])} == {at(instance.record, [key])}" if key in instance.data else "true"
            )
            control = f"{barrier.given} and ({read.name}.refused or {same_record})"
            expect(
                read.step,
                "foreign-read",
                f"{read.name}.refused",
                summary,
                given=control,
                ground=barrier.ground,
                quote=barrier.quote,
            )
        if listed and mine and resource.listing:
            summary = f"Another user's list shows {a(resource)} that they may not read."
            expect(
                read.step,
                "foreign-read",
                f"{listed.record} is missing",
                summary,
                given=f"{read.name}.status in [403, 404] and {listed.name}.ok",
                blame=resource.listing,
            )
    return Barrier(f"{read.name}.refused") if (yield read.step).refused else None


def _second_user(client: Client, resource: Resource) -> Episode[None]:
    if (instance := (yield from client.create(resource))) is None:
        return
    hidden = yield from _barrier(client, instance)
    changes = [*resource.updates, *(resource.actions[:6] if hidden else []), resource.delete]
    refused = ""
    for operation in filter(client.works, [*(resource.views[:4] if hidden else []), *changes]):
        if (before := (yield from view(client, instance, stem="before"))) is None:
            return
        fields = plain_fields(client, operation, instance)[:1] if operation in resource.updates else []
        promise = quote(_ONLY_OWNER, operation.prose, *(r.description for r in operation.responses.values()))
        barrier = hidden or (
            Barrier("true", "prose", promise)
            if promise
            else Barrier(f"{refused}.refused", "guess")
            if refused
            else None
        )
        old = (yield before.step).value(before.record) if operation in (*resource.updates, resource.delete) else None
        values, recipe = new_values(client, operation, fields, old), client.without_preludes(operation)
        if (draft := (yield from client.draft(operation, instance, values, user="second", recipe=recipe))) is None:
            return
        verb = "read" if client.graph.is_read(operation) else "delete" if operation is resource.delete else "change"
        name, summary = (
            "foreign-read" if verb == "read" else "foreign-write",
            f"Another user can {verb} {a(resource)}" + (" that they cannot see." if hidden else "."),
        )
        if barrier and old is None:
            expect(
                draft.step,
                name,
                f"not {draft.name}.ok",
                summary,
                given=barrier.given,
                ground=barrier.ground,
                quote=barrier.quote,
            )
        outcome = yield draft.step
        refused = outcome.name if outcome.status in (403, 404) else refused
        # A 2xx alone proves nothing: a DELETE of what one cannot see may be a harmless "already gone".
        if barrier and old is not None and (after := (yield from view(client, instance, stem="after"))):
            intact = [after.shows, *(f"{at(after.record, [f.name])} == {at(before.record, [f.name])}" for f in fields)]
            control = f"{barrier.given} and {survival_is_clear(before, outcome, after)}"
            expect(
                after.step,
                name,
                " and ".join(intact),
                summary,
                given=control,
                ground=barrier.ground,
                blame=operation,
                quote=barrier.quote,
            )
            yield after.step


def _hidden(client: Client, instance: Instance | None) -> Episode[str]:
    """The expression that says that the second user cannot read a record; empty if they can."""
    read = instance and (yield from view(client, instance, "item", "second"))
    return f"{read.name}.refused" if read and (yield read.step).refused else ""


def _children(client: Client, resource: Resource, child: Resource) -> Episode[None]:
    parent = yield from client.fixture(resource)
    if not (hidden := (yield from _hidden(client, parent))):
        return
    for operation in filter(client.works, [child.listing, child.read, client.creator(child)]):
        if resource in (slot.resource for slot in client.graph.slots[operation]):
            if (draft := (yield from client.draft(operation, parent, user="second"))) is None:
                return
            reads, step = client.graph.is_read(operation), draft.name
            verb = "read" if reads else "add"
            summary = f"Another user can {verb} the {child.label} records of {a(resource)} that they cannot see."
            shape = client.memory.traits[child].listing
            leaks = (
                f" and ({step}.refused or {at(f'{step}.body', shape.paging.items)})"
                if shape and operation is child.listing
                else ""
            )
            draft.step.after += [client.shared[child].name] if child in client.shared else []
            expect(
                draft.step,
                "foreign-read" if reads else "foreign-write",
                f"not {step}.ok",
                summary,
                given=hidden + leaks,
            )
            yield draft.step


def _refer(client: Client, resource: Resource, operation: Operation) -> Episode[None]:
    recipe = client.memory.recipes[operation].copy(fresh=True)
    if (
        client.graph.slots[operation]
        or (draft := (yield from client.draft(operation, user="second", recipe=recipe))) is None
    ):
        return
    if hidden := (yield from _hidden(client, draft.context.get(resource))):
        summary = f"Another user can make use of {a(resource)} that they cannot see."
        expect(draft.step, "foreign-write", f"not {draft.name}.ok", summary, given=hidden, field=resource.name)
        yield draft.step
