"""A search finds the text that it is given, and takes it literally."""

import re

from restwright.discovery import Field
from restwright.explorer.accusing import accuse
from restwright.explorer.lists.filters import Selection, select
from restwright.explorer.lists.survey import Survey
from restwright.readers import selectors as reading
from restwright.runner import Episode
from restwright.scenario import at, ref

_WORD = re.compile(r"[A-Za-z]{4,}")


def try_search(survey: Survey, field: Field, searched: list[str] | None = None) -> Episode[list[Selection]]:
    """Returns the selections that are a proper part of the whole list."""
    said = f"{field.description}\n\n{survey.intent.operation.prose}"
    names, is_stated = (
        (searched, True) if searched else reading.searched_fields(field.description or said, survey.items)
    )
    selections: list[Selection] = []
    for name in names[:3]:
        indexes = [index for index, item in enumerate(survey.items) if _WORD.match(str(item.get(name) or "")[:5])]
        if not indexes or reading.is_fuzzy(said):
            continue
        index = survey.world.rng.choice(indexes)
        text = at(f"{survey.whole.name}.items", (index, name))
        word = f"{text}.split()[0]"
        plain = yield from select(survey, field, ref(word))
        if plain is None or not plain.asked.isalnum():
            continue
        wanted = survey.items[index][survey.key]
        if wanted not in plain.ids:
            if is_stated and selections:  # it does find what stands in another field
                _accuse_miss(survey, plain, index, f"Searching for a word of a record's {name} does not find it.", "")
            continue
        selections.append(plain)
        if len(selections) == 1:
            yield from _other_spellings(survey, field, word, index, said)
    return [s for s in selections if s.sight.is_complete and len(s.ids) < len(survey.items) and not field.required]


def _other_spellings(survey: Survey, field: Field, word: str, index: int, said: str) -> Episode[None]:
    wanted = survey.items[index][survey.key]
    ignores_case, finds_parts = reading.ignores_case(said), reading.finds_parts(said)
    for promise, term, how in (
        (ignores_case, f"{word}.upper()", "in capitals"),
        (ignores_case, f"{word}.lower()", "in small letters"),
        (finds_parts, f"{word}[1:]", "by a part"),
    ):
        selection = (yield from select(survey, field, ref(term))) if promise else None
        if selection and wanted not in selection.ids:
            _accuse_miss(survey, selection, index, f"A word that the search finds is not found {how}.", promise)
    if reading.takes_patterns(said):
        return
    for mark in "_%.":
        selection = yield from select(survey, field, ref(f"{word}[:2] + {mark!r} + {word}[3:]"))
        if selection and wanted in selection.ids:
            step = selection.sight.name
            term = at(f"{step}.request", field.place)
            accuse(
                survey.world,
                "filter-too-wide",
                f"[{at('item', [survey.key])} for item in {step}.items if lower({term}) not in lower(str(item))] == []",
                f"Searching by {field.name} takes `{mark}` for a wildcard.",
                given=f"{step}.ok",
                ground="guess",
                blame=survey.intent.operation,
                field=field.name,
                quote=finds_parts,
            )
            return


def _accuse_miss(survey: Survey, selection: Selection, index: int, summary: str, promise: str) -> None:
    step, key = selection.sight.name, at(f"{survey.whole.name}.items", (index, survey.key))
    accuse(
        survey.world,
        "filter-too-narrow",
        f"find({step}.items, {survey.key!r}, {key}) is not missing",
        summary,
        given=selection.sight.complete,
        ground="guess",
        blame=survey.intent.operation,
        field=selection.field.name,
        quote=promise,
    )
