from pathlib import Path
from typing import Any

import click

from restwright import baseline
from restwright.api import complete, uninterrupted
from restwright.cli._options import require_options, settings, target_options
from restwright.cli._reporting import FILE, Reporting, report_options
from restwright.engine import Listener
from restwright.files import check_writable, write_text
from restwright.reports.text import printable, some
from restwright.scenario import Report


@click.command("diff")
@click.argument("file", type=FILE)
@target_options
@click.option("--accept", multiple=True, metavar="ID", help="Take this change into FILE; `all` takes every change.")
@click.option("--max-time", type=float, metavar="SECONDS", help="Stop and clean up after this long.")
@require_options
@report_options
def command(file: str, accept: tuple[str, ...], **options: Any) -> int:
    """Replay FILE, a baseline from `restwright record`, and report each behaviour that has changed."""
    reporting = Reporting(options)
    config = settings(**options)
    recorded = baseline.load(file)
    if accept:
        check_writable(Path(file))

    def work(listeners: list[Listener]) -> Report:
        diff = baseline.Diff(recorded, config, accept=accept, listeners=listeners)
        report = complete(diff.execute(), diff.interrupt, diff.abandon)
        if diff.accepted:
            with uninterrupted():
                write_text(Path(file), baseline.dumps(diff.accepted))
            click.echo(printable(f"Updated {file}."))
            if lost := sorted(recorded.reached - diff.accepted.reached):
                click.echo(printable(f"It no longer has a success of {some(lost, 5)}. Record it anew to cover those."))
        return report

    return reporting.show(config, [file, options["config"]], work)
