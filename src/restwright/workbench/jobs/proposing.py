"""The job that proposes scenarios: for the whole API or chosen operations, or again in place of earlier ones."""

from dataclasses import dataclass, field, replace
from itertools import zip_longest

from sqlalchemy import select, update
from sqlalchemy.orm import joinedload, selectinload

from restwright.config import Config
from restwright.engine import Session
from restwright.probes import all_cases
from restwright.reports.text import count
from restwright.runner import Episode
from restwright.workbench.jobs import models
from restwright.workbench.jobs.runs import drive
from restwright.workbench.jobs.scope import concerned, narrowed
from restwright.workbench.jobs.sequences import Sequence, sequences
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import scenarios
from restwright.workbench.review.scenarios import Draft
from restwright.workbench.review.settings import config_of
from restwright.workbench.store import Proposal


@dataclass
class BuiltIn:
    """A source that plays the graph's sequences, and then the probes that concern the chosen operations."""

    operations: list[str]
    name: str = "proposing"
    drafts: list[Draft] = field(default_factory=list)

    async def explore(self, session: Session) -> None:
        graph = session.graph
        resources = concerned(graph, self.operations) if self.operations else graph.resources
        for turn in zip_longest(*(sequences(session.client, resource) for resource in resources)):
            for sequence in filter(None, turn):
                await session.play(sequence.title, self._recording(session, sequence))
        for case in sorted(all_cases(session.client), key=lambda case: case.depth):
            if not self.operations or case.resource in resources or any(n in case.title for n in self.operations):
                await session.play(case.title, case.episode)

    def _recording(self, session: Session, sequence: Sequence) -> Episode[None]:
        if steps := (yield from sequence.episode):
            draft = Draft.of(session.tape.scenario(sequence.title, steps).tidied(), session.api)
            self.drafts.append(replace(draft, category=sequence.category, subject=sequence.subject))


def propose(work: Work) -> str:
    asked, config = work.job.arguments, config_of(work.project)
    with work.store.begin() as db:
        query = select(Proposal).where(Proposal.project_id == work.project.id, Proposal.id.in_(asked["scenarios"]))
        again = list(db.scalars(query.options(joinedload(Proposal.endpoint), selectinload(Proposal.mentions))))
        mentioned = [name for row in again for name in ([row.endpoint.name] if row.endpoint else row.operations)]
    operations = list(dict.fromkeys([*asked["operations"], *mentioned]))
    drafts = models.plans(work, config, operations, again) if config.model.name else []
    titles = {row.original_title for row in again if row.origin == "built-in"}
    if not again or (titles and not drafts):
        played = _built_in(
            work, config.model_copy(update={"seed": config.seed + work.job.id * bool(again)}), operations
        )
        drafts += [d for d in played if (d.title in titles if again else _wanted(d, operations, asked["level"]))]
    if asked["comment"] and not config.model.name:
        work.say("The comment is kept with the old scenario. Only a model can act on it, and none is configured.")
    with work.store.begin() as db:
        added = scenarios.propose(db, work.project, drafts, [row.id for row in again])
        successors = {row.title for row in added}
        by_model = any(row.origin == "model" for row in added)
        replaced = [row.id for row in again if by_model or row.original_title in successors]
        values = {
            "state": "rejected",
            "comment": asked["comment"] or "Proposed again.",
            "version": Proposal.version + 1,
        }
        db.execute(update(Proposal).where(Proposal.id.in_(replaced)).values(values))
    if kept := len(again) - len(replaced):
        work.say(f"Nothing was proposed in place of {count(kept, 'scenario')}, so nothing changed there.")
    return f"{count(len(added), 'new scenario')}."


def _built_in(work: Work, config: Config, operations: list[str]) -> list[Draft]:
    source = BuiltIn(operations)
    report = drive(work, narrowed(work.api, config, operations) if operations else config, [source])
    titles = {draft.title for draft in source.drafts}
    report.passed = [scenario for scenario in report.passed if scenario.title not in titles]
    return sorted([*scenarios.drafts_in(report, work.api), *source.drafts], key=_reading_order)


def _reading_order(draft: Draft) -> int:
    return ["positive", "valid", "negative", "misordered", "edge"].index(draft.category)


def _wanted(draft: Draft, operations: list[str], level: str) -> bool:
    if level not in ("all", "unit" if draft.subject else "system"):
        return False
    return not operations or any(
        name in operations for name in ([draft.subject] if draft.subject else draft.operations)
    )
