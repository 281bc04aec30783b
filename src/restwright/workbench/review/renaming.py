"""Carrying review work over to operations whose path variables have new names."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from sqlalchemy import select, update
from sqlalchemy.orm import Session, undefer

from restwright.scenario import Finding, Scenario, at
from restwright.scenario.report import from_json, to_json
from restwright.spec.model import VARIABLE
from restwright.workbench.review import findings, history
from restwright.workbench.review.changes import Change
from restwright.workbench.store import Call, Endpoint, Mention, Project, Proposal, Script, Sighting, Triage


class Renaming:
    def __init__(self, changes: list[Change]) -> None:
        self.names = {change.former: change.operation for change in changes if change.former}
        self._paths = {old.partition(" ")[2]: new.partition(" ")[2] for old, new in self.names.items()}
        self._any_name = re.compile(rf"({'|'.join(map(re.escape, self.names))})(?![\w/{{])")

    def text(self, text: str) -> str:
        return self._any_name.sub(lambda found: self.names[found[0]], text) if self.names else text

    def scenario(self, scenario: Scenario) -> Scenario:
        return from_json(Scenario, self._recording(to_json(scenario)), scenario.title) if self.names else scenario

    def finding(self, finding: Finding) -> Finding:
        """With the id that a run will now give it."""
        if not self.names:
            return finding
        return replace(
            finding,
            id=self.finding_id(finding.id, finding.scenario),
            operation=self.text(finding.operation),
            related_operations=list(map(self.text, finding.related_operations)),
            summary=self.text(finding.summary),
            scenario=self.scenario(finding.scenario),
        )

    def finding_id(self, id: str, scenario: Scenario) -> str:
        before, after = (
            [check.id for step in one.steps for check in step.checks] for one in (scenario, self.scenario(scenario))
        )
        return dict(zip(before, after, strict=True)).get(id, id)

    def apply(self, db: Session, project: Project) -> None:
        if self.names:
            self._rename_scenarios(db, project)
            self._rename_scripts(db, project)
            self._rename_findings(db, project)
            self._rename_operations(db, project)
            project.corrections = _on_texts(project.corrections, self.text)

    def _recording(self, recorded: dict[str, Any]) -> dict[str, Any]:
        data: dict[str, Any] = _on_texts(recorded, str)  # a copy
        for step in data["steps"]:
            self._rename_keys(step)
        for step in recorded["steps"]:
            if variables := self._variables(step["operation"].partition(" ")[2]):
                data = _on_texts(data, _path_value_renamer(step["name"], variables))
        return dict(_on_texts(data, self.text))

    def _variables(self, path: str) -> dict[str, str]:
        pairs = zip(VARIABLE.findall(path), VARIABLE.findall(self._paths.get(path, path)), strict=True)
        return {old: new for old, new in pairs if old != new}

    def _rename_keys(self, step: dict[str, Any]) -> None:
        variables = self._variables(step["operation"].partition(" ")[2])
        step["path"] = {variables.get(name, name): value for name, value in step.get("path", {}).items()}
        effect = step.get("effect", {})
        effect["borrowed"] = [variables.get(name, name) for name in effect.get("borrowed", ())]
        for check in step.get("checks", ()):
            if check.get("field") in variables and check["field"] not in (step.get("body") or ()):
                check["field"] = variables[check["field"]]
        creation = step.get("creates") or {}
        if location := creation.get("location"):
            variables = self._variables(location)
            creation["location"] = self._paths.get(location, location)
            creation["path"] = {variables.get(name, name): value for name, value in creation.get("path", {}).items()}
        if creation.get("undo"):
            self._rename_keys(creation["undo"])

    def _rename_scenarios(self, db: Session, project: Project) -> None:
        """All of them: a recorded creation also holds its removal, which the scenario does not mention."""
        query = select(Proposal).filter_by(project_id=project.id)
        for row in db.scalars(query.options(undefer(Proposal.recorded))):
            for column in ("title", "original_title", "text", "original_text", "original_scope"):
                setattr(row, column, _on_texts(getattr(row, column), self.text))
            if row.recorded:
                row.recorded = self._recording(row.recorded)

    def _rename_scripts(self, db: Session, project: Project) -> None:
        calling = select(Call.script_id).where(Call.operation.in_(self.names))
        query = select(Script).where(Script.project_id == project.id, Script.id.in_(calling))
        for script in db.scalars(query.options(undefer(Script.traffic))).all():
            script.traffic = _on_texts(script.traffic, self.text)
            script.checks = _on_texts(script.checks, self.text)
        own = Call.script_id.in_(select(Script.id).filter_by(project_id=project.id))
        for old, new in self.names.items():
            db.execute(update(Call).where(own, Call.operation == old).values(operation=new))

    def _rename_findings(self, db: Session, project: Project) -> None:
        for row in db.scalars(select(Triage).filter_by(project_id=project.id)).all():
            finding = self.finding(findings.finding_of(row))
            if finding.id != row.key:
                showing = update(Proposal).filter_by(project_id=project.id, finding=row.key)
                db.execute(showing.values(finding=finding.id))
                if twin := findings.by_key(db, project, finding.id):
                    _absorb(db, row, twin)
            row.key = finding.id
            row.operation = finding.operation
            row.summary = finding.summary
            row.finding = to_json(finding)

    def _rename_operations(self, db: Session, project: Project) -> None:
        known = {row.name: row for row in db.scalars(select(Endpoint).filter_by(project_id=project.id))}
        for old, new in self.names.items():
            if new in known:  # an earlier version had this name, and its review work was kept under it
                for column in (Mention.operation_id, Proposal.operation_id):
                    db.execute(update(column.class_).where(column == known[new].id).values({column: known[old].id}))
                db.delete(known[new])
                db.flush()
            known[old].name = new
        db.flush()


def _absorb(db: Session, row: Triage, twin: Triage) -> None:
    """The same finding is already there under its new id, from a report of the new version."""
    row.sightings += [Sighting(job_id=s.job_id, at=s.at, status=s.status, detail=s.detail) for s in twin.sightings]
    if row.verdict == "open":
        row.verdict, row.reason = twin.verdict, twin.reason
    history.restate(row)
    db.delete(twin)
    db.flush()


def _path_value_renamer(step: str, variables: dict[str, str]) -> Callable[[str], str]:
    """For expressions that take a value from the path of that step."""
    pattern = re.compile(rf"\b{step}\.request\.path(?:\.(\w+)|\[['\"]([^'\"]+)['\"]\])")

    def renamed(found: re.Match[str]) -> str:
        name = found[1] or found[2]
        return at(f"{step}.request.path", [variables.get(name, name)])

    return lambda text: pattern.sub(renamed, text)


def _on_texts(node: Any, change: Callable[[str], str]) -> Any:
    if isinstance(node, dict):
        return {key: _on_texts(child, change) for key, child in node.items()}
    if isinstance(node, list | tuple):
        return [_on_texts(child, change) for child in node]
    return change(node) if isinstance(node, str) else node
