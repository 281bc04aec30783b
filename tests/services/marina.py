"""A marina: stays with a life cycle, a chandlery with stock and sums, and prepaid cards. Its rules are in prose."""

import uuid
from datetime import date

from restwright.words import vocabulary
from tests.services.schemas import (
    DATE,
    FLAG,
    NUMBER,
    READ_ONLY,
    TEXT,
    UUID,
    WHOLE,
    about,
    array,
    choice,
    optional,
    record,
    writable,
)
from tests.services.server import Refusal, Reply, Service

ID = UUID | READ_ONLY
MONEY = NUMBER | {"exclusiveMinimum": 0, "maximum": 1000}
STATUS = choice("requested", "confirmed", "moored", "departed", "cancelled")
LINE = record(
    "supplyId",
    "quantity",
    supplyId=UUID,
    quantity=about(WHOLE | {"minimum": 1}, "Cannot exceed the supply's stock."),
    unitPrice=NUMBER | READ_ONLY,
    amount=about(NUMBER | READ_ONLY, "unitPrice times quantity."),
)
SCHEMAS = {
    "berths": record(
        "code", "nightlyRate", id=ID, code=about(TEXT, "Must be unique."), nightlyRate=MONEY, blocked=FLAG | READ_ONLY
    ),
    "stays": record(
        "berthId",
        "arrivalDate",
        "departureDate",
        id=ID,
        berthId=UUID,
        arrivalDate=DATE,
        departureDate=about(DATE, "Must be later than arrivalDate."),
        crew=about(WHOLE | {"minimum": 1}, "People on board, no more than 24."),
        vessel=TEXT,
        nights=about(WHOLE | READ_ONLY, "The number of days between arrivalDate and departureDate."),
        deposit=NUMBER | READ_ONLY,
        status=STATUS | READ_ONLY,
    ),
    "supplies": record("name", "price", "stock", id=ID, name=TEXT, price=MONEY, stock=WHOLE | {"minimum": 0}),
    "slips": record(
        "lines",
        id=ID,
        lines=array(LINE, minItems=1),
        total=about(NUMBER | READ_ONLY, "The sum of the amounts of the lines."),
        state=choice("open", "void") | READ_ONLY,
    ),
    "cards": record(
        "holder", id=ID, holder=TEXT, balance=about(NUMBER | READ_ONLY, "What is left. It can never be negative.")
    ),
}
MOVES = {
    "confirm": (("requested",), "confirmed", "Only a requested stay can be confirmed."),
    "moor": (("confirmed",), "moored", "The stay must be confirmed first."),
    "depart": (("moored",), "departed", "Only allowed while the stay is moored."),
    "cancel": (("requested", "confirmed"), "cancelled", "A moored or departed stay cannot be cancelled."),
}
NOTES = {
    "POST /stays": "Stays at the same berth must not overlap.",
    "PATCH /stays": "A departed or cancelled stay can no longer be changed.",
    "DELETE /stays": "A moored stay cannot be deleted.",
    "POST /slips": "Takes the quantities out of stock.",
}
REFUSALS = dict.fromkeys((400, 404, 409, 422))
FAULTS = vocabulary("""
    cancel_after_departure confirm_after_cancel depart_without_mooring action_is_not_saved refused_action_is_applied
    edit_after_departure delete_while_moored edit_resets_status second_confirm_crashes second_confirm_charges_again
    void_keeps_the_stock unblock_does_nothing unblock_loses_the_rate departure_before_arrival
    edit_puts_departure_first stays_overlap crew_limit_is_ignored nights_are_one_too_many nights_go_stale
    amount_ignores_quantity total_is_the_last_line cards_are_overdrawn stock_is_oversold refused_slip_takes_stock
    top_up_replaces_the_balance
""")
HABITS = frozenset({"repeats_succeed", "lines_are_merged"})


