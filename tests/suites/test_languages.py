"""Python and Java do what the runner does. Each language's suite runs once, over TLS with a client certificate."""

import ssl
from dataclasses import replace
from types import SimpleNamespace
from urllib.parse import quote

import pytest
import trustme

from restwright.scenario import Check, Creation, Paging, Scenario, Step, Success, evaluate, ref
from restwright.suites import Logins, Renderer
from tests.suites import samples
from tests.suites.mirror import BASE, PASSWORD, mirror
from tests.suites.samples import DATA, HOSTILE, JSON, checked, of_expression, thing
from tests.suites.tools import finding, run_suite

HEADERS = {"etag": '"v1"', "location": "/things/a%20b"}
FOLLOWED = "after=a%2Bb%20c&tag=x&tag=y&blank=&share=50%25"
FEW_PAGES = Paging(("data", "rows"), "offset", "skip", size=3, max_pages=2)
MARK = Success(("ok",), True)


def expressions():
    scope = {"x": {"body": DATA, "headers": HEADERS, "request": {"body": DATA}}}
    for index, expression in enumerate(samples.EXPRESSIONS):
        for title, text in ((f"expression {index}", expression), (f"negation {index}", f"not ({expression})")):
            scenario = of_expression(title, text)
            yield scenario, evaluate(scenario.steps[0].checks[0].expect, scope)


def passing():
    yield from (scenario for scenario, holds in expressions() if holds)
    yield from map(samples.of_request, samples.REQUESTS)
    yield from map(samples.of_paging, samples.PAGINGS)
    yield checked("few pages", Step("x", "GET /list", pages=FEW_PAGES), expect="len(x.items) == 6 and not x.complete")
    yield checked("polling", Step("x", "GET /slow", until="x.body.done", status=200), expect="x.body.done")
    for index, pause in enumerate(["0", "Sun, 06 Nov 1994 08:49:37 GMT", "soon"]):
        yield Scenario(f"rate limit {index}", [Step("x", "GET /busy/{pause}", path={"pause": pause}, status=200)])
    for index, (headers, accepted) in enumerate([({}, "application/json, */*;q=0.8"), ({"Accept": "a/b"}, "a/b")]):
        step = Step("x", "GET /accept", headers=headers, status=200)
        yield checked(f"accept {index}", step, expect=f"x.body == [{accepted!r}]")
    for encoding in ("utf-8-sig", "iso-8859-1"):
        yield checked(encoding, Step("x", f"GET /encoded/{encoding}", status=200), expect="x.body.name == 'Zoë'")
    linked = Step("x", "GET /linked", query={"dropped": 1}, pages=Paging((), "link", next=("headers", "link")))
    yield checked("link", linked, expect=f"x.items == ['first', '{FOLLOWED}&key=stale'] and x.complete")
    yield Scenario("redirect", [Step("x", "GET /status/302", status=302)])
    names = [Step(name, "POST /same", body=1, media_type=JSON) for name in ("class", "same", "alice", "a_b", "aB", "é")]
    yield checked(HOSTILE, *names, expect="same.body + alice.body + a_b.body + aB.body + é.body == 5")
    sent = Step("x", "POST /echo/{id}", path={"id": ref("unique()")}, body={"a": [ref("unique()")]}, status=200)
    sent.media_type = "application/x-www-form-urlencoded"
    yield checked(
        "random", sent, expect="x.body.path[2] == x.request.path.id and x.body.body[0][1] == x.request.body.a[0]"
    )
    deletion = Step("x", "DELETE /things/{id}", path={"id": ref("second.body.id")}, status=200)
    yield Scenario("clean-up", [thing("first", "1"), thing("second", "2"), thing("third", "3"), deletion])
    selective = Step("x", "DELETE /things", query={"colour": "red"}, status=200)
    yield Scenario("a deletion that selects", [thing("spared", "6"), selective])
    paged = Step("x", "GET /list", pages=FEW_PAGES, status=200)
    yield checked("every small page", paged, expect="len(x.items) == 7", given="x.complete")
    yield checked("base path", Step("x", "GET /path", base_path="/other", pause=0.01), expect="x.body == '/other/path'")
    yield checked("declined", Step("x", "GET /marked/no", success=MARK, status=200), expect="x.refused and not x.ok")
    yield checked("not declined", Step("x", "GET /marked/yes", success=MARK), expect="x.ok and not x.refused")
    race = replace(thing("x", "any"), operation="POST /race", copies=3)
    yield checked("race", race, expect="x.successes == 2 and x.statuses == [201, 201, 409] and x.bodies[2] == {}")
    versioned = Creation("t", undo=Step("undo", "DELETE /versioned"))
    yield Scenario("removal with a version", [Step("x", "POST /versioned", creates=versioned, status=200)])
    total = [Check("sum", "x.body.a + x.body.b == 3", field="a")]
    for index in range(3):
        body = {"a": index, "b": 3 - index}
        yield Scenario(f"helper {index}", [Step("x", "POST /same", body=body, media_type=JSON, checks=total)])
    yield Scenario("a third user", [Step("x", "GET /private/x-key", user="Carol", status=200)])
    for role in ("first", "second", "anonymous", "invalid"):
        status = 200 if role == "first" else 401
        yield Scenario(f"role {role}", [Step("x", "GET /private/x-key", user=role, status=status)])


