"""The checks that the apiary and the marina have no fault for. Each service here is right until `faulty` is set."""

import threading
import tomllib
from importlib.resources import files

import pytest

from tests.probes import test_faults
from tests.services import Refusal, Reply, Service
from tests.services.schemas import FLAG, NUMBER, READ_ONLY, TEXT, WHOLE, about, record, writable
from tests.services.shelf import REFUSALS, Shelf

NOTE = record("text", text=TEXT)


def answering(reply, schema):
    service = Service()
    service.route("GET /thing", lambda request: reply, answers={200: schema})
    return service


def media_type(faulty):
    page = Reply(200, b"<html>Sign in</html>", {"Content-Type": "text/html"})
    return answering(page if faulty else {}, record())


def undocumented_value(faulty):
    return answering({"extra": 1} if faulty else {}, record() | {"additionalProperties": False})


def no_answer(faulty):
    service = answering({}, record())
    service.before = lambda request: threading.Event().wait(3) if faulty and request.target == "/thing" else None
    service.settings = {"timeout": 1 if faulty else 10, "max_requests": 4}
    return service


def lost_record(faulty):
    class Forgetful(Shelf):
        def create(self, request):
            reply = super().create(request)
            if faulty and reply.body.get("urgent"):
                del self.rows[str(reply.body["id"])]
            return reply

    return Forgetful("/notes", record("text", text=TEXT, urgent=FLAG))


def missing_from_list(faulty):
    class Joined(Shelf):
        def list(self, request):
            return [row for row in self.rows.values() if not (faulty and row.get("remark"))]

    return Joined("/notes", record("text", text=TEXT, remark=TEXT))


def invalid_input_tolerated(faulty):
    class Lenient(Shelf):
        def parse(self, request):
            return {"text": "Untitled"} | request.json if faulty and isinstance(request.json, dict) else request.json

    return Lenient("/notes", record("text", text=TEXT, stars=WHOLE))


def undocumented_public(faulty):
    service = Shelf("/notes", NOTE)
    service.require_login()
    service.route("GET /version", lambda request: {"version": "1"})
    service.before = lambda request: None if request.user or (faulty and request.target == "/version") else Reply(401)
    return service


def limit_exceeded(faulty):
    def renew(request):
        permit = service.find(request)
        if permit.setdefault("renewals", 0) >= 2 + faulty:
            raise Refusal(409)
        permit["renewals"] += 1
        return permit

    service = Shelf("/permits", NOTE)
    service.route(
        "POST /permits/{id}/renew", renew, description="A permit can be renewed at most twice.", **service.on_item
    )
    return service


def derived_value(faulty):
    class Parcels(Shelf):
        def sent(self, request):
            row = self.rows.get(request.path.get("id"), {}) | super().sent(request)
            return row | ({} if faulty and "gross" in row else {"gross": round(row["net"] + row["tare"], 2)})

    gross = about(NUMBER | READ_ONLY, "The sum of net and tare.")
    return Parcels("/parcels", record("net", "tare", net=NUMBER, tare=NUMBER, gross=gross))


def foreign_reference(faulty):
    def add(kind):
        def handle(request):
            album, sent = service.find(request), request.content and request.json
            photo = tables["photos"].get(str(sent.get("photo_id")), {}) if isinstance(sent, dict) else {}
            if kind == "captions" and not (photo and (faulty or photo["album_id"] == album["id"])):
                raise Refusal(422)
            row = {"id": next(service.serials), "album_id": album["id"]}
            tables[kind][str(row["id"])] = row
            return Reply(201, row)

        return handle

    def read(request):
        row = tables["photos"].get(request.path["photo_id"])
        if not row or row["album_id"] != service.find(request)["id"]:
            raise Refusal(404)
        return row

    service, tables = Shelf("/albums", NOTE), {"photos": {}, "captions": {}}
    keys = {"path": {"id": WHOLE, "photo_id": WHOLE}, "answers": {200: None, 201: None} | REFUSALS}
    caption = record("photo_id", photo_id=about(WHOLE, "A photo of the same album."))
    service.route("POST /albums/{id}/photos", add("photos"), **keys)
    service.route("GET /albums/{id}/photos/{photo_id}", read, **keys)
    service.route("POST /albums/{id}/captions", add("captions"), body=caption, **keys)
    service.route("GET /albums/{id}/captions", lambda request: service.find(request) and [], **keys)
    return service


