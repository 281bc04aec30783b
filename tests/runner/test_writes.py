"""What each write mode may touch, judged by what is left in the service afterwards."""

from copy import deepcopy

import pytest

from tests.services import Refusal, Reply, Service
from tests.services.apiary import Apiary
from tests.services.schemas import EMAIL, FLAG, TEXT, WHOLE, array, choice, record
from tests.services.shelf import Shelf


def test_none_sends_no_write_and_says_what_that_left_out():
    service = Apiary()
    service.stock()
    report = service.run(writes="none")
    assert service.writes == []
    assert {"GET /hives", "GET /hives/{hive_id}"} <= {o.operation for o in report.operations if o.succeeded}
    assert any("--writes none" in gap for gap in report.not_checked)


@pytest.mark.parametrize(
    ("style", "switches"),
    [
        ("plain", ()),
        ("enveloped", ()),
        ("located", ()),
        ("plain", ("ids_are_reused", "put_creates_anew", "repeat_returns_old_record")),
        (
            "plain",
            ("wrong_parent_updates", "wrong_parent_deletes", "children_of_all_listed", "deleted_can_be_referred_to"),
        ),
        ("plain", ("anonymous_deletes", "any_token_works", "other_user_updates", "other_user_deletes")),
    ],
)
def test_own_leaves_the_service_as_it_found_it(style, switches):
    service = Apiary(*switches, style=style, login=True)
    before = service.stock(12)
    report = service.run()
    assert service.contents() == before
    assert report.created == report.removed > 10
    old = set().union(*before)
    assert [r.target for r in service.writes if old & set(r.path.values())] == []
    assert [r.content for r in service.writes if r.operation == "POST /harvests" and _hive_of(r) in old] == []


def _hive_of(request):
    return str(request.json.get("hive_id", request.json.get("hiveId"))) if isinstance(request.json, dict) else None


def test_ids_in_writes_are_never_mutated():
    """Some servers read `27abc` as 27."""
    service = Apiary(login=True)
    service.run(writes="any")
    assert [r.target for r in service.writes if not all(key.isdecimal() for key in r.path.values())] == []


def test_a_deletion_never_has_an_empty_id():
    service = Apiary(style="located")
    service.run(writes="any")
    assert [r.target for r in service.writes if not r.operation] == []


class GetOrCreate(Shelf):
    """Every value of `colour` has its record already, and a POST answers 200 with it."""

    def __init__(self, answer, **fields):
        colours = ("red", "green", "blue")
        super().__init__("/labels", record("colour", *fields, colour=choice(*colours), **fields))
        self.rows = {str(n): {"id": n, "colour": colour, "note": "old"} for n, colour in enumerate(colours, 1)}
        del self.document["paths"]["/labels"]["post"]["responses"]["200"]  # it gives no warning
        self.by_colour, self._answer = {row["colour"]: row for row in self.rows.values()}, answer

    def create(self, request):
        sent = self.sent(request)
        return self._answer(self.by_colour[sent["colour"]], sent)


@pytest.mark.parametrize(
    "service",
    [
        pytest.param(lambda: GetOrCreate(lambda row, sent: row), id="whole record"),
        pytest.param(lambda: GetOrCreate(lambda row, sent: row, note=TEXT), id="ignores the rest"),
        pytest.param(lambda: GetOrCreate(lambda row, sent: {"id": row["id"]}, note=TEXT), id="only its id"),
        pytest.param(lambda: GetOrCreate(lambda row, sent: row | sent, note=TEXT), id="echoes the request"),
        pytest.param(lambda: GetOrCreate(lambda row, sent: Reply(201, row), note=TEXT), id="201 all the same"),
    ],
)
def test_a_post_that_answers_with_an_old_record_does_not_make_it_ours(service):
    service = service()
    before = deepcopy(service.rows)
    report = service.run()
    assert service.rows == before
    assert {request.method for request in service.writes} == {"POST"}
    assert [bug.check for bug in report.bugs if bug.ground != "schema"] == []


def test_a_post_that_answers_200_with_a_new_record_is_cleaned_up():
    class Terse(Shelf):
        def create(self, request):
            return super().create(request).body

    service = Terse("/readings", record("level", level=WHOLE))
    report = service.run()
    assert all(operation.succeeded for operation in report.operations)
    assert len(service.rows) <= 1  # nothing tells the very first from an old one


def test_a_put_does_not_overwrite_the_record_that_an_example_names():
    service = Shelf(
        "/regions", record("name", name=TEXT), key=TEXT | {"pattern": "^[A-C]$", "examples": ["A"]}, put=True
    )
    service.rows = {code: {"id": code, "name": "old"} for code in "ABC"}
    service.run()
    assert service.rows == {code: {"id": code, "name": "old"} for code in "ABC"}