def failing():
    yield Scenario("wrong status", [thing("left", "4"), Step("x", "GET /status/404", status=200)])
    yield Scenario("declined set-up", [Step("x", "GET /marked/no", success=MARK, status=200)])
    yield of_expression("wrong value", "B.id == 8")
    for key in ("absent", "empty"):
        source = Step("source", "POST /same", body={"id": ""} if key == "empty" else {}, media_type=JSON, status=200)
        yield Scenario(f"{key} id", [source, Step("x", "DELETE /things/{id}", path={"id": ref("source.body.id")})])


def unchecked():
    return checked("unmet control", Step("x", "GET /status/404"), expect="x.ok", given="x.status != 404")


def known_bugs():
    yield from (scenario for scenario, holds in expressions() if not holds)
    yield checked("crash", Step("x", "GET /status/500", status=500), expect="x.status < 500 and x.status != 0")
    yield checked("dropped", Step("x", "POST /drop", status=0), expect="x.status < 500 and x.status != 0")
    yield checked("cut off", Step("x", "GET /cut", status=0), expect="x.status < 500 and x.status != 0")
    unanswered = Step("set_up", "GET /drop", status=200)
    yield checked("unanswered set-up", unanswered, Step("x", "GET /echo", status=200), expect="x.body == 1")
    yield checked("accepted", thing("x", "5"), expect="x.refused")
    yield of_expression("fixed", "B.id == 7")
    broken = Step("set_up", "GET /status/404", status=200)
    yield checked("broken set-up", broken, Step("x", "GET /echo", status=200), expect="x.body == 1", given="set_up.ok")
    listing = Step("x", "GET /list", pages=FEW_PAGES, status=200)
    yield checked("cannot be seen now", listing, expect="x.items == []", given="len(x.items) == 1")


def login_tests(format):
    """These tests are written as a person would extend the suite."""
    calls = [(f"user_{name}", place) for name, (place, _) in samples.LOGINS.items()]
    if format == "pytest":
        test = "def test_{0}({0}):\n    for _ in range(3):\n        {0}.get('/private/{1}', expect=200)\n"
        paged = (
            "def test_link(user_query):\n    user_query.get('/linked', pages=Paging('link', next=['headers', 'link']))"
        )
        tests = ["from api_client import Paging\n", *(test.format(*call) for call in calls), paged]
        return {"test_logins.py": "".join(tests)}
    test = """@org.junit.jupiter.api.Test void {0}() {{ User user = User.named("{0}");
        for (int i = 0; i < 3; i++) Api.given(user).get("/private/{1}").then().statusCode(200); }}"""
    paged = """@org.junit.jupiter.api.Test void link() { Paging.link().next("headers", "link").read(Encoding.query(),
        query -> Api.given(User.named("user_query")).queryParams(query).get("/linked").then()); }"""
    members = "\n".join([*(test.format(*call) for call in calls), paged])
    return {"src/test/java/api/LoginsTest.java": f"package api;\nclass LoginsTest extends ApiTest {{\n{members}}}"}


