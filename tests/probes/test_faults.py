"""Each planted fault is found: by the right check, at the right operation, and under its released id."""

import asyncio
import tomllib
from pathlib import Path

import pytest

from restwright.engine import Found, Run
from restwright.engine.document import load_document
from tests.services import apiary_schemas, marina
from tests.services.apiary import Apiary
from tests.services.marina import Marina

POST, LIST = "POST /hives", "GET /hives"
GET, PUT, PATCH, DELETE = (f"{method} /hives/{{hive_id}}" for method in ("GET", "PUT", "PATCH", "DELETE"))
VISITS, VISIT = "/hives/{hive_id}/inspections", "/hives/{hive_id}/inspections/{inspection_id}"
STAY = "/stays/{id}"
RELEASED_IDS = tomllib.loads(Path(__file__).with_name("released_ids.toml").read_text())

# The fault, the check and operation of its finding, and the finding's severity if it is not a bug.
OF_HIVES = [
    ("apostrophe_crashes", "crash", POST),
    ("zero_drops_connection", "crash", POST),
    ("missing_crashes", "crash", GET),
    ("duplicate_crashes", "crash", POST),
    ("second_delete_crashes", "crash", DELETE),
    ("weight_is_text", "response-schema", GET),
    ("wrong_media_type", "undocumented-media-type", GET, "enhancement"),
    ("undocumented_status", "undocumented-status", GET, "enhancement"),
    ("bounds_are_not_checked", "invalid-input-accepted", POST),
    ("create_drops_a_field", "lost-write", POST),
    ("false_becomes_default", "lost-write", POST),
    ("zero_becomes_default", "lost-write", POST),
    ("decimals_are_cut", "lost-write", POST),
    ("unicode_is_mangled", "lost-write", POST),
    ("emoji_cut_the_text", "lost-write", POST),
    ("long_text_is_cut", "lost-write", POST),
    ("date_is_a_day_early", "lost-write", POST),
    ("one_breed_is_mapped", "lost-write", POST),
    ("nested_field_is_lost", "lost-write", POST),
    ("only_first_tag_is_kept", "lost-write", POST),
    ("list_is_stale", "views-disagree", LIST),
    ("list_swaps_a_field", "views-disagree", LIST),
    ("read_cache_is_stale", "lost-write", PATCH),
    ("read_only_is_writable", "read-only-written", POST),
    ("secret_is_shown", "write-only-shown", GET),
    ("update_is_not_saved", "lost-write", PATCH),
    ("patch_ignores_falsy", "lost-write", PATCH),
    ("patch_ignores_a_field", "lost-write", PATCH),
    ("patch_resets_the_rest", "update-clobbers", PATCH),
    ("put_appends_tags", "not-idempotent", PUT),
    ("stale_etag_is_accepted", "stale-write-accepted", PUT),
    ("update_hits_every_row", "bystander-changed", PATCH),
    ("patch_skips_bounds", "invalid-input-accepted", PATCH),
    ("refused_write_is_applied", "refused-write-applied", PATCH),
    ("delete_does_nothing", "delete-ignored", DELETE),
    ("deleted_is_readable", "delete-ignored", DELETE),
    ("deleted_is_listed", "deleted-still-listed", LIST),
    ("delete_hits_similar_rows", "bystander-changed", DELETE),
    ("update_revives", "deleted-comes-back", PATCH),
    ("filter_is_ignored", "filter-too-wide", LIST),
    ("false_filter_is_ignored", "filter-too-wide", LIST),
    ("tag_filter_is_ignored", "filter-too-wide", LIST),
    ("filters_are_ored", "filter-too-wide", LIST),
    ("last_filter_wins", "filter-too-wide", LIST),
    ("search_is_ignored", "filter-too-wide", LIST),
    ("minimum_is_exclusive", "filter-too-narrow", LIST),
    ("maximum_is_exclusive", "filter-too-narrow", LIST),
    ("search_minds_case", "filter-too-narrow", LIST),
    ("search_matches_only_prefixes", "filter-too-narrow", LIST),
    ("sort_is_ignored", "wrong-order", LIST),
    ("direction_is_ignored", "wrong-order", LIST),
    ("numbers_sort_as_text", "wrong-order", LIST),
    ("sort_comes_after_paging", "wrong-order", LIST),
    ("filter_comes_after_paging", "wrong-count", LIST),
    ("limit_is_ignored", "page-too-long", LIST),
    ("page_is_one_too_long", "page-too-long", LIST),
    ("position_is_ignored", "page-repeats", LIST),
    ("first_page_is_skipped", "page-gap", LIST),
    ("total_counts_the_page", "wrong-count", LIST),
    ("total_ignores_filters", "wrong-count", LIST),
    ("total_counts_deleted", "wrong-count", LIST),
    ("location_is_wrong", "wrong-location", POST),
    ("duplicates_are_accepted", "duplicate-accepted", POST),
    ("rename_makes_duplicates", "duplicate-accepted", PATCH),
    ("anonymous_reads", "no-credentials-needed", GET),
    ("anonymous_deletes", "no-credentials-needed", DELETE),
    ("any_token_works", "bad-credentials-accepted", GET),
    ("other_user_reads", "foreign-read", GET),
    ("other_user_lists", "foreign-read", LIST),
    ("other_user_updates", "foreign-write", PATCH),
    ("other_user_deletes", "foreign-write", DELETE),
]
OF_RELATIONS = [
    ("parent_view_is_stale", "views-disagree", GET),
    ("wrong_parent_reads", "wrong-parent", f"GET {VISIT}"),
    ("wrong_parent_updates", "wrong-parent", f"PATCH {VISIT}"),
    ("wrong_parent_deletes", "wrong-parent", f"DELETE {VISIT}"),
    ("children_of_all_listed", "wrong-parent", f"GET {VISITS}"),
    ("children_are_orphaned", "orphan", DELETE),
    ("child_of_missing_parent", "dangling-reference", f"POST {VISITS}"),
    ("count_never_falls", "not-restored", f"DELETE {VISIT}"),
    ("deleted_can_be_referred_to", "dangling-reference", "POST /harvests"),
    ("reference_filter_is_ignored", "filter-too-wide", "GET /harvests"),
    ("other_user_refers", "foreign-write", "POST /harvests"),
    ("other_user_adds_child", "foreign-write", f"POST {VISITS}"),
    ("other_user_lists_children", "foreign-read", f"GET {VISITS}"),
]
OF_PAGES = [
    *(("pages_overlap", "page-repeats", style) for style in ("plain", "enveloped", "cursored")),
    *(("pages_have_gaps", "page-gap", style) for style in ("plain", "located", "linked")),
    ("last_page_is_lost", "page-gap", "cursored"),
]
OF_THE_MARINA = [
    ("cancel_after_departure", "forbidden-transition", f"POST {STAY}/cancel"),
    ("confirm_after_cancel", "forbidden-transition", f"POST {STAY}/confirm"),
    ("depart_without_mooring", "forbidden-transition", f"POST {STAY}/depart"),
    ("second_confirm_charges_again", "forbidden-transition", f"POST {STAY}/confirm"),
    ("edit_after_departure", "forbidden-transition", f"PATCH {STAY}"),
    ("delete_while_moored", "forbidden-transition", f"DELETE {STAY}"),
    ("second_confirm_crashes", "crash", f"POST {STAY}/confirm"),
    ("action_is_not_saved", "lost-write", f"POST {STAY}/cancel"),
    ("refused_action_is_applied", "refused-write-applied", f"POST {STAY}/cancel"),
    ("edit_resets_status", "update-clobbers", f"PATCH {STAY}", "question"),
    ("departure_before_arrival", "order-not-enforced", "POST /stays"),
    ("edit_puts_departure_first", "order-not-enforced", f"PATCH {STAY}"),
    ("stays_overlap", "duplicate-accepted", "POST /stays"),
    ("crew_limit_is_ignored", "limit-exceeded", "POST /stays", "question"),
    ("nights_are_one_too_many", "derived-value", "POST /stays", "question"),
    ("nights_go_stale", "derived-value", f"PATCH {STAY}"),
    ("unblock_does_nothing", "not-restored", "POST /berths/{id}/unblock"),
    ("unblock_loses_the_rate", "not-restored", "POST /berths/{id}/unblock", "question"),
    ("amount_ignores_quantity", "derived-value", "POST /slips", "question"),
    ("total_is_the_last_line", "derived-value", "POST /slips"),
    ("void_keeps_the_stock", "not-restored", "POST /slips/{id}/void", "question"),
    ("stock_is_oversold", "limit-exceeded", "POST /slips"),
    ("refused_slip_takes_stock", "refused-write-applied", "POST /slips"),
    ("cards_are_overdrawn", "limit-exceeded", "POST /cards/{id}/withdraw"),
    ("top_up_replaces_the_balance", "derived-value", "POST /cards/{id}/deposit"),
]
NEEDS = {"stays": "stays|berths", "slips": "slips|supplies"}


