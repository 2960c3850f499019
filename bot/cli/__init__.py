"""The `retinue` command."""

import gc
import sys
from pathlib import Path

from bot.home.imports import without


def main() -> None:
    gc.set_threshold(10_000)  # at 700, the collector walks the libraries' classes over and over
    from bot.cli.common import Refusal
    from bot.home.schema import HomeError
    from bot.store.locks import AlreadyRunningError
    from bot.store.migrate import StoreError

    try:
        with without("httpx._main"):  # its own command line, with click, rich and pygments
            _perform(sys.argv[1:])
    except (Refusal, HomeError, StoreError, AlreadyRunningError) as error:
        sys.exit(str(error))
    except KeyboardInterrupt:
        sys.exit(130)


def _perform(words: list[str]) -> None:
    """Run the command that the words name.

    The two forms that start the service skip the parser, whose 4 MB it would hold for months.
    """
    match words:
        case ["run"]:
            _run(None)
        case ["run", "--home", home] if not home.startswith("-"):
            _run(Path(home))
        case _:
            from bot.cli.parser import dispatch

            dispatch(words)


def _run(home: Path | None) -> None:
    from bot.cli.common import choose_home
    from bot.cli.serve import run

    choose_home(home)
    run()
