"""Scenarios and findings as a run would record them, written out."""

import time

from restwright.scenario import Check, Effect, Finding, Scenario, Step, ref
from restwright.workbench.review import history
from restwright.workbench.store import Job


def room(**body):
    body = {"name": ref("unique('loft??????')"), "rate": 80} | body
    return Step("room", "POST /rooms", body=body, media_type="application/json", effect=Effect("create"), status=201)


def read_room(expect="read.body.rate == 80", check="lost-write"):
    checks = [Check(check, expect, "It is lost.", "consistency", operation="GET /rooms/{id}", field="rate")]
    path = {"id": ref("room.body.id")}
    return Step("read", "GET /rooms/{id}", path=path, checks=checks, effect=Effect("read"), status=200)


def finding(id=None, **fields):
    scenario = Scenario("GET /rooms/{id} shows the rate", [room(), read_room()])
    usual = {"check": "lost-write", "severity": "bug", "ground": "consistency", "source": "probe", "status": "new"}
    usual |= {"operation": "GET /rooms/{id}", "summary": "It is lost.", "related_operations": [], "reproduced": 2}
    return Finding(id or scenario.steps[-1].checks[0].id, scenario=scenario, **usual | fields)


def record(db, project, *findings, at=None):
    """A job that saw these findings."""
    db.add(job := Job(project_id=project.id, kind="run", arguments={}, lane="", state="done"))
    db.flush()
    history.record(db, project, job, findings, at or time.time())
    return job
