"""Size, progress and quality: Table II and formulas 1 to 8 of the MASTEST paper, summed by the database."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, and_, case, func, or_, select
from sqlalchemy.orm import Session

from restwright.workbench.store import Call, Endpoint, Mention, Project, Proposal, Script, Triage

FAILED = ("failed", "error", "xpassed")
OUT_OF_DATE = or_(Script.stale, Script.ignores_steps, Script.missing_user != "")


@dataclass(frozen=True)
class Ratio:
    part: int
    whole: int

    @property
    def value(self) -> float | None:
        return self.part / self.whole if self.whole else None


@dataclass
class Tally:
    """The counts for a set of scenarios and for the scripts of those that are not rejected."""

    scenarios: int = 0
    reviewed: int = 0
    accepted: int = 0
    added: int = 0
    edited: int = 0
    stale: int = 0
    accepted_unchanged: int = 0  # generated, and accepted as they were
    scripted: int = 0  # accepted, with a script that is neither rejected nor stale
    stages: int = 0  # of three for each scenario: reviewed, scripts reviewed, scripts passing
    scripts: int = 0
    scripts_reviewed: int = 0
    scripts_accepted: int = 0
    scripts_executed: int = 0
    scripts_added: int = 0
    scripts_edited: int = 0
    scripts_failed: int = 0
    scripts_stale: int = 0
    scripts_to_run: int = 0  # not rejected, and their present code has not run, or was skipped
    syntax_errors: int = 0
    type_errors: int = 0
    semantic_errors: int = 0

    @property
    def progress(self) -> Ratio:
        return Ratio(self.stages, 3 * self.scenarios)

    @property
    def complete(self) -> bool:
        return self.progress.value == 1

    @property
    def coverage(self) -> Ratio:
        """Formulas 4 to 6: the share of the final scenarios that were generated and needed no change."""
        return Ratio(self.accepted_unchanged, self.accepted)

    @property
    def stages_done(self) -> list[bool]:
        """Whether the scenarios are proposed, reviewed and scripted, and their scripts checked and passing."""
        reviewed = self.scenarios > 0 and self.reviewed == self.scenarios and not self.stale
        scripted = self.accepted > 0 and self.scripted == self.accepted
        checked = scripted and self.scripts_reviewed == self.scripts and not self.scripts_stale
        passing = checked and not self.scripts_to_run and not self.scripts_failed
        return [self.scenarios > 0, reviewed, scripted, checked, passing]

    @staticmethod
    def sum(tallies: Collection["Tally"]) -> "Tally":
        return Tally(*map(sum, zip(*(vars(tally).values() for tally in tallies), strict=True)))


@dataclass
class Progress:
    """What the tree shows. Operations are keyed by id."""

    unit: dict[int, Tally]
    system: dict[int, Tally]
    all_unit: Tally
    all_system: Tally
    findings: Ratio  # those with a verdict

    @cached_property
    def total(self) -> Tally:
        return Tally.sum([self.all_unit, self.all_system])

    def over(self, endpoints: Collection[Endpoint]) -> Ratio:
        tallies = [found for row in endpoints for kind in (self.unit, self.system) if (found := kind.get(row.id))]
        return Ratio(sum(tally.stages for tally in tallies), 3 * sum(tally.scenarios for tally in tallies))

    @staticmethod
    def completed(endpoints: Collection[Endpoint], tallies: dict[int, Tally]) -> Ratio:
        return Ratio(sum(row.id in tallies and tallies[row.id].complete for row in endpoints), len(endpoints))


@dataclass
class Statuses:
    """Formula 8 for one operation. Only statuses that the document lists are counted."""

    documented: list[str]
    asserted: set[str] = field(default_factory=set)
    received: set[str] = field(default_factory=set)

    @property
    def by_script(self) -> Ratio:
        return Ratio(len(self.asserted.intersection(self.documented)), len(self.documented))

    @property
    def by_execution(self) -> Ratio:
        return Ratio(len(self.received.intersection(self.documented)), len(self.documented))


@dataclass
class Quality:
    syntax_correctness: Ratio  # 1
    type_correctness: Ratio  # 2
    edit_distance: Ratio  # 3: characters for each final script
    unit_scenario_coverage: Ratio  # 5
    system_scenario_coverage: Ratio  # 6
    operation_coverage: Ratio  # 7, over all final scripts
    system_operation_coverage: Ratio  # 7, over those of system scenarios
    status_coverage_by_script: Ratio
    status_coverage_by_execution: Ratio  # 8


def _count(*conditions: Any) -> ColumnElement[int]:
    return func.coalesce(func.sum(case((and_(*conditions), 1), else_=0)), 0)


def _tallies(db: Session, project: Project, key: Any, *conditions: Any) -> dict[Any, Tally]:
    live = Script.state != "rejected"
    script_counts = {
        "scripts": func.count(),
        "scripts_reviewed": _count(Script.state != "proposed"),
        "scripts_accepted": _count(Script.state == "accepted"),
        "scripts_executed": _count(Script.outcome != ""),
        "scripts_added": _count(Script.origin == "person"),
        "scripts_edited": _count(Script.distance > 0),
        "scripts_failed": _count(live, Script.outcome.in_(FAILED)),
        "scripts_stale": _count(live, OUT_OF_DATE),
        "scripts_to_run": _count(live, Script.outcome.in_(("", "skipped"))),
        "syntax_errors": _count(live, ~Script.syntax_ok),
        "type_errors": _count(live, ~Script.types_ok),
        "semantic_errors": _count(live, or_(~Script.operations_ok, ~Script.statuses_ok)),
    }
    waiting = {
        "kept": _count(live, ~Script.stale),
        "to_review": _count(or_(Script.state == "proposed", and_(live, OUT_OF_DATE))),
    }
    columns = (value.label(name) for name, value in (script_counts | waiting).items())
    own = select(Script.scenario_id, *columns).filter_by(project_id=project.id).group_by(Script.scenario_id).subquery()
    accepted, rejected = Proposal.state == "accepted", Proposal.state == "rejected"
    scripted = and_(own.c.scripts_accepted > 0, own.c.to_review == 0)
    stages = case(
        (rejected, 3),
        (or_(~accepted, Proposal.stale), 0),
        (and_(scripted, own.c.scripts_to_run == 0, own.c.scripts_failed == 0), 3),
        (scripted, 2),
        else_=1,
    )
    query = select(
        key,
        func.count(),
        _count(Proposal.state != "proposed"),
        _count(accepted),
        _count(Proposal.origin == "person"),
        _count(Proposal.edited),
        _count(Proposal.stale, ~rejected),
        _count(accepted, Proposal.origin != "person", ~Proposal.edited),
        _count(accepted, own.c.kept > 0),
        func.sum(stages),
        *(func.coalesce(func.sum(own.c[name]), 0) for name in script_counts),
    ).select_from(Proposal)
    query = query.outerjoin(own, and_(own.c.scenario_id == Proposal.id, ~rejected))
    rows = db.execute(query.where(Proposal.project_id == project.id, *conditions).group_by(key))
    return defaultdict(Tally, {row[0]: Tally(*map(int, row[1:])) for row in rows})


def progress(db: Session, project: Project) -> Progress:
    unit = _tallies(db, project, Proposal.operation_id)
    all_system = unit.pop(None, Tally())
    mentioned = (Proposal.operation_id.is_(None), Mention.scenario_id == Proposal.id)
    judged = db.execute(select(_count(Triage.verdict != "open"), func.count()).where(Triage.project_id == project.id))
    system = _tallies(db, project, Mention.operation_id, *mentioned)
    return Progress(unit, system, Tally.sum(unit.values()), all_system, Ratio(*judged.one()))


def of_scenarios(db: Session, project: Project, ids: list[int]) -> dict[int, Tally]:
    return _tallies(db, project, Proposal.id, Proposal.id.in_(ids))


def _final_calls(project: Project, *columns: Any) -> Any:
    query = select(*columns).select_from(Call).join(Script).join(Proposal).distinct()
    return query.where(Script.project_id == project.id, Script.state == "accepted", Proposal.state == "accepted")


def statuses(db: Session, project: Project, endpoints: list[Endpoint]) -> dict[str, Statuses]:
    found = {endpoint.name: Statuses(endpoint.codes) for endpoint in endpoints}
    query = _final_calls(project, Call.operation, Call.status, Call.received).where(Call.status > 0)
    for operation, status, received in db.execute(query):
        if operation in found:
            (found[operation].received if received else found[operation].asserted).add(str(status))
    return found


def quality(db: Session, project: Project, state: Progress, codes: dict[str, Statuses]) -> Quality:
    """Formulas 1 and 2 judge scripts as they were generated. One whose types nobody can judge yet is left out of 2."""
    generated = Script.origin != "person"
    final = and_(Script.state == "accepted", Proposal.state == "accepted")
    sums = select(
        _count(generated),
        _count(generated, Script.original_syntax_ok),
        _count(generated, Script.original_types_ok.is_not(None)),
        _count(generated, Script.original_types_ok),
        _count(generated, final),
        func.coalesce(func.sum(case((and_(generated, final), Script.distance), else_=0)), 0),
    )
    made, parsed, judged, typed, kept, distance = db.execute(
        sums.select_from(Script).join(Proposal).where(Script.project_id == project.id)
    ).one()
    used = _final_calls(project, Call.operation)
    anywhere = codes.keys() & set(db.scalars(used))
    in_system = codes.keys() & set(db.scalars(used.where(Proposal.operation_id.is_(None))))
    documented = sum(len(entry.documented) for entry in codes.values())
    return Quality(
        Ratio(parsed, made),
        Ratio(typed, judged),
        Ratio(distance, kept),
        state.all_unit.coverage,
        state.all_system.coverage,
        Ratio(len(anywhere), len(codes)),
        Ratio(len(in_system), len(codes)),
        Ratio(sum(entry.by_script.part for entry in codes.values()), documented),
        Ratio(sum(entry.by_execution.part for entry in codes.values()), documented),
    )
