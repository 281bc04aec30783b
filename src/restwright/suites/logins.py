"""How an exported suite logs in: as the config says, with an environment variable for every credential.

The many ways to configure a login come down to one form here, so that the support code of each language stays short.
"""

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from restwright.config import Config, User, build_config, variables_in, without_secrets
from restwright.config.auth_files import read_auth_file
from restwright.config.loading import DEFAULT_PATH, read_toml
from restwright.config.users import TOKEN
from restwright.scenario import Role
from restwright.spec.references import pointer_keys
from restwright.suites.naming import RESERVED, Names, identifier
from restwright.suites.trees import Unsupported

ANONYMOUS, INVALID = "anonymous", "impostor"
Table = dict[str, Any]


@dataclass
class Logins:
    users: dict[str, Table] = field(default_factory=dict)  # by the name of their client; secrets are `${NAME}`
    values: dict[str, str] = field(default_factory=dict, repr=False)
    """The environment in which a suite logs in as the config does. It is never written to a file."""
    clients: dict[str, str] = field(default_factory=dict)  # by the user's name in the config

    @staticmethod
    def of(source: Config | Mapping[str, Table]) -> "Logins":
        """The logins of a config, or of its `users` tables."""
        config = source if isinstance(source, Config) else build_config({"users": dict(source)})
        logins, taken = Logins(), Names([*RESERVED, ANONYMOUS, INVALID])
        for name, user in config.users.items():
            variable = taken.take(identifier(name, "user"), f"{name}_user")
            table, values = without_secrets(variable, user)
            logins.users[variable] = _plain(table, user)
            logins.clients[name] = variable
            logins.values |= values
        tls = config.tls
        connection = {"API_CA": tls.ca, "API_CERT": tls.cert, "API_CERT_KEY": tls.key, "API_PROXY": config.proxy}
        connection["API_VERIFY"] = None if tls.verify else "false"
        logins.values |= {name: value for name, value in connection.items() if value}
        return logins

    @staticmethod
    def read(path: str | Path | None = None, names: Sequence[str] = ()) -> "Logins":
        """The logins of a config file, by default `restwright.toml`. Its variables need not be set.

        `names` are the users of the run. One that the file lacks is taken to send an Authorization header.
        """
        file = Path(path or DEFAULT_PATH)
        data = read_toml(file, "config") if path or file.exists() else {}
        data = {key: data[key] for key in ("users", "auth_file", "tls", "proxy") if key in data}
        config = _with_stand_ins(data, file)
        if config.auth_file:
            auth_file = file.parent / os.path.expanduser(config.auth_file)
            listed = _with_stand_ins({"users": read_auth_file(auth_file)}, auth_file).users
            config.users |= {name: user for name, user in listed.items() if name not in config.users}
        unknown = User(headers={"Authorization": "unknown"})
        config.users = {name: config.users.get(name, unknown) for name in names} or config.users
        return Logins.of(config)

    @property
    def variables(self) -> list[str]:
        """The names by which tests know their clients."""
        return [*self.users, ANONYMOUS, INVALID] if self.users else ["client"]

    @property
    def environment(self) -> list[str]:
        """The environment variables that a suite needs besides API_URL."""
        return list(self.values)

    def variable(self, role: Role) -> str:
        if role not in ("first", "second", "anonymous", "invalid"):
            if role not in self.clients:
                raise Unsupported(f"no user {role} is configured")
            return self.clients[role]
        if len(self.users) < {"second": 2, "invalid": 1}.get(role, 0):
            raise Unsupported(f"no {role} user is configured")
        return self.variables[{"first": 0, "second": 1, "anonymous": -2, "invalid": -1}[role] if self.users else 0]


def _with_stand_ins(data: Table, file: Path) -> Config:
    """A variable that is not set stands for itself."""
    return build_config(data, str(file), {name: f"${{{name}}}" for name in variables_in(data)} | dict(os.environ))


def _plain(table: Table, user: User) -> Table:
    plain: Table = {key: table[key] for key in ("headers", "query", "cookies", "basic", "logged_out") if key in table}
    if "bearer" in table or (user.has_token and not user.places_token):
        plain["headers"] = {"Authorization": f"Bearer {table.get('bearer', TOKEN)}"} | plain.get("headers", {})
    if user.login:
        login = {key.removesuffix("_body"): value for key, value in table["login"].items() if key != "keep_cookies"}
        token = {"token": _token_place(user.login.token)} if user.login.token else {}
        plain["login"] = login | token | {"method": user.login.method, "cookies": user.login.sends_cookies}
    elif user.oauth2:
        plain["login"] = _token_request(table["oauth2"])
    return plain


def _token_place(source: str) -> list[str]:
    if source.startswith("body/"):
        return ["body", *pointer_keys(source.removeprefix("body"))]
    return source.split(".", -1 if source.startswith("body") else 1)


def _token_request(grant: Table) -> Table:
    kind = "refresh_token" if "refresh_token" in grant else "password" if "username" in grant else "client_credentials"
    keys = {"refresh_token": ["refresh_token"], "password": ["username", "password"]}.get(kind, [])
    login: Table = {"url": grant["token_url"], "method": "POST", "token": ["body", "access_token"], "cookies": False}
    if "client_secret" in grant and grant.get("client_auth") != "body":
        login["basic"] = {"username": grant.get("client_id", ""), "password": grant["client_secret"], "encoded": True}
    else:
        keys += ["client_id", "client_secret"]
    scope = {"scope": " ".join(grant["scopes"])} if grant.get("scopes") else {}
    form = {"grant_type": kind, **{key: grant[key] for key in keys if key in grant}, **scope, **grant.get("form", {})}
    return login | {"form": form}
