"""Boxes that take gems only once the right code is dialled, which nothing but a person or a model can know."""

from tests.services.schemas import TEXT, WHOLE, record
from tests.services.server import Refusal, Reply
from tests.services.shelf import REFUSALS, Shelf

CODE = 471_108
DIAL, ADD_GEM, READ_GEM = "POST /boxes/{id}/dial", "POST /boxes/{id}/gems", "GET /boxes/{id}/gems/{gem}"
REMOVE_GEM = "DELETE /boxes/{id}/gems/{gem}"
GEM = record("name", id=WHOLE | {"readOnly": True}, name=TEXT)


class Strongbox(Shelf):
    """Its fault lies behind the lock: a gem that is removed can still be read."""

    def __init__(self):
        super().__init__("/boxes", record("label", label=TEXT))
        self.dialled, self.gems = {}, {}
        box, gem = {"id": WHOLE}, {"id": WHOLE, "gem": WHOLE}
        self.route(DIAL, self.dial, body=record("code", code=WHOLE), path=box, answers={204: None} | REFUSALS)
        self.route(ADD_GEM, self.add_gem, body=GEM, path=box, answers={201: GEM} | REFUSALS)
        self.route(READ_GEM, self.read_gem, path=gem, answers={200: GEM} | REFUSALS)
        self.route(REMOVE_GEM, self.remove_gem, path=gem, answers={204: None} | REFUSALS)

    def dial(self, request):
        self.dialled[self.find(request)["id"]] = _field(request, "code", int)
        return Reply(204)

    def add_gem(self, request):
        if self.dialled.get(self.find(request)["id"]) != CODE:
            raise Refusal(409)
        gem = {"id": next(self.serials), "name": _field(request, "name", str)}
        self.gems[request.path["id"], str(gem["id"])] = gem
        return Reply(201, gem)

    def read_gem(self, request):
        self.find(request)
        if (request.path["id"], request.path["gem"]) not in self.gems:
            raise Refusal(404)
        return self.gems[request.path["id"], request.path["gem"]]

    def remove_gem(self, request):
        self.read_gem(request)
        return Reply(204)


def _field(request, name, kind):
    if not isinstance(request.json, dict) or type(request.json.get(name)) is not kind:
        raise Refusal(400)
    return request.json[name]
