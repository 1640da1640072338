import pytest

from pdks_verify.providers.conversation import Tokens
from pdks_verify.providers.prices import Price, cost, listed_price
from pdks_verify.providers.registry import parse_model

TOKENS = Tokens(input=1_000_000, output=100_000, cache_read=600_000, cache_write=100_000)


def test_a_price_belongs_to_one_model_at_one_provider():
    assert listed_price(parse_model("openai:gpt-6.2-sol")) == Price(2, 10)
    assert listed_price(parse_model("compatible:gpt-6.2-sol")) is None
    assert listed_price(parse_model("openai:gpt-6.2")) is None


@pytest.mark.parametrize(
    ("price", "dollars"),
    [(Price(2, 10), 3), (Price(2, 10, 0.1, 2.5), 0.6 + 0.06 + 0.25 + 1), (Price(2, 10, 0, 0), 1.6)],
)
def test_cached_tokens_are_charged_once_at_their_own_price(price, dollars):
    assert cost(TOKENS, price) == pytest.approx(dollars)
