"""The lines on which operations are defined. Found on demand by a second pass, so that loading stays fast."""

import json
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

import yaml

from restwright.spec.model import Api, Operation
from restwright.spec.text import FAST_LOADER, mended, unfenced

_Keys = tuple[str | None, ...]  # None stands for a position in a list
_JSON_TOKEN = re.compile(r'("[^"\\]*+(?:\\.[^"\\]*+)*+")(\s*:)?|[{}\[\]]')


def lines_of(api: Api, operations: Iterable[Operation]) -> dict[Operation, int]:
    """Lines count from 1 in each operation's own file. One that comes from an alias gets the line of its path."""
    places = {operation: operation.place for operation in operations}
    wanted = {(file, keys[:end]) for file, keys in places.values() for end in range(len(keys) + 1)}
    found = {}
    for file in {file for file, _ in wanted}:
        text = unfenced(api.texts.get(file, ""))
        with suppress(yaml.YAMLError, ValueError):  # the keys before a line that only the slow parser reads still count
            for keys, line in (_json_keys if re.match(r'\s*\{\s*"', text) else _yaml_keys)(text):
                if (file, keys) in wanted:
                    found[file, keys] = line
    return {
        operation: next(filter(None, (found.get((file, keys[:end])) for end in range(len(keys), 0, -1))), 1)
        for operation, (file, keys) in places.items()
    }


def _json_keys(text: str) -> Iterator[tuple[_Keys, int]]:
    keys: list[str | None] = []
    line, counted = 1, 0
    for token in _JSON_TOKEN.finditer(text):
        if token[2] and keys:
            line, counted = line + text.count("\n", counted, token.start()), token.start()
            keys[-1] = json.loads(token[1], strict=False) if "\\" in token[1] else token[1][1:-1]
            yield tuple(keys), line
        elif token[0] in "{[":
            keys.append(None)
        elif token[0] in "}]":
            del keys[-1:]


def _yaml_keys(text: str) -> Iterator[tuple[_Keys, int]]:
    keys: list[str | None] = []
    key_is_next: list[bool | None] = [None]  # for each open collection; None in a sequence
    # YAML ends lines at these separators too, but editors do not.
    for event in yaml.parse(re.sub("[\u2028\u2029]", " ", mended(text)), FAST_LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            del keys[-1], key_is_next[-1]
        elif isinstance(event, yaml.NodeEvent):
            if key_is_next[-1] and isinstance(event, yaml.ScalarEvent) and event.start_mark:
                keys[-1] = event.value
                yield tuple(keys), event.start_mark.line + 1
            if key_is_next[-1] is not None:
                key_is_next[-1] = not key_is_next[-1]
            if isinstance(event, yaml.CollectionStartEvent):
                keys.append(None)
                key_is_next.append(isinstance(event, yaml.MappingStartEvent) or None)
