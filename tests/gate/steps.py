"""Short ways to script a persona's tool calls and to see what came of them."""

import pytest

from bot.tools import sandbox
from tests.support.replies import Reply, tool

needs_sandbox = pytest.mark.skipif(not sandbox.available(), reason="bubblewrap does not work here")


def shell(command, **more):
    return tool("shell", command=command, why="it is needed", **more)


def write(path, content="new\n"):
    return tool("write_file", path=str(path), content=content, why="it is needed")


def edit(path, old, new):
    return tool("edit_file", path=str(path), old=old, new=new, why="it is needed")


def read(path, **more):
    return tool("read_file", path=str(path), **more)


def begin(team, chat, *replies, task="do the job"):
    """Each reply is a call, or a list of calls made together. The last words are `Finished`."""
    steps = [Reply(*one) if isinstance(one, list) else Reply(one) for one in replies]
    team.model.on(chat.bot.name, task, *steps, "Finished")
    chat.say(task)


def results(team, chat, nth=1):
    chat.expect("Finished", nth)
    return team.model.results(chat.bot.name)


def cards(chat):
    return [m for m in chat.messages if "Approve" in m.buttons | m.former_buttons]


def put(team, name, text="old\n", persona="ops"):
    path = team.workspace(persona) / name
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(text.encode())
    return path


def started(team, **profile):
    chat = team.hire("ops", **profile)
    team.start()
    return chat
