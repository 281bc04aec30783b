"""A project of 1,000 operations and 10,000 scenarios. `python -m tests.workbench.scale` times its pages."""

import json
import statistics
import tempfile
import time
from pathlib import Path

from sqlalchemy import insert, select

from restwright.facts import Fact
from restwright.facts.file import entry_of
from restwright.facts.structure import FIXED
from restwright.workbench.review import documents, projects, scenarios
from restwright.workbench.review.scenarios import Draft
from restwright.workbench.store import Call, Script, Store
from tests.workbench.support import workbench

PAGES = ("", "/operations/500", "/scenarios?page=100", "/scenarios?q=case+7", "/scripts", "/scripts/1", "/document")
PAGES += ("/findings", "/facts")


def fill(store, resources=200):
    """Five operations for each resource. Each has five facts and ten scenarios, half of them with a script."""
    answers = {"responses": {code: {"description": ""} for code in ("200", "400", "404")}}
    paths = {}
    for number in range(resources):
        path = f"/kind{number // 5}s" + f"/{{id}}/part{number}s" * bool(number % 5)
        paths |= {path: dict.fromkeys(("get", "post"), answers)}
        paths |= {f"{path}/{{{'part' if number % 5 else 'id'}}}": dict.fromkeys(("get", "put", "delete"), answers)}
    document = json.dumps({"openapi": "3.0.0", "info": {"title": "Large"}, "paths": paths})
    fields = {"name": "", "writes": "none", "users": [], "settings": "", "rules": "", "parallel_jobs": 1}
    with store.begin() as db:
        project = projects.create(db, document, url="http://127.0.0.1:8000", **fields)
        names, text = list(documents.endpoints(db, project)), "1. Send a request. It answers 200.\n" * 4
        drafts = [
            Draft(
                f"{name}, case {case}",
                text,
                "positive" if case else "valid",
                [name, names[index - 1]],
                name if case else None,
                "built-in",
            )
            for index, name in enumerate(names)
            for case in range(10)
        ]
        scripted = scenarios.propose(db, project, drafts)[::2]
        for row in scripted:
            row.state = "accepted"
        checks = {
            name: {"ok": True, "by": "code", "notes": []} for name in ("syntax", "types", "operations", "statuses")
        }
        script = {
            "project_id": project.id,
            "origin": "built-in",
            "state": "accepted",
            "outcome": "passed",
            "checks": checks,
        }
        code = dict.fromkeys(("code", "original"), "def test_it(client):\n" + "    client.get('/', expect=200)\n" * 30)
        db.execute(insert(Script), [script | code | {"scenario_id": row.id} for row in scripted])
        ids = db.scalars(select(Script.id).filter_by(project_id=project.id).order_by(Script.id))
        calls = [
            {"script_id": id, "operation": name, "status": 200, "received": received}
            for id, row in zip(ids, scripted, strict=True)
            for name in row.operations
            for received in (True, False)
        ]
        db.execute(insert(Call), calls)
        project.facts = [entry_of(Fact(FIXED, f"{name} body.field{n}", n, "name")) for name in names for n in range(5)]
        return project.id


def cpu_seconds(process):
    return sum(int(task.read_text().split()[0]) for task in Path(f"/proc/{process.pid}/task").glob("*/schedstat")) / 1e9


def main():
    with tempfile.TemporaryDirectory() as folder:
        id = fill(Store(database := f"{folder}/large.db"))
        with workbench(Path(folder), "--database", database, "--no-worker") as server:
            for page in PAGES:
                timings = []
                for _ in range(5):
                    wall, cpu = time.perf_counter(), cpu_seconds(server.process)
                    response = server.under(f"/projects/{id}").send("GET", page)
                    timings.append((time.perf_counter() - wall, cpu_seconds(server.process) - cpu))
                    response.raise_for_status()
                wall, cpu = (1000 * statistics.median(column) for column in zip(*timings, strict=True))
                print(f"{page or '/':24} {wall:5.0f} ms, {cpu:4.0f} ms of CPU, {len(response.content) // 1024} KiB")


if __name__ == "__main__":
    main()
