"""Real services, each started empty on loopback. `python -m benchmarks.services NAME` keeps one running."""

import base64
import json
import os
import pwd
import shutil
import signal
import time
import urllib.request
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import click

from benchmarks import machine

USERS = ("alice", "bob")
PASSWORD = "Benchmark-0nly"
_START_SECONDS = 300
_direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@dataclass
class Service:
    origin: str
    base_path: str
    document_path: str
    exclude: tuple[str, ...] = ()  # operations that call other hosts or lock the tester out
    users: dict[str, str] = field(default_factory=dict)  # each user's Authorization header

    @property
    def url(self) -> str:
        return self.origin + self.base_path

    @property
    def document(self) -> str:
        return self.origin + self.document_path

    def call(self, method: str, path: str, body: Any = None, user: str | None = None) -> Any:
        """The JSON answer to a request that must succeed."""
        headers = {"Content-Type": "application/json"} | ({"Authorization": self.users[user]} if user else {})
        data = None if body is None else json.dumps(body).encode()
        with _direct.open(urllib.request.Request(self.url + path, data, headers, method=method), timeout=60) as answer:
            return json.load(answer)

    def read_document(self) -> bytes:
        with _direct.open(self.document, timeout=60) as answer:
            return answer.read()

    def config(self) -> str:
        """The text of a restwright.toml."""
        lines = [f'url = "{self.url}"', f"exclude = {json.dumps(self.exclude)}"]
        lines += [f'\n[users.{name}]\nheaders.Authorization = "{value}"' for name, value in self.users.items()]
        return "\n".join(lines) + "\n"


_KINTO_INI = """
[server:main]
use = egg:waitress#main
host = 127.0.0.1
port = %(http_port)s

[app:main]
use = egg:kinto
kinto.storage_backend = kinto.core.storage.memory
kinto.cache_backend = kinto.core.cache.memory
kinto.permission_backend = kinto.core.permission.memory
kinto.userid_hmac_secret = benchmark
kinto.includes = kinto.plugins.accounts
kinto.account_create_principals = system.Everyone
kinto.account_cache_ttl_seconds = 3600
kinto.bucket_create_principals = system.Authenticated
multiauth.policies = account
multiauth.policy.account.use = kinto.plugins.accounts.AccountsPolicy
"""


@contextmanager
def kinto(program: str | Path | None = None) -> Iterator[Service]:
    program, port = program or machine.installed("kinto"), machine.free_port()
    exclude = ("^(PUT|PATCH|DELETE) /accounts", "/batch$", "/__user_data__")
    service = Service(f"http://127.0.0.1:{port}", "/v1", "/v1/__api__", exclude)
    with _folder() as home:
        (home / "kinto.ini").write_text(_KINTO_INI)
        command = [program, "start", "--ini", "kinto.ini", "--port", str(port)]
        with _serving(service, command, home, env=machine.bare_environment(home)):
            for user in USERS:
                service.call("PUT", f"/accounts/{user}", {"data": {"password": PASSWORD}})
                service.users[user] = f"Basic {base64.b64encode(f'{user}:{PASSWORD}'.encode()).decode()}"
            yield service


_GITEA_INI = """
RUN_USER = {account}
WORK_PATH = {home}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
; Links follow the Host header, so that they lead through a proxy.
PUBLIC_URL_DETECTION = auto
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
SQLITE_JOURNAL_MODE = WAL
[security]
INSTALL_LOCK = true
DISABLE_WEBHOOKS = true
[repository]
DISABLE_MIGRATIONS = true
[mirror]
ENABLED = false
[cron.update_checker]
ENABLED = false
[log]
LEVEL = Warn
"""


