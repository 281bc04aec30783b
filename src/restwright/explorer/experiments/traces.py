"""A creation that is refused adds nothing to the list."""

from dataclasses import replace

from restwright.explorer.accusing import accuse
from restwright.explorer.intents import Intent, Link, last_name
from restwright.explorer.records import Move
from restwright.explorer.sights import see
from restwright.explorer.world import World
from restwright.runner import Episode
from restwright.scenario import at


def leaves_no_trace(world: World, refused: Move) -> Episode[None]:
    """Send it again between two readings of the list. Only the records of the episode's own are compared."""
    resource, exchange = world.forms.of(refused.operation).creates, refused.outcome.exchange
    traits = world.client.memory.traits.get(resource) if resource else None
    if not (resource and traits and exchange and refused.outcome.refused and world.client.works(resource.listing)):
        return
    if exchange.status == 402 or world.experience.count("trace", refused.operation, exchange.text.count(" ")):
        return
    form = world.forms.of(resource.listing)
    path = tuple(number for number in refused.intent.path if world.records[number].resource in form.path)
    links = [
        (spot, link) for spot, link in refused.intent.links() if len(spot) == 2 and last_name(spot) in traits.sample
    ]
    if not path and not links:
        return
    reading, ours = Intent(resource.listing, refused.intent.user, path), "true"
    for spot, link in links[:1]:
        ours = f"{at('item', spot[1:])} == {refused.sent(spot)}"
        kind = world.records[link.record].resource
        for place in [place for place, named in form.references.items() if named is kind][:1]:
            reading = reading.with_value(place, Link(link.record, form.fields[place]))
    before = yield from see(world, reading, "before", pages=3)
    again = yield from world.play(replace(refused.intent, prepared=False), "again")
    after = yield from see(world, reading, "after", pages=3)
    if before and again and after and before.is_complete and len(after.items) > len(before.items):
        is_new = f"find({before.name}.items, {traits.identity!r}, {at('item', [traits.identity])}) is missing"
        accuse(
            world,
            "refused-write-applied",
            f"[item for item in {after.name}.items if {ours} and {is_new}] == []",
            f"A refused {resource.label} was created all the same.",
            given=f"{again.name}.refused and {before.complete}",
            ground="guess" if world.experience.habits[resource].states else "consistency",  # it may be kept as failed
            blame=refused.operation,
        )
