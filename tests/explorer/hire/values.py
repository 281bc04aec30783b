"""What a write accepts, and what it then stores."""

from tests.explorer.hire.table import Table, between
from tests.services import Refusal, Reply
from tests.services.schemas import FLAG, TEXT, WHOLE, about, array, choice, optional, record, typed
from tests.services.schemas import writable as sent

TEXT_OR_NULL = {"type": ["string", "null"]}


class Bikes(Table):
    PATH, OPERATIONS = "/bikes", "create read update delete"
    FIELDS = record("kind", "gears", kind=choice("city", "cargo", "racing"), gears=WHOLE, basket=FLAG)
    FAULTS = "cargo_takes_any_gears update_fits_any_basket"

    def check(self, row, old):
        if row["gears"] < 0 and not (self.has("cargo_takes_any_gears") and row["kind"] == "cargo" and not old):
            raise Refusal(422, "gears: too few")
        if row["kind"] == "racing" and row.get("basket", True) and not (self.has("update_fits_any_basket") and old):
            raise Refusal(422, "A racing bike has no basket.")


class Helmets(Table):
    REQUESTS = 400
    PATH, OPERATIONS = "/helmets", "create index read delete"
    FIELDS = record("name", "girth", name=TEXT | {"maxLength": 40}, girth=between(40, 70), tally=WHOLE)
    FAULTS = "any_girth_is_stored tally_wraps_around refused_helmet_is_stored"

    def create(self, request):
        body = request.json
        girth = body.get("girth") if isinstance(body, dict) else None
        row = {"id": next(self.service.serials)}
        if type(girth) is int and girth > 70 and self.has("any_girth_is_stored"):
            return Reply(201, self.store(row | body))
        if type(girth) is int and girth > 70 and self.has("refused_helmet_is_stored"):
            self.store(row | body | {"girth": 70})
        return super().create(request)

    def check(self, row, old):
        if self.has("tally_wraps_around") and row.get("tally") == 2**31:
            row["tally"] -= 2**32


class Notes(Table):
    REQUESTS = 700
    PATH, OPERATIONS = "/notes", "create read delete"
    LABELS = about(record(shelf=TEXT, aisle=TEXT), "An update merges these with the present ones.")
    FIELDS = record("title", title=TEXT, colour=TEXT_OR_NULL, remark=TEXT_OR_NULL, labels=LABELS)
    FAULTS = "null_keeps_the_colour labels_are_replaced answer_has_the_old_title dry_run_is_saved"

    def __init__(self, service):
        super().__init__(service, initial={"colour": None, "remark": None, "labels": {}})
        self.add(f"PATCH {self.item}", self.update, self.shown, optional(self.FIELDS), query={"dry_run": FLAG})

    def check(self, row, old):
        if old and not self.has("labels_are_replaced"):
            row["labels"] = old["labels"] | row["labels"]
        if old and row["colour"] is None and self.has("null_keeps_the_colour"):
            row["colour"] = old["colour"]

    def update(self, request):
        old, is_dry = self.find(request), typed(request.query, {"dry_run": FLAG}).get("dry_run")
        answer = super().update(request)
        if is_dry and not self.has("dry_run_is_saved"):
            self.store(old)
        return answer | {"title": old["title"]} if self.has("answer_has_the_old_title") else answer


class Stations(Table):
    REQUESTS = 500
    PATH, FIELDS = "/stations", record("name", name=TEXT)
    LIGHTS = record(colour=choice("white", "amber", "red"), hours=between(1, 12), greeting=TEXT)
    FAULTS = "lights_lose_their_greeting refused_lights_change"

    def __init__(self, service):
        super().__init__(service, initial={"lights": {"colour": "white", "hours": 2, "greeting": "Welcome"}})
        self.add(f"GET {self.item}/lights", lambda request: self.find(request)["lights"], self.LIGHTS)
        self.add(f"PATCH {self.item}/lights", self.change_lights, self.LIGHTS, self.LIGHTS)

    def change_lights(self, request):
        station, fields = self.find(request), sent(request.json, self.LIGHTS)
        lights = station["lights"] | ({"greeting": ""} if self.has("lights_lose_their_greeting") else {}) | fields
        is_refused = fields.get("colour") == "red"
        if not is_refused or self.has("refused_lights_change"):
            station["lights"] = lights
        if is_refused:
            raise Refusal(422, "That lamp is not fitted.")
        return lights


class Chores(Table):
    PATH, FIELDS = "/chores", record("title", title=TEXT, effort=between(1, 90))
    IDS = record("ids", ids=array(WHOLE, minItems=1))
    EDITS = record("items", items=array(record("id", "title", "effort", id=WHOLE, **FIELDS["properties"]), minItems=1))
    FAULTS = "batch_closes_only_the_first batch_drops_the_effort"

    def __init__(self, service):
        super().__init__(service, initial={"status": "open", "effort": 5}, status=choice("open", "closed"))
        self.add("POST /chores/close", self.close_all, None, self.IDS, 204)
        self.add("PATCH /chores/bulk", self.edit_all, None, self.EDITS, 204)

    def close_all(self, request):
        chores = [self.get(key, 422) for key in sent(request.json, self.IDS)["ids"]]
        for chore in chores[:1] if self.has("batch_closes_only_the_first") else chores:
            chore["status"] = "closed"
        return Reply(204)

    def edit_all(self, request):
        edits = [(self.get(edit["id"], 422), edit) for edit in sent(request.json, self.EDITS)["items"]]
        for chore, edit in edits:
            chore["title"] = edit["title"]
            if not self.has("batch_drops_the_effort"):
                chore["effort"] = edit["effort"]
        return Reply(204)
