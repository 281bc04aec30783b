"""Reading files as people save them, and writing files so that a crash leaves the old one whole."""

import codecs
import os
from pathlib import Path

from restwright.errors import RestwrightError

MAX_FILE_BYTES = 64 * 2**20
# UTF-32 comes first: its little-endian mark starts with that of UTF-16.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)


def decode(data: bytes, source: str) -> str:
    """Text with Unix line ends, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), None)
    if encoding is None and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    for candidate in [encoding] if encoding else ["utf-8", "cp1252"]:
        try:
            text = data.decode(candidate)
        except UnicodeDecodeError:
            continue
        if "\0" not in text:
            return text.replace("\r\n", "\n").replace("\r", "\n")
    raise RestwrightError(f"{source} is not text, or is cut off.", "Unpack it if it is an archive; save it as UTF-8.")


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
    """Replace the file in one step. Devices and pipes, such as /dev/stdout, are written in place."""
    data = text.encode(errors="backslashreplace")
    try:
        if path.exists() and not path.is_file():
            path.write_bytes(data)
            return
        path = path.resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        draft = path.with_name(f".{path.name}.{os.getpid()}.tmp")
        try:
            draft.write_bytes(data)
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise RestwrightError(f"Cannot write {path}: {error.strerror}.", "Choose another path.") from None
