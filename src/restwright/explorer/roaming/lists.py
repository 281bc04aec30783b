"""Which reads may show a kind of record."""

from restwright.discovery import Resource
from restwright.discovery.sources import Listed, Record
from restwright.explorer.forms import Form
from restwright.explorer.world import World
from restwright.spec.shapes import shape_of
from restwright.words import noun


def lists_of(world: World, resource: Resource) -> list[Form]:
    """Its own list, and those at the top that are named after it, although it is created further down."""
    own = [world.forms.of(resource.listing)] if resource.listing in world.forms.operations else []
    named = [form for form in world.forms.overviews() if _is_named_after(form, resource)]
    return [form for form in dict.fromkeys([*own, *named]) if world.client.works(form.operation)]


def summaries(world: World) -> list[Form]:
    """The reads that any write may move, such as a balance, a report or a log."""
    forms = [form for form in world.forms.overviews() if world.client.works(form.operation)]
    catalogues = _catalogues(world)
    return [form for form in forms if not lists_own_records(world, form) and form.operation.name not in catalogues]


def lists_own_records(world: World, form: Form) -> bool:
    kinds = [resource for resource in world.graph.resources if world.client.creator(resource)]
    return any(kind.listing is form.operation or _is_named_after(form, kind) for kind in kinds)


def _catalogues(world: World) -> set[str]:
    """The lists that writes take their values from, and that none adds to."""
    names = set()
    for operation in world.forms.operations:
        for source in world.graph.sources(operation).values():
            kind = world.graph.resource(source.record) if isinstance(source, Record) else None
            if kind and kind.listing and not kind.creators:
                names.add(kind.listing.name)
            elif isinstance(source, Listed):
                names.add(source.listed)
    return names


def _is_named_after(form: Form, resource: Resource) -> bool:
    return any(noun(last) == resource.name for last in shape_of(form.operation)[-1:])
