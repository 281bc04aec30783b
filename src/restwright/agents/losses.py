"""Whatever a model proposed that did not become a test or a finding. Nothing is dropped in silence."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Literal

Fate = Literal["stuck", "unplayed", "dropped", "unexercised", "withdrawn", "demoted", "merged"]
_HEADINGS: dict[Fate, tuple[str, str]] = {
    "stuck": ("Plans that got stuck", "a scenario rule or a hint can supply what they lacked"),
    "unplayed": ("Plans and ideas that had no turn", "raise --max-requests, --max-time or the limits under [model]"),
    "dropped": ("Checks and rules that could not be used", "a more capable model writes fewer"),
    "unexercised": ("Mined rules that never applied", "a scenario rule can bring their case about"),
    "withdrawn": ("Failed checks that the validator explained", "its reasons are in the report"),
    "demoted": ("Questions that the critic demoted to enhancements", "`restwright accept` still takes them"),
    "merged": ("Questions merged with another finding", "fix that one, and run again"),
}


@dataclass(frozen=True)
class Loss:
    fate: Fate
    what: str
    why: str
    operation: str = ""


class Losses:
    def __init__(self) -> None:
        self._losses: dict[Loss, None] = {}

    def add(self, fate: Fate, what: str, why: str, operation: str = "") -> None:
        self._losses[Loss(fate, what, why, operation)] = None

    def of(self, *fates: Fate) -> list[Loss]:
        return [loss for loss in self._losses if loss.fate in fates]

    def to_json(self) -> list[dict[str, str]]:
        return [asdict(loss) | {"remedy": _HEADINGS[loss.fate][1]} for loss in self._losses]

    def lines(self) -> list[str]:
        counts = Counter(loss.fate for loss in self._losses)
        lines = [f"{what}: {counts[fate]} ({remedy})." for fate, (what, remedy) in _HEADINGS.items() if counts[fate]]
        if lines:
            lines.append("The JSON report lists each of these under model.set_aside.")
        return lines
