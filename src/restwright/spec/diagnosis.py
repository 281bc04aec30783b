"""Telling a document from the files that people give in its place."""

from typing import Any

from restwright.errors import RestwrightError
from restwright.spec.operations import mapping
from restwright.spec.references import Files

_WHOLE = "If the file is cut off, save or download it again."
# A key at the top of a file, what that file is, and what to do.
_LOOKALIKES = (
    ({"item", "collection", "_postman_variable_scope"}, "a Postman collection", "Convert it to OpenAPI first."),
    ({"__export_format"}, "an Insomnia export", "Convert it to OpenAPI first."),
    ({"asyncapi"}, "an AsyncAPI document", "Give the OpenAPI document of the service's HTTP interface."),
    ({"log"}, "a HAR recording", "Give the OpenAPI document; a recording goes to `restwright coverage --har`."),
    ({"findings"}, "a restwright report", "Give the OpenAPI document; a report goes to `restwright replay`."),
)


def dialect(root: Any, source: str) -> str:
    """The version of OpenAPI."""
    if isinstance(root, str) and root.startswith("version https://git-lfs"):
        raise RestwrightError(f"{source} is a Git LFS pointer.", "Fetch the file with `git lfs pull`.")
    root = mapping(root)
    stated = root.get("openapi", root.get("swagger", root.get("swaggerVersion")))
    version = str(stated) if isinstance(stated, str | int | float) else ""
    if version.startswith(("2", "3")):
        if not any(isinstance(root.get(key), dict) for key in ("paths", "components", "webhooks", "definitions")):
            raise RestwrightError(f"{source} has no paths.", _WHOLE)
        return version
    if version:
        raise RestwrightError(f"{source} is of version {version[:20]}.", "Convert it to Swagger 2.0 or OpenAPI 3.")
    for keys, kind, tip in _LOOKALIKES:
        if keys & root.keys():
            raise RestwrightError(f"{source} is {kind}, not an OpenAPI document.", tip)
    raise RestwrightError(
        f"{source} is not an OpenAPI document: it has no `openapi` or `swagger` key.",
        "Give the main file of the document, whole.",
    )


def signs_of_a_cut(files: Files, source: str) -> list[str]:
    """YAML that is cut off often still parses. What shows the cut is that its references have lost their targets."""
    text, lost = files.texts.get(files.root, "").rstrip(" "), list(files.pointers.values()).count(False)
    if not text or text.lstrip().startswith("{") or lost < 3 or lost * 2 <= len(files.pointers):
        return []
    if not text.endswith("\n"):
        raise RestwrightError(f"{source} ends in the middle of a line, and most of its $refs point at nothing.", _WHOLE)
    return ["most $refs point at nothing, so the file may be cut off"]
