"""After a success: finding out which of the search's decisions mattered, and turning those into facts."""

from functools import reduce

from restwright.discovery.client import Client
from restwright.discovery.fields import Field
from restwright.discovery.inventing import FAR_DAYS, moved
from restwright.discovery.ordering import needs
from restwright.discovery.places import Place, is_present, subject_of
from restwright.discovery.recipes import Recipe, recipe_data
from restwright.discovery.refusals import Refusal
from restwright.discovery.sources import Answered, MadeUp, Record, source_data
from restwright.discovery.trials import Success, Trials, large_numbers
from restwright.facts.structure import AMOUNT, RECIPE, SOURCE
from restwright.readers.references import resemblance
from restwright.readers.refusals import says_it_is_taken
from restwright.runner import Episode
from restwright.scenario import MISSING
from restwright.spec import Operation

_MOST_CUTS = 8
_REPEATS = 2
_NAMED_AFTER = 0.6
_SMALL_KEY = 100_000  # below this, records of different kinds share their keys


def settle(client: Client, success: Success) -> Episode[Refusal | None]:
    """If the success was luck, returns the refusal that the same recipe then got."""
    operation = success.draft.operation
    trials = Trials(client, operation)
    recipe = yield from _simplified(client, operation, trials, success.recipe)
    if success.draft.dates and operation in client.graph.creates and not recipe.spread:
        recipe = recipe.copy(spread=(yield from _spread_needed(client, operation, recipe)))
    for _ in range(_REPEATS if _may_be_luck(client, success, recipe) else 0):
        if refusal := (yield from refusal_on_new_records(client, operation, recipe)):
            return refusal
    yield from confirm_amounts(client, success, recipe, trials)
    for place in recipe.sources:
        yield from confirm_source(client, operation, recipe, place)
    known = client.memory.recipes[operation]
    alone = known.alone and not recipe.before
    client.memory.recipes[operation] = recipe.copy(proven=True, fresh=recipe.fresh or known.fresh, alone=alone)
    remember(client, operation, f"It answered {success.outcome.status}.")
    return None


def _spread_needed(client: Client, operation: Operation, recipe: Recipe) -> Episode[int]:
    """Whether a second record is refused at the time of the first, and over how many days it may lie instead."""
    trials = Trials(client, operation)
    first = yield from trials.run(recipe)
    if isinstance(first, Refusal):  # the record of the first success may have that time
        is_free = says_it_is_taken(first.text) and (yield from trials.succeeds(recipe.copy(spread=FAR_DAYS)))
        return FAR_DAYS if is_free else 0
    dates = first.draft.dates
    for spread, days, hours in ((0, 0, 0), (FAR_DAYS, FAR_DAYS, 3), (1, 0, 3)):
        values = moved(dates, days, hours)
        draft = yield from client.draft(operation, first.draft.context, values, recipe=recipe.copy(before=()))
        if draft is None or (yield draft.step).ok:
            return spread if draft else 0
    return 0


def refusal_on_new_records(client: Client, operation: Operation, recipe: Recipe) -> Episode[Refusal | None]:
    result = yield from Trials(client, operation).run(recipe.copy(fresh=True, alone=needs_room(client, operation)))
    return result if isinstance(result, Refusal) and result.status else None


def needs_room(client: Client, operation: Operation) -> bool:
    """Whether it must be tried under a new parent, since the shared one has what other requests have added to it."""
    subject = client.graph.subject(operation)
    return subject is not None and not client.graph.is_container(subject)


def remember(client: Client, operation: Operation, evidence: str) -> None:
    recipe = client.memory.recipes[operation]
    data = recipe_data(recipe, frozenset(client.graph.inputs(operation)))
    client.facts.settle(RECIPE, operation.name, data, evidence)


