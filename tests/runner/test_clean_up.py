"""What a run created is removed: at its end, on Ctrl-C, and by `restwright clean` after a kill."""

import json
import signal
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from restwright.errors import RestwrightError
from restwright.runner.journal import JOURNALS, read_journal
from tests.services import Refusal, Reply
from tests.services.apiary import Apiary
from tests.services.schemas import TEXT, record
from tests.services.server import TOKENS
from tests.services.shelf import Shelf
from tests.support.cli import restwright


def run_until_signalled(service, number):
    """The signal is sent while the run waits for a read, with records of each kind in the service."""

    def before(request):
        if request.method == "GET" and len(service.harvests) > 3 and not sent:
            sent.append(number)
            process.send_signal(number)

    service.write_config()
    service.before, sent = before, []
    process = subprocess.Popen([sys.executable, "-m", "restwright", "run", service.spec], stdout=subprocess.DEVNULL)
    try:
        return process.wait(120)
    finally:
        process.kill()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_cleans_up_and_still_reports(number):
    with Apiary(login=True) as service:
        before = service.stock()
        assert run_until_signalled(service, number) == 130
    assert service.contents() == before
    report = json.loads(Path("restwright-report.json").read_text())
    assert report["stop_reason"] == "interrupted"
    assert report["created"] == report["removed"] > 0
    assert not JOURNALS.exists()


def test_clean_finishes_after_a_kill_and_only_on_the_same_service():
    with Apiary(login=True) as service, Apiary(login=True) as other:
        before, untouched = service.stock(), other.stock(20)
        assert run_until_signalled(service, signal.SIGKILL) == -signal.SIGKILL
        assert service.contents() != before
        [journal] = JOURNALS.iterdir()
        assert TOKENS["ines"] not in journal.read_text()
        journal.write_text(journal.read_text() + '{"created": "/hi')  # a line that the kill cut short

        assert restwright("clean", "--url", other.url).returncode == 3
        assert restwright("clean", "-H", "Authorization: Bearer expired").returncode == 3
        cleaned = restwright("clean")
    assert (cleaned.returncode, "Removed" in cleaned.stdout) == (0, True)
    assert (service.contents(), other.contents()) == (before, untouched)
    assert not journal.exists()


def test_a_removal_that_keeps_failing_is_given_up_and_reported():
    class Stubborn(Shelf):
        def delete(self, request):
            self.find(request)
            raise Refusal(409, "In use.")

    service = Stubborn("/notes", record("text", text=TEXT))
    report = service.run()
    assert max(Counter(r.target for r in service.log if r.method == "DELETE").values()) <= 5
    assert sorted(report.left) == [f"/notes/{key}" for key in sorted(service.rows)]
    assert (report.created, report.removed) == (len(service.rows), 0)


def test_records_that_block_each_other_go_in_the_right_order():
    service = Apiary("references_block_delete")
    assert service.run().left == []
    assert service.contents() == [{}, {}, {}]


@pytest.mark.parametrize("switch", ["gone_is_403", "gone_is_410", "put_creates_anew", "update_revives"])
def test_the_summary_counts_what_is_really_left(switch):
    service = Apiary(switch, login=True)
    report = service.run()
    assert bool(report.left) == any(service.contents())


def test_a_run_that_cannot_write_its_journal_still_cleans_up():
    Path(".restwright").write_text("a file where the folder would go")
    service = Apiary(only_hives=True)
    assert service.run(max_requests=40).created > 0
    assert not service.hives


def test_a_service_that_fails_mid_run_keeps_its_journal_for_later():
    service = Apiary(only_hives=True)
    service.before = lambda request: Reply(503) if len(service.log) > 12 else None
    report = service.run(max_requests=80, timeout=0.5)
    [journal] = JOURNALS.iterdir()
    assert set(read_journal(journal).entries) == {f"/hives/{key}" for key in service.hives}
    assert len(report.left) == len(service.hives) > 0


@pytest.mark.parametrize(
    "line",
    [
        b"[]",
        b'{"created": "/a"}',
        b'{"created": [], "undo": {"name": "a", "operation": "DELETE /a"}}',
        b'{"created": "/a", "undo": 7}',
        b'{"removed": {}}',
        b"[" * 100_000,
        b"\xff\x00\xfe",
    ],
    ids=range(7),
)
def test_damage_to_a_journal_costs_only_its_line(line):
    intact = b'{"created": "/b/1", "undo": {"name": "undo", "operation": "DELETE /b/{id}", "path": {"id": 1}}}'
    Path("journal.jsonl").write_bytes(b'{"format": 1, "url": "http://127.0.0.1:1"}\n' + line + b"\n" + intact + b"\n")
    pending = read_journal(Path("journal.jsonl"))
    assert (list(pending.entries), pending.damaged) == (["/b/1"], [2])


def test_a_journal_of_a_later_format_is_named():
    Path("journal.jsonl").write_text('{"format": 3}')
    with pytest.raises(RestwrightError, match=r"journal\.jsonl"):
        read_journal(Path("journal.jsonl"))
