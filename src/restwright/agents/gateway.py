"""The one door to a language model.

    class Review(BaseModel):
        reason: str
        approved: bool

    gateway = Gateway(config.model, redact=secrets.redact, notify=print)
    review = await gateway.ask("reviewer", Review, {"code": text}, folder=Path(__file__).with_name("prompts"))
    if review is None: ...  # no usable answer; `gateway.stopped` says why, if no more will come
    report["model"] = gateway.report()

An agent's name picks its model (`[model.agents.reviewer]`), its line in the usage report, and its prompt:
`reviewer.md` in the user's `prompts` folder, else in `folder`. A prompt holds instructions, then a line `# Inputs`,
then the question with `{{code}}` for each input. Inputs are redacted, wrapped in tags and cut to fit the context.

Keep answer types flat, without patterns, long `max_length`s or open dictionaries: local servers crash on those or
ignore the schema. Carry free-form data as JSON text, and enforce the rest in `check`.
"""

import asyncio
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from restwright.agents import providers
from restwright.agents.answers import Shape, read
from restwright.agents.prompting import BUILT_IN, Prompt, as_text, compact, count_tokens, cut
from restwright.agents.providers import CallFailed, Connection, Reply
from restwright.agents.records import Cache, Transcript, digest
from restwright.agents.usage import Usage
from restwright.config.model import ModelChoice, ModelSettings
from restwright.errors import RestwrightError

T = TypeVar("T")

BACKOFF = (1.0, 3.0, 9.0)  # seconds before each new try after a 429 or 5xx
_LONGEST_WAIT = 60
_PATIENCE = 3  # questions in a row without a usable answer, before an agent is given up
_LEAST_ANSWER_TOKENS = 512
_EMBEDDING_BATCH = 100
_CUT_OFF = "it was too long, and was cut off"


