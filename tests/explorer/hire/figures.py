"""Amounts that follow from others, and limits on them."""

from tests.explorer.hire.table import Table, between
from tests.services import Refusal
from tests.services.schemas import FLAG, TEXT, WHOLE, choice, record
from tests.services.schemas import writable as sent

AMOUNT = record("amount", amount=between(1, 5000))
WAYS = choice("card", "cash", "cheque", "transfer", "voucher", "wire")


class Quotes(Table):
    REQUESTS = 200
    PATH, FIELDS = "/quotes", record("hours", "rate", "way", hours=between(2, 40), rate=between(2, 90), way=WAYS)
    FAULTS = "wire_costs_more"

    def __init__(self, service):
        super().__init__(service, total=WHOLE)

    def check(self, row, old):
        row["total"] = row["hours"] * row["rate"] + (7 if self.has("wire_costs_more") and row["way"] == "wire" else 0)


class Wallets(Table):
    REQUESTS = 600
    PATH, FIELDS = "/wallets", record("name", name=TEXT)
    FAULTS = "wallet_is_overdrawn any_amount_is_spent spending_races"

    def __init__(self, service):
        super().__init__(service, initial={"balance": 900}, balance=WHOLE)
        self.action(self.pay, AMOUNT)

    def pay(self, request):
        wallet, body = self.find(request), request.json
        is_negative = isinstance(body, dict) and body.get("amount") in (0, -1)
        amount = body["amount"] if is_negative and self.has("any_amount_is_spent") else sent(body, AMOUNT)["amount"]
        balance = wallet["balance"] - int(amount)
        if balance < 0 and not self.has("wallet_is_overdrawn"):
            raise Refusal(422, "There is not enough in it.")
        if self.has("spending_races") and amount < 200:
            self.service.dawdle()
        wallet["balance"] = balance
        return self.show(wallet)


class Tills(Table):
    PATH, FIELDS = "/tills", record("name", name=TEXT)

    def __init__(self, service):
        super().__init__(service, initial={"takings": 0}, takings=WHOLE)


class Sales(Table):
    REQUESTS = 600
    PATH, FIELDS = "/sales", record("till_id", "amount", "way", till_id=WHOLE, amount=between(1, 5000), way=WAYS)
    FAULTS = "wire_is_booked_twice deleted_sale_is_still_booked"

    def __init__(self, service):
        super().__init__(service)
        self.tills = Tills(service)

    def check(self, row, old):
        row["booked"] = row["amount"] * (2 if self.has("wire_is_booked_twice") and row["way"] == "wire" else 1)
        self.tills.get(row["till_id"], 422)["takings"] += row["booked"]

    def release(self, row):
        for till in [] if self.has("deleted_sale_is_still_booked") else self.tills.where(id=row["till_id"]):
            till["takings"] -= row["booked"]


class Charges(Table):
    PATH, FIELDS = "/charges", record("total", total=between(10, 400))
    FAULTS = "any_amount_is_refunded refunds_do_not_add_up"

    def __init__(self, service):
        super().__init__(service, initial={"refunded": 0}, refunded=WHOLE)
        self.action(self.refund, AMOUNT)

    def refund(self, request):
        charge, amount = self.find(request), sent(request.json, AMOUNT)["amount"]
        earlier = 0 if self.has("refunds_do_not_add_up") else charge["refunded"]
        if earlier + amount > charge["total"] and not self.has("any_amount_is_refunded"):
            raise Refusal(422, "That is more than was charged.")
        return self.store(charge | {"refunded": charge["refunded"] + amount})


class Courses(Table):
    PATH, OPERATIONS = "/courses", "create read update delete"
    FIELDS = record("title", "capacity", title=TEXT, capacity=between(1, 30))

    def check(self, row, old):
        if len(self.pupils.where(course_id=row["id"])) > row["capacity"] and not self.has("full_course_can_shrink"):
            raise Refusal(422, "It has more pupils than that.")


class Pupils(Table):
    PATH, FIELDS = "/courses/{course_id}/pupils", record("name", name=TEXT)
    FAULTS = "course_takes_one_too_many full_course_can_shrink"

    def __init__(self, service):
        super().__init__(service, Courses(service))
        self.parent.pupils = self

    def check(self, row, old):
        room = self.parent.get(row["course_id"])["capacity"] + self.has("course_takes_one_too_many")
        if len(self.where(course_id=row["course_id"])) >= room:
            raise Refusal(422, "The course is full.")


class Racks(Table):
    REQUESTS = 200
    PATH, FIELDS = "/racks", record("capacity", capacity=between(1, 3))
    FAULTS = "rack_takes_one_too_many"

    def __init__(self, service):
        super().__init__(service, initial={"occupied": 0}, occupied=WHOLE)
        self.action(self.dock)

    def dock(self, request):
        rack = self.find(request)
        if rack["occupied"] >= rack["capacity"] + self.has("rack_takes_one_too_many"):
            raise Refusal(422, "The rack is full.")
        return self.store(rack | {"occupied": rack["occupied"] + 1})


class Passes(Table):
    PATH, FIELDS = "/passes", record("name", name=TEXT)
    FAULTS = "pass_is_extended_for_ever bonus_is_claimed_again"

    def __init__(self, service):
        super().__init__(
            service, initial={"weeks": 1, "points": 0, "lucky": False}, weeks=WHOLE, points=WHOLE, lucky=FLAG
        )
        self.action(self.extend, description="A pass can be extended at most twice.")
        self.action(self.claim)
        self.refuses("POST", f"{self.item}/claim", "The bonus is already claimed.")

    def extend(self, request):
        row = self.find(request)
        if row["weeks"] == 3 and not self.has("pass_is_extended_for_ever"):
            raise Refusal(422, "It is long enough.")
        return self.store(row | {"weeks": row["weeks"] + 1})

    def claim(self, request):
        row = self.find(request)
        if row["lucky"] and not self.has("bonus_is_claimed_again"):
            raise Refusal(409, "The bonus is already claimed.")
        return self.store(row | {"lucky": True, "points": row["points"] + 50})
