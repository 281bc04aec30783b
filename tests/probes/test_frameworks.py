"""The habits of services that popular frameworks generate. Each is silent when right, and its fault is found."""

from urllib.parse import parse_qs

import pytest

from tests.probes.test_odd_lists import listed, where
from tests.probes.test_silence import NOTE, assert_silent
from tests.services import Refusal, Reply, Service
from tests.services.schemas import EMAIL, FLAG, MOMENT, READ_ONLY, TEXT, WHOLE, about, array, choice, record
from tests.services.shelf import REFUSALS, Shelf

BOTH_WAYS = pytest.mark.parametrize("faulty", [True, False])
URI = TEXT | {"format": "uri"}
# A post's `author`: its schema, and the author's id in a value.
SPELLINGS = {
    "bare key": (WHOLE, lambda value: value),
    "address": (URI, lambda value: value.rpartition("/")[2]),
    "object": (record("name", id=WHOLE, name=TEXT), lambda value: value.get("id")),
}


def bugs(service, **settings):
    return {(bug.check, bug.operation) for bug in service.run(**settings).bugs}


class Authors(Shelf):
    def __init__(self, spelling="bare key"):
        super().__init__("/authors", record("name", name=TEXT, url=URI | READ_ONLY))
        schema, self.author_id = SPELLINGS[spelling]
        self.posts = posts = Shelf("/posts", record("text", "author", text=TEXT, author=schema))
        posts.check = lambda post: str(self.author_id(post["author"])) in self.rows
        posts.route("PUT /posts/{id}", lambda request: posts.update(request), body=posts.schema, **posts.on_item)
        self.document["paths"] |= posts.document["paths"]
        self._routes += posts._routes

    def create(self, request):
        reply = super().create(request)
        reply.body["url"] = f"http://example.test/authors/{reply.body['id']}"
        return reply


@pytest.mark.parametrize("spelling", SPELLINGS)
@BOTH_WAYS
def test_a_reference_that_is_named_after_its_resource(spelling, faulty):
    def keep_the_author(request):
        post = service.posts.find(request)
        post |= service.posts.sent(request) | {"author": post["author"]}
        return post

    service = Authors(spelling)
    if faulty:
        service.posts.update = keep_the_author
    report = service.run()
    assert all(operation.succeeded for operation in report.operations)
    assert {(bug.check, bug.operation) for bug in report.bugs} == (
        {("lost-write", "PUT /posts/{id}")} if faulty else set()
    )


def test_an_amount_that_is_named_like_a_resource_is_no_reference():
    service = Authors()
    service.route(
        "POST /pledges",
        lambda request: Reply(201, {"id": 1}),
        body=record("authors", "rating", authors=WHOLE, rating=WHOLE),
    )
    service.route("POST /ratings", lambda request: Reply(201, {"id": 1}), body=NOTE)
    service.route("DELETE /ratings/{id}", lambda request: Reply(204))
    assert_silent(service)


@BOTH_WAYS
def test_an_owners_list_of_what_refers_to_it(faulty):
    def posts_of(request):
        author = service.find(request)
        return [post for post in service.posts.rows.values() if faulty or post["author"] == author["id"]]

    service = Authors()
    service.route("GET /authors/{id}/posts", posts_of, path={"id": WHOLE}, answers={200: array(record())} | REFUSALS)
    assert bugs(service) == ({("wrong-parent", "GET /authors/{id}/posts")} if faulty else set())


def test_a_reference_that_the_service_overrules_does_not_dangle():
    def sign(request):
        return Reply(201, {"id": next(service.serials), "author_id": 1})

    service = Authors()
    service.route("POST /signatures", sign, body=record("author_id", author_id=WHOLE, external_post_id=WHOLE))
    assert_silent(service)


def test_records_that_have_an_address_and_no_id():
    class Linked(Shelf):
        def answer(self, request):
            reply = super().answer(request)
            if request.operation and reply.status in (200, 201):
                many = isinstance(reply.body, list)
                shown = [self.show(row) for row in (reply.body if many else [reply.body])]
                reply.headers = {"Location": shown[0]["url"]} if reply.status == 201 else {}
                reply.body = shown if many else shown[0]
            return reply

        def show(self, row):
            return {"url": f"/rooms/{row['id']}", "name": row["name"]}

    service = Linked("/rooms", record("name", name=TEXT), key=TEXT)
    assert_silent(service)
    assert 200 in [request.status for request in service.log if request.operation == "GET /rooms/{id}"]


@pytest.mark.parametrize(
    ("kind", "store", "found"),
    [
        ("time", lambda text: text.removesuffix("Z"), set()),
        ("decimal", lambda text: f"{text}00", set()),
        ("decimal", lambda text: text.partition(".")[0], {("question", "lost-write")}),
        ("decimal", lambda text: f"1{text}", {("bug", "lost-write")}),
    ],
)
def test_another_spelling_of_the_same_value(kind, store, found):
    class Spelling(Shelf):
        def sent(self, request):
            return {name: store(value) for name, value in super().sent(request).items()}

    service = Spelling("/slots", record("value", value=TEXT | {"format": kind}))
    findings = [finding for finding in service.run().findings if finding.severity != "enhancement"]
    assert {(finding.severity, finding.check) for finding in findings} == found


