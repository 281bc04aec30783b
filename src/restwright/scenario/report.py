"""What a run found, and its saved form."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

import pydantic_core
from pydantic import TypeAdapter, ValidationError

from restwright.errors import RestwrightError
from restwright.files import read_text, write_text
from restwright.scenario.check import Ground, Severity
from restwright.scenario.model import Role, Scenario

FORMAT = 1
T = TypeVar("T")
_STOP_STATUSES = {"interrupted": 130, "internal_error": 4, "hook_failed": 2}  # these outrank any finding
_LOSSES = ("service_lost", "login_lost", "reset_failed")


@dataclass
class Evidence:
    """What one step of a finding's scenario sent and received when it last ran."""

    step: str
    user: Role
    method: str
    url: str
    status: int
    request_headers: dict[str, str] = field(default_factory=dict)
    request_body: str | None = None
    response: str = ""  # its first 2,000 characters
    request_base64: str | None = None  # the body, where it is not text


@dataclass
class Finding:
    id: str
    check: str
    severity: Severity
    ground: Ground
    source: str  # probe, rule or model
    status: str  # new or known
    operation: str
    related_operations: list[str]
    summary: str
    scenario: Scenario  # its last step holds the check that failed
    subject: str = ""  # the field or parameter concerned
    expected: str = ""
    actual: str = ""
    quote: str = ""
    reproduced: int = 1
    attempts: int = 1
    rank: float = 0.0  # orders findings of one severity, highest first
    evidence: list[Evidence] = field(default_factory=list)
    cause: str = ""  # a digest of why it fails, the same in every run
    aliases: list[str] = field(default_factory=list)  # the ids of the failures that were merged into it


@dataclass
class OperationResult:
    operation: str
    succeeded: bool
    reason: str | None = None
    blocked_by: str | None = None  # the unreached operation that is the root cause, if that is another
    hint: str | None = None  # lines for restwright.toml that may unblock it


@dataclass
class Report:
    seed: int
    requests: int
    stop_reason: str  # done, max_requests, max_time, or a key of `_STOP_STATUSES` or `_LOSSES`
    not_checked: list[str]
    operations: list[OperationResult]
    findings: list[Finding]
    title: str = ""
    document: str = ""  # the path or URL that the run was given
    url: str = ""  # the service, with its base path
    writes: str = "own"
    users: list[str] = field(default_factory=list)
    started: str = ""
    seconds: float = 0.0
    created: int = 0
    removed: int = 0
    left: list[str] = field(default_factory=list)  # addresses of what could not be removed
    disturbed: list[str] = field(default_factory=list)  # addresses of existing records that differ after the run
    gaps: list[str] = field(default_factory=list)  # what the service needs and its document does not say
    facts: list[dict[str, Any]] = field(default_factory=list)  # as in a facts file
    warnings: list[str] = field(default_factory=list)  # about the settings, such as a hint that matches nothing
    unfinished: list[str] = field(default_factory=list)  # those of `not_checked` that were meant to be checked
    unmet: list[str] = field(default_factory=list)  # the requirements that the run missed
    stale_known: list[str] = field(default_factory=list)  # ids of [[known]] entries that match no finding
    compared: dict[str, int] = field(default_factory=dict)  # of a diff: the baseline's `steps`, and how many `compared`
    fail_on: str = "bug"
    coverage: dict[str, Any] = field(default_factory=dict)
    model: dict[str, Any] = field(default_factory=dict)  # what the model agents did and cost
    passed: Sequence[Scenario] = field(default_factory=list)  # one for each behaviour that was seen to be right
    format: Literal[1] = 1

    @property
    def bugs(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.severity == "bug"]

    @property
    def exit_status(self) -> int:
        failing = {"bug": ["bug"], "question": ["bug", "question"]}.get(self.fail_on, [])
        if self.stop_reason in _STOP_STATUSES:
            return _STOP_STATUSES[self.stop_reason]
        if any(finding.severity in failing and finding.status != "known" for finding in self.findings):
            return 1
        return 3 if self.stop_reason in _LOSSES or self.unmet or not self.reached else 0

    @property
    def reached(self) -> int:
        return sum(operation.succeeded for operation in self.operations)

    def finding(self, id: str) -> Finding:
        for finding in self.findings:
            if finding.id == id:
                return finding
        listed = ", ".join(finding.id for finding in self.findings) or "none"
        raise RestwrightError(f"The report has no finding {id}.", f"Its findings are: {listed}.")

    def to_json(self) -> dict[str, Any]:
        data = _adapter(Report).dump_python(self, exclude={"passed": True, "findings": {"__all__": {"scenario"}}})
        for entry, finding in zip(data["findings"], self.findings, strict=True):
            entry["scenario"] = to_json(finding.scenario)
        return {"format": FORMAT, **data, "passed": [to_json(scenario) for scenario in self.passed]}

    def to_text(self) -> str:
        return "".join(self.pieces())

    def pieces(self) -> Iterator[str]:
        """Its text, with one passed scenario at a time. Together they may be a hundred megabytes."""
        opening, _, closing = _as_text(replace(self, passed=[]).to_json()).rpartition("[]")
        yield f"{opening}["
        for index, scenario in enumerate(self.passed):
            lines = f"\n{_as_text(to_json(scenario))}".replace("\n", "\n  ")
            yield f",{lines}" if index else lines
        yield f"\n ]{closing}\n" if self.passed else f"]{closing}\n"

    def save(self, path: str | Path) -> None:
        write_text(Path(path), self.to_text())

    @staticmethod
    def load(path: str | Path) -> "Report":
        return Report.parse(read_text(Path(path), "report", limit=2**29), str(path))

    @staticmethod
    def parse(text: str, source: str) -> "Report":
        try:
            data = json.loads(text)
        except (ValueError, RecursionError) as error:
            raise RestwrightError(f"{source} is not a JSON report: {error}.", "`restwright run` writes one.") from None
        if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise RestwrightError(f"{source} has format {data['format']}, which is newer.", "Upgrade restwright.")
        return from_json(Report, data, source)


def _as_text(data: dict[str, Any]) -> str:
    try:
        return pydantic_core.to_json(data, indent=1, inf_nan_mode="null").decode()
    except ValueError:  # half a surrogate pair; the standard encoder is slower, but can escape it
        return json.dumps(data, indent=1)


@cache
def _adapter(kind: type) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


def to_json(value: Any) -> dict[str, Any]:
    """A scenario or one of its parts as plain data, without its defaults."""
    data: dict[str, Any] = _adapter(type(value)).dump_python(value, exclude_defaults=True)  # type: ignore[arg-type]
    return {"version": value.version, **data} if isinstance(value, Scenario) else data


def from_json(kind: type[T], data: Any, source: str) -> T:
    try:
        value: T = _adapter(kind).validate_python(data)  # type: ignore[arg-type]
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(map(str, first["loc"]))
        raise RestwrightError(
            f"{source} is not a restwright {kind.__name__.lower()}: {where}: {first['msg']}.",
            "Give the file as restwright wrote it.",
        ) from None
    return value
