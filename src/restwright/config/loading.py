"""Reading the config file."""

import os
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


def read_toml(path: Path, what: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, what))
    except (ValueError, RecursionError) as error:
        raise RestwrightError(f"The {what} {path} is not valid TOML: {error}.", "Correct it there.") from None


def load_config(path: str | Path | None = None, **overrides: Any) -> Config:
    """The given file, else `restwright.toml` if there is one. An override of None is no override."""
    file = Path(path or DEFAULT_PATH)
    data = read_toml(file, "config") if path or file.exists() else {}
    return build_config(data | {key: value for key, value in overrides.items() if value is not None}, str(file))


def build_config(data: dict[str, Any], source: str = "the config", environ: Mapping[str, str] = os.environ) -> Config:
    """Settings from the tables of a config, with `${NAME}` taken from `environ`. No file is read."""
    if unset := [name for name in variables_in(data) if name not in environ]:
        raise RestwrightError(f"{source} uses ${{{unset[0]}}}, which is not set.", f"Export {', '.join(unset)} first.")
    try:
        config = Config.model_validate(expand(data, environ))
    except ValidationError as error:
        raise RestwrightError(
            f"Bad settings in {source}:\n{describe(error, Config)}", "docs/configuration.md lists the keys."
        ) from None
    for name, user in config.users.items():
        remember_spelling(user, data["users"][name], environ)
    return config
