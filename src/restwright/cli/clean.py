import asyncio
from typing import Any

import click

from restwright.cli._options import settings, target_options
from restwright.engine.clean import Cleaned, clean_journal
from restwright.errors import RestwrightError
from restwright.reports.text import count, printable
from restwright.runner.journal import JOURNALS


@click.command("clean")
@target_options
def command(**options: Any) -> int:
    """Remove what killed runs in this folder left on the service. Do not use it while a run is going."""
    config = settings(**options)
    results: list[Cleaned] = []
    errors: list[RestwrightError] = []
    for journal in sorted(JOURNALS.glob("*.jsonl")):
        try:
            results.append(asyncio.run(clean_journal(journal, config)))
        except RestwrightError as error:  # one bad journal must not cost the others their turn
            errors.append(error)
    removed = sum(result.removed for result in results)
    lines = [line for result in results for line in _lines(result)]
    if removed or lines:
        click.echo(f"Removed {count(removed, 'resource')}.")
    elif not errors:
        click.echo("Nothing to clean.")
    for line in dict.fromkeys(lines):
        click.echo(printable(line))
    if errors:
        raise errors[0]
    return 3 if any(result.left for result in results) else 0


def _lines(result: Cleaned) -> list[str]:
    taken = [f"Not touched, because it holds another record now: {address}" for address in result.taken]
    return [*taken, *(f"Left: {address}" for address in result.left), *result.notes]
