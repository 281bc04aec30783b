"""The files that scripts run among, here and after download."""

import io
import zipfile
from collections.abc import Iterable, Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session, contains_eager

from restwright.runner import Target
from restwright.spec import Api
from restwright.suites import Logins, Renderer
from restwright.suites.naming import identifier
from restwright.workbench.errors import Conflict
from restwright.workbench.review import documents, findings
from restwright.workbench.review.settings import public_config
from restwright.workbench.store import Project, Proposal, Script


def renderer(project: Project, api: Api) -> Renderer:
    config = public_config(project)
    return Renderer("pytest", Logins.of(config), url=Target.of(api, config).url)


def clients(project: Project) -> list[str]:
    """The names by which scripts know the project's users."""
    return Logins.of(public_config(project)).variables


def file_name(script: Script) -> str:
    return f"test_{identifier(script.scenario.title, 'scenario')[:70].rstrip('_')}_{script.id}.py"


def files(made_by: Renderer, scripts: Iterable[Script]) -> dict[str, str]:
    return made_by.support_files() | {file_name(script): script.code for script in scripts}


def archive(db: Session, project: Project) -> bytes:
    accepted = (Script.project_id == project.id, Script.state == "accepted", Proposal.state == "accepted")
    scripts = db.scalars(select(Script).join(Proposal).where(*accepted).options(contains_eager(Script.scenario))).all()
    if not scripts:
        raise Conflict("No script is accepted yet, so the suite would be empty.", "Generate scripts and accept them.")
    made_by = renderer(project, documents.api_of(db, project))
    contents = files(made_by, scripts)
    contents |= {"README.md": _readme(made_by, scripts), findings.RULES_FILE: findings.rules_text(db, project)}
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as target:
        for name, text in sorted(contents.items()):
            target.writestr(f"suite/{name}", text.encode(errors="replace"))
    return buffer.getvalue()


def _readme(made_by: Renderer, scripts: Sequence[Script]) -> str:
    exports = " ".join([f"API_URL={made_by.url}", *(f"{name}=..." for name in made_by.logins.environment)])
    text = f"# API tests\n\n    pip install -r requirements.txt\n    export {exports}\n    pytest\n"
    doubtful = {
        "were written before their scenario or the document last changed": [s for s in scripts if s.stale],
        "do not follow the edited steps of their scenario": [s for s in scripts if s.ignores_steps],
        "log in as a user that the project no longer has": [s for s in scripts if s.missing_user],
    }
    for doubt, concerned in doubtful.items():
        if concerned:
            text += f"\nThese {doubt}:\n\n" + "".join(f"- {file_name(script)}\n" for script in concerned)
    return text