def _simplified(client: Client, operation: Operation, trials: Trials, recipe: Recipe) -> Episode[Recipe]:
    """Drops groups of decisions that are not needed, halving each group that is."""
    alone = bool(recipe.before) and operation in client.graph.creates and needs_room(client, operation)
    if recipe.before:  # a prelude brings a parent of its own
        recipe = recipe.copy(alone=False)
    pieces = recipe.decisions()
    optional = [piece for piece in pieces if not _is_essential(piece) and not _lasts(client, piece)]
    if len(optional) < 2 and not any(borrows(client, operation, piece) for piece in optional):
        return recipe  # the request without it has been refused, and to doubt that is worth it only for a borrowing
    groups = list(filter(None, [optional[len(optional) // 2 :], optional[: len(optional) // 2]]))
    for _ in range(_MOST_CUTS):
        if not groups:
            break
        group = groups.pop(0)
        rest = [piece for piece in pieces if not any(piece is dropped for dropped in group)]
        smaller = reduce(Recipe.plus, rest, Recipe(amounts=set(recipe.amounts)))
        if (yield from trials.succeeds(smaller.copy(alone=smaller.alone or alone))):
            recipe, pieces = smaller, rest
        elif len(group) > 1:
            groups += [group[len(group) // 2 :], group[: len(group) // 2]]
    return recipe


def _is_essential(piece: Recipe) -> bool:
    """Besides what no request can do without: the least amounts, without which it would succeed only at times."""
    is_least = any(form == {"maximum": 1} for form in piece.constraints.values())
    in_path = any(place[0] == "path" for place in piece.sources)
    return is_least or in_path or piece.fresh or bool(piece.set_up or piece.dates or piece.spread)


def borrows(client: Client, operation: Operation, recipe: Recipe) -> bool:
    """Whether an input of a write that seems to name no record takes its value from an answer."""
    graph = client.graph
    inputs = graph.inputs(operation) | recipe.extra
    fields = [
        inputs[p] for p, s in recipe.sources.items() if p in inputs and isinstance(s, Answered) and p[0] != "path"
    ]
    return not graph.is_read(operation) and any(not field.looks_like_id for field in fields)


def _lasts(client: Client, piece: Recipe) -> bool:
    """Whether it is a prelude about no record. Its effect stays, so that a trial without it would show nothing."""
    earlier = (client.graph.operations.get(prelude.operation) for prelude in piece.before)
    return any(operation and not needs(client.graph, operation) for operation in earlier)


def _may_be_luck(client: Client, success: Success, recipe: Recipe) -> bool:
    """Whether it may rest on a number that happened to fit, or on a value or a record that it has used up."""
    operation = success.draft.operation
    if client.graph.is_read(operation):
        return False
    inputs = client.graph.inputs(operation) | recipe.extra
    is_guessed = any(place in inputs and _is_doubtful(client, inputs[place], recipe) for place in recipe.sources)
    may_use_up = operation in client.graph.creates and not all(isinstance(s, Record) for s in recipe.sources.values())
    decided = {*recipe.constraints, *recipe.sources, *client.graph.sources(operation)}
    request = success.outcome.view["request"]
    numbers = [f for f in inputs.values() if f.in_body and f.is_number and f.place not in decided]
    has_numbers = bool(success.draft.context) and any(is_present(request, f.place) for f in numbers)
    texts = [f for f in inputs.values() if f.schema.type == "string" and not f.schema.enum and f.place not in decided]
    has_example = any(f.schema.flat.keys() & {"examples", "pattern"} and is_present(request, f.place) for f in texts)
    may_be_taken = has_example and operation in client.graph.creates
    return is_guessed or may_use_up or has_numbers or may_be_taken or bool(recipe.amounts)


def _is_doubtful(client: Client, field: Field, recipe: Recipe) -> bool:
    """Whether only a small number links an input to a kind of record. It may as well name another kind."""
    source = recipe.sources[field.place]
    resource = client.graph.resource(source.record) if isinstance(source, Record) else None
    if resource is None or resource not in client.memory.traits:
        return False
    key = str(client.memory.traits[resource].key)
    is_named = resemblance(field.name, field.description, resource.name, resource.variables) >= _NAMED_AFTER
    return key.isdecimal() and int(key) < _SMALL_KEY and not is_named


def confirm_amounts(client: Client, success: Success, recipe: Recipe, trials: Trials) -> Episode[None]:
    operation = success.draft.operation
    large = large_numbers(client, success)
    if large and (yield from trials.succeeds(recipe.plus(Recipe(amounts=set(large))))):
        evidence = "It took a number that is no record's key."
        for place in large:
            client.facts.confirm(AMOUNT, subject_of(operation, place), True, evidence)


def confirm_source(client: Client, operation: Operation, recipe: Recipe, place: Place) -> Episode[None]:
    graph = client.graph
    field = (graph.inputs(operation) | recipe.extra).get(place)
    if field is None or place[0] == "path":
        return
    source = recipe.sources[place]
    subject = subject_of(operation, place)
    if isinstance(source, MadeUp):
        overruled = graph.source_fact(operation, field)
        if overruled:
            client.facts.refute(SOURCE, subject, overruled.value, "It was refused, and a made-up value was taken.")
    elif not _is_doubtful(client, field, recipe) or (yield from _refuses_deleted(client, operation, recipe, field)):
        client.facts.settle(SOURCE, subject, source_data(source), "It was taken, and a made-up value was refused.")
    graph.reconsider(operation)


def _refuses_deleted(client: Client, operation: Operation, recipe: Recipe, field: Field) -> Episode[bool]:
    """Whether the key of a deleted record is refused, and that of the next record is taken."""
    source = recipe.sources[field.place]
    resource = client.graph.resource(source.record) if isinstance(source, Record) else None
    if resource is None or resource.delete is None:
        return False
    doomed = yield from client.create(resource)
    deleted = (yield from client.call(resource.delete, doomed)) if doomed else None
    key = client.key_of(doomed, field) if doomed else MISSING
    if deleted is None or not deleted.ok or key is MISSING:
        return False
    trials = Trials(client, operation)
    if (yield from trials.succeeds(recipe.plus(Recipe(values={field.place: key})))):
        return False
    return (yield from trials.succeeds(recipe.copy(fresh=True)))
