"""A bicycle workshop: each customer's jobs, with lines that use parts, and visits that may not overlap."""

import time
from datetime import datetime
from itertools import count

from tests.explorer import parts
from tests.explorer.parts import REFUSALS, Parts
from tests.services import Refusal, Reply
from tests.services.schemas import FLAG, MOMENT, NUMBER, READ_ONLY, TEXT, WHOLE, array, choice, optional, record
from tests.services.schemas import writable as sent

JOB = record("title", title=TEXT, remarks=TEXT, discount=WHOLE | {"minimum": 0, "maximum": 3}, parent_id=WHOLE)
LINE = record("part_id", "quantity", part_id=WHOLE, quantity=WHOLE | {"minimum": 1, "maximum": 9})
VISIT = record("starts_at", "ends_at", starts_at=MOMENT, ends_at=MOMENT)
ALERTS = record(by_mail=FLAG, days=WHOLE | {"minimum": 0, "maximum": 30})
COMPUTED = {
    "status": choice("open", "started", "done", "cancelled"),
    "line_count": WHOLE,
    "subtotal": NUMBER,
    "total": NUMBER,
    "version": WHOLE,
}
FAULTS = """
    start_erases_remarks refused_line_takes_stock started_job_takes_lines done_job_can_start anyone_can_cancel
    line_through_any_job count_never_falls total_ignores_new_discount finishing_races job_is_its_own_parent
    enclosing_visit_is_taken started_job_keeps_stock list_is_cached price_rewrites_invoices start_keeps_version
    alerts_ignore_zero status_can_be_sent
"""


def shown(schema, **more):
    computed = {name: child | READ_ONLY for name, child in ({"id": WHOLE} | more).items()}
    return schema | {"properties": schema["properties"] | computed, "required": []}


