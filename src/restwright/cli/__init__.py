"""The command line: parse, call, print. Each module here that defines `command` is the command of its name."""

import gc
import io
import os
import pkgutil
import sys
import traceback
from difflib import get_close_matches
from importlib import import_module
from typing import Any

import click

from restwright.errors import RestwrightError


class _Commands(click.Group):
    """Imports only the command that is called."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(module.name for module in pkgutil.iter_modules(__path__) if not module.name.startswith("_"))

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return import_module(f"{__name__}.{cmd_name}").command if cmd_name in self.list_commands(ctx) else None

    def resolve_command(self, ctx: click.Context, args: list[str]) -> Any:
        known = self.list_commands(ctx)
        if args[0] not in known and not args[0].startswith("-") and not ctx.resilient_parsing:
            close = ["run SPEC"] if set(args[0]) & {".", "/"} else get_close_matches(args[0], known, 1)
            ctx.fail(f"No such command {args[0]!r}." + "".join(f" Did you mean `restwright {c}`?" for c in close))
        return super().resolve_command(ctx, args)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="restwright")
def restwright() -> None:
    """Find logic bugs in a REST API. Start with `restwright demo`, then `restwright run SPEC`."""
    if not gc.isenabled():  # the command has been imported by now
        gc.freeze()
        gc.enable()


class _Tolerant(io.FileIO):
    """A reader that leaves, a terminal that hangs up or a full disk must not cost a run its clean-up and report."""

    def write(self, data: Any) -> int:
        try:
            return super().write(data)
        except OSError:
            return len(data)


def _harden_output() -> None:
    for name in ("stdout", "stderr"):
        stream = getattr(sys, name)
        if stream is None:  # it was closed when the program started
            setattr(sys, name, io.StringIO())
        elif stream is getattr(sys, f"__{name}__"):
            buffer = io.BufferedWriter(_Tolerant(stream.fileno(), "w", closefd=False))
            setattr(sys, name, io.TextIOWrapper(buffer, stream.encoding, "backslashreplace", line_buffering=True))


def main() -> None:
    gc.set_threshold(50_000, 2, 2)  # documents and answers make many objects, and little garbage
    gc.disable()  # and what imports make lives to the end
    _harden_output()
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
            traceback.print_exc()
        click.echo(f"restwright failed: {error!r}\nPlease report this; RESTWRIGHT_DEBUG=1 shows where.", err=True)
        status = 4
    gc.freeze()  # spares the interpreter's last collection
    sys.exit(status or 0)
