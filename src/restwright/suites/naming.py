"""Names that are valid in both Python and Java, whatever text they come from."""

import keyword
import re
import unicodedata
from collections.abc import Iterable
from itertools import chain, count

from restwright.spec.model import VARIABLE
from restwright.words import noun, vocabulary, words

_MAX_WORDS = 18
_JAVA = """abstract boolean byte case catch char const default do double enum extends false final float goto implements
instanceof int interface long native new null package private protected public short static strictfp super switch
synchronized this throw throws transient true var void volatile clone equals finalize notify wait"""
_IN_TESTS = """abs all any as_text ascending assert_fields assert_kept assume bool cache caplog capsys changed changes
cleanup conforms create date deep delimited descending difference dig distinct ends_with entries find float
floor_divided from_base64 intersection is_subset last_segment len list map matches max min missing noon now number
numbered object_of page_query pause plus pytest range request response rounded same segment segments set_of sorted
starts_with sum timedelta to_json today turn union unique upload values_of violations xml_text zipped"""
JAVA_KEYWORDS = vocabulary(_JAVA) | vocabulary(
    "assert break class continue else finally for if import return try while"
)
RESERVED = JAVA_KEYWORDS | frozenset(keyword.kwlist) | vocabulary(_IN_TESTS)
# What a word that is taken becomes, where a number would say less.
_INSTEAD = {"default": "by_default", "new": "added", "changed": "updated", "request": "the_request"}


def identifier(text: str, fallback: str = "value") -> str:
    plain = unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode()
    name = "_".join(word[:30] for word in words(re.sub(r"['`]", "", plain))[:_MAX_WORDS]) or fallback
    return f"{fallback}_{name}" if name[0].isdigit() else name


def camel(name: str) -> str:
    first, *rest = name.split("_")
    return first + "".join(word.capitalize() for word in rest)


class Names:
    """Hands out names that differ from each other, in camel case too."""

    def __init__(self, taken: Iterable[str] = RESERVED) -> None:
        self._taken = {camel(name).lower() for name in taken}

    def __contains__(self, name: str) -> bool:
        return camel(name).lower() in self._taken

    def take(self, *wishes: str) -> str:
        """The first wish that is free, else the first with a number."""
        names = [identifier(wish) for wish in wishes]
        names += [_INSTEAD[name] for name in names if name in _INSTEAD]
        stem = re.sub(r"_\d\d?$", "", names[0])  # a status is no serial number
        name = next(name for name in chain(names, (f"{stem}_{n}" for n in count(2))) if name not in self)
        self._taken.add(camel(name).lower())
        return name

    def inner(self) -> "Names":
        """For a nested scope, whose names are free again when it ends."""
        return Names(self._taken)


def behaviour(title: str) -> str:
    """A title as a test's name: `PATCH /pets/{id} refuses bad input` is `patch_pet_refuses_bad_input`."""

    def in_words(match: re.Match[str]) -> str:
        segments = [segment for segment in match[0].split("/") if segment]
        following = [*segments[1:], ""]
        return " ".join(
            noun(segment) if VARIABLE.search(after) else segment
            for segment, after in zip(segments, following, strict=False)
            if not VARIABLE.fullmatch(segment)
        )

    return identifier(re.sub(r"^(An?|The) ", "", re.sub(r"(?<!\S)/\S*", in_words, title)), "behaviour")
