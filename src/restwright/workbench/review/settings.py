"""A project's settings as the engine's `Config`. Credentials are read from the environment, and only when needed."""

import os
import re
import tomllib
from typing import Any
from urllib.parse import urlsplit

from restwright.config import Config, build_config, variables_in, without_secrets
from restwright.config.model import ModelSettings
from restwright.errors import RestwrightError
from restwright.workbench.store import Project

_SOURCE = "the project"
_CREDENTIAL = re.compile(r"token|key|secret|session|signature|pass|credential|jwt|auth", re.I)
_NOT_SECRET = re.compile(r".*_(USER|USERNAME|LOGIN|EMAIL|CLIENT_ID|AUDIENCE|TENANT|TENANT_ID|VERSION|AGENT)_*")
_NOT_IN_SETTINGS = {
    **dict.fromkeys(("url", "writes", "rules", "auth_file"), "Use the project's own fields."),
    **dict.fromkeys(("reset", "hooks"), "It runs code on the workers, so only the command line takes it."),
    **dict.fromkeys(("facts", "learn"), "It names a file on the workers. Correct facts on the project's Facts page."),
}


def config_of(project: Project) -> Config:
    """With the credentials, for work that reaches the service."""
    if unset := unset_variables(project):
        raise RestwrightError(
            f"The project needs {', '.join(unset)} from the environment.",
            "Export the credentials where `restwright ui` and each worker start.",
        )
    config = build_config(_tables(project), _SOURCE)
    tls = config.tls  # scripts run in a folder of their own
    tls.ca, tls.cert, tls.key = (
        name and os.path.abspath(os.path.expanduser(name)) for name in (tls.ca, tls.cert, tls.key)
    )
    return config


def download_config(project: Project) -> Config:
    """For fetching the document. The credentials may be set only where the workers run."""
    if not unset_variables(project):
        return config_of(project)
    usable = {key: value for key, value in _tables(project).items() if _all_set(value)}
    return build_config(usable, _SOURCE)


def _all_set(value: Any) -> bool:
    return all(os.environ.get(name, "").strip() for name in variables_in(value))


def public_config(project: Project) -> Config:
    """With `${NAME}` in place of each credential."""
    tables = _tables(project)
    return build_config(tables, _SOURCE, {name: f"${{{name}}}" for name in variables_in(tables)})


def unset_variables(project: Project) -> list[str]:
    return [name for name in variables_in(_tables(project)) if not os.environ.get(name, "").strip()]


def _tables(project: Project) -> dict[str, Any]:
    """What a restwright.toml with the same settings would hold."""
    try:
        tables = tomllib.loads(project.settings)
    except (ValueError, RecursionError) as error:
        raise RestwrightError(f"The settings are not valid TOML: {error}.", "Correct them.") from None
    for key, tip in _NOT_IN_SETTINGS.items():
        if key in tables:
            raise RestwrightError(f"`{key}` cannot be among the further settings.", tip)
    users = {
        user["name"]: {"headers": {user["header"]: f"{user['scheme']} ${{{user['variable']}}}".strip()}}
        for user in project.users
    }
    further = tables.get("users", {})
    chosen = {"url": project.url or None, "writes": None if project.writes == "default" else project.writes}
    return tables | chosen | {"users": users | further if isinstance(further, dict) else further}


def check_settings(project: Project) -> None:
    if len({user["name"] for user in project.users}) < len(project.users):
        raise RestwrightError("Two users have the same name.", "Rename one.")
    config, declared = public_config(project), variables_in(_tables(project))
    written_out = [
        f"A setting of the user {name}"
        for name, user in config.users.items()
        for variable in without_secrets(name, user)[1]
        if variable not in declared and not _NOT_SECRET.fullmatch(variable)
    ]
    choices = config.model.choices
    others = [("tls.key_password", config.tls.key_password), *(("A model's api_key", c.api_key) for c in choices)]
    written_out += [what for what, value in others if value and not variables_in(value)]
    if written_out:
        raise RestwrightError(
            f"{written_out[0]} looks like a credential, and the workbench stores none.",
            'Name an environment variable in its place, as in "Bearer ${ALICE_TOKEN}".',
        )
    for address in filter(None, (project.url, config.proxy, *(choice.url for choice in choices))):
        check_address(address)
    _check_model(config.model)


def _check_model(model: ModelSettings) -> None:
    """What can be told without the provider's key, which may be set only where the workers run."""
    if model.model_fields_set and not model.name:
        raise RestwrightError("`[model]` names no model, so it would be ignored.", "Set its `name`, or take it out.")
    for choice in [model, *map(model.choice_for, model.agents)] if model.name else []:
        if choice.url and not re.match(r"https?://[^/\s]|\$\{", choice.url):
            raise RestwrightError(f"{choice.url} is not a model's address.", "Write it as http://127.0.0.1:11434/v1.")
        if not choice.url and ":" not in str(choice.name):
            raise RestwrightError(
                f"The model {choice.name} has neither a provider nor a `url`.",
                "Write openai:NAME, anthropic:NAME or google:NAME, or give the `url` of its server.",
            )


def check_address(address: str) -> None:
    try:
        parts = urlsplit(address)
    except ValueError:
        raise RestwrightError(f"{address} is not an address.", "Write it as http://127.0.0.1:8000.") from None
    if (parts.username or _CREDENTIAL.search(parts.query)) and not variables_in(address):
        raise RestwrightError("An address holds a credential, and the workbench stores none.", "Add a user instead.")


def in_settings_terms(text: str) -> str:
    """The engine's advice names options of the command line, which a project has as settings."""
    text = re.sub(r"--writes (none|own|any)\b", r"“Writes: \1” in the settings", text)
    return re.sub(r"--max-(requests|time)\b", r"`max_\1` in the further settings", text)
