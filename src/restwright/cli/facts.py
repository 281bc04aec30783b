from itertools import groupby
from pathlib import Path

import click

from restwright.cli._options import DEFAULT_REPORT
from restwright.facts import Fact
from restwright.facts.file import entry_of, parse_entries, read_entries, write_entries
from restwright.facts.structure import RECIPE, VOLATILE
from restwright.reports.text import count, printable

_COLOURS = {"confirmed": "green", "proposed": "yellow", "refuted": "red"}


@click.command("facts")
@click.argument("file", default=DEFAULT_REPORT, type=click.Path(readable=False, path_type=Path))
@click.option("--about", metavar="TEXT", default="", help="Only the facts that mention this text.")
@click.option("--all", "everything", is_flag=True, help="Also the facts that hold no surprise.")
@click.option("--save", metavar="FILE", type=click.Path(path_type=Path), help="Write them as a file for --facts.")
def command(file: Path, about: str, everything: bool, save: Path | None) -> None:
    """Show what a run believed about the service, and why. FILE is a report or a facts file."""
    facts = parse_entries(read_entries(file), str(file))
    if save:
        write_entries(save, [entry_of(fact) for fact in facts])
        click.echo(printable(f"Wrote {count(len(facts), 'fact')} to {save}. Give it to a run with --facts."))
        return
    matching = [fact for fact in facts if about.casefold() in f"{fact.subject} {fact.sentence}".casefold()]
    shown = [fact for fact in matching if everything or about or not _is_unsurprising(fact)]
    for kind, group in groupby(shown, key=lambda fact: fact.kind.name):
        click.secho(kind, bold=True)
        for fact in group:
            status = click.style(fact.status, fg=_COLOURS[fact.status])
            click.echo(f"  {printable(fact.sentence)}")
            click.echo(f"      {status}, from {fact.origin}. {printable(fact.evidence)}".rstrip())
    hidden = len(matching) - len(shown)
    click.echo(f"{count(len(shown), 'fact')}." + (f" --all shows {hidden} more." if hidden else ""))


def _is_unsurprising(fact: Fact) -> bool:
    return fact.kind in (RECIPE, VOLATILE) and not fact.value
