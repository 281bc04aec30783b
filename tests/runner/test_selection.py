"""Under `own`, no value that may select an existing record goes into a write, whoever proposes it."""

import pytest

from restwright.runner.execution import MAX_LASTING
from restwright.scenario import Step, ref
from tests.runner.sessions import UNIQUE, is_sent, named, play, shelf, write
from tests.services import Refusal, Reply
from tests.services.schemas import TEXT, WHOLE, about, array, choice, record


def visits(**fields):
    """Visits, beside six existing owners."""
    service = shelf("/visits", **fields)
    service.owners = shelf("/owners", *named(6), on=service)
    return service


def visit(name="last", **fields):
    return write("POST /visits", {"name": UNIQUE, **fields}, name)


@pytest.mark.parametrize(
    ("schema", "value", "allowed"),
    [
        (WHOLE, 3, False),
        (WHOLE, 3.0, False),
        (TEXT, "3", False),
        (array(record(inner=WHOLE)), [{"inner": 3}], False),
        (WHOLE, 7, True),
        (WHOLE, 0, True),
        (WHOLE | {"maximum": 10}, 3, True),
        (WHOLE | {"enum": [3, 4]}, 3, True),
        (about(WHOLE | {"maximum": 10}, "The id of whoever comes."), 3, False),
        (TEXT, "old2", False),
        (TEXT, "OLD2", False),
        (TEXT, "http://example.test/v1/owners/2/", False),
        (TEXT, "old7", True),
    ],
    ids=str,
)
def test_a_field_that_says_nothing_of_itself(schema, value, allowed):
    assert is_sent(visits(zub=schema), visit(zub=value)) == allowed


def test_the_veto_names_its_input_and_any_lifts_it():
    [outcome], _ = play(visits(zub=WHOLE), visit(zub=3))
    assert (outcome.vetoed, "--writes any" in outcome.blocked) == (("body", "zub"), True)
    assert is_sent(visits(zub=WHOLE), visit(zub=3), writes="any")


@pytest.mark.parametrize(
    ("field", "number", "allowed"), [("zub", 20, True), ("zub", 3, False), ("zub_id", 20, False), ("list", 20, False)]
)
def test_a_field_that_takes_a_number_which_is_no_key_is_opened_to_all_but_seen_keys(field, number, allowed):
    service = visits(zub=WHOLE, zub_id=WHOLE, list=array(WHOLE))
    service.owners.rows |= {str(key): {"id": key, "name": "x"} for key in range(7, 11)}  # ten may be only a page
    values = [[value] if field == "list" else value for value in (5_000_000, number)]
    assert is_sent(service, visit("first", **{field: values[0]}), visit(**{field: values[1]})) == allowed


@pytest.mark.parametrize(("field", "allowed"), [("pet_id", True), ("zub", False), ("owner_id", False)])
def test_our_pet_may_have_the_number_of_anothers_owner(field, allowed):
    service = visits(**{field: WHOLE})
    shelf("/pets", *named(2), on=service)
    pet = write("POST /pets", {"name": UNIQUE}, "pet")
    assert is_sent(service, pet, visit(**{field: ref("pet.body.id")})) == allowed


@pytest.mark.parametrize(("is_listed", "allowed"), [(True, True), (False, False)])
@pytest.mark.parametrize(("schema", "value"), [(TEXT | {"examples": ["marta"]}, "marta"), (WHOLE, 900)], ids=str)
def test_examples_and_higher_numbers_pass_only_if_every_record_was_seen(is_listed, allowed, schema, value):
    service = visits(zub=schema)
    service.before = lambda request: Reply(403) if request.target == "/owners" and not is_listed else None
    assert is_sent(service, visit(zub=value)) == allowed


def test_a_name_from_a_page_that_the_census_did_not_reach():
    service = visits(zub=TEXT)
    service.before = lambda request: Reply(403) if request.target == "/owners" else None
    read = Step("read", "GET /owners/{id}", path={"id": 4})
    assert not is_sent(service, read, visit(zub="old4"))


def test_records_that_the_tester_cannot_see_have_the_numbers_below_its_first():
    service = visits(zub=WHOLE)
    service.require_login()
    service.before = lambda request: Reply(200, []) if (request.method, request.target) == ("GET", "/owners") else None
    assert not is_sent(service, write("POST /owners", {"name": UNIQUE}, "owner"), visit(zub=3))


@pytest.mark.parametrize(("side", "allowed"), [("left", False), ("right", True)])
def test_an_upsert_gets_no_value_that_an_existing_record_has(side, allowed):
    service = shelf("/hands", {"name": "old", "side": "left"}, side=choice("left", "right"))
    service.document["paths"]["/hands"]["post"]["summary"] = "Create or update a hand"
    assert is_sent(service, write("POST /hands", {"name": UNIQUE, "side": side})) == allowed


def with_devices(shape, **fields):
    """Rooms, and devices that the API cannot create."""
    service = shelf("/rooms", *named(3), **fields)
    service.route("GET /devices", lambda request: [{"id": 2}], answers={200: array(shape)})
    service.route("GET /devices/{id}", lambda request: {"id": 2}, path={"id": WHOLE}, answers={200: shape})
    return service


