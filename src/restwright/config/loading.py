"""Reading the config file."""

import os
import re
import tomllib
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from restwright.config.settings import Config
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
    data = _expand(read_toml(file, "config"), file) if path or file.exists() else {}
    try:
        return Config.model_validate(data | {key: value for key, value in overrides.items() if value is not None})
    except ValidationError as error:
        problems = "; ".join(f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise RestwrightError(f"Bad setting: {problems}.", "See docs/configuration.md for the keys.") from None


def _expand(value: Any, file: Path) -> Any:
    def variable(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise RestwrightError(f"{file} uses ${{{match[1]}}}, which is not set.", f"Export {match[1]} first.")
        return os.environ[match[1]]

    if isinstance(value, dict):
        return {key: _expand(child, file) for key, child in value.items()}
    if isinstance(value, list):
        return [_expand(child, file) for child in value]
    return re.sub(r"\$\{(\w+)\}", variable, value) if isinstance(value, str) else value
