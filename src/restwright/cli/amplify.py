import json
import sys
from pathlib import Path
from typing import Any

import click

from restwright.amplify import Amplification, Options
from restwright.amplify.options import Mode
from restwright.api import complete
from restwright.cli._options import model_options, settings, target_options
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.files import write_text
from restwright.reports.text import printable

_PATH = click.Path(path_type=Path)


@click.command("amplify")
@click.argument("spec")
@click.option("--tests", required=True, type=_PATH, help="The existing pytest or REST Assured suite.")
@click.option("--out", required=True, type=_PATH, metavar="DIR", help="Where the new tests go.")
@click.option(
    "--agents",
    type=click.Choice(["none", "single", "multi"]),
    help="Who writes the tests: the engine, one agent or several. By default none, or multi with a model.",
)
@target_options
@model_options
@click.option("--run-generated-code", is_flag=True, help="Run what a model wrote without asking. It is not sandboxed.")
@click.option("--runner", metavar="COMMAND", help="The suite's Python, or its Maven or Gradle command.")
@click.option("--url-variable", default="API_URL", show_default=True, metavar="NAME", help="The suite's base URL.")
@click.option("--rounds", type=click.IntRange(1), default=3, show_default=True, help="The most passes over the gaps.")
@click.option("--repairs", type=click.IntRange(0), default=2, show_default=True, help="The most repairs of one test.")
@click.option(
    "--test-timeout", type=click.FloatRange(1), default=600, metavar="SECONDS", help="For one run of tests [600]."
)
@click.option("--seed", type=int, metavar="N", help="The same seed makes the same choices.")
@click.option("--include", multiple=True, metavar="REGEX", help="Cover only operations whose name matches.")
@click.option("--exclude", multiple=True, metavar="REGEX", help="New tests never call operations whose name matches.")
@click.option("--json", "json_path", metavar="FILE", help="Also write the summary as JSON.")
def command(spec: str, agents: Mode | None, run_generated_code: bool, json_path: str | None, **given: Any) -> int:
    """Write tests for what an existing suite leaves uncovered of SPEC."""
    own = {
        name: given.pop(name)
        for name in ("tests", "out", "runner", "url_variable", "rounds", "repairs", "test_timeout")
    }
    config, own["config_file"] = settings(**given), Path(given["config"] or Options.config_file)
    mode = agents or ("multi" if config.model.name else "none")
    if mode != "none" and config.model.name and not run_generated_code and not sys.stdin.isatty():
        raise RestwrightError(
            "Code that a model wrote runs only with your approval, and there is no terminal to ask on.",
            "Give --run-generated-code to run it unseen, with your privileges, or --agents none to use no model.",
        )
    options = Options(agents=mode, approve=(lambda code: True) if run_generated_code else _ask, notify=_say, **own)
    job = Amplification(load_document(spec, config), config, options)
    summary = complete(job.execute(), job.interrupt)
    click.echo("\n".join(["", *map(printable, summary.lines())]))
    if json_path:
        write_text(Path(json_path), json.dumps(summary.to_json(), indent=1) + "\n")
    return summary.exit_status


def _say(text: str) -> None:
    click.echo(printable(text), err=True)


def _ask(code: str) -> bool:
    for line in ["", *code.expandtabs(4).split("\n")]:
        _say(f"    {line}")
    return click.confirm("A model wrote this. Run it with your privileges?", err=True)
