"""Coverage as lines for a terminal."""

from typing import Any

from restwright.coverage.criteria import CRITERIA


def label(criterion: str) -> str:
    return criterion.replace("_", " ")


def share(counts: dict[str, int]) -> str:
    """Rounded down, so that 100% means all."""
    covered, total = counts["covered"], counts["total"]
    return f"{covered:>5} of {total:<5}{f'{100 * covered // total}%' if total else '-':>5}"


def table(columns: dict[str, dict[str, Any]]) -> list[str]:
    rows = [f"{label(c):<14}" + "   ".join(share(column[c]) for column in columns.values()) for c in CRITERIA]
    return [f"{'Coverage':<14}" + "   ".join(f"{title:>19}" for title in columns), *rows]


def gaps(missing: dict[str, list[str]]) -> str:
    """What one operation lacks, in one line."""
    if "operation" in missing:
        return "never called"
    parts = ["never answered 2xx"] if "answered_2xx" in missing else []
    for criterion, labels in missing.items():
        if criterion not in ("status_class", "answered_2xx"):
            parts.append(f"{label(criterion)} {', '.join(labels)}")
    return "; ".join(parts)
