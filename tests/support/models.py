"""A scripted model behind a real OpenAI-compatible socket. It tests plumbing, and says nothing about quality.

    with scripted(reviewer={"approved": True}, writer=[Status(429), "not json", lambda call: {...}]) as model:
        Gateway(model.settings(max_calls=5))          # or: restwright(..., *model.options)
        assert "def test" in model.calls_of("reviewer")[0].input("code")

An agent's script is an answer, or a list of answers whose last one repeats. An answer is a dict (sent as JSON), text,
a `Status`, or a function from the `Call` to one of those. An agent without a script gets `default`.
"""

import json
import re
import threading
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from restwright.config.model import ModelSettings


@dataclass
class Status:
    code: int
    message: str = "scripted failure"
    headers: dict = field(default_factory=dict)


@dataclass
class Call:
    agent: str
    request: dict
    headers: dict

    @property
    def text(self):
        """Everything that the model was shown."""
        return "\n".join(message["content"] for message in self.request.get("messages", []))

    def input(self, name):
        """What filled `{{name}}` in the prompt."""
        question = next(message["content"] for message in self.request["messages"] if message["role"] == "user")
        return re.search(rf"<{name}>\n(.*?)\n</{name}>", question, re.S)[1]


class ScriptedModel(ThreadingHTTPServer):
    def __init__(self, scripts, default):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.scripts, self.default, self.calls, self.errors = scripts, default, [], []
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.options = ("--model", "scripted", "--model-url", self.url)
        self._lock = threading.Lock()

    def settings(self, **changes):
        return ModelSettings.model_validate({"name": "scripted", "url": self.url, **changes})

    def calls_of(self, agent):
        return [call for call in self.calls if call.agent == agent]

    def answer(self, call):
        with self._lock:
            turn = len(self.calls_of(call.agent))
            self.calls.append(call)
        script = self.scripts.get(call.agent, self.default)
        answer = script[min(turn, len(script) - 1)] if isinstance(script, list) else script
        try:
            return answer(call) if callable(answer) else answer
        except Exception as error:
            self.errors.append(error)
            return Status(400, repr(error))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        embedding = self.path.endswith("/embeddings")
        agent = "embedding" if embedding else request["response_format"]["json_schema"]["name"]
        call = Call(agent, request, {name.lower(): value for name, value in self.headers.items()})
        answer = self.server.answer(call)
        if isinstance(answer, Status):
            return self._send(answer.code, {"error": {"message": answer.message}}, answer.headers)
        if embedding:
            data = [{"object": "embedding", "index": i, "embedding": vector} for i, vector in enumerate(answer)]
            usage = {"prompt_tokens": len(data), "total_tokens": len(data)}
            return self._send(200, {"object": "list", "model": request["model"], "data": data, "usage": usage}, {})
        text = answer if isinstance(answer, str) else json.dumps(answer)
        sent, received = len(call.text) // 4, len(text) // 4
        completion = {
            "id": "scripted",
            "object": "chat.completion",
            "created": 1,
            "model": request["model"],
            "choices": [{"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}],
            "usage": {"prompt_tokens": sent, "completion_tokens": received, "total_tokens": sent + received},
        }
        return self._send(200, completion, {})

    def _send(self, status, body, headers):
        data = json.dumps(body).encode()
        with suppress(ConnectionError):  # the caller may have stopped waiting
            self.send_response(status)
            for name, value in {"Content-Type": "application/json", "Content-Length": len(data), **headers}.items():
                self.send_header(name, str(value))
            self.end_headers()
            self.wfile.write(data)

    def log_message(self, *_):
        pass


@contextmanager
def scripted(default="I have no script for this.", **scripts):
    with ScriptedModel(scripts, default) as model:
        threading.Thread(target=model.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield model
        finally:
            model.shutdown()
    if model.errors:
        raise model.errors[0]
