"""A list that is paged by the key of an item: what comes after it, and what comes before."""

from restwright.explorer.accusing import accuse
from restwright.explorer.lists.survey import Survey
from restwright.readers import selectors
from restwright.runner import Episode
from restwright.scenario import at, ref


def try_cursors(survey: Survey) -> Episode[None]:
    whole, ids = survey.whole, survey.ids(survey.whole)
    fields = survey.world.forms.of(survey.intent.operation).fields.values()
    for field in fields if len(ids) >= 4 else ():
        index = survey.world.rng.randrange(2, min(len(ids) - 1, 20))
        if not (selectors.takes_a_key(field.name, field.schema) and field.schema.accepts(ids[index])):
            continue
        mark = at(f"{whole.name}.items", (index, survey.key))
        sight = yield from survey.ask({field.place: ref(mark)}, "beyond", pages=1, counts=False)
        found = survey.ids(sight) if sight else []
        if sight is None or not found or (found[: len(ids)] == ids[: len(found)] and len(found) > index + 1):
            continue  # it took no notice of the key
        for neighbour, farther in ((index + 1, index + 2), (index - 1, index - 2)):
            entry = f"find({sight.name}.items, {survey.key!r}, {at(f'{whole.name}.items', (neighbour, survey.key))})"
            if ids[index] in found and not selectors.boundary(field.description):
                name, claim = "page-repeats", f"find({sight.name}.items, {survey.key!r}, {mark}) is missing"
                summary = f"The page has the very record that {field.name} names."
            elif farther < len(ids) and ids[farther] in found and ids[neighbour] not in found:
                name, claim = "page-gap", f"{entry} is not missing"
                summary = f"The page leaves out the record next to the one that {field.name} names."
            else:
                continue
            given = f"{sight.name}.ok"
            accuse(
                survey.world, name, claim, summary, given=given, ground="guess", blame=sight.operation, field=field.name
            )
