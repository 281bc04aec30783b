"""A bug is a confirmed fact: what rests on a phrase or a name is a question, and innocent habits are neither."""

import time
from itertools import count

import pytest

from restwright.engine import proof
from restwright.facts import Fact, Facts
from restwright.facts.behaviour import UNIQUE, basis_of
from restwright.facts.severity import severity_of
from restwright.scenario import Check
from tests.services import Refusal, Reply
from tests.services.schemas import FLAG, MOMENT, TEXT, WHOLE, about, record
from tests.services.shelf import Shelf


def raised(service, **settings):
    return [finding for finding in service.run(**settings).findings if finding.severity != "enhancement"]


@pytest.mark.parametrize(
    ("origin", "status", "severity"),
    [
        ("phrase", "proposed", "question"),
        ("model", "confirmed", "question"),
        ("experiment", "confirmed", "bug"),
        ("user", "confirmed", "bug"),
        ("user", "refuted", None),
    ],
)
def test_the_policy(origin, status, severity):
    facts = Facts()
    fact = facts.add(Fact(UNIQUE, "/notes/{} text", True, origin, status=status))
    check = Check("duplicate-accepted", "false", ground="prose", basis=basis_of(fact))
    assert severity_of(check, facts, proven=True) == severity
    assert severity_of(check, facts, proven=False) == (severity and "question")


def teams(enforced_by=(), refusal=""):
    class Teams(Shelf):
        def sent(self, request):
            sent = super().sent(request)
            if request.method in enforced_by and sent.get("size", 0) > 30:
                raise Refusal(422)
            return sent

    service = Teams("/teams", record("name", name=TEXT, size=about(WHOLE, "No more than 30.")))
    if refusal:
        service.document["paths"]["/teams"]["post"]["responses"]["422"]["description"] = refusal
    return service


def test_a_phrase_is_a_question_until_the_service_or_its_refusals_confirm_it():
    [unconfirmed] = raised(teams())
    [enforced_later] = raised(teams(enforced_by=["PATCH"]))
    documented = raised(teams(refusal="The size is too large."))
    assert (unconfirmed.severity, unconfirmed.quote) == ("question", "No more than 30.")
    assert unconfirmed.related_operations == ["PATCH /teams/{id}"]
    assert (enforced_later.severity, enforced_later.id) == ("bug", unconfirmed.id)
    assert {finding.severity for finding in documented} == {"bug"}
    assert raised(teams(enforced_by=["POST", "PATCH"])) == []


def shelves(selects, description):
    class Shelves(Shelf):
        def list(self, request):
            asked = request.query.get("width")
            if asked is not None and not asked.isdecimal():
                raise Refusal(400)
            return [row for row in self.rows.values() if asked is None or selects(row["width"], int(asked))]

    return Shelves("/shelves", record("width", width=WHOLE), query={"width": about(WHOLE, description)})


@pytest.mark.parametrize(
    ("description", "hints", "severities"),
    [
        ("The space that a shelf must offer.", {}, []),
        ("", {}, ["question"]),
        ("The space that a shelf must offer.", {"filters": {"width": "width"}}, ["bug"]),
    ],
)
def test_a_filter_that_turns_out_to_be_a_bound(description, hints, severities):
    found = raised(shelves(lambda width, asked: width >= asked, description), hints=hints, exclude=["^PATCH"])
    assert [finding.severity for finding in found] == severities


@pytest.mark.parametrize(("seconds", "checks"), [(0.05, set()), (60, {"lost-write"})])
def test_an_update_that_shows_late_is_no_bug_unless_it_never_shows(seconds, checks, monkeypatch):
    class Lagging(Shelf):
        def update(self, request):
            stale[request.path["id"]] = time.monotonic() + seconds, dict(self.find(request))
            return super().update(request)

        def read(self, request):
            row = super().read(request)
            until, old = stale.get(request.path["id"], (0, None))
            return old if time.monotonic() < until else row

    monkeypatch.setattr(proof, "PATIENCE", 0.1)
    stale = {}
    found = raised(Lagging("/notes", record("text", text=TEXT)), exclude=["^GET /notes$"], max_requests=60)
    assert {finding.check for finding in found} & {"lost-write"} == checks
    assert bool(found) == bool(checks)


@pytest.mark.parametrize("is_busy", [True, False])
def test_a_list_that_others_write_to_is_not_blamed_for_its_pages(is_busy):
    class Feed(Shelf):
        def list(self, request):
            if not all(value.isdecimal() for value in request.query.values()):
                raise Refusal(400)
            if is_busy:
                key = next(strangers)
                self.rows[str(key)] = {"id": key, "text": "theirs"}
            start = int(request.query.get("offset", 0))
            start -= bool(start) and not is_busy  # the fault of the quiet one
            return super().list(request)[::-1][start : start + int(request.query.get("limit", 20))]

    strangers = count(9000)
    service = Feed("/notes", record("text", text=TEXT), query={"offset": WHOLE, "limit": WHOLE})
    found = raised(service, exclude=["^PATCH"])
    assert [finding.check for finding in found] == ([] if is_busy else ["page-repeats"])


@pytest.mark.parametrize(
    ("stored", "shown", "is_bug"),
    [
        (lambda value: value, lambda row: {key: value for key, value in row.items() if value}, False),
        (lambda value: value or None, lambda row: row, True),
    ],
    ids=["left out", "stored as null"],
)
def test_false_may_be_left_out_but_not_lost(stored, shown, is_bug):
    class Sparse(Shelf):
        def create(self, request):
            row = super().create(request).body
            row.update({key: stored(value) for key, value in row.items()})
            return Reply(201, shown(row))

        def read(self, request):
            return shown(super().read(request))

    service = Sparse("/notes", record("text", text=TEXT, pinned=FLAG))
    found = [finding.check for finding in raised(service, exclude=["^PATCH|^GET /notes$"])]
    assert ("lost-write" in found, bool(found)) == (is_bug, is_bug)


@pytest.mark.parametrize(("store", "checks"), [(lambda time: time, []), (lambda time: f"{time[:19]}Z", ["lost-write"])])
def test_a_time_that_loses_its_offset_is_a_lost_write(store, checks):
    class Events(Shelf):
        def sent(self, request):
            return {"starts": store(super().sent(request)["starts"])}

    found = raised(Events("/events", record("starts", starts=MOMENT)), exclude=["^PATCH"])
    assert [finding.check for finding in found] == checks
