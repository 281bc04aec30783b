import shlex
import tomllib
from pathlib import Path

import click

from restwright.cli._options import header_option, parse_headers
from restwright.cli._starter import starter_config
from restwright.config import Config, variables_in
from restwright.config.loading import DEFAULT_PATH
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.files import write_text
from restwright.runner import Target


@click.command("init")
@click.argument("spec")
@click.option("--url", metavar="URL", help="The service. By default, the origin that served the document.")
@header_option
@click.option("--config", "path", type=Path, default=DEFAULT_PATH, metavar="FILE", help="The file to write.")
@click.option("--force", is_flag=True, help="Replace the file if it exists.")
def command(spec: str, url: str | None, headers: tuple[str, ...], path: Path, force: bool) -> int:
    """Write a commented restwright.toml from the security schemes of SPEC."""
    if path.is_file() and not force:
        raise RestwrightError(f"{path} exists already.", "Replace it with --force, or name another with --config.")
    config = Config(url=url).with_headers(parse_headers(headers))
    api = load_document(spec, config)
    if url:
        Target.of(api, config)  # refuses a bad address, and one with a password in it
    content = starter_config(api, url)
    write_text(path, content)
    click.echo(f"Wrote {path}. Read it through, then:")
    for name in variables_in(tomllib.loads(content)):
        click.echo(f"  export {name}=...")
    options = [] if url or api.origin else ["--url", "URL"]
    options += [] if path == DEFAULT_PATH else ["--config", str(path)]
    click.echo(f"  restwright run {shlex.join([spec, *options])}")
    return 0
