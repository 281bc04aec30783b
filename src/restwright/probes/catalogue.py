"""Each check, explained with an example."""

import tomllib
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from restwright.readers.prose.text import sentences

_PACKAGES = ("probes", "explorer", "baseline")  # each has its checks.toml


@dataclass(frozen=True)
class Explanation:
    family: str
    rule: str
    example: str


@cache
def explanations() -> dict[str, Explanation]:
    found: dict[str, Explanation] = {}
    for package in _PACKAGES:
        file = files("restwright") / package / "checks.toml"
        families = tomllib.loads(file.read_text(encoding="utf-8")) if file.is_file() else {}
        for family, checks in families.items():
            found |= {name: Explanation(family, *texts) for name, texts in checks.items()}
    return found


def title_of(check: str) -> str:
    """The correct behaviour, as the title of a scenario."""
    explanation = explanations().get(check)
    return sentences(explanation.rule)[0].removesuffix(".") if explanation else check
