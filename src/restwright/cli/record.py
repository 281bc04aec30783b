from pathlib import Path
from typing import Any

import click

from restwright import baseline
from restwright.api import complete, uninterrupted
from restwright.cli._options import (
    explore_option,
    knowledge_options,
    require_options,
    selection_options,
    settings,
    target_options,
)
from restwright.cli._reporting import FILE
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.files import check_writable, write_text
from restwright.reports.terminal import Progress, print_summary
from restwright.reports.text import count, printable


@click.command("record")
@click.argument("spec", type=FILE)
@click.option("--out", required=True, type=FILE, metavar="FILE", help="The baseline to write.")
@target_options
@selection_options
@knowledge_options
@explore_option
@require_options
def command(spec: str, out: str, **options: Any) -> int:
    """Record how a good version of the service behaves, for `restwright diff`."""
    config = settings(**options)
    path = Path(out)
    if path.resolve() in [Path(name).resolve() for name in (spec, options["config"] or "restwright.toml")]:
        raise RestwrightError(f"--out would overwrite {out}, which is an input.", "Choose another path.")
    check_writable(path)
    with Progress() as progress:
        recording = baseline.Recording(load_document(spec, config), config, listeners=[progress])
        report = complete(recording.execute(), recording.interrupt, recording.abandon)
    if recording.baseline:
        with uninterrupted():
            write_text(path, text := baseline.dumps(recording.baseline))
    print_summary(report)
    if recording.baseline is None:
        click.secho(printable(f"Nothing was recorded, and {out} is not written."), fg="yellow", bold=True)
        return report.exit_status if report.exit_status > 1 else 3
    if report.bugs:
        click.echo(f"This version has {count(len(report.bugs), 'bug')}, recorded as is; `restwright run` shows them.")
    sequences = count(len(recording.baseline.sequences), "sequence")
    steps = count(len(recording.baseline.steps), "step")
    click.secho(
        printable(f"Recorded {sequences} with {steps} in {out} ({len(text) // 1000:,} kB)."), fg="green", bold=True
    )
    return 0
