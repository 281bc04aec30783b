"""The file of rules that the user commits: invariants, scenarios, accepted questions and dismissed findings."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Literal

from pydantic import Field, PrivateAttr, ValidationError

from restwright.config.loading import read_toml
from restwright.config.mistakes import describe
from restwright.config.section import Section
from restwright.errors import RestwrightError
from restwright.files import read_text, write_text
from restwright.scenario.check import Check, Ground
from restwright.scenario.language import ExpressionError, expressions_in, names, substitute
from restwright.scenario.model import Scenario, Step
from restwright.scenario.report import Finding, from_json, to_json
from restwright.scenario.rule_lines import line_of
from restwright.scenario.sketch import ScenarioRule, Sketch

_FORMAT_TIP = "See docs/rules.md for the format."


class Invariant(Section):
    """Holds on every exchange of the operations that match. Expressions see `request` and `response`."""

    name: str
    operation: str
    """An operation's name; `*` stands for any text."""
    expect: str = Field(min_length=1)
    given: str = "response.ok"

    def applies_to(self, operation: str) -> bool:
        return bool(re.fullmatch(".*".join(map(re.escape, self.operation.split("*"))), operation))

    def check_names(self) -> None:
        for text in filter(None, (self.expect, self.given)):
            if unknown := names(text) - {"request", "response"}:
                raise ExpressionError(text, f"a rule sees only `request` and `response`, not `{min(unknown)}`")

    def check_for(self, step: Step, ground: Ground = "accepted") -> Check:
        meaning = {"response": step.name, "request": f"{step.name}.request"}
        expect, given = (text and substitute(text, meaning) for text in (self.expect, self.given))
        return Check("rule", expect, f"The rule “{self.name}” is broken.", ground, given, step.operation, self.name)


class Accepted(Section):
    """A question that a person confirmed. Its scenario runs in every later run."""

    id: str
    name: str
    scenario: str
    """The scenario as JSON."""

    def load(self) -> Scenario:
        try:
            return from_json(Scenario, json.loads(self.scenario), f"The scenario of rule {self.id}")
        except (ValueError, RecursionError) as error:
            raise RestwrightError(f"The scenario of rule {self.id} is not JSON: {error}.", "Accept it again.") from None


class Dismissed(Section):
    id: str
    reason: str = ""


@dataclass
class _File:
    """Where rules were read from. The same rules are equal wherever that was."""

    path: str = field(default="The rules", compare=False)
    text: str = field(default="", compare=False)

    def where(self, location: tuple[str | int, ...]) -> str:
        line = line_of(self.text, location)
        return f"{self.path}, line {line}" if line else self.path


class Rules(Section):
    format: Literal[1] = 1
    rule: list[Invariant] = Field(default_factory=list)
    scenario: list[ScenarioRule] = Field(default_factory=list)
    accepted: list[Accepted] = Field(default_factory=list)
    dismissed: list[Dismissed] = Field(default_factory=list)
    _file: _File = PrivateAttr(default_factory=_File)

    @contextmanager
    def pointing_at(self, *location: str | int) -> Iterator[None]:
        """Put the file and the line in front of an error about this part of the rules."""
        try:
            yield
        except RestwrightError as error:
            inner = error.place if isinstance(error, StepMistake) else ()
            where = self._file.where((*location, *inner))
            raise RestwrightError(f"{where}: {error.message}", error.tip) from None


class StepMistake(RestwrightError):
    """`place` is the key of the step that is wrong, such as `("body", "name")`."""

    def __init__(self, place: tuple[str, ...], message: str, tip: str = "") -> None:
        super().__init__(message, tip)
        self.place = place


def load_rules(path: str | Path) -> Rules:
    """A file that does not exist has no rules."""
    if not Path(path).is_file():
        return Rules()
    data = read_toml(Path(path), "rules file")
    file = _File(str(path), read_text(Path(path), "rules file"))
    try:
        rules = Rules.model_validate(data)
    except ValidationError as error:
        first = min(error.errors(), key=lambda mistake: mistake["type"] != "extra_forbidden")
        where = file.where(first["loc"])
        raise RestwrightError(f"Bad rules in {where}:\n{describe(error, Rules)}", _FORMAT_TIP) from None
    rules._file = file
    _check_expressions(rules)
    return rules