@pytest.mark.parametrize(
    ("shape", "deletion", "allowed"),
    [
        (record(id=WHOLE), "Deletes a room.", True),
        (record(id=WHOLE, room_id=WHOLE), "Deletes a room.", False),
        (record(id=WHOLE), "Deletes a room and its devices.", False),
    ],
    ids=["referred to", "moved", "cascade"],
)
@pytest.mark.parametrize("by_path", [False, True])
def test_what_cannot_be_created_may_be_named_but_not_taken_in(shape, deletion, allowed, by_path):
    service = with_devices(shape, device_ids=array(WHOLE))
    service.document["paths"]["/rooms/{id}"]["delete"]["summary"] = deletion
    link = "PUT /rooms/{id}/devices/{device_id}"
    service.route(link, lambda request: Reply(204), path={"id": WHOLE, "device_id": WHOLE}, answers={404: None})
    room = write("POST /rooms", {"name": UNIQUE}, "room")
    steps = [room, write(link, id=ref("room.body.id"), device_id=2)]
    with_body = [write("POST /rooms", {"name": UNIQUE, "device_ids": [2]})]
    assert is_sent(service, *(steps if by_path else with_body)) == allowed


@pytest.mark.parametrize("can_delete", [True, False])
def test_under_an_existing_record_only_what_can_be_deleted_is_added(can_delete):
    service, alarm = with_devices(record(id=WHOLE)), record(id=WHOLE, name=TEXT)
    alarms = "/devices/{id}/alarms"
    service.route(f"GET {alarms}", lambda request: [], answers={200: array(alarm)})
    service.route(f"POST {alarms}", lambda request: Reply(201, {"id": 1}), body=alarm, answers={201: alarm})
    if can_delete:
        service.route(f"DELETE {alarms}/{{alarm}}", lambda request: Reply(204))
    assert is_sent(service, write(f"POST {alarms}", {"name": UNIQUE}, id=2)) == can_delete


@pytest.mark.parametrize(
    ("path", "summary"), [("/truncates", "Run it"), ("/jobs", "Irrevocably erase the archive"), ("/find-purge", "")]
)
def test_a_post_that_says_it_destroys_is_no_creation_and_no_search(path, summary):
    service = shelf("/notes")
    service.route(f"GET {path}", lambda request: [], answers={200: array(record(id=WHOLE))})
    service.route(
        f"POST {path}", lambda request: Reply(201), body=record(why=TEXT), answers={201: None}, summary=summary
    )
    assert not is_sent(service, write(f"POST {path}", {"why": UNIQUE}))


def test_a_post_to_settings_is_no_creation():
    service = shelf("/notes")
    service.route("GET /limits", lambda request: {"most": 3})
    service.route("POST /limits", lambda request: Reply(204), body=record(most=WHOLE))
    assert not is_sent(service, write("POST /limits", {"most": 5000}))


@pytest.mark.parametrize(
    ("reuses", "is_busy", "allowed"), [(True, True, False), (True, False, True), (False, True, True)]
)
def test_a_deleted_id_is_written_to_unless_another_client_may_have_it(reuses, is_busy, allowed):
    def before(request):
        if reuses:
            service.serials = iter(range(max(map(int, service.rows)) + 1, 999))
        if is_busy and request.method == "POST" and len(service.writes) == 3:
            number = next(service.serials)
            service.rows[str(number)] = {"id": number, "name": "theirs"}
            if not reuses:
                next(service.serials)  # a refused request of theirs has used up a number

    service = shelf("/notes", *named(1))
    service.before = before
    first = {"id": ref("first.body.id")}
    steps = [write("POST /notes", {"name": UNIQUE}, "first"), write("DELETE /notes/{id}", None, "delete", **first)]
    steps += [write("POST /notes", {"name": UNIQUE}, "second"), write("PATCH /notes/{id}", {"name": UNIQUE}, **first)]
    assert is_sent(service, *steps) == allowed
    assert [row["name"] for row in service.rows.values()] == ["old1", "theirs"][: 1 + is_busy]


@pytest.mark.parametrize(("mode", "made"), [("own", MAX_LASTING), ("any", MAX_LASTING + 5)])
def test_records_that_cannot_be_removed_are_capped(mode, made):
    service = shelf("/notes")
    steps = [write("POST /notes", {"name": UNIQUE})] * (MAX_LASTING + 5)
    _, report = play(service, *steps, writes=mode, exclude=["^DELETE"])
    assert len(service.rows) == len(report.left) == made
    assert any("cannot be removed" in gap for gap in report.not_checked) == (mode == "own")


@pytest.mark.parametrize(("realm", "allowed"), [("main", False), ("other", True)])
def test_even_any_spares_what_the_runs_records_live_in(realm, allowed):
    def refuse(request):
        raise Refusal(404)

    service, note = shelf("/notes"), record("name", id=WHOLE, name=TEXT)
    service.route("DELETE /realms/{realm}", lambda request: Reply(204))
    service.route(
        "POST /realms/{realm}/pages", lambda r: Reply(201, r.json | {"id": 1}), body=note, answers={201: note}
    )
    service.route("DELETE /realms/{realm}/pages/{id}", refuse)
    page = write("POST /realms/{realm}/pages", {"name": UNIQUE}, "page", realm="main")
    assert is_sent(service, page, write("DELETE /realms/{realm}", realm=realm), writes="any") == allowed


def test_signing_up_and_asking_who_one_is_harm_no_login():
    service = shelf("/notes")
    service.require_login()
    service.route("POST /accounts/register", lambda request: {}, body=record(username=TEXT, password=TEXT))
    service.route("POST /login/check", lambda request: {})
    sign_up = write("POST /accounts/register", {"username": UNIQUE, "password": UNIQUE}, "sign_up")
    assert is_sent(service, sign_up, write("POST /login/check"), writes="any")