def replace_keeps(faulty):
    def replace(request):
        row = service.find(request)
        row |= ({} if faulty else {"stars": 1}) | service.sent(request)
        return row

    service = Shelf("/notes", record("text", text=TEXT, stars=WHOLE | {"default": 1}))
    prose = "Replaces the note. Omitted fields are reset to their defaults."
    service.route("PUT /notes/{id}", replace, body=service.schema, description=prose, **service.on_item)
    return service


def null_ignored(faulty):
    class Skipping(Shelf):
        def sent(self, request):
            return {key: value for key, value in super().sent(request).items() if value is not None or not faulty}

    return Skipping("/notes", record(text=TEXT, remark={"anyOf": [TEXT, {"type": "null"}]}))


def with_bookings(undo=lambda show, booking: None):
    """Shows, and bookings that each take a seat."""

    def book(request):
        sent = writable(request.json, record("show_id", show_id=WHOLE))
        if not (show := service.rows.get(str(sent["show_id"]))):
            raise Refusal(422)
        show["seats_left"] -= 1
        row = sent | {"id": next(service.serials), "cancelled": False}
        service.bookings[str(row["id"])] = row
        return Reply(201, row)

    def read(request):
        if request.path["id"] not in service.bookings:
            raise Refusal(404)
        return service.bookings[request.path["id"]]

    def cancel(request):
        booking = read(request)
        undo(service.rows.get(str(booking["show_id"]), {"seats_left": 0}), booking)
        booking["cancelled"] = True
        return booking

    class Shows(Shelf):
        def create(self, request):
            reply = super().create(request)
            reply.body["seats_left"] = 50
            return reply

    service = Shows("/shows", record("text", text=TEXT))
    service.bookings, answers = {}, {200: None, 201: None} | REFUSALS
    service.route("POST /bookings", book, body=record("show_id", show_id=WHOLE), answers=answers)
    service.route("GET /bookings/{id}", read, answers=answers)
    service.route("POST /bookings/{id}/cancel", cancel, answers=answers)
    return service


def restored_twice(faulty):
    def release(show, booking):
        show["seats_left"] += faulty or not booking["cancelled"]

    return with_bookings(release)


def deleted_in_use(faulty, refusal="The show still has bookings."):
    def refuse(request):
        booked = {f"/shows/{row['show_id']}" for row in service.bookings.values()}
        return Reply(409) if request.method == "DELETE" and request.target in booked and not faulty else None

    service = restored_twice(faulty=False)
    service.before = refuse
    service.document["paths"]["/shows/{id}"]["delete"]["responses"]["409"]["description"] = refusal
    return service


@pytest.mark.parametrize(
    "refusal",
    ["The show has paid bookings.", "The show has bookings that are paid.", "The show has no bookings.", "A conflict."],
)
def test_a_refusal_that_may_not_concern_our_dependent(refusal):
    assert deleted_in_use(faulty=True, refusal=refusal).run().bugs == []


SERVICES = {
    make.__name__.replace("_", "-"): make
    for make in (
        *(media_type, undocumented_value, no_answer, lost_record, missing_from_list, invalid_input_tolerated),
        *(undocumented_public, limit_exceeded, derived_value, foreign_reference, replace_keeps),
        *(restored_twice, deleted_in_use, null_ignored),
    )
}


def findings(check, faulty):
    service = SERVICES[check](faulty)
    return service.run(**getattr(service, "settings", {})).findings


@pytest.mark.parametrize("check", SERVICES)
def test_it_fires_on_the_fault(check):
    found = [finding for finding in findings(check, faulty=True) if finding.check == check]
    assert any(test_faults.RELEASED_IDS[check] in test_faults.ids_of(finding) for finding in found)


@pytest.mark.parametrize("check", SERVICES)
def test_it_is_silent_on_the_correct_service(check):
    assert [
        (f.check, f.summary) for f in findings(check, faulty=False) if f.check == check or f.severity == "bug"
    ] == []


def test_every_check_has_a_fault_that_makes_it_fire():
    tables = (test_faults.OF_HIVES, test_faults.OF_RELATIONS, test_faults.OF_PAGES, test_faults.OF_THE_MARINA)
    fired = {row[1] for table in tables for row in table}
    of_probes = tomllib.loads((files("restwright.probes") / "checks.toml").read_text())
    checks = {name for family in of_probes.values() for name in family}
    assert checks - {"rule", "hook", "expectation"} == fired | SERVICES.keys()