class Marina(Service):
    SWITCHES = FAULTS | HABITS

    def __init__(self, *switches):
        super().__init__(*switches, base="/marina")
        self.tables = {kind: {} for kind in SCHEMAS}
        for kind, schema in SCHEMAS.items():
            item, one = f"/{kind}/{{id}}", {200: schema} | REFUSALS
            self.add(f"POST /{kind}", kind, self.create, {201: schema} | REFUSALS, body=schema)
            self.add(f"GET /{kind}", kind, lambda kind, request: list(self.tables[kind].values()), {200: array(schema)})
            self.add(f"GET {item}", kind, lambda kind, request: self.find(kind, request.path["id"]), one)
            self.add(f"DELETE {item}", kind, self.delete, {204: None} | REFUSALS)
            if kind != "slips":
                self.add(f"PATCH {item}", kind, self.update, one, body=optional(schema))
        for verb, (_, _, rule) in MOVES.items():
            self.action("stays", verb, self.move, description=rule)
        self.action("berths", "block", self.block)
        self.action("berths", "unblock", self.block)
        self.action("slips", "void", self.void, description="Puts the quantities back into stock.")
        amount = record("amount", amount=MONEY)
        self.action("cards", "deposit", self.pay, body=amount, description="Adds the amount to the balance.")
        self.action("cards", "withdraw", self.pay, body=amount, description="Takes the amount from the balance.")

    def add(self, operation, kind, handler, answers, **more):
        note = {"description": NOTES[key]} if (key := operation.removesuffix("/{id}")) in NOTES else {}
        self.route(operation, lambda r: handler(kind, r), answers=answers, path={"id": UUID}, **note | more)

    def action(self, kind, verb, handler, **more):
        def act(kind, request):
            row = self.find(kind, request.path["id"])
            return handler(row, verb, request) or row

        self.add(f"POST /{kind}/{{id}}/{verb}", kind, act, {200: SCHEMAS[kind]} | REFUSALS, **more)

    def find(self, kind, key):
        if key not in self.tables[kind]:
            raise Refusal(404, {"detail": "Not found"})
        return self.tables[kind][key]

    def create(self, kind, request):
        start = {
            "berths": {"blocked": False},
            "stays": {"status": "requested", "deposit": 0, "crew": 1},
            "cards": {"balance": 0},
            "slips": {"state": "open"},
        }
        row = start.get(kind, {}) | writable(request.json, SCHEMAS[kind]) | {"id": str(uuid.uuid4())}
        self.settle(kind, row, new=True)
        self.tables[kind][row["id"]] = row
        return Reply(201, row)

    def update(self, kind, request):
        old = self.find(kind, request.path["id"])
        row = old | writable(request.json, optional(SCHEMAS[kind]))
        closed = ("cancelled",) if self.has("edit_after_departure") else ("cancelled", "departed")
        if row.get("status") in closed:
            raise Refusal(409, {"detail": f"The stay is {row['status']}."})
        if kind == "stays" and self.has("edit_resets_status"):
            row["status"] = "requested"
        self.settle(kind, row, new=False)
        old |= row
        return old

    def delete(self, kind, request):
        row = self.find(kind, request.path["id"])
        if row.get("status") == "moored" and not self.has("delete_while_moored"):
            raise Refusal(409, {"detail": "The vessel is still moored."})
        if any(stay["berthId"] == row["id"] for stay in self.tables["stays"].values()):
            raise Refusal(409, {"detail": "The berth has stays."})
        if row.get("state") == "open":
            self.void(row, "void", request)
        del self.tables[kind][row["id"]]
        return Reply(204)

    def settle(self, kind, row, new):
        """Apply the rules, and work out the derived fields."""
        others = [other for other in self.tables[kind].values() if other["id"] != row["id"]]
        if kind == "berths" and any(other["code"] == row["code"] for other in others):
            raise Refusal(409, {"detail": "That code is in use."})
        if kind == "stays":
            self._settle_stay(row, others, new)
        if kind == "slips":
            self._settle_slip(row)

    def _settle_stay(self, stay, others, new):
        self.find("berths", stay["berthId"])
        nights = (date.fromisoformat(stay["departureDate"]) - date.fromisoformat(stay["arrivalDate"])).days
        if nights < 1 and not self.has("departure_before_arrival" if new else "edit_puts_departure_first"):
            raise Refusal(422, {"detail": "The dates are the wrong way round."})
        if stay["crew"] > 24 and not self.has("crew_limit_is_ignored"):
            raise Refusal(422, {"detail": "Too many people."})
        rivals = [o for o in others if o["berthId"] == stay["berthId"] and o["status"] != "cancelled"]
        clash = any(
            o["arrivalDate"] < stay["departureDate"] and stay["arrivalDate"] < o["departureDate"] for o in rivals
        )
        if clash and not self.has("stays_overlap"):
            raise Refusal(409, {"detail": "The berth is taken."})
        if new or not self.has("nights_go_stale"):
            stay["nights"] = nights + self.has("nights_are_one_too_many")

    def _settle_slip(self, slip):
        lines, wanted = [], {}
        for line in slip["lines"]:
            wanted[line["supplyId"]] = wanted.get(line["supplyId"], 0) + line["quantity"]
        pairs = [(line["supplyId"], line["quantity"]) for line in slip["lines"]]
        for key, quantity in wanted.items() if self.has("lines_are_merged") else pairs:
            price = self.find("supplies", key)["price"]
            amount = price if self.has("amount_ignores_quantity") else round(price * quantity, 2)
            lines.append({"supplyId": key, "quantity": quantity, "unitPrice": price, "amount": amount})
        short = any(self.find("supplies", key)["stock"] < quantity for key, quantity in wanted.items())
        short &= not self.has("stock_is_oversold")
        for key, quantity in wanted.items() if not short or self.has("refused_slip_takes_stock") else ():
            supply = self.find("supplies", key)
            supply["stock"] = max(0, supply["stock"] - quantity)
        if short:
            raise Refusal(409, {"detail": "Not enough in stock."})
        counted = lines[-1:] if self.has("total_is_the_last_line") else lines
        slip |= {"lines": lines, "total": round(sum(line["amount"] for line in counted), 2)}

    def move(self, stay, verb, request):
        sources, target, _ = MOVES[verb]
        slips = {
            ("cancel", "departed"): "cancel_after_departure",
            ("confirm", "cancelled"): "confirm_after_cancel",
            ("depart", "confirmed"): "depart_without_mooring",
            ("confirm", "confirmed"): "second_confirm_charges_again",
        }
        if stay["status"] == target == "confirmed" and self.has("second_confirm_crashes"):
            raise Refusal(500, {"detail": "duplicate key value"})
        if stay["status"] == target and self.has("repeats_succeed"):
            return stay
        if stay["status"] not in sources and slips.get((verb, stay["status"])) not in self.switches:
            if verb == "cancel" and self.has("refused_action_is_applied"):
                stay["status"] = target
            raise Refusal(409, {"detail": "Not possible in this state."})
        if verb == "cancel" and self.has("action_is_not_saved"):
            return stay | {"status": target}
        stay |= {"status": target, "deposit": stay["deposit"] + 50 * (verb == "confirm")}
        return stay

    def block(self, berth, verb, request):
        berth["blocked"] = verb == "block" or (berth["blocked"] and self.has("unblock_does_nothing"))
        if verb == "unblock" and self.has("unblock_loses_the_rate"):
            berth["nightlyRate"] = 1

    def void(self, slip, verb, request):
        if slip["state"] == "void":
            if self.has("repeats_succeed"):
                return
            raise Refusal(409, {"detail": "The slip is void."})
        slip["state"] = "void"
        for line in () if self.has("void_keeps_the_stock") else slip["lines"]:
            if supply := self.tables["supplies"].get(line["supplyId"]):
                supply["stock"] += line["quantity"]

    def pay(self, card, verb, request):
        amount = writable(request.json, record("amount", amount=MONEY))["amount"]
        if verb == "withdraw" and amount > card["balance"] and not self.has("cards_are_overdrawn"):
            raise Refusal(409, {"detail": "Not enough on the card."})
        before = 0 if verb == "deposit" and self.has("top_up_replaces_the_balance") else card["balance"]
        card["balance"] = round(before + (amount if verb == "deposit" else -amount), 2)
