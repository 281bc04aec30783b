"""One amplification: study the suite, then extend it round by round while its coverage grows."""

import time
from importlib import import_module
from itertools import count
from pathlib import Path
from typing import Protocol

from restwright.amplify.engine.writing import EngineWriter
from restwright.amplify.options import Options
from restwright.amplify.summary import Summary
from restwright.amplify.workshop import Workshop
from restwright.config import Config
from restwright.errors import RestwrightError
from restwright.runner import Stop
from restwright.spec import Api


class Writer(Protocol):
    async def extend(self) -> bool:
        """One round: add tests for what the workshop's coverage lacks. False if another round would be no use."""


class Amplification:
    def __init__(self, api: Api, config: Config, options: Options) -> None:
        self._shop = Workshop(api, config, options, _own_folder(options.out))
        self._writer = _writer_for(self._shop)

    def interrupt(self) -> None:
        """Stop, and keep the tests that have already held. Safe to call from a signal handler."""
        self._shop.interrupted.set()
        if isinstance(self._writer, EngineWriter):
            self._writer.interrupt()

    async def execute(self) -> Summary:
        shop, summary, clock = self._shop, self._shop.summary, time.monotonic()
        existed = shop.out.exists()
        try:
            shop.out.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise RestwrightError(f"Cannot make {shop.out}: {error.strerror}.", "Choose another --out.") from None
        summary.before = shop.coverage.counts()
        try:
            await self._work()
        except Stop as stop:
            summary.stop_reason = stop.reason
            summary.notes.append(str(stop))
        finally:
            if not summary.counts["kept"]:
                shop.clear()
                if not existed:
                    shop.out.rmdir()
        summary.after, summary.gaps = shop.coverage.counts(), shop.coverage.gaps()
        summary.seconds = round(time.monotonic() - clock, 2)
        return summary

    async def _work(self) -> None:
        shop, summary, options = self._shop, self._shop.summary, self._shop.options
        options.notify(f"Running {options.tests} against {shop.target.url}, with --writes {shop.target.writes}.")
        shop.study()
        results = shop.baseline.finished.results
        failing = sum(result.verdict in ("failed", "error") for result in results)
        options.notify(
            f"Existing tests: {len(results)}{f', of which {failing} fail' * bool(failing)}. "
            f"Requests: {len(shop.baseline.exchanges)}. Users: {len(shop.config.users)}."
        )
        if not any(shop.router.match(exchange.method, exchange.url) for exchange in shop.baseline.exchanges):
            sent = ", ".join(list(shop.coverage.unmatched)[:3])
            raise RestwrightError(
                f"No request of the tests matched the document: they sent {sent}.",
                f"{options.url_variable} ends with the base path, {shop.target.base_path or '/'}. Correct --base-path, "
                "or the tests if they add it again.",
            )
        variable = "API_URL" if options.agents == "none" else options.url_variable
        borrowing = options.agents == "none" or shop.suite.format == "pytest"
        summary.variables = [variable, *shop.credentials.needed(borrowing)]
        while summary.rounds < options.rounds and shop.coverage.gaps()["missing"] and summary.stop_reason == "done":
            summary.rounds += 1
            options.notify(f"Round {summary.rounds}. Operations with gaps: {len(shop.coverage.gaps()['missing'])}.")
            covered = len(shop.coverage.covered)
            if not await self._writer.extend() or len(shop.coverage.covered) == covered:
                break


def _own_folder(out: Path) -> Path:
    """`out` if it holds nothing, else a new folder in it: no existing file is ever touched."""
    try:
        if not out.exists() or not any(out.iterdir()):
            return out.resolve()
    except OSError as error:
        raise RestwrightError(f"Cannot use {out}: {error.strerror}.", "Give --out a folder.") from None
    folders = (out / ("amplified" + f"_{number}" * (number > 1)) for number in count(1))
    return next(folder for folder in folders if not folder.exists() and not folder.is_symlink()).resolve()


def _writer_for(shop: Workshop) -> Writer:
    if shop.options.agents == "none":
        return EngineWriter(shop)
    try:
        writer: Writer = import_module(f"restwright.amplify.agents.{shop.options.agents}").Agents(shop)
    except ImportError as error:
        raise RestwrightError(f"Agents need {error.name}.", "Run `pip install 'restwright[models]'`.") from None
    return writer