@pytest.fixture(scope="module", params=["pytest", "restassured"])
def run(request, tmp_path_factory):
    folder, authority = tmp_path_factory.mktemp("a suite é"), trustme.CA()
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    tls.verify_mode = ssl.CERT_REQUIRED
    authority.configure_trust(tls)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(folder / "ca.pem")
    authority.issue_cert("client.example.test").private_key_and_cert_chain_pem.write_to_path(folder / "client.pem")
    as_pkcs8(folder / "client.pem")

    keys = {"alice": PASSWORD, "bob": "not-known", "Carol": PASSWORD}
    logins = Logins.of({name: {"headers": {"X-Key": key}} for name, key in keys.items()})
    for name, (_, table) in samples.LOGINS.items():
        more = Logins.of({f"user_{name}": table})
        logins.users, logins.values = logins.users | more.users, logins.values | more.values
    renderer = Renderer(request.param, logins, f"https://service.example.test{BASE}")
    suite = renderer.suite(
        [*passing(), *failing(), unchecked()], [finding(s, HOSTILE) for s in known_bugs()], compact=False
    )
    suite.files |= login_tests(request.param)
    suite.write(folder)
    with mirror(tls) as service:
        connection = {"API_URL": service.url, "API_CA": str(folder / "ca.pem"), "API_CERT": str(folder / "client.pem")}
        results = run_suite(folder, logins.values | connection)
    by_title = {scenario.title: results[name] for name, scenario in suite.tests.items()}
    return SimpleNamespace(suite=suite, results=results, by_title=by_title, service=service)


def as_pkcs8(path):
    from cryptography.hazmat.primitives import serialization as pem

    key = pem.load_pem_private_key(path.read_bytes(), None)
    certificates = path.read_bytes()[path.read_bytes().index(b"-----BEGIN CERTIFICATE") :]
    path.write_bytes(key.private_bytes(pem.Encoding.PEM, pem.PrivateFormat.PKCS8, pem.NoEncryption()) + certificates)


def test_what_holds_for_the_runner_passes(run):
    assert run.suite.left_out == []
    assert [s.title for s in passing() if run.by_title[s.title] != "passed"] == [], run.results.output


def test_what_does_not_hold_fails(run):
    assert [s.title for s in failing() if run.by_title[s.title] != "failed"] == []


def test_a_test_that_could_not_check_is_skipped(run):
    assert run.by_title["unmet control"] == "skipped"


def test_a_known_bug_is_expected_to_fail_only_at_its_check(run):
    surprises = {s.title: run.by_title[s.title] for s in known_bugs() if run.by_title[s.title] != "expected"}
    failures = dict.fromkeys(["fixed", "broken set-up", "unanswered set-up"], "failed")
    assert surprises == failures | {"cannot be seen now": "skipped"}


def test_a_request_without_an_answer_is_not_sent_again(run):
    assert [run.service.log.count(f"{method} {BASE}/drop") for method in ("GET", "POST")] == [1, 1]


def test_a_key_in_a_link_gives_way_to_the_users(run):
    assert f"GET {BASE}/linked?{FOLLOWED}&key={quote(PASSWORD)}" in run.service.log


def test_records_are_removed_once_and_the_latest_first_even_after_a_failure(run):
    removed = [line.rpartition("/")[2] for line in run.service.log if line.startswith(f"DELETE {BASE}/things/")]
    assert sorted(removed) == ["1", "2", "3", "4", "5", "6", "race-1", "race-2"]
    assert [id for id in removed if id < "4"] == ["2", "3", "1"]
    assert 'If-Match "v7"' in run.service.log


def test_every_kind_of_login_works_and_is_renewed(run):
    results = [result for name, result in run.results.items() if "ogins" in name and "user_" in name]
    assert results == ["passed"] * len(samples.LOGINS), run.results.output
    assert run.service.logins["machine"] == {"grant_type": "client_credentials", "scope": "r w"}
    assert run.service.logins["person"] == {"grant_type": "password", "username": "ann", "password": PASSWORD}
    assert run.service.logins["refresh"] == {"grant_type": "refresh_token", "refresh_token": "refresh-2"}


def test_credentials_are_in_no_file_and_no_failure(run):
    for text in [*run.suite.files.values(), run.results.output]:
        assert PASSWORD not in text
        assert "fixed-key" not in text
