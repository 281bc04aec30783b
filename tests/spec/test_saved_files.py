"""Files as people save them give the same result as clean ones; the wrong file gets a message."""

import gzip
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from restwright.cli.inspect import command as inspect
from restwright.demo.service import DOCUMENT
from restwright.errors import RestwrightError
from restwright.scenario import Report
from restwright.scenario.rules import load_rules
from restwright.spec import load
from restwright.spec.text import parse

SAMPLES = Path(__file__).parents[1] / "reports" / "samples"
YAML = DOCUMENT.replace("title: Guest house", "title: Gîte “Zoë”")
JSON = json.dumps(parse(YAML, "demo"), indent=2, ensure_ascii=False)
SAVINGS = {
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "UTF-16 BE": lambda text: f"\ufeff{text}".encode("utf-16-be"),
    "UTF-16 without a mark": lambda text: text.encode("utf-16-le"),
    "UTF-32": lambda text: text.encode("utf-32"),
    "Windows-1252": lambda text: text.encode("cp1252"),
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "CR": lambda text: text.replace("\n", "\r").encode(),
    "blank lines around": lambda text: f"\n\n{text}\n\n".encode(),
    "no last line end": lambda text: text.rstrip().encode(),
}


def inspected(content, name="api"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_bytes(content)
    result = CliRunner().invoke(inspect, [name, "--json", "out.json"], catch_exceptions=False)
    return result.output, Path("out.json").read_text()


@pytest.mark.parametrize("text", [YAML, JSON], ids=["YAML", "JSON"])
@pytest.mark.parametrize("saving", SAVINGS)
def test_a_document_however_it_is_saved(text, saving):
    clean = inspected(YAML.encode())
    assert clean[0].startswith("Gîte “Zoë”")
    assert inspected(SAVINGS[saving](text)) == clean


@pytest.mark.parametrize("name", ["api.json", "api.txt", "mes données/api #1 (100%).YML"])
def test_a_document_whatever_its_name(name):
    assert inspected(YAML.encode(), name) == inspected(JSON.encode(), "api.yaml")


@pytest.mark.parametrize(("name", "read"), [("rules-1.toml", load_rules), ("report-1.json", Report.load)])
@pytest.mark.parametrize("saving", SAVINGS)
def test_rules_and_reports_however_they_are_saved(name, read, saving):
    Path("à moi").write_bytes(SAVINGS[saving]((SAMPLES / name).read_text("utf-8")))
    assert read("à moi") == read(SAMPLES / name)


WRONG_FILES = {
    "is empty": b" \n",
    "is not text": gzip.compress(YAML.encode()),
    "is not text, or is cut off": YAML.encode("utf-16")[:-1],
    "not valid JSON.*\n.*cut off": JSON[:2000].encode(),
    "middle of a line.*\n.*cut off": YAML[: YAML.index("\ncomponents:")].rstrip().encode(),
    "has no paths": YAML[: YAML.index("  /rooms")].encode(),
    "Postman collection": b'{"info": {"_postman_id": "1", "name": "x"}, "item": []}',
    "HTML.*\n.*Swagger UI": b"<!DOCTYPE html><div id=swagger-ui></div>",
    "HAR recording": b'{"log": {"entries": []}}',
    "AsyncAPI": b"asyncapi: 3.0.0\n",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:0\nsize 1\n",
    "version 1.2": b'{"swaggerVersion": "1.2", "apis": []}',
    "no `openapi` or `swagger` key": b"[1, 2]",
}


@pytest.mark.parametrize("message", WRONG_FILES)
def test_the_wrong_file_is_named_for_what_it_is(message):
    Path("api.yaml").write_bytes(WRONG_FILES[message])
    with pytest.raises(RestwrightError, match=message):
        load("api.yaml")


@pytest.mark.parametrize(
    ("source", "message"), [("gone.yaml", "No such file"), (".", "directory"), ("localhost:8000/doc", "write http://")]
)
def test_the_wrong_path(source, message):
    with pytest.raises(RestwrightError, match=message):
        load(source)


def test_yaml_that_is_cut_at_a_line_end_loads_with_a_warning():
    Path("api.yaml").write_text(YAML[: YAML.index("\ncomponents:") + 1])
    assert "may be cut off" in load("api.yaml").warnings[0]
