import threading

import click

from restwright.cli.ui import queue_options, until_stopped


@click.command("worker")
@queue_options
def command(database: str, lease: float) -> None:
    """Run the jobs of a workbench that uses the same database."""
    with until_stopped():
        from restwright.workbench.jobs.queue import Queue
        from restwright.workbench.store import Store

        store = Store(database)
        queue = Queue(store, click.echo, lease=lease)
        with queue.running():
            click.echo(f"Worker {queue.name} takes jobs from {store.name}. Ctrl-C stops it.")
            threading.Event().wait()
