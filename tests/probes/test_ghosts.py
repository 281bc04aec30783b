import pytest

from tests.services import Refusal, Reply
from tests.services.schemas import TEXT, WHOLE, record
from tests.services.shelf import REFUSALS, Shelf

NO_DELETE = ["^DELETE"]


def bugs(service):
    return {(bug.check, bug.operation) for bug in service.run(exclude=NO_DELETE).bugs}


@pytest.mark.parametrize("crashes", [True, False])
def test_an_unknown_id_where_nothing_can_be_deleted(crashes):
    class Notes(Shelf):
        def read(self, request):
            return Reply(500) if crashes and request.path["id"] not in self.rows else self.find(request)

    expected = {("crash", "GET /notes/{id}")} if crashes else set()
    assert bugs(Notes("/notes", record("text", text=TEXT))) == expected


@pytest.mark.parametrize("checks", [True, False])
def test_a_reference_to_a_record_that_never_existed(checks):
    def remind(request):
        note = request.json.get("note_id") if isinstance(request.json, dict) else None
        if type(note) is not int or (checks and str(note) not in service.rows):
            raise Refusal(400)
        return Reply(201, {"id": 1, "note_id": note})

    service, body = Shelf("/notes", record("text", text=TEXT)), record("note_id", note_id=WHOLE)
    service.route("POST /reminders", remind, body=body, answers={201: None} | REFUSALS)
    assert bugs(service) == (set() if checks else {("dangling-reference", "POST /reminders")})
