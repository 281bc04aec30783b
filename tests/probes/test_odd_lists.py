"""Lists, prose and permissions that look wrong at first sight, and are right."""

from urllib.parse import urlencode

import pytest

from tests.probes.test_silence import NOTE, assert_silent
from tests.services import Refusal, Reply
from tests.services.schemas import DATE, FLAG, NUMBER, READ_ONLY, TEXT, WHOLE, about, array, choice, record, typed
from tests.services.shelf import Shelf

GOODS = record("name", "price", name=TEXT, price=WHOLE, size=choice("small", "medium", "large"), sold_on=DATE)
SIZES = GOODS["properties"]["size"]["enum"]


def listed(query, select, schema=None):
    """A collection whose list is `select(rows, query)`."""

    class Listed(Shelf):
        def list(self, request):
            return select(super().list(request), typed(request.query, query))

    service = Listed("/goods", GOODS, query=query)
    if schema:
        service.document["paths"]["/goods"]["get"]["responses"]["200"]["content"]["application/json"]["schema"] = schema
    return service


def where(name, schema, test):
    return listed({name: schema}, lambda rows, query: [r for r in rows if name not in query or test(r, query[name])])


def sorted_by(members, key, description=""):
    sort = about(choice(*members), description)
    return listed({"sort": sort}, lambda rows, query: sorted(rows, key=key) if query else rows)


def paged(answer, query):
    return listed({name: WHOLE | {"minimum": 0} for name in query}, answer, record())


def window(rows, start, size):
    return rows[start : start + size]


LISTS = {
    "a filter that is a ceiling": lambda: where(
        "price", about(WHOLE, "The highest price to include."), lambda row, most: row["price"] <= most
    ),
    "a filter that leaves out": lambda: where(
        "size", about(choice(*SIZES), "Exclude goods of this size."), lambda row, size: row.get("size") != size
    ),
    "a filter that is a floor": lambda: where(
        "size",
        about(choice(*SIZES), "Goods of this size or larger."),
        lambda row, size: SIZES.index(row.get("size", "small")) >= SIZES.index(size),
    ),
    "a bound that is exclusive": lambda: where(
        "max_price", about(WHOLE, "Only goods that cost less than this."), lambda row, most: row["price"] < most
    ),
    "a name that matches as a prefix": lambda: where("name", TEXT, lambda row, text: row["name"].startswith(text)),
    "a search that ranks but drops nothing": lambda: where(
        "q", about(TEXT, "Ranks the results by relevance to this text."), lambda row, text: True
    ),
    "sizes in their own order": lambda: sorted_by(["size"], lambda row: SIZES.index(row.get("size", "small"))),
    "names without regard to case": lambda: sorted_by(["name"], lambda row: row["name"].casefold()),
    "the dearest first": lambda: sorted_by(["price"], lambda row: -row["price"]),
    "a total that is an amount": lambda: listed(
        {}, lambda rows, _: {"items": rows, "total": sum(row["price"] for row in rows)}, record()
    ),
    "a count of the page": lambda: paged(
        lambda rows, q: {"items": (page := window(rows, q.get("offset", 0), q.get("limit", 20))), "count": len(page)},
        ["limit", "offset"],
    ),
    "a least page size that only the answer shows": lambda: paged(
        lambda rows, q: {"items": window(rows, q.get("offset", 0), size := max(q.get("limit", 0), 10)), "limit": size},
        ["limit", "offset"],
    ),
    "pages from zero, unsaid": lambda: listed(
        {"page": WHOLE, "size": WHOLE},
        lambda rows, q: {
            "content": window(rows, q.get("page", 0) * q.get("size", 20), q.get("size", 20)),
            "totalElements": len(rows),
        },
        record(),
    ),
}


@pytest.mark.parametrize("habit", LISTS)
def test_lists(habit):
    assert_silent(LISTS[habit](), questions=2, exclude=["^PATCH"])


