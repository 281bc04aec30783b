"""The apiary's filters, search, sorting and pages."""

import operator

from tests.services.apiary_schemas import BREED
from tests.services.schemas import DATE, FLAG, TEXT, WHOLE, about, choice, typed
from tests.services.server import Reply

PARAMETERS = {
    "breed": BREED,
    "queenright": FLAG,
    "min_frames": about(WHOLE, "Hives with at least this many frames."),
    "max_frames": about(WHOLE, "Hives with at most this many frames."),
    "installed_from": about(DATE, "Hives installed on or after this day."),
    "tag": about(TEXT, "Hives that carry this tag."),
    "q": about(TEXT, "Hives whose label contains this text, in any case."),
    "sort": choice("label", "frames", "weight"),
    "order": choice("asc", "desc", default="asc"),
    "fields": about(TEXT, "The fields to return, separated by commas. The id and label always come too."),
}


def hives(service, request, items):
    has, query = service.has, typed(service.style.inward(request.query), PARAMETERS)
    tests = _tests(has, query)
    combine = any if tests and has("filters_are_ored") else all

    def matching(rows):
        return [
            row for row in rows if combine(test(row) for test in (tests[-1:] if has("last_filter_wins") else tests))
        ]

    def ordered(rows):
        if "sort" not in query or has("sort_is_ignored"):
            return rows
        spell = str if has("numbers_sort_as_text") else lambda value: value
        down = query.get("order") == "desc" and not has("direction_is_ignored")
        return sorted(rows, key=lambda row: spell(row[query["sort"]]), reverse=down)

    def finish(rows):
        rows = ordered(matching(rows))
        if "fields" not in query:
            return rows
        return [{k: v for k, v in row.items() if k in ("id", "label", *query["fields"].split(","))} for row in rows]

    chosen = items if has("filter_comes_after_paging") else matching(items)
    chosen = chosen if has("sort_comes_after_paging") else ordered(chosen)
    return page(service, request, chosen, len(items) if has("total_ignores_filters") else None, finish)


def _tests(has, query):
    at_least = operator.gt if has("minimum_is_exclusive") else operator.ge
    at_most = operator.lt if has("maximum_is_exclusive") else operator.le
    contains = str.startswith if has("search_matches_only_prefixes") else operator.contains
    fold = str if has("search_minds_case") else str.casefold
    tests = {
        "breed": lambda row, wanted: has("filter_is_ignored") or row["breed"] == wanted,
        "queenright": lambda row, wanted: (
            row["queenright"] == wanted or (has("false_filter_is_ignored") and not wanted)
        ),
        "min_frames": lambda row, least: at_least(row["frames"], least),
        "max_frames": lambda row, most: at_most(row["frames"], most),
        "installed_from": lambda row, day: row.get("installed_on", "") >= day,
        "tag": lambda row, tag: has("tag_filter_is_ignored") or tag in row["tags"],
        "q": lambda row, text: has("search_is_ignored") or contains(fold(row["label"]), fold(text)),
    }
    return [lambda row, n=name: tests[n](row, query[n]) for name in tests if name in query]


def page(service, request, items, total=None, finish=list):
    has, style = service.has, service.style
    texts = request.query
    start, size = style.window(typed(style.inward(texts), style.page_parameters), texts)
    if size == 0 or has("limit_is_ignored"):  # 0 means everything
        size = len(items) + 1
    if has("small_pages"):
        size = min(size, 3)
    start += bool(start) * (has("pages_have_gaps") - has("pages_overlap")) + size * has("first_page_is_skipped")
    if has("position_is_ignored"):
        start = 0
    shown = finish(items[start : start + size + has("page_is_one_too_long")])
    more = start + size * (2 if has("last_page_is_lost") else 1) <= len(items) - (not has("last_page_is_lost"))
    total = len(shown) if has("total_counts_the_page") else len(items) if total is None else total
    total += len(service.removed) * has("total_counts_deleted")
    address = service.url + request.target.partition("?")[0]
    return Reply(200, *style.page(shown, total, start + size if more else None, address, texts))
