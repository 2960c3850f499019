from bot.home.settings import Settings
from bot.models.base import Tokens
from bot.models.cost import cost, is_free

USED = Tokens(1000, 1000, 0, 0)


def test_claude_code_with_a_key_costs_what_anthropic_charges():
    settings = Settings.model_validate({"providers": {"claude-code": {"key_env": "MY_KEY"}}})
    assert cost(settings, "claude-code/sonnet", USED) == 0.012
    assert cost(settings, "claude-code/claude-opus-5-6", USED) == 0.024


def test_a_subscription_has_no_price_and_so_counts_against_the_token_caps():
    assert cost(Settings(), "claude-code/sonnet", USED) is None
    assert not is_free(Settings(), "claude-code/sonnet")
