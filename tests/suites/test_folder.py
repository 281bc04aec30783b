import json
from pathlib import Path

import pytest

from restwright.errors import RestwrightError
from restwright.suites.folder import MANIFEST, write_files

SUITE = Path("suite")


def contents():
    return {path.name: path.read_text() for path in SUITE.iterdir() if path.name != MANIFEST}


def test_a_later_export_replaces_and_removes_only_its_own_untouched_files():
    write_files(SUITE, {"a": "1\n", "b": "1\n", "c": "1\n"})
    (SUITE / "a").write_bytes(b"1\r\n")  # as a checkout on Windows leaves it
    (SUITE / "c").write_text("edited")
    (SUITE / "mine").write_text("mine")
    write_files(SUITE, {"a": "2\n"})
    assert contents() == {"a": "2\n", "c": "edited", "mine": "mine"}


def test_an_edited_file_stays_and_does_not_block_the_rest():
    write_files(SUITE, {"a": "1", "b": "1", "c": "1"})
    (SUITE / "b").write_text("mine")
    (SUITE / "c").write_text("mine")
    for _ in range(2):
        assert write_files(SUITE, {"a": "2", "b": "2", "c": "1"}).kept == ["b"]
        assert contents() == {"a": "2", "b": "mine", "b.new": "2", "c": "mine"}
    write_files(SUITE, {"a": "2", "b": "2", "c": "1"}, force=True)
    assert contents() == {"a": "2", "b": "2", "c": "1"}


def test_a_foreign_file_stops_everything_unless_forced():
    write_files(SUITE, {"a": "1"})
    (SUITE / "b").write_text("mine")
    with pytest.raises(RestwrightError, match="did not write: b"):
        write_files(SUITE, {"a": "2", "b": "2"})
    assert contents() == {"a": "1", "b": "mine"}
    write_files(SUITE, {"a": "2", "b": "2"}, force=True)
    assert contents() == {"a": "2", "b": "2"}


@pytest.mark.parametrize("manifest", ["", "[]", '{"format": 1, "files": 3}', '{"format": 2, "files": {}}'])
def test_a_damaged_manifest_protects_every_file(manifest):
    write_files(SUITE, {"a": "1"})
    (SUITE / MANIFEST).write_text(manifest)
    with pytest.raises(RestwrightError, match="did not write: a"):
        write_files(SUITE, {"a": "2"})


def test_a_manifest_cannot_have_a_file_outside_the_folder_removed():
    write_files(SUITE, {"a": "1"})
    Path("outside").write_text("1")
    digest = json.loads((SUITE / MANIFEST).read_text())["files"]["a"]
    (SUITE / MANIFEST).write_text(json.dumps({"format": 1, "files": {"../outside": digest}}))
    write_files(SUITE, {"b": "1"})
    assert Path("outside").exists()
