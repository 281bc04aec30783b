"""Each check, explained with an example."""

import tomllib
from dataclasses import dataclass
from importlib.resources import files


@dataclass(frozen=True)
class Explanation:
    family: str
    rule: str
    example: str


def explanations() -> dict[str, Explanation]:
    families = tomllib.loads(files("restwright.probes").joinpath("checks.toml").read_text(encoding="utf-8"))
    return {name: Explanation(family, *texts) for family, checks in families.items() for name, texts in checks.items()}
