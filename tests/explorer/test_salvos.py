"""The crashes that a budget finds which is far too small for one value at a time."""

import pytest

from tests.explorer.running import explore, raised
from tests.services import Reply
from tests.services.schemas import TEXT, WHOLE, record
from tests.services.shelf import REFUSALS, Shelf

WIDE = record("name", name=TEXT, height=WHOLE, **{f"line{number}": TEXT for number in range(20)})
BUDGET = 240


def crates(crashes=lambda service, request: False):
    """Wide records, labels below them under keys of the client's choice, and a body that is one text."""
    service = Shelf("/crates", WIDE)
    label = {"path": {"id": WHOLE}, "answers": {201: None, 204: None} | REFUSALS}

    def labels(request):
        return service.find(request).setdefault("labels", [])

    def add(request):
        labels(request).append(request.path["label"])
        return Reply(201)

    def remove(request):
        if request.path["label"] not in labels(request):
            return Reply(404)
        labels(request).remove(request.path["label"])
        return Reply(204)

    service.route("PUT /crates/{id}/labels/{label}", add, **label)
    service.route("DELETE /crates/{id}/labels/{label}", remove, **label)
    service.route("POST /crates/{id}/stamp", lambda request: service.find(request) and Reply(204), body=TEXT, **label)

    def crashing(operation, pattern, handler):
        return operation, pattern, lambda request: Reply(500) if crashes(service, request) else handler(request)

    service._routes = [crashing(*route) for route in service._routes]
    return service


def sent(request, name):
    return request.json.get(name) if isinstance(request.json, dict) else None


def has_crate(service, request):
    return request.path["id"] in service.rows


def has_label(service, request):
    return request.path["label"] in service.rows[request.path["id"]].get("labels", ())


CRASHES = {
    "a long text in one of many": ("POST /crates", lambda _, r: len(str(sent(r, "line17"))) > 255),
    "a huge number": ("PATCH /crates/{id}", lambda _, r: sent(r, "height") == 2**31 - 1),
    "an unknown parent": ("POST /crates/{id}/stamp", lambda s, r: not has_crate(s, r)),
    "an unknown child": ("DELETE /crates/{id}/labels/{label}", lambda s, r: has_crate(s, r) and not has_label(s, r)),
    "a long new key": ("PUT /crates/{id}/labels/{label}", lambda _, r: len(r.path["label"]) > 255),
    "a body that is one text": ("POST /crates/{id}/stamp", lambda _, r: not str(r.json).isascii()),
}


@pytest.mark.parametrize(("operation", "crashes"), CRASHES.values(), ids=CRASHES)
def test_a_crash_is_found_with_few_requests(operation, crashes):
    service = crates(lambda service, request: request.operation == operation and crashes(service, request))
    report = explore(service, ("crash", operation, "bug"), max_requests=BUDGET, writes="own")
    assert list(raised(report)) == [("crash", operation)]


def test_the_finding_names_the_one_input_that_matters():
    service = crates(lambda _, request: request.operation == "POST /crates" and len(str(sent(request, "line17"))) > 255)
    (finding,) = explore(service, ("crash", "POST /crates", "bug"), max_requests=BUDGET).bugs
    assert "a long text in line17" in finding.summary


def test_an_input_that_is_refused_does_not_hide_one_that_crashes():
    service = crates()

    def before(request):
        is_creation = (request.method, request.target) == ("POST", "/crates")
        if is_creation and len(str(sent(request, "line2"))) > 255:
            return Reply(422, {"message": "line2 is too long"})
        return Reply(500) if is_creation and len(str(sent(request, "line17"))) > 255 else None

    service.before = before
    assert ("crash", "POST /crates") in raised(explore(service, ("crash", "POST /crates", "bug"), max_requests=BUDGET))


@pytest.mark.parametrize(
    "crashes",
    [
        lambda kind, content: not kind and not content,
        lambda kind, content: kind == "application/json" and not content,
        lambda kind, content: kind == "application/json" and content.endswith(b":"),
        lambda kind, content: kind == "multipart/form-data",
    ],
    ids=["absent", "empty", "cut off", "without a boundary"],
)
def test_a_body_that_cannot_be_read_is_one_finding_for_all_operations(crashes):
    service = crates(lambda _, r: r.method in ("POST", "PATCH") and crashes(r.headers.get("content-type"), r.content))
    (finding,) = explore(service, max_requests=BUDGET).bugs
    assert "missing or cannot be read" in finding.summary
    assert len({finding.operation, *finding.related_operations}) == 3


def test_an_unknown_parent_is_one_cause_for_a_creation_and_an_action():
    service = crates(lambda service, r: r.method in ("PUT", "POST") and r.path and not has_crate(service, r))
    (finding,) = explore(service, max_requests=BUDGET).bugs
    assert len({finding.operation, *finding.related_operations}) == 2


def test_a_correct_service_has_no_finding_and_keeps_only_its_own_records():
    service = crates()
    service.rows["7"] = {"id": 7, "name": "theirs"}
    report = explore(service, max_requests=BUDGET, writes="own")
    assert any(len(request.content) > 20 * 255 for request in service.log)
    assert not raised(report)
    assert service.rows == {"7": {"id": 7, "name": "theirs"}}
