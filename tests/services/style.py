"""The conventions in which one and the same service can be written."""

import base64
import re
import uuid
from dataclasses import dataclass
from urllib.parse import urlencode

from tests.services.schemas import TEXT, UUID, WHOLE, array, record
from tests.services.server import Refusal

_SIZE = WHOLE | {"minimum": 0, "default": 20}
_PAGING = {
    "none": {},
    "offset": {"limit": _SIZE, "offset": WHOLE | {"minimum": 0}},
    "number": {"per_page": _SIZE, "page": WHOLE | {"minimum": 1, "default": 1}},
    "cursor": {"page_size": _SIZE, "cursor": TEXT},
    "link": {"limit": _SIZE},  # how to ask for a later page is the service's own affair
    "header": {"per_page": _SIZE},
}


@dataclass(frozen=True)
class Style:
    key: str = "int"  # int, uuid or slug
    camel: bool = False
    envelope: str = ""  # the key that a single record is wrapped in
    location_only: bool = False  # a creation answers with no body
    paging: str = "offset"
    base: str = ""

    @property
    def key_schema(self):
        return {"int": WHOLE, "uuid": UUID, "slug": TEXT}[self.key]

    def new_key(self, serial, kind):
        return {"int": serial, "uuid": str(uuid.uuid4()), "slug": f"{kind}-{serial:03x}"}[self.key]

    def spell(self, name):
        return re.sub("_(.)", lambda match: match[1].upper(), name) if self.camel else name

    def outward(self, value):
        """Data or a schema, with its names as they are spelled on the wire."""
        if not self.camel or not isinstance(value, dict | list):
            return value
        if isinstance(value, list):
            return [self.outward(child) for child in value]
        return {
            self.spell(key): list(map(self.spell, child)) if key == "required" else self.outward(child)
            for key, child in value.items()
        }

    def inward(self, value):
        if not self.camel or not isinstance(value, dict):
            return value
        return {re.sub("[A-Z]", lambda m: f"_{m[0].lower()}", key): self.inward(v) for key, v in value.items()}

    def wrap(self, item):
        return {self.envelope: item} if self.envelope else item

    def wrap_schema(self, schema):
        return record(self.envelope, **{self.envelope: schema}) if self.envelope else schema

    @property
    def page_parameters(self):
        return _PAGING[self.paging]

    def page_schema(self, item):
        pointer = {"type": ["string", "null"]}
        return {
            "offset": record("items", "total", items=array(item), total=WHOLE),
            "number": record("data", data=array(item), meta=record(total_count=WHOLE, page=WHOLE)),
            "cursor": record("entries", entries=array(item), next_cursor=pointer),
            "link": record("results", results=array(item), count=WHOLE, next=pointer),
        }.get(self.paging, array(item))

    def window(self, query, texts):
        """The first position and the size of the page that a request asks for."""
        size = next((query[name] for name in ("limit", "per_page", "page_size") if name in query), 20)
        if self.paging in ("none", "offset", "number"):
            start = query.get("offset", (query.get("page", 1) - 1) * size)
            return start, 10**6 if self.paging == "none" else size
        try:
            return int(base64.b16decode(texts.get("cursor") or texts.get("after") or "30")), size
        except ValueError:
            raise Refusal(422, "cursor: not one that this service gave out") from None

    def page(self, items, total, following, address, texts):
        """The body and headers of a page. `following` is the position of the next one, or None."""
        token = following and base64.b16encode(str(following).encode()).decode()
        link = token and f"{address}?{urlencode(texts | {'after': token})}"
        if self.paging == "header":
            return items, {"X-Total-Count": total} | ({"Link": f'<{link}>; rel="next"'} if link else {})
        return {
            "none": items,
            "offset": {"items": items, "total": total},
            "number": {"data": items, "meta": {"total_count": total, "page": int(texts.get("page", 1))}},
            "cursor": {"entries": items, "next_cursor": token or None},
            "link": {"results": items, "count": total, "next": link or None},
        }[self.paging], {}


STYLES = {
    "plain": Style(),
    "enveloped": Style("uuid", camel=True, envelope="data", paging="number", base="/api/v2"),
    "located": Style("slug", location_only=True, paging="link"),
    "cursored": Style("uuid", paging="cursor"),
    "linked": Style(camel=True, paging="header"),
    "unpaged": Style("slug", envelope="result", paging="none"),
}
