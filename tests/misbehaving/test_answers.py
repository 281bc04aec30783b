"""Odd answers to one request: each becomes an exchange that says what happened."""

import asyncio
import gzip
import tracemalloc
import zlib

import pytest
from aiohttp import web

from restwright.scenario import MISSING
from tests.logins.front import Caller, Server, answer

JSON = {"Content-Type": "application/json"}


def exchange_with(handler, **settings):
    """`handler` answers GET /odd, and the rest of the service is well."""

    async def handle(request):
        return await handler(request) if request.path == "/odd" else answer()

    with Server(handle) as server, Caller(server.url, **settings) as call:
        exchange = call("GET /odd")
        assert call("GET /well").ok
    assert call.budget.used == len(server.seen)
    return exchange, call.transport.gaps()


def responds(body, headers=JSON, status=200):
    async def handler(request):
        return web.Response(body=body, headers=headers, status=status)

    return handler


def writes(data):
    async def handler(request):
        request.transport.write(data)
        request.transport.close()
        return web.Response()

    return handler


def streams(chunk, pause, content_type="application/json"):
    async def handler(request):
        response = web.StreamResponse(headers={"Content-Type": content_type})
        await response.prepare(request)
        while request.transport and not request.transport.is_closing():
            await response.write(chunk)
            await asyncio.sleep(pause)
        return response

    return handler


@pytest.mark.parametrize(
    ("handler", "status", "error", "gap"),
    [
        (lambda request: asyncio.sleep(60), 0, "timeout", "did not answer within 0.7 s"),
        (streams(b" ", 0.05), 0, "timeout", "did not answer within 0.7 s"),
        (streams(b"x" * 2**16, 0), 200, "too large", "max_response_bytes"),
        (streams(b"data: 1\n\n", 0.05, "text/event-stream"), 200, "stream", "endless stream"),
        (streams(b'{"n": 1}\n', 0.05, "application/x-ndjson"), 200, "stream", "endless stream"),
        (streams(b'{"n": 1}\n', 0.05), 200, "stream", "endless stream"),
        (writes(b""), 0, "dropped", ""),
        (writes(b"HTTP/1.1 200 OK\r\nContent-Length: 50\r\n\r\n{"), 0, "dropped", ""),
        (writes(b"SSH-2.0-OpenSSH\r\n\r\n"), 0, "unreadable", ""),
        (responds(b"not gzip at all", JSON | {"Content-Encoding": "gzip"}), 200, "unreadable", "compression"),
        (responds(b"[" * 500 + b"]" * 500), 200, "too deep", "nested"),
        (responds(b"[" * 100_000), 200, "too deep", "nested"),
    ],
    ids="hang trickle endless events lines watch reset cut-off not-http bad-gzip deep deeper".split(),  # noqa: SIM905
)
def test_an_answer_that_cannot_be_checked(handler, status, error, gap):
    exchange, gaps = exchange_with(handler, timeout=0.7, max_response_bytes=2**18)
    assert (exchange.status, exchange.error, exchange.body) == (status, error, MISSING)
    assert [gap in line for line in gaps] == [True] * bool(gap)


