"""What a run cost. Rates come from Claude Code itself (`loopback.probe`), so none goes stale."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from optimizer.claude.transcript import Bill, Transcript

COUNTS = ("input_tokens", "output_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
HOUR_CACHE_FACTOR = 2.0


@dataclass(frozen=True)
class Model:
    """A model as one Claude Code binary resolves and prices it. `rates` are dollars a token."""

    alias: str
    id: str
    claude_code: str
    rates: Mapping[str, float]

    def price(self, usage: Mapping[str, Any]) -> float:
        base = sum((usage.get(count) or 0) * self.rates[count] for count in COUNTS)
        # Writes to the one-hour cache are among the cache writes above, but cost more.
        cache_writes = usage.get("cache_creation") or {}
        kept_an_hour = cache_writes.get("ephemeral_1h_input_tokens") or 0
        hour_rate = HOUR_CACHE_FACTOR * self.rates["input_tokens"]
        surcharge = hour_rate - self.rates["cache_creation_input_tokens"]
        return float(base + kept_an_hour * surcharge)

    def cost(self, transcript: Transcript) -> float:
        return Tariff(self).cost(transcript)


@dataclass(frozen=True)
class Tariff:
    """The prices for one run."""

    model: Model
    others: Mapping[str, Model] = field(default_factory=dict)
    """Models that a subagent or a fallback may use, by the name in their replies."""
    opening: Mapping[str, Any] = field(default_factory=dict)
    """The usage to assume for a first request that gets no answer."""
    allows_overage: bool = False
    """Whether a subscription that is past its limit may go on, with usage credits."""

    def total(self, bill: Bill) -> float:
        usd = bill.reported
        for charge in bill.charges:
            usd += self.others.get(charge.model or "", self.model).price(charge.usage)
        return usd

    def cost(self, transcript: Transcript) -> float:
        if transcript.bill:
            return self.total(transcript.bill)
        running_totals = [float(result.get("total_cost_usd") or 0) for result in transcript.results]
        reported = max(running_totals, default=0.0)
        if transcript.finished:
            return reported
        streamed = sum(map(self.model.price, transcript.usages))
        return max(reported, streamed)
