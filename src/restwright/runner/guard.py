"""The write guard: whether a request may be sent, whoever proposed it."""

import ast
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from restwright.config import WriteMode
from restwright.readers import dangers
from restwright.runner.content import leaves, route_of, small_number
from restwright.runner.encoding import fill_path
from restwright.runner.existing import Existing
from restwright.runner.outcome import Tape
from restwright.runner.ownership import Ownership, Record
from restwright.runner.selection import Place, Selection, inputs_of
from restwright.scenario import Step
from restwright.scenario.language import expressions_in, names, parse
from restwright.spec.model import SAFE_METHODS, VARIABLE

_BESIDE_THE_PATH = ("query", "headers", "cookies", "body")


@dataclass(frozen=True)
class Veto:
    reason: str
    place: Place = ()  # the input whose value is the cause, if another value may pass


def needs_any(reason: str, place: Place = ()) -> Veto:
    return Veto(f"{reason}; that needs --writes any", place)


class Guard:
    def __init__(self, mode: WriteMode, logins: set[str], reads: list[str]) -> None:
        self.mode = mode
        self.logins = logins
        self.own = Ownership()
        self.made = self.own.made
        self.selection = Selection(self.own, Existing(), logins, None)
        self.spared: set[str] = set()  # keys that the config gives, in a login's address or as a value
        self._reads = reads

    @property
    def existing(self) -> Existing:
        return self.selection.existing

    @property
    def least_free_number(self) -> int:
        """From here on, no whole number is the key of an existing record."""
        return self.selection.least_free_number if self.mode == "own" else 1

    def admits(self, step: Step, place: Place, value: Any) -> bool:
        """Whether a value may go into a request like this one, at a place outside its path."""
        if self.mode != "own" or not self.is_write(step):
            return True
        inputs = inputs_of(None, value, tuple(key for key in place if key != "*"), "value")
        return not any(self.selection.objection(step, where, leaf, bool(step.path)) for where, leaf, _ in inputs)

    def is_write(self, step: Step) -> bool:
        if step.operation in self._reads:
            return False
        if step.method in SAFE_METHODS:
            return dangers.get_destroys(step.template)
        return self.mode == "none" or step.method != "POST" or step.effect.kind != "read" or self._wipes(step)

    def _wipes(self, step: Step) -> bool:
        document = self.selection.document
        return dangers.path_wipes(step.template) or bool(document and document.wipes(step.operation))

    def owns(self, step: Step, values: dict[str, Any], tape: Tape) -> bool:
        """Whether the step's path lies within records of this run."""
        inside = False
        for name, prefix, is_part_of_key in _variables(step.template):
            value = values["path"].get(name)
            path = fill_path(prefix, values["path"], step.styles)
            if self.own.at(path) or self.own.is_unique(value) or self._is_vacant(step, path, value):
                inside = True
            elif inside:
                if not self._stays_inside(step, name, path, value, tape):
                    return False
            elif not (is_part_of_key or name in step.effect.borrowed or self._is_choice(step, name, value)):
                return False
        return inside

    def _is_vacant(self, step: Step, path: str, value: Any) -> bool:
        """A small number that reads as absent may be a hidden record's, or the next that a counter gives."""
        return path in self.own.absent and (step.effect.kind == "create" or not small_number(value))

    def _is_choice(self, step: Step, name: str, value: Any) -> bool:
        """Whether the variable selects a route, and no record."""
        document = self.selection.document
        if document is None:
            return False
        return str(value) in document.input(step.operation, ("path", name)).choices

    def _is_tester(self, step: Step, name: str, text: str) -> bool:
        """The tester may be user 1, but note 1 is not the tester."""
        return text in self.logins and (not small_number(text) or dangers.names_a_person(step.template, name))

    def _stays_inside(self, step: Step, name: str, path: str, value: Any, tape: Tape) -> bool:
        """A faulty service ignores the parent, so under an own record too a key must not be that of another's."""
        text = str(value)
        if path in self.own.linked or self._is_tester(step, name, text) or self._is_choice(step, name, value):
            return True
        is_borrowed = name in step.effect.borrowed
        if _comes_from_own(step.path[name], tape):
            return is_borrowed or not self.existing.is_known_key(text) or self._names_own(step.path[name], tape)
        document = self.selection.document
        if is_borrowed and step.method in (*SAFE_METHODS, "POST", "PUT"):
            return not (document and self.is_write(step) and document.captures(step.operation, ("path", name)))
        could_be_a_key = text[:1].isdecimal() or ".." in text or self.existing.is_name(text)
        return not could_be_a_key and (is_borrowed or document is not None)

    def _names_own(self, written: Any, tape: Tape) -> bool:
        """Whether a value is from the answer to a write. A list under an own record may show others' records."""
        sources = [name for expression in expressions_in(written) for name in names(expression)]
        return all(tape.outcomes[name].step.method not in SAFE_METHODS for name in sources)

    def veto(self, step: Step, values: dict[str, Any], own: bool, tape: Tape) -> Veto | None:
        """Why the step may not be sent, if it may not."""
        if dangers.logs_out(step.template):
            return Veto("it would end the tester's own login")
        if not self.is_write(step):
            return None
        if self.mode == "none":
            return Veto("it may write, and --writes is none")
        if not own and (veto := self._harm_to_the_run(step, values)):
            return veto
        if self.mode == "any":
            return None
        if not own and (veto := self._outside_own_records(step, values)):
            return veto
        for location in _BESIDE_THE_PATH:
            for place, value, source in inputs_of(getattr(step, location), values[location], (location,)):
                objection = self.selection.objection(step, place, value, own)
                if objection and not (own and _is_written_back(step, place, source, tape)):
                    return needs_any(f"{'.'.join(place)} {objection}", place)
        return None

    def _outside_own_records(self, step: Step, values: dict[str, Any]) -> Veto | None:
        """There a write may only add a record, or act on an own one that its inputs name."""
        outside = needs_any("it changes what this run did not create")
        keys = [name for name, value in values["path"].items() if not self._is_choice(step, name, value)]
        if step.effect.kind != "create":
            return None if not keys and self._acts_on_own(step, values) else outside
        if step.method != "POST" or self._wipes(step) or not set(keys) <= set(step.effect.borrowed):
            return outside
        if fill_path(step.template, values["path"], step.styles).rstrip("/") in self.existing.singles:
            return outside
        document = self.selection.document
        if keys and document and not document.can_undo(step.operation):
            return needs_any("it adds to an existing record what cannot be deleted again")
        return None

    def _acts_on_own(self, step: Step, values: dict[str, Any]) -> bool:
        """As `PUT /pets` does with an `id` in its body, or `POST /orders/cancel` with an `order_id`."""
        for source, kind in step.effect.refers.items():
            place = source.split(".")
            is_action = step.method == "POST" and step.template.startswith(kind.removesuffix("{}"))
            is_subject = place[1:] == ["id"] or (is_action and len(place) == 2 and not self._wipes(step))
            if is_subject and any(leaves(values, place)):
                return True
        return False

    def _harm_to_the_run(self, step: Step, values: dict[str, Any]) -> Veto | None:
        if step.effect.kind == "create" and step.method == "POST":
            return None
        testers, containers = set(), set()
        for name, prefix, _ in _variables(step.template):
            text, path = str(values["path"].get(name)), fill_path(prefix, values["path"], step.styles)
            if self._is_tester(step, name, text) or path in self.existing.testers:
                testers.add(name)
            if text in self.spared or path in self.own.containers:
                containers.add(name)
        last = VARIABLE.findall(step.template.rstrip("/").rpartition("/")[2])
        if not containers.isdisjoint(last):
            if step.method == "DELETE":
                return Veto("it would delete what the run's own records or its login live in")
            testers |= containers
        names_tester = any(isinstance(leaf, str) and leaf in self.logins for leaf in leaves(values["body"]))
        if self.logins and dangers.harms_login(step.method, step.template, values["body"], testers, names_tester):
            return Veto("it could harm the tester's own login")
        return None

    def deleted_in(self, step: Step, values: dict[str, Any]) -> list[Record]:
        """The records that a write names although the run has deleted them."""
        paths = (fill_path(prefix, values["path"], step.styles) for _, prefix, _ in _variables(step.template))
        named = [self.own.at(path) for path in paths]
        for source, kind in step.effect.refers.items():
            named += [self.own.keyed(kind, key) for key in leaves(values, source.split("."))]
        return [record for record in named if record and record.is_deleted]

    def note_success(self, step: Step, values: dict[str, Any]) -> None:
        """Learn from a write that the service has accepted."""
        if self.mode == "own":
            for location in ("query", "body"):
                for place, value, _ in inputs_of(None, values[location], (location,), "value"):
                    self.selection.note_accepted(step, place, value)


