"""Installed as a user installs it: outside the checkout, with the core dependencies alone."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.cli import write_demo_config

ROOT = Path(__file__).parents[2]
PIP = [sys.executable, "-m", "pip", "--quiet", "--disable-pip-version-check"]


def call(*command, status=0):
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = subprocess.run(command, capture_output=True, text=True, env=environment, timeout=600)
    assert result.returncode == status, result.stdout + result.stderr
    return result.stdout + result.stderr


@pytest.fixture
def source():
    """A copy of what the package is built from, so that uncommitted work is tested too."""
    shutil.copytree(ROOT / "src", "source/src", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, "source")
    return Path("source").absolute()


def wheel(source):
    call(*PIP, "wheel", "--no-deps", "--wheel-dir", "dist", source)
    return next(Path("dist").glob("*.whl"))


def git_url(source):
    if not shutil.which("git"):
        pytest.skip("git is not installed")
    git = ["git", "-C", source, "-c", "user.name=test", "-c", "user.email=test@example.test"]
    for arguments in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "--message", "Test"]):
        call(*git, *arguments)
    return f"git+{source.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_it_does_its_main_job(package, source, faulty_demo):
    call(sys.executable, "-m", "venv", "--without-pip", "env")
    constraints = ["--constraint", ROOT / "constraints.txt"]
    call(*PIP, "--python", "env/bin/python", "install", "--no-compile", *constraints, package(source))
    shutil.rmtree(source)
    program = "env/bin/restwright"

    assert "replay" in call(program, "--help")  # imports every command
    assert "BUG  lost-write" in call(program, "demo")
    write_demo_config()
    formats = [f"--{name}={name}" for name in ("junit", "sarif", "markdown", "html", "har", "wfc")]
    call(program, "run", faulty_demo.document, *formats, status=1)
    assert "<svg" in Path("html").read_text("utf-8")
    call(program, "known")
    assert "still fails" in call(program, "replay", "restwright-report.json", status=1)
    assert "pip install 'restwright[ui]'" in call(program, "ui", status=2)
