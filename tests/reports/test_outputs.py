"""Writing files, and the HAR that is written as the run goes."""

import json
import os
from pathlib import Path

import jsonschema
import pytest
from referencing import Registry, Resource

from restwright import demo
from restwright.api import run_with
from restwright.config import Config, Hints
from restwright.engine import Exchanged
from restwright.errors import RestwrightError
from restwright.files import write_text, writing
from restwright.reports.outputs import Outputs
from restwright.scenario import Exchange
from tests.reports.making import HOSTILE, SCHEMAS, demo_subject


def entries(path):
    schemas = {file.name: json.loads(file.read_text()) for file in (SCHEMAS / "har").glob("*.json")}
    registry = Registry().with_resources((name, Resource.from_contents(schema)) for name, schema in schemas.items())
    har = json.loads(Path(path).read_text())
    jsonschema.Draft6Validator(schemas["har.json"], registry=registry).validate(har)
    return har["log"]["entries"]


def test_the_har_of_a_run_is_valid_whole_and_free_of_credentials(correct_demo):
    events = []
    with Outputs({"har": Path("run.har")}, Hints()) as outputs:
        config = Config.model_validate({"users": demo.USERS, "max_requests": 120})
        outputs.save(run_with(correct_demo.document, config, [outputs, events.append]))
    exchanges = [event for event in events if isinstance(event, Exchanged)]
    recorded = entries("run.har")
    assert len(recorded) == len(exchanges) > 100
    made = next(e for e in recorded if e["_operation"] == "POST /rooms" and e["response"]["status"] == 201)
    sent, answered = (json.loads(part["text"]) for part in (made["request"]["postData"], made["response"]["content"]))
    assert sent["name"] == answered["name"]
    assert "demo-token" not in Path("run.har").read_text()


def test_exchanges_reach_the_disk_at_once_and_the_file_only_at_the_end():
    url = "http://127.0.0.1/a?q=%C3%A9&e="
    odd = Exchange("POST /a", "POST", url, request_body=b"\xff", text=HOSTILE * 200, error="dropped")
    with Outputs({"har": Path("out/run.har")}, Hints()) as outputs:
        outputs(Exchanged(odd))
        (draft,) = Path("out").iterdir()
        assert (draft.suffix, draft.stat().st_size > len(odd.text)) == (".tmp", True)
        outputs.save(demo_subject().report)
    (entry,) = entries("out/run.har")
    assert entry["request"]["queryString"] == [{"name": "q", "value": "é"}, {"name": "e", "value": ""}]
    assert (entry["response"]["content"]["text"], entry["response"]["_error"]) == (odd.text, "dropped")


def test_an_aborted_write_leaves_the_earlier_file_and_no_draft():
    Path("run.har").write_text("earlier")
    with pytest.raises(KeyboardInterrupt), Outputs({"har": Path("run.har")}, Hints()):
        raise KeyboardInterrupt
    with pytest.raises(ZeroDivisionError), writing(Path("run.har")) as write:
        write("half")
        write(str(1 / 0))
    assert (os.listdir(), Path("run.har").read_text()) == (["run.har"], "earlier")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_for_one_format_stops_neither_the_run_nor_the_others(correct_demo):
    with Outputs({"har": Path("/dev/full"), "junit": Path("junit.xml")}, Hints()) as outputs:
        config = Config.model_validate({"users": demo.USERS, "explore": False})
        outputs.save(report := run_with(correct_demo.document, config, [outputs]))
    assert (report.stop_reason, list(outputs.errors), Path("junit.xml").exists()) == ("done", ["har"], True)


def test_a_link_is_written_through():
    Path("link").symlink_to("real")
    write_text(Path("link"), "text")
    assert (Path("link").is_symlink(), Path("real").read_text()) == (True, "text")


@pytest.mark.parametrize(
    ("paths", "message"),
    [
        ({"json": "."}, "it is a folder"),
        ({"html": "api.yaml/report.html"}, "a part of the path is a file"),
        ({"html": "x" * 300}, "too long"),
        ({"json": "./api.yaml"}, "an input of the run"),
        ({"json": "a", "sarif": "b/../a"}, "also given to --json"),
    ],
)
def test_bad_paths_are_refused(paths, message):
    Path("api.yaml").write_text("mine")
    with pytest.raises(RestwrightError, match=message):
        Outputs({name: Path(path) for name, path in paths.items()}, Hints(), ["api.yaml"])
    assert os.listdir() == ["api.yaml"]
