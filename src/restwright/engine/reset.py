"""The user's command that restores the service. It comes from the command line or the config, and nowhere else."""

import asyncio
import subprocess
from tempfile import TemporaryFile

from restwright.config import Config
from restwright.runner import Runner, Stop

_TIMEOUT = 600  # seconds
_SHOWN = 2000  # characters from the end of its output


async def run_reset(config: Config, runner: Runner) -> bool:
    """False if there is no way to reset. Raises `Stop` if it fails."""
    if not config.reset:
        hook = runner.transport.hooks.reset
        if hook:
            await asyncio.to_thread(hook)
        return hook is not None
    # A pipe would stay open for as long as a server that the command starts.
    with TemporaryFile() as output:
        process = await asyncio.create_subprocess_shell(
            config.reset, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.STDOUT
        )
        failure = await _wait(process, runner)
        output.seek(0)
        said = runner.users.secrets.redact(output.read().decode(errors="replace")).strip()[-_SHOWN:]
    if failure:
        raise Stop("reset_failed", f"The reset command {failure}" + (f": {said}" if said else "."))
    return True


async def _wait(process: asyncio.subprocess.Process, runner: Runner) -> str:
    """How the command failed, if it did."""
    deadline = asyncio.get_running_loop().time() + _TIMEOUT
    ending = asyncio.ensure_future(process.wait())
    while not ending.done():
        await asyncio.wait([ending], timeout=0.1)
        is_late = asyncio.get_running_loop().time() > deadline
        if not ending.done() and (is_late or runner.budget.abandoned):
            process.kill()
            await ending
            return f"did not end within {_TIMEOUT} s" if is_late else "was interrupted"
    return f"ended with status {process.returncode}" if process.returncode else ""
