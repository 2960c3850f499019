"""Text from outside is made encodable where it enters."""

import json

import pytest

from bot.home.encoding import clean, clean_json, decode_text


@pytest.mark.parametrize("data", [b"a\nb\n", b"\xef\xbb\xbfa\r\nb\r\n", b"a\rb\r"])
def test_a_file_reads_the_same_however_it_was_saved(data):
    assert decode_text(data) == "a\nb\n"


def test_a_file_that_is_not_utf8_is_refused():
    with pytest.raises(UnicodeDecodeError):
        decode_text("café".encode("latin-1"))


def test_lone_surrogates_are_replaced_at_any_depth():
    parsed = json.loads(r'{"\ud83d": [1, null, {"a": "x\udc00 \ud83d\ude00"}]}')
    assert clean_json(parsed) == {"\ufffd": [1, None, {"a": "x\ufffd 😀"}]}


def test_a_pair_that_was_streamed_in_halves_is_joined():
    assert clean("\ud83d" + "\ude00") == "😀"


def test_a_lone_surrogate_from_telegram_or_a_model_is_replaced(team):
    ops = team.hire("ops")
    team.model.on("ops", "asked \ufffd", "answered \ud83d")
    team.start()
    ops.say("asked \ud83d")
    ops.expect("answered \ufffd")
