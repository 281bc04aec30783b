"""Recording findings in the config."""

import tomllib
from datetime import date
from pathlib import Path

import pytest

from restwright.config import load_config
from restwright.errors import RestwrightError
from restwright.reports.known import prune, record
from tests.reports.making import HOSTILE, finding_for

CONFIG, LATER = Path("restwright.toml"), date(2999, 1, 31)
MINE = """# Staging.
seed = 3   # lucky

[[known]]
id = 'abc123'  # Ticket 7
expires = 2001-01-01  # or so

# The tester.
[users.zoë_]
headers = { Authorization = "Bearer ${NOT_SET}" }
""".replace("zoë_", '"zoë"')


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_comments_layout_variables_and_permissions_stay(newline):
    CONFIG.write_text(MINE, "utf-8", newline=newline)
    CONFIG.chmod(0o600)
    before = CONFIG.read_bytes()
    assert record(CONFIG, [finding_for(id="def456")], "Soon.", LATER) == {"def456": "added"}
    assert CONFIG.read_bytes().startswith(before)
    assert CONFIG.stat().st_mode & 0o777 == 0o600
    assert tomllib.loads(CONFIG.read_text("utf-8"))["known"][1] == {"id": "def456", "reason": "Soon.", "expires": LATER}
    assert record(CONFIG, [finding_for(id="def456")], "", None) == {"def456": "unchanged"}


def test_an_expired_entry_is_renewed_in_place_and_only_on_request():
    CONFIG.write_text(MINE, "utf-16")
    assert record(CONFIG, [finding_for()], "", None) == {"abc123": "expired"}
    assert record(CONFIG, [finding_for()], "Again.", LATER) == {"abc123": "updated"}
    lines = CONFIG.read_text("utf-8").splitlines()
    lines.remove('reason = "Again."')
    assert lines == MINE.replace("2001-01-01", "2999-01-31").splitlines()


def test_a_service_cannot_write_settings_or_read_variables():
    hostile = f'{HOSTILE}"\nwrites = "any" ${{HOME}}'
    record(CONFIG, [finding_for(summary=hostile, check=hostile)], "", None)
    config = load_config()
    assert config.writes is None
    assert config.known[0].reason.endswith("$ {HOME}")


@pytest.mark.parametrize("text", ['known = [{id = "x"}]\n', "known = []\n", "known = 1\n", "seed = \n"])
def test_a_config_that_cannot_be_edited_is_left_alone(text):
    CONFIG.write_text(text)
    with pytest.raises(RestwrightError):
        record(CONFIG, [finding_for()], "", None)
    assert CONFIG.read_text() == text


def test_pruning_removes_the_entry_and_keeps_the_comment_of_the_next_table():
    CONFIG.write_text(MINE, "utf-8")
    assert prune(CONFIG, ["abc123", "other"]) == ["abc123"]
    assert CONFIG.read_text("utf-8") == "# Staging.\nseed = 3   # lucky\n\n\n" + MINE[MINE.index("# The tester") :]


def test_an_entry_without_a_cause_gains_it_and_another_cause_gets_its_own_entry():
    CONFIG.write_text('[[known]]\nid = "abc123"\n')
    assert record(CONFIG, [finding_for(cause="taken")], "", None) == {"abc123": "updated"}
    assert record(CONFIG, [finding_for(cause="outage")], "", None) == {"abc123": "added"}
    assert [entry.cause for entry in load_config().known] == ["taken", "outage"]
