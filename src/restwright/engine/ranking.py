"""The order of findings, so that the first screen of a large run shows what matters most."""

from collections import Counter
from collections.abc import Iterable

from restwright.scenario import Finding

SEVERITIES = ("bug", "question", "enhancement")  # the gravest first
_USUAL_HARM = 0.5
_HARM = {
    check: harm
    for harm, checks in {
        1.0: "foreign-write foreign-read no-credentials-needed bad-credentials-accepted write-only-shown",
        0.9: "rule hook lost-record lost-write update-clobbers bystander-changed refused-write-applied",
        0.85: "race history-rewritten read-only-written wrong-parent stale-write-accepted",
        0.8: "restored-twice not-restored limit-exceeded",
        0.7: "forbidden-transition derived-value duplicate-accepted delete-ignored deleted-comes-back deleted-in-use",
        0.6: "crash",
        0.3: "invalid-input-accepted response-schema media-type page-too-long wrong-location",
    }.items()
    for check in checks.split()
}
_PER_OPERATION = 0.01
_PER_REPEAT = 0.05  # the tenth finding of one check says less than the first of another


def harm_of(check: str) -> float:
    return _HARM.get(check, _USUAL_HARM)


def ranked(findings: Iterable[Finding]) -> list[Finding]:
    def weight(finding: Finding) -> float:
        return finding.rank + _PER_OPERATION * min(len(finding.related_operations), 9)

    repeats: Counter[tuple[str, str]] = Counter()
    places = {}
    ordered = sorted(findings, key=lambda finding: (-weight(finding), finding.operation, finding.check))
    for finding in ordered:
        kind = finding.severity, finding.check
        places[finding.id] = SEVERITIES.index(finding.severity), _PER_REPEAT * repeats[kind] - weight(finding)
        repeats[kind] += 1
    return sorted(ordered, key=lambda finding: places[finding.id])