def each(rows):
    return pytest.mark.parametrize("row", rows, ids=[row[0] for row in rows])


def ids_of(finding):
    return {finding.id, *finding.aliases}


def assert_found(service, check, operation, severity="bug", **settings):
    """The run is stopped as soon as it has the finding."""
    [fault] = service.switches & RELEASED_IDS.keys()

    def is_wanted(finding):
        named = operation in (finding.operation, *finding.related_operations)
        pinned = RELEASED_IDS[fault] in ids_of(finding)
        return finding.check == check and named and pinned and finding.severity in (severity, "bug")

    def listen(event):
        if isinstance(event, Found):
            emitted.append(event.finding)
        if any(map(is_wanted, emitted)):  # a failure may also join an earlier finding
            run.interrupt()

    emitted = []
    with service:
        config = service.config(**settings)
        run = Run(load_document(service.spec, config), config, listeners=[listen])
        findings = asyncio.run(run.execute()).findings
    found = list(filter(is_wanted, findings))
    assert found, [(f.id, f.severity, f.check, f.operation, f.subject) for f in findings]
    assert found[0].reproduced == 2 or severity == "enhancement"


@each(OF_HIVES)
def test_faults_of_one_resource(row):
    fault, *finding = row
    login = finding[0].startswith(("no-", "bad-", "foreign"))
    assert_found(Apiary(fault, "etags", login=login, only_hives=True), *finding)


@each(OF_RELATIONS)
def test_faults_between_resources(row):
    fault, *finding = row
    assert_found(Apiary(fault, login=fault.startswith("other")), *finding, exclude=["^PUT"])


@pytest.mark.parametrize(("fault", "check", "style"), OF_PAGES)
def test_faults_of_each_kind_of_paging(fault, check, style):
    assert_found(Apiary(fault, style=style, only_hives=True), check, LIST, exclude=["^PUT|^PATCH"])


@each(OF_THE_MARINA)
def test_faults_of_life_cycles_and_rules(row):
    fault, *finding = row
    kind = finding[1].split("/")[1]
    assert_found(Marina(fault), *finding, include=[NEEDS.get(kind, kind)])


def test_every_switch_has_its_test():
    tested = {row[0] for row in OF_HIVES + OF_RELATIONS + OF_PAGES + OF_THE_MARINA}
    assert (apiary_schemas.FAULTS | marina.FAULTS) - tested == set()
