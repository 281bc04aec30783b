"""A studio whose clients pay for jobs from a wallet. Clients cannot be removed, so their list outgrows a page."""

import math
from itertools import count

from tests.services.schemas import TEXT, WHOLE, array, choice, record, typed, writable
from tests.services.server import Refusal, Reply, Service

NAME = TEXT | {"minLength": 1, "maxLength": 40}
CLIENT = record("name", "rate", name=NAME, rate=WHOLE | {"minimum": 1, "maximum": 5000}, referrer=WHOLE)
JOB = record("client_id", "kind", client_id=WHOLE, kind=choice("photo", "film", "sound", "print"))
SHOT = record("title", title=NAME)
DEPOSIT = record("amount", amount=WHOLE | {"minimum": 1, "maximum": 100_000})
QUERY = {
    "sort": choice("rate", "-rate"),
    "size": WHOLE | {"minimum": 1, "maximum": 10, "default": 5},
    "page": WHOLE | {"minimum": 1, "default": 1},
}
PRICE = 90_000


class Studio(Service):
    SWITCHES = frozenset({"sorts-as-text", "page-too-many", "frozen-shots-go", "sound-is-free", "last-shot-counts"})

    def __init__(self, *switches):
        super().__init__(*switches)
        self.ids, self.clients, self.jobs, self.shots = count(1), {}, {}, {}
        for rate in (1, 2, 3, 4, 5, 4000, 4500, 4800, 4900, 4950, 5000):
            self.add_client({"name": "Seed", "rate": rate})
        keys = {"path": {"id": WHOLE, "shot_id": WHOLE}}
        page = record(clients=array(record(**CLIENT["properties"], id=WHOLE)), total=WHOLE, total_pages=WHOLE)
        self.route("POST /clients", self.create_client, body=CLIENT, answers={201: None})
        self.route("GET /clients", self.list_clients, query=QUERY, answers={200: page})
        self.route("GET /clients/{id}", lambda request: self.find(self.clients, request.path["id"]), **keys)
        self.route("POST /clients/{id}/deposit", self.deposit, body=DEPOSIT, **keys)
        self.route("POST /jobs", self.create_job, body=JOB, answers={201: None})
        self.route("GET /jobs/{id}", lambda request: self.find(self.jobs, request.path["id"]), **keys)
        self.route("POST /jobs/{id}/shots", self.add_shot, body=SHOT, answers={201: None}, **keys)
        self.route("DELETE /jobs/{id}/shots/{shot_id}", self.remove_shot, answers={204: None}, **keys)
        self.route("POST /jobs/{id}/book", self.book, **keys)
        self.route("POST /jobs/{id}/pay", self.pay, **keys)

    def find(self, table, key):
        if str(key) not in table:
            raise Refusal(404, "Not found.")
        return table[str(key)]

    def add(self, table, values):
        row = values | {"id": next(self.ids)}
        table[str(row["id"])] = row
        return row

    def add_client(self, values):
        return self.add(self.clients, values | {"balance": 0})

    def create_client(self, request):
        sent = writable(request.json, CLIENT)
        if "referrer" in sent and str(sent["referrer"]) not in self.clients:
            raise Refusal(422, "referrer: not found")
        return Reply(201, self.add_client(sent))

    def list_clients(self, request):
        query, rows = typed(request.query, QUERY), list(self.clients.values())
        if "sort" in query:
            as_sorted = str if self.has("sorts-as-text") else int
            rows.sort(key=lambda row: as_sorted(row["rate"]), reverse=query["sort"] == "-rate")
        size, page = query.get("size", 5), query.get("page", 1)
        pages = math.ceil(len(rows) / size) + self.has("page-too-many")
        return {"clients": rows[size * (page - 1) :][:size], "total": len(rows), "total_pages": pages}

    def deposit(self, request):
        client = self.find(self.clients, request.path["id"])
        client["balance"] += writable(request.json, DEPOSIT)["amount"]
        return client

    def create_job(self, request):
        sent = writable(request.json, JOB)
        self.find(self.clients, sent["client_id"])
        return Reply(201, self.add(self.jobs, sent | {"status": "draft", "shot_count": 0, "paid": 0}))

    def job_in(self, request, *states):
        job = self.find(self.jobs, request.path["id"])
        if job["status"] not in states:
            raise Refusal(409, f"The job is {job['status']}.")
        return job

    def add_shot(self, request):
        job, sent = self.job_in(request, "draft"), writable(request.json, SHOT)
        job["shot_count"] += 1
        return Reply(201, self.add(self.shots, sent | {"job_id": job["id"]}))

    def remove_shot(self, request):
        job = self.job_in(request, "draft", "booked" if self.has("frozen-shots-go") else "draft")
        shot = self.find(self.shots, request.path["shot_id"])
        if shot["job_id"] != job["id"]:
            raise Refusal(404, "Not found.")
        del self.shots[str(shot["id"])]
        job["shot_count"] = max(job["shot_count"] - 1, int(self.has("last-shot-counts")))
        return Reply(204)

    def book(self, request):
        job = self.job_in(request, "draft")
        if not job["shot_count"]:
            raise Refusal(409, "There are no shots.")
        job["status"] = "booked"
        return job

    def pay(self, request):
        job = self.job_in(request, "booked")
        client = self.clients[str(job["client_id"])]
        if client["balance"] < PRICE:
            raise Refusal(409, "That cannot be done.")
        job |= {"status": "settled", "paid": 0 if self.has("sound-is-free") and job["kind"] == "sound" else PRICE}
        client["balance"] -= job["paid"]
        return job
