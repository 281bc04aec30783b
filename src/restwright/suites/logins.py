"""How an exported suite logs in: the config's kinds of login, with environment variables for every credential."""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from restwright.config.loading import DEFAULT_PATH, read_toml
from restwright.scenario import Role
from restwright.suites.naming import RESERVED, Names, identifier
from restwright.suites.trees import Unsupported

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_SCHEME = re.compile(r"(bearer|basic|token) ", re.I)
ANONYMOUS, INVALID = "anonymous", "impostor"


@dataclass
class Logins:
    users: dict[str, dict[str, Any]] = field(default_factory=dict)  # by variable; `${NAME}` stands for each secret

    @staticmethod
    def read(config: str | Path | None = None, names: Sequence[str] = ()) -> "Logins":
        """The logins of a config file, by default `restwright.toml` if there is one.

        `names` are the users of the run. One that the file lacks is taken to send an Authorization header.
        """
        file = Path(config or DEFAULT_PATH)
        tables = read_toml(file, "config").get("users", {}) if config or file.exists() else {}
        taken, users = Names([*RESERVED, ANONYMOUS, INVALID]), {}
        for name in list(names or tables)[:2]:
            variable = taken.take(identifier(name, "user"), f"{name}_user")
            users[variable] = _without_secrets(tables.get(name) or {"headers": {"Authorization": ""}}, variable)
        return Logins(users)

    @property
    def variables(self) -> list[str]:
        """The names by which tests know their clients."""
        return [*self.users, ANONYMOUS, INVALID] if self.users else ["client"]

    @property
    def environment(self) -> list[str]:
        """The environment variables that hold the credentials."""
        return list(dict.fromkeys(_VARIABLE.findall(json.dumps(self.users))))

    def variable(self, role: Role) -> str:
        if len(self.users) < {"second": 2, "invalid": 1}.get(role, 0):
            raise Unsupported(f"no {role} user is configured")
        return self.variables[{"first": 0, "second": 1, "anonymous": -2, "invalid": -1}[role] if self.users else 0]


def _without_secrets(table: dict[str, Any], user: str) -> dict[str, Any]:
    def hidden(name: str, value: str) -> str:
        scheme = match[0] if (match := _SCHEME.match(value)) else ""
        if _VARIABLE.fullmatch(value.removeprefix(scheme)):
            return value
        return f"{scheme}${{{identifier(f'{user}_token' if scheme else f'{user}_{name}').upper()}}}"

    return {"headers": {name: hidden(name, value) for name, value in table.get("headers", {}).items()}}
