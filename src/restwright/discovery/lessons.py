"""What worked for an input of one operation, kept for inputs of the same name or format elsewhere."""

from typing import Any

from restwright.discovery.fields import Field
from restwright.discovery.places import Place
from restwright.discovery.recipes import Recipe
from restwright.discovery.sources import Listed, MadeUp, Source
from restwright.readers.names import KEY_WORDS
from restwright.words import snake


class Lessons:
    def __init__(self) -> None:
        self._forms: dict[tuple[str, str], dict[str, Any]] = {}
        self._sources: dict[str, list[Source]] = {}

    def learn(self, inputs: dict[Place, Field], recipe: Recipe) -> None:
        for place, form in recipe.constraints.items():
            if place in inputs and inputs[place].one.type == "string" and not inputs[place].one.enum:
                self._forms.update(dict.fromkeys(_marks(inputs[place]), form))
        for place, source in recipe.sources.items():
            if not isinstance(source, MadeUp | Listed) and snake(place[-1]) not in KEY_WORDS:
                known = self._sources.setdefault(snake(place[-1]), [])
                known += [] if source in known else [source]

    def form(self, field: Field) -> dict[str, Any] | None:
        is_text = field.one.type == "string" and not field.one.enum
        return next((self._forms[mark] for mark in _marks(field) if mark in self._forms), None) if is_text else None

    def sources(self, field: Field) -> list[Source]:
        return self._sources.get(snake(field.name), [])


def _marks(field: Field) -> list[tuple[str, str]]:
    marks = [("format", field.one.get("format")), (field.place[0], snake(field.name))]
    return [(kind, mark) for kind, mark in marks if mark and mark not in KEY_WORDS]
