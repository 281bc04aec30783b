"""The recording proxy changes nothing that the tests or the service would notice."""

import json
import socket
from urllib.parse import urlsplit

import pytest
import requests

from restwright.suites.recording import Recorder
from tests.suites.mirror import mirror


@pytest.fixture
def service():
    with mirror() as service:
        yield service


@pytest.fixture
def recorder(service):
    with Recorder(service.url) as recorder:
        yield recorder


def test_each_side_sees_links_to_the_address_that_it_knows(service, recorder):
    link = f"{recorder.url}/things/1"
    seen = requests.post(f"{recorder.url}/echo", json={"owner": link}, headers={"X-Page": link}).json()
    assert (seen["body"], seen["headers"]) == ({"owner": link}, {"x-page": link})
    [exchange] = recorder.raw
    assert exchange.body["body"]["owner"] == exchange.body["headers"]["x-page"] == f"{service.url}/things/1"


def test_a_link_with_escaped_slashes_leads_back_to_the_proxy(service, recorder):
    assert requests.get(f"{recorder.url}/escaped").json() == f"{recorder.url}/next"


def test_long_headers_pass_and_those_for_one_hop_do_not(recorder):
    headers = {"X-Long": "x" * 20_000, "X-Hop": "1", "Connection": "close, x-hop"}
    assert requests.get(f"{recorder.url}/echo", headers=headers).json()["headers"] == {"x-long": "x" * 20_000}
    assert len(requests.get(f"{recorder.url}/busy/{'1' * 20_000}").headers["Retry-After"]) == 20_000


def test_a_client_that_waits_to_continue_is_told_to(recorder):
    head = b"POST /same HTTP/1.1\r\nHost: a\r\nExpect: 100-continue\r\nContent-Length: 2\r\nConnection: close\r\n\r\n"
    with socket.create_connection(("127.0.0.1", urlsplit(recorder.url).port), 30) as client:
        answer = client.makefile("rb")
        client.sendall(head)
        assert answer.readline() == b"HTTP/1.1 100 Continue\r\n"
        client.sendall(b"hi")
        assert json.loads(answer.read().rpartition(b"\n")[2]) == "hi"
        answer.close()
