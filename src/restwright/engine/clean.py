"""Finishing the clean-up of a run that was killed, or that lost its service."""

from dataclasses import dataclass, field
from pathlib import Path

from restwright.config import Config
from restwright.errors import RestwrightError
from restwright.runner import Budget, Runner, Stop, Target
from restwright.runner.journal import Pending, read_journal


@dataclass
class Cleaned:
    removed: int = 0  # or found to be gone
    left: list[str] = field(default_factory=list)  # addresses
    taken: list[str] = field(default_factory=list)  # addresses that hold another record now
    notes: list[str] = field(default_factory=list)  # why records are left, and what is wrong with the journal


async def clean_journal(journal: Path, config: Config) -> Cleaned:
    pending = read_journal(journal)
    result = Cleaned(left=[pending.url + entry.address for entry in pending.entries.values()])
    if pending.damaged:
        lines = ", ".join(map(str, pending.damaged[:10]))
        result.notes.append(f"{journal} is damaged (line {lines}), so it may have listed more records.")
    if pending.entries and not pending.url:
        raise RestwrightError(f"{journal} does not say which service it is about.", "Repair line 1, or delete it.")
    if not pending.entries:
        _set_aside(journal, pending)
        return result
    target = Target.saved(pending.url, config)
    if target.url != pending.url:  # the same ids mean other records on another service
        result.notes.append(f"{journal} is about {pending.url}, not {target.url}.")
    elif config.writes == "none":
        result.notes.append("Nothing was removed, because --writes is none.")
    else:
        await _remove(journal, pending, target, config, result)
    return result


async def _remove(journal: Path, pending: Pending, target: Target, config: Config, result: Cleaned) -> None:
    writing = Target(target.origin, target.base_path, "own")
    async with Runner(writing, config, Budget(config.max_requests), None) as runner:
        ledger = runner.ledger
        runner.ledger.controls = pending.controls or _collections(pending)
        runner.cleaner.doubts_all = True
        ledger.resume(journal, pending.entries)
        try:
            await runner.sweep()
            await runner.sweep()  # for those that others were in the way of
        except Stop as stop:
            result.notes.append(stop.detail or f"The clean-up stopped: {stop.reason}.")
        result.notes += dict.fromkeys(entry.failure for entry in ledger.open.values() if entry.failure)
        if not any(entry.undo for entry in ledger.open.values()):
            _set_aside(journal, pending)
    result.taken = [pending.url + address for address in runner.cleaner.taken]
    result.removed = len(result.left) - len(ledger.open) - len(result.taken)
    result.left = [pending.url + address for address in ledger.left]


def _collections(pending: Pending) -> list[str]:
    """A journal of format 1 names no read that worked. The lists that its records were in are the next best."""
    paths = sorted({entry.address.rpartition("/")[0] for entry in pending.entries.values()} - {""}, key=len)
    return paths[:3]


def _set_aside(journal: Path, pending: Pending) -> None:
    """A damaged journal is kept for its owner to read, under a name that is no longer pending."""
    if pending.damaged:
        journal.replace(journal.with_suffix(".damaged"))
    elif not pending.entries:
        journal.unlink()
