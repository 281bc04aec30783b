"""What a team's config says about a report: which findings are known, and what the run had to achieve."""

import re
from collections.abc import Iterator

from restwright.config import Config, Known, Require
from restwright.scenario import Finding, Report

CHANGE = "change-"  # begins the cause of each finding of `diff`
_NAMED = 3


def apply_gate(report: Report, config: Config, is_diff: bool = False) -> None:
    for finding in report.findings:
        known = any(not entry.has_expired for entry in entries_of(finding, config))
        finding.status = "known" if known else "new"
    report.unmet = list(_unmet(report, config.require))
    if report.stop_reason == "done":
        matched = [entry for finding in report.findings for entry in entries_of(finding, config)]
        # A run never finds what `diff` does, nor the other way round.
        ours = [entry for entry in config.known if (entry.cause or "").startswith(CHANGE) == is_diff]
        report.stale_known = [entry.id for entry in ours if entry not in matched]


def entries_of(finding: Finding, config: Config) -> list[Known]:
    """The `[[known]]` entries of a finding, expired ones too."""
    return [entry for entry in config.known if entry.names([finding.id, *finding.aliases], finding.cause)]


def _unmet(report: Report, require: Require) -> Iterator[str]:
    for pattern in require.operations:
        matching = [result for result in report.operations if re.search(pattern, result.operation)]
        failed = [result.operation for result in matching if not result.succeeded]
        if not matching:
            yield f"`{pattern}` matches no operation under test"
        elif failed:
            more = f" and {len(failed) - _NAMED} more" if len(failed) > _NAMED else ""
            yield f"{', '.join(failed[:_NAMED])}{more} did not succeed"
    if 100 * report.reached < require.share * len(report.operations):
        yield f"{report.reached} of {len(report.operations)} operations succeeded, which is under {require.share:g}%"
    if require.finished and report.unfinished:
        yield f"{len(report.unfinished)} of the checks did not finish"
