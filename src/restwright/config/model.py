"""Which language model helps, and within what limits."""

from typing import Literal

from pydantic import Field

from restwright.config.section import Section


class ModelChoice(Section):
    """One model. In `[model.agents.NAME]`, a key that is left out comes from `[model]`."""

    name: str | None = None
    """The model, such as `openai:gpt-6.1-sol`. Without one, only the built-in probes run."""
    url: str | None = None
    """The address of an OpenAI-compatible server."""
    api_key: str | None = Field(default=None, repr=False)
    """The key for `url`. A hosted provider reads its own environment variable."""
    context_tokens: int | None = Field(default=None, ge=1024)
    """Prompt and answer together; prompts are cut to fit. By default 32,000, or 4,096 on Ollama's port."""
    answer_tokens: int | None = Field(default=None, ge=16)
    """The longest answer. By default a quarter of the context, and at most 8,000."""
    temperature: float | None = Field(default=None, ge=0, le=2)
    timeout: float = Field(default=180, gt=0)
    """Seconds that one call may take."""
    input_price: float | None = Field(default=None, ge=0)
    """US dollars for a million prompt tokens. By default the provider's list price, where it is known."""
    output_price: float | None = Field(default=None, ge=0)
    """US dollars for a million answer tokens."""
    wh_per_token: float = Field(default=0.0006, ge=0)
    """The factor behind the energy estimate."""


class ModelSettings(ModelChoice):
    agents: dict[str, ModelChoice] = Field(default_factory=dict)
    """Another model for one agent, by the agent's name."""
    embedding: ModelChoice | None = None
    """An embedding model that finds similar operations, in place of TF-IDF."""

    max_calls: int = Field(default=300, ge=0)
    max_tokens: int | None = Field(default=None, ge=0)
    max_cost: float | None = Field(default=None, ge=0)
    """US dollars."""
    reasks: int = Field(default=2, ge=0, le=5)
    """How often an unusable answer is sent back with what is wrong with it."""
    concurrency: int = Field(default=4, ge=1, le=64)
    """How many calls may be open at once."""

    prompts: str | None = None
    """A folder of `AGENT.md` files that replace the built-in prompts."""
    folder: str = ".restwright/model"
    """Where the cache, the transcripts and the execution memory are kept."""
    cache: bool = True
    """Whether a question that was answered before is answered from disk."""

    scenarios: int | None = Field(default=None, ge=0)
    """How many plans a run asks for. By default, as many as its limits allow, up to three rounds of the operations."""
    judge: Literal["doubtful", "every-step", "never"] = "doubtful"
    """When the validator reads the responses: once for each plan, after every step, or never."""
    calls_per_request: float = Field(default=0.3, gt=0)
    """A run keeps its model calls below this share of its requests, unless `judge` is `every-step`."""
    mine_rules: bool = True
    """Whether the model reads the descriptions for rules."""
    use_values: bool = True
    """Whether the executor is shown values that worked before."""
    use_reflections: bool = True
    """Whether the executor is shown why earlier requests failed."""

    @property
    def choices(self) -> list[ModelChoice]:
        """Every table that may name a server and its key."""
        return [choice for choice in (self, self.embedding, *self.agents.values()) if choice]

    def choice_for(self, agent: str) -> ModelChoice:
        own = self.agents.get(agent, ModelChoice()).model_dump(exclude_unset=True)
        shared = self.model_dump(include=set(ModelChoice.model_fields))
        if "name" in own:
            shared |= {"input_price": None, "output_price": None}
        if "url" in own or own.get("name", "").partition(":")[0] in ("openai", "anthropic", "google"):
            shared |= {"url": None, "api_key": None}  # one server's key never goes to another
        return ModelChoice.model_validate(shared | own)
