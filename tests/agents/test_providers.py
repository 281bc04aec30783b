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


@pytest.mark.parametrize(
    ("name", "address", "key", "reply"),
    [
        ("openai:gpt-6.1-sol", "OPENAI_BASE_URL", "OPENAI_API_KEY", OPENAI),
        ("anthropic:claude-sonnet-5-5", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", ANTHROPIC),
        ("google:gemini-3.8-flash", "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY", GOOGLE),
    ],
    ids=["openai", "anthropic", "google"],
)
def test_a_hosted_model_is_given_the_schema_and_priced(name, address, key, reply, monkeypatch):
    seen = []

    async def handle(request):
        seen.append(await request.json())
        return web.json_response(reply)

    async def talk():
        application = web.Application()
        application.router.add_post("/{path:.*}", handle)
        async with TestServer(application) as server:
            monkeypatch.setenv(address, str(server.make_url("")))
            monkeypatch.setenv(key, "not-a-key")
            gateway = Gateway(ModelSettings(name=name))
            assert gateway._connection("")._model.base_url.startswith("http://127.0.0.1")  # before anything is sent
            return gateway, [await gateway.ask("linker", Links, {"operations": "", "pairs": n}) for n in "12"]

    gateway, answers = asyncio.run(talk())
    assert answers == [Links(related=[2])] * 2, gateway.transcript.path.read_text()[-500:]
    assert '"related": {' in json.dumps(seen[0])
    assert (gateway.total.tokens, gateway.total.unpriced) == (2200, 0)
    assert gateway.total.cost > 0
