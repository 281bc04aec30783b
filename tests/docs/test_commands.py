"""The commands, settings and code in the manual are real."""

import os
import re
import runpy
import shlex
import shutil
import sys
from contextlib import chdir
from datetime import date
from pathlib import Path
from types import SimpleNamespace

import click
import pytest

from restwright import demo, probes
from restwright.cli import restwright as cli
from restwright.demo.service import DOCUMENT, TOKENS
from restwright.probes import deletion
from restwright.scenario import Report
from restwright.scenario.rules import load_rules
from tests.support.cli import restwright, run_demo, write_demo_config
from tests.support.models import scripted

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
PLACEHOLDER = "http://127.0.0.1:8000"
SEE_THE_FAULTS = ("run", "replay", "amplify")  # these exit with 1 on the faulty demo


def commands(page):
    lines = re.findall(r"(?m)^(?: {4,}|\$ )(?:- |run: )*(restwright .*)$", page.read_text().replace("\\\n", " "))
    return [shlex.split(line, comments=True)[1:] for line in lines]


def blocks(page, language):
    return re.findall(rf"(?ms)^```{language}\n(.*?)^```", (ROOT / page).read_text())


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_command_and_option_exists_and_every_link_leads_somewhere(page):
    for name, *arguments in commands(page):
        command = cli.get_command(click.Context(cli), name)
        assert command, name
        command.make_parser(click.Context(command)).parse_args(arguments)
    for target in re.findall(r"\]\((?!http|#)([^)#]+)", page.read_text()):
        assert (page.parent / target).exists(), target


def test_the_readme_s_walk_through(faulty_demo):
    write_demo_config()
    expected = {"run": 1, "replay": 1, "export": 0}
    steps = [command for command in commands(ROOT / "README.md") if command[0] in expected]
    assert {command[0] for command in steps} == expected.keys()
    for command in steps:
        command = [word.replace(f"{PLACEHOLDER}/openapi.json", faulty_demo.document) for word in command]
        result = restwright(*command)
        assert result.returncode == expected[command[0]], result.stdout + result.stderr
    assert list(Path("tests/api").glob("test_*.py"))


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """A faulty service, and a folder with the files that the pages take for granted."""
    folder = tmp_path_factory.mktemp("project")
    with demo.serve(demo.FAULTS) as service:
        with chdir(folder):
            write_demo_config(f'url = "{service.url}"', "explore = false")
            Path("openapi.yaml").write_text(DOCUMENT, "utf-8")
            restwright("run", "openapi.yaml", "--har", "session.har")
            restwright("export", "restwright-report.json", "--out", "tests/api")
        yield service, folder


@pytest.mark.parametrize(
    "page", ["amplify", "ci", "coverage", "documents", "models", "reports", "rules", "safety", "suites"]
)
def test_the_commands_of_a_page_run_in_order(page, project):
    """The pipeline recipes run in tests/cli, and the workbench's servers in tests/workbench."""
    service, folder = project
    shutil.copytree(folder, ".", dirs_exist_ok=True)
    environment = {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    environment |= {f"{user.upper()}_AUTHORIZATION": f"Bearer {token}" for token, user in TOKENS.items()}
    steps = [words for words in commands(ROOT / "docs" / f"{page}.md") if "$API_URL" not in words]
    assert steps
    with scripted() as model:
        for words in steps:
            finding = Report.load("restwright-report.json").findings[0].id
            line = shlex.join(words).replace(PLACEHOLDER, service.url)
            line = re.sub(r"--model \S+( --model-url \S+)?", shlex.join(model.options), line)
            line = re.sub(r"\b[0-9a-f]{6}\b|\[ID...]", finding, line)
            line = re.sub(r"\d{4}-\d\d-\d\d", str(date.today()), line)
            result = restwright(*shlex.split(line), env=environment)
            assert result.returncode == (words[0] in SEE_THE_FAULTS), result.stdout + result.stderr


def test_the_python_example(faulty_demo, capsys):
    Path("example.py").write_text(blocks("docs/python-api.md", "python")[1].replace(PLACEHOLDER, faulty_demo.url))
    runpy.run_path("example.py")
    assert "PATCH /bookings/{id}" in capsys.readouterr().out
    assert Report.load("restwright-report.json").bugs


def test_the_example_rules_hold_on_the_correct_service(correct_demo):
    write_demo_config()
    Path("restwright-rules.toml").write_text(blocks("docs/rules.md", "toml")[0])
    assert len(load_rules("restwright-rules.toml").rule) == 2
    result = restwright("run", correct_demo.document, "--max-requests", 80)
    assert result.returncode == 0
    assert "never gave a verdict" not in result.stdout


def test_the_example_probe_runs(correct_demo, monkeypatch):
    scope = dict(vars(deletion))  # a family whose imports cover the example's
    exec(blocks("CONTRIBUTING.md", "python")[0], scope)
    monkeypatch.setattr(probes, "FAMILIES", [SimpleNamespace(cases=scope["cases"])])
    report = run_demo(correct_demo)
    assert "Reading a room does not change it" in [scenario.title for scenario in report.passed]
