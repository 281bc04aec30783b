"""The job that runs scripts: pytest in a subprocess, behind the recording proxy."""

from collections import Counter
from contextlib import closing

from sqlalchemy import select, update
from sqlalchemy.orm import selectinload

from restwright.config import Config
from restwright.coverage.routing import Router
from restwright.errors import RestwrightError
from restwright.files import write_text
from restwright.reports.text import count
from restwright.runner import Target
from restwright.runner.users import Users
from restwright.scenario import Exchange
from restwright.suites import Logins
from restwright.suites.fence import Fence
from restwright.suites.recording import Recorder
from restwright.suites.running import Limits, Result, run_pytest
from restwright.workbench.jobs import models
from restwright.workbench.jobs.leftovers import Leftovers
from restwright.workbench.jobs.work import Work
from restwright.workbench.review import checkers, scenarios, suite
from restwright.workbench.review.reading import observed
from restwright.workbench.review.scripts import OUTCOMES
from restwright.workbench.review.settings import config_of
from restwright.workbench.store import Proposal, Script

_BATCH = 20  # scripts that share one start of pytest
_SECONDS_EACH, _MOST_EXCHANGES = 60, 200
_WORST_FIRST = ("error", "failed", "xpassed", "xfailed", "passed", "skipped")


def execute(work: Work) -> str:
    """A batch is noted before it starts. A later attempt runs the other batches, and never that one again."""
    asked, config = work.job.arguments, config_of(work.project)
    query = select(Script.id).where(Script.project_id == work.project.id).order_by(Script.id)
    if asked["scripts"]:
        query = query.where(Script.id.in_(asked["scripts"]))
    else:
        chosen = work.chosen_scenarios().with_only_columns(Proposal.id).order_by(None)
        query = query.where(Script.state == "accepted", Script.scenario_id.in_(chosen))
    with work.store.begin() as db:
        ids = db.scalars(query).all()
    if lost := work.job.checkpoint.get("running"):
        work.say(f"Not run again, because they may have written to the service: scripts {', '.join(map(str, lost))}.")
    todo = [id for id in ids if id > work.job.checkpoint.get("last", 0)]
    work.phase, work.done, work.total = "running scripts", len(ids) - len(todo), len(ids)
    outcomes = Counter(work.job.checkpoint.get("outcomes", {})) + Counter({"interrupted": len(lost or ())})
    execution = _Execution(work, config)
    while todo and not work.stopped:
        batch, todo = todo[:_BATCH], todo[_BATCH:]
        work.checkpoint(running=batch, last=batch[-1], outcomes=dict(outcomes))
        outcomes.update(execution.run(batch))
        work.checkpoint(running=[], outcomes=dict(outcomes))
        work.done += len(batch)
    if not ids:
        return "No script was waiting to run. Accept some first."
    told = ", ".join(f"{n} {OUTCOMES.get(name, name)}" for name, n in outcomes.most_common())
    return f"{count(len(ids), 'script')}: {told or 'none ran'}."


class _Execution:
    def __init__(self, work: Work, config: Config) -> None:
        self._work, self._config, self._target = work, config, Target.of(work.api, config)
        self._router = Router(work.api.operations.values(), self._target.base_path)
        self._fence = Fence(work.api, config, self._router)
        self._renderer = suite.renderer(work.project, work.api)

    def run(self, ids: list[int]) -> list[str]:
        work, config = self._work, self._config
        with work.store.begin() as db:
            scripts = db.scalars(select(Script).where(Script.id.in_(ids)).options(selectinload(Script.scenario))).all()
            recorded = list(filter(None, (scenarios.recording_of(script.scenario) for script in scripts)))
        folder = work.folder / f"suite-{ids[0]}"
        for name, text in (suite.files(self._renderer, scripts) | {"pytest.ini": ""}).items():
            write_text(folder / name, text)
        leftovers = Leftovers(self._target.url, self._router, recorded, work.journals)

        def listen(exchange: Exchange) -> None:
            recorder.raw.append(exchange)
            leftovers.see(exchange)
            work.copy_journals()

        recorder = Recorder(
            self._target.url, config=config, timeout=config.timeout, refuse=self._fence.objection, listener=listen
        )
        recorder.secrets = Users(config).secrets
        with closing(leftovers.ledger), recorder:
            limits = Limits(seconds=_SECONDS_EACH * len(scripts), cancelled=lambda: bool(work.stopped))
            # It is the recorder that goes through the project's proxy, and that ends a request which takes too long.
            route = {"API_URL": recorder.url, "API_PROXY": "", "API_TIMEOUT": str(config.timeout + 1)}
            finished = run_pytest(["."], folder, Logins.of(config).values | route, limits)
        exchanges = recorder.exchanges
        if leftovers.ledger.open:
            work.clean_up()
        work.forget_journals()
        if exchanges and not any(exchange.status for exchange in exchanges):
            raise RestwrightError(f"{self._target.url} did not answer.", "Check that the service is running.")
        for exchange in exchanges:
            work.saw(exchange)
        for reason, times in Counter(reason for _, reason in recorder.refused).items():
            work.say(f"Did not send {count(times, 'request')}: {reason}.")
        outcomes = []
        for script in scripts:
            results = [result for result in finished.results if result.id.partition("::")[0] == suite.file_name(script)]
            if work.stopped and (not results or results[-1] is finished.results[-1]):
                continue
            missing = (
                "It ran out of time." if finished.timed_out else f"pytest ran no test of it.\n{finished.output[-2000:]}"
            )
            results = results or [Result("", "error", missing)]
            for result in results:
                result.message = recorder.secrets.redact(result.message)
            outcomes.append(self._store(script, results, [one for r in results for one in r.own(exchanges)]))
        self._ask_about_types(ids)
        return outcomes

    def _store(self, ran: Script, results: list[Result], exchanges: list[Exchange]) -> str:
        outcome = min((result.verdict for result in results), key=_WORST_FIRST.index)
        with self._work.store.begin() as db:
            # The first statement takes the row's lock, so an edit comes wholly before this or wholly after.
            same_code = update(Script).filter_by(id=ran.id, code=ran.code).values(outcome=outcome)
            if script := db.scalar(same_code.returning(Script)):
                script.output = "\n\n".join(result.message for result in results if result.message)
                script.traffic = [observed(exchange, self._router) for exchange in exchanges[:_MOST_EXCHANGES]]
                checkers.assess(script, self._work.api)
        return outcome

    def _ask_about_types(self, ids: list[int]) -> None:
        """The one question that code cannot answer: whether prose means the wrong types that its script sends."""
        undecided = select(Script).where(Script.id.in_(ids), Script.types_ok.is_(None), Script.outcome != "")
        with self._work.store.begin() as db:
            rows = db.scalars(undecided.options(selectinload(Script.scenario))).all() if self._config.model.name else []
            scripts = [row for row in rows if any(sent["mismatches"] for sent in row.traffic)]
        answers = models.intended(self._work, self._config, scripts) if scripts else []
        for asked, intent in zip(scripts, answers, strict=True):
            with self._work.store.begin() as db:
                if intent and (script := db.get(Script, asked.id)) and script.version == asked.version:
                    notes = [*script.checks["types"]["notes"][:-1], intent.reason]
                    checkers.answer(script, "types", intent.intended, notes, "model")
