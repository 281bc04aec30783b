"""Reading files as people save them, and writing files so that a crash leaves the old one whole."""

import errno
import math
import os
import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from restwright.errors import RestwrightError

MAX_FILE_BYTES = 64 * 2**20
_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]
_STRAY_BYTE = re.compile("[\udc80-\udcff]")  # how `surrogateescape` spells a byte that is not UTF-8


def decode(data: bytes, source: str) -> str:
    """Text with Unix line ends, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    text = _as_utf8(data)
    if text is None:
        from charset_normalizer import from_bytes  # slow to import, and seldom needed

        best = from_bytes(data, cp_isolation=_ENCODINGS if b"\0" in data else ["cp1252"], threshold=math.inf).best()
        text = None if best is None else str(best).removeprefix("\ufeff")
    if text is None or "\0" in text:
        raise RestwrightError(
            f"{source} is not text, or is cut off.", "Unpack it if it is an archive; save it as UTF-8."
        )
    return text.replace("\r\n", "\n").replace("\r", "\n")


def _as_utf8(data: bytes) -> str | None:
    """None unless it is mostly UTF-8. A byte that was pasted in from Windows-1252 must not garble all the rest."""
    if b"\0" in data:
        return None
    text = data.decode(errors="surrogateescape")
    if text.isascii():
        return text
    text, strays = _STRAY_BYTE.subn(lambda stray: bytes([ord(stray[0]) & 0xFF]).decode("cp1252", "replace"), text)
    sound = len(text) - len(text.encode("ascii", "ignore")) - strays
    return text.removeprefix("\ufeff") if strays <= 3 * sound else None


def read_text(path: Path, what: str, limit: int = MAX_FILE_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise RestwrightError(f"Cannot read the {what} {path}: {error.strerror}.", "Check the path.") from None
    if len(data) > limit:
        raise RestwrightError(f"The {what} {path} is larger than {limit // 2**20} MiB.", "Split it or cut it down.")
    return decode(data, str(path))


def write_text(path: Path, text: str) -> None:
    with writing(path) as write:
        write(text)


@contextmanager
def writing(path: Path) -> Iterator[Callable[[str], None]]:
    """Write in pieces; the file is replaced in one step at the end, and not at all after an error."""

    def write(text: str) -> None:
        with _explained(path):
            file.write(text.encode(errors="backslashreplace"))

    with _explained(path):
        target, draft = _destination(path)
        file = (draft or target).open("wb" if draft else "ab")
    try:
        with _explained(path):
            if draft and target.exists():
                shutil.copymode(target, draft)  # a config that only its owner can read must stay so
        yield write
        with _explained(path):
            file.close()
            if draft:
                draft.replace(target)
    finally:
        with suppress(OSError):
            file.close()
        if draft:
            draft.unlink(missing_ok=True)


def check_writable(path: Path) -> None:
    """Fail now, rather than after the work whose result goes there. Creates the folder."""
    with _explained(path):
        if draft := _destination(path)[1]:
            draft.touch()
            draft.unlink()


def _destination(path: Path) -> tuple[Path, Path | None]:
    """The file and its draft. Devices and pipes, such as /dev/stdout, have no draft and are written in place."""
    if path.is_dir():
        raise OSError(errno.EISDIR, "it is a folder")
    if str(path).startswith(("/dev/std", "/dev/fd/")) or (path.exists() and not path.is_file()):
        return path, None
    target = Path(os.path.realpath(path))
    if any(folder.is_file() for folder in target.parents):
        raise OSError(errno.ENOTDIR, "a part of the path is a file")
    target.parent.mkdir(parents=True, exist_ok=True)
    return target, target.with_name(f".{target.name[:50]}.{os.urandom(4).hex()}.tmp")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise RestwrightError(f"Cannot write {path}: {error.strerror}.", "Choose another path.") from None
