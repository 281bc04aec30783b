"""The support code that is copied into a suite."""

from importlib.resources import files


def template(path: str) -> str:
    return files("restwright.suites").joinpath(f"support/{path}.txt").read_text(encoding="utf-8")
