"""`restwright.toml`, as typed settings."""

from restwright.config.loading import load_config
from restwright.config.settings import Config, Hints, Known, WriteMode
from restwright.config.users import User

__all__ = ["Config", "Hints", "Known", "User", "WriteMode", "load_config"]
