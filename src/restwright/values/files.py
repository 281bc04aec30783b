"""Small files that a service which looks at their content accepts."""

import gzip
import io
import struct
import wave
import zipfile
import zlib
from collections.abc import Callable
from mimetypes import guess_extension

_SIDE = 16  # pixels


def sample_file(media_type: str, text: bytes = b"sample") -> bytes:
    """A file of this type. Where the type can hold a text, it is this one."""
    return _MAKERS.get(media_type, bytes)(text)


def file_name(media_type: str) -> str:
    return "sample" + (guess_extension(media_type) or ".bin")


def _png(_: bytes) -> bytes:
    def chunk(kind: bytes, data: bytes) -> bytes:
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", _SIDE, _SIDE, 8, 2, 0, 0, 0)
    rows = (b"\0" + b"\x80\x80\x80" * _SIDE) * _SIDE
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(rows)) + chunk(b"IEND", b"")


def _jpeg(_: bytes) -> bytes:
    """One grey block of 8 by 8, whose Huffman tables have a single code each."""

    def segment(marker: int, data: bytes) -> bytes:
        return struct.pack(">BBH", 0xFF, marker, len(data) + 2) + data

    one_code = b"\1" + bytes(16)
    segments = [
        segment(0xE0, b"JFIF\0\1\1\0\0\1\0\1\0\0"),
        segment(0xDB, b"\0" + b"\1" * 64),
        segment(0xC0, b"\x08\0\x08\0\x08\1\1\x11\0"),
        segment(0xC4, b"\x00" + one_code),
        segment(0xC4, b"\x10" + one_code),
        segment(0xDA, b"\1\1\0\0\x3f\0"),
    ]
    return b"\xff\xd8" + b"".join(segments) + b"\x3f\xff\xd9"


def _gif(_: bytes) -> bytes:
    return b"GIF89a\1\0\1\0\x80\0\0\0\0\0\xff\xff\xff,\0\0\0\0\1\0\1\0\0\2\2D\1\0;"


def _pdf(_: bytes) -> bytes:
    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        "<< /Type /Pages /Kids [3 0 R] /Count 1 >>",
        "<< /Type /Page /Parent 2 0 R /MediaBox [0 0 72 72] >>",
    ]
    content = "%PDF-1.4\n"
    index = "xref\n0 4\n0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        index += f"{len(content):010} 00000 n \n"
        content += f"{number} 0 obj\n{body}\nendobj\n"
    return f"{content}{index}trailer\n<< /Size 4 /Root 1 0 R >>\nstartxref\n{len(content)}\n%%EOF\n".encode()


def _zip(text: bytes) -> bytes:
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w") as archive:
        archive.writestr(zipfile.ZipInfo("sample.txt"), text)
    return content.getvalue()


def _wav(_: bytes) -> bytes:
    content = io.BytesIO()
    with wave.open(content, "wb") as sound:
        sound.setparams((1, 1, 8000, 0, "NONE", ""))
        sound.writeframes(b"\x80" * 80)
    return content.getvalue()


_MAKERS: dict[str, Callable[[bytes], bytes]] = {
    "image/png": _png,
    "image/jpeg": _jpeg,
    "image/gif": _gif,
    "application/pdf": _pdf,
    "application/zip": _zip,
    "application/gzip": lambda text: gzip.compress(text, mtime=0),
    "audio/wav": _wav,
    "application/json": lambda _: b"{}",
    "text/csv": lambda text: b"name\r\n" + text + b"\r\n",
}
