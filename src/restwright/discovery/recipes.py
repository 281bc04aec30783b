"""What it takes for an operation to succeed, beyond what its document requires."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any, cast

from restwright.copying import altered
from restwright.discovery.fields import Field, Form
from restwright.discovery.places import Place, place_of, spell
from restwright.discovery.sources import Source, source_data, source_from
from restwright.facts.structure import FormData, PreludeData, RecipeData
from restwright.runner import Episode
from restwright.scenario import Role
from restwright.spec import Schema


@dataclass(frozen=True)
class Prelude:
    """A request that must come first, about the same records."""

    operation: str
    on: Place = ()  # the input whose record it concerns, where the request names several of a kind
    values: tuple[tuple[Place, Any], ...] = ()
    user: Role = "first"
    send: tuple[Place, ...] = ()  # optional inputs to add


@dataclass
class Recipe:
    """An empty recipe is the least request that the document allows. The search adds one decision after another."""

    extra: dict[Place, Field] = field(default_factory=dict)  # inputs to send although they are not required
    omit: set[Place] = field(default_factory=set)  # inputs that get a request refused
    amounts: set[Place] = field(default_factory=set)  # whole numbers that may be small, although they could be keys
    constraints: dict[Place, dict[str, Any]] = field(default_factory=dict)  # what the document left unsaid
    values: dict[Place, Any] = field(default_factory=dict)  # fixed values
    sources: dict[Place, Source] = field(default_factory=dict)
    before: tuple[Prelude, ...] = ()
    made_with: dict[str, dict[Place, Any]] = field(default_factory=dict)  # values for the records made, by kind
    form: Form | None = None
    dates: str = ""  # its dates rise in the document's order: by "days" or "hours", in the "past", or from "today"
    spread: int = 0  # its dates can be taken, so they move by some hours, and by fewer days than this
    user: Role = "first"
    echo: bool = False  # it repeats what a read of the same address shows
    fresh: bool = False  # it uses up the records that it refers to
    alone: bool = False  # it needs parents of its own
    set_up: Callable[..., Episode[Any]] | None = None  # a scenario of the user's that drafts it instead
    proven: bool = False

    def copy(self, **changes: Any) -> Recipe:
        containers = {name: getattr(self, name).copy() for name in _CONTAINERS}
        return altered(self, **containers | changes)

    def plus(self, change: Recipe) -> Recipe:
        """This recipe with the decisions of another, which win."""
        merged = self.copy(before=self.before + change.before, proven=False)
        for place in change.omit:
            merged.extra.pop(place, None)
        for place in (*change.omit, *change.values, *change.constraints):
            merged.sources.pop(place, None)
        for place in (*change.omit, *change.sources, *change.constraints):
            merged.values.pop(place, None)
        merged.omit -= change.extra.keys()
        for name in _CONTAINERS:
            getattr(merged, name).update(getattr(change, name))
        for name in _SETTINGS:
            if getattr(change, name) != getattr(_EMPTY, name):
                setattr(merged, name, getattr(change, name))
        return merged

    def decisions(self) -> list[Recipe]:
        """The recipe taken apart: one piece for each input, prelude and setting."""
        places = dict.fromkeys([*self.extra, *self.sources, *self.constraints, *self.values, *sorted(self.omit)])
        return [*map(self._about, places), *self._other_decisions()]

    def _about(self, place: Place) -> Recipe:
        piece = Recipe(omit=self.omit & {place})
        for name in ("extra", "sources", "constraints", "values"):
            if place in getattr(self, name):
                getattr(piece, name)[place] = getattr(self, name)[place]
        return piece

    def _other_decisions(self) -> Iterator[Recipe]:
        for prelude in self.before:
            yield Recipe(before=(prelude,))
        for kind, values in self.made_with.items():
            yield Recipe(made_with={kind: values})
        for name in _SETTINGS:
            if getattr(self, name) != getattr(_EMPTY, name):
                yield Recipe(**{name: getattr(self, name)})

    @property
    def prepares_records(self) -> bool:
        return bool(self.before or self.made_with)

    @property
    def fingerprint(self) -> str:
        return json.dumps(recipe_data(self), sort_keys=True, default=str)


Ranked = tuple[float, Recipe]  # a change to a recipe, and its cost: the lower, the likelier
_EMPTY = Recipe()
_CONTAINERS = ("extra", "omit", "amounts", "constraints", "values", "sources", "made_with")
_SETTINGS = ("form", "dates", "spread", "user", "echo", "fresh", "alone", "set_up")


def recipe_data(recipe: Recipe, documented: frozenset[Place] = frozenset()) -> RecipeData:
    """The recipe as the value of a fact. An input that is not `documented` is given with its type."""
    form = {name: value for name, value in asdict(recipe.form or Form()).items() if value}
    data = {
        "send": {spell(p): {} if p in documented else _outline(f.schema) for p, f in recipe.extra.items()},
        "omit": sorted(map(spell, recipe.omit)),
        "amounts": sorted(map(spell, recipe.amounts)),
        "constraints": _spelled(recipe.constraints),
        "values": _spelled(recipe.values),
        "sources": {spell(place): source_data(source) for place, source in recipe.sources.items()},
        "before": [_prelude_data(prelude) for prelude in recipe.before],
        "made_with": {kind: _spelled(values) for kind, values in recipe.made_with.items()},
        "form": cast(FormData, form),
        "dates": recipe.dates,
        "spread": recipe.spread,
        "user": recipe.user if recipe.user != "first" else "",
        "echo": recipe.echo,
        "fresh": recipe.fresh,
        "alone": recipe.alone,
    }
    return cast(RecipeData, {name: value for name, value in data.items() if value})


def recipe_from(data: RecipeData, inputs: Callable[[Form | None], dict[Place, Field]]) -> Recipe:
    """`inputs` gives the documented inputs of the operation, with a body of some form."""
    form = Form(**data["form"]) if "form" in data else None
    documented = inputs(form)
    sent = _placed(data.get("send", {}))
    return Recipe(
        extra={place: documented.get(place) or Field(place, Schema(node)) for place, node in sent.items()},
        omit=set(map(place_of, data.get("omit", []))),
        amounts=set(map(place_of, data.get("amounts", []))),
        constraints=_placed(data.get("constraints", {})),
        values=_placed(data.get("values", {})),
        sources={place: source_from(source) for place, source in _placed(data.get("sources", {})).items()},
        before=tuple(map(_prelude_from, data.get("before", []))),
        made_with={kind: _placed(values) for kind, values in data.get("made_with", {}).items()},
        form=form,
        dates=data.get("dates", ""),
        spread=data.get("spread", 0),
        user=data.get("user", "first"),
        echo=data.get("echo", False),
        fresh=data.get("fresh", False),
        alone=data.get("alone", False),
    )


def _outline(schema: Schema) -> dict[str, Any]:
    return {keyword: schema.flat[keyword] for keyword in ("type", "format", "enum") if keyword in schema.flat}


def _spelled(by_place: dict[Place, Any]) -> dict[str, Any]:
    return {spell(place): value for place, value in by_place.items()}


def _placed(by_name: dict[str, Any]) -> dict[Place, Any]:
    return {place_of(name): value for name, value in by_name.items()}


def _prelude_data(prelude: Prelude) -> PreludeData:
    data = PreludeData(operation=prelude.operation)
    if prelude.on:
        data["on"] = spell(prelude.on)
    if prelude.values:
        data["values"] = _spelled(dict(prelude.values))
    if prelude.send:
        data["send"] = list(map(spell, prelude.send))
    if prelude.user == "second":
        data["user"] = "second"
    return data


def _prelude_from(data: PreludeData) -> Prelude:
    on = place_of(data["on"]) if "on" in data else ()
    values = tuple(_placed(data.get("values", {})).items())
    send = tuple(map(place_of, data.get("send", [])))
    return Prelude(data["operation"], on, values, data.get("user", "first"), send)