def _check_expressions(rules: Rules) -> None:
    """Parse every expression now, before any request is sent."""
    for index, rule in enumerate(rules.rule):
        with rules.pointing_at("rule", index):
            rule.check_names()
    for index, accepted in enumerate(rules.accepted):
        with rules.pointing_at("accepted", index):
            for step in accepted.load().steps:
                step.needs()
    for index, scenario in enumerate(rules.scenario):
        with rules.pointing_at("scenario", index):
            if any(other.name == scenario.name for other in rules.scenario[:index]):
                raise RestwrightError(f"Two scenarios are named “{scenario.name}”.", "Rename one: its id rests on it.")
        for number, sketch in enumerate(scenario.steps):
            with rules.pointing_at("scenario", index, "steps", number):
                check_references(sketch, [earlier.name for earlier in scenario.steps[:number] if earlier.name])


def check_references(sketch: Sketch, earlier: list[str]) -> None:
    """Its expressions can be read, and name only the steps before it."""
    if sketch.name in earlier:
        raise StepMistake(("name",), f"An earlier step is already named `{sketch.name}`.", "Choose another name.")
    for place, value in sketch.values().items():
        for expression in expressions_in(value):
            _check_steps_named(place, expression, earlier)
    if sketch.expect:
        _check_steps_named(("expect",), sketch.expect, ["response", "request", *earlier, sketch.name])


def _check_steps_named(place: tuple[str, ...], expression: str, visible: list[str]) -> None:
    try:
        unknown = names(expression) - set(visible)
    except ExpressionError as error:
        raise StepMistake(place, error.message, error.tip) from None
    if unknown:
        tip = nearest_tip(min(unknown), list(filter(None, visible))) or "Give an earlier step a `name`."
        raise StepMistake(place, f"No earlier step is named `{min(unknown)}`.", tip)


def nearest_tip(name: str, valid: list[str]) -> str:
    """Empty if nothing is valid."""
    return "".join(f"The nearest is `{nearest}`." for nearest in get_close_matches(name, valid, 1, 0))


def accept(path: str | Path, finding: Finding) -> bool:
    """Make a finding's check a rule. False if it already is one."""
    *set_up, last = finding.scenario.steps
    return _append_recorded(path, finding.id, replace(finding.scenario, steps=[*set_up, _approved(last)]))


def add_scenario(path: str | Path, scenario: ScenarioRule | Scenario) -> bool:
    """Append a scenario as a rule. False if the file already has it.

    A recorded scenario is kept exactly, with every check approved: as a sketch, what it leaves out would be filled in.
    """
    if isinstance(scenario, Scenario):
        approved = replace(scenario, steps=[_approved(step) for step in scenario.steps])
        id = hashlib.sha256(scenario.title.encode(errors="replace")).hexdigest()[:6]
        return _append_recorded(path, id, approved)
    if any(known.name == scenario.name for known in load_rules(path).scenario):
        return False
    _check_expressions(Rules(scenario=[scenario]))
    _append(path, as_toml(scenario))
    return True


def as_toml(scenario: ScenarioRule) -> str:
    import tomlkit  # slow to import, and a run writes no TOML

    steps = tomlkit.array().multiline(True)
    for sketch in scenario.steps:
        written = Sketch.of(sketch.operation, sketch.values(), sketch.name, sketch.user)  # TOML has no null
        written.expect = sketch.expect
        steps.append(written.model_dump(exclude_defaults=True))
    return f"[[scenario]]\nname = {_quoted(scenario.name)}\nsteps = {steps.as_string()}"


def dismiss(path: str | Path, finding: Finding, reason: str = "") -> bool:
    """Silence a finding for good, with those that were merged into it. False if it already is."""
    dismissed = {entry.id for entry in load_rules(path).dismissed}
    ids = [id for id in (finding.id, *finding.aliases) if id not in dismissed]
    reason = reason or f"{finding.check} at {finding.operation}: {finding.summary}"
    for id in ids:
        _append(path, f"[[dismissed]]\nid = {_quoted(id)}\nreason = {_quoted(reason)}")
    return bool(ids)


def _approved(step: Step) -> Step:
    return replace(step, checks=[replace(check, ground="accepted") for check in step.checks])


def _append_recorded(path: str | Path, id: str, scenario: Scenario) -> bool:
    if any(rule.id == id for rule in load_rules(path).accepted):
        return False
    text = json.dumps(to_json(scenario), indent=1).replace("'''", "'\\u0027'")
    heading = f"[[accepted]]\nid = {_quoted(id)}\nname = {_quoted(scenario.title)}"
    _append(path, f"{heading}\nscenario = '''\n{text}\n'''")
    return True


def _quoted(text: str) -> str:
    return json.dumps("".join(c if c.isprintable() else " " for c in text), ensure_ascii=False)


def _append(path: str | Path, table: str) -> None:
    """Appending keeps the user's comments and layout."""
    file = Path(path)
    before = read_text(file, "rules file") if file.exists() else "format = 1\n"
    write_text(file, f"{before.rstrip()}\n\n{table}\n")
