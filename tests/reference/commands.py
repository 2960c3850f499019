"""The command line, the chat commands and the tools, each from the table that the program uses."""

import inspect
import re

from bot.agent.runtime import Runtime
from bot.app import TOOLS, equip
from bot.channels.commands import COMMANDS as CHAT_COMMANDS
from bot.cli.parser import COMMANDS, app
from bot.home.i18n import Phrase
from tests.reference.fields import default, description, table


def command_line():
    found = [entry for name in COMMANDS for entry in _commands(app[name], f"retinue {name}")]
    return "\n".join(_command(words, command) for words, command in found)


def _commands(command, words):
    if command.default_command:
        yield words, command
    for name in command:
        if not name.startswith("-"):
            yield from _commands(command[name], f"{words} {name}")


def _command(words, command):
    function = command.default_command
    arguments = command.assemble_argument_collection(parse_docstring=True)
    helps = {argument.field_info.name: argument.parameter.help for argument in arguments}
    usage, rows = [words], []
    for parameter in inspect.signature(function).parameters.values():
        typed = _typed(parameter)
        usage.append(typed if parameter.default is parameter.empty else f"[{typed}]")
        if meaning := helps.get(parameter.name):
            rows.append([f"`{typed}`", meaning])
        elif parameter.kind is parameter.KEYWORD_ONLY:
            raise ValueError(f"{words} {typed} needs a line in its command's docstring")
    text = inspect.getdoc(function).split("\n\nParameters\n")[0]
    parts = [f"## {words}\n", f"    {' '.join(usage)}\n", f"{text}\n"]
    if rows:
        parts.append(table(["Argument", "Meaning"], rows))
    return "\n".join(parts)


def _typed(parameter):
    word = parameter.name.rstrip("_").upper()
    if parameter.kind is parameter.VAR_POSITIONAL:
        return f"{word}..."
    if parameter.kind is parameter.KEYWORD_ONLY:
        flag = "--" + word.lower().replace("_", "-")
        return flag if isinstance(parameter.default, bool) else f"{flag} {word}"
    return word


def chat_commands():
    """Return the menu's commands, each in the forms that its function's docstring quotes."""
    rows = []
    for name, command in CHAT_COMMANDS.items():
        if command.listed:
            forms = re.findall(rf"`/{name}\b[^`]*`", inspect.getdoc(command.run) or "")
            rows.append(["<br>".join(forms) or f"`/{name}`", str(Phrase(f"menu.{name}"))])
    return table(["Command", "Does"], rows)


def personas_tools():
    equip(rt := Runtime(None, None, None, None))
    return [rt.tools[tool.name] for tool in TOOLS]


def tools():
    parts = []
    for tool in personas_tools():
        parts += [f"## `{tool.name}`\n", f"> {tool.description}\n"]
        rows = [
            [f"`{name}`", default(field), description(tool.args, name)]
            for name, field in tool.args.model_fields.items()
        ]
        parts.append(table(["Argument", "Default", "Meaning"], rows))
    return "\n".join(parts)
