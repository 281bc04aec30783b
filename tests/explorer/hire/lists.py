"""Lists and answers that are only read."""

import math

from tests.explorer.hire.table import Table, between
from tests.services.schemas import TEXT, WHOLE, about, array, choice, record, typed

SURFACE = choice("gravel", "road", "trail")
NAMES = ("Canal loop", "Forest climb", "Harbour round", "Meadow lane")
TOWNS = ("Ghent", "Leiden", "Odense")


class Seeded(Table):
    OPERATIONS, FIELDS = "", record(name=TEXT, town=TEXT, surface=SURFACE, length=WHOLE)
    COUNT = 12

    def __init__(self, service):
        super().__init__(service)
        for index in range(self.COUNT):
            texts = {"name": NAMES[index % 4], "town": TOWNS[index // 4 % 3], "surface": SURFACE["enum"][index % 3]}
            self.store({"id": next(service.serials), "length": 3 + index * 5 % 12 * 9} | texts)
        self.add(f"GET {self.PATH}", self.answer, self.PAGE, query=self.QUERY)

    def answer(self, request):
        return self.select(typed(request.query, self.QUERY))


class Routes(Seeded):
    PATH, PAGE = "/routes", array(Seeded.FIELDS)
    QUERY = {  # noqa: RUF012
        "surface": SURFACE,
        "min_length": about(WHOLE, "Inclusive."),
        "q": about(TEXT, "Searches the name and town, in any case."),
        "sort": choice("length", "-length"),
    }
    FAULTS = """
        least_length_is_left_out two_filters_lose_a_route filter_finds_a_deleted_route filter_lists_a_route_twice
        search_skips_the_town search_minds_case lengths_sort_as_text
    """

    def select(self, query):
        rows = [row for row in self.where() if self.is_selected(row, query)]
        if self.has("two_filters_lose_a_route") and query.keys() >= {"surface", "min_length"}:
            rows = rows[1:]
        if self.has("filter_finds_a_deleted_route") and query.get("surface") == "road":
            rows += [row | {"id": 999} for row in rows[:1]]
        if self.has("filter_lists_a_route_twice") and "surface" in query:
            rows += rows[-1:]
        if "sort" in query:
            form = str if self.has("lengths_sort_as_text") else int
            rows.sort(key=lambda row: form(row["length"]), reverse=query["sort"] == "-length")
        return rows

    def is_selected(self, row, query):
        text, term = row["name"] + ("" if self.has("search_skips_the_town") else f" {row['town']}"), query.get("q", "")
        is_found = term in text if self.has("search_minds_case") else term.lower() in text.lower()
        is_long = row["length"] >= query.get("min_length", 0) + self.has("least_length_is_left_out")
        return is_found and is_long and row["surface"] == query.get("surface", row["surface"])


class Climbs(Seeded):
    REQUESTS = 120
    PATH, PAGE = "/climbs", record(items=array(Seeded.FIELDS), total=WHOLE, total_pages=WHOLE)
    QUERY = {"surface": SURFACE, "limit": between(1, 100), "offset": between(0, 9999)}  # noqa: RUF012
    FAULTS = """
        page_has_one_more later_pages_drop_the_filter later_pages_skip_one offset_needs_a_limit
        pages_are_rounded_down total_is_one_short small_page_has_its_own_total
    """

    def select(self, query):
        offset, limit = query.get("offset", 0), query.get("limit", 20)
        is_filtered = "surface" in query and not (offset and self.has("later_pages_drop_the_filter"))
        rows = self.where(surface=query["surface"]) if is_filtered else self.where()
        if self.has("later_pages_drop_the_filter") and offset and "surface" in query:
            rows = [row for row in rows if row["surface"] != query["surface"]]
        offset += bool(offset and self.has("later_pages_skip_one"))
        offset *= "limit" in query or not self.has("offset_needs_a_limit")
        items = rows[int(offset) : int(offset + limit + self.has("page_has_one_more"))]
        total = len(rows) - (self.has("total_is_one_short") and bool(rows))
        total += self.has("small_page_has_its_own_total") and limit == len(rows) - 1
        rounded = math.floor if self.has("pages_are_rounded_down") else math.ceil
        return {"items": items, "total": total, "total_pages": rounded(len(rows) / limit)}


class Descents(Climbs):
    """Too many to read in small pages."""

    PATH, COUNT, FAULTS = "/descents", 70, "long_list_skips_one"

    def select(self, query):
        rows = self.where(**({"surface": query["surface"]} if "surface" in query else {}))
        offset, limit = query.get("offset", 0), query.get("limit", 20)
        offset += bool(offset and self.has("long_list_skips_one"))
        return {"items": rows[int(offset) : int(offset + limit)], "total": len(rows)}


class Sprints(Seeded):
    REQUESTS = 60
    PATH, PAGE, QUERY = "/sprints", array(Seeded.FIELDS), {"since_id": WHOLE}
    FAULTS = "cursor_repeats_its_record cursor_skips_a_record"

    def select(self, query):
        shift = self.has("cursor_skips_a_record") - self.has("cursor_repeats_its_record")
        return [row for row in self.where() if row["id"] > query.get("since_id", 0) + shift]


class Fares(Seeded):
    REQUESTS = 400
    PATH, PAGE, QUERY = "/fare", record(riders=WHOLE, price=WHOLE), {"riders": between(1, 50)}
    FAULTS, COUNT = "fares_are_cached_by_tens", 0

    def __init__(self, service):
        super().__init__(service)
        self.cache = {}

    def select(self, query):
        riders = query.get("riders", 1)
        key = riders // 10 if self.has("fares_are_cached_by_tens") else riders
        return self.cache.setdefault(key, {"riders": riders, "price": 12 * riders})
