"""Walking the pages of a list."""

from typing import Any
from urllib.parse import parse_qs

from restwright.scenario import MISSING, Exchange, Paging
from restwright.scenario.exchange import links_in

_SMALLEST_CLAMP = 20  # a page that is shorter than this and than was asked for is the last


def dig(value: Any, path: tuple[str, ...]) -> Any:
    for key in path:
        value = value.get(key, MISSING) if isinstance(value, dict) else MISSING
    return value


class Pages:
    def __init__(self, paging: Paging) -> None:
        self.items: list[Any] = []
        self.sizes: list[int] = []
        self.complete = False
        self._paging = paging

    def next_query(self, page: Exchange, query: dict[str, Any]) -> dict[str, Any] | None:
        """Take in a page. Returns the query for the next one, or None if there is to be none."""
        paging, items = self._paging, dig(page.body, self._paging.items)
        if not page.ok or not isinstance(items, list | None):
            return None
        items = items or []
        self.items += items
        self.sizes.append(len(items))
        following: dict[str, Any] | None = None
        if paging.kind == "none":
            # With no way to page, a round number of items is probably a silent limit.
            self.complete = len(items) < 10 or len(items) % 5 != 0
            return None
        if paging.kind in ("cursor", "link"):
            following = self._follow(dig({"body": page.body, "headers": page.headers}, paging.next), query)
        elif len(items) >= max(1, self.sizes[0], min(paging.size, _SMALLEST_CLAMP)):
            position = len(self.items) if paging.kind == "offset" else paging.first + len(self.sizes)
            following = query | {paging.parameter: position}
        self.complete = following is None
        return following if following and len(self.sizes) < paging.max_pages else None

    def _follow(self, pointer: Any, query: dict[str, Any]) -> dict[str, Any] | None:
        if self._paging.next == ("headers", "link"):
            pointer = links_in(pointer or "").get("next")
        pointer = _address(pointer)
        if not pointer or not isinstance(pointer, str | int):
            return None
        if self._paging.kind == "cursor":
            return query | {self._paging.parameter: pointer}
        # Only the link's query is used, so that it cannot lead to another host or route. Without one, the walk ends.
        linked = parse_qs(str(pointer).partition("?")[2].partition("#")[0], keep_blank_values=True)
        return {name: values[0] if len(values) == 1 else values for name, values in linked.items()}


def _address(link: Any) -> Any:
    """HAL and JSON:API may write a link as an object, and others a list of objects with `rel`."""
    if isinstance(link, list):
        link = next((item for item in link if isinstance(item, dict) and item.get("rel", "next") == "next"), None)
    return link.get("href") if isinstance(link, dict) else link
