"""The guest house. Each `self.has(...)` is a planted bug."""

import json
from collections.abc import Callable, Collection
from importlib.resources import files
from itertools import count
from typing import Any

from aiohttp import web

from restwright.spec import Operation, parse_document

Row = dict[str, Any]
FAULTS = ("lost-note", "rate-boundary", "deleted-room", "refused-update", "confirm-cancelled", "open-booking")
TOKENS = {"demo-token-alice": "alice", "demo-token-bob": "bob"}
DOCUMENT = files("restwright.demo").joinpath("openapi.yaml").read_text(encoding="utf-8")


def _refusal(kind: type[web.HTTPException], message: str) -> web.HTTPException:
    return kind(text=json.dumps({"message": message}), content_type="application/json")


class DemoRequest:
    def __init__(self, operation: Operation, request: web.Request, body: Any) -> None:
        self.user = TOKENS.get(request.headers.get("Authorization", "").removeprefix("Bearer "), "")
        self.id = int(request.match_info.get("id", 0))
        self._operation, self._request, self._body = operation, request, body

    def query(self) -> Row:
        values = {}
        for parameter in self._operation.parameters:
            if (text := self._request.query.get(parameter.name)) is not None:
                values[parameter.name] = text if parameter.schema.type == "string" else _parsed(text)
                if not parameter.schema.accepts(values[parameter.name]):
                    raise _refusal(web.HTTPBadRequest, f"{parameter.name} is invalid")
        return values

    def fields(self, validate: bool = True) -> Row:
        """The writable fields of the body."""
        schema = self._operation.bodies[0].schema
        for violation in schema.violations(self._body, "request") if validate else ():
            raise _refusal(web.HTTPBadRequest, f"{'.'.join(map(str, violation.path))}: {violation.message}")
        sent = self._body if isinstance(self._body, dict) else {}
        return {
            name: sent[name] for name, field in schema.properties.items() if name in sent and not field.get("readOnly")
        }


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return text


class GuestHouse:
    def __init__(self, faults: Collection[str] = ()) -> None:
        self.faults = set(faults)
        self.rooms: dict[int, Row] = {1: {"id": 1, "name": "Attic", "rate": 65, "view": "street"}}
        self.bookings: dict[int, Row] = {}
        self._owners: dict[int, str] = {}
        self._former_rooms: set[int] = set()
        self._ids = count(2)

    def has(self, fault: str) -> bool:
        return fault in self.faults

    def application(self) -> web.Application:
        handlers: dict[str, Callable[[DemoRequest], Any]] = {
            "GET /rooms": self.list_rooms,
            "POST /rooms": self.add_room,
            "GET /rooms/{id}": lambda call: self.room(call.id),
            "PUT /rooms/{id}": self.replace_room,
            "DELETE /rooms/{id}": self.remove_room,
            "GET /bookings": lambda call: [b for id, b in self.bookings.items() if self._owners[id] == call.user],
            "POST /bookings": self.book,
            "GET /bookings/{id}": lambda call: self.booking(call, anyone=self.has("open-booking")),
            "PATCH /bookings/{id}": self.change_booking,
            "DELETE /bookings/{id}": lambda call: self.bookings.pop(self.booking(call)["id"]),
            "POST /bookings/{id}/confirm": self.confirm,
            "POST /bookings/{id}/cancel": lambda call: self.move(call, "cancelled", ("held", "confirmed")),
        }

        async def document(request: web.Request) -> web.Response:
            return web.Response(text=DOCUMENT, content_type="application/yaml")

        application = web.Application()
        application.router.add_get("/openapi.yaml", document)
        for name, operation in parse_document(DOCUMENT).operations.items():
            path = operation.path.replace("{id}", r"{id:\d{1,18}}")
            application.router.add_route(operation.method, path, self._endpoint(operation, handlers[name]))
        return application

    @staticmethod
    def _endpoint(operation: Operation, handler: Callable[[DemoRequest], Any]) -> Any:
        status = int(min(operation.responses))

        async def endpoint(request: web.Request) -> web.Response:
            call = DemoRequest(operation, request, _parsed(await request.text()))
            if not call.user:
                raise _refusal(web.HTTPUnauthorized, "the token is missing or wrong")
            result = handler(call)
            return web.Response(status=204) if status == 204 else web.json_response(result, status=status)

        return endpoint

    def room(self, id: int) -> Row:
        if id not in self.rooms:
            raise _refusal(web.HTTPNotFound, "no such room")
        return self.rooms[id]

    def list_rooms(self, call: DemoRequest) -> Row:
        query = call.query()
        limit, start = query.get("max_rate", float("inf")), int(query.get("offset", 0))
        rooms = [
            r
            for r in self.rooms.values()
            if r["rate"] < limit or (r["rate"] == limit and not self.has("rate-boundary"))
        ]
        rooms = [room for room in rooms if room["view"] == query.get("view", room["view"])]
        return {"items": rooms[start : start + int(query.get("limit", 20))], "total": len(rooms)}

    def add_room(self, call: DemoRequest) -> Row:
        room = {"view": "garden", **call.fields(), "id": next(self._ids)}
        return self.rooms.setdefault(room["id"], room)

    def replace_room(self, call: DemoRequest) -> Row:
        self.room(call.id).update({"view": "garden", **call.fields()})
        return self.room(call.id)

    def remove_room(self, call: DemoRequest) -> None:
        self._former_rooms.add(self.rooms.pop(self.room(call.id)["id"])["id"])

    def booking(self, call: DemoRequest, anyone: bool = False) -> Row:
        if call.id not in self.bookings or not (anyone or self._owners[call.id] == call.user):
            raise _refusal(web.HTTPNotFound, "no such booking")
        return self.bookings[call.id]

    def book(self, call: DemoRequest) -> Row:
        fields = call.fields()
        if not (self.has("deleted-room") and fields["room_id"] in self._former_rooms):
            self.room(fields["room_id"])
        booking = {"id": next(self._ids), "note": "", **fields, "status": "held"}
        self._owners[booking["id"]] = call.user
        return self.bookings.setdefault(booking["id"], booking)

    def change_booking(self, call: DemoRequest) -> Row:
        booking, guest = self.booking(call), call.fields(validate=False).get("guest")
        if self.has("refused-update") and isinstance(guest, str) and 0 < len(guest) <= 60:
            booking["guest"] = guest
        changed = booking | call.fields()
        booking.update(changed, note=booking["note"] if self.has("lost-note") else changed["note"])
        return changed

    def confirm(self, call: DemoRequest) -> Row:
        return self.move(call, "confirmed", ("held", "cancelled") if self.has("confirm-cancelled") else ("held",))

    def move(self, call: DemoRequest, status: str, allowed: tuple[str, ...]) -> Row:
        booking = self.booking(call)
        if booking["status"] not in allowed:
            raise _refusal(web.HTTPConflict, f"the booking is {booking['status']}")
        booking["status"] = status
        return booking
