"""Many scenarios in little memory. A large document gives tens of thousands, which are only to be written out."""

import pickle
import zlib
from collections.abc import Sequence
from copy import copy
from typing import overload

from restwright.scenario.model import Scenario

_KEPT_AS_THEY_ARE = 300


class Scenarios(Sequence[Scenario]):
    """One for each title. Reading any but the first few hundred gives a copy."""

    def __init__(self) -> None:
        self.titles: set[str] = set()
        self._held: list[Scenario | bytes] = []
        self._sample = b""  # the first that was packed. What the others have in common with it takes no room

    def add(self, scenario: Scenario) -> None:
        if scenario.title not in self.titles:
            self.titles.add(scenario.title)
            is_early = len(self._held) < _KEPT_AS_THEY_ARE
            self._held.append(scenario if is_early else self._packed(scenario))

    def so_far(self) -> Sequence[Scenario]:
        """A plain list, unless that would mean unpacking."""
        if len(self._held) <= _KEPT_AS_THEY_ARE:
            return list(self)
        snapshot = copy(self)
        snapshot.titles, snapshot._held = set(self.titles), list(self._held)
        return snapshot

    def __len__(self) -> int:
        return len(self._held)

    @overload
    def __getitem__(self, index: int) -> Scenario: ...

    @overload
    def __getitem__(self, index: slice) -> list[Scenario]: ...

    def __getitem__(self, index: int | slice) -> Scenario | list[Scenario]:
        if isinstance(index, slice):
            return list(map(self._unpacked, self._held[index]))
        return self._unpacked(self._held[index])

    def _packed(self, scenario: Scenario) -> bytes:
        data = pickle.dumps(scenario)
        self._sample = self._sample or data
        packer = zlib.compressobj(zdict=self._sample)
        return packer.compress(data) + packer.flush()

    def _unpacked(self, held: Scenario | bytes) -> Scenario:
        """The bytes are this process's own, and never come from a file."""
        if isinstance(held, Scenario):
            return held
        scenario: Scenario = pickle.loads(zlib.decompressobj(zdict=self._sample).decompress(held))
        return scenario
