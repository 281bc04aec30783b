"""A reference to another record is kept, and one that leads nowhere is refused."""

from collections.abc import Iterator

from restwright.discovery import Client, Field, Instance, Resource
from restwright.discovery.fields import envelope_of
from restwright.discovery.views import view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import absent, remove
from restwright.probes.phrases import quote
from restwright.probes.read_back import CONDITIONAL
from restwright.probes.updates import expect_untouched, plain_fields
from restwright.probes.writing import is_readable, new_values
from restwright.runner import Episode, Outcome
from restwright.runner.pages import dig
from restwright.scenario import MISSING, Ground, at
from restwright.spec import Operation
from restwright.words import mentions, snake


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if (creator := client.creator(resource)) is None:
        return
    for operation in filter(client.works, dict.fromkeys([creator, *resource.updates, *resource.actions])):
        for field, target in client.graph.references(operation).items():
            if field.in_body and client.works(target.delete) and target in client.memory.traits and field.name != "id":
                title = f"{operation.name} refuses a {field.name} that names a deleted {target.label}"
                yield Case(
                    title,
                    _dangling(client, resource, operation, field, target),
                    resource,
                    1 if operation is creator else 2,
                )
            if (
                field.in_body
                and target.parent
                and (promise := quote(rf"same {target.parent.label}", field.description))
            ):
                title = f"{operation.name} refuses a {field.name} of another {target.parent.label}"
                yield Case(title, _foreign(client, resource, operation, field, target, promise), resource, 2)
    direct = set(client.graph.references(creator).values())
    for target in dict.fromkeys(client.graph.referents(creator)):
        if target not in direct and client.works(target.delete) and target in client.memory.traits:
            title = f"{creator.name} refuses a part that names a deleted {target.label}"
            yield Case(title, _dangling_part(client, creator, target), resource, 1)
    for update in filter(client.works, resource.updates):
        for field, target in _references(client, update):
            # The test of an optional reference to what can be deleted begins with this one.
            tested = field in client.graph.references(update) and not field.required and client.works(target.delete)
            if not tested and (target is not resource or field.name != "id") and target in client.memory.traits:
                title = f"{update.method} can give {a(resource)} another {target.label}"
                yield Case(title, _reassigned(client, resource, update, field, target), resource, 2)


def _references(client: Client, operation: Operation) -> Iterator[tuple[Field, Resource]]:
    """Those in the body, also where they are written `{"owner": {"id": 7}}`."""
    yield from ((field, target) for field, target in client.graph.references(operation).items() if field.in_body)
    for outer in client.graph.fields(operation):
        if outer.schema.type == "object" and (target := client.graph.nested_references(operation, outer).get("id")):
            yield Field((*outer.place, "id"), outer.schema.at(("id",)), description=outer.description), target


def _reassigned(client: Client, resource: Resource, update: Operation, field: Field, target: Resource) -> Episode[None]:
    if subject := (yield from client.create(resource)):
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
    if (
        operation is client.creator(resource)
        and (first := client.shared.get(resource))
        and _is_overruled(field, first.outcome)
    ):
        return
    subject = yield from _subject(client, resource, operation)
    parents = target.parents_in(subject.family if subject else {})
    if not field.required and not (
        yield from _takes_a_living_one(
            client, resource, operation, field, subject, (yield from client.create(target, parents))
        )
    ):
        return
    if (doomed := (yield from client.create(target, parents))) is None or (
        key := client.key_of(doomed, field)
    ) is MISSING:
        return
    updating = subject if operation in resource.updates else None
    others = plain_fields(client, operation, updating)[:2] if updating else []
    values = new_values(client, operation, others, updating.data if updating else None) | {field.place: key}
    # Whatever else the request needs is set up first, while the record still exists.
    draft = yield from client.draft(
        operation,
        (subject.family if subject else {}) | ({} if target is resource else {target: doomed}),
        values,
        stem="dangling",
    )
    if draft is None or (gone := (yield from remove(client, doomed))) is None:
        return
    before = updating and (yield from view(client, updating, stem="before"))
    if before:
        yield before.step
        draft.step.after.append(before.name)
    step, traits = draft.name, client.memory.traits[resource]
    # Dropping the reference is as good as refusing it.
    stored, sent = traits.in_answer(step, field.name), at(f"{step}.request", field.place)
    kept = f" and same({stored}, {sent})" if field.name in traits.sample and not field.required else ""
    control = f"{absent(gone)} and ({step}.refused or {step}.ok{kept})"
    # A name may create what it names, and the ids given to an action may only select.
    binding = not mentions(field.name, {"name"}) and (operation not in resource.actions or field.is_scalar)
    ground: Ground = "consistency" if binding and (field.required or field.name in traits.sample) else "guess"
    expect(
        draft.step,
        "dangling-reference",
        f"{step}.refused",
        f"A value of {field.name} that names a deleted {target.label} was accepted.",
        given=control,
        ground=ground,
        field=field.name,
    )
    if (
        (yield draft.step).refused
        and updating
        and before
        and (after := (yield from view(client, updating, stem="after")))
    ):
        expect_untouched(after, before, others, step, operation)
        yield after.step


