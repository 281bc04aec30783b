"""Writing, editing and reviewing scripts."""

import re
from typing import Any

from rapidfuzz.distance import Levenshtein
from sqlalchemy import Select, select
from sqlalchemy.orm import Session, contains_eager

from restwright.errors import RestwrightError
from restwright.reports.text import printable
from restwright.scenario import Scenario
from restwright.spec import Api
from restwright.suites import Renderer
from restwright.suites.naming import identifier
from restwright.workbench.review import checkers, documents, findings, scenarios, suite
from restwright.workbench.review.metrics import FAILED, OUT_OF_DATE
from restwright.workbench.store import Project, Proposal, Script, advance

OUTCOMES = {"xfailed": "failed as expected", "xpassed": "passed unexpectedly"}  # those that are pytest's own words


def render(db: Session, project: Project, renderer: Renderer, row: Proposal, scenario: Scenario) -> str:
    """A scenario that shows a bug becomes a strict expected failure, unless the bug is fixed."""
    bug = findings.by_key(db, project, row.finding)
    scenario.title = row.title
    return renderer.module(scenario, known_bug=f"{bug.key}: {bug.summary}" if bug and bug.status != "fixed" else "")[1]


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
    ignores_steps: bool | None = None,
) -> None:
    advance(db, script, version)
    if code is not None and code != script.code:
        _edit(db, project, script, code)
    if state == "accepted":
        require_syntax(db, [script.id])
        script.stale = False
    script.state = state or script.state
    if ignores_steps is not None:
        script.ignores_steps = ignores_steps
    if correction:
        checker = correction["checker"]
        checkers.answer(script, checker, correction["ok"], script.checks[checker]["notes"], "reviewer")


def _edit(db: Session, project: Project, script: Script, code: str) -> None:
    script.code = code
    script.distance = Levenshtein.distance(script.original, code)
    script.stale = False
    is_the_recording = not script.distance and script.origin == "built-in"
    script.ignores_steps = is_the_recording and script.scenario.text != script.scenario.original_text
    script.missing_user = _missing_user(code, {script.missing_user})
    script.outcome, script.ran, script.output, script.traffic, script.checks = "", None, "", [], {}
    checkers.assess(script, documents.api_of(db, project))
    if not script.syntax_ok and script.state == "accepted":
        script.state = "proposed"


def require_syntax(db: Session, ids: list[int]) -> None:
    """One file that does not compile stops a whole suite, so no such script is ever accepted."""
    if broken := db.scalar(select(Script.id).where(Script.id.in_(ids), ~Script.syntax_ok).limit(1)):
        raise RestwrightError(f"Script {broken} has a syntax error, so nothing was accepted.", "Correct or reject it.")


def mark_missing_users(db: Session, project: Project, clients_before: list[str]) -> None:
    clients = set(suite.clients(project))
    for script in db.scalars(select(Script).filter_by(project_id=project.id)):
        script.missing_user = _missing_user(script.code, {*clients_before, script.missing_user} - clients)


def _missing_user(code: str, gone: set[str]) -> str:
    """The first of these names that a function takes as a fixture."""
    parameters = re.findall(r"\w+", " ".join(re.findall(r"def \w+\(([^)]*)\)", code)))
    return next((name for name in parameters if name in gone), "")


def listing(project: Project, state: str | None = None, text: str = "") -> Select[Script]:
    """Those of scenarios that are not rejected. `state` may also be `stale` or `failed`."""
    query = select(Script).join(Proposal).where(Script.project_id == project.id, Proposal.state != "rejected")
    special = {"stale": OUT_OF_DATE, "failed": Script.outcome.in_(FAILED)}
    if state in special:
        query = query.where(special[state], Script.state != "rejected")
    elif state:
        query = query.where(Script.state == state)
    query = query.where(*scenarios.matching(text, Script.id))
    return query.options(contains_eager(Script.scenario)).order_by(Script.id)
