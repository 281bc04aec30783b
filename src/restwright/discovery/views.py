"""The ways of looking at one record: on its own, in its list, and inside its parent."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Literal

from restwright.discovery.instances import Instance
from restwright.discovery.memory import Traits
from restwright.runner import Episode
from restwright.scenario import Role, Step, at, literal
from restwright.spec import Schema

if TYPE_CHECKING:
    from restwright.discovery.client import Client

Kind = Literal["item", "list", "parent"]


@dataclass
class View:
    """A read that has not been sent, so that checks can be put on it first."""

    kind: Kind
    step: Step
    record: str  # the expression for the record; in a list that lacks it, `missing`

    @property
    def name(self) -> str:
        return self.step.name

    @property
    def shows(self) -> str:
        """The record is there."""
        return f"{self.name}.ok and {self.record} is not missing"

    @property
    def reliable(self) -> str:
        """If the record is not seen, then it is not there."""
        return f"{self.name}.ok and {self.name}.complete" if self.kind == "list" else f"{self.name}.ok"


def kinds(traits: Traits) -> list[Kind]:
    available: dict[Kind, bool] = {
        "item": traits.envelope is not None,
        "list": traits.listed,
        "parent": traits.embedded is not None,
    }
    return [kind for kind, works in available.items() if works]


def identity_of(instance: Instance, traits: Traits) -> str:
    """The expression for the value that tells a record apart in a list."""
    if traits.identity in instance.data and traits.echoes_identity:
        return at(instance.record, [traits.identity])
    return literal(instance.keys[-1]) if instance.keys else instance.source(traits.identity, Schema()) or "missing"


def list_step(client: Client, instance: Instance, user: Role = "first") -> Episode[Step | None]:
    """A read of the whole list that a record belongs to."""
    listing, operation = client.memory.traits[instance.resource].listing, instance.resource.listing
    if listing is None or operation is None:
        return None
    draft = yield from client.draft(operation, instance, user=user, stem="listing")
    return replace(draft.step, query=draft.step.query | listing.query, pages=listing.paging) if draft else None


def view(
    client: Client, instance: Instance, kind: Kind | None = None, user: Role = "first", stem: str = "read"
) -> Episode[View | None]:
    """A view of that kind; by default the most direct one."""
    resource = instance.resource
    traits = client.memory.traits.get(resource, Traits())
    available = kinds(traits)
    if (kind := kind or next(iter(available), None)) not in available:
        return None
    if kind == "item" and resource.read:
        draft = yield from client.draft(resource.read, instance, user=user, stem=stem)
        return View(kind, draft.step, traits.in_answer(draft.name)) if draft else None
    lookup = f"{traits.identity!r}, {identity_of(instance, traits)}"
    if kind == "list":
        step = yield from list_step(client, instance, user)
        return View(kind, step, f"find({step.name}.items, {lookup})") if step else None
    if resource.parent and resource.parent.read:
        draft = yield from client.draft(resource.parent.read, instance, user=user, stem=stem)
        if draft:
            return View("parent", draft.step, f"find({at(f'{draft.name}.body', traits.embedded or ())}, {lookup})")
    return None
