"""The command line: parse, call, print. Each module here that defines `command` is the command of its name."""

import io
import os
import pkgutil
import sys
from importlib import import_module

import click

from restwright.errors import RestwrightError


class _Commands(click.Group):
    """Imports only the command that is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in self.list_commands(ctx) else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="restwright")
def restwright() -> None:
    """Find logic bugs in a REST API. Start with `restwright demo`, then `restwright run SPEC`."""


def main() -> None:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = restwright.main(prog_name="restwright", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        status = 2
    except RestwrightError as error:
        click.echo("".join(c if c.isprintable() or c == "\n" else "?" for c in f"Error: {error}"), err=True)
        status = 2
    except (click.Abort, KeyboardInterrupt):
        click.echo("Interrupted. `restwright clean` removes anything that was left.", err=True)
        status = 130
    except Exception as error:
        if os.environ.get("RESTWRIGHT_DEBUG"):
            raise
        click.echo(f"restwright failed: {error!r}\nPlease report this; RESTWRIGHT_DEBUG=1 shows where.", err=True)
        status = 4
    sys.exit(status or 0)