class Workshop(Parts):
    SWITCHES = frozenset(FAULTS.split() + parts.FAULTS.split())

    def __init__(self, *switches):
        super().__init__(*switches)
        self.require_login()
        self.jobs, self.invoices, self.cache, self.numbers = {}, {}, {}, count(5001)
        self.before = self.authenticate
        job = shown(JOB, **COMPUTED)
        job["properties"]["parent_id"] = {"type": ["integer", "null"]}
        line, visit, invoice = shown(LINE, amount=NUMBER), shown(VISIT), shown(record(part_id=WHOLE), total=NUMBER)
        self.add("POST /jobs", self.add_job, job, JOB, 201)
        self.add("GET /jobs", self.list_jobs, array(job))
        self.add("GET /jobs/{id}", lambda request: self.show(self.job(request)), job)
        self.add("PATCH /jobs/{id}", self.change_job, job, optional(JOB))
        self.add("DELETE /jobs/{id}", self.delete_job, None, status=204)
        self.add("POST /jobs/{id}/start", self.start, job, description="The job must be open.")
        self.add("POST /jobs/{id}/finish", self.finish, job)
        self.add("POST /jobs/{id}/cancel", self.cancel, job)
        self.add("POST /jobs/{id}/lines", self.add_line, line, LINE, 201, description="Requires an open job.")
        self.add("GET /jobs/{id}/lines", lambda request: list(self.job(request)["lines"].values()), array(line))
        self.add("GET /jobs/{id}/lines/{line_id}", self.line, line)
        self.add("DELETE /jobs/{id}/lines/{line_id}", self.delete_line, None, status=204)
        self.add("POST /jobs/{id}/visits", self.add_visit, visit, VISIT, 201)
        self.add("GET /jobs/{id}/visits", lambda request: self.job(request)["visits"], array(visit))
        self.add("GET /jobs/{id}/alerts", lambda request: self.job(request)["alerts"], ALERTS)
        self.add("PATCH /jobs/{id}/alerts", self.change_alerts, ALERTS, ALERTS)
        self.add("POST /invoices", self.add_invoice, invoice, record("part_id", part_id=WHOLE), 201)
        self.add("GET /invoices/{id}", self.invoice, invoice)

    def add(self, operation, handler, answer, body=None, status=200, **more):
        answers = {status: answer} | REFUSALS | ({} if operation.startswith("GET") else {409: None})
        self.route(operation, handler, body=body, answers=answers, path={"id": WHOLE, "line_id": WHOLE}, **more)

    def authenticate(self, request):
        if request.user is None and request.target != "/openapi.json":
            raise Refusal(401)

    def job(self, request, key=None, of_anyone=False):
        job = self.jobs.get(key or request.path["id"])
        if job is None or (job["owner"] != request.user and not of_anyone):
            raise Refusal(404)
        return job

    def show(self, job):
        subtotal = round(sum(line["amount"] for line in job["lines"].values()), 2)
        discount = job["first_discount"] if self.has("total_ignores_new_discount") else job["discount"]
        line_count = job["lines_ever"] if self.has("count_never_falls") else len(job["lines"])
        computed = {"subtotal": subtotal, "total": round(subtotal + 20 - discount, 2), "line_count": line_count}
        return {name: job[name] for name in ("id", "status", "version", *JOB["properties"])} | computed

    def add_job(self, request):
        fields = sent(request.json, JOB)
        if "parent_id" in fields:
            self.job(request, str(fields["parent_id"]))
        job = {"id": next(self.numbers), "owner": request.user, "status": "open", "version": 1, "lines_ever": 0}
        job |= {"remarks": "", "discount": 0, "parent_id": None, "lines": {}, "visits": []} | fields
        job |= {"alerts": {"by_mail": True, "days": 7}, "first_discount": job["discount"]}
        self.jobs[str(job["id"])] = job
        return Reply(201, self.show(job))

    def list_jobs(self, request):
        jobs = [self.show(job) for job in self.jobs.values() if job["owner"] == request.user]
        return [self.cache.setdefault(job["id"], job) for job in jobs] if self.has("list_is_cached") else jobs

    def change_job(self, request):
        job, fields = self.job(request), sent(request.json, optional(JOB))
        above = self.job(request, str(fields["parent_id"])) if "parent_id" in fields else None
        while above and not self.has("job_is_its_own_parent"):
            if above is job:
                raise Refusal(422, "A job cannot be part of itself.")
            above = self.jobs.get(str(above["parent_id"]))
        if self.has("status_can_be_sent") and request.json.get("status") in COMPUTED["status"]["enum"]:
            fields["status"] = request.json["status"]
        job.update(fields, version=job["version"] + 1)
        return self.show(job)

    def delete_job(self, request):
        job = self.jobs.pop(str(self.job(request)["id"]))
        for other in self.jobs.values():
            other["parent_id"] = None if other["parent_id"] == job["id"] else other["parent_id"]
        if job["status"] in ("open", "started"):
            self.restock(job["lines"].values())
        return Reply(204)

    def move(self, job, sources, target):
        if job["status"] not in sources:
            raise Refusal(409, f"The job is {job['status']}.")
        job["status"] = target
        job["version"] += not (self.has("start_keeps_version") and target == "started")
        return self.show(job)

    def start(self, request):
        job = self.job(request)
        if self.has("start_erases_remarks") and job["status"] == "open":
            job["remarks"] = ""
        return self.move(job, ("open", "done") if self.has("done_job_can_start") else ("open",), "started")

    def finish(self, request):
        job = self.job(request)
        if self.has("finishing_races") and job["status"] == "started":
            self._lock.release()
            time.sleep(0.03)
            self._lock.acquire()
            job["status"] = "started"
        return self.move(job, ("started",), "done")

    def cancel(self, request):
        job = self.job(request, of_anyone=self.has("anyone_can_cancel"))
        keeps_stock = self.has("started_job_keeps_stock") and job["status"] == "started"
        answer = self.move(job, ("open", "started"), "cancelled")
        self.restock([] if keeps_stock else job["lines"].values())
        return answer

    def restock(self, lines):
        for line in lines:
            part = self.parts[str(line["part_id"])]
            part["stock"] = min(part["stock"] + line["quantity"], 900)

    def used_part(self, fields):
        if str(fields["part_id"]) not in self.parts:
            raise Refusal(422, "There is no such part.")
        return self.parts[str(fields["part_id"])]

    def add_line(self, request):
        job, fields = self.job(request), sent(request.json, LINE)
        part = self.used_part(fields)
        if part["stock"] < fields["quantity"]:
            raise Refusal(409, "Not enough in stock.")
        if job["status"] not in (("open", "started") if self.has("started_job_takes_lines") else ("open",)):
            part["stock"] -= fields["quantity"] * self.has("refused_line_takes_stock")
            raise Refusal(409, f"The job is {job['status']}.")
        part["stock"] -= fields["quantity"]
        line = fields | {"id": next(self.numbers), "amount": round(part["price"] * fields["quantity"], 2)}
        job["lines"][str(line["id"])] = line
        job["lines_ever"] += 1
        return Reply(201, line)

    def line(self, request):
        if request.path["line_id"] not in self.job(request)["lines"]:
            raise Refusal(404)
        return self.job(request)["lines"][request.path["line_id"]]

    def delete_line(self, request):
        job, key = self.job(request), request.path["line_id"]
        if self.has("line_through_any_job"):
            job = next((other for other in self.jobs.values() if key in other["lines"]), job)
        if key not in job["lines"]:
            raise Refusal(404)
        if job["status"] != "open":
            raise Refusal(409, f"The job is {job['status']}.")
        self.restock([job["lines"].pop(key)])
        return Reply(204)

    def add_visit(self, request):
        job, fields = self.job(request), sent(request.json, VISIT)
        start, end = span(fields)
        if end <= start:
            raise Refusal(422, "A visit ends after it starts.")
        for first, last in map(span, job["visits"]):
            is_overlooked = self.has("enclosing_visit_is_taken") and start < first and last < end
            if start < last and first < end and not is_overlooked:
                raise Refusal(409, "There is a visit at that time.")
        job["visits"].append(fields | {"id": next(self.numbers)})
        return Reply(201, job["visits"][-1])

    def change_alerts(self, request):
        alerts, fields = self.job(request)["alerts"], sent(request.json, ALERTS)
        alerts.update({name: value for name, value in fields.items() if value or not self.has("alerts_ignore_zero")})
        return alerts

    def add_invoice(self, request):
        part = self.used_part(sent(request.json, record("part_id", part_id=WHOLE)))
        invoice = {"id": next(self.numbers), "part_id": part["id"], "total": part["price"]}
        self.invoices[str(invoice["id"])] = invoice
        return Reply(201, invoice)

    def invoice(self, request):
        if request.path["id"] not in self.invoices:
            raise Refusal(404)
        invoice = self.invoices[request.path["id"]]
        return invoice | {"total": self.used_part(invoice)["price"]} if self.has("price_rewrites_invoices") else invoice


def span(visit):
    return [datetime.fromisoformat(visit[name].upper()) for name in ("starts_at", "ends_at")]
