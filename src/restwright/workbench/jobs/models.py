"""What jobs ask of a model. The agents are imported here, and only when a project names one."""

from __future__ import annotations

import asyncio
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel
from sqlalchemy import select

from restwright.config import Config
from restwright.discovery import Graph
from restwright.runner import selected
from restwright.runner.users import Users
from restwright.scenario import Scenario
from restwright.workbench.jobs.runs import account_for_model, drive
from restwright.workbench.jobs.scope import narrowed, testable
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import findings
from restwright.workbench.review.scenarios import Draft
from restwright.workbench.review.settings import public_config
from restwright.workbench.store import Project, Proposal, Script

if TYPE_CHECKING:
    from restwright.agents.gateway import Gateway
    from restwright.agents.plans import Plan

_UNIT = {"valid": "positive", "misuse": "negative", "edge": "edge"}
_WALKS = 10  # system scenarios, unless the settings give a number


class Intent(BaseModel):
    reason: str
    intended: bool


def check_provider(project: Project) -> None:
    """Raises what a job would: an unknown provider, a missing key or a missing folder of prompts. Nothing is sent."""
    settings = public_config(project).model
    if settings.name:
        from restwright.agents.gateway import Gateway

        Gateway(settings)


@contextmanager
def _gateway(work: Work, config: Config) -> Iterator[Gateway]:
    from restwright.agents.gateway import Gateway

    redact = Users(config).secrets.redact
    gateway = Gateway(config.model, redact=redact, notify=work.say, halt=lambda: work.stopped or None)
    yield gateway
    usage = gateway.report()
    for line in usage["summary"]:
        work.say(line)
    account_for_model(work, usage)


def plans(work: Work, config: Config, operations: list[str], again: list[Proposal]) -> list[Draft]:
    """Prose from the document alone: nothing is sent to the service."""
    from restwright.agents.generator import Generator

    asked, graph = work.job.arguments, Graph(selected(work.api, config), config.hints)
    with work.begin() as db:
        notes = findings.reviewer_notes(db, work.project)
        earlier = list(db.scalars(select(Proposal.title).filter_by(project_id=work.project.id).order_by(Proposal.id)))
    notes[:0] = [f"Write another in place of this scenario: {row.title}\n{row.text}" for row in again]
    notes[:0] = [f"The reviewer says: {asked['comment']}"] * bool(asked["comment"])
    operations = testable(graph, operations)
    subjects = operations or list(graph.operations)
    walks = [[name] for name in operations] or [[]] * (
        _WALKS if config.model.scenarios is None else config.model.scenarios
    )
    if again:
        subjects = [name for name in operations if any(row.endpoint and row.endpoint.name == name for row in again)]
        walks = [[name for name in row.operations if name in operations] for row in again if not row.endpoint]
    elif asked["level"] != "all":
        subjects, walks = (subjects, []) if asked["level"] == "unit" else ([], walks)

    async def ask(generator: Generator) -> list[Draft]:
        async def unit(name: str) -> list[Draft]:
            found = await generator.unit_plans(name, earlier=earlier, notes=notes)
            work.done += 1
            return [_draft(plan, name) for plan in found]

        async def system(names: list[str]) -> list[Draft]:
            chosen = names if again else []
            plan = await generator.system_plan(chosen, uncovered=names, earlier=earlier, notes=notes)
            work.done += 1
            return [_draft(plan, None)] if plan else []

        # System plans go first, so that a large API's unit plans do not use up every call.
        return [draft for found in await asyncio.gather(*map(system, walks), *map(unit, subjects)) for draft in found]

    work.phase, work.done, work.total = "asking the model", 0, len(subjects) + len(walks)
    with _gateway(work, config) as gateway:
        return asyncio.run(ask(Generator.of(gateway, work.api, graph, config.seed + work.job.id)))


def _draft(plan: Plan, subject: str | None) -> Draft:
    lines = []
    for number, step in enumerate(plan.steps, 1):
        expected = "It is refused. " * bool(step.refused) + step.expected
        sentence = f"{(step.description or step.title).rstrip('.')} ({step.operation}). {expected}"
        lines.append(f"{number}. {' '.join(sentence.split())}")
    category = _UNIT[plan.category] if subject else "misordered" if plan.category == "misuse" else "valid"
    return Draft(plan.title, "\n".join(lines), category, plan.operations, subject, "model")


def _plan(row: Proposal) -> Plan:
    """A step for each line that names an operation. If none does, the scenario's operations share its text."""
    from restwright.agents.plans import Plan, PlanStep

    names = "|".join(map(re.escape, sorted(row.operations, key=len, reverse=True)))
    steps: list[PlanStep] = []
    for line in filter(str.strip, row.text.splitlines()):
        if named := re.search(rf"({names})(?![\w/{{])", line):
            expected = line[named.end() :].lstrip(").:, ")
            refused = True if "It is refused" in expected else None
            steps.append(PlanStep(operation=named[1], description=line, expected=expected, refused=refused))
        elif steps:
            steps[-1].expected += f" {line}"
    if not steps:
        steps = [
            PlanStep(operation=name, description=row.text, expected="As the text says.") for name in row.operations
        ]
    return Plan(title=row.title, steps=steps)


def play(work: Work, config: Config, rows: list[Proposal]) -> dict[int, Scenario]:
    """Have the executor agent carry out prose. What it sent comes back as recorded scenarios, by the rows' ids."""
    from restwright.agents.source import ModelSource

    written = [(row, _plan(row)) for row in rows]
    source = ModelSource(config, [plan for _, plan in written])
    scope = narrowed(work.api, config, [name for row in rows for name in row.operations])
    drive(work, scope.model_copy(update={"explore": False}), [source])
    recorded = {}
    for row, plan in written:
        played = next((played for played in source.played if played.plan is plan), None)
        if played and played.scenario:
            recorded[row.id] = played.scenario
        else:
            work.warn(f"The model could not carry out “{row.title}”: {played.problem if played else 'the run ended'}.")
    return recorded


def intended(work: Work, config: Config, scripts: list[Script]) -> list[Intent | None]:
    """For each script, whether its scenario means the wrong types that it sends."""

    async def ask(gateway: Gateway, script: Script) -> Intent | None:
        inputs = {
            "scenario": f"{script.scenario.title}\n{script.scenario.text}",
            "mismatches": script.checks["types"]["notes"][:-1],
            "script": script.code,
        }
        return await gateway.ask("type_checker", Intent, inputs, folder=Path(__file__).with_name("prompts"))

    async def ask_all(gateway: Gateway) -> list[Intent | None]:
        return await asyncio.gather(*(ask(gateway, script) for script in scripts))

    with _gateway(work, config) as gateway:
        return asyncio.run(ask_all(gateway))
