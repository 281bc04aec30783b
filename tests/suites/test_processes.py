"""What differs on Windows, with the system's name pretended."""

from types import SimpleNamespace

import pytest

from restwright.errors import RestwrightError
from restwright.suites import processes


@pytest.fixture
def windows(monkeypatch):
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="win32"))


def test_a_command_keeps_its_backslashes_on_windows(windows):
    words = processes.split_command(r'"C:\Program Files\mvn.cmd" -s .\my#1.xml')
    assert words == [r"C:\Program Files\mvn.cmd", "-s", r".\my#1.xml"]


def test_a_backslash_escapes_elsewhere(monkeypatch):
    monkeypatch.setattr(processes, "sys", SimpleNamespace(platform="linux"))
    assert processes.split_command(r"my\ mvn -o") == ["my mvn", "-o"]
    assert processes.script_name("mvnw") == "mvnw"


def test_an_open_quotation_mark_is_explained():
    with pytest.raises(RestwrightError, match="Cannot read the command"):
        processes.split_command("mvn '-o")


def test_build_tools_are_batch_files_on_windows(windows):
    names = ["mvn", r"C:\app\mvnw", "gradlew", "mvn.cmd", "python"]
    assert list(map(processes.script_name, names)) == [
        "mvn.cmd",
        r"C:\app\mvnw.cmd",
        "gradlew.bat",
        "mvn.cmd",
        "python",
    ]


def test_a_build_is_ended_with_its_children_on_windows(windows, monkeypatch):
    commands = []
    monkeypatch.setattr(processes, "subprocess", SimpleNamespace(run=lambda command, **_: commands.append(command)))
    processes.end_with_children(7)
    assert commands == [["taskkill", "/F", "/T", "/PID", "7"]]
