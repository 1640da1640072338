"""What tokens cost."""

import json
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from pdks_verify.providers.conversation import Tokens
from pdks_verify.providers.registry import ModelName


@dataclass(frozen=True)
class Price:
    """US dollars per million tokens."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


def listed_price(name: ModelName) -> Price | None:
    return _price_list().get(str(name))


def cost(tokens: Tokens, price: Price) -> float:
    """Return the cost in US dollars. Cached tokens whose price is unknown count as ordinary input."""
    uncached = max(tokens.input - tokens.cache_read - tokens.cache_write, 0)
    return (
        uncached * price.input
        + tokens.cache_read * (price.input if price.cache_read is None else price.cache_read)
        + tokens.cache_write * (price.input if price.cache_write is None else price.cache_write)
        + tokens.output * price.output
    ) / 1_000_000


@cache
def _price_list() -> dict[str, Price]:
    listing = json.loads(files("pdks_verify.providers").joinpath("prices.json").read_bytes())
    return {name: Price(**fields) for name, fields in listing["usd_per_million_tokens"].items()}
