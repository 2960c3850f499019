from prompt_toolkit.application import create_app_session
from prompt_toolkit.input import create_pipe_input
from prompt_toolkit.output import DummyOutput

from bot.cli.asking import confirm


def test_the_enter_after_a_yes_does_not_answer_the_next_question():
    with create_pipe_input() as keys, create_app_session(keys, DummyOutput()):
        keys.send_text("yes\rn\r")
        assert [confirm("First?", False), confirm("Second?", True)] == [True, False]
