"""How an exported suite reaches its service: API_URL, API_VERIFY and API_PROXY."""

import ssl

import pytest
import trustme

from restwright.scenario import Scenario, Step
from restwright.suites import Renderer
from tests.suites.mirror import PROXY_LOGIN, mirror, proxy_to
from tests.suites.tools import run_suite


@pytest.fixture(scope="module", params=["pytest", "restassured"])
def run(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("suite")
    Renderer(request.param).suite([Scenario("It answers", [Step("x", "GET /echo", status=200)])]).write(folder)
    strict = ["-W", "error"] if request.param == "pytest" else []
    return lambda **variables: run_suite(folder, variables, *strict)


@pytest.fixture
def untrusted():
    """Its certificate has an unknown authority and another host's name."""
    tls = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    trustme.CA().issue_cert("other.example.test").configure_cert(tls)
    with mirror(tls) as service:
        yield service


def test_an_untrusted_certificate_is_refused_and_the_usual_proxy_variable_is_not_read(run, untrusted):
    with proxy_to(untrusted) as proxy:
        results = run(API_URL=untrusted.url, API_TIMEOUT="", https_proxy=proxy.url, no_proxy="", NO_PROXY="")
    assert (list(results.values()), untrusted.log, proxy.log) == (["failed"], [], [])
    assert "Check API_CA and API_CERT." in results.output


def test_any_certificate_is_accepted_on_request_also_through_a_proxy(run, untrusted):
    with proxy_to(untrusted) as proxy:
        results = run(API_URL=untrusted.url, API_VERIFY="false", API_PROXY=proxy.url)
    assert list(results.values()) == ["passed"], results.output
    assert proxy.log == [f"CONNECT 127.0.0.1:{untrusted.server_port}"]


def test_a_proxy_carries_plain_requests_and_its_password_is_not_shown(run):
    with mirror() as service, proxy_to(service) as proxy:
        results = run(API_URL=service.url, API_PROXY=proxy.url)
    assert list(results.values()) == ["passed"], results.output
    assert proxy.log == [f"GET {service.url}/echo"]
    assert PROXY_LOGIN not in results.output


def test_an_address_without_a_scheme_is_explained(run):
    assert "Write API_URL like http://localhost:8000." in run(API_URL="127.0.0.1:1").output
