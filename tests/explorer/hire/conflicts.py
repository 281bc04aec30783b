"""Records that compete for a name, a time or a third record."""

from tests.explorer.hire.table import Table, between
from tests.services import Refusal
from tests.services.schemas import DATE, TEXT, WHOLE, choice, record


class Members(Table):
    REQUESTS = 600
    PATH, OPERATIONS, FIELDS = "/members", "create read update delete", record("code", code=TEXT, motto=TEXT)
    FAULTS = "any_code_is_free own_code_is_taken restoring_skips_the_check restoring_drops_the_motto"

    def __init__(self, service):
        super().__init__(service, initial={"status": "active", "motto": ""}, status=choice("active", "archived"))
        self.action(self.archive)
        self.action(self.restore)
        self.refuses("POST", self.PATH, "A member with this code already exists.")

    def check(self, row, old):
        rivals = [other for other in self.where(code=row["code"], status="active") if other is not old]
        if rivals and row["status"] == "active" and not self.has("any_code_is_free"):
            raise Refusal(409, "The code is taken.")

    def update(self, request):
        is_unchanged = isinstance(request.json, dict) and request.json.get("code") == self.find(request)["code"]
        if is_unchanged and self.has("own_code_is_taken"):
            raise Refusal(409, "The code is taken.")
        return super().update(request)

    def archive(self, request):
        return self.store(self.find(request) | {"status": "archived"})

    def restore(self, request):
        old = self.find(request)
        row = old | {"status": "active"} | ({"motto": ""} if self.has("restoring_drops_the_motto") else {})
        if not self.has("restoring_skips_the_check"):
            self.check(row, old)
        return self.store(row)


class Badges(Table):
    REQUESTS = 600
    PATH, FIELDS = "/badges", record("name", name=TEXT)
    FAULTS = "name_is_checked_as_it_came"

    def check(self, row, old):
        if self.where(name=row["name"] if self.has("name_is_checked_as_it_came") else row["name"].upper()):
            raise Refusal(409, "The name is taken.")
        row["name"] = row["name"].upper()


class Tandems(Table):
    PATH, FIELDS = "/tandems", record("name", name=TEXT)


class Trips(Table):
    REQUESTS = 700
    PATH, OPERATIONS = "/tandems/{tandem_id}/trips", "create index read update delete"
    FIELDS = record("starts_on", "ends_on", starts_on=DATE, ends_on=DATE)
    FAULTS = "trip_moves_onto_another trip_ends_before_it_starts refused_trip_is_stored"

    def __init__(self, service):
        super().__init__(service, Tandems(service))

    def check(self, row, old):
        start, end = span(row)
        if end < start and not self.has("trip_ends_before_it_starts"):
            raise Refusal(422, "A trip ends after it starts.")
        others = [span(other) for other in self.where(tandem_id=row["tandem_id"]) if other is not old]
        if any(start <= last and first <= end for first, last in others):
            if not old and self.has("refused_trip_is_stored"):
                self.store(row)
            if not (old and self.has("trip_moves_onto_another")):
                raise Refusal(409, "The tandem is away then.")


def span(trip):
    return trip["starts_on"], trip["ends_on"]


class Trailers(Table):
    PATH, FIELDS = "/trailers", record("name", name=TEXT)

    def __init__(self, service):
        super().__init__(service, initial={"status": "available"}, status=choice("available", "away"))


class Loans(Table):
    REQUESTS = 500
    PATH, FIELDS = "/loans", record("trailer_id", trailer_id=WHOLE)
    FAULTS = "trailer_is_collected_twice"

    def __init__(self, service):
        super().__init__(service, initial={"status": "booked"}, status=choice("booked", "running"))
        self.trailers = Trailers(service)
        self.action(self.collect)

    def check(self, row, old):
        self.trailers.get(row["trailer_id"], 422)

    def collect(self, request):
        loan = self.find(request)
        trailer = self.trailers.get(loan["trailer_id"], 422)
        if loan["status"] != "booked" or (trailer["status"] == "away" and not self.has("trailer_is_collected_twice")):
            raise Refusal(422, "Not now.")
        trailer["status"] = "away"
        return self.store(loan | {"status": "running"})

    def release(self, row):
        for trailer in self.trailers.where(id=row["trailer_id"]) if row["status"] == "running" else ():
            trailer["status"] = "available"


class Repairs(Table):
    REQUESTS = 500
    PATH, FIELDS = "/repairs", record("trailer_id", trailer_id=WHOLE)
    FAULTS = "any_finished_repair_frees_the_trailer"

    def __init__(self, service):
        super().__init__(service, initial={"status": "open"}, status=choice("open", "done"))
        self.trailers = Trailers(service)
        self.action(self.finish)

    def check(self, row, old):
        self.trailers.get(row["trailer_id"], 422)["status"] = "away"

    def finish(self, request):
        repair = self.find(request)
        self.release(repair)
        for trailer in self.trailers.where(id=repair["trailer_id"]):
            if self.has("any_finished_repair_frees_the_trailer"):
                trailer["status"] = "available"
        return self.show(repair)

    def release(self, row):
        row["status"] = "done"
        for trailer in self.trailers.where(id=row["trailer_id"]):
            trailer["status"] = "away" if self.where(trailer_id=trailer["id"], status="open") else "available"


class Tubes(Table):
    PATH, FIELDS = "/tubes", record("name", name=TEXT)

    def __init__(self, service):
        super().__init__(service, initial={"stock": 500}, stock=WHOLE)


class Holds(Table):
    PATH, OPERATIONS = "/holds", "create read"
    FIELDS = record("tube_id", "quantity", tube_id=WHOLE, quantity=between(1, 5))
    FAULTS = "second_cancel_restocks"

    def __init__(self, service):
        super().__init__(service, initial={"status": "open"}, status=choice("open", "cancelled"))
        self.tubes = Tubes(service)
        self.action(self.cancel)

    def check(self, row, old):
        self.tubes.get(row["tube_id"], 422)["stock"] -= row["quantity"]

    def cancel(self, request):
        hold = self.find(request)
        if hold["status"] == "open" or self.has("second_cancel_restocks"):
            for tube in self.tubes.where(id=hold["tube_id"]):
                tube["stock"] += hold["quantity"]
        return self.store(hold | {"status": "cancelled"})
