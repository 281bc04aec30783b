"""The file of rules that the user commits: invariants, accepted scenarios and dismissed findings."""

import json
import re
from dataclasses import replace
from pathlib import Path
from typing import Literal

from pydantic import Field, ValidationError

from restwright.config.loading import read_toml
from restwright.config.mistakes import describe
from restwright.config.section import Section
from restwright.errors import RestwrightError
from restwright.files import read_text, write_text
from restwright.scenario.check import Check, Ground
from restwright.scenario.language import ExpressionError, names, substitute
from restwright.scenario.model import Scenario, Step
from restwright.scenario.report import Finding, from_json, to_json


class Invariant(Section):
    """Holds on every exchange of the operations that match. Expressions see `request` and `response`."""

    name: str
    operation: str
    """An operation's name; `*` stands for any text."""
    expect: str = Field(min_length=1)
    given: str = "response.ok"

    def applies_to(self, operation: str) -> bool:
        return bool(re.fullmatch(".*".join(map(re.escape, self.operation.split("*"))), operation))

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


class Rules(Section):
    format: Literal[1] = 1
    rule: list[Invariant] = Field(default_factory=list)
    accepted: list[Accepted] = Field(default_factory=list)
    dismissed: list[Dismissed] = Field(default_factory=list)


def load_rules(path: str | Path) -> Rules:
    """A file that does not exist has no rules."""
    try:
        rules = Rules.model_validate(read_toml(Path(path), "rules file") if Path(path).is_file() else {})
    except ValidationError as error:
        raise RestwrightError(
            f"Bad rules in {path}:\n{describe(error, Rules)}", "See docs/rules.md for the format."
        ) from None
    for rule in rules.rule:
        for text in filter(None, (rule.expect, rule.given)):
            if unknown := names(text) - {"request", "response"}:
                raise ExpressionError(text, f"a rule sees only `request` and `response`, not `{min(unknown)}`")
    for accepted in rules.accepted:
        for step in accepted.load().steps:
            step.needs()  # parses every expression now, before any request is sent
    return rules


def accept(path: str | Path, finding: Finding) -> bool:
    """Make a finding's check a rule. False if it already is one."""
    if any(rule.id == finding.id for rule in load_rules(path).accepted):
        return False
    *setup, last = finding.scenario.steps
    last = replace(last, checks=[replace(check, ground="accepted") for check in last.checks])
    text = json.dumps(to_json(replace(finding.scenario, steps=[*setup, last])), indent=1)
    scenario = text.replace("'''", "'\\u0027'")
    heading = f"[[accepted]]\nid = {_quoted(finding.id)}\nname = {_quoted(finding.scenario.title)}"
    _append(path, f"{heading}\nscenario = '''\n{scenario}\n'''")
    return True


def dismiss(path: str | Path, finding: Finding, reason: str = "") -> bool:
    """Silence a finding for good. False if it already is."""
    if any(entry.id == finding.id for entry in load_rules(path).dismissed):
        return False
    reason = reason or f"{finding.check} at {finding.operation}"
    _append(path, f"[[dismissed]]\nid = {_quoted(finding.id)}\nreason = {_quoted(reason)}")
    return True


def _quoted(text: str) -> str:
    return json.dumps("".join(c if c.isprintable() else " " for c in text), ensure_ascii=False)


def _append(path: str | Path, table: str) -> None:
    """Appending keeps the user's comments and layout."""
    file = Path(path)
    before = read_text(file, "rules file") if file.exists() else "format = 1\n"
    write_text(file, f"{before.rstrip()}\n\n{table}\n")
