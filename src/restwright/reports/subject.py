"""What a file format is rendered from."""

from dataclasses import dataclass
from importlib.metadata import version

from restwright.config import Hints
from restwright.reports import text
from restwright.reports.steps import step_lines
from restwright.scenario import Finding, Report
from restwright.spec import Api


@dataclass(frozen=True)
class Subject:
    report: Report
    api: Api
    hints: Hints

    def details(self, finding: Finding) -> str:
        """A finding as plain, printable lines."""
        steps = step_lines(finding, self.report.users)
        return "\n".join([*text.grounds(finding), *steps, f"   {text.contrast(finding)}"])


def tool_version() -> str:
    return version("restwright")
