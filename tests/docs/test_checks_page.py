"""docs/checks.md ends with the catalogue that `restwright explain` prints.

`python -m tests.docs.test_checks_page` updates it.
"""

import re
from itertools import groupby
from pathlib import Path

from restwright.baseline.changes import CHECKS
from restwright.probes.catalogue import explanations
from tests.support.cli import restwright

ROOT = Path(__file__).parents[2]
PAGE = ROOT / "docs/checks.md"


def current_page():
    text = PAGE.read_text().partition("## Every exchange")[0]
    for family, checks in groupby(explanations().items(), key=lambda pair: pair[1].family):
        text += f"## {family}\n\n| Check | The correct behaviour | A fault |\n|---|---|---|\n"
        text += "".join(f"| `{name}` | {check.rule} | {check.example} |\n" for name, check in checks) + "\n"
    return text.rstrip() + "\n"


def test_the_page_is_current():
    assert PAGE.read_text() == current_page()


def test_every_check_of_the_probes_is_explained():
    source = "".join(path.read_text() for path in (ROOT / "src/restwright/probes").glob("*.py"))
    used = set(re.findall(r'(?:expect\(\s*[\w.]+,|Check\()\s*"([a-z-]+)"', source))
    assert len(used) > 30
    assert used <= explanations().keys()


def test_every_check_of_diff_is_explained():
    assert set(CHECKS) <= explanations().keys()


def test_explain_prints_a_check_and_suggests_one_for_a_slip():
    assert "The cursor skips one record." in restwright("explain", "page-gap").stdout
    slip = restwright("explain", "page-gaps")
    assert slip.returncode == 2
    assert "Did you mean page-gap?" in slip.stderr


if __name__ == "__main__":
    PAGE.write_text(current_page())
