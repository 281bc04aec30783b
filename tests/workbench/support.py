"""The workbench and its workers as real processes, and a client for the API."""

import os
import re
import select
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest
import requests

from restwright import demo

USERS = [{"name": name, "variable": f"{name.upper()}_TOKEN"} for name in demo.USERS]
CREDENTIALS = {
    user["variable"]: demo.USERS[user["name"]]["headers"]["Authorization"].removeprefix("Bearer ") for user in USERS
}
PATIENCE = 150
on_sqlite = pytest.mark.parametrize("database", ["sqlite"], indirect=True)  # where no query is at stake


@contextmanager
def started(folder, *arguments, env=None):
    """A restwright command, and the first line that it printed."""
    folder.mkdir(exist_ok=True)
    with subprocess.Popen(
        [sys.executable, "-m", "restwright", *map(str, arguments)],
        cwd=folder,
        env=os.environ | CREDENTIALS | {"TMPDIR": str(folder)} | (env or {}),
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        try:
            assert select.select([process.stdout], [], [], PATIENCE)[0], "it printed nothing"
            yield process, process.stdout.readline()
        finally:
            process.kill()


@contextmanager
def workbench(folder, *options, env=None):
    with started(folder, "ui", "--port", 0, *options, env=env) as (process, line):
        yield Client(process, re.search(r"http://\S+", line)[0], folder)


def eventually(probe):
    """The first answer that is true."""
    deadline = time.monotonic() + PATIENCE
    while not (answer := probe()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.1)
    return answer


class Client:
    def __init__(self, process, link, folder, prefix="/api"):
        self.process, self.link, self.folder, self.prefix = process, link, folder, prefix
        self.origin, _, self.token = link.partition("/?token=")

    def send(self, method, path, body=None):
        headers = {"Authorization": f"Bearer {self.token}"}
        return requests.request(method, self.origin + self.prefix + path, json=body, headers=headers, timeout=PATIENCE)

    def call(self, method, path="", **body):
        response = self.send(method, path, body or None)
        assert response.ok, response.text
        return response.json() if response.content else None

    def get(self, path=""):
        return self.call("GET", path)

    def items(self, path):
        return self.get(f"{path}{'&' if '?' in path else '?'}limit=1000")["items"]

    def under(self, prefix):
        return Client(self.process, self.link, self.folder, prefix)

    def project(self, document, **fields):
        """A client for a new project, whose runs leave the explorer out."""
        fields["settings"] = f"explore = false\n{fields.get('settings', '')}"
        made = self.call("POST", "/projects", document=document, **{"users": USERS} | fields)
        return self.under(f"/api/projects/{made['id']}")

    def page(self, path=""):
        return self.under(self.prefix.removeprefix("/api")).send("GET", path)

    def start(self, kind, **arguments):
        return self.call("POST", "/jobs", kind=kind, **arguments)["id"]

    def ended(self, job):
        return eventually(lambda: (now := self.get(f"/jobs/{job}"))["state"] not in ("queued", "running") and now)

    def finish(self, kind, **arguments):
        job = self.ended(self.start(kind, **arguments))
        assert job["state"] == "done", job
        return job

    def review(self, what, rows, state="accepted"):
        items = [{"id": row["id"], "version": row["version"]} for row in rows]
        return self.call("PATCH", f"/{what}", state=state, items=items)

    def change(self, what, row, **fields):
        return self.call("PATCH", f"/{what}/{row['id']}", version=row["version"], **fields)


def own_script(project, body, category="positive", operation="GET /rooms"):
    row = project.call("POST", "/scenarios", title="By hand", text="Try it.", category=category, operations=[operation])
    return project.call("POST", "/scripts", scenario_id=row["id"], code=f"def test_it(alice):\n    {body}\n")


def executed(project, *scripts):
    project.finish("execute", scripts=[script["id"] for script in scripts])
    return [project.get(f"/scripts/{s['id']}") | project.get(f"/scripts/{s['id']}/execution") for s in scripts]
