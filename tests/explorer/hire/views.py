"""The other places that show a record, and the records beside it."""

import csv
import io
from itertools import count

from tests.explorer.hire.table import Table
from tests.services import Reply
from tests.services.schemas import TEXT, WHOLE, array, record


class Locks(Table):
    REQUESTS = 200
    PATH, OPERATIONS = "/locks", "create index read update delete"
    FIELDS = record("name", name=TEXT)
    FAULTS = """
        deleted_lock_is_listed renamed_lock_is_unlisted renamed_lock_stays rename_hits_every_lock
        deletion_takes_every_lock
    """

    def __init__(self, service):
        super().__init__(service)
        self.deleted = []

    def check(self, row, old):
        row["is_renamed"] = bool(old)
        for other in self.rows.values() if old and self.has("rename_hits_every_lock") else ():
            other["name"] = row["name"]

    def index(self, request):
        rows = self.where(is_renamed=False) if self.has("renamed_lock_is_unlisted") else self.where()
        return list(map(self.show, rows + (self.deleted[-3:] if self.has("deleted_lock_is_listed") else [])))

    def delete(self, request):
        row = self.find(request)
        if self.has("renamed_lock_stays") and row.pop("is_renamed", False):
            return Reply(204)
        self.deleted.append(row)
        self.rows = {str(row["id"]): row} if self.has("deletion_takes_every_lock") else self.rows
        return super().delete(request)


class Cards(Table):
    REQUESTS = 400
    PATH, OPERATIONS = "/cards", "create index read delete"
    FIELDS = record("name", "town", "phrase", name=TEXT, town=TEXT, remark=TEXT, phrase=TEXT | {"writeOnly": True})
    FAULTS = "list_shows_the_phrase csv_has_one_town copy_lacks_the_remark card_is_similar_to_itself"

    def __init__(self, service):
        super().__init__(service, initial={"remark": ""})
        self.add(f"POST {self.item}/copy", self.copy, self.shown, status=201)
        self.add(f"GET {self.item}/similar", self.similar, array(self.shown))
        self.add(f"GET {self.item}/sheet", self.sheet, None)
        self.described("GET", f"{self.item}/sheet")["responses"]["200"]["content"] = {"text/csv": {"schema": TEXT}}

    def index(self, request):
        if self.has("list_shows_the_phrase"):
            return [self.show(row) | {"phrase": row["phrase"]} for row in self.where()]
        return super().index(request)

    def copy(self, request):
        lost = {"remark": ""} if self.has("copy_lacks_the_remark") else {}
        return Reply(201, self.store(self.find(request) | lost | {"id": next(self.service.serials)}))

    def similar(self, request):
        card = self.find(request)
        return [self.show(row) for row in self.where() if row is not card or self.has("card_is_similar_to_itself")]

    def sheet(self, request):
        card, text = self.find(request), io.StringIO()
        town = "Ghent" if self.has("csv_has_one_town") else card["town"]
        csv.writer(text).writerows([("name", "town"), (card["name"], town)])
        return Reply(200, text.getvalue().encode(errors="replace"), {"Content-Type": "text/csv; charset=utf-8"})


class Tickets(Table):
    REQUESTS = 800
    PATH, FIELDS = "/tickets", record("title", title=TEXT)
    FAULTS = "number_counts_the_living"

    def __init__(self, service):
        super().__init__(service, number=WHOLE)
        self.numbers = count(1)

    def check(self, row, old):
        row["number"] = len(self.rows) + 1 if self.has("number_counts_the_living") else next(self.numbers)
