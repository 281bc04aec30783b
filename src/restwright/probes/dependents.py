"""A record that others depend on cannot be deleted, where the document says so."""

import re
from collections.abc import Iterator

from restwright.discovery import Client, Resource
from restwright.discovery.views import view
from restwright.probes.case import Case, a, expect
from restwright.probes.deletion import survival_is_clear
from restwright.probes.phrases import quote, refusals, sentences
from restwright.runner import Episode
from restwright.spec import Operation
from restwright.words import noun

_REFUSES = r"\b(cannot|can't|can not|may not|refused|rejected|fails|not allowed)\b"
# With one of these the sentence may speak of what is deleted along with it, or of a way round the rule.
_UNCLEAR = r"\b(unless|except|force\w*|cascad\w*|undone|revers\w*|recover\w*|restor\w*|no|without|other)\b"
# Words that any dependent fits. After another, as in "has unpaid invoices", ours may not be of that kind.
_ANY = "(?:(?:any|an|a|some|one_or_more|existing|associated|related|linked|dependent)_)*"


def cases(client: Client, resource: Resource) -> Iterator[Case]:
    if not client.works(delete := resource.delete):
        return
    for dependent in client.memory.traits:
        creator = client.creator(dependent)
        depends = creator and (dependent.parent is resource or resource in client.graph.referents(creator))
        if depends and (promise := _protection(delete, dependent)):
            title = f"{a(resource).capitalize()} that has {a(dependent)} cannot be deleted"
            yield Case(title, _protected(client, resource, delete, dependent, promise), resource, 2)


def _protection(delete: Operation, dependent: Resource) -> str:
    """The sentence that rules out the deletion while there is such a dependent, or nothing."""
    said = [sentence for sentence in sentences(delete.prose) if quote(_REFUSES, sentence)]
    said += [sentence for text in refusals(delete) for sentence in sentences(text)]
    # `noun` has made "has" and "contains" singular too.
    has = f"_(?:ha|have|contain|with|(?:used|referenced)_(?:by|in))_(?:still_)?{_ANY}{dependent.name}_"
    ends = "(?:$|cannot_|can_|may_|and_|or_|is_|are_)"
    return next((s for s in said if re.search(has + ends, f"_{noun(s)}_") and not quote(_UNCLEAR, s)), "")


def _protected(
    client: Client, resource: Resource, delete: Operation, dependent: Resource, promise: str
) -> Episode[None]:
    instance = yield from client.create(resource)
    holder = instance and (yield from client.create(dependent, instance))
    if not instance or not holder or instance.name not in holder.outcome.step.needs():
        return
    instance.after.append(holder.name)
    if (before := (yield from view(client, instance, stem="before"))) is None:
        return
    yield before.step
    attempt = yield from client.call(delete, instance)
    if attempt and (after := (yield from view(client, instance, stem="after"))):
        expect(
            after.step,
            "deleted-in-use",
            after.shows,
            f"{a(resource).capitalize()} was deleted although it has {a(dependent)}.",
            given=f"{holder.name}.ok and {survival_is_clear(before, attempt, after)}",
            ground="prose",
            blame=delete,
            field=dependent.name,
            quote=promise,
        )
        yield after.step
