"""Keys and envelopes as vendors and frameworks give them."""

from itertools import count

import pytest

from tests.discovery.support import NOTE, assert_reached, fact
from tests.services import Refusal, Reply
from tests.services.schemas import TEXT, WHOLE, record, writable
from tests.services.server import Service
from tests.services.shelf import Shelf


class Named(Service):
    """A shelf is named `shelves/KEY`. Its address takes the key, and a label the whole name."""

    def __init__(self):
        super().__init__()
        self.serials, self.rows = count(), {"shelves/old": {"name": "shelves/old", "text": "Not the run's."}}
        self.route("POST /shelves", self.create, body=NOTE)
        self.route("GET /shelves", lambda request: {"shelves": list(self.rows.values())})
        self.route("GET /shelves/{shelf}", self.find)
        self.route("DELETE /shelves/{shelf}", lambda request: self.rows.pop(self.find(request)["name"]) and {})
        name = TEXT | {"pattern": "^shelves/[a-z0-9]+$"}
        self.route("POST /shelves/{shelf}:move", self.move, body=record("nextShelf", nextShelf=name))

    def create(self, request):
        row = writable(request.json, NOTE) | {"name": f"shelves/s{next(self.serials)}x7"}
        self.rows[row["name"]] = row
        return row

    def find(self, request):
        if f"shelves/{request.path['shelf']}" not in self.rows:
            raise Refusal(404, "Not found.")
        return self.rows[f"shelves/{request.path['shelf']}"]

    def move(self, request):
        shelf = self.find(request)
        if not isinstance(request.json, dict) or str(request.json.get("nextShelf")) not in self.rows:
            raise Refusal(400)
        return shelf


def test_a_key_that_is_the_end_of_a_name():
    service = Named()
    report = service.run(max_requests=300)
    assert [result.operation for result in report.operations if not result.succeeded] == []
    assert fact(report, "key", "POST /shelves") == {"shelf": "last_segment(body.name)"}
    assert (list(service.rows), report.left, report.disturbed) == (["shelves/old"], [], [])


class Lined(Shelf):
    """Adding a line answers with the whole note."""

    def __init__(self, position):
        super().__init__("/notes", NOTE)
        self.position = position
        line, keys = record("word", word=TEXT), {"id": WHOLE, "lineId": WHOLE}
        self.route("POST /notes/{id}/lines", self.add, body=line, path=keys, answers={201: None})
        self.route("DELETE /notes/{id}/lines/{lineId}", self.take_out, path=keys, answers={204: None})

    def add(self, request):
        lines = self.find(request).setdefault("lines", [{"id": next(self.serials), "word": "heading"}])
        sent = writable(request.json, record("word", word=TEXT))
        lines.insert(len(lines) if self.position else 0, sent | {"id": next(self.serials)})
        return Reply(201, self.find(request))

    def take_out(self, request):
        lines = self.find(request).get("lines", [])
        found = [line for line in lines if str(line["id"]) == request.path["lineId"]]
        if not found:
            raise Refusal(404, "No such line.")
        lines.remove(found[0])
        return Reply(204)


@pytest.mark.parametrize("position", [0, -1])
def test_a_key_in_the_list_of_the_parent_that_answers(position):
    report = assert_reached(Lined(position), max_requests=300)
    assert fact(report, "key", "POST /notes/{id}/lines") == {"lineId": f"body.lines[{position}].id"}


def test_an_envelope_behind_a_path_that_ends_in_json():
    class Wrapped(Service):
        def __init__(self):
            super().__init__()
            self.notes = {}
            self.route("POST /notes.json", self.create, body=record("note", note=NOTE), answers={201: None})
            self.route("GET /notes/{id}.json", self.read)

        def create(self, request):
            sent = writable(request.json.get("note") if isinstance(request.json, dict) else None, NOTE)
            note = self.notes[f"n{len(self.notes)}"] = sent | {"id": f"n{len(self.notes)}"}
            return Reply(201, {"note": note})

        def read(self, request):
            if request.path["id"] not in self.notes:
                raise Refusal(404)
            return {"note": self.notes[request.path["id"]] | {"text": "lost"}}

    assert ("lost-write", "text") in [(bug.check, bug.subject) for bug in Wrapped().run(max_requests=100).bugs]


class Loans(Shelf):
    """A loan has no value but its note's key, is answered with 200, and is in no list."""

    def __init__(self, is_single=False):
        super().__init__("/notes", NOTE, key=WHOLE)
        self.serials, self.is_single = count(5_000_001), is_single
        self.loans = {"old7loan": {"id": "old7loan"}}
        self.route("POST /loans", self.lend, body=record("note_id", note_id=WHOLE))
        self.route("GET /loans/{loan_id}", self.find_loan)
        self.route("DELETE /loans/{loan_id}", lambda request: self.loans.pop(self.find_loan(request)["id"]))

    def lend(self, request):
        sent = writable(request.json, record("note_id", note_id=WHOLE))
        if str(sent["note_id"]) not in self.rows:
            raise Refusal(404, "No such note.")
        if self.is_single:
            return self.loans["old7loan"]
        if any(loan.get("note_id") == sent["note_id"] for loan in self.loans.values()):
            raise Refusal(409, "The note is lent.")
        loan = sent | {"id": f"l{next(self.serials)}x"}
        self.loans[loan["id"]] = loan
        return loan

    def find_loan(self, request):
        if request.path["loan_id"] not in self.loans:
            raise Refusal(404, "No such loan.")
        return self.loans[request.path["loan_id"]]


def test_a_creation_is_known_by_giving_another_key_for_another_own_record():
    service = Loans()
    assert_reached(service, max_requests=300)
    assert list(service.loans) == ["old7loan"]


def test_one_that_answers_with_the_same_old_record_is_not_taken_for_one():
    service = Loans(is_single=True)
    service.run(max_requests=300)
    assert list(service.loans) == ["old7loan"]
