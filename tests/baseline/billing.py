"""An invoicing service with the noise of a real one, and regressions to switch on."""

import random
import uuid
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from itertools import count

from tests.services.server import Refusal, Reply, Service

NAME = {"type": "string", "minLength": 1, "maxLength": 60}
NUMBER = {"type": "integer"}
CUSTOMER = {
    "type": "object",
    "required": ["name"],
    "properties": {"name": NAME, "note": NAME, "pin": NAME | {"writeOnly": True}},
}
INVOICE = {
    "type": "object",
    "required": ["customer_id", "net"],
    "properties": {"customer_id": NUMBER, "net": {"type": "integer", "minimum": 100, "maximum": 900}},
}
SETTINGS = {"type": "object", "required": ["currency"], "properties": {"currency": {"enum": ["USD", "CHF", "EUR"]}}}
PLANS = [{"slug": "basic", "price": 5}, {"slug": "team", "price": 20}, {"slug": "firm", "price": 90}]


class Billing(Service):
    """Invoices cannot be deleted, so they pile up. `days` moves the clock, and `customers` adds existing data."""

    SWITCHES = frozenset(
        {
            "tax",
            "term",
            "no-currency",
            "issued-twice",
            "needs-email",
            "open-to-all",
            "note-lost",
            "plan-price",
            "new-field",
            "shows-pin",
            "reworded",
            "flaky-once",
        }
    )

    def __init__(self, *switches, customers=1, days=0, base=""):
        super().__init__(*switches, base=base)
        self.require_login()
        self.days, self.ids, self.served, self.cluster = days, count(1), count(), uuid.uuid4().hex
        self.customers, self.invoices, self.flaked = {}, {}, False
        for _ in range(customers):
            self.add_customer({"name": f"Seed {len(self.customers)}"}, "ines")
        self.roles = random.sample(["read", "write", "bill"], 3)  # as from a set
        path = {"id": NUMBER}
        self.route("GET /plans", self.plans)
        self.settings = {"currency": "EUR"}
        self.route("GET /settings", lambda request: self.settings)
        self.route("PUT /settings", self.configure, body=SETTINGS)
        self.route("GET /status", self.status)
        self.route("GET /customers", self.list_customers)
        self.route("POST /customers", self.create_customer, body=CUSTOMER, answers={201: None})
        self.route("GET /customers/{id}", lambda request: self.find(self.customers, request), path=path)
        self.route("PATCH /customers/{id}", self.update, body=CUSTOMER | {"required": []}, path=path)
        self.route("DELETE /customers/{id}", self.delete, path=path, answers={204: None})
        self.route("GET /invoices", self.list_invoices)
        self.route("POST /invoices", self.create_invoice, body=INVOICE, answers={201: None})
        self.route("GET /invoices/{id}", self.read_invoice, path=path)
        self.route("POST /invoices/{id}/issue", self.issue, path=path)

    def _dispatch(self, request):
        if request.user is None and request.target != "/openapi.json":
            raise Refusal(401)
        return super()._dispatch(request)

    def answer(self, request):
        reply = super().answer(request)
        return replace(reply, headers=reply.headers | {"Date": f"{self.now():%a, %d %b %Y %H:%M:%S} GMT"})

    def now(self):
        return datetime.now(UTC) + timedelta(self.days)

    def find(self, records, request, id=None, any_user=False):
        record = records.get(str(id or request.path["id"]))
        if record is None or (record["owner"] != request.user and not any_user):
            raise Refusal(
                404, "We could not find that." if self.has("reworded") else f"No record {id or request.path['id']}."
            )
        return record

    def plans(self, request):
        return [plan | {"price": plan["price"] + self.has("plan-price")} for plan in PLANS]

    def configure(self, request):
        if not isinstance(request.json, dict) or request.json.get("currency") not in ("USD", "CHF", "EUR"):
            raise Refusal(400)
        self.settings = {"currency": request.json["currency"]}
        return self.settings

    def status(self, request):
        return {
            "cluster": self.cluster,
            "served": next(self.served),
            "invoices": len(self.invoices),
            "roles": self.roles,
        }

    def add_customer(self, values, owner):
        id = next(self.ids)
        self.customers[str(id)] = {"id": id, "note": None, **values, "owner": owner, "since": self.now().isoformat()}
        return self.customers[str(id)]

    def checked(self, body, required=()):
        if not isinstance(body, dict) or not body.keys() >= set(required):
            raise Refusal(400, f"It needs {', '.join(required)}.")
        values = {key: body[key] for key in ("name", "note") if key in body}
        if not all(isinstance(text, str) and 1 <= len(text) <= 60 for text in values.values()):
            raise Refusal(400, "A text is not valid.")
        return values

    def create_customer(self, request):
        values = self.checked(request.json, ["name", "email"] if self.has("needs-email") else ["name"])
        customer = self.add_customer(values | ({"pin": "0000"} if self.has("shows-pin") else {}), request.user)
        return Reply(201, customer, {"Location": f"{self.url}{self.base}/customers/{customer['id']}"})

    def list_customers(self, request):
        own = [customer for customer in self.customers.values() if customer["owner"] == request.user]
        return {"items": random.sample(own, len(own)), "total": len(own), "request": str(uuid.uuid4())}

    def update(self, request):
        customer, values = self.find(self.customers, request), self.checked(request.json)
        answer = customer | values
        customer |= {key: value for key, value in values.items() if key != "note" or not self.has("note-lost")}
        return answer

    def delete(self, request):
        del self.customers[str(self.find(self.customers, request)["id"])]
        return Reply(204)

    def create_invoice(self, request):
        body = request.json if isinstance(request.json, dict) else {}
        if type(body.get("net")) is not int or not 100 <= body["net"] <= 900 or not body.get("customer_id"):
            raise Refusal(400, "It needs customer_id and net.")
        customer = self.find(self.customers, request, body["customer_id"])
        id, tax = next(self.ids), body["net"] * (19 if self.has("tax") else 20) // 100
        self.invoices[str(id)] = {
            "id": id,
            "number": f"INV-{self.now():%Y}-{len(self.invoices):04}",
            "customer_id": customer["id"],
            "owner": request.user,
            "net": body["net"],
            "tax": tax,
            "total": body["net"] + tax,
            "status": "draft",
            "due": (self.now() + timedelta(30 if self.has("term") else 14)).date().isoformat(),
            **({} if self.has("no-currency") else {"currency": self.settings["currency"]}),
            **({"language": "en"} if self.has("new-field") else {}),
        }
        return Reply(201, self.invoices[str(id)])

    def list_invoices(self, request):
        own = [invoice for invoice in self.invoices.values() if invoice["owner"] == request.user]
        return {"items": own[:10], "total": len(own), "skipped": 0}

    def read_invoice(self, request):
        invoice = self.find(self.invoices, request, any_user=self.has("open-to-all"))
        if self.has("flaky-once") and not self.flaked:
            self.flaked = True
            return invoice | {"status": "pending"}
        return invoice

    def issue(self, request):
        invoice = self.find(self.invoices, request)
        if invoice["status"] == "issued" and not self.has("issued-twice"):
            raise Refusal(409, "It is issued already.")
        invoice["status"] = "issued"
        return invoice
