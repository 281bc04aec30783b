"""Calling one model through pydantic-ai. No other module knows that library or a provider."""

import asyncio
import re
import ssl
import warnings
from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

from restwright.config.model import ModelChoice
from restwright.errors import RestwrightError

try:
    import httpx2

    # Direct requests, unlike pydantic-ai's agents, show no banner and look for no newer version.
    from pydantic_ai import exceptions, messages
    from pydantic_ai.direct import model_request
    from pydantic_ai.embeddings import Embedder, EmbeddingResult, infer_embedding_model
    from pydantic_ai.models import Model, ModelRequestParameters, infer_model
    from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModelSettings
    from pydantic_ai.output import OutputObjectDefinition
    from pydantic_ai.profiles.openai import OpenAIModelProfile, openai_model_profile
    from pydantic_ai.providers import Provider, infer_provider
    from pydantic_ai.providers.openai import OpenAIProvider
except ImportError:
    raise RestwrightError("Models need an extra package.", "Run: pip install 'restwright[models]'") from None

Remedy = Literal["wait", "shorten", "ask for less", "nothing", "unknown"]
_OLLAMA_PORT = 11434
_USUAL_ANSWER_TOKENS = 8000  # many models refuse to be asked for more, whatever their context
_TOO_LARGE = re.compile(r"context size|too large|reduce (the length|your (message|prompt))", re.I)
_ANSWER_LIMIT = re.compile(r"max_?(completion_?|output_?)?tokens\W.*(too large|at most|>|less than|exceed|range)", re.I)
_PLAIN_HEADERS = {"host", "accept", "accept-encoding", "connection", "content-length", "content-type", "user-agent"}
_HOPELESS = exceptions.ModelAuthenticationError, exceptions.ModelNotFoundError, exceptions.ModelQuotaExceededError


@dataclass(frozen=True)
class Reply:
    text: str
    input_tokens: int
    output_tokens: int
    cost: float | None
    complete: bool = True


class CallFailed(Exception):
    """`remedy` is what may help: to wait, at least `seconds`; a shorter prompt or answer; or nothing, ever."""

    def __init__(self, reason: str, remedy: Remedy = "unknown", seconds: float = 0) -> None:
        super().__init__(reason)
        self.remedy, self.seconds = remedy, seconds


