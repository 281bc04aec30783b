"""Clean-up sends what its operation needs, and afterwards `left` and `disturbed` say what is really there."""

from itertools import count

import pytest

from restwright.scenario import ref
from tests.runner.sessions import UNIQUE, named, play, shelf, write
from tests.services import Refusal, Reply, Service
from tests.services.schemas import TEXT, WHOLE, array, choice, record

NOTE = write("POST /notes", {"name": UNIQUE}, "note")


@pytest.fixture(autouse=True)
def without_waiting(monkeypatch):
    monkeypatch.setattr("restwright.engine.aftermath.SETTLING", 0)


def answering(service, method, answer):
    """The service does its work, and then `answer(reply)` is sent in place of its reply."""
    service.before = lambda request: answer(service._dispatch(request)) if request.method == method else None
    return service


@pytest.mark.parametrize(
    "reply",
    [
        Reply(0),
        Reply(504),
        Reply(422),
        Reply(201),
        Reply(201, b"not gzip", {"Content-Encoding": "gzip"}),
        Reply(201, ["x" * 1000] * 50),
    ],
    ids=["dropped", "gateway", "refused", "no key", "broken gzip", "too large"],
)
def test_a_record_whose_creation_did_not_own_up_to_it_is_found_and_removed(reply):
    service = answering(shelf("/notes", *named(2)), "POST", lambda _: reply)
    _, report = play(service, NOTE, max_response_bytes=20_000)
    assert (list(service.rows), report.left, report.removed > 0) == (["1", "2"], [], True)


def test_without_a_list_a_lost_answer_is_reported_as_possibly_left():
    service = answering(shelf("/notes"), "POST", lambda _: Reply(504))
    _, report = play(service, NOTE, exclude=["^GET"])
    assert any("left behind by POST /notes" in gap for gap in report.not_checked)


def test_a_deletion_that_only_says_so_is_left():
    service = shelf("/notes", *named(2))
    service.before = lambda request: Reply(204) if request.method == "DELETE" else None
    _, report = play(service, NOTE)
    assert (report.left, report.created, report.removed) == (["/notes/3"], 1, 0)


def test_what_an_action_has_removed_is_not_left():
    service = shelf("/notes", *named(2))
    service.route("POST /notes/{id}/archive", service.delete, path={"id": WHOLE})
    _, report = play(service, NOTE, exclude=["^DELETE"])
    assert (list(service.rows), report.left) == (["1", "2"], [])


def test_disturbed_names_what_changed_or_vanished_and_not_what_moves_by_itself():
    def before(request):
        for row in service.rows.values():
            row["tick"] = next(clock)
        if request.method == "POST":
            service.rows["1"]["is_default"] = False
            service.rows["3"]["last_seen"] = "now"
            service.rows["4"]["made_ago"] = "2 minutes"
            del service.rows["2"]

    service, clock = shelf("/notes", *named(4)), count()
    service.before = before
    _, report = play(service, NOTE)
    assert (report.disturbed, report.left) == (["/notes/1", "/notes/2"], [])


def test_a_change_under_an_existing_record_or_to_the_settings_is_seen():
    service, lines, settings = shelf("/notes", *named(1)), [{"id": 8, "text": "a"}], {"theme": "dark"}
    service.route("GET /notes/{id}/lines", lambda request: lines, path={"id": WHOLE})
    service.route("DELETE /notes/{id}/lines/{line}", lambda request: Reply(204))
    service.route("GET /settings", lambda request: settings)
    service.route("PUT /settings", lambda request: settings, body=record(theme=TEXT))
    answering(service, "POST", lambda reply: lines[0].update(text="b") or settings.update(theme="light") or reply)
    assert sorted(play(service, NOTE)[1].disturbed) == ["/notes/1/lines/8", "/settings"]


def parameter(place, name, schema, required):
    return {"in": place, "name": name, "schema": schema, "required": required}


@pytest.mark.parametrize(
    ("documented", "is_right"),
    [
        ([parameter("header", "If-Match", TEXT, True)], lambda request: request.headers.get("if-match") == '"v7"'),
        ([parameter("header", "If-Match", TEXT, False)], lambda request: request.headers.get("if-match") == '"v7"'),
        ([], lambda request: request.headers.get("if-match") == '"v7"'),
        ([parameter("query", "version", WHOLE, True)], lambda request: request.query.get("version") == "7"),
        ([parameter("query", "api", choice("2.1"), True)], lambda request: request.query.get("api") == "2.1"),
        (
            [parameter("cookie", "site", choice("north"), True)],
            lambda request: "site=north" in request.headers["cookie"],
        ),
    ],
    ids=["required etag", "optional etag", "undocumented etag", "version", "query", "cookie"],
)
def test_a_removal_sends_what_it_needs(documented, is_right):
    def before(request):
        if request.method == "DELETE" and not is_right(request):
            raise Refusal(428)
        if request.method == "GET" and request.target == "/notes/1":
            return Reply(200, service.rows["1"] | {"version": 7}, {"ETag": '"v7"'})
        return None

    service = shelf("/notes")
    service.document["paths"]["/notes/{id}"]["delete"]["parameters"] += documented
    service.before = before
    assert (play(service, NOTE)[1].left, service.rows) == ([], {})


