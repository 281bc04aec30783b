"""The pipeline recipes of docs/ci.md are valid for their hosts, and their commands are run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from restwright import demo
from restwright.demo.service import DOCUMENT
from tests.support.cli import restwright, write_demo_config

PAGE = (Path(__file__).parents[2] / "docs" / "ci.md").read_text("utf-8")
TEXTS = re.findall(r"(?s)```yaml\n(.*?)```", PAGE)
GITHUB, GITLAB = map(yaml.safe_load, TEXTS)
STEPS = {step["id"]: step["run"] for step in GITHUB["jobs"]["api"]["steps"] if "id" in step}


@pytest.mark.skipif(not shutil.which("check-jsonschema"), reason="needs check-jsonschema")
@pytest.mark.parametrize(
    ("text", "schema"), list(zip(TEXTS, ["github-workflows", "gitlab-ci"], strict=True)), ids=["GitHub", "GitLab"]
)
def test_a_recipe_fits_the_schema_of_its_host(text, schema):
    Path("recipe.yaml").write_text(text)
    command = ["check-jsonschema", "--builtin-schema", f"vendor.{schema}", "recipe.yaml"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout


def shell(command, service):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "API_URL": service.url, "GITHUB_STEP_SUMMARY": "summary"}
    return subprocess.run(["bash", "-c", command], capture_output=True, text=True, env=environment)


@pytest.fixture(autouse=True)
def checkout():
    write_demo_config("explore = false")
    Path("openapi.yaml").write_text(DOCUMENT, "utf-8")


@pytest.mark.parametrize(
    ("command", "uploads"),
    [(STEPS["run"], ["out/restwright.sarif", "summary"]), (GITLAB["main"]["script"][-1], ["out/junit.xml"])],
    ids=["GitHub", "GitLab"],
)
def test_a_run_fails_and_leaves_what_the_job_uploads(command, uploads, faulty_demo):
    assert shell(command, faulty_demo).returncode == 1
    assert all("lost-write" in Path(upload).read_text("utf-8") for upload in uploads)


def test_main_is_recorded_and_a_pull_request_fails_until_its_change_is_accepted(correct_demo):
    assert STEPS["record"] == GITLAB["main"]["script"][0]
    assert shell(f"{STEPS['record']} --max-requests 1000", correct_demo).returncode == 0
    Path("out/baseline.json").rename("baseline.json")
    assert str(Path.cwd()) not in Path("baseline.json").read_text()
    with demo.serve(demo.FAULTS) as service:
        changed = shell(f"{STEPS['diff']} --sarif out/changes.sarif", service)
        assert (changed.returncode, "--accept" in changed.stdout) == (1, True)
        assert "is now" in Path("summary").read_text("utf-8")
        assert '"uri": "openapi.yaml"' in Path("out/changes.sarif").read_text("utf-8")
        accepting = restwright("diff", "baseline.json", "--url", service.url, "--writes", "any", "--accept", "all")
        assert (accepting.returncode, "Updated baseline.json" in accepting.stdout) == (0, True)
    with demo.serve(demo.FAULTS) as service:
        accepted = shell(GITLAB["diff"]["script"][0], service)
    assert accepted.returncode == 0, accepted.stdout
    assert 'failures="0"' in Path("out/junit.xml").read_text("utf-8")
