"""The table of commands. A command's module is imported only when it is used."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from bot.cli.common import choose_home

COMMANDS = {
    "init": ("wizard:init", "Set up a home."),
    "run": ("serve:run", "Serve every persona until stopped."),
    "chat": ("serve:chat", "Talk to a persona in the terminal."),
    "web": ("web:web", "Print a sign-in link to the dashboard, and serve it if nothing does."),
    "demo": ("demo:demo", "Watch a scripted walk-through, with no account."),
    "check": ("check:check", "Validate the home, offline."),
    "doctor": ("doctor:doctor", "Check tokens, keys, the sandbox and the database."),
    "memory": ("memory:memory", "Show, search, restore and import memories."),
    "task": ("task:task", "Post, list, show and comment on the board's tasks."),
    "log": ("audit:log", "Show every tool call, with its verdict."),
    "cost": ("cost:cost", "Show tokens, cache use and cost."),
    "whitelist": ("audit:whitelist", "Ask the whitelist, or have it propose rules."),
    "persona": ("persona:persona", "Hire or retire a persona."),
    "pipeline": ("pipeline:pipeline", "Run, rerun and list pipelines, and see how they do."),
    "service": ("service:service", "Keep the team running, with systemd or launchd."),
    "watchdog": ("watchdog:watchdog", "Tell the owner when the service is in trouble."),
    "backup": ("backup:backup", "Write the home to one archive."),
    "restore": ("backup:restore", "Unpack a backup into an empty home."),
}

app = App(
    name="retinue",
    help="A team of long-lived AI personas that can be left alone. With no command, it sets up a "
    "home if there is none, then runs.",
    version=lambda: version("retinue"),
    result_action="return_value",
)
for _name, (_target, _help) in COMMANDS.items():
    app.command(f"bot.cli.{_target}", name=_name, help=_help)


@app.default
def start() -> None:
    from bot.cli.wizard import set_up_and_run

    set_up_and_run()


@app.meta.default
def _with_home(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    home: Path | None = None,
) -> tuple[str, ...]:
    """
    Parameters
    ----------
    home
        The home folder. Without it, $RETINUE_HOME or ~/.retinue.
    """
    choose_home(home)
    return tokens


def dispatch(words: list[str]) -> None:
    end = words.index("--") if "--" in words else len(words)
    if (tokens := app.meta(words[:end])) is not None:
        app([*tokens, *words[end:]])
