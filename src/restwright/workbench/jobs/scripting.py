"""The job that gives scenarios their scripts."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from restwright.errors import RestwrightError
from restwright.reports.text import count
from restwright.scenario import Scenario
from restwright.suites import Renderer
from restwright.workbench.jobs import models
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import scenarios, scripts, suite
from restwright.workbench.review.settings import public_config
from restwright.workbench.store import Proposal, Script


def write_scripts(work: Work) -> str:
    """Each script is committed on its own, so a later attempt goes on where this one stopped."""
    renderer, has_model = suite.renderer(work.project, work.api), public_config(work.project).model.name
    current = select(Script.scenario_id).where(Script.project_id == work.project.id, Script.state != "rejected")
    with work.begin() as db:
        wanted = work.chosen_scenarios().where(Proposal.id.not_in(current.where(~Script.stale)))
        if not work.job.arguments["scenarios"]:
            wanted = wanted.where(~Proposal.stale)  # its recording is of the old document
        rows = db.scalars(wanted).all()
        prose = [row for row in rows if has_model and (row.text != row.original_text or not row.recorded)]
    if not rows:
        return "No scenario was waiting for a script. Accept some first."
    played = _play(work, prose) if prose else {}
    work.phase, work.done, work.total, written = "writing scripts", 0, len(rows), 0
    for row in rows:
        if work.stopped:
            break
        with work.begin() as db:
            now = db.get(Proposal, row.id)
            if now and now.text == row.text and now.state != "rejected" and (row not in prose or row.id in played):
                written += _write(work, db, renderer, now, played.get(row.id))
        work.done += 1
    if not written and not work.stopped:
        work.fail("No script could be written. You can write one by hand.")
    return f"Wrote {count(written, 'script')} for {count(len(rows), 'scenario')}."


def _play(work: Work, prose: list[Proposal]) -> dict[int, Scenario]:
    if work.job.checkpoint.get("played"):
        work.warn("The model's scenarios write to the service, so they were not played again.")
        return {}
    work.checkpoint(played=True)
    return models.play(work, work.config(), prose)


def _write(work: Work, db: Session, renderer: Renderer, row: Proposal, played: Scenario | None) -> bool:
    recorded, origin = played or scenarios.recording_of(row), "model" if played else row.origin
    ignores_steps = bool(recorded) and not played and row.text != row.original_text
    try:
        code = scripts.render(db, work.project, renderer, row, recorded) if recorded else scripts.outline(renderer, row)
    except RestwrightError as error:
        work.warn(error.message)
        return False
    if not recorded:
        origin = "person"
        work.warn("Only a model can turn prose into requests, so prose got an outline to fill in.")
    elif ignores_steps:
        work.warn("Only a model can follow edited steps. Those scripts follow the recording, and are marked.")
        heading = "The code follows the recording. Bring it in line with the edited steps:"
        code = f"{scripts.as_comment(heading, row)}\n{code}"
    for old in row.scripts:
        if old.stale and not old.is_own_work and old.state != "rejected":
            old.state, old.version = "rejected", Script.version + 1
    if row.state == "proposed":  # asking for its script ends a scenario's review
        row.state, row.version = "accepted", Proposal.version + 1
    scripts.add(db, work.api, row, code, origin).ignores_steps = ignores_steps
    return True
