"""Running a finding's requests with curl, on fresh resources, without restwright's runner or HTTP client."""

import json
import subprocess

from restwright.runner.encoding import encode
from restwright.runner.pages import Pages
from restwright.scenario import MISSING, Exchange, judge, resolve
from restwright.scenario.model import LOCATIONS


def confirms(finding, url, logins):
    """Whether curl gets the statuses that the report shows, and answers that fail the same check.

    `logins` maps roles, such as `first`, to Authorization headers.
    """
    scope = {}
    for step, evidence in zip(finding.scenario.steps, finding.evidence, strict=True):
        scope[step.name] = _perform(step, scope, url, logins.get(step.user))
        if scope[step.name]["status"] != evidence.status:
            return False
    return judge(finding.scenario.steps[-1].checks[0], scope).result == "failed"


def _perform(step, scope, url, login):
    values = {location: resolve(getattr(step, location), scope) for location in LOCATIONS}
    page = _curl(url, encode(step, values), login)
    view = {"status": page.status, "ok": page.ok, "refused": 400 <= page.status < 500, "request": values}
    view |= {"headers": page.headers, "body": page.body}
    if step.pages:
        pages, query = Pages(step.pages), values["query"]
        while (query := pages.next_query(page, query)) is not None:
            page = _curl(url, encode(step, values | {"query": query}), login)
        view |= {"items": pages.items, "complete": pages.complete, "sizes": pages.sizes}
    return view


def _curl(url, request, login):
    address = url + request.path + (f"?{request.query}" if request.query else "")
    command = ["curl", "--disable", "-sS", "--noproxy", "*", "--globoff", "--path-as-is", "--include", address]
    command += ["--head"] if request.method == "HEAD" else ["-X", request.method]
    headers = request.headers | {"Expect": ""} | ({"Authorization": login} if login else {})
    command += [f"-H{name}: {value}" for name, value in headers.items()]
    command += [] if request.body is None else ["--data-binary", "@-"]
    output = subprocess.run(command, input=request.body, capture_output=True, check=True, timeout=60).stdout
    head, _, text = output.decode(errors="replace").partition("\r\n\r\n")
    status_line, *lines = head.split("\r\n")
    answer = Exchange("", request.method, address, status=int(status_line.split()[1]))
    answer.headers = {name.lower(): value.strip() for name, _, value in (line.partition(":") for line in lines)}
    answer.body = (json.loads(text) if answer.media_type.endswith("json") else text) if text else MISSING
    return answer
