import asyncio
from typing import Any

import click

from restwright.cli._options import settings, target_options
from restwright.engine import clean
from restwright.reports.text import count, printable
from restwright.runner import Stop
from restwright.runner.ledger import JOURNALS


@click.command("clean")
@target_options
def command(**options: Any) -> int:
    """Remove what killed runs in this folder left on the service. Do not use it while a run is going."""
    config, removed, left = settings(**options), 0, list[str]()
    for journal in sorted(JOURNALS.glob("*.jsonl")):
        try:
            gone, remaining = asyncio.run(clean(journal, config))
        except Stop as stop:
            gone, remaining = 0, [f"whatever {journal} lists: {stop}"]
        removed, left = removed + gone, left + remaining
    click.echo(f"Removed {count(removed, 'resource')}." if removed or left else "Nothing to clean.")
    for address in left:
        click.echo(printable(f"Left: {address}"))
    return 3 if left else 0
