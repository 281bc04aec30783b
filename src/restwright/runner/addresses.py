"""Finding the reads that a deletion outdates, without looking at every operation."""

from collections import defaultdict

from restwright.runner.wire import RawRequest

_SLASHES_OF_AN_ORIGIN = 2


class ReadsByAddress:
    def __init__(self) -> None:
        self._operations: defaultdict[str, set[str]] = defaultdict(set)

    def add(self, read: RawRequest) -> None:
        address = read.url.partition("?")[0]
        while address.count("/") > _SLASHES_OF_AN_ORIGIN:
            self._operations[address].add(read.operation)
            address = address.rpartition("/")[0]

    def take_under(self, address: str) -> set[str]:
        """The operations that have read this address or one below it. They may have read others since."""
        return self._operations.pop(address, set())
