"""The hosted providers' own wire formats, against a stand-in on loopback."""

import asyncio
import json

import pytest
from aiohttp import web
from aiohttp.test_utils import TestServer

from restwright.agents.gateway import Gateway
from restwright.agents.linker import Links
from restwright.config.model import ModelSettings

TEXT, USED = '{"related": [2]}', {"input_tokens": 1000, "output_tokens": 100}
OPENAI = {
    "id": "r",
    "object": "response",
    "created_at": 1,
    "model": "gpt-6.1-sol",
    "status": "completed",
    "output": [
        {
            "type": "message",
            "id": "m",
            "role": "assistant",
            "content": [{"type": "output_text", "text": TEXT, "annotations": []}],
        }
    ],
    "usage": USED | {"total_tokens": 1100},
}
ANTHROPIC = {
    "id": "m",
    "type": "message",
    "role": "assistant",
    "model": "claude-sonnet-5-5",
    "content": [{"type": "text", "text": TEXT}],
    "stop_reason": "end_turn",
    "usage": USED,
}
GOOGLE = {
    "candidates": [{"content": {"role": "model", "parts": [{"text": TEXT}]}, "finishReason": "STOP"}],
    "modelVersion": "gemini-3.8-flash",
    "usageMetadata": {"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100},
}
REPLIES = {"openai:gpt-6.1-sol": OPENAI, "anthropic:claude-sonnet-5-5": ANTHROPIC, "google:gemini-3.8-flash": GOOGLE}
GPT, CLAUDE, GEMINI = REPLIES


def link(gateway, pairs="1"):
    return gateway.ask("linker", Links, {"operations": "", "pairs": pairs})


@pytest.fixture
def hosted(monkeypatch):
    """Every provider gives one reply. Returns the gateway, the result of `work` with it, and the requests."""

    async def talk(name, reply, work=link, status=200, **settings):
        seen = []

        async def handle(request):
            seen.append(await request.json())
            return web.json_response(reply, status=status)

        application = web.Application()
        application.router.add_post("/{path:.*}", handle)
        async with TestServer(application) as server:
            for provider in ("OPENAI", "ANTHROPIC", "GOOGLE_GEMINI"):
                monkeypatch.setenv(f"{provider}_BASE_URL", str(server.make_url("")))
                monkeypatch.setenv(f"{provider.removesuffix('_GEMINI')}_API_KEY", "not-a-key")
            gateway = Gateway(ModelSettings(name=name, **settings))
            assert gateway._connection("")._model.base_url.startswith("http://127.0.0.1")  # before anything is sent
            return gateway, await work(gateway), seen

    monkeypatch.setattr("restwright.agents.gateway.BACKOFF", (0,))
    return lambda *arguments, **options: asyncio.run(talk(*arguments, **options))


@pytest.mark.parametrize("name", REPLIES)
def test_a_hosted_model_is_given_the_schema_and_priced(name, hosted):
    async def twice(gateway):
        return [await link(gateway, pairs) for pairs in "12"]

    gateway, answers, seen = hosted(name, REPLIES[name], twice)
    assert answers == [Links(related=[2])] * 2, gateway.transcript.path.read_text()[-500:]
    assert '"related": {' in json.dumps(seen[0])
    assert seen[0].get("store") is (False if name == GPT else None)
    assert (gateway.total.tokens, gateway.total.unpriced) == (2200, 0)
    assert gateway.total.cost > 0


@pytest.mark.parametrize("name", [GPT, CLAUDE])
def test_a_temperature_that_the_model_refuses_is_left_out_quietly(name, hosted, recwarn):
    _, answer, seen = hosted(name, REPLIES[name], temperature=0)
    assert answer and "temperature" not in seen[0]
    assert not [warning for warning in recwarn if "temperature" in str(warning.message)]


@pytest.mark.parametrize("name", REPLIES)
def test_every_retry_is_ours_and_is_counted(name, hosted):
    gateway, _, seen = hosted(name, {"error": {"message": "Busy"}}, status=503)
    assert len(seen) == gateway.total.calls == 2


@pytest.mark.parametrize(
    ("name", "status", "error"),
    [
        (GPT, 429, {"code": "insufficient_quota", "type": "insufficient_quota", "message": "No credit"}),
        (CLAUDE, 400, {"type": "invalid_request_error", "message": "Your credit balance is too low"}),
        (
            GEMINI,
            400,
            {
                "status": "INVALID_ARGUMENT",
                "message": "API key not valid",
                "details": [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": "API_KEY_INVALID"}],
            },
        ),
    ],
)
def test_a_spent_credit_or_a_bad_key_stops_the_model_at_once(name, status, error, hosted):
    gateway, _, seen = hosted(name, {"error": error}, status=status)
    assert (len(seen), gateway.stopped) == (1, f"it answered {status}: {error['message']}")


def test_an_answer_without_its_usage_is_still_used(hosted):
    gateway, answer, _ = hosted(GPT, OPENAI | {"usage": None})
    assert answer == Links(related=[2]) and gateway.total.tokens > 0


def test_an_answer_that_is_always_cut_off_names_the_setting(hosted):
    async def thrice(gateway):
        return [await link(gateway) for _ in range(3)]

    cut_off = ANTHROPIC | {"content": [{"type": "text", "text": "{"}], "stop_reason": "max_tokens"}
    gateway, _, _ = hosted(CLAUDE, cut_off, thrice, reasks=0)
    assert "answer_tokens" in gateway.given_up["linker"]


def test_a_hosted_embedding_is_priced_so_that_a_cap_on_cost_can_be_kept(hosted):
    name, used = "text-embedding-3-small", {"prompt_tokens": 1000, "total_tokens": 1000}
    reply = {"model": name, "data": [{"index": 0, "embedding": [1.0]}], "usage": used}
    gateway, vectors, _ = hosted(GPT, reply, lambda gateway: gateway.embed("a"), embedding={"name": f"openai:{name}"})
    assert (vectors, gateway.total.unpriced) == ([[1.0]], 0)
    assert gateway.total.cost > 0