@pytest.mark.parametrize("moves", [True, False])
@pytest.mark.parametrize("new_name", [UNIQUE, "plain", "7"], ids=["unique", "plain", "number"])
def test_a_renamed_record_is_removed_where_it_is(moves, new_name):
    def create(request):
        names.add(request.json["name"])
        return Reply(201, request.json)

    def rename(request):
        if moves:
            names.remove(request.path["name"])
            names.add(request.json["name"])
        return request.json

    def delete(request):
        if request.path["name"] not in names:
            raise Refusal(404)
        names.remove(request.path["name"])
        return Reply(204)

    service, names, tag = Service(), set(), record("name", name=TEXT)
    service.route("POST /tags", create, body=tag, answers={201: tag})
    service.route("PATCH /tags/{name}", rename, body=tag, answers={200: tag, 404: None})
    service.route("DELETE /tags/{name}", delete)
    renaming = write("PATCH /tags/{name}", {"name": new_name})
    renaming.path = {"name": ref("tag.body.name")}
    outcomes, report = play(service, write("POST /tags", {"name": UNIQUE}, "tag"), renaming)
    assert (outcomes[-1].ok, names, report.left, report.created) == (True, set(), [], 1)


@pytest.mark.parametrize("is_documented", [True, False])
def test_a_documented_303_is_a_creation(is_documented):
    service = shelf("/notes")
    answering(service, "POST", lambda reply: Reply(303, None, {"Location": f"/notes/{reply.body['id']}"}))
    if is_documented:
        service.document["paths"]["/notes"]["post"]["responses"]["303"] = {"description": "Made."}
    [outcome], _ = play(service, NOTE)
    assert (outcome.ok, service.rows) == (is_documented, {})


def test_a_201_with_an_old_record_that_no_list_shows_is_not_deleted():
    service = Service()
    flag = record("colour", colour=choice("red"))
    service.route(
        "POST /flags", lambda request: Reply(201, {"id": "f7", "colour": "red"}), body=flag, answers={201: flag}
    )
    service.route("GET /flags", lambda request: Reply(403), answers={200: array(flag)})
    service.route("DELETE /flags/{id}", lambda request: Reply(204))
    _, report = play(service, *[write("POST /flags", {"colour": "red"})] * 2)
    assert ([request.method for request in service.writes], report.left) == (["POST", "POST"], [])
    assert any("left behind by POST /flags" in gap for gap in report.not_checked)


def test_records_whose_keys_only_the_list_shows_are_used_and_removed():
    service = answering(shelf("/notes", *named(2)), "POST", lambda _: Reply(201))
    report = service.run(max_requests=80)
    assert all(operation.succeeded for operation in report.operations)
    assert (list(service.rows), report.left) == (["1", "2"], [])


@pytest.mark.parametrize(("name", "left"), [("Theirs", []), ("PLAIN", ["/notes/9"])])
def test_a_new_record_without_our_mark_is_left_unless_another_client_made_it(name, left):
    def store(request):
        if request.method == "POST":
            service.rows["9"] = {"id": 9, "name": name}
            raise Refusal(422)

    service = shelf("/notes")
    service.before = store
    assert (play(service, write("POST /notes", {"name": "plain"}))[1].left, list(service.rows)) == (left, ["9"])


def test_a_post_that_adds_nothing_to_its_list_leaves_nothing():
    service, row = Service(), record(id=WHOLE, name=TEXT)
    service.route("GET /matches", lambda request: [{"id": 4, "name": "old"}], answers={200: array(row)})
    service.route("POST /matches", lambda request: Reply(204), body=row, answers={204: None})
    [outcome], report = play(service, write("POST /matches", {"name": UNIQUE}))
    assert (outcome.ok, report.left, report.created) == (True, [], 0)


def test_a_record_that_a_stray_held_up_is_removed_after_it():
    authors = shelf("/authors")
    books = shelf("/books", on=authors, author_id=WHOLE)

    def misbehave(request):
        if (request.method, request.target) == ("POST", "/books"):
            authors._dispatch(request)
            return Reply(422)
        is_held_up = request.method == "DELETE" and request.target.startswith("/authors") and books.rows
        return Reply(409) if is_held_up else None

    authors.before = misbehave
    author = write("POST /authors", {"name": UNIQUE}, "author")
    book = write("POST /books", {"name": UNIQUE, "author_id": ref("author.body.id")}, "book")
    _, report = play(authors, author, book)
    assert (authors.rows, books.rows, report.left) == ({}, {}, [])
