"""A correct service gets no bug, however odd its habits."""

import pytest

from tests.services import Refusal, Reply, Service, apiary_schemas, marina
from tests.services.apiary import Apiary
from tests.services.marina import Marina
from tests.services.schemas import FLAG, MOMENT, NUMBER, READ_ONLY, TEXT, WHOLE, about, array, choice, record
from tests.services.shelf import Shelf
from tests.services.style import STYLES

NOTE = record("text", text=TEXT, stars=WHOLE)


def assert_silent(service, questions=0, **settings):
    report = service.run(**settings)
    alarms = [(f.severity, f.check, f.operation, f.subject, f.expected, f.actual) for f in report.findings]
    assert [alarm for alarm in alarms if alarm[0] == "bug"] == []
    assert len([alarm for alarm in alarms if alarm[0] == "question"]) <= questions, alarms
    assert report.stop_reason == "done"
    assert report.passed  # silence counts only if something was checked


@pytest.mark.parametrize(("seed", "style"), list(enumerate(STYLES, 1)))
def test_each_convention_on_another_seed(seed, style):
    service = Apiary("etags", style=style, login=True)
    service.stock(seed * 9)
    assert_silent(service, seed=seed)


# Habits that concern different things share a run.
HABITS = [
    "ids_are_reused names_are_trimmed shared_by_all",
    "put_creates_anew emails_are_lowered readable_by_all",
    "delete_takes_a_moment weights_are_rounded session_cookie",
    "second_delete_succeeds tags_are_a_set small_pages",
    "gone_is_403 passwords_are_hashed",
    "gone_is_410 reads_are_counted etags",
    "tombstones repeat_returns_old_record",
    "delete_archives big_hives_need_a_permit",
    "only_archive_removes",
    "references_block_delete",
]


@pytest.mark.parametrize("habits", HABITS)
def test_odd_habits(habits):
    assert_silent(Apiary(*habits.split(), login=True), seed=HABITS.index(habits))


def test_every_habit_has_its_test():
    assert set(" ".join(HABITS).split()) == apiary_schemas.HABITS


@pytest.mark.parametrize(("seed", "habits"), list(enumerate([[], [], *([habit] for habit in sorted(marina.HABITS))])))
def test_life_cycles_and_rules(seed, habits):
    assert_silent(Marina(*habits), seed=seed)


def test_a_batch_answers_200_with_failures_inside():
    service = Shelf("/notes", NOTE)
    failures = {"results": [{"status": 422, "error": "Refused."}]}
    service.route("POST /notes/batch", lambda request: failures, body=record("notes", notes=array(NOTE, minItems=1)))
    assert_silent(service, questions=1, writes="any")


def test_any_text_in_a_query_is_a_valid_string():
    assert_silent(Shelf("/notes", NOTE, query={"trace": TEXT, "lang": TEXT}))


def test_me_and_default_are_another_object_for_each_user():
    def profile(request):
        if request.method == "PATCH":
            if not isinstance(request.json, dict) or not isinstance(request.json.get("bio", ""), str):
                raise Refusal(422)
            people[request.user]["bio"] = request.json.get("bio", people[request.user]["bio"])
        return people[request.user]

    service, people = Service(), {name: {"id": "default", "name": name, "bio": ""} for name in ("ines", "omar")}
    service.require_login()
    service.before = lambda request: None if request.user else Reply(401)
    for path in ("/me", "/workspaces/default"):
        service.route(f"GET {path}", profile, answers={200: record(id=TEXT, name=TEXT, bio=TEXT)})
        service.route(f"PATCH {path}", profile, body=record(bio=TEXT))
    assert_silent(service, writes="any")


def test_each_user_has_names_of_their_own():
    class Private(Shelf):
        def answer(self, request):
            self.rows = tables.setdefault(request.user, {})
            return super().answer(request) if request.user else Reply(401)

    tables, service = {}, Private("/boxes", NOTE, key=TEXT, put=True)
    service.require_login()
    assert_silent(service)