@pytest.mark.parametrize("keeps_filter", [True, False])
def test_a_link_to_the_next_page_keeps_the_filter(keeps_filter):
    def page(rows, query):
        matches = [row for row in rows if query.get("size") in (None, row.get("size"))]
        start, limit = query.get("at", 0), query.get("limit", 20)
        following = (query if keeps_filter else {}) | {"at": start + limit, "limit": limit}
        link = f"/goods?{urlencode(following)}" if start + limit < len(matches) else None
        return {"items": window(matches, start, limit), "next": link}

    natural = WHOLE | {"minimum": 0}
    service = listed({"size": choice(*SIZES), "limit": natural, "at": natural}, page, record())
    found = {bug.check for bug in service.run(exclude=["^PATCH"]).bugs}
    assert ("filter-too-wide" in found, bool(found)) == (not keeps_filter, not keeps_filter)


def computing(description, compute):
    class Computing(Shelf):
        def sent(self, request):
            row = self.rows.get(request.path.get("id"), {}) | super().sent(request)
            return row | {"total": compute(row)}

    total = about(NUMBER | READ_ONLY, description)
    return Computing("/bills", record("price", "quantity", price=NUMBER, quantity=WHOLE, total=total))


@pytest.mark.parametrize(
    ("description", "compute"),
    [
        ("Price times quantity, plus 20% VAT.", lambda row: row["price"] * row["quantity"] * 1.2),
        ("Price times quantity, in cents.", lambda row: round(row["price"] * row["quantity"] * 100)),
        ("Price times quantity. Shipping is added on top.", lambda row: row["price"] * row["quantity"] + 5),
        ("Price times quantity, rounded up.", lambda row: -(-row["price"] * row["quantity"] // 1)),
    ],
    ids=["tax", "cents", "second sentence", "rounded"],
)
def test_a_formula_with_a_qualification(description, compute):
    assert_silent(computing(description, compute), questions=1)


@pytest.mark.parametrize(
    "fields",
    [
        {"name": about(TEXT, "Does not have to be unique.")},
        {"name": about(TEXT, "We recommend a unique name.")},
        {"name": about(TEXT, "Unique together with the edition."), "edition": TEXT},
        {"seats": about(WHOLE, "At most 8 are shown on the ticket.")},
        {"seats": about(WHOLE, "Orders of no more than 8 are free of charge.")},
        {"start_time": WHOLE, "end_time": about(WHOLE, "May be before start_time for a shift overnight.")},
    ],
    ids=lambda fields: list(fields.values())[-1].get("description", "together"),
)
def test_prose_that_only_looks_like_a_rule(fields):
    assert_silent(Shelf("/shows", record(*fields, **fields)), questions=2)


def test_an_unlisted_record_is_for_whoever_has_its_link():
    class Pastes(Shelf):
        def create(self, request):
            reply = super().create(request)
            owners[reply.body["id"]] = request.user
            return reply

        def find(self, request):
            row = super().find(request)
            if request.method != "GET" and owners[row["id"]] != request.user:
                raise Refusal(403)
            return row

        def list(self, request):
            return [row for row in super().list(request) if owners[row["id"]] == request.user]

    owners, service = {}, Pastes("/pastes", NOTE)
    service.require_login()
    service.before = lambda request: None if request.user else Reply(401)
    service.document["paths"]["/pastes"]["get"]["summary"] = "List my pastes."
    service.document["paths"]["/pastes/{id}"]["get"]["description"] = "Anyone who has the link can read a paste."
    assert_silent(service, questions=1)


def test_a_strangers_delete_answers_204_and_does_nothing():
    class Scoped(Shelf):
        def answer(self, request):
            self.rows = tables.setdefault(request.user, {})
            return super().answer(request) if request.user else Reply(401)

        def delete(self, request):
            self.rows.pop(request.path["id"], None)
            return Reply(204)

    tables, service = {}, Scoped("/notes", NOTE)
    service.require_login()
    assert_silent(service)


def test_a_deletion_only_sets_a_flag_that_the_list_shows():
    class Soft(Shelf):
        def create(self, request):
            reply = super().create(request)
            reply.body["active"] = True
            return reply

        def delete(self, request):
            self.find(request)["active"] = False
            return Reply(204)

    assert_silent(Soft("/members", record("name", name=TEXT, tags=array(TEXT), active=FLAG | READ_ONLY)), questions=1)