class Gateway:
    """`halt` is asked several times a second; a reason in place of None ends the calls, those in flight too."""

    def __init__(
        self,
        settings: ModelSettings,
        *,
        redact: Callable[[str], str] = str,
        notify: Callable[[str], None] = lambda text: None,
        halt: Callable[[], str | None] = lambda: None,
    ) -> None:
        if not settings.name:
            raise RestwrightError("No model is chosen.", "Give --model, or set `name` under [model].")
        if settings.prompts and not Path(settings.prompts).is_dir():
            raise RestwrightError(f"The prompts folder {settings.prompts} does not exist.", "Correct `model.prompts`.")
        self.settings, self.redact, self.notify, self.halt = settings, redact, notify, halt
        self.may_call: Callable[[], bool] = lambda: True
        """A limit of the caller's own, which may lift again."""
        self.questions = 0
        """How many were put, whether a call or the cache answered them."""
        self.usage: defaultdict[str, Usage] = defaultdict(Usage)
        self.stopped: str | None = None
        """Why no more calls are made. Cached answers are still given."""
        self.failure: str | None = None
        """Why the latest question without a usable answer got none."""
        self.given_up: dict[str, str] = {}
        """The agents that are no longer asked, each with the reason."""
        self.transcript = Transcript(Path(settings.folder, "transcripts"))
        self._cache = Cache(Path(settings.folder, "cache") if settings.cache else None)
        self._connections = {agent: Connection(settings.choice_for(agent)) for agent in ("", *settings.agents)}
        self._free = asyncio.Semaphore(settings.concurrency)
        self._misses: Counter[str] = Counter()

    @property
    def total(self) -> Usage:
        return Usage.sum(self.usage.values())

    async def ask(
        self,
        agent: str,
        shape: type[Shape],
        inputs: Mapping[str, Any],
        *,
        check: Callable[[Shape], object] = lambda answer: None,
        folder: Path = BUILT_IN,
        identity: Any = None,
    ) -> Shape | None:
        """The agent's answer, or None. Only a bad prompt file raises.

        `check` raises ValueError to send an answer back with the message; what it changes in the answer is cached too.
        `identity` stands for the inputs in the cache's key, where they hold ids or times that differ between runs.
        """
        prompt, connection = Prompt.load(agent, folder, self.settings.prompts), self._connection(agent)
        texts = {name: self.redact(as_text(value)).encode(errors="replace").decode() for name, value in inputs.items()}
        self.questions += 1
        schema, choice = shape.model_json_schema(), connection.choice
        asked = [prompt.instructions, prompt.question, schema, texts if identity is None else identity]
        key = digest([choice.name, choice.url, choice.temperature, *asked])

        def accept(text: str) -> Shape:
            check(answer := read(shape, text))
            return answer

        if isinstance(stored := self._cache.get(key), str):
            try:
                answer = accept(stored)
            except ValueError:
                pass
            else:
                self.usage[agent].cached += 1
                self.transcript.add(f"{agent}, cached", {"Question": prompt.fill(texts, 10**6)[0], "Answer": stored})
                return answer
        correction: list[str] = []
        problem = ""
        for _ in range(1 + self.settings.reasks):
            try:
                reply = await self._converse(agent, prompt, texts, schema, correction)
            except CallFailed as failure:
                self._miss(agent, str(failure), hopeless=failure.remedy == "nothing")
                return None
            if reply is None:
                return None
            try:
                answer = accept(reply.text)
            except ValueError as error:
                self.usage[agent].unusable += 1
                problem = str(error).rstrip(".")[:400] if reply.complete else _CUT_OFF
                shown = cut(reply.text, connection.answer_tokens // 2) or "(nothing)"
                correction = [shown, self.redact(f"That answer cannot be used: {problem}. Answer again, in JSON.")]
            else:
                self._misses[agent] = self._misses[""] = 0
                self._cache.put(key, answer.model_dump_json(by_alias=True, exclude_unset=True))
                return answer
        tip = " (raise model.answer_tokens, which thinking counts against)" * (problem == _CUT_OFF)
        self._miss(agent, f"its answers cannot be used: {problem}{tip}")
        return None

    async def embed(self, texts: Sequence[str]) -> list[list[float]] | None:
        """A vector for each text from the embedding model, or None if there is none or it fails."""
        if not (choice := self.settings.embedding):
            return None
        vectors: list[list[float]] = []
        for start in range(0, len(texts), _EMBEDDING_BATCH):
            batch = [self.redact(text) for text in texts[start : start + _EMBEDDING_BATCH]]
            usage = self.usage["embedding"]
            if found := self._cache.get(key := digest([choice.name, choice.url, batch])):
                usage.cached += 1
            elif not self._admit("embedding", choice, count_tokens("".join(batch))):
                return None
            else:
                began = time.monotonic()
                try:
                    found, used = await providers.embed(choice, batch)
                except CallFailed as failure:
                    usage.unusable += 1
                    self.notify(f"The embedding model is not used: {failure}.")
                    return None
                finally:
                    usage.seconds += time.monotonic() - began
                usage.charge(choice, used.input_tokens, 0, used.cost)
                self._cache.put(key, found)
            vectors += found
        return vectors

    def report(self) -> dict[str, Any]:
        """Usage in all and for each agent, as JSON, with lines for a terminal under `summary`."""
        total, transcript = self.total, str(self.transcript.path) if self.transcript.entries else None
        summary = [f"Model {self.settings.name}: {total}."]
        if total.cut:
            summary.append(f"Prompts cut to fit the context: {total.cut} (raise model.context_tokens).")
        summary += [
            f"The {agent} was given up: {reason}." for agent, reason in self.given_up.items() if not self.stopped
        ]
        summary += [f"The model was no longer asked: {self.stopped}."] * bool(self.stopped)
        summary += [f"Transcript: {transcript}"] * bool(transcript)
        agents = {agent: {"model": self._choice(agent).name, **used.to_json()} for agent, used in self.usage.items()}
        facts = {"name": self.settings.name, **total.to_json(), "agents": agents, "stopped": self.stopped}
        return facts | {"failure": self.failure, "transcript": transcript, "summary": summary}

    def context_tokens(self, agent: str) -> int:
        return self._connection(agent).context_tokens

    def answer_tokens(self, agent: str) -> int:
        """How long the agent's answers may be."""
        return self._connection(agent).answer_tokens

    def _connection(self, agent: str) -> Connection:
        return self._connections.get(agent, self._connections[""])

    def _choice(self, agent: str) -> ModelChoice:
        return (agent == "embedding" and self.settings.embedding) or self._connection(agent).choice

    async def _converse(
        self, agent: str, prompt: Prompt, texts: Mapping[str, str], schema: dict[str, Any], correction: list[str]
    ) -> Reply | None:
        """One reply, after any back-off. None when a limit forbids the call."""
        connection, waits = self._connection(agent), list(BACKOFF)
        while True:
            fixed = count_tokens("\n".join([prompt.instructions, compact(schema), *correction])) + 64  # chat markup
            room = connection.context_tokens - connection.answer_tokens - fixed
            if room < 2 * count_tokens(prompt.question):
                raise CallFailed(f"a context of {connection.context_tokens} tokens is too small for its prompt")
            question, was_cut = prompt.fill(texts, room)
            sent, reserved = fixed + count_tokens(question), connection.answer_tokens
            try:
                async with self._free:
                    if not self._admit(agent, connection.choice, sent):
                        return None
                    self.usage[agent].cut += was_cut
                    return await self._call(agent, prompt.instructions, [question, *correction], schema)
            except CallFailed as failure:
                self.usage[agent].unusable += 1
                if failure.remedy == "shorten":  # vLLM counts the longest answer too, however short the prompt
                    connection.context_tokens = min(connection.context_tokens, (sent + reserved) // 2)
                elif failure.remedy == "ask for less" and reserved > _LEAST_ANSWER_TOKENS:
                    connection.most_answer_tokens = min(connection.most_answer_tokens, reserved // 2)
                elif failure.remedy == "wait" and waits:
                    await self._unless_halted(asyncio.sleep(min(max(waits.pop(0), failure.seconds), _LONGEST_WAIT)))
                else:
                    raise

    async def _call(self, agent: str, instructions: str, turns: list[str], schema: dict[str, Any]) -> Reply | None:
        connection, usage, began = self._connection(agent), self.usage[agent], time.monotonic()
        parts = {
            "Instructions": instructions,
            **dict(zip(("Question", "Earlier answer", "Objection"), turns, strict=False)),
        }
        try:
            reply = await self._unless_halted(connection.call(agent, instructions, turns, schema))
            if reply:
                parts["Answer"] = reply.text
                sent = reply.input_tokens or count_tokens(instructions + "".join(turns))  # some servers count nothing
                usage.charge(connection.choice, sent, reply.output_tokens or count_tokens(reply.text), reply.cost)
            return reply
        except CallFailed as failure:
            parts["Failure"] = str(failure)
            raise
        finally:
            usage.seconds += (seconds := time.monotonic() - began)
            self.transcript.add(f"{agent}, {connection.name}, {seconds:.1f} s", parts)

    async def _unless_halted(self, work: Awaitable[T]) -> T | None:
        task = asyncio.ensure_future(work)
        try:
            while not (await asyncio.wait([task], timeout=0.2))[0]:
                if reason := self.halt():
                    self._stop(reason)
                    return None
            return task.result()
        finally:
            task.cancel()

    def _admit(self, agent: str, choice: ModelChoice, tokens: int) -> bool:
        """Count a call of about so many prompt tokens, if the caps allow it."""
        total, most_tokens, most_cost = self.total, self.settings.max_tokens, self.settings.max_cost
        if reason := self.halt():
            self._stop(reason)
        elif total.calls >= self.settings.max_calls:
            self._stop(f"it reached {self.settings.max_calls} calls (model.max_calls)")
        elif most_tokens is not None and total.tokens + tokens > most_tokens:
            self._stop(f"it reached {most_tokens:,} tokens (model.max_tokens)")
        elif most_cost is not None and total.cost + tokens * (choice.input_price or 0) / 1e6 >= most_cost:
            self._stop(f"it reached ${most_cost:g} (model.max_cost)")
        elif most_cost is not None and total.unpriced:
            self._stop("model.max_cost cannot be kept without a price (set model.input_price and output_price)")
        if self.stopped or agent in self.given_up or not self.may_call():
            return False
        self.usage[agent].calls += 1
        return True

    def _miss(self, agent: str, reason: str, hopeless: bool = False) -> None:
        """A model may be useless at one job or at all of them; the empty name counts for the shared model."""
        self.failure = reason
        self._misses[agent] += 1
        if agent not in self._connections:
            self._misses[""] += 1
            if hopeless or (self._misses[""] >= _PATIENCE and self._misses[""] > self._misses[agent]):
                self._stop(reason)
        if (hopeless or self._misses[agent] >= _PATIENCE) and agent not in self.given_up and not self.stopped:
            self.given_up[agent] = reason
            self.notify(f"The {agent} is given up: {reason}.")

    def _stop(self, reason: str) -> None:
        if not self.stopped:
            self.stopped = reason
            self.notify(f"The model is no longer asked: {reason}.")
