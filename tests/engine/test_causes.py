"""One cause is one finding, at the operation that causes it."""

import sys
from itertools import cycle
from pathlib import Path

import pytest

from restwright.engine.ranking import harm_of, ranked
from tests.reports.making import finding_for
from tests.services import Refusal, Reply, Service
from tests.services.schemas import MOMENT, TEXT, WHOLE, record
from tests.services.shelf import Shelf

NOTE = record("text", text=TEXT, stars=WHOLE)


def crashes(service, **settings):
    return [bug for bug in service.run(**settings).bugs if bug.check == "crash"]


def crashing_on(*tests, error=lambda sent: "Something went wrong."):
    def check(sent):
        if any(test(sent) for test in tests):
            raise Refusal(500, error(sent))
        return True

    service = Shelf("/notes", NOTE)
    service.check = check
    return service


def has_unicode(sent):
    return not sent.get("text", "").isascii()


def has_a_quote(sent):
    return "'" in sent.get("text", "")


def test_two_crashes_of_one_operation_are_told_apart_by_their_input():
    both = crashes(crashing_on(has_unicode, has_a_quote), exclude=["^PATCH"])
    [unicode] = crashes(crashing_on(has_unicode), exclude=["^PATCH"], seed=2)
    [quoted] = crashes(crashing_on(has_a_quote), exclude=["^PATCH"], seed=3)
    assert {bug.cause for bug in both} == {unicode.cause, quoted.cause}
    assert len({bug.id for bug in both}) == 2
    assert unicode.id == quoted.id in {bug.id for bug in both}
    assert "punctuation in text" in quoted.summary


def test_one_crash_at_several_operations_is_one_finding_that_keeps_their_ids():
    [bug] = crashes(crashing_on(has_unicode, error=lambda sent: f"Cannot encode {sent['text']}"))
    assert {bug.operation, *bug.related_operations} == {"POST /notes", "PATCH /notes/{id}"}
    [of_creation] = crashes(crashing_on(has_unicode), exclude=["^PATCH"])
    assert of_creation.id in (bug.id, *bug.aliases)
    assert len(bug.aliases) == 1


def test_operations_that_always_crash_are_not_merged_by_a_bare_500():
    service = Service()
    for path in ("/a", "/b"):
        service.route(f"GET {path}", lambda request: Reply(500, {"message": "Internal error."}))
    service.route("GET /fine", lambda request: {})
    assert sorted(bug.operation for bug in crashes(service)) == ["GET /a", "GET /b"]


def test_crashes_on_ordinary_input_are_merged_by_what_they_say():
    service = Service()
    service.route("GET /fine", lambda request: {})
    said = {"a": "no space left on device 7", "b": "no space left on device 12", "c": "the ledger is locked"}
    for path, text in said.items():
        service.route(f"GET /{path}", lambda request, text=text: Reply(500, {"error": f"An error occurred: {text}"}))
    found = [(bug.operation, bug.related_operations) for bug in crashes(service)]
    assert sorted(found) == [("GET /a", ["GET /b"]), ("GET /c", [])]


def test_a_service_that_sends_every_refusal_as_a_crash_has_one_bug():
    class Blunt(Shelf):
        def answer(self, request):
            reply = super().answer(request)
            return Reply(500, reply.body) if reply.status >= 400 else reply

    [bug] = Blunt("/notes", NOTE).run().bugs
    assert len(bug.related_operations) >= 2


def test_a_crash_that_comes_and_goes_is_proven_with_its_rate():
    service = Service()
    service.route("GET /fine", lambda request: {})
    service.route("GET /flaky", lambda request: Reply(500) if next(turns) else {})
    turns = cycle([True, False])
    [bug] = crashes(service, writes="none")
    assert (bug.reproduced, bug.attempts) == (2, 3)
    assert "2 of 3 tries" in bug.summary


def test_nulls_for_optional_fields_are_one_finding():
    service = Service()
    for path, fields in (("/a", "xyz"), ("/b", "uv")):
        shown = record(**dict.fromkeys(fields, TEXT), other={"type": ["string", "null"]})
        service.route(f"GET {path}", lambda request, fields=fields: dict.fromkeys(fields), answers={200: shown})
    [bug] = service.run().findings
    assert (len(bug.aliases), len(bug.related_operations)) == (4, 1)


@pytest.mark.parametrize(
    ("schemas", "body"),
    [
        ([record(made=MOMENT), record(seen=MOMENT)], {"made": "yesterday", "seen": "today"}),
        ([record("owner", owner=TEXT), record("owner", owner=TEXT, size=WHOLE)], {}),
    ],
    ids=["one format", "one missing field"],
)
def test_one_fault_in_several_schemas_is_one_finding(schemas, body):
    service = Service()
    for index, schema in enumerate(schemas):
        service.route(f"GET /thing{index}", lambda request: body, answers={200: schema})
    service.route("GET /file", lambda request: {"any": 1}, answers={200: TEXT | {"format": "binary"}})
    [bug] = service.run().findings
    assert {bug.operation, *bug.related_operations} == {"GET /thing0", "GET /thing1"}


class Poisoned(Shelf):
    """A refused creation leaves a bad row in a file, and the list cannot show that."""

    def __init__(self):
        super().__init__("/notes", record("text", text=TEXT, stars=WHOLE | {"minimum": 1}))

    def create(self, request):
        if request.json.get("stars") == 0:
            Path("bad-row").touch()
        return super().create(request)

    def list(self, request):
        return Reply(500) if Path("bad-row").exists() else super().list(request)


@pytest.mark.parametrize("resets", [False, True])
def test_a_list_that_a_write_breaks_is_the_fault_of_that_write(resets):
    reset = f'"{sys.executable}" -c "import pathlib; pathlib.Path(\'bad-row\').unlink(missing_ok=True)"'
    report = Poisoned().run(exclude=["^PATCH"], **({"reset": reset} if resets else {}))
    [bug] = report.bugs
    assert (bug.operation, bug.related_operations) == ("POST /notes", ["GET /notes"])
    assert [e.status for e in bug.evidence if e.method == "POST"][-1] >= 400
    assert ("likeliest" in bug.summary, Path("bad-row").exists()) == (not resets, not resets)
    assert report.stop_reason == "done"


def test_the_first_screen_has_the_worst_and_is_varied():
    checks = ["response-schema", *["crash"] * 9, "wrong-order", "foreign-write"]
    findings = [finding_for(id=str(n), check=check, rank=harm_of(check)) for n, check in enumerate(checks)]
    findings.append(finding_for(id="q", check="foreign-read", severity="question", rank=1.0))
    order = [found.check for found in ranked(findings)]
    assert (order[0], order[-1]) == ("foreign-write", "foreign-read")
    assert order.index("wrong-order") < 5
