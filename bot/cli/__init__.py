"""The `retinue` command. A command's module is imported only when it is used."""

import sys
from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from cyclopts import App, Parameter

from bot.cli.common import Refusal, choose_home
from bot.home.schema import HomeError
from bot.store.locks import AlreadyRunningError
from bot.store.migrate import StoreError

COMMANDS = {
    "init": "wizard:init",
    "run": "serve:run",
    "chat": "serve:chat",
    "demo": "demo:demo",
    "check": "check:check",
    "log": "audit:log",
    "whitelist": "audit:whitelist",
    "persona": "persona:persona",
}

app = App(
    name="retinue",
    help="A team of long-lived AI personas that can be left alone. With no command, it sets up a "
    "home if there is none, then runs.",
    version=lambda: version("retinue"),
    result_action="return_value",
)
for _name, _target in COMMANDS.items():
    app.command(f"bot.cli.{_target}", name=_name)


@app.default
def start() -> None:
    from bot.cli.wizard import set_up_and_run

    set_up_and_run()


@app.meta.default
def _with_home(
    *tokens: Annotated[str, Parameter(show=False, allow_leading_hyphen=True)],
    home: Path | None = None,
) -> None:
    """
    Parameters
    ----------
    home
        The home folder. Without it, $RETINUE_HOME or ~/.retinue.
    """
    choose_home(home)
    app(tokens)


def main() -> None:
    try:
        app.meta(end_of_options_delimiter="")
    except (Refusal, HomeError, StoreError, AlreadyRunningError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)
