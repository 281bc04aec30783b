"""The changes to a recipe that a refusal itself asks for."""

from collections.abc import Iterator

from restwright.discovery.fields import Field
from restwright.discovery.places import Place, is_present
from restwright.discovery.recipes import Recipe
from restwright.discovery.refusals import Refusal
from restwright.readers.refusals import Complaint, constraints, misses_a_record, missing_name, offers_alternatives
from restwright.spec import Operation, Schema
from restwright.words import snake

_MOST_CHOICES = 4


def repairs(operation: Operation, inputs: dict[Place, Field], recipe: Recipe, refusal: Refusal) -> Iterator[Recipe]:
    """First everything at once, and then the other choices that it lists and the inputs that it wants, singly."""
    change = Recipe()
    for place, message in refusal.blamed.items():
        if place in inputs:
            _repair(change, inputs[place], message, recipe, refusal)
    for complaint in refusal.said:
        undocumented = _undocumented(operation, inputs, complaint)
        if undocumented and not is_present(refusal.request, undocumented.place):
            change.extra[undocumented.place] = undocumented
    singles = [Recipe(extra={place: field}) for place, field in change.extra.items() if len(change.extra) > 1]
    if offers_alternatives(refusal.text):
        yield from singles[:1]
    yield change
    for place, learned in change.constraints.items():
        for member in learned.get("enum", [])[1:_MOST_CHOICES]:
            yield change.plus(Recipe(constraints={place: learned | {"enum": [member]}}))
    yield from singles  # one of them may do, and exclude the others


def _repair(change: Recipe, field: Field, message: str, recipe: Recipe, refusal: Refusal) -> None:
    place = field.place
    if not is_present(refusal.request, place):
        if place not in recipe.omit:
            change.extra[place] = field
        return
    learned = constraints(message, field.one if "enum" in constraints(message, field.one) else field.schema)
    known = {keyword: value for keyword, value in recipe.constraints.get(place, {}).items() if keyword != "template"}
    if learned:
        change.constraints[place] = known | learned
    elif Complaint("", message).is_of_absence and field.one.properties:
        change.constraints[place] = known | {"full": True}
    elif not field.required and place not in recipe.extra and not misses_a_record(message):
        # It was sent only to fill the body. Where it is missed together with another input, it must stay.
        if Complaint("", message).is_of_absence:
            change.extra[place] = field
        else:
            change.omit.add(place)


def _undocumented(operation: Operation, inputs: dict[Place, Field], complaint: Complaint) -> Field | None:
    """An input that the service misses and the document does not have."""
    name = missing_name(complaint)
    if not any(field.name[:1].isupper() for field in inputs.values()):  # some frameworks capitalise names in errors
        name = name[:1].lower() + name[1:]
    keys = name.split(".")
    if not all(key.isidentifier() for key in keys) or any(snake(f.name) == snake(keys[-1]) for f in inputs.values()):
        return None
    if operation.body:
        return Field(("body", *keys), operation.body.schema.at(tuple(keys)))
    takes_body = operation.method in ("POST", "PUT", "PATCH")
    return Field(("body", *keys) if takes_body else ("query", keys[-1]), Schema())
