"""`retinue demo`: the real runtime in a throwaway home, with a scripted model."""

import asyncio
import contextlib
import shutil
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from bot.app import App, open_app
from bot.channels.terminal import POLL_SECONDS, Terminal
from bot.cli import demo_night
from bot.cli.demo_model import DRAFT, HELLO, LAUNCH, NOTE, SIGN, TOO_LOUD, DemoModel
from bot.cli.serve import terminal
from bot.cli.web import serve
from bot.home import starter
from bot.team import result_messages
from bot.work.board import tasks

MODEL = "anthropic/scripted-demo"
PIPELINE = """\
description: Draft and polish an announcement
result: polish
stages:
  - {name: draft, role: You draft an announcement., inputs: request}
  - {name: polish, role: You polish an announcement., inputs: draft}
"""


def demo(*, web: bool = False) -> None:
    """Walk through a chat, a card, a delegation and a night's work. It needs no account.

    Parameters
    ----------
    web
        Open the dashboard on a team in the middle of its work instead.
    """
    print("This is the real Retinue in a throwaway home. Only the model is scripted.")
    asyncio.run(_serve_dashboard() if web else _play())
    print("\nThat was the demo. Its home has been deleted.")


@contextlib.asynccontextmanager
async def throwaway(*, with_watch: bool = False) -> AsyncIterator[App]:
    with tempfile.TemporaryDirectory(prefix="retinue-demo-") as folder:
        starter.furnish(root := Path(folder).resolve(), "UTC")
        starter.set_setting(root, "model", MODEL)
        tiers = "{cheap: scripted-demo, middle: scripted-demo, strong: scripted-demo}"
        starter.set_setting(root, "providers", f"{{anthropic: {tiers}}}")
        starter.set_setting(root, "prices", f"{{{MODEL}: {{input: 0, output: 0}}}}")
        starter.set_setting(root, "web", "{port: 0}")
        shutil.rmtree(root / "pipelines")  # the shipped ones need a real model
        (root / "pipelines").mkdir()
        (root / "pipelines" / "announce.yaml").write_text(PIPELINE, "utf-8")
        demo_night.hire(root, with_watch=with_watch)
        async with open_app(root, {}, models={"anthropic": DemoModel()}) as app:
            yield app


async def _play() -> None:
    async with throwaway() as app, terminal(app, "secretary") as screen:
        await _scene(screen, "1. A chat", HELLO)
        await _scene(screen, "2. A card: nothing changes until you say so", NOTE)
        await _type(screen, await _choice())
        await _scene(screen, "3. A delegation", DRAFT)
        await _night(app, screen)
        await _scene(screen, "5. The digest, which also comes each morning", "/digest")
        await _merge(app, screen)


async def _night(app: App, screen: Terminal) -> None:
    print("\n━━ 4. A night's work: each task gets a sandboxed copy of a git project")
    if why := await demo_night.prepare(app.rt.home):
        print(f"\nSkipped, because this machine cannot do it. {why}")
        return
    for task in demo_night.TASKS:
        print(f"\nyou> /task #{demo_night.PERSONA} {task}")
        await screen.say(f"/task #{demo_night.PERSONA} {task}")
    print("\nYou go to bed. One task needs an answer, and one will fail its tests at first.")
    while await _is_board_busy(app):
        await screen.show()
        await asyncio.sleep(POLL_SECONDS)
    await screen.settle()


async def _is_board_busy(app: App) -> bool:
    """Return whether a task is still to be posted, or is going on without the owner."""
    async with app.rt.journal.write() as tx:  # so that no work moves between the looks
        asking = {card.chain for card in await tx.cards.waiting()}
        tasks = await tx.tasks.board(tx.now())
        going = [task for task in tasks if task.state not in ("done", "blocked")]
        return bool(await tx.inbox.waiting()) or any(task.chain not in asking for task in going)


async def _merge(app: App, screen: Terminal) -> None:
    results = await result_messages.waiting(app.rt.journal.read, app.rt.home)
    if results:
        print("\n━━ 6. Merge: only now does your checkout change")
    for result in results:
        button = result.buttons[0]
        print(f"\nyou tap> {button['label']}: {result.branch.title}")
        await screen.say(button["command"])
        await screen.settle()


async def _serve_dashboard() -> None:
    """Serve a team that has cards and a lesson waiting, and begins three tasks as it opens."""
    async with throwaway(with_watch=True) as app:
        why = await demo_night.prepare(app.rt.home)
        await _send_from_dashboard(app, "secretary", HELLO, LAUNCH)
        await _send_from_dashboard(app, "keeper", SIGN, f"/deny {TOO_LOUD}", "/lessons", NOTE)
        async with app.rt.journal.write() as tx:
            place = f"web:{demo_night.PERSONA}"
            for task in () if why else demo_night.TASKS:
                await tasks.post(
                    tx,
                    app.rt.home,
                    task,
                    labels=[demo_night.PERSONA],
                    place=place,
                    voice=demo_night.PERSONA,
                )
        if why:
            print(f"There will be no results to merge, because this machine cannot do it. {why}")
        await serve(app)


async def _send_from_dashboard(app: App, persona: str, *lines: str) -> None:
    """Send lines as if typed in the dashboard, and wait for each one's answer or card."""
    async with terminal(app, persona) as screen:
        screen.place = f"web:{persona}"
        with contextlib.redirect_stdout(None):
            for line in lines:
                await screen.say(line)
                await screen.settle()


async def _scene(screen: Terminal, title: str, line: str) -> None:
    print(f"\n━━ {title}")
    await _type(screen, line)


async def _type(screen: Terminal, line: str) -> None:
    print(f"\nyou> {line}")
    await screen.say(line)
    await screen.settle()


async def _choice() -> str:
    if sys.stdin.isatty():
        with contextlib.suppress(EOFError):
            typed = await asyncio.to_thread(input, "\nPress Enter to approve, or type n to deny: ")
            if typed.strip().lower() in ("n", "no", "/2", "/deny"):
                return "/deny"
    return "/approve"