@contextmanager
def gitea() -> Iterator[Service]:
    program, port = machine.installed("gitea"), machine.free_port()
    exclude = (
        " /admin/",
        "/activitypub/",
        "/hooks",
        "/repos/migrate",
        "mirror",
        "/dispatches",
        "^DELETE /users/.*/tokens",
    )
    service = Service(f"http://127.0.0.1:{port}", "/api/v1", "/swagger.v1.json", exclude)
    # Gitea refuses to run as root, and another account may be unable to read root's cache: it gets a copy.
    account = pwd.getpwuid(os.geteuid()) if os.geteuid() else pwd.getpwnam("nobody")
    with _folder() as home:
        command = [shutil.copy(program, home), "--config", home / "app.ini"]
        (home / "app.ini").write_text(_GITEA_INI.format(account=account.pw_name, home=home, port=port))
        options: dict[str, Any] = {"env": machine.bare_environment(home) | {"USER": account.pw_name}}
        if not os.geteuid():
            options |= {"user": account.pw_uid, "group": account.pw_gid, "extra_groups": []}
            for path in (home, home / "app.ini"):
                os.chown(path, account.pw_uid, account.pw_gid)

        def manage(arguments: str) -> str:
            return machine.output_of([*command, *arguments.split()], cwd=home, **options)

        manage("migrate")
        for user in USERS:
            manage(
                f"admin user create --username {user} --password {PASSWORD} --email {user}@example.test"
                " --admin=false --must-change-password=false"
            )
            token = manage(f"admin user generate-access-token --username {user} --scopes all --raw").split()[-1]
            service.users[user] = f"token {token}"
        with _serving(service, [*command, "web"], home, **options):
            yield service


@contextmanager
def prefect() -> Iterator[Service]:
    program, port = machine.installed("prefect"), machine.free_port()
    exclude = ("/collections/views/", r"^(POST|PUT|PATCH) /automations/(\{id\})?$", "/ui/schemas/validate")
    service = Service(f"http://127.0.0.1:{port}", "/api", "/api/openapi.json", exclude)
    command = [program, "server", "start", "--no-services", "--analytics-off", "--host=127.0.0.1", f"--port={port}"]
    with _folder() as home:
        quiet = {"PREFECT_SERVER_UI_ENABLED": "false", "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false"}
        with _serving(service, command, home, env=machine.bare_environment(home) | quiet):
            yield service


SERVICES = {"kinto": kinto, "gitea": gitea, "prefect": prefect}


@contextmanager
def _folder() -> Iterator[Path]:
    with TemporaryDirectory(prefix="restwright-bench-", ignore_cleanup_errors=True) as name:
        yield Path(name)


@contextmanager
def _serving(service: Service, command: list[Any], home: Path, **options: Any) -> Iterator[None]:
    log, deadline = home / "service.log", time.monotonic() + _START_SECONDS
    with machine.background(command, log, cwd=home, **options) as process:
        while not _answers(service):
            if process.poll() is not None or time.monotonic() > deadline:
                raise click.ClickException(f"{command[0]} did not start:\n{log.read_text(errors='replace')[-2000:]}")
            time.sleep(0.3)
        yield


def _answers(service: Service) -> bool:
    with suppress(OSError):
        return bool(service.read_document())
    return False


@click.command()
@click.argument("name", type=click.Choice(list(SERVICES)))
@click.option("--shared-network", is_flag=True, help="Listen on the machine's loopback; the service can then call out.")
def main(name: str, shared_network: bool) -> None:
    """Keep a fresh service running until Ctrl-C, and print a restwright.toml for it."""
    machine.installed(name)
    isolated = not shared_network and machine.isolate()
    machine.unwind_on_termination()
    with suppress(KeyboardInterrupt), SERVICES[name]() as service:
        enter = f"nsenter --target {os.getpid()} --net {'--user --preserve-credentials ' * bool(os.geteuid())}"
        click.echo(f"# {name} {machine.VERSIONS[name]} runs until Ctrl-C or `kill {os.getpid()}`.")
        click.echo(f"# {enter * isolated}restwright run {service.document} --writes any")
        click.echo(service.config(), nl=False)
        signal.pause()


if __name__ == "__main__":
    main()