def test_a_compressed_gigabyte_takes_little_memory():
    packer = zlib.compressobj(wbits=31)
    head, block = (packer.compress(bytes(2**20)) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    tracemalloc.start()
    try:
        exchange, _ = exchange_with(responds(head + block * 1024, JSON | {"Content-Encoding": "gzip"}))
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert exchange.error == "too large"
    assert peak < 40 * 2**20


@pytest.mark.parametrize(
    ("content", "headers", "body"),
    [
        (gzip.compress('["é"]'.encode()), JSON | {"Content-Encoding": "gzip"}, ["é"]),
        ('["é"]'.encode("utf-8-sig"), {"Content-Type": "application/json; charset=utf-8"}, ["é"]),
        ('["é"]'.encode("utf-16"), {"Content-Type": "application/json; charset=utf-16"}, ["é"]),
        ('["é"]'.encode("latin-1"), {"Content-Type": "application/json; charset=iso-8859-1"}, ["é"]),
        ('["é"]'.encode("latin-1"), JSON, ["\ufffd"]),
        ('["é"]'.encode(), {"Content-Type": "application/json; charset=no-such-thing"}, ["é"]),
        (b"[" + b"[[]]," * 200 + b"1]", JSON, [[[]]] * 200 + [1]),
        (b"<html>Oops</html>", JSON, "<html>Oops</html>"),
        (b"[]", JSON | {"Content-Security-Policy": "x" * 20_000}, []),
    ],
    ids=range(9),
)
def test_a_body_is_read_as_well_as_it_can_be(content, headers, body):
    exchange, gaps = exchange_with(responds(content, headers))
    assert (exchange.body, exchange.is_json, gaps) == (body, not isinstance(body, str), [])


def test_headers_that_repeat_or_are_not_utf8_become_text():
    exchange, _ = exchange_with(writes(b"HTTP/1.0 200 OK\r\nX-Name: Jos\xe9\r\nLink: <a>\r\nLink: <b>\r\n\r\n"))
    assert exchange.headers == {"x-name": "José", "link": "<a>, <b>"}


@pytest.mark.parametrize(
    ("sent", "status"),
    [
        (b"HTTP/1.1 204 No Content\r\nContent-Length: 2\r\n\r\n{}", 204),
        (b"HTTP/1.1 204 No Content\r\nTransfer-Encoding: chunked\r\n\r\n2\r\n{}\r\n0\r\n\r\n", 204),
        (b"HTTP/1.1 304 Not Modified\r\n\r\nnull", 304),
        (b"HTTP/1.0 201 Created\r\n" + b"".join(b"X-%d: 1\r\n" % n for n in range(300)) + b"\r\n", 201),
    ],
    ids=["204", "204 in chunks", "304", "300 headers"],
)
def test_a_forbidden_body_or_many_headers_do_not_cost_the_status(sent, status):
    exchange, _ = exchange_with(writes(sent))
    assert (exchange.status, exchange.error, exchange.text) == (status, "", "")


@pytest.mark.parametrize(("method", "sent"), [("POST", 1), ("PATCH", 1), ("PUT", 2)])
def test_only_an_idempotent_request_is_sent_again_after_a_gateway_error(method, sent):
    async def handle(request):
        return answer({2: 504, 3: 502}.get(len(server.seen), 200))

    with Server(handle) as server, Caller(server.url) as call:
        call("GET /a")
        assert call(f"{method} /b").status == (504 if sent == 1 else 200)
    assert server.seen.count(f"{method} /b") == sent


def test_no_compression_is_asked_for_and_no_content_type_is_made_up():
    async def echo(request):
        return answer(**{name: request.headers.get(name) for name in ("Accept-Encoding", "Content-Type")})

    with Server(echo) as server, Caller(server.url) as call:
        assert call("POST /a").body == {"Accept-Encoding": "identity", "Content-Type": None}


def test_a_redirect_loop_is_not_entered():
    exchange, _ = exchange_with(responds(b"", {"Location": "/odd"}, 302))
    assert (exchange.status, exchange.headers["location"]) == (302, "/odd")


@pytest.mark.parametrize(("method", "repeats"), [("GET", 2), ("DELETE", 2), ("POST", 1)])
def test_a_stale_connection_is_no_crash_and_its_retry_is_counted(method, repeats):
    used = set()

    async def closes_after_one_use(request):
        if request.transport in used:
            request.transport.abort()
        used.add(request.transport)
        return answer()

    with Server(closes_after_one_use) as server, Caller(server.url) as call:
        assert [call(f"{method} /a").status for _ in range(4)] == [200] * 4
    assert call.budget.used == len(server.seen) == 4 + repeats
    assert ["twice" in gap for gap in call.transport.gaps()] == [True] * (method == "POST")
