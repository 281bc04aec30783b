"""Reading the config file."""

import os
import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from restwright.config.mistakes import describe
from restwright.config.settings import Config
from restwright.config.variables import expand, remember_spelling, variables_in
from restwright.errors import RestwrightError
from restwright.files import read_text

DEFAULT_PATH = Path("restwright.toml")
_LOCAL_KEYS = ("reset", "hooks", "facts", "learn")
_TOML_TIPS = {
    r'"[^"\n]*\\[^"\\nt]': "Put a value with backslashes in 'single quotes'.",
    "[\u2018\u2019\u201c\u201d]": "Replace the curly quotes with straight ones.",
    "\u00a0": "Replace the non-breaking spaces with plain ones.",
    r'^\s*(\{|"?[\w-]+"?:)': "It looks like YAML or JSON; TOML is written key = value.",
    r"=\s*[^\s\"'\[{\d]": "Put text in quotes.",
}


def read_toml(path: Path, what: str) -> dict[str, Any]:
    text = read_text(path, what)
    try:
        return tomllib.loads(text)
    except (ValueError, RecursionError) as error:
        place = re.search(r"line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1 if place else -1][:1000]
        tip = next((tip for sign, tip in _TOML_TIPS.items() if re.search(sign, line)), "Correct it there.")
        raise RestwrightError(f"The {what} {path} is not valid TOML: {error}.", tip) from None


def load_config(path: str | Path | None = None, **overrides: Any) -> Config:
    """The given file, else `restwright.toml` if there is one. An override of None is no override."""
    file = Path(path or DEFAULT_PATH)
    data = read_toml(file, "config") if path or file.exists() else {}
    source = str(file) if data else "the options"
    given = {key: value for key, value in overrides.items() if value is not None}
    config = build_config(data | given, source, from_user=True)

    def beside_config(name: str | None) -> str | None:
        return name and str(file.parent / os.path.expanduser(name))

    if "facts" not in given:
        config.facts = beside_config(config.facts)
    if "hooks" not in given:
        config.hooks = beside_config(config.hooks)
    if "learn" not in given:
        config.learn = [str(beside_config(name)) for name in config.learn]
    tls = config.tls
    tls.ca, tls.cert, tls.key = map(beside_config, (tls.ca, tls.cert, tls.key))
    if auth_file := beside_config(config.auth_file):
        from restwright.config.auth_files import read_auth_file  # only this needs YAML

        listed = build_config({"users": read_auth_file(Path(auth_file))}, auth_file).users
        config.users |= {name: user for name, user in listed.items() if name not in config.users}
    return config


def build_config(
    data: dict[str, Any], source: str = "the config", environ: Mapping[str, str] = os.environ, from_user: bool = False
) -> Config:
    """Settings from the tables of a config, with `${NAME}` taken from `environ`. No file is read.

    Only settings `from_user`, that is from the command line or the user's own file, may run code or name local files.
    """
    local = [key for key in _LOCAL_KEYS if data.get(key)]
    if local and not from_user:
        raise RestwrightError(
            f"`{local[0]}` cannot be set in {source}.", "Give it on the command line or in your own restwright.toml."
        )
    if isinstance(data.get("format"), int) and data["format"] > 1:
        raise RestwrightError(f"{source} has format {data['format']}, which is newer.", "Upgrade restwright.")
    try:
        names = variables_in(data)
        # CI systems hand over a secret that is missing as an empty one.
        if unset := [name for name in names if not environ.get(name, "").strip()]:
            state = "empty" if unset[0] in environ else "not set"
            raise RestwrightError(f"{source} uses ${{{unset[0]}}}, which is {state}.", f"Export {', '.join(unset)}.")
        values = {name: environ[name].rstrip("\r\n") for name in names}  # a secret read from a file ends its line
        config = Config.model_validate(expand(data, values))
    except RecursionError:
        raise RestwrightError(f"{source} is nested too deeply.", "Flatten it.") from None
    except ValidationError as error:
        raise RestwrightError(
            f"Bad settings in {source}:\n{describe(error, Config)}", "docs/configuration.md lists the keys."
        ) from None
    config._hint_variables = {name: values[name] for name in variables_in(data.get("hints", {}))}
    for name, user in config.users.items():
        remember_spelling(user, data["users"][name], values)
    return config
