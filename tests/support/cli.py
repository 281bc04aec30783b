"""Calling restwright as a user does."""

import os
import subprocess
import sys
from pathlib import Path

from restwright import demo
from restwright.api import run_with
from restwright.config import Config


def restwright(*arguments, env=None, timeout=180):
    """The finished process, with text output."""
    command = [sys.executable, "-m", "restwright", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True, timeout=timeout, env=os.environ | (env or {}))


def write_demo_config(*settings):
    """Each setting is a line for the top of the file."""
    tables = (
        f'[users.{name}]\nheaders.Authorization = "{u["headers"]["Authorization"]}"\n' for name, u in demo.USERS.items()
    )
    Path("restwright.toml").write_text("\n".join([*settings, *tables]))


def run_demo(service, **settings):
    """The report of an in-process run against the demo service."""
    return run_with(service.document, Config.model_validate({"users": demo.USERS, "explore": False, **settings}))
