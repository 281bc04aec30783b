"""Private authorities, client certificates, proxies, and a document behind a login."""

import asyncio
import base64
import ssl
from contextlib import suppress
from pathlib import Path

import pytest
import trustme
from aiohttp import web

from restwright import demo
from restwright.config import Config, load_config
from restwright.engine.document import load_document
from restwright.errors import RestwrightError
from restwright.runner import Stop
from tests.logins.front import Caller, Server, answer, guest_house, run

AUTHORITY = trustme.CA()
FILES = {"ca": "ca.pem", "cert": "client.pem", "key": "client.key"}


@pytest.fixture(autouse=True)
def certificates(in_empty_folder):
    AUTHORITY.cert_pem.write_to_path("ca.pem")
    client = AUTHORITY.issue_cert("client.example.test")
    client.cert_chain_pems[0].write_to_path("client.pem")
    client.private_key_pem.write_to_path("client.key")


def secured(mutual=False):
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    AUTHORITY.issue_cert("127.0.0.1").configure_cert(context)
    if mutual:
        AUTHORITY.configure_trust(context)
        context.verify_mode = ssl.CERT_REQUIRED
    return context


def plain_house(tls=None):
    return guest_house(lambda request, house: house(request), tls=tls)


@pytest.mark.parametrize(("mutual", "tls"), [(False, {"ca": "ca.pem"}), (False, {"verify": False}), (True, FILES)])
def test_document_and_service_are_reached_over_tls(mutual, tls):
    with plain_house(secured(mutual)) as server:
        report, _ = run(server, users=demo.USERS, tls=tls, max_requests=30)
    assert report.exit_status == 0


@pytest.mark.parametrize(
    ("mutual", "tls", "message"), [(False, {}, "not trusted.*tls.ca"), (True, {"ca": "ca.pem"}, "tls.cert")]
)
def test_a_refused_handshake_names_the_setting(mutual, tls, message):
    with plain_house(secured(mutual)) as server, Caller(server.url, tls=tls, timeout=1) as call:
        with pytest.raises(Stop, match=message):
            call("GET /rooms")
        assert server.seen == []


@pytest.mark.parametrize(
    ("tls", "message"),
    [
        ({"ca": "absent.pem"}, "Cannot read the tls.ca file absent.pem"),
        ({"ca": "client.key"}, "holds no certificate"),
        ({"cert": "client.pem"}, "no certificate with a matching key"),
        ({"cert": "ca.pem", "key": "client.key"}, "no certificate with a matching key"),
        ({"cert": "absent.pem"}, "cannot read absent.pem"),
    ],
)
def test_bad_certificate_files_are_named(tls, message):
    with pytest.raises(RestwrightError, match=message):
        Caller("https://127.0.0.1:1", tls=tls)


def test_certificate_paths_are_relative_to_the_config():
    Path("ci").mkdir()
    Path("ci/rw.toml").write_text('[tls]\nca = "../ca.pem"')
    assert Path(load_config("ci/rw.toml").tls.ca).samefile("ca.pem")


def proxy_to(server):
    """A forward proxy that leads to this server only. It pipes bytes, so plain requests keep their absolute form."""
    login = base64.b64encode(b"me:p@ss word")
    carried = bytearray()

    async def pipe(reader, writer, record):
        with suppress(OSError):
            while data := await reader.read(2**16):
                record += data
                writer.write(data)
        writer.close()

    async def handle(reader, writer):
        head = await reader.readuntil(b"\r\n\r\n")
        if login not in head:
            writer.write(b"HTTP/1.1 407 No\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
            writer.close()
            return
        from_server, to_server = await asyncio.open_connection("127.0.0.1", server.port)
        carried.extend(head)
        if head.startswith(b"CONNECT"):
            writer.write(b"HTTP/1.1 200 OK\r\n\r\n")
        else:
            to_server.write(head)
        with suppress(asyncio.CancelledError):
            await asyncio.gather(pipe(reader, to_server, carried), pipe(from_server, writer, bytearray()))

    listener = server.call(asyncio.start_server(handle, "127.0.0.1", 0))
    return f"127.0.0.1:{listener.sockets[0].getsockname()[1]}", carried


@pytest.mark.parametrize("tls", [False, True])
def test_everything_goes_through_the_proxy(tls):
    with plain_house(secured() if tls else None) as server:
        address, carried = proxy_to(server)
        settings = {"users": demo.USERS, "tls": {"ca": "ca.pem"}, "max_requests": 30}
        report, _ = run(server, proxy=f"http://me:p%40ss%20word@{address}", **settings)
        assert report.exit_status == 0
        assert carried.count(b"CONNECT 127" if tls else f" {server.url}/".encode()) == (2 if tls else report.requests)
        with Caller(server.url, proxy=f"http://{address}") as call, pytest.raises(Stop, match="proxy answered 407"):
            call("GET /rooms")


def test_the_proxy_of_the_environment_is_not_used(monkeypatch):
    with plain_house() as server:
        address, _ = proxy_to(server)
        for name in ("http_proxy", "HTTP_PROXY", "no_proxy", "NO_PROXY"):
            monkeypatch.setenv(name, f"http://{address}" if "http" in name.lower() else "")
        assert run(server, users=demo.USERS, max_requests=30)[0].exit_status == 0


async def guarded_document(request, house):
    if request.path == "/login":
        return answer(200, {"Set-Cookie": "sid=open-sesame"}) if "knock" in await request.text() else answer(401)
    if "open-sesame" not in (request.query.get("key"), request.cookies.get("sid")):
        return answer(401)
    if request.path == "/moved":
        return web.Response(status=302, headers={"Location": "/openapi.yaml"})
    return await house(request, "alice")


@pytest.mark.parametrize(
    "user",
    [
        {"query": {"key": "open-sesame"}},
        {"cookies": {"sid": "open-sesame"}},
        {"login": {"url": "/login", "body": "knock"}},
    ],
)
def test_a_document_behind_a_login_is_fetched_and_counted(user):
    with guest_house(guarded_document) as server:
        api = load_document(f"{server.url}/moved", Config.model_validate({"users": {"alice": user}}))
    assert "GET /rooms" in api.operations
    assert api.downloads == len(server.seen)
    assert "sesame" not in api.source


def test_a_key_in_the_address_of_the_document_is_sent_and_not_kept():
    with guest_house(guarded_document) as server:
        api = load_document(f"{server.document}?v=2&key=open-sesame", Config())
    assert [api.source, *api.files] == [f"{server.document}?v=2"] * 2


def test_a_failed_login_for_the_document_is_named():
    config = Config.model_validate({"users": {"alice": {"login": {"url": "/login", "body": "push"}}}})
    with guest_house(guarded_document) as server, pytest.raises(RestwrightError, match=r"could not log in.*401"):
        load_document(server.document, config)


def test_a_document_on_another_origin_gets_no_credentials():
    user = {"query": {"key": "open-sesame"}, "login": {"url": "/login", "body": "knock"}}
    with guest_house(guarded_document) as other, Server(None) as service, pytest.raises(RestwrightError, match="401"):
        load_document(other.document, Config.model_validate({"url": service.url, "users": {"alice": user}}))
    assert (other.seen, service.seen) == (["GET /openapi.yaml"], [])


def test_a_throttled_document_is_asked_for_again():
    async def front(request, house):
        return answer(429, {"Retry-After": "0.01"}) if len(server.seen) == 1 else await house(request)

    with guest_house(front) as server:
        assert load_document(server.document, Config()).downloads == len(server.seen) == 2