@BOTH_WAYS
def test_sorting_by_a_field_that_the_document_does_not_list(faulty):
    def order(rows, query):
        name, _, way = query.get("sort", "id").partition(",")
        return sorted(
            rows, key=lambda row: row[name if name == "price" else "id"], reverse=way == "desc" and not faulty
        )

    service = listed({"sort": about(TEXT, "Criteria in the form property,(asc|desc).")}, order)
    assert bugs(service) == ({("wrong-order", "GET /goods")} if faulty else set())


def test_a_field_that_cannot_be_sorted_by():
    assert_silent(listed({"ordering": TEXT}, lambda rows, query: rows))


@BOTH_WAYS
def test_a_filter_on_a_part_of_a_text(faulty):
    service = where("name__icontains", TEXT, lambda row, text: faulty or text.lower() in row["name"].lower())
    assert bugs(service) == ({("filter-too-wide", "GET /goods")} if faulty else set())


@pytest.mark.parametrize("required", [["email"], []])
def test_a_validator_that_refuses_the_test_domain(required):
    class Strict(Shelf):
        def sent(self, request):
            if (sent := super().sent(request)).get("email", "").endswith(".test"):
                raise Refusal(422, "email: value is not a valid email address")
            return sent

    service = Strict("/members", record("name", *required, name=TEXT, email=EMAIL))
    assert_silent(service)
    assert any(request.status == 201 and b"@example.com" in request.content for request in service.writes)


def answering(**things):
    service = Service()
    for name, (schema, value) in things.items():
        service.route(f"GET /{name}", lambda request, value=value: value, answers={200: schema})
    return service.run().findings


def or_null(schema):
    return {"anyOf": [schema, {"type": "null"}]}


def test_a_fault_inside_an_optional_part_is_named():
    (bug,) = answering(a=(record(part=or_null(record(size=or_null(WHOLE)))), {"part": {"size": "large"}}))
    assert (bug.subject, bug.actual) == ("part.size", '"large"')
    assert bug.summary.endswith('"large" is not of type "integer".')


def test_times_without_an_offset_are_one_finding():
    local = "2030-01-02T03:04:05.678"
    (bug,) = answering(a=(record(made=MOMENT), {"made": local}), b=(record(seen=or_null(MOMENT)), {"seen": local}))
    assert (bug.severity, bug.related_operations) == ("bug", ["GET /b"])
    assert "no UTC offset" in bug.summary


@pytest.mark.parametrize(
    ("schema", "severity"),
    [
        (record(note=TEXT), "enhancement"),
        (record("note", note=TEXT), "bug"),
        (record(note=TEXT, other=or_null(TEXT)), "bug"),
    ],
)
def test_null_in_a_document_that_nowhere_allows_it(schema, severity):
    assert [finding.severity for finding in answering(a=(schema, {"note": None}))] == [severity]


def test_an_unknown_reference_gets_a_tip():
    def refuse(request):
        raise Refusal(400, {"curator": ["That object does not exist."]})

    service = Service()
    service.route("POST /shows", refuse, body=record("curator", curator=WHOLE))
    [result] = service.run(writes="any").operations
    assert "hints.references" in f"{result.reason} {result.hint}"


@BOTH_WAYS
def test_a_flag_that_turns_the_order(faulty):
    def order(rows, query):
        return sorted(rows, key=lambda row: row["price"], reverse=query.get("descending", False) and not faulty)

    service = listed({"sort": choice("price"), "descending": FLAG}, order)
    assert bugs(service) == ({("wrong-order", "GET /goods")} if faulty else set())


class Clinics(Shelf):
    """Filters on a field inside an object that may be null, and on several values at once."""

    def __init__(self, fault=""):
        kind, address = choice("eye", "ear", "skin"), or_null(record("city", city=TEXT))
        query = {"city": TEXT, "kind": array(kind)}
        super().__init__("/clinics", record("name", "kind", name=TEXT, kind=kind, address=address), query=query)
        self.fault, self.rows["1"] = fault, {"id": 1, "name": "Mobile", "kind": "eye", "address": None}

    def list(self, request):
        asked, rows = parse_qs(request.target.partition("?")[2]), super().list(request)
        if "city" in asked and self.fault != "city":
            rows = [row for row in rows if (row.get("address") or {}).get("city") in asked["city"]]
        kinds = asked.get("kind", [])[: 1 if self.fault == "kind" else None]
        return [row for row in rows if not kinds or row["kind"] in kinds]


@pytest.mark.parametrize(
    ("fault", "found"), [("", []), ("city", [("filter-too-wide", "city")]), ("kind", [("filter-too-narrow", "kind")])]
)
def test_filters_on_a_nested_field_and_on_several_values(fault, found):
    assert [(finding.check, finding.subject) for finding in Clinics(fault).run().findings] == found


@pytest.mark.parametrize(
    ("name", "description", "severity"),
    [
        (TEXT, "", ["bug"]),
        (or_null(TEXT), "", ["question"]),
        (or_null(TEXT), "Send null to clear it.", ["question"]),
        (TEXT, "Null leaves it unchanged.", []),
    ],
)
@BOTH_WAYS
def test_null_clears_a_nullable_field(name, description, severity, faulty):
    class Skipping(Shelf):
        def sent(self, request):
            return {key: value for key, value in super().sent(request).items() if value is not None or not faulty}

    service = Skipping("/tasks", record(name=name, note=about(or_null(TEXT), description)))
    findings = [finding for finding in service.run().findings if "note" in finding.summary]
    assert [(f.check, f.severity) for f in findings] == [("null-ignored", s) for s in severity if faulty]
