"""What the calls to a model took."""

from collections.abc import Iterable
from dataclasses import asdict, dataclass, fields
from typing import Any

from restwright.config.model import ModelChoice


@dataclass
class Usage:
    calls: int = 0
    cached: int = 0
    """Questions answered from disk, which are not calls."""
    unusable: int = 0
    """Calls that failed, or whose answer was sent back."""
    cut: int = 0
    """Questions that were cut to fit the context."""
    unpriced: int = 0
    """Calls that `cost` leaves out, because the model's price is unknown."""
    input_tokens: int = 0
    output_tokens: int = 0
    seconds: float = 0
    cost: float = 0
    """US dollars."""
    energy_wh: float = 0
    """An estimate: tokens times `wh_per_token`."""

    @classmethod
    def sum(cls, parts: Iterable["Usage"]) -> "Usage":
        parts = list(parts)
        return cls(*(sum(getattr(part, field.name) for part in parts) for field in fields(cls)))

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def charge(self, choice: ModelChoice, sent: int, received: int, list_price: float | None) -> None:
        """Add the tokens of one call. The config's prices come before the provider's."""
        self.input_tokens += sent
        self.output_tokens += received
        self.energy_wh += (sent + received) * choice.wh_per_token
        if choice.input_price is not None or choice.output_price is not None:
            self.cost += (sent * (choice.input_price or 0) + received * (choice.output_price or 0)) / 1e6
        elif list_price is not None:
            self.cost += list_price
        else:
            self.unpriced += 1

    def to_json(self) -> dict[str, Any]:
        return {key: round(value, 6) for key, value in asdict(self).items()}

    def __str__(self) -> str:
        calls = f"{self.calls} call{'s' * (self.calls != 1)}" + f" (and {self.cached} cached)" * bool(self.cached)
        cost = (
            "price unknown" if self.unpriced and not self.cost else "over " * bool(self.unpriced) + f"${self.cost:.4f}"
        )
        return f"{calls}, {self.tokens:,} tokens, {self.seconds:.0f} s, {cost}, about {self.energy_wh:.1f} Wh"
