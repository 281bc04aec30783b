"""Writing, editing and reviewing scripts."""

from typing import Any

from rapidfuzz.distance import Levenshtein
from sqlalchemy import Select, select
from sqlalchemy.orm import Session, contains_eager

from restwright.reports.text import printable
from restwright.scenario import Scenario
from restwright.spec import Api
from restwright.suites import Renderer
from restwright.suites.naming import identifier
from restwright.workbench.review import checkers, documents, findings, suite
from restwright.workbench.review.metrics import FAILED
from restwright.workbench.store import Project, Proposal, Script, advance

OUTCOMES = {"xfailed": "failed as expected", "xpassed": "passed unexpectedly"}  # those that are pytest's own words


def render(db: Session, project: Project, renderer: Renderer, row: Proposal, scenario: Scenario) -> str:
    """A scenario that shows a bug becomes a strict expected failure."""
    bug = findings.by_key(db, project, row.finding)
    scenario.title = row.title
    return renderer.module(scenario, known_bug=f"{bug.key}: {bug.summary}" if bug else "")[1]


def as_comment(heading: str, row: Proposal) -> str:
    # Python reads an encoding from a comment in the first two lines, so those hold no one's text.
    return "".join(f"# {printable(line)}".rstrip() + "\n" for line in (heading, "", *row.text.splitlines()))


def outline(renderer: Renderer, row: Proposal) -> str:
    """A start for prose that nothing can turn into requests. It fails until someone has written it."""
    client = renderer.logins.variable("first")
    calls = [
        f'    # {client}.{name.partition(" ")[0].lower()}("{printable(name.partition(" ")[2])}")'
        for name in row.operations
    ]
    lines = [f"def test_{identifier(row.title, 'scenario')[:70]}({client}):", *calls]
    body = "\n".join([*lines, '    pytest.fail("This test is still to be written.")'])
    return f"{as_comment('The steps to write:', row)}\nimport pytest\n\n\n{body}\n"


def add(db: Session, api: Api, row: Proposal, code: str, origin: str) -> Script:
    script = Script(
        project_id=row.project_id,
        origin=origin,
        code=code,
        original=code,
        distance=0,
        outcome="",
        checks={},
        traffic=[],
    )
    script.stale = row.stale
    row.scripts.append(script)
    with db.no_autoflush:
        checkers.assess(script, api)
    db.flush()
    return script


def add_own(db: Session, project: Project, row: Proposal, code: str | None) -> Script:
    api = documents.api_of(db, project)
    return add(db, api, row, code or outline(suite.renderer(project, api), row), "person")


def change(
    db: Session,
    project: Project,
    script: Script,
    version: int,
    code: str | None = None,
    state: str | None = None,
    correction: dict[str, Any] | None = None,
) -> None:
    advance(db, script, version)
    if code is not None and code != script.code:
        script.code, script.distance, script.stale = code, Levenshtein.distance(script.original, code), False
        script.outcome, script.output, script.traffic, script.checks = "", "", [], {}
        checkers.assess(script, documents.api_of(db, project))
    if state:
        script.state, script.stale = state, script.stale and state != "accepted"
    if correction:
        checker = correction["checker"]
        checkers.answer(script, checker, correction["ok"], script.checks[checker]["notes"], "reviewer")


def listing(project: Project, state: str | None = None, text: str = "") -> Select[Script]:
    """Those of scenarios that are not rejected. `state` may also be `stale` or `failed`."""
    query = select(Script).join(Proposal).where(Script.project_id == project.id, Proposal.state != "rejected")
    if state:
        special = {"stale": Script.stale, "failed": Script.outcome.in_(FAILED)}
        query = query.where(
            special[state] & (Script.state != "rejected") if state in special else Script.state == state
        )
    if text:
        query = query.where(Proposal.title.icontains(text, autoescape=True))
    return query.options(contains_eager(Script.scenario)).order_by(Script.id)
