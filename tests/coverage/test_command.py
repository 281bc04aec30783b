import base64
import json
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from restwright.coverage import CRITERIA
from restwright.coverage.har import read_har
from restwright.errors import RestwrightError
from tests.coverage.test_criteria import DOCUMENT, labels, measured
from tests.support.cli import restwright, run_demo

ENTRIES = [
    {
        "request": {"method": "GET", "url": "https://pets.test/v1/pets", "cookies": [{"name": "theme", "value": "é"}]},
        "response": {"status": 200, "content": {"mimeType": "application/json"}},
    },
    {
        "request": {
            "method": "post",
            "url": "https://pets.test/v1/pets",
            "postData": {"mimeType": "multipart/form-data", "params": [{"name": "size", "value": "small"}]},
        },
        "response": {"status": 409, "headers": None},
    },
    {"request": {"method": "GET", "url": "https://pets.test/v1/pets/1"}, "response": {"status": 0}},
    {"request": {"method": "GET", "url": "https://other.test/v1/pets/mine"}, "response": {"status": 200}},
    {"request": {"method": "GET", "url": "https://pets.test/favicon.ico?key=secret"}, "response": {"status": 404}},
    {"request": {"method": "GET", "url": "data:image/png;base64,AAAA"}, "response": {"status": 200}},
]
HAR = json.dumps({"log": {"entries": ENTRIES}}, ensure_ascii=False)


@pytest.fixture(autouse=True)
def inputs(in_empty_folder):
    Path("pets.yaml").write_text(DOCUMENT)
    Path("calls.har").write_text(HAR)


def result():
    return json.loads(Path("out.json").read_text())


def test_a_har_file_gives_counts_gaps_and_strays():
    done = restwright("coverage", "pets.yaml", "--har", "calls.har", "--json", "out.json")
    assert done.returncode == 0, done.stderr
    assert list(result()["coverage"]) == list(CRITERIA)
    assert result()["coverage"]["operation"] == {"covered": 3, "total": 6}
    assert result()["missing"]["POST /pets"]["status"] == ["201", "400"]
    assert result()["unmatched"] == {"GET /favicon.ico": 1}
    assert "never called" in done.stdout and "50%" in done.stdout and "secret" not in done.stdout


@pytest.mark.parametrize(
    ("options", "status"),
    [
        (["--fail-under", "50"], 0),
        (["--fail-under", "50", "--url", "https://pets.test"], 1),
        (["--fail-under", "status=40"], 1),
        (["--fail-under", "colour=40"], 2),
        (["--base-path", "/v2"], 3),
    ],
)
def test_exit_status(options, status):
    assert restwright("coverage", "pets.yaml", "--har", "calls.har", *options).returncode == status


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be", "cp1252"])
def test_a_har_file_is_read_in_any_usual_encoding(encoding):
    Path("calls.har").write_bytes(HAR.encode(encoding))
    coverage = measured(*read_har(Path("calls.har")))
    assert labels(coverage, "parameter") == {"cookie theme"}
    assert labels(coverage, "enum_value") == {"body size=small"}
    assert labels(coverage, "response_type") == {"application/json"}


@pytest.mark.parametrize(
    "post",
    [
        {"text": base64.b64encode(b"toys[0][name]=ball").decode(), "encoding": "base64"},
        {"params": [{"name": "toys[0][name]", "value": "100%"}]},
        {"params": [{"name": "toys%5B0%5D%5Bname%5D"}]},
    ],
)
def test_a_form_is_read_however_its_writer_encoded_it(post):
    request = ENTRIES[1]["request"] | {"postData": post | {"mimeType": "application/x-www-form-urlencoded"}}
    Path("calls.har").write_text(json.dumps({"log": {"entries": [ENTRIES[1] | {"request": request}]}}))
    assert labels(measured(*read_har(Path("calls.har"))), "body_field") == {"toys", "toys.name"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "is empty"),
        (HAR[:100], "cut off"),
        ("[" * 100_000, "not JSON"),
        ("[]", "no list at log.entries"),
        ('{"log": {"entries": [7]}}', "Entry 1"),
        (HAR.replace("https://other.test", "https://[other"), "Entry 4"),
    ],
    ids=lambda value: value[:20],
)
def test_a_broken_har_file_is_explained(text, cause):
    Path("calls.har").write_text(text)
    with pytest.raises(RestwrightError, match=cause):
        read_har(Path("calls.har"))


KEYS = st.sampled_from(["name", "value", "text", "params", "mimeType"])
JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters(), max_size=8),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=8,
)
PARTS = st.sampled_from(["method", "url", "headers", "cookies", "queryString", "postData", "status", "content"])


@given(st.dictionaries(PARTS, JUNK, max_size=3))
def test_any_entry_is_counted_or_explained(changes):
    entry = {side: part | changes for side, part in ENTRIES[1].items()}
    Path("calls.har").write_text(json.dumps({"log": {"entries": [entry]}}))
    try:
        assert measured(*read_har(Path("calls.har"))).requests <= 1
    except RestwrightError as error:
        assert error.message.startswith("Entry 1")


def test_a_report_gives_the_coverage_of_its_run(correct_demo):
    report = run_demo(correct_demo, max_requests=60)
    report.save("report.json")
    done = restwright("coverage", correct_demo.document, "--report", "report.json", "--json", "out.json")
    assert done.returncode == 0, done.stderr
    assert result()["coverage"] == {criterion: report.coverage[criterion] for criterion in CRITERIA}
    assert 0 < result()["coverage"]["status"]["covered"] < result()["coverage"]["status"]["total"]
    options = ["--report", "report.json", "--json", "out.json", "--include", "^GET /rooms$"]
    assert restwright("coverage", correct_demo.document, *options).returncode == 0
    assert result()["coverage"]["answered_2xx"] == {"covered": 1, "total": 1}
    other = restwright("coverage", "pets.yaml", "--report", "report.json")
    assert other.returncode == 2 and "another document" in other.stderr


def test_any_command_is_measured_through_the_proxy(correct_demo):
    script = "import os, requests; assert requests.get(os.environ['BASE'] + '/rooms?limit=1').ok"
    options = [correct_demo.document, "--url-variable", "BASE", "--json", "out.json"]
    done = restwright("coverage", *options, "--", sys.executable, "-c", script)
    assert done.returncode == 1 and "test command failed" in done.stdout
    assert result()["missing"]["GET /rooms"]["status"] == ["200", "400"]
    silent = restwright("coverage", *options, "--", sys.executable, "-c", "pass")
    assert silent.returncode == 2 and 'os.environ["BASE"]' in silent.stderr
