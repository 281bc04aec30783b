"""Options that several commands share."""

from collections.abc import Callable
from typing import Any, TypeVar

import click

from restwright.config import Config, build_config, load_config
from restwright.errors import RestwrightError

F = TypeVar("F", bound=Callable[..., Any])
DEFAULT_REPORT = "restwright-report.json"


def group(*options: Callable[[Any], Any]) -> Callable[[F], F]:
    def apply(command: F) -> F:
        for option in reversed(options):
            command = option(command)
        return command

    return apply


config_option = click.option("--config", metavar="FILE", help="Settings; by default restwright.toml, if there is one.")
header_option = click.option(
    "-H", "--header", "headers", multiple=True, metavar="'NAME: VALUE'", help="A header of the first user."
)
target_options = group(
    click.option("--url", metavar="URL", help="The service. By default, the origin that served the document."),
    click.option("--base-path", metavar="PATH", help="Replaces the document's base path."),
    header_option,
    config_option,
    click.option(
        "--writes",
        type=click.Choice(["none", "own", "any"]),
        help="What may be changed. By default own on loopback, none elsewhere.",
    ),
    click.option("--max-requests", type=click.IntRange(1), metavar="N", help="Every request counts, clean-up too."),
    click.option("--rate", type=click.FloatRange(0, min_open=True), metavar="N", help="The most requests a second."),
)
selection_options = group(
    click.option("--seed", type=int, metavar="N", help="The same seed makes the same choices."),
    click.option("--include", multiple=True, metavar="REGEX", help="Call only operations whose name matches."),
    click.option("--exclude", multiple=True, metavar="REGEX", help="Never call operations whose name matches."),
)
knowledge_options = group(
    click.option("--facts", metavar="FILE", help="Facts about the service: read if it exists, and written afterwards."),
    click.option("--learn", multiple=True, metavar="HAR", help="Recorded traffic to take values and bodies from."),
    click.option("--reset", metavar="COMMAND", help="A shell command that restores the service after damage."),
)
explore_option = click.option("--no-explore", is_flag=True, help="Stop after the probes, without the explorer.")
require_options = group(
    click.option("--require", multiple=True, metavar="REGEX", help="Exit with 3 unless these operations succeed."),
    click.option(
        "--require-share",
        type=click.FloatRange(0, 100),
        metavar="PERCENT",
        help="Exit with 3 unless this share of the operations succeeds.",
    ),
    click.option("--require-finished", is_flag=True, help="Exit with 3 unless every check finishes."),
)
model_options = group(
    click.option("--model", metavar="NAME", help="A language model, such as openai:gpt-6.1-sol."),
    click.option("--model-url", metavar="URL", help="An OpenAI-compatible server that has the model."),
)


def settings(
    config: str | None = None,
    headers: tuple[str, ...] = (),
    include: tuple[str, ...] = (),
    exclude: tuple[str, ...] = (),
    model: str | None = None,
    model_url: str | None = None,
    learn: tuple[str, ...] = (),
    no_explore: bool = False,
    require: tuple[str, ...] = (),
    require_share: float | None = None,
    require_finished: bool = False,
    **overrides: Any,
) -> Config:
    """The config file, overridden by a command's options."""
    if learn:
        overrides["learn"] = list(learn)
    if no_explore:
        overrides["explore"] = False
    loaded = load_config(config, **overrides).with_headers(parse_headers(headers))
    required = {
        "operations": [*loaded.require.operations, *require],
        "share": loaded.require.share if require_share is None else require_share,
        "finished": loaded.require.finished or require_finished,
    }
    loaded.require = build_config({"require": required}, "the options").require
    return loaded.with_filters(include, exclude).with_model(model, model_url)


def parse_headers(headers: tuple[str, ...]) -> dict[str, str]:
    pairs = [header.partition(":") for header in headers]
    if not all(name.strip() and colon and " " not in name.strip() for name, colon, _ in pairs):
        raise RestwrightError("A header given with -H has no name.", "Write it as -H 'Name: value'.")
    return {name.strip(): value.strip() for name, _, value in pairs}
