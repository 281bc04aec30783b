"""Telling a login that no longer works from a 401 that is the service's answer to the test."""

import asyncio

from restwright.config import Config
from restwright.runner import Budget, Runner, Stop, Target, selected
from restwright.scenario import Effect, Scenario, Step
from restwright.spec import Api

_WITNESSES = 5


def roles_of(config: Config) -> dict[str, str]:
    """The name of each user, by the role in which steps name them."""
    names = list(config.users)
    return dict(zip(["first", "second", *names[2:]], names, strict=False))


def login_problem(api: Api, config: Config) -> str:
    """What is wrong with the users' credentials now; empty if nothing shows."""
    try:
        refused = asyncio.run(_refused_users(api, config))
    except Stop as stop:
        return stop.detail if stop.reason == "login_lost" else ""
    if not refused:
        return ""
    return f"The service refuses the credentials of {' and '.join(refused)}. Renew them where the workers start."


async def _refused_users(api: Api, config: Config) -> list[str]:
    """A user is refused if no read that needs a login works for them, and one says that they are logged out."""
    reads = [op for op in selected(api, config) if op.method == "GET" and not any(p.required for p in op.parameters)]
    witnesses = sorted(reads, key=lambda operation: not operation.secured)[:_WITNESSES]
    async with Runner(Target.of(api, config), config, Budget(None), None) as runner:

        async def status(operation: str, role: str) -> int:
            [outcome] = await runner.replay(Scenario("", [Step("witness", operation, role, effect=Effect("read"))]))
            return outcome.status

        private = [read.name for read in witnesses if 400 <= await status(read.name, "anonymous") < 500]
        refused = []
        for role, name in roles_of(config).items():
            statuses = [await status(operation, role) for operation in private]
            logged_out = any(code in config.users[name].logged_out for code in statuses)
            if logged_out and not any(200 <= code < 300 for code in statuses):
                refused.append(name)
    return refused