def _dangling_part(client: Client, creator: Operation, target: Resource) -> Episode[None]:
    doomed = yield from client.create(target)
    draft = doomed and (yield from client.draft(creator, doomed, stem="dangling"))
    if doomed and draft and f"{doomed.name}." in str(draft.step.body) and (gone := (yield from remove(client, doomed))):
        summary, control = (
            f"A part that names a deleted {target.label} was accepted.",
            f"{absent(gone)} and {draft.name}.status < 500",
        )
        expect(draft.step, "dangling-reference", f"{draft.name}.refused", summary, given=control, field=target.name)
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
    if target is None or (key := client.key_of(target, field)) is MISSING:
        return False
    if (draft := (yield from client.draft(operation, subject, {field.place: key}))) is None:
        return False
    outcome = yield draft.step
    holder = (yield from client.made(draft, outcome)) if operation is client.creator(resource) else subject
    in_record = field.place[len(envelope_of(operation)) :]
    outer = next(f for f in client.graph.fields(operation) if f.place == field.place[: len(f.place)])
    reads_back = is_readable(client, resource, outer) and not quote(CONDITIONAL, field.description)
    if outcome.ok and holder and operation not in resource.actions and reads_back:
        holder.after.append(outcome.name)
        if seen := (yield from view(client, holder)):
            claim = f"same({at(seen.record, in_record)}, {at(f'{outcome.name}.request', field.place)})"
            summary = f"The {resource.label}'s {outer.name} was accepted but does not read back."
            expect(
                seen.step,
                "lost-write",
                claim,
                summary,
                given=f"{outcome.name}.ok and {seen.shows}",
                blame=operation,
                field=outer.name,
            )
            yield seen.step
    return outcome.ok and not _is_overruled(field, outcome)


def _is_overruled(field: Field, written: Outcome) -> bool:
    """Whether the answer names another record than the one sent: the service takes it from the path or the login."""
    sent, answer = dig(written.view["request"], field.place), written.body
    holders = [answer, *answer.values()] if isinstance(answer, dict) and field.is_scalar else []
    names = {snake(field.name), f"{snake(field.name)}_id"}
    shown = [v for holder in holders if isinstance(holder, dict) for k, v in holder.items() if snake(k) in names]
    shown = [value for value in shown if type(value) is type(sent)]
    return bool(shown) and sent not in shown


def _foreign(
    client: Client, resource: Resource, operation: Operation, field: Field, target: Resource, promise: str
) -> Episode[None]:
    subject = yield from _subject(client, resource, operation)
    elsewhere = target.parent and (yield from client.create(target.parent))
    stranger = elsewhere and (yield from client.create(target, elsewhere))
    if stranger and (
        draft := (yield from client.draft(operation, subject, {field.place: client.key_of(stranger, field)}))
    ):
        summary = f"A value of {field.name} that belongs elsewhere was accepted."
        expect(
            draft.step,
            "foreign-reference",
            f"{draft.name}.refused",
            summary,
            given=f"{draft.name}.status < 500",
            ground="prose",
            field=field.name,
            quote=promise,
        )
        yield draft.step
