"""What every mode works with: the suite, the service behind a recorder, the coverage so far, and the output."""

import os
import re
import shutil
import threading
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from restwright.amplify.credentials import Credentials
from restwright.amplify.languages import Suite, open_suite
from restwright.amplify.languages.base import read_all, walk
from restwright.amplify.logins import learn_users
from restwright.amplify.options import Options
from restwright.amplify.summary import Summary
from restwright.config import Config, User
from restwright.coverage import Coverage
from restwright.coverage.routing import Router
from restwright.runner import Stop, Target, selected
from restwright.runner.secrets import Secrets
from restwright.scenario import Exchange
from restwright.spec import Api
from restwright.suites.fence import Fence
from restwright.suites.recording import Recorder, learn_secrets, redacted
from restwright.suites.running import Finished, Limits

_SETTINGS = re.compile(r"\.env.*|.*\.(properties|json|ya?ml|toml|ini|cfg)")


@dataclass
class Recording:
    finished: Finished
    exchanges: list[Exchange]  # without credentials, but with the names of their headers
    raw: list[Exchange]


class Workshop:
    def __init__(self, api: Api, config: Config, options: Options, out: Path) -> None:
        self.api, self.config, self.options, self.out = api, config, options, out
        self.target, self.suite = Target.of(api, config), open_suite(options)
        self.coverage = Coverage(selected(api, config), self.target.base_path)
        self.summary = Summary(options.agents, str(out), requests=api.downloads * (api.origin == self.target.origin))
        self.interrupted = threading.Event()
        self.secrets = Secrets()
        self.router = Router(api.operations.values(), self.target.base_path)
        self._env: dict[str, str] = {}

    @property
    def requests_left(self) -> int | None:
        return self.config.max_requests and max(0, self.config.max_requests - self.summary.requests)

    def study(self) -> None:
        """Run the user's tests, and learn from their traffic."""
        self.baseline = self._record(self.suite.run, guarded=False)
        for exchange in self.baseline.exchanges:
            self.coverage.add(exchange)
        self.summary.before = self.coverage.counts()
        sources = _sources(self.suite)
        written = "\n".join([*sources.values(), *os.environ.values()])
        users = _with_learned(self.config.users, learn_users(self.baseline.raw, self.api, written))
        self.config = self.config.model_copy(update={"users": users})
        self.credentials = Credentials(self.config, sources, self.secrets)
        self.credentials.learn_sign_ups(self.baseline.raw)
        # What the new tests can borrow is not handed to them, so that their runs prove the borrowing too.
        needed = self.credentials.needed(borrowing=self.suite.format == "pytest")
        # A model's key may be in a variable of any name, which the filter of providers' names cannot know.
        keys = {choice.api_key for choice in self.config.model.choices}
        hidden = {name: "" for name, value in os.environ.items() if value in keys}
        self._env = hidden | {name: self.credentials.values[name] for name in needed}

    def clear(self) -> None:
        """Empty the output folder, which is this run's own."""
        for path in self.out.iterdir():
            shutil.rmtree(path) if path.is_dir() and not path.is_symlink() else path.unlink()

    def record(self, run: Callable[[Mapping[str, str], Limits], Finished]) -> Recording:
        """Run new tests. Raises `Stop` if the run says nothing about them."""
        return self._record(run, guarded=True)

    def _record(self, run: Callable[[Mapping[str, str], Limits], Finished], guarded: bool) -> Recording:
        limits = Limits(self.options.test_timeout, cancelled=self.interrupted.is_set)
        variable = self.options.url_variable
        refuse = Fence(self.api, self.config, self.router).objection if guarded else None
        timeout = max(self.config.timeout, 30)
        with Recorder(
            self.target.url, config=self.config, max_requests=self.requests_left, timeout=timeout, refuse=refuse
        ) as recorder:
            finished = run(self._env | {variable: recorder.url, "API_URL": recorder.url}, limits)
        self.summary.requests += recorder.requests
        for exchange in recorder.raw:
            learn_secrets(exchange, self.secrets)
        finished.output = self.secrets.redact(finished.output)
        for result in finished.results:
            result.message = self.secrets.redact(result.message)
        if self.interrupted.is_set():
            raise Stop("interrupted", "Interrupted.")
        if recorder.refused and self.requests_left == 0:
            raise Stop(
                "max_requests", "The requests were spent before the last tests were tried (raise --max-requests)."
            )
        if not guarded:
            recorder.require_traffic(variable, finished.output)
        elif recorder.raw and not any(exchange.status for exchange in recorder.raw):
            raise Stop("service_lost", f"The service at {self.target.origin} no longer answers.")
        return Recording(finished, [redacted(exchange, self.secrets) for exchange in recorder.raw], recorder.raw)


def _with_learned(configured: dict[str, User], tables: dict[str, dict[str, Any]]) -> dict[str, User]:
    """The config's users come first. One that the suite has too is spelt as there, so that it can be borrowed."""
    users = dict(configured)
    for name, table in tables.items():
        user = User.model_validate(table)
        twin = next(
            (n for n, other in configured.items() if user.all_headers().items() <= other.all_headers().items()), None
        )
        if twin is None and len(users) < 2:
            users[name if name not in users else f"suite_{name}"] = user
        elif twin and not user.login and users[twin] == User(headers=user.all_headers()):
            users[twin] = user
    return users


def _sources(suite: Suite) -> dict[Path, str]:
    """The files in which a suite may keep its credentials."""
    folders = {path.parent for path in suite.files}
    nearby = [path for folder in folders for path in walk(folder) if _SETTINGS.fullmatch(path.name)]
    return suite.files | suite.helpers | read_all([*nearby[:50], suite.options.config_file.resolve()])
