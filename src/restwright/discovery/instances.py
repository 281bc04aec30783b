"""Records that the run created."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from restwright.discovery.keys import key_options, value_expression
from restwright.discovery.places import Place
from restwright.discovery.recipes import Prelude
from restwright.discovery.resources import Resource
from restwright.readers.keys import fits, is_path_of, kinds_in_path, record_place
from restwright.runner import Outcome
from restwright.runner.pages import dig
from restwright.scenario import Creation, at, is_ref, ref
from restwright.spec import Schema
from restwright.words import noun, words


@dataclass(eq=False)
class Instance:
    resource: Resource
    outcome: Outcome  # of its creation
    context: dict[Resource, Instance]  # its parents and what it refers to
    record: str = ""  # the expression for the record as it was first shown
    located: Outcome | None = None  # the read that gave its address, if the creation's answer did not
    after: list[str] = field(default_factory=list)  # the steps that brought it into its present state
    prepared: list[object] = field(default_factory=list)  # preludes that it has been through

    def __post_init__(self) -> None:
        self.record = self.record or at(f"{self.name}.body", record_place(self.outcome.body, self.resource.name))

    @property
    def name(self) -> str:
        return self.outcome.name

    @property
    def family(self) -> Context:
        return self.context | {self.resource: self}

    @property
    def creation(self) -> Creation | None:
        return (self.located or self.outcome).step.creates

    @cached_property
    def data(self) -> dict[str, Any]:
        record = self.outcome.value(self.record)
        return record if isinstance(record, dict) else {}

    @property
    def keys(self) -> list[Any]:
        """The values of its own path variables."""
        creation = self.creation
        if creation is None or not creation.location:
            return []
        return [creation.path[name] for name in self.resource.variables]

    def keep(self) -> None:
        """Let it outlive its episode."""
        self.outcome.kept = True
        if self.located:
            self.located.kept = True

    def sent(self, place: Place) -> Any:
        return dig(self.outcome.view["request"], place)

    def source(self, wanted: str, schema: Schema) -> str | None:
        """The expression for the value that names it in an input: one that is named so, or else its key."""
        keys = [key["$"] for key in self.keys[-1:] if fits(self.outcome.value(key["$"]), schema)]
        if keys and (path := self._path_for(schema)):
            return path
        if keys and (self.located or wanted in self.resource.variables):
            return str(keys[0])
        is_namesake = f"_{noun(wanted)}".endswith(f"_{self.resource.name}") and wanted not in self.data
        if keys and is_namesake and not schema.get("format") and isinstance(self.outcome.value(keys[0]), str):
            return str(keys[0])
        named = key_options(self.outcome, self.resource, self._own_name_for(wanted), schema)
        if named:
            return value_expression(self.name, named[0], schema)
        if self.creation and not keys and schema.get("format") != "uri":
            keys = [key["$"] for key in self.creation.keys if fits(self.outcome.value(key["$"]), schema)]
        return next(iter(keys), None)

    def _path_for(self, schema: Schema) -> str | None:
        """Where the key is the end of a path such as `shelves/7`, an input may want all of that."""
        for name, value in self.data.items():
            path = at(self.record, [name])
            if is_path_of(value, self.resource.name) and self.keys[-1] == ref(f"last_segment({path})"):
                return path if self.resource.name in kinds_in_path(schema) else None
        return None

    def _own_name_for(self, wanted: str) -> str:
        """Its field `parent_id` names another record, although an input of that name is to name this one."""
        written = self.outcome.step.body.get(wanted) if isinstance(self.outcome.step.body, dict) else None
        names_another = is_ref(written) and "unique(" not in str(written)
        is_role = words(wanted)[-1:] == ("id",) and wanted in self.data and self.resource.name not in noun(wanted)
        return "id" if names_another or (is_role and len(words(wanted)) > 1) else wanted


Context = dict[Resource, Instance]
Done = list[tuple[Prelude, Instance | None]]  # preludes that have been played, each with the record that it was about
