"""Where starting and ending a program differs between Windows and other systems."""

import os
import shlex
import shutil
import signal
import subprocess
import sys
from pathlib import PureWindowsPath

from restwright.errors import RestwrightError

_SCRIPTS = {"mvn": ".cmd", "mvnw": ".cmd", "gradle": ".bat", "gradlew": ".bat"}


def split_command(line: str) -> list[str]:
    """On Windows a backslash separates folders, and escapes nothing."""
    words = shlex.shlex(line, posix=True)
    words.whitespace_split = True
    words.commenters = ""
    if sys.platform == "win32":
        words.escape = ""
    try:
        return list(words)
    except ValueError as error:
        raise RestwrightError(f"Cannot read the command `{line}`: {error}.", "Check its quotation marks.") from None


def script_name(program: str) -> str:
    """On Windows a build tool is a batch file, beside a shell script that has the bare name."""
    if sys.platform == "win32":
        return program + _SCRIPTS.get(PureWindowsPath(program).name, "")
    return program


def executable(program: str) -> str:
    """Windows itself looks along PATH only for `.exe` files."""
    if sys.platform == "win32":
        return shutil.which(script_name(program)) or program
    return program


def end_with_children(pid: int) -> None:
    """The process must have been started in a session of its own."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(pid)], capture_output=True, check=False)
    else:
        os.killpg(pid, signal.SIGKILL)
