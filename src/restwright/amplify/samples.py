"""Small files for tests of uploads."""

import base64
from pathlib import Path

from restwright.spec import Api, is_json

_PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
_SAMPLES = {
    "sample.txt": b"A sample file.\n",
    "sample.csv": b"name,amount\nmaple,3\n",
    "sample.json": b'{"name": "maple", "amount": 3}\n',
    "sample.png": base64.b64decode(_PIXEL),
}


def takes_uploads(api: Api) -> bool:
    kinds = (media.type for operation in api.operations.values() for media in operation.bodies)
    return any(not is_json(kind) and "urlencoded" not in kind and "xml" not in kind for kind in kinds)


def sample_files(folder: Path) -> dict[Path, bytes]:
    return {folder / name: content for name, content in _SAMPLES.items()}
