"""Calling one model through pydantic-ai. No other module knows that library or a provider."""

import asyncio
import ssl
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from restwright.config.model import ModelChoice
from restwright.errors import RestwrightError

try:
    import httpx2

    # Direct requests, unlike pydantic-ai's agents, show no banner and look for no newer version.
    from pydantic_ai import exceptions, messages
    from pydantic_ai.direct import model_request
    from pydantic_ai.embeddings import Embedder
    from pydantic_ai.embeddings.openai import OpenAIEmbeddingModel
    from pydantic_ai.models import Model, ModelRequestParameters, infer_model
    from pydantic_ai.models.openai import OpenAIChatModel
    from pydantic_ai.output import OutputObjectDefinition
    from pydantic_ai.profiles.openai import OpenAIModelProfile
    from pydantic_ai.providers.openai import OpenAIProvider
    from pydantic_ai.settings import ModelSettings
except ImportError:
    raise RestwrightError("Models need an extra package.", "Run: pip install 'restwright[models]'") from None

_OLLAMA_PORT = 11434


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    complete: bool = True


class CallFailed(Exception):
    def __init__(self, reason: str, status: int | None = None, wait: float = 0, too_long: bool = False) -> None:
        super().__init__(reason)
        self.status, self.wait, self.too_long = status, wait, too_long


class Connection:
    def __init__(self, choice: ModelChoice) -> None:
        self.choice, self.name = choice, choice.name or ""
        self._model = self._connect()
        # Ollama cuts a longer prompt in silence, and its default context is small.
        on_ollama = self.name.startswith("ollama:") or f":{_OLLAMA_PORT}" in (choice.url or "")
        self.context_tokens = choice.context_tokens or (4096 if on_ollama else 32_000)

    @property
    def answer_tokens(self) -> int:
        return min(self.choice.answer_tokens or self.context_tokens // 4, self.context_tokens // 2)

    def _connect(self) -> Model:
        if self.choice.url:
            profile = OpenAIModelProfile(
                supports_json_schema_output=True, openai_chat_supports_max_completion_tokens=False
            )
            name = self.name.removeprefix("openai:").removeprefix("ollama:")
            return OpenAIChatModel(name, provider=_server(self.choice), profile=profile)
        try:
            return infer_model(self.name)
        except (exceptions.UserError, ImportError, ValueError) as error:
            cause = str(error).partition("\n")[0].partition(" or pass it")[0].rstrip(".")
            raise RestwrightError(
                f"Cannot use the model {self.name}: {cause}.",
                "Write openai:NAME, anthropic:NAME or google:NAME and set the provider's key, or give --model-url.",
            ) from None

    async def call(self, agent: str, instructions: str, turns: Sequence[str], schema: dict[str, Any]) -> Reply:
        """`turns` alternate between question and answer, and end with a question."""
        history: list[messages.ModelMessage] = [
            messages.ModelResponse([messages.TextPart(text)])
            if index % 2
            else messages.ModelRequest(
                [*[messages.SystemPromptPart(instructions)] * (index == 0), messages.UserPromptPart(text)]
            )
            for index, text in enumerate(turns)
        ]
        settings = ModelSettings(max_tokens=self.answer_tokens, timeout=self.choice.timeout, max_retries=0)
        if self.choice.temperature is not None:
            settings["temperature"] = self.choice.temperature
        parameters = ModelRequestParameters(
            output_mode="native" if self._model.profile.get("supports_json_schema_output") else "prompted",
            output_object=OutputObjectDefinition(schema, name=agent),
        )
        async with _failures(self.choice.timeout), self._model:
            response = await model_request(
                self._model, history, model_settings=settings, model_request_parameters=parameters
            )
        used, listed = response.usage, None
        if not self.choice.url:
            with suppress(LookupError):
                listed = float(response.cost().total_price)
        return Reply(
            response.text or "", used.input_tokens, used.output_tokens, listed, response.finish_reason != "length"
        )


async def embed(choice: ModelChoice, texts: Sequence[str]) -> tuple[list[list[float]], int]:
    """A vector for each text, and the tokens that it took."""
    name = choice.name or ""
    async with _failures(choice.timeout):
        model = OpenAIEmbeddingModel(name, provider=_server(choice)) if choice.url else name
        result = await Embedder(model).embed_documents(texts)
    return [list(vector) for vector in result.embeddings], result.usage.input_tokens


def _server(choice: ModelChoice) -> OpenAIProvider:
    url = (choice.url or "").rstrip("/")
    with suppress(ValueError):
        if (parts := urlsplit(url)).scheme in ("http", "https") and parts.hostname and parts.port != 0:
            # A client that keeps no connection needs no closing, and so loads the certificates once, not for each call.
            verify = parts.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            client = httpx2.AsyncClient(verify=verify, limits=httpx2.Limits(max_keepalive_connections=0))
            # Without a key of ours, the client would send OPENAI_API_KEY to this other server.
            return OpenAIProvider(
                base_url=url if parts.path else f"{url}/v1", api_key=choice.api_key or "none", http_client=client
            )
    raise RestwrightError(f"The model's address {url} is not a URL.", "Write it as http://localhost:11434/v1.")


@asynccontextmanager
async def _failures(timeout: float) -> AsyncIterator[None]:
    try:
        async with asyncio.timeout(timeout):
            yield
    except exceptions.ModelHTTPError as error:
        wait = (error.headers or {}).get("retry-after", "")
        detail = error.body.get("message", error.body) if isinstance(error.body, dict) else error.body
        raise CallFailed(
            f"it answered {error.status_code}: {str(detail)[:200]}",
            error.status_code,
            float(wait) if wait.isdecimal() else 0,
            isinstance(error, exceptions.ModelContextWindowExceededError) or "context size" in str(detail),
        ) from None
    except (TimeoutError, exceptions.ModelTimeoutError):
        raise CallFailed(f"it did not answer within {timeout:g} s") from None
    except exceptions.ModelConnectionError:
        raise CallFailed("it cannot be reached") from None
    except Exception as error:  # a server that is not a model's can make the provider's client raise anything
        raise CallFailed(f"the call failed: {str(error)[:200]}") from None