@lru_cache(maxsize=4096)
def _variables(template: str) -> list[tuple[str, str, bool]]:
    """Each variable, the template up to it, and whether the next belongs to the same key, as in /{owner}/{repo}."""
    return [
        (match[1], template[: match.end()], template[match.end() :].startswith("/{"))
        for match in VARIABLE.finditer(template)
    ]


def _comes_from_own(written: Any, tape: Tape) -> bool:
    """Whether an answer about the run's own records gave this very value. One next to it may be anyone's."""
    expressions = list(expressions_in(written))
    if any(isinstance(node, ast.BinOp) for text in expressions if not route_of(text) for node in ast.walk(parse(text))):
        return False
    sources = [name for expression in expressions for name in names(expression)]
    return bool(sources) and all(name in tape.outcomes and tape.outcomes[name].own for name in sources)


def _is_written_back(step: Step, place: Place, source: str, tape: Tape) -> bool:
    """Whether an update sends a field of an own record as it was read. Our pet's `id` is no `id` of anything else."""
    parts = route_of(source)
    if step.method not in ("PUT", "PATCH") or not parts or parts[-1] != place[-1] or parts[0] not in tape.outcomes:
        return False
    earlier = tape.outcomes[parts[0]]
    return earlier.own and not earlier.step.pages and step.template.startswith(earlier.step.template.rstrip("/"))