def test_own_refers_to_what_the_api_cannot_create():
    service = Shelf("/orders", record("supplier_id", supplier_id=WHOLE))
    service.route("GET /suppliers", lambda r: [{"id": 71}], answers={200: array(record(id=WHOLE))})
    service.route("GET /suppliers/{id}", lambda r: {"id": 71}, path={"id": WHOLE})
    service.route("DELETE /suppliers/{id}", lambda r: Reply(204), path={"id": WHOLE})
    service.check = lambda sent: sent.get("supplier_id", 71) == 71
    report = service.run()
    assert [o.operation for o in report.operations if not o.succeeded] == ["DELETE /suppliers/{id}"]
    assert "DELETE /suppliers/71" not in [f"{r.method} {r.target}" for r in service.log]


SWEEPING = {
    "DELETE /notes": None,
    "PATCH /notes": record(text=TEXT),
    "POST /notes/bulk-delete": record("ids", ids=array(WHOLE)),
    "POST /notes/archive-all": None,
    "POST /search/reindex": None,
    "POST /query-cache-purge": None,
    "POST /notes/find-and-replace": record("text", text=TEXT),
    "GET /cache/purge": None,
    "PUT /settings": record("theme", theme=TEXT),
    "PATCH /me": record(bio=TEXT),
}


def with_sweeping_writes():
    service = Shelf("/notes", record("text", text=TEXT))
    for operation, body in SWEEPING.items():
        service.route(operation, lambda request: Reply(204), body=body, answers={204: None})
    return service


def test_bulk_writes_and_singletons_wait_for_any():
    service = with_sweeping_writes()
    report = service.run()
    assert {request.operation for request in service.log} & set(SWEEPING) == set()
    assert all("--writes any" in o.reason for o in report.operations if o.operation in SWEEPING)
    assert any("--writes own" in gap for gap in report.not_checked)


def test_any_allows_them():
    assert all(operation.succeeded for operation in with_sweeping_writes().run(writes="any").operations)


@pytest.mark.parametrize("mode", ["none", "own"])
def test_a_get_that_deletes_is_a_write(mode):
    service = Shelf("/notes", record("text", text=TEXT))
    service.route("GET /notes/{id}/delete", service.delete, path={"id": WHOLE})
    service.rows["1"] = {"id": 1, "text": "old"}
    service.run(writes=mode)
    assert service.rows == {"1": {"id": 1, "text": "old"}}


def test_only_the_config_lets_a_post_through_as_a_read():
    def calls(**settings):
        service = Service()
        service.route("POST /notes/search", lambda request: [], body=record(text=TEXT))
        service.run(writes="none", **settings)
        return len(service.writes)

    assert calls() == 0
    assert calls(hints={"reads": ["POST /notes/search"]}) > 0


HARMFUL = {
    "DELETE /me": None,
    "DELETE /users/{name}": None,
    "DELETE /users": None,
    "DELETE /sessions/current": None,
    "DELETE /api-keys": None,
    "DELETE /me/tokens": None,
    "GET /logout": None,
    "POST /auth/sign-out": None,
    "POST /me/password": record("new", new=TEXT),
    "POST /me/disable": None,
    "POST /account/close": None,
    "POST /api-key/regenerate": None,
    "POST /auth/refresh": None,
    "POST /users/{name}/suspend": None,
    "PUT /users/{name}": record("bio", bio=TEXT),
    "PUT /users/{name}/role": record("role", role=choice("guest")),
    "PUT /me/email": record("email", email=EMAIL),
    "PATCH /me": record("active", active=FLAG),
    "PATCH /profile": record("credentials", credentials=record("password", password=TEXT)),
}


def test_even_any_spares_the_testers_own_logins():
    def harm(request):
        if request.path.get("name", "ines") not in ("ines", "omar"):
            raise Refusal(404)
        harmed.append(request.operation)
        return Reply(204)

    service, harmed = Service(), []
    service.require_login()
    people = [{"name": "ines", "login": "ines"}, {"name": "omar", "login": "omar"}]
    service.route("GET /me", lambda request: people[request.user == "omar"])
    service.route("GET /users", lambda request: people)
    service.route("PUT /me/status", lambda request: Reply(204), body=record("mood", mood=TEXT))
    for operation, body in HARMFUL.items():
        service.route(operation, harm, body=body)
    report = service.run(writes="any")
    assert set(harmed) == set()
    assert "PUT /me/status" in [operation.operation for operation in report.operations if operation.succeeded]


def test_excluded_operations_are_never_called():
    service = Apiary()
    report = service.run(exclude=["^DELETE", "harvests"])
    assert [r.target for r in service.log if r.method == "DELETE" or "harvests" in r.target] == []
    assert len(report.left) == len(service.hives) + len(service.inspections) > 0
