"""The store of a bicycle workshop: parts, with a list that filters, sorts and pages."""

import math
import re
from itertools import count

from tests.services import Refusal, Reply, Service
from tests.services.schemas import FLAG, NUMBER, READ_ONLY, TEXT, WHOLE, about, array, choice, optional, record, typed
from tests.services.schemas import writable as sent

REFUSALS = dict.fromkeys((400, 401, 404, 422))
KIND = choice("brake", "chain", "tyre")
PART = record(
    "code",
    "name",
    "price",
    code=TEXT | {"maxLength": 30},
    name=TEXT,
    kind=KIND,
    price=NUMBER | {"maximum": 5000},
    stock=WHOLE | {"minimum": 0, "maximum": 900},
    note=TEXT | {"type": ["string", "null"]},
)
SHOWN = PART | {"properties": {"id": WHOLE | READ_ONLY} | PART["properties"]}
PRICE = record("price", price=NUMBER | {"maximum": 5000})
QUERY = {
    "kind": KIND,
    "min_price": about(NUMBER, "Inclusive."),
    "q": about(TEXT, "A part of the name, in any case."),
    "sort": choice("price", "-price", "note"),
    "limit": WHOLE | {"minimum": 1, "maximum": 100},
    "offset": WHOLE,
}
FAULTS = """
    null_note_crashes nul_crashes negative_offset_crashes price_endpoint_takes_negatives greatest_stock_is_refused
    tyres_lose_their_note update_takes_a_used_code one_kind_is_not_filtered kind_drops_min_price search_has_wildcards
    sorting_drops_nulls filtered_pages_repeat full_page_promises_more
"""


class Parts(Service):
    SWITCHES = frozenset(FAULTS.split())

    def __init__(self, *switches):
        super().__init__(*switches)
        self.parts, self.serials = {}, count(1001)
        one = {"path": {"id": WHOLE}, "answers": {200: SHOWN, 409: None} | REFUSALS}
        page = record(items=array(SHOWN), total=WHOLE, has_more=FLAG)
        self.route("POST /parts", self.add_part, body=PART, answers={201: SHOWN, 409: None} | REFUSALS)
        self.route("GET /parts", self.list_parts, query=QUERY, answers={200: page} | REFUSALS)
        self.route("GET /parts/{id}", self.part, **one)
        self.route("PATCH /parts/{id}", self.change_part, body=optional(PART), **one)
        self.route("PUT /parts/{id}/price", self.set_price, body=PRICE, **one)

    def seed(self):
        for index in range(12):
            name = ("Brake lever", "Chain guard", "Tyre patch", "Spare spoke")[index % 4]
            fields = {"code": f"c{index}", "name": name, "kind": KIND["enum"][index % 3], "price": 3 + index * 9}
            self.store_part({"id": next(self.serials), "stock": 5, "note": "spare" if index % 2 else None}, fields)
        return self

    def part(self, request):
        if request.path["id"] not in self.parts:
            raise Refusal(404)
        return self.parts[request.path["id"]]

    def store_part(self, part, fields, checks_code=True):
        if fields.get("price", 0) < 0:
            raise Refusal(422, "A price is not negative.")
        if self.has("greatest_stock_is_refused") and fields.get("stock") == 900:
            raise Refusal(422, "Too much stock.")
        if checks_code and any(
            other is not part and other["code"] == fields.get("code") for other in self.parts.values()
        ):
            raise Refusal(409, "The code is taken.")
        part.update(fields)
        self.parts[str(part["id"])] = part
        return part

    def add_part(self, request):
        fields = sent(request.json, PART)
        if self.has("nul_crashes") and "\0" in fields["name"]:
            return Reply(500)
        part = self.store_part({"id": next(self.serials), "kind": "brake", "stock": 40, "note": None}, fields)
        answer = dict(part)
        if self.has("tyres_lose_their_note") and part["kind"] == "tyre":
            part["note"] = None
        return Reply(201, answer)

    def change_part(self, request):
        part, fields = self.part(request), sent(request.json, optional(PART))
        if self.has("null_note_crashes") and fields.get("note", "") is None:
            return Reply(500)
        return self.store_part(part, fields, checks_code=not self.has("update_takes_a_used_code"))

    def set_price(self, request):
        part, fields = self.part(request), sent(request.json, PRICE)
        if self.has("price_endpoint_takes_negatives"):
            part.update(fields)
            return part
        return self.store_part(part, fields)

    def list_parts(self, request):
        query = typed(request.query, QUERY)
        offset, limit = query.get("offset", 0), query.get("limit", 20)
        if offset < 0:
            return Reply(500 if self.has("negative_offset_crashes") else 422)
        rows = self.sorted([row for row in self.parts.values() if self.selects(query, row)], query.get("sort"))
        start = offset - 1 if self.has("filtered_pages_repeat") and offset and "kind" in query else offset
        items = rows[int(start) : int(start + limit)]
        has_more = len(items) == limit if self.has("full_page_promises_more") else offset + limit < len(rows)
        return {"items": items, "total": len(rows), "has_more": has_more}

    def selects(self, query, row):
        kind, least = query.get("kind", row["kind"]), query.get("min_price", -math.inf)
        if self.has("one_kind_is_not_filtered") and kind == "chain":
            kind = row["kind"]
        if self.has("kind_drops_min_price") and "kind" in query:
            least = -math.inf
        pattern = re.escape(query.get("q", ""))
        if self.has("search_has_wildcards"):
            pattern = pattern.replace("_", ".")
        return kind == row["kind"] and row["price"] >= least and re.search(pattern, row["name"], re.I)

    def sorted(self, rows, order):
        if order == "note":
            kept = [row for row in rows if row["note"] or not self.has("sorting_drops_nulls")]
            return sorted(kept, key=lambda row: row["note"] or "")
        return sorted(rows, key=lambda row: row["price"], reverse=order == "-price") if order else rows