def test_an_operation_is_public_on_purpose():
    service = Shelf("/notes", NOTE)
    service.require_login()
    for path in ("/notes", "/notes/{id}"):
        service.document["paths"][path]["get"]["security"] = [{}, {"token": []}]
    service.before = lambda request: None if request.user or request.method == "GET" else Reply(401)
    assert_silent(service)


def bent(change, **fields):
    """A collection that does this to each record that it stores."""

    class Bent(Shelf):
        def sent(self, request):
            sent = super().sent(request)
            return sent | {name: change(sent[name]) for name in fields if name in sent}

    return Bent("/notes", record("text", text=TEXT, **fields))


@pytest.mark.parametrize(
    ("change", "fields"),
    [
        (lambda text: "-".join(text.lower().split()), {"slug": TEXT}),
        (str.upper, {"currency": TEXT}),
        (lambda text: "".join(filter(str.isdigit, text)), {"phone": TEXT}),
        (lambda text: text.rstrip("/") + "/", {"homepage": TEXT | {"format": "uri"}}),
        (lambda moment: moment.replace("T12:00:00Z", "T13:00:00.000+01:00"), {"due_at": MOMENT}),
        (lambda text: "*" * 8, {"api_key": TEXT}),
        (lambda text: f"****{text[-4:]}", {"card_number": about(TEXT, "Only the last four digits are shown.")}),
        (lambda number: round(number), {"price": about(NUMBER, "Rounded to whole units.")}),
        (lambda number: round(number, 1), {"litres": NUMBER}),
        (lambda number: min(number, 1), {"position": about(WHOLE, "Clamped to the length of the list.")}),
        (lambda text: f"<p>{text}</p>", {"body": about(TEXT, "Markdown. It is returned as HTML.")}),
        (lambda state: "pending", {"status": choice("pending", "approved")}),
        (lambda tags: [*tags, "all"], {"tags": about(array(TEXT), "The tag `all` is always added.")}),
    ],
    ids=lambda value: next(iter(value)) if isinstance(value, dict) else "",
)
def test_values_that_change_on_purpose(change, fields):
    assert_silent(bent(change, **fields), questions=2)


def test_a_field_reads_back_under_another_name():
    class Renaming(Shelf):
        def sent(self, request):
            return {key.replace("source", "script"): value for key, value in super().sent(request).items()}

    assert_silent(Renaming("/jobs", record("text", text=TEXT, source=TEXT)))


def test_only_one_record_is_the_default():
    class Addresses(Shelf):
        def sent(self, request):
            sent = super().sent(request)
            for row in self.rows.values() if sent.get("is_default") else ():
                row["is_default"] = False
            return sent

    assert_silent(Addresses("/addresses", record("street", street=TEXT, is_default=FLAG)), questions=2)


def test_a_list_hides_what_is_inactive_and_shows_a_summary():
    class Brief(Shelf):
        def list(self, request):
            rows = [row for row in self.rows.values() if row.get("active", True)]
            return [{"id": row["id"], "text": row["text"]} for row in rows]

    assert_silent(Brief("/notes", record("text", text=TEXT, active=FLAG, stars=WHOLE)))


def test_a_list_shows_only_the_newest_three():
    class Recent(Shelf):
        def list(self, request):
            return super().list(request)[::-1][:3]

    assert_silent(Recent("/notes", NOTE))


def test_a_worker_moves_the_status_on_in_the_background():
    class Jobs(Shelf):
        def find(self, request):
            row = super().find(request)
            looks[row["id"]] = looks.get(row["id"], 0) + 1
            row["status"] = ("queued", "running", "done")[min(looks[row["id"]] // 3, 2)]
            return row

    looks, status = {}, choice("queued", "running", "done") | READ_ONLY
    assert_silent(Jobs("/jobs", record("text", text=TEXT, stars=WHOLE | {"minimum": 0}, status=status)), questions=2)
