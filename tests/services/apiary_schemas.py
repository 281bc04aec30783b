"""The apiary's records, and the names of its faults and habits."""

from datetime import UTC, datetime

from restwright.words import vocabulary
from tests.services.schemas import (
    DATE,
    EMAIL,
    FLAG,
    MOMENT,
    NUMBER,
    READ_ONLY,
    TEXT,
    WHOLE,
    about,
    array,
    choice,
    record,
)

MOMENT_ZERO = datetime(2024, 4, 1, tzinfo=UTC)
BREED = choice("buckfast", "italian", "carniolan", "dark")
IF_MATCH = {"name": "If-Match", "in": "header", "schema": TEXT}
HIVE = record(
    "label",
    label=about(TEXT | {"minLength": 1, "maxLength": 60}, "No two hives of a keeper have the same label."),
    breed=BREED,
    frames=WHOLE | {"minimum": 0, "maximum": 30},
    weight=NUMBER | {"minimum": 0},
    queenright=FLAG,
    installed_on=DATE,
    keeper_email=EMAIL,
    notes=TEXT | {"maxLength": 400},
    tags=array(TEXT),
    site=record(town=TEXT, postcode=TEXT),
    gate_password=TEXT | {"writeOnly": True},
    certified=FLAG | READ_ONLY,
    inspection_count=WHOLE | READ_ONLY,
    views=WHOLE | READ_ONLY,
    updated_at=MOMENT | READ_ONLY,
)
INSPECTION = record("remark", remark=TEXT, mites=WHOLE | {"minimum": 0})
HARVEST = record("hive_id", "kilos", kilos=NUMBER | {"exclusiveMinimum": 0}, blossom=TEXT)

FAULTS = vocabulary("""
    apostrophe_crashes zero_drops_connection missing_crashes duplicate_crashes second_delete_crashes weight_is_text
    wrong_media_type undocumented_status bounds_are_not_checked create_drops_a_field false_becomes_default
    zero_becomes_default decimals_are_cut unicode_is_mangled emoji_cut_the_text long_text_is_cut date_is_a_day_early
    one_breed_is_mapped nested_field_is_lost only_first_tag_is_kept list_is_stale list_swaps_a_field
    parent_view_is_stale read_cache_is_stale read_only_is_writable secret_is_shown update_is_not_saved
    patch_ignores_falsy patch_ignores_a_field patch_resets_the_rest put_appends_tags stale_etag_is_accepted
    update_hits_every_row patch_skips_bounds refused_write_is_applied delete_does_nothing deleted_is_readable
    deleted_is_listed delete_hits_similar_rows update_revives deleted_can_be_referred_to filter_is_ignored
    false_filter_is_ignored tag_filter_is_ignored reference_filter_is_ignored minimum_is_exclusive
    maximum_is_exclusive filters_are_ored last_filter_wins search_is_ignored search_minds_case
    search_matches_only_prefixes sort_is_ignored direction_is_ignored numbers_sort_as_text sort_comes_after_paging
    filter_comes_after_paging limit_is_ignored page_is_one_too_long pages_overlap pages_have_gaps
    first_page_is_skipped position_is_ignored last_page_is_lost total_counts_the_page total_ignores_filters
    total_counts_deleted wrong_parent_reads wrong_parent_updates wrong_parent_deletes children_of_all_listed
    child_of_missing_parent children_are_orphaned location_is_wrong duplicates_are_accepted rename_makes_duplicates
    count_never_falls anonymous_reads anonymous_deletes any_token_works other_user_reads other_user_lists
    other_user_updates other_user_deletes other_user_refers other_user_adds_child other_user_lists_children
""")
HABITS = vocabulary("""
    etags ids_are_reused put_creates_anew delete_takes_a_moment second_delete_succeeds gone_is_403 gone_is_410
    tombstones delete_archives only_archive_removes references_block_delete names_are_trimmed emails_are_lowered
    weights_are_rounded tags_are_a_set passwords_are_hashed reads_are_counted repeat_returns_old_record
    big_hives_need_a_permit small_pages shared_by_all readable_by_all session_cookie
""")
