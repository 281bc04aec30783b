"""`restwright.toml`, as typed settings."""

from restwright.config.loading import build_config, load_config
from restwright.config.settings import Config, Hints, Known, Require, WriteMode
from restwright.config.users import User
from restwright.config.variables import variables_in, without_secrets

__all__ = [
    "Config",
    "Hints",
    "Known",
    "Require",
    "User",
    "WriteMode",
    "build_config",
    "load_config",
    "variables_in",
    "without_secrets",
]
