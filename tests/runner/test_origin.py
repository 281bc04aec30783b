"""Requests go only to the origin under test. A second loopback server stands by, and must hear nothing."""

import json
from pathlib import Path

import pytest

import restwright
from restwright.config import Config
from restwright.runner import Target
from restwright.spec import load
from tests.services import Reply, Service
from tests.services.apiary import Apiary
from tests.support.cli import restwright as cli


@pytest.fixture
def bystander():
    with Service() as service:
        yield service
    assert [request.target for request in service.log] == []


@pytest.mark.parametrize("status", [301, 302, 303, 307, 308])
def test_redirects_are_not_followed(bystander, status):
    service = Apiary(only_hives=True)
    moved = Reply(status, headers={"Location": f"{bystander.url}/hives"})
    service.before = lambda request: moved if request.target.startswith("/hives") else None
    report = service.run()
    assert sum(request.status == status for request in service.log) > 1
    assert report.exit_status == 3


def test_location_gives_an_id_but_never_a_host(bystander):
    class Proxied(Apiary):
        def created(self, request, row, shown):
            return Reply(201, headers={"Location": f"{bystander.url}/hives/{row['id']}"})

    service = Proxied(style="located", only_hives=True)
    assert all(operation.succeeded for operation in service.run().operations)
    assert not service.hives


@pytest.mark.parametrize("style", ["located", "linked"])
def test_next_links_give_a_query_but_never_a_host(bystander, style):
    with Apiary("small_pages", style=style, only_hives=True) as service:
        service.stock(7)
        service.url = bystander.url  # what it writes into its links
        service.run()
    assert any("after" in request.query for request in service.log)


def test_servers_give_a_base_path_but_never_a_host(bystander):
    service = Apiary(style="enveloped", only_hives=True)
    elsewhere = [{"url": f"{bystander.url}/api/v2"}]
    service.document["servers"] = service.document["paths"]["/hives"]["get"]["servers"] = elsewhere
    assert all(operation.succeeded for operation in service.run(max_requests=80).operations)


def test_a_document_in_a_file_needs_an_address(bystander):
    Path("api.json").write_text(json.dumps(Apiary().document | {"servers": [{"url": bystander.url}]}))
    with pytest.raises(restwright.RestwrightError, match="--url"):
        restwright.run("api.json")


@pytest.mark.parametrize("template", ["@HOST/x", "//HOST/x", "http://HOST/x", "/\\HOST/x"])
def test_a_path_cannot_name_a_host(bystander, template):
    service = Service()
    service.route("GET /ping", lambda request: {})
    service.document["paths"][template.replace("HOST", bystander.url[7:])] = service.document["paths"]["/ping"]
    assert service.run().operations[0].succeeded


def with_foreign_schema(url):
    service = Service()
    service.route("GET /ping", lambda request: {}, answers={200: {"$ref": f"{url}/openapi.json#/info"}})
    service.route("GET /pong", lambda request: {})
    return service


def test_references_to_another_origin_are_not_fetched(bystander):
    assert with_foreign_schema(bystander.url).run().operations[1].succeeded


def test_the_config_may_allow_a_reference_which_then_goes_without_credentials():
    with Service() as library:
        service = with_foreign_schema(library.url)
        service.require_login()
        service.run(ref_origins=[library.url])
    assert [(request.target, request.user) for request in library.log] == [("/openapi.json", None)]


def test_a_document_that_redirects_elsewhere_is_refused(bystander):
    service = Service()
    service.before = lambda request: Reply(302, headers={"Location": bystander.spec})
    with pytest.raises(restwright.RestwrightError):
        service.run()


def test_credentials_do_not_go_to_the_host_of_the_document():
    with Apiary(login=True) as service, Service() as library:
        library.document = service.document
        service.write_config()
        restwright.run(library.spec, url=service.url, max_requests=10)
    assert [(request.target, request.user) for request in library.log] == [("/openapi.json", None)]
    assert service.log[0].user == "ines"


def test_a_proxy_in_the_environment_does_not_see_loopback_traffic(bystander):
    with Apiary(login=True) as service:
        service.write_config()
        proxied = {"http_proxy": bystander.url, "HTTP_PROXY": bystander.url, "no_proxy": "", "NO_PROXY": ""}
        assert cli("run", service.spec, "--max-requests", 10, env=proxied).returncode == 0


def test_a_saved_report_is_replayed_at_the_given_address_alone(bystander):
    with Apiary("missing_crashes", only_hives=True) as service:
        saved = json.dumps(service.run().to_json())
        Path("report.json").write_text(saved.replace(service.url, bystander.url))
        replayed = cli("replay", "report.json", "--url", service.url)
    assert (replayed.returncode, "still fails" in replayed.stdout) == (1, True)


@pytest.mark.parametrize(
    "url",
    ["https://api.example.test", "http://127.0.0.1.example.test", "http://localhost@example.test", "", "http://["],
)
def test_a_saved_file_leads_only_to_loopback_on_its_own(url):
    with pytest.raises(restwright.RestwrightError, match="--url"):
        Target.saved(url, Config())


def target(base="", **settings):
    Path("api.json").write_text(json.dumps(Service(base=base).document))
    return Target.of(load("api.json"), Config(**settings))


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("http://127.0.0.1:1", "own"),
        ("http://LOCALHOST", "own"),
        ("http://[::1]:1", "own"),
        ("https://api.example.test", "none"),
        ("http://192.0.2.1", "none"),
        ("http://localhost.example.test", "none"),
    ],
)
def test_writes_are_off_unless_the_service_is_on_loopback(url, mode):
    assert target(url=url).writes == mode
    assert target(url=url, writes="any").writes == "any"


@pytest.mark.parametrize(
    ("path", "base_path", "expected"),
    [
        ("", None, "/v1"),
        ("/", None, "/v1"),
        ("/v1/", None, "/v1"),
        ("/x", None, "/x"),
        ("", "", ""),
        ("", "v2/", "/v2"),
    ],
)
def test_the_base_path_is_neither_doubled_nor_dropped(path, base_path, expected):
    assert target("/v1", url=f"http://127.0.0.1:1{path}", base_path=base_path).url == f"http://127.0.0.1:1{expected}"


@pytest.mark.parametrize(
    "url",
    [
        "127.0.0.1:80",
        "ftp://127.0.0.1",
        "http://",
        "http://127.0.0.1:99999",
        "http://a b",
        "http://127.0.0.1/\n",
        "http://ines:hunter2-long@127.0.0.1",
        "http://:hunter2-long@127.0.0.1",
        "http://ines:hunter2-long@127.0.0.1:99999",
        "http://127.0.0.1?key=hunter2-long",
    ],
)
def test_a_bad_address_is_refused_without_repeating_its_credentials(url):
    with pytest.raises(restwright.RestwrightError) as refusal:
        target(url=url)
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "base_path"),
    [("http://127.0.0.1:8000", "/api"), ("https://STAGING.example.test:443/", ""), ("http://127.0.0.1:9", "/v1")],
)
def test_of_several_servers_the_one_at_the_given_address_gives_the_base_path(url, base_path):
    local = {"url": "http://localhost:{port}/api", "variables": {"port": {"default": 8000}}}
    servers = [{"url": "https://example.test/v1"}, local, {"url": "https://staging.example.test"}]
    Path("api.json").write_text(json.dumps(Service().document | {"servers": servers}))
    assert Target.of(load("api.json"), Config(url=url)).base_path == base_path
