"""A real Ollama with SmolLM2-135M-Instruct, on loopback. The model is enough to test plumbing, and no more.

    with ollama.serve() as url:
        restwright("run", document, "--model", ollama.MODEL, "--model-url", url)

`.ci/install.d/ollama.sh` installs the program and, by running this file, imports the model.
"""

import os
import socket
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import pytest

from restwright.config.model import ModelSettings

MODEL = "smollm2-135m"
CONTEXT_TOKENS = 4096
_TOOLS = Path(__file__).parents[2] / ".tools"
_PROGRAM, _STORE = _TOOLS / "bin" / "ollama", _TOOLS / "ollama-models"


def settings(url, **changes):
    """Short answers keep a rambling model quick."""
    limits = {"context_tokens": CONTEXT_TOKENS, "answer_tokens": 256, "reasks": 0, "concurrency": 1, "temperature": 0}
    return ModelSettings.model_validate({"name": MODEL, "url": url, "timeout": 600, **limits, **changes})


@contextmanager
def serve():
    """The server's OpenAI-compatible address."""
    if not (_STORE / "ready").exists():
        pytest.skip("Ollama and its model are not installed; run .ci/install.d/ollama.sh")
    with _server() as environment:
        yield f"http://{environment['OLLAMA_HOST']}/v1"


@contextmanager
def _server():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        address = probe.getsockname()
    with tempfile.TemporaryDirectory() as home:
        environment = {
            "PATH": os.environ["PATH"],
            "HOME": home,
            "OLLAMA_HOST": f"127.0.0.1:{address[1]}",
            "OLLAMA_MODELS": str(_STORE),
            "OLLAMA_CONTEXT_LENGTH": str(CONTEXT_TOKENS),
            "OLLAMA_NO_CLOUD": "1",
            "OLLAMA_NOPRUNE": "1",  # several servers share the store
        }
        log = Path(home, "log")
        with log.open("w") as output:
            process = subprocess.Popen([_PROGRAM, "serve"], env=environment, stdout=output, stderr=output)
        try:
            while not _listening(address):
                assert process.poll() is None, log.read_text()
                time.sleep(0.1)
            yield environment
        finally:
            process.terminate()
            process.wait()


def _listening(address):
    with socket.socket() as probe:
        return probe.connect_ex(address) == 0


def _import(weights):
    # One thread: on a busy machine, several spend their time waiting for each other.
    (recipe := weights.parent / "Modelfile").write_text(f"FROM ./{weights.name}\nPARAMETER num_thread 1\n")
    with _server() as environment:
        command = [_PROGRAM, "create", MODEL, "--quantize", "q8_0", "--file", recipe]
        result = subprocess.run(command, env=environment, capture_output=True, text=True)
    if result.returncode:
        sys.exit(result.stderr[-2000:])
    (_STORE / "ready").touch()


if __name__ == "__main__":
    _import(Path(sys.argv[1]))
