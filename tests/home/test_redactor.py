import pytest

from bot.home.secrets import Redactor


@pytest.mark.parametrize(
    "secret", ["short1", "sk-0123456789abcdef", "a pass phrase with spaces", "密码密码" * 5]
)
@pytest.mark.parametrize("frame", ["{}", "is {} it", "url/x{}y?z", "密钥是{}。", "{0}{0}\n{0}"])
def test_a_secret_of_any_shape_is_hidden_wherever_it_stands(secret, frame):
    redact = Redactor()
    redact.learn({"A_KEY": secret, "OTHER_KEY": "z" * 40})
    assert redact(frame.format(secret)) == frame.format("[secret:A_KEY]")
