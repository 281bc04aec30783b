"""What the user asks of an amplification."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Mode = Literal["none", "single", "multi"]


@dataclass(frozen=True)
class Options:
    tests: Path
    out: Path
    agents: Mode = "none"
    runner: str | None = None  # the Python interpreter, or Maven or Gradle with any arguments
    url_variable: str = "API_URL"
    config_file: Path = Path("restwright.toml")  # new tests may read credentials from it
    rounds: int = 3
    repairs: int = 2  # of one test
    test_timeout: float = 600  # seconds for one run of test code
    approve: Callable[[str], bool] = lambda code: False  # whether code that a model wrote may run
    notify: Callable[[str], None] = lambda text: None
