"""Documents of several files, on disk and behind a URL."""

import gzip
import json
import os
from pathlib import Path

import pytest

from restwright.config import Config
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.spec import load, parse_document, restore
from restwright.spec.lines import lines_of
from tests.spec.documents import HEAD, posting
from tests.support.plain_server import plain_server


def write(files):
    for name, content in files.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(content if isinstance(content, str) else json.dumps(content))


def fetch(url, key, **settings):
    return load_document(url, Config.model_validate({"users": {"me": {"headers": {"X-Key": key}}}, **settings}))


def body(api):
    return api.operations["POST /a"].body.schema


@pytest.mark.parametrize("reference", ["my types/é.yaml#/N", "my%20types/%C3%A9.yaml/#/N", ".\\my types\\é.yaml#/N"])
def test_a_reference_is_relative_to_the_file_that_holds_it(reference):
    write({"api/root.json": posting({"$ref": reference}), "api/my types/é.yaml": "N: {$ref: ../n.yaml}"})
    write({"api/n.yaml": "type: integer"})
    api = load("api/root.json")
    assert (api.warnings, body(api).type) == ([], "integer")


def test_150_files_that_refer_to_each_other_and_restoring_them_offline():
    paths = {f"/p{n}": {"$ref": f"paths/{n}.json#/paths/~1a"} for n in range(150)}
    write({f"paths/{n}.json": posting({"$ref": f"{(n + 1) % 150}.json#/n"}) | {"n": {"const": n}} for n in range(150)})
    write({"root.json": {"openapi": "3.1.0", "paths": paths}})
    stored = json.dumps(load("root.json").files)
    for file in Path("paths").iterdir():
        file.unlink()
    api = restore(json.loads(stored), "root.json")
    assert [operation.body.schema.enum for operation in api.operations.values()] == [[n % 150] for n in range(1, 151)]


def test_a_missing_file_or_a_pipe_is_a_warning_that_names_the_cause():
    os.mkfifo("pipe")
    write({"root.json": posting({"allOf": [{"$ref": r} for r in ("gone.yaml#/A", "gone.yaml#/B", "pipe")]})})
    first, second, pipe = load("root.json").warnings
    assert "No such file" in first
    assert "No such file" in second
    assert "not a regular file" in pipe


def test_text_reaches_no_file():
    write({"n.yaml": "type: integer"})
    api = parse_document(json.dumps(posting({"$ref": Path("n.yaml").absolute().as_uri()})))
    assert (body(api).type, len(api.warnings)) == ("", 1)


def test_a_download_reaches_its_own_origin_with_credentials_and_an_allowed_one_without():
    write({"n.yaml": "type: integer"})
    with plain_server(lambda _: (200, {"type": "boolean"})) as other:
        targets = {"own": "é b.json", "other": f"{other.url}/b.json", "disk": Path("n.yaml").absolute().as_uri()}
        document = posting({"properties": {name: {"$ref": target} for name, target in targets.items()}})
        with plain_server(lambda r: (200, document if r.target == "/v1/doc" else {"type": "string"})) as home:
            api = fetch(f"{home.url}/v1/doc", "k")
            assert [schema.type for schema in body(api).properties.values()] == ["string", "", ""]
            assert (api.origin, api.downloads, other.received) == (home.url, 2, [])
            assert [(r.target, r.headers["x-key"]) for r in home.received[1:]] == [("/v1/%C3%A9%20b.json", "k")]

            api = fetch(f"{home.url}/v1/doc", "k", ref_origins=[other.url])
            assert [schema.type for schema in body(api).properties.values()] == ["string", "boolean", ""]
            assert ["x-key" in r.headers for r in other.received] == [False]


def test_a_redirect_is_followed_and_counted_within_the_origin_only():
    packed = gzip.compress(json.dumps(posting({})).encode())
    with plain_server(lambda _: (200, packed)) as other:
        moves = {"/near": "/doc", "/far": other.url}
        with plain_server(
            lambda r: (302, b"", {"Location": moves[r.target]}) if r.target in moves else (200, packed)
        ) as home:
            api = fetch(f"{home.url}/near", "k")
            assert (list(api.operations), api.downloads) == (["POST /a"], 2)
            with pytest.raises(RestwrightError, match="another origin"):
                load_document(f"{home.url}/far", Config())
    assert other.received == []


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ((401, b""), "answered 401.\nGive credentials"),
        ((404, b""), "answered 404"),
        ((302, b"", {"Location": "/doc"}), "redirects in a loop"),
        ((200, f"{HEAD}paths: {{}}\n".encode(), {"Content-Length": 999}), "cut off"),
        ((200, b"<html><script>SwaggerUIBundle({url: '/v2/spec'})</script>"), "document at /v2/spec"),
    ],
)
def test_a_failed_download_names_its_cause(answer, message):
    with plain_server(lambda _: answer) as server, pytest.raises(RestwrightError, match=message):
        load_document(f"{server.url}/doc", Config())


def test_an_address_with_a_password_is_refused_without_repeating_it():
    with plain_server(lambda _: (200, b"")) as server:
        with pytest.raises(RestwrightError, match="holds credentials") as caught:
            load_document(server.url.replace("//", "//me:hunter2@"), Config())
        assert "hunter2" not in str(caught.value)
        assert server.received == []


def places(api):
    return {o.name: (Path(o.place[0]).name, line) for o, line in lines_of(api, api.operations.values()).items()}


def test_lines_in_yaml_through_references_and_aliases():
    root = f"""{HEAD}x-decoy: [{{paths: {{/a: {{get: 1}}}}}}]
paths:
  /a: &item
    description: "get: \u2028"
    get:
      tags: [post]
\t# a comment
    post: {{}}
  /b: *item
  /c: {{$ref: "more.yaml#/~1c"}}
"""
    write({"root.yaml": root, "more.yaml": "# items\n/c:\n  put: {}\n"})
    assert places(load("root.yaml")) == {
        "GET /a": ("root.yaml", 7),
        "POST /a": ("root.yaml", 10),
        "GET /b": ("root.yaml", 11),
        "POST /b": ("root.yaml", 11),
        "PUT /c": ("more.yaml", 3),
    }


def test_lines_in_json():
    paths = {"/é/{id}": {"description": '"get": {[', "parameters": [{"get": 1}], "get": {}}}
    text = json.dumps({"openapi": "3.0.3", "paths": paths}, indent="\t")
    write({"root.json": text})
    assert places(load("root.json")) == {"GET /é/{id}": ("root.json", text.split("\n").index('\t\t\t"get": {}') + 1)}


def test_the_public_load_takes_an_address(correct_demo):
    assert "POST /bookings" in load(correct_demo.document).operations
