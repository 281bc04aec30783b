"""The commands in the pipeline recipes of docs/ci.md are run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from restwright.demo.service import DOCUMENT
from tests.support.cli import write_demo_config

PAGE = (Path(__file__).parents[2] / "docs" / "ci.md").read_text("utf-8")
GITHUB, GITLAB = map(yaml.safe_load, re.findall(r"(?s)```yaml\n(.*?)```", PAGE))
STEPS, JOB = GITHUB["jobs"]["api"]["steps"], GITLAB["api"]
RECIPES = {
    "GitHub": (STEPS[-3]["run"], [STEPS[-2]["with"]["sarif_file"], "summary"]),
    "GitLab": (JOB["script"][-1], [JOB["artifacts"]["reports"]["junit"]]),
}


@pytest.mark.parametrize("host", RECIPES)
def test_the_job_fails_and_leaves_what_it_uploads(host, faulty_demo):
    command, uploads = RECIPES[host]
    write_demo_config()
    Path("openapi.yaml").write_text(DOCUMENT, "utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {"PATH": path, "API_URL": faulty_demo.url, "GITHUB_STEP_SUMMARY": "summary"}
    assert subprocess.run(["bash", "-c", command], capture_output=True, env=environment).returncode == 1
    assert all("lost-write" in Path(upload).read_text("utf-8") for upload in uploads)
