"""Facts can be listed, saved, corrected and loaded, and recorded traffic adds to them."""

import json
from pathlib import Path

import pytest

from restwright import RestwrightError
from tests.discovery.support import BUDGET, NOTE
from tests.services import Refusal, Reply
from tests.services.schemas import TEXT, WHOLE, record
from tests.services.shelf import REFUSALS, Shelf
from tests.support.cli import restwright

STAMP = "POST /notes/{id}/stamp"
SAMPLE = Path(__file__).with_name("facts-1.json")


def stamping(accepts):
    """Notes can be stamped once they are folded, with a body that `accepts` takes."""

    def fold(request):
        folded.add(service.find(request)["id"])
        return Reply(204)

    def stamp(request):
        if service.find(request)["id"] not in folded or not accepts(request.json):
            raise Refusal(422, "No.")
        return Reply(204)

    service, folded = Shelf("/notes", NOTE), set()
    on_item = {"path": {"id": WHOLE}, "answers": {204: None} | REFUSALS}
    service.route("POST /notes/{id}/fold", fold, **on_item)
    service.route(STAMP, stamp, body=record(ink=TEXT, seal=TEXT, password=TEXT), **on_item)
    return service


def reached(report, operation=STAMP):
    return next(result.succeeded for result in report.operations if result.operation == operation)


def first_stamps(service):
    """The statuses of the stamps up to the first that succeeded."""
    statuses = [request.status for request in service.log if request.operation == STAMP]
    return statuses[: statuses.index(204) + 1]


def test_a_second_run_with_the_facts_does_not_search():
    with stamping(lambda sent: True) as service:
        service.run(facts="facts.json", max_requests=BUDGET)
        assert len(first_stamps(service)) > 1
        service.log.clear()
        service.run(facts="facts.json", max_requests=BUDGET)
        assert first_stamps(service) == [204]


def test_a_file_of_format_1_opens():
    Path("facts.json").write_text(SAMPLE.read_text())
    service = stamping(lambda sent: True)
    service.run(facts="facts.json", max_requests=80)
    assert first_stamps(service) == [204]


def test_an_edited_fact_is_the_user_s_and_stays():
    with stamping(lambda sent: sent.get("seal") == "K-4471") as service:
        assert not reached(service.run(facts="facts.json", max_requests=120))
        saved = json.loads(Path("facts.json").read_text())
        recipe = {"values": {"body.seal": "K-4471"}, "before": [{"operation": "POST /notes/{id}/fold"}]}
        saved["facts"].append({"kind": "recipe", "subject": STAMP, "value": recipe})
        Path("facts.json").write_text(json.dumps(saved))
        assert reached(service.run(facts="facts.json", max_requests=120))
    listed = restwright("facts", "facts.json", "--about", "K-4471").stdout
    assert f"{STAMP} succeeds with body.seal set to 'K-4471', after POST /notes/{{id}}/fold." in listed
    assert "confirmed, from user" in listed


def test_a_refuted_reading_is_not_used():
    service = Shelf("/notes", NOTE)
    refuted = {"kind": "creator", "subject": "/notes/{}", "value": "POST /notes", "status": "refuted"}
    Path("facts.json").write_text(json.dumps({"facts": [refuted]}))
    service.run(facts="facts.json", max_requests=60)
    assert not service.writes


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"facts": [\n{"kind": }]}', "line 2 column 10"),
        ("[]", "no list under `facts`"),
        ('{"format": 2, "facts": []}', "format 2"),
        ('{"facts": [{"kind": "recipie", "subject": "x", "value": {}}]}', "The nearest is `recipe`"),
        ('{"facts": [{"kind": "recipe", "value": {}}]}', "Fact 1 of facts.json cannot be read: subject"),
        ('{"facts": [{"kind": "recipe", "subject": "x", "value": {"before": [{}]}}]}', "value.before.0.operation"),
        ('{"facts": [{"kind": "key", "subject": "x", "value": {"id": "body.("}}]}', "write a place such as"),
    ],
)
def test_a_broken_file_is_named_with_its_place_and_is_kept(content, message):
    Path("facts.json").write_text(content)
    with pytest.raises(RestwrightError, match=message):
        Shelf("/notes", NOTE).run(facts="facts.json")
    assert Path("facts.json").read_text() == content


def test_what_matches_nothing_is_warned_of_with_the_nearest_match():
    stray = {"kind": "recipe", "subject": "POST /note", "value": {}}
    Path("facts.json").write_text(json.dumps({"facts": [stray]}))
    hints = {"values": {"txet": "a", "POST /notes text": "b"}}
    assert Shelf("/notes", NOTE).run(facts="facts.json", hints=hints, max_requests=30).warnings == [
        "The hint values.txet has no effect: `txet` is no input. The nearest is `text`.",
        "Your recipe fact has no effect: `POST /note` is no operation. The nearest is `POST /notes`.",
    ]


def write_har(*exchanges):
    entries = [
        {
            "request": {
                "method": "POST",
                "url": f"https://recorded.example.test{path}?api_key=recorded-secret",
                "headers": [{"name": "Authorization", "value": "Bearer recorded-secret"}],
                "postData": {"mimeType": "application/json", "text": json.dumps(body)},
            },
            "response": {"status": 200, "content": {"mimeType": "application/json", "text": json.dumps(answer)}},
        }
        for path, body, answer in exchanges
    ]
    Path("traffic.har").write_text(json.dumps({"log": {"entries": entries}}))


def test_traffic_gives_values_and_order_but_no_credential_or_host():
    stamp = {"seal": "K-4471", "password": "recorded-secret", "ink": "https://recorded.example.test/ink"}
    write_har(("/notes", {"text": "a"}, {"id": 55}), ("/notes/55/fold", {}, {}), ("/notes/55/stamp", stamp, {}))
    service = stamping(lambda sent: sent.get("seal") == "K-4471")
    report = service.run(learn=["traffic.har"], max_requests=120)
    assert reached(report)
    everything = str([(r.target, r.headers, r.content) for r in service.log]) + json.dumps(report.to_json())
    assert "recorded-secret" not in everything
    assert "recorded.example" not in everything
    assert not [request for request in service.writes if "/55" in request.target]


def test_traffic_of_another_service_is_warned_of():
    write_har(("/elsewhere", {}, {}))
    warnings = Shelf("/notes", NOTE).run(learn=["traffic.har"], max_requests=20).warnings
    assert warnings == ["No successful request in traffic.har matches an operation of the document."]
