"""Each limit lets a large real document through, and stops a bomb within bounded memory."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest

from restwright.config import Config
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.files import MAX_FILE_BYTES
from restwright.spec import dialects, parse_document, references
from restwright.spec.text import MAX_DEPTH, MAX_VALUES, Allowance, parse
from tests.spec.documents import HEAD, api_of, body_of, named, posting
from tests.support.plain_server import plain_server

EMPTY = f"{HEAD}paths: {{}}\n"
MEASURED = """
import atexit, re, runpy
atexit.register(lambda: print(re.search(r"VmHWM:\\s*(\\d+)", open("/proc/self/status").read())[1]))
runpy.run_module("restwright", run_name="__main__")
"""


def chain(length, link):
    schemas = {f"S{n}": link(named(f"S{n + 1}")) for n in range(length)} | {f"S{length}": {"type": "string"}}
    return posting(named("S0"), schemas)


def doubling(times, first="[x, x]"):
    return f"{EMPTY}a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(times))


BOMBS = {
    "larger than 64 MiB": lambda: EMPTY + "#" * MAX_FILE_BYTES,
    "3,000,000 values": lambda: '{"x": [' + "[]," * 20_000_000 + "1]}",
    "aliases": lambda: doubling(80),
    "deeper than 200": lambda: EMPTY + "x: " + "[" * 1_000_000,
    "combines too many": lambda: json.dumps(chain(60, lambda next: {"allOf": [next, next]})),
    "invalid or too long": lambda: json.dumps(posting({"type": "string", "pattern": "^((a{1000}){1000}){1000}$"})),
}


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak of memory from /proc")
@pytest.mark.parametrize("message", BOMBS)
def test_a_bomb_ends_with_its_message_under_1_gib(message):
    Path("bomb").write_text(BOMBS[message]())
    result = subprocess.run(
        [sys.executable, "-c", MEASURED, "inspect", "bomb"], capture_output=True, text=True, timeout=120
    )
    Path("bomb").unlink()
    assert message in (result.stderr if result.returncode == 2 else result.stdout), result.stderr
    assert result.returncode in (0, 2)
    assert int(result.stdout.split()[-1]) < 2**20


@pytest.mark.parametrize("opening", ['{"a": ', "{a: "], ids=["JSON", "YAML"])
def test_nesting_up_to_the_limit_and_no_further(opening):
    assert parse(opening * MAX_DEPTH + "1" + "}" * MAX_DEPTH, "f")
    for depth in (MAX_DEPTH + 1, 100_000):
        with pytest.raises(RestwrightError, match="deeper"):
            parse(opening * depth + "1" + "}" * depth, "f")


def test_a_schema_as_deep_as_the_limit_allows_is_usable():
    schema = {"type": "integer"}
    for _ in range(MAX_DEPTH - 10):
        schema = {"type": "array", "items": schema}
    assert body_of(schema).accepts([[]])
    assert not body_of(schema).accepts([1])


def test_aliases_cannot_smuggle_in_depth_or_bulk():
    assert parse_document(doubling(10)).title == "T"
    with pytest.raises(RestwrightError, match="aliases"):
        parse_document(doubling(10, "x" * 100_000))
    with pytest.raises(RestwrightError, match="deeper"):
        parse_document(f"{EMPTY}a0: &a0 1\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(MAX_DEPTH)))


def test_the_files_of_a_document_share_one_allowance():
    allowance = Allowance(values=150)
    parse("a:\n" + "-\n" * 100, "first", allowance)
    with pytest.raises(RestwrightError, match=f"second has more than {MAX_VALUES:,}"):
        parse("a:\n" + "-\n" * 100, "second", allowance)


def test_a_chain_of_references_is_followed_up_to_the_limit():
    short, long = (api_of(chain(length, lambda next: next)) for length in (45, 5000))
    assert (short.warnings, short.operations["POST /a"].body.schema.accepts(1)) == ([], False)
    assert "combines too many" in long.warnings[0]
    assert long.operations["POST /a"].body.schema.accepts(1)


def test_schemas_are_counted_and_a_shared_one_only_once(monkeypatch):
    shared = {"content": {"application/json": {"schema": {"properties": {str(n): {} for n in range(99)}}}}}
    paths = {f"/{n}": {"get": {"responses": {"200": {"$ref": "#/x"}}}} for n in range(20)}
    monkeypatch.setattr(dialects, "MAX_SCHEMAS", 100)
    assert len(api_of({"openapi": "3.0.3", "paths": paths, "x": shared}).operations) == 20
    monkeypatch.setattr(dialects, "MAX_SCHEMAS", 99)
    with pytest.raises(RestwrightError, match="expands to more than 99 schemas"):
        api_of({"openapi": "3.0.3", "paths": paths, "x": shared})


def test_a_server_cannot_hand_out_files_for_ever(monkeypatch):
    monkeypatch.setattr(references, "MAX_FILES", 10)
    with plain_server(lambda r: (200, posting({"$ref": "x"}) | {"items": {"$ref": f"{r.target}x"}})) as server:
        assert "exceeds 10 files" in load_document(f"{server.url}/doc", Config()).warnings[0]
    assert len(server.received) == 10


def test_a_compressed_download_is_measured_unpacked():
    packed = gzip.compress(bytes(MAX_FILE_BYTES + 1), 1)
    with plain_server(lambda _: (200, packed)) as server, pytest.raises(RestwrightError, match="larger than 64 MiB"):
        load_document(server.url, Config())
