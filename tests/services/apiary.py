"""A beekeepers' register: hives, their inspections, and harvests that refer to a hive."""

from datetime import date, timedelta
from itertools import count

from tests.services import apiary_lists
from tests.services.apiary_schemas import FAULTS, HABITS, HARVEST, HIVE, IF_MATCH, INSPECTION, MOMENT_ZERO
from tests.services.schemas import array, optional, record, typed, writable
from tests.services.server import Refusal, Reply, Service
from tests.services.style import STYLES

DEFAULTS = {"breed": "buckfast", "frames": 10, "weight": 0, "queenright": True, "tags": [], "notes": ""}
REFUSALS = dict.fromkeys((400, 401, 403, 404, 409, 410, 412, 422))


class Apiary(Service):
    SWITCHES = FAULTS | HABITS

    def __init__(self, *switches, style="plain", login=False, only_hives=False):
        self.style = STYLES[style]
        super().__init__(*switches, base=self.style.base)
        self.hives, self.inspections, self.harvests, self.removed, self.first_seen = {}, {}, {}, {}, {}
        self._serials, self._clock = count(1), count(1)
        if login:
            self.require_login()
        self._describe(only_hives)

    def _describe(self, only_hives):
        key = self.style.key_schema
        own = {"id": key | {"readOnly": True}}
        self.hive = HIVE | {"properties": own | HIVE["properties"]}
        self.inspection = INSPECTION | {"properties": own | {"hive_id": own["id"]} | INSPECTION["properties"]}
        self.harvest = HARVEST | {"properties": own | {"hive_id": key} | HARVEST["properties"]}
        shown = self.hive | {"properties": self.hive["properties"] | {"inspections": array(self.inspection)}}
        one, many, hive = self.style.wrap_schema, self.style.page_schema, "/hives/{hive_id}"
        made = (lambda schema: None) if self.style.location_only else one
        paging = self.style.page_parameters
        conditional = {"parameters": [IF_MATCH]} if self.has("etags") else {}
        upsert = {"description": "Replaces the hive." + " Creates it if there is none." * self.has("put_creates_anew")}
        self.add("POST /hives", self.create, {201: made(shown), 200: one(shown)}, body=self.hive)
        self.add("GET /hives", self.list, {200: many(shown)}, query=apiary_lists.PARAMETERS | paging)
        self.add(f"GET {hive}", self.read, {200: one(shown)})
        self.add(f"PUT {hive}", self.update, {200: one(shown)}, body=self.hive, **conditional, **upsert)
        self.add(f"PATCH {hive}", self.update, {200: one(shown)}, body=optional(self.hive), **conditional)
        if self.has("only_archive_removes"):
            self.add(f"POST {hive}/archive", self.delete, {204: None})
        else:
            archives = self.has("delete_archives")
            summary = "Archive a hive. It can still be read by its id." if archives else "Delete a hive."
            self.add(f"DELETE {hive}", self.delete, {204: None, 202: None}, summary=summary)
        if only_hives:
            return
        visit, child = f"{hive}/inspections/{{inspection_id}}", self.inspection
        self.add(f"POST {hive}/inspections", self.inspect, {201: made(child)}, body=child)
        self.add(f"GET {hive}/inspections", self.list_inspections, {200: many(child)}, query=paging)
        self.add(f"GET {visit}", self.on_inspection, {200: one(child)})
        self.add(f"PATCH {visit}", self.on_inspection, {200: one(child)}, body=optional(child))
        self.add(f"DELETE {visit}", self.on_inspection, {204: None})
        self.add("POST /harvests", self.gather, {201: made(self.harvest)}, body=self.harvest)
        self.add("GET /harvests", self.list_harvests, {200: many(self.harvest)}, query={"hive_id": key} | paging)
        self.add("GET /harvests/{harvest_id}", self.on_harvest, {200: one(self.harvest)})
        self.add("DELETE /harvests/{harvest_id}", self.on_harvest, {204: None})

    def add(self, operation, handler, answers, body=None, query=None, **more):
        def handle(request):
            request.path = self.style.inward(request.path)
            request.keeper = self._keeper(request)
            reply = handler(request)
            reply = reply if isinstance(reply, Reply) else Reply(200, self.style.wrap(reply))
            return Reply(reply.status, self.style.outward(reply.body), reply.headers)

        outward = self.style.outward
        keys = outward(dict.fromkeys(("hive_id", "inspection_id", "harvest_id"), self.style.key_schema))
        answers = {status: outward(schema) for status, schema in answers.items()} | REFUSALS
        operation = self.style.spell(operation)
        self.route(operation, handle, body=outward(body), query=outward(query), path=keys, answers=answers, **more)

    def _keeper(self, request):
        """Who is asking; `*` is whoever may do anything."""
        if not self.users or request.user:
            return request.user
        if "authorization" in request.headers:
            slips = self.has("any_token_works")
        else:
            slips = (
                (self.has("anonymous_reads") and request.method == "GET" and len(request.path) == 1)
                or (self.has("anonymous_deletes") and request.method == "DELETE")
                or (self.has("session_cookie") and "cookie" in request.headers)
            )
        if not slips:
            raise Refusal(401, "Log in first.")
        return "*"

    def sees(self, request, row):
        shared = self.has("shared_by_all") or (self.has("readable_by_all") and request.method == "GET")
        return shared or request.keeper in (row["_keeper"], "*")

    def body(self, request, schema):
        return writable(self.style.inward(request.json), schema)

    def find(self, request, key=None, leak=None):
        key = str(key or request.path["hive_id"])
        row = self.hives.get(key)
        if row and (self.sees(request, row) or (leak and self.has(leak))):
            return row
        if row or self.has("gone_is_403"):
            raise Refusal(403 if self.has("gone_is_403") else 404, "No such hive.")
        raise Refusal(410 if key in self.removed and self.has("gone_is_410") else 404, "No such hive.")

    def insert(self, table, request, kind, fields):
        serial = next(self._serials)
        if self.has("ids_are_reused"):
            serial = next(n for n in count(1) if str(self.style.new_key(n, kind)) not in table)
        row = {"id": self.style.new_key(serial, kind), **fields, "_keeper": request.keeper}
        table[str(row["id"])] = row
        return row

    def created(self, request, row, shown):
        address = f"{request.target.partition('?')[0]}/{row['id']}"
        if self.has("location_is_wrong"):
            address = f"{address.rpartition('/')[0]}/0"  # built before the row had its id
        headers = {"Location": address} | ({"Set-Cookie": "sid=a81f03bc77"} if self.has("session_cookie") else {})
        return Reply(201, None if self.style.location_only else self.style.wrap(shown), headers)

    def show(self, row):
        hidden = () if self.has("secret_is_shown") else ("gate_password",)
        shown = {name: value for name, value in row.items() if name[0] != "_" and name not in hidden}
        if "label" in row:
            children = self.first_seen if self.has("parent_view_is_stale") else self.inspections
            shown["inspections"] = [self.show(c) for c in children.values() if c.get("hive_id") == row["id"]]
            shown["inspection_count"] = row["_visits"] if self.has("count_never_falls") else len(shown["inspections"])
            if self.has("weight_is_text"):
                shown["weight"] = str(shown["weight"])
        return shown

    def stored(self, fields):
        """What becomes of values on their way into the store."""
        changes = {
            "names_are_trimmed": ("label", str.strip),
            "emails_are_lowered": ("keeper_email", str.lower),
            "weights_are_rounded": ("weight", lambda weight: round(weight, 2)),
            "tags_are_a_set": ("tags", lambda tags: sorted(set(tags), reverse=True)),
            "passwords_are_hashed": ("gate_password", lambda text: f"pbkdf2${abs(hash(text))}"),
            "decimals_are_cut": ("weight", int),
            "unicode_is_mangled": ("notes", lambda text: text.encode("latin-1", "replace").decode("latin-1")),
            "emoji_cut_the_text": (
                "notes",
                lambda text: text[: next((i for i, c in enumerate(text) if c > "\uffff"), None)],
            ),
            "long_text_is_cut": ("notes", lambda text: text[:255]),
            "date_is_a_day_early": ("installed_on", lambda day: str(date.fromisoformat(day) - timedelta(1))),
            "one_breed_is_mapped": ("breed", lambda breed: "italian" if breed == "carniolan" else breed),
            "nested_field_is_lost": ("site", lambda site: {k: v for k, v in site.items() if k != "postcode"}),
            "only_first_tag_is_kept": ("tags", lambda tags: tags[:1]),
        }
        for switch, (name, change) in changes.items():
            if self.has(switch) and name in fields:
                fields[name] = change(fields[name])
        if self.has("apostrophe_crashes") and "'" in fields.get("notes", ""):
            raise Refusal(500, "syntax error near '")
        if self.has("zero_drops_connection") and fields.get("frames") == 0:
            raise Refusal(0)
        if self.has("big_hives_need_a_permit") and fields.get("frames", 0) > 24:
            raise Refusal(409, "A hive of that size needs a permit.")
        return fields

    def twin(self, request, fields, row=None):
        label = fields.get("label", "").strip().casefold()
        rows = (other for other in self.hives.values() if other is not row and self.sees(request, other))
        return next((other for other in rows if other["label"].strip().casefold() == label), None)

    def create(self, request):
        lax = self.hive | {"properties": self.hive["properties"] | {"frames": {"type": "integer"}}}
        sent = self.stored(self.body(request, lax if self.has("bounds_are_not_checked") else self.hive))
        if (twin := self.twin(request, sent)) and not self.has("duplicates_are_accepted"):
            if self.has("repeat_returns_old_record"):
                return self.show(twin)
            raise Refusal(500 if self.has("duplicate_crashes") else 409, "That label is taken.")
        falsy = {"false_becomes_default": "queenright", "zero_becomes_default": "frames"}
        dropped = [name for switch, name in falsy.items() if self.has(switch) and not sent.get(name)]
        dropped += ["keeper_email"] * self.has("create_drops_a_field")
        fields = DEFAULTS | {name: value for name, value in sent.items() if name not in dropped}
        row = self.insert(self.hives, request, "hive", fields | {"certified": False, "views": 0, "_visits": 0})
        self._touch(row, request)
        row["_as_created"] = self.show(row)
        return self.created(request, row, self.show(row) | {n: sent[n] for n in dropped if n in sent})

    def _touch(self, row, request):
        row["_version"] = row.get("_version", 0) + 1
        row["updated_at"] = (MOMENT_ZERO + timedelta(seconds=next(self._clock))).isoformat()
        if self.has("read_only_is_writable") and isinstance(request.json.get("certified"), bool):
            row["certified"] = request.json["certified"]

    def read(self, request):
        key = request.path["hive_id"]
        if key in self.removed and self.sees(request, self.removed[key]):
            old = self.removed[key]
            if self.has("tombstones") or self.has("delete_archives"):
                return self.show(old) | {"deleted" if self.has("tombstones") else "archived": True}
            old["_reads"] = old.get("_reads", 0) + 1
            if self.has("deleted_is_readable") or (self.has("delete_takes_a_moment") and old["_reads"] < 2):
                return self.show(old)
        if self.has("missing_crashes") and key not in self.hives:
            raise Refusal(500, "'NoneType' object has no attribute 'label'")
        row = self.find(request, leak="other_user_reads")
        row["views"] += self.has("reads_are_counted")
        shown = row.setdefault("_cached", self.show(row)) if self.has("read_cache_is_stale") else self.show(row)
        headers = {"ETag": f'"{row["_version"]}"'} if self.has("etags") else {}
        headers |= {"Content-Type": "text/html"} if self.has("wrong_media_type") else {}
        return Reply(203 if self.has("undocumented_status") else 200, self.style.wrap(shown), headers)

    def update(self, request):
        key, patch = request.path["hive_id"], request.method == "PATCH"
        revives = self.has("update_revives") if patch else self.has("put_creates_anew")
        if revives and key in self.removed and self.sees(request, self.removed[key]):
            self.body(request, optional(self.hive) if patch else self.hive)
            self.hives[key] = self.removed.pop(key)
        row = self.find(request, leak="other_user_updates")
        stale = request.headers.get("if-match", "*") not in ("*", f'"{row["_version"]}"')
        if self.has("etags") and stale and not self.has("stale_etag_is_accepted"):
            raise Refusal(412, "The hive has changed.")
        schema = optional(self.hive) if patch else self.hive
        if patch and self.has("patch_skips_bounds"):
            schema = record(**schema["properties"] | {"frames": {"type": "integer"}})
        if self.has("refused_write_is_applied") and isinstance(request.json, dict):
            row |= {name: value for name, value in request.json.items() if name in DEFAULTS and name != "tags"}
        sent = self.stored(self.body(request, schema))
        if "label" in sent and self.twin(request, sent, row) and not self.has("rename_makes_duplicates"):
            raise Refusal(409, "That label is taken.")
        if patch and self.has("patch_ignores_falsy"):
            sent = {name: value for name, value in sent.items() if value}
        if patch and self.has("patch_ignores_a_field"):
            sent.pop("installed_on", None)
        if self.has("update_is_not_saved"):
            return self.show(row | sent)
        if self.has("put_appends_tags") and not patch:
            sent["tags"] = row["tags"] + sent.get("tags", [])
        if not patch or self.has("patch_resets_the_rest"):
            for name in ("keeper_email", "installed_on", "site"):
                row.pop(name, None)
            row |= DEFAULTS
        row |= sent
        for other in self.hives.values() if self.has("update_hits_every_row") else ():
            other |= {name: value for name, value in sent.items() if name != "label"}
        self._touch(row, request)
        return self.show(row)

    def delete(self, request):
        key = request.path["hive_id"]
        if key in self.removed and key not in self.hives and self.sees(request, self.removed[key]):
            if self.has("second_delete_crashes"):
                raise Refusal(500, "KeyError")
            if self.has("second_delete_succeeds"):
                return Reply(204)
        row = self.find(request, leak="other_user_deletes")
        harvests = [k for k, harvest in self.harvests.items() if harvest["hive_id"] == row["id"]]
        if harvests and self.has("references_block_delete"):
            raise Refusal(409, "The hive has harvests.")
        if self.has("delete_does_nothing"):
            return Reply(204)
        doomed = [k for k, other in self.hives.items() if other["breed"] == row["breed"]]
        for gone in doomed if self.has("delete_hits_similar_rows") else [key]:
            self.removed[gone] = self.hives.pop(gone)
        for table in (self.inspections, self.first_seen, self.harvests):
            for child in [k for k, child in table.items() if child["hive_id"] == row["id"]]:
                if not self.has("children_are_orphaned") or table is self.harvests:
                    del table[child]
        return Reply(202 if self.has("delete_takes_a_moment") else 204)

    def list(self, request):
        rows = [*self.hives.values(), *(self.removed.values() if self.has("deleted_is_listed") else ())]
        rows = [row for row in rows if self.sees(request, row) or self.has("other_user_lists")]
        shown = [row["_as_created"] if self.has("list_is_stale") else self.show(row) for row in rows]
        if self.has("list_swaps_a_field"):
            shown = [item | {"frames": item["views"]} for item in shown]
        return apiary_lists.hives(self, request, shown)

    def inspect(self, request):
        if self.has("child_of_missing_parent") and request.path["hive_id"] in self.removed:
            hive = self.removed[request.path["hive_id"]]
        else:
            hive = self.find(request, leak="other_user_adds_child")
        fields = {"hive_id": hive["id"], "mites": 0} | self.body(request, self.inspection)
        row = self.insert(self.inspections, request, "visit", fields)
        self.first_seen[str(row["id"])] = dict(row)
        hive["_visits"] += 1
        return self.created(request, row, self.show(row))

    def list_inspections(self, request):
        hive = self.find(request, leak="other_user_lists_children")
        rows = [
            r for r in self.inspections.values() if r["hive_id"] == hive["id"] or self.has("children_of_all_listed")
        ]
        return apiary_lists.page(self, request, list(map(self.show, rows)))

    def on_inspection(self, request):
        key, row = request.path["inspection_id"], self.inspections.get(request.path["inspection_id"])
        if not (row and self.has("children_are_orphaned") and request.path["hive_id"] in self.removed):
            hive = self.find(request)
            lax = {"GET": "wrong_parent_reads", "PATCH": "wrong_parent_updates", "DELETE": "wrong_parent_deletes"}
            if not row or (row["hive_id"] != hive["id"] and not self.has(lax[request.method])):
                raise Refusal(404, "No such inspection.")
        if request.method == "DELETE":
            del self.inspections[key], self.first_seen[key]
            return Reply(204)
        row |= self.body(request, optional(self.inspection)) if request.method == "PATCH" else {}
        return self.show(row)

    def gather(self, request):
        fields = self.body(request, self.harvest)
        key = str(fields["hive_id"])
        unchecked = key in self.removed and self.has("deleted_can_be_referred_to")
        if key in self.hives or not unchecked:
            self.find(request, key, leak="other_user_refers")
        row = self.insert(self.harvests, request, "crop", fields)
        return self.created(request, row, self.show(row))

    def list_harvests(self, request):
        wanted = typed(self.style.inward(request.query), {"hive_id": self.style.key_schema})
        wanted = {} if self.has("reference_filter_is_ignored") else wanted
        rows = [row for row in self.harvests.values() if self.sees(request, row) and wanted.items() <= row.items()]
        return apiary_lists.page(self, request, list(map(self.show, rows)))

    def on_harvest(self, request):
        row = self.harvests.get(request.path["harvest_id"])
        if not row or not self.sees(request, row):
            raise Refusal(404, "No such harvest.")
        if request.method == "DELETE":
            del self.harvests[request.path["harvest_id"]]
            return Reply(204)
        return self.show(row)

    def stock(self, hives=3):
        """Records that were there before the run. Returns the contents, to compare with later."""
        for number in range(hives):
            owner = type("Owner", (), {"keeper": "ines" if self.users else None})
            fields = DEFAULTS | {"label": f"Old {number}", "certified": True, "views": 0, "_visits": 1, "_version": 1}
            hive = self.insert(self.hives, owner, "hive", fields)
            self.insert(self.inspections, owner, "visit", {"hive_id": hive["id"], "remark": "Calm", "mites": 2})
            self.insert(self.harvests, owner, "crop", {"hive_id": hive["id"], "kilos": 4.5})
        self.first_seen |= self.inspections
        return self.contents()

    def contents(self):
        return [{key: dict(row) for key, row in t.items()} for t in (self.hives, self.inspections, self.harvests)]