class Connection:
    def __init__(self, choice: ModelChoice) -> None:
        self.choice, self.name = choice, choice.name or ""
        self._model = self._connect()
        # Ollama cuts a longer prompt in silence, and its default context is small.
        on_ollama = self.name.startswith("ollama:") or f":{_OLLAMA_PORT}" in (choice.url or "")
        self.context_tokens = choice.context_tokens or (4096 if on_ollama else 32_000)
        self.most_answer_tokens = choice.answer_tokens or _USUAL_ANSWER_TOKENS

    @property
    def answer_tokens(self) -> int:
        share = 2 if self.choice.answer_tokens else 4
        return min(self.most_answer_tokens, self.context_tokens // share)

    def _connect(self) -> Model:
        if self.choice.url:
            name = _served_name(self.choice)
            # Ollama reads only `max_tokens`, which OpenAI's reasoning models refuse, behind a gateway too.
            reasons = bool(openai_model_profile(name).get("openai_supports_reasoning")) and "gpt-oss" not in name
            profile = OpenAIModelProfile(
                supports_json_schema_output=True, openai_chat_supports_max_completion_tokens=reasons
            )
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
        # The gateway retries, within its caps.
        settings = OpenAIResponsesModelSettings(
            max_tokens=self.answer_tokens, timeout=self.choice.timeout, max_retries=0
        )
        if not self.choice.url:
            settings["openai_store"] = False  # else it keeps the service's responses for later retrieval
        if self.choice.temperature is not None:
            settings["temperature"] = self.choice.temperature
            # pydantic-ai leaves it out for a model that refuses it, but would say so in the middle of our output.
            warnings.filterwarnings("ignore", "Sampling parameters")
        parameters = ModelRequestParameters(
            output_mode="native" if self._model.profile.get("supports_json_schema_output") else "prompted",
            output_object=OutputObjectDefinition(schema, name=agent),
        )
        async with _failures(self.choice), self._model:
            response = await model_request(
                self._model, history, model_settings=settings, model_request_parameters=parameters
            )
        text, used, price = response.text or "", response.usage, _list_price(self.choice, response)
        return Reply(text, used.input_tokens, used.output_tokens, price, response.finish_reason != "length")


async def embed(choice: ModelChoice, texts: Sequence[str]) -> tuple[list[list[float]], Reply]:
    """A vector for each text, and what they took."""

    def provider(name: str) -> Provider[Any]:
        found = _server(choice) if choice.url else infer_provider(name)
        if isinstance(found, OpenAIProvider):
            found.client.max_retries = 0  # embeddings have no such setting, and hidden retries escape the caps
        return found

    name = f"openai:{_served_name(choice)}" if choice.url else choice.name or ""
    async with _failures(choice):
        result = await Embedder(infer_embedding_model(name, provider_factory=provider)).embed_documents(texts)
    if len(result.embeddings) != len(texts):
        raise CallFailed(f"it gave {len(result.embeddings)} vectors for {len(texts)} texts")
    used = Reply("", result.usage.input_tokens, 0, _list_price(choice, result))
    return [list(vector) for vector in result.embeddings], used


def _list_price(choice: ModelChoice, result: messages.ModelResponse | EmbeddingResult) -> float | None:
    with suppress(LookupError, ValueError):  # an unknown model, or an answer without its usage
        return None if choice.url else float(result.cost().total_price)
    return None


def _served_name(choice: ModelChoice) -> str:
    return (choice.name or "").removeprefix("openai:").removeprefix("ollama:")


def _server(choice: ModelChoice) -> OpenAIProvider:
    url, key = (choice.url or "").rstrip("/"), choice.api_key or "none"

    async def keep_to_our_own(request: httpx2.Request) -> None:
        """OpenAI's client adds the account and the headers that the environment holds for OpenAI alone."""
        for name in set(request.headers) - _PLAIN_HEADERS:
            del request.headers[name]
        request.headers["authorization"] = f"Bearer {key}"

    with suppress(ValueError):
        if (parts := urlsplit(url)).scheme in ("http", "https") and parts.hostname and parts.port != 0:
            # A client that keeps no connection needs no closing, and so loads the certificates once, not for each call.
            client = httpx2.AsyncClient(
                verify=parts.scheme == "https" or ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
                limits=httpx2.Limits(max_keepalive_connections=0),
                event_hooks={"request": [keep_to_our_own]},
            )
            return OpenAIProvider(base_url=url if parts.path else f"{url}/v1", api_key=key, http_client=client)
    raise RestwrightError(f"The model's address {url} is not a URL.", "Write it as http://localhost:11434/v1.")


@asynccontextmanager
async def _failures(choice: ModelChoice) -> AsyncIterator[None]:
    def quoted(detail: object) -> str:
        return str(detail).replace(choice.api_key or "\0", "[redacted]")[:200]

    try:
        async with asyncio.timeout(choice.timeout):
            yield
    except exceptions.ModelHTTPError as error:
        detail = error.body
        for key in ("error", "message"):
            detail = detail.get(key, detail) if isinstance(detail, dict) else detail
        reason = f"it answered {error.status_code}: {quoted(detail).rstrip('.')}"
        raise CallFailed(reason, _remedy(error), error.retry_after or 0) from None
    except (TimeoutError, exceptions.ModelTimeoutError):
        raise CallFailed(f"it did not answer within {choice.timeout:g} s (raise model.timeout)") from None
    except exceptions.ModelConnectionError:
        raise CallFailed("it cannot be reached") from None
    except Exception as error:  # a server that is not a model's can make the provider's client raise anything
        raise CallFailed(f"the call failed: {quoted(error)}") from None


def _remedy(error: exceptions.ModelHTTPError) -> Remedy:
    """The status alone misleads: Google refuses a key with 400, and OpenAI says with 429 that the credit is spent."""
    if isinstance(error, _HOPELESS):
        return "nothing"
    if isinstance(error, exceptions.ModelContextWindowExceededError):
        return "shorten"
    said = str(error.body)
    if error.status_code in (400, 422) and _ANSWER_LIMIT.search(said) and "context" not in said:
        return "ask for less"
    # A request that alone exceeds the tokens allowed in a minute gets 429, and no wait helps it.
    if error.status_code == 413 or _TOO_LARGE.search(said):
        return "shorten"
    return "wait" if error.status_code in (408, 429) or error.status_code >= 500 else "unknown"
