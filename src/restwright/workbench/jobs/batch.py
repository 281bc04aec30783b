"""One start of pytest: some scripts in a subprocess, behind the recording proxy."""

import json
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

from restwright.config import Config
from restwright.coverage.routing import Router
from restwright.files import read_text, write_text
from restwright.reports.text import count
from restwright.runner import Target
from restwright.runner.users import Users
from restwright.scenario import Exchange, Step
from restwright.suites import Logins
from restwright.suites.fence import Fence
from restwright.suites.recording import Recorder
from restwright.suites.running import Finished, Limits, Result, run_pytest
from restwright.workbench.jobs import cleaning, journals
from restwright.workbench.jobs.logins import roles_of
from restwright.workbench.jobs.script_records import ScriptRecords
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import suite
from restwright.workbench.review.reading import observed
from restwright.workbench.store import Script

_SECONDS_EACH = 60
_PLUGIN = "request_lines"
_WORST_FIRST = ("error", "failed", "xpassed", "xfailed", "passed", "skipped")


@dataclass
class Ran:
    script: Script
    outcome: str
    output: str
    traffic: list[dict[str, object]]
    statuses: set[int]


class Batches:
    def __init__(self, work: Work, config: Config, creations: list[Step]) -> None:
        self.target = Target.of(work.api, config)
        self._work = work
        self._config = config
        self._creations = creations
        self._router = Router(work.api.operations.values(), self.target.base_path)
        self._fence = Fence(work.api, config, self._router)
        self._renderer = suite.renderer(work.project, work.api)

    def run(self, scripts: list[Script]) -> list[Ran]:
        """Without those that a cancellation cut short."""
        folder = self._work.folder / f"suite-{scripts[0].id}"
        plugin = read_text(Path(__file__).with_name(f"{_PLUGIN}.py.txt"), "plugin")
        for name, text in (suite.files(self._renderer, scripts) | {"pytest.ini": "", f"{_PLUGIN}.py": plugin}).items():
            write_text(folder / name, text)
        finished, recorder = self._run_pytest(folder, len(scripts))
        exchanges, waits = recorder.exchanges, _waits(folder / f"{_PLUGIN}.jsonl")
        for exchange in exchanges:
            self._work.saw(exchange)
        reasons = [reason for _, reason in recorder.refused]
        for reason in dict.fromkeys(reasons):
            told = f"Did not send {count(reasons.count(reason), 'request')}: {reason}."
            self._work.say(told)
            self._work.warn(told)
        ran = []
        for script in scripts:
            results = [result for result in finished.results if result.id.partition("::")[0] == suite.file_name(script)]
            if self._work.stopped and (not results or results[-1] is finished.results[-1]):
                continue
            results = results or [_no_result(finished)]
            own = [exchange for result in results for exchange in result.own(exchanges)]
            outcome = min((result.verdict for result in results), key=_WORST_FIRST.index)
            output = recorder.secrets.redact("\n\n".join(result.message for result in results if result.message))
            traffic = [observed(exchange, self._router, _line_of(exchange, waits)) for exchange in own]
            ran.append(Ran(script, outcome, output, traffic, {exchange.status for exchange in own}))
        return ran

    def _run_pytest(self, folder: Path, scripts: int) -> tuple[Finished, Recorder]:
        work, config = self._work, self._config
        records = ScriptRecords(self.target.url, self._router, self._creations, work.journals.folder)

        def listen(exchange: Exchange) -> None:
            recorder.raw.append(exchange)
            records.see(exchange, self._sender(exchange))
            work.journals.copy()

        recorder = Recorder(
            self.target.url, config=config, timeout=config.timeout, refuse=self._fence.objection, listener=listen
        )
        recorder.secrets = Users(config).secrets
        with closing(records.ledger), recorder:
            limits = Limits(seconds=_SECONDS_EACH * scripts, cancelled=lambda: bool(work.stopped))
            # It is the recorder that goes through the project's proxy, and that ends a request which takes too long.
            route = {"API_URL": recorder.url, "API_PROXY": "", "API_TIMEOUT": str(config.timeout + 1)}
            finished = run_pytest(["-p", _PLUGIN, "."], folder, Logins.of(config).values | route, limits)
        with work.begin() as db:
            work.journals.copy()
            journals.list_leftovers(db, work.job, records.unremovable)
        if records.ledger.open:
            cleaning.clean_up(work, work.job)
        return finished, recorder

    def _sender(self, exchange: Exchange) -> str:
        """The role whose fixed headers the request carries. Failing that, the first."""
        sent = set(exchange.request_headers.values())
        for role, name in roles_of(self._config).items():
            fixed = self._config.users[name].headers
            if fixed and sent.issuperset(fixed.values()):
                return role
        return "first"


def _no_result(finished: Finished) -> Result:
    message = "It ran out of time." if finished.timed_out else f"pytest ran no test of it.\n{finished.output[-2000:]}"
    return Result("", "error", message)


def _waits(path: Path) -> list[tuple[float, float, int]]:
    waits = []
    for text in path.read_text().splitlines() if path.exists() else ():
        with suppress(ValueError):  # the last line of a process that was ended
            waits.append(tuple(json.loads(text)))
    return waits


def _line_of(exchange: Exchange, waits: list[tuple[float, float, int]]) -> int:
    return next((line for started, ended, line in waits if started <= exchange.started <= ended), 0)
