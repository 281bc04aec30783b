"""What is known of the records that the run did not create: above all, which values may select one."""

from collections import defaultdict
from typing import Any

from restwright.readers.dangers import names_its_record
from restwright.runner.content import SMALL, is_opaque, records_in, small_number

_MAX_NAMES = 100_000
_LONGEST_NAME = 200


class Existing:
    """The census fills it. Keys and names are those of kinds that the API can create, since others may be used."""

    def __init__(self) -> None:
        self.is_surveyed = False
        self.addresses: set[str] = set()
        self.keys: set[tuple[str, str]] = set()  # with their kinds
        self.singles: set[str] = set()  # addresses that hold one object, and no list
        self.testers: set[str] = set()  # the addresses of the testers' own accounts
        self.whole: set[str] = set()  # kinds of which every record was seen
        self.partial: set[str] = set()  # kinds of which some may not have been
        self.uncounted: set[str] = set()  # of those, the kinds whose keys may be any small number
        self._counted: set[str] = set()
        self._highest = 0
        self._key_texts: set[str] = set()
        self._names: set[str] = set()
        self._texts: set[str] = set()
        self._columns: dict[tuple[str, str], list[str]] = defaultdict(list)

    @property
    def least_free_number(self) -> int:
        return SMALL if self.uncounted else self._highest + 1

    def add_key(self, kind: str, key: Any, is_nested: bool) -> None:
        self.keys.add((kind, str(key)))
        self._key_texts.add(str(key))
        self._highest = max(self._highest, small_number(key))
        self._add_name(key, is_nested)

    def add_records(self, kind: str, records: list[dict[str, Any]], is_nested: bool) -> None:
        columns = defaultdict(list)
        for record in records:
            for name, value in record.items():
                if type(value) in (str, int) and 0 < len(str(value)) <= _LONGEST_NAME:
                    columns[name].append(value)
        for name, values in columns.items():
            texts = [str(value).casefold() for value in values]
            self._columns[kind, name] += texts
            if len(set(texts)) < len(texts):
                continue
            self._texts.update(texts)
            # A field in which no two records agree may be a key, whatever it is called.
            if names_its_record(name) or (len(texts) > 1 and isinstance(values[0], str)):
                for value in values:
                    self._add_name(value, is_nested)

    def glimpse(self, body: Any, is_nested: bool) -> None:
        """Note the names in a read that went beyond the census, since a later write may borrow from it."""
        for record in list(records_in(body)) or [body]:
            for name, value in record.items() if isinstance(record, dict) else ():
                if type(value) in (str, int) and names_its_record(name):
                    self._add_name(value, is_nested)

    def _add_name(self, value: Any, is_nested: bool) -> None:
        text = str(value).casefold()
        # The branch `main` of one repository is not that of another.
        if len(self._names) < _MAX_NAMES and not small_number(value) and (not is_nested or is_opaque(text)):
            self._names.add(text)

    def count_up_to(self, kind: str, first_own: int) -> None:
        """The run's first record of a kind got this number, so those that it cannot see have lower ones."""
        if kind not in self._counted:
            self._counted.add(kind)
            self.uncounted.discard(kind)
            self._highest = max(self._highest, first_own - 1)

    def is_known_key(self, text: str) -> bool:
        return text in self._key_texts

    def is_name(self, text: str) -> bool:
        """Whether it is the key, the name or the address of a record."""
        if text.casefold() in self._names:
            return True
        segments = text.rstrip("/").split("/")
        return any("/" + "/".join(segments[start:]) in self.addresses for start in range(len(segments) - 1))

    def may_hold(self, text: str) -> bool:
        """Whether some record may be the only one with this text."""
        return bool(self.partial) or text.casefold() in self._texts

    def singles_out(self, kind: str, field: str, text: str, least: int) -> bool:
        """Whether a record has this value in a field in which `least` or more records of its kind all differ."""
        column = self._columns.get((kind, field), [])
        return text.casefold() in column and len(set(column)) == len(column) >= least
