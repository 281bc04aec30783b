import click

from restwright.config.schema import schema_text


@click.command("schema")
def command() -> int:
    """Print the JSON Schema of restwright.toml, for editors."""
    click.echo(schema_text(), nl=False)
    return 0
