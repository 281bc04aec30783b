"""Records that belong to one of two users."""

from tests.explorer.hire.table import Table, between
from tests.services import Refusal
from tests.services.schemas import FLAG, TEXT, WHOLE, array, choice, record, typed
from tests.services.schemas import writable as sent


class Private(Table):
    """Only its owner sees a record."""

    def __init__(self, service, **more):
        super().__init__(service, **more)
        service.require_login()
        service.before = self.authenticate

    def authenticate(self, request):
        if request.user is None and request.target != "/openapi.json":
            raise Refusal(401)

    def scope(self, request):
        return {"owner": request.user}


class Lockers(Private):
    REQUESTS = 400
    PATH, FIELDS = "/lockers", record("name", "kind", name=TEXT, kind=choice("small", "tall"))
    QUERY = record(kind=FIELDS["properties"]["kind"])
    FAULTS = "anyone_reads_the_label label_needs_no_login filter_lists_all_lockers"

    def __init__(self, service):
        super().__init__(service)
        self.add("GET /lockers", self.index, array(self.shown), query=self.QUERY["properties"])
        self.add(f"GET {self.item}/label", self.label, record(text=TEXT))

    def authenticate(self, request):
        if not (self.has("label_needs_no_login") and request.target.endswith("/label")):
            super().authenticate(request)

    def label(self, request):
        is_open = self.has("anyone_reads_the_label") or request.user is None
        return {"text": (self.get(request.path["id"]) if is_open else self.find(request))["name"]}

    def index(self, request):
        query = typed(request.query, self.QUERY["properties"])
        scope = {} if query and self.has("filter_lists_all_lockers") else self.scope(request)
        return list(map(self.show, self.where(**scope, **query)))


class Posts(Private):
    """Every user may read them."""

    PATH, OPERATIONS, FIELDS = "/posts", "create read update delete", record("title", title=TEXT)
    FAULTS = "anyone_can_pin author_can_approve"

    def __init__(self, service):
        super().__init__(service, initial={"pinned": False, "approved": False}, pinned=FLAG, approved=FLAG)
        self.action(self.pin)
        self.action(self.approve, description="Nobody approves their own post.")
        for method, rest in (("PATCH", ""), ("DELETE", ""), ("POST", "/pin"), ("POST", "/approve")):
            self.refuses(method, self.item + rest, "Forbidden.", 403)

    def find(self, request):
        post = self.get(request.path["id"])
        if post["owner"] != request.user and request.method != "GET":
            raise Refusal(403)
        return post

    def pin(self, request):
        post = self.get(request.path["id"]) if self.has("anyone_can_pin") else self.find(request)
        return self.store(post | {"pinned": True})

    def approve(self, request):
        post = self.get(request.path["id"])
        if post["owner"] == request.user and not self.has("author_can_approve"):
            raise Refusal(403)
        return self.store(post | {"approved": True})


class Payments(Private):
    PATH, FIELDS = "/payments", record("amount", amount=between(1, 500))
    FAULTS = "key_is_ignored key_fits_any_body users_share_their_keys"

    def __init__(self, service):
        super().__init__(service)
        key = {"name": "Idempotency-Key", "in": "header", "schema": TEXT}
        self.described("POST", self.PATH)["parameters"].append(key)
        self.refuses("POST", self.PATH, "The key was used with a different body.")
        self.answered = {}

    def create(self, request):
        fields, key = sent(request.json, self.FIELDS), request.headers.get("idempotency-key")
        if not key or self.has("key_is_ignored"):
            return super().create(request)
        key = key if self.has("users_share_their_keys") else (request.user, key)
        if key not in self.answered or str(self.answered[key][1].body["id"]) not in self.rows:
            self.answered[key] = fields, super().create(request)
        first, answer = self.answered[key]
        if fields != first and not self.has("key_fits_any_body"):
            raise Refusal(409, "The key was used with a different body.")
        return answer


class Pages(Table):
    PATH, OPERATIONS, FIELDS = "/pages", "create read delete", record("title", title=TEXT)
    EDIT = record("title", "version", title=TEXT, version=WHOLE | {"description": "The version that was read."})
    FAULTS = "any_version_is_current"

    def __init__(self, service):
        super().__init__(service, initial={"version": 1}, version=WHOLE)
        self.add(f"PATCH {self.item}", self.update, self.shown, self.EDIT)
        self.refuses("PATCH", self.item, "The page has changed.")

    def update(self, request):
        page, fields = self.find(request), sent(request.json, self.EDIT)
        if fields["version"] != page["version"] and not self.has("any_version_is_current"):
            raise Refusal(409, "The page has changed.")
        return self.store(page | fields | {"version": page["version"] + 1})
