"""Records that name others, or lie below them."""

from tests.explorer.hire.table import Table
from tests.services import Refusal
from tests.services.schemas import TEXT, WHOLE, array, record

NAMED = record("name", name=TEXT)
KEY_OR_NULL = {"type": ["integer", "null"]}


class Teams(Table):
    PATH, FIELDS = "/teams", NAMED

    def release(self, row):
        for rider in [] if self.has("rider_keeps_a_deleted_team") else self.riders.where(team_id=row["id"]):
            rider["team_id"] = None


class Riders(Table):
    REQUESTS = 500
    PATH, OPERATIONS, FIELDS = "/riders", "create read update delete", record("name", name=TEXT, team_id=KEY_OR_NULL)
    FAULTS = "rider_keeps_a_deleted_team rider_joins_a_deleted_team team_lists_former_riders"

    def __init__(self, service):
        super().__init__(service, initial={"team_id": None})
        self.teams = Teams(service)
        self.teams.riders = self
        self.add("GET /teams/{id}/riders", self.of_team, array(self.shown), summary="List the team's riders")

    def check(self, row, old):
        is_new = row["team_id"] not in (None, old and old["team_id"])
        if is_new and not self.has("rider_joins_a_deleted_team"):
            self.teams.get(row["team_id"], 422)
        row["teams"] = {row["team_id"], *(old["teams"] if old else ())}

    def of_team(self, request):
        key = self.teams.find(request)["id"]
        if self.has("team_lists_former_riders"):
            return [self.show(rider) for rider in self.where() if key in rider["teams"]]
        return list(map(self.show, self.where(team_id=key)))


class Makers(Table):
    PATH, FIELDS = "/makers", NAMED

    def release(self, row):
        if self.frames.where(maker_id=row["id"]) and not self.has("maker_in_use_is_deleted"):
            raise Refusal(409, "The maker still has frames.")


class Frames(Table):
    REQUESTS = 200
    PATH, FIELDS = "/frames", record("name", "maker_id", name=TEXT, maker_id=WHOLE)
    FAULTS = "maker_in_use_is_deleted"

    def __init__(self, service):
        super().__init__(service)
        self.makers = Makers(service)
        self.makers.frames = self
        self.refuses("DELETE", self.makers.item, "The maker still has frames.")

    def check(self, row, old):
        self.makers.get(row["maker_id"], 422)


class Tours(Table):
    PATH, FIELDS = "/tours", NAMED

    def release(self, row):
        self.deleted[str(row["id"])] = row


class Stops(Table):
    REQUESTS = 1000
    PATH, OPERATIONS = "/tours/{tour_id}/stops", "create read update delete"
    FIELDS = record("name", name=TEXT, parent_id=KEY_OR_NULL)
    FAULTS = "stop_outlives_its_tour deleted_tour_takes_stops parent_of_any_tour stops_form_a_ring"

    def __init__(self, service):
        super().__init__(service, Tours(service), initial={"parent_id": None})
        self.parent.deleted = {}

    def scope(self, request):
        is_careless = {"GET": self.has("stop_outlives_its_tour"), "POST": self.has("deleted_tour_takes_stops")}
        if is_careless.get(request.method) and request.path["tour_id"] in self.parent.deleted:
            return {"tour_id": int(request.path["tour_id"])}
        return super().scope(request)

    def check(self, row, old):
        above = row["parent_id"] is not None and self.get(row["parent_id"], 422)
        if above and above["tour_id"] != row["tour_id"] and not self.has("parent_of_any_tour"):
            raise Refusal(422, "That stop is elsewhere.")
        while above:
            if above is old:
                raise Refusal(422, "A stop cannot be part of itself.")
            above = not self.has("stops_form_a_ring") and self.rows.get(str(above["parent_id"]))

    def release(self, row):
        for stop in self.where(parent_id=row["id"]):
            stop["parent_id"] = None
