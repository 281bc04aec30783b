from difflib import get_close_matches

import click

from restwright.errors import RestwrightError
from restwright.probes.catalogue import explanations


@click.command("explain")
@click.argument("check", required=False)
def command(check: str | None) -> None:
    """Say what CHECK demands, with an example of a fault. Without CHECK, list them all."""
    known = explanations()
    if check is None:
        for name, explanation in known.items():
            click.echo(f"{name:<26}{explanation.rule.partition('. ')[0].rstrip('.')}.")
        return
    if check not in known:
        close = get_close_matches(check, known, 1)
        raise RestwrightError(
            f"There is no check {check}.", f"Did you mean {close[0]}?" if close else "`restwright explain` lists them."
        )
    click.secho(f"{check} ({known[check].family.lower()})", bold=True)
    click.echo(f"\n{click.wrap_text(known[check].rule)}\n\n{click.wrap_text(f'A fault: {known[check].example}')}")
