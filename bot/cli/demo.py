"""`retinue demo`: the real runtime in a throwaway home, with a scripted model."""

import asyncio
import contextlib
import sys
import tempfile
from collections.abc import AsyncIterator
from pathlib import Path

from bot.app import App, open_app
from bot.channels.terminal import POLL_SECONDS, Terminal
from bot.cli import demo_night
from bot.cli.serve import terminal
from bot.cli.web import serve
from bot.home import starter
from bot.models.base import OnText, Reply, Request
from bot.store.rows import ToolUse
from bot.team import result_messages

LABEL = "[scripted model]"
MODEL = "anthropic/scripted-demo"
HELLO = "Hello. What can you do?"
NOTE = "Note down that the shop opens on Monday."
DRAFT = "Have the scribe draft the announcement."
BRIEF = "Draft one line: the shop opens on Monday."
LAUNCH = "Get the opening ready."
POST = "Write the opening announcement for the shop's blog."
ANNOUNCEMENT = "# We open on Monday\n\nDoors open at nine. The first fifty coffees are on us.\n"


class DemoModel:
    """Stands in for the model, and for nothing else."""

    async def reply(self, request: Request, on_text: OnText) -> Reply:
        if request.system.startswith(f"You are {demo_night.PERSONA}"):
            return demo_night.work(request, LABEL)
        if request.system.startswith("You are an evaluator"):
            return demo_night.evaluate(LABEL)
        last = request.messages[-1]
        if last.results:
            result = last.results[0]
            if result["text"].startswith("Delivered"):
                return _say("The scribe has it. I will pass on what comes back.")
            return _say("Understood; I left it alone." if result["failed"] else "It is noted.")
        if last.said == HELLO:
            return _say("I route your requests to the team, and ask before anything changes.")
        if last.said == NOTE:
            content = "The shop opens on Monday.\n"
            return _call(
                "write_file", path="notes.txt", content=content, why="You asked for a note"
            )
        if last.said == DRAFT:
            return _call("delegate", to="scribe", task=BRIEF)
        if last.said == LAUNCH:
            return _call("delegate", to="scribe", task=POST)
        if request.system.startswith("You are scribe") and POST in last.text:
            return _call("write_file", path="opening.md", content=ANNOUNCEMENT, why="The post")
        if request.system.startswith("You are scribe"):
            return Reply("Doors open on Monday. Come early.")
        return _say("The scribe suggests: “Doors open on Monday. Come early.”")

    async def verify(self, model_id: str) -> None:
        """There is no account to check."""

    async def close(self) -> None:
        """There is no connection to close."""


def _say(text: str) -> Reply:
    return Reply(f"{LABEL} {text}")


def _call(tool: str, **arguments: str) -> Reply:
    return Reply(uses=[ToolUse(id=tool, name=tool, input=arguments)], stop="tools")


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
async def throwaway() -> AsyncIterator[App]:
    with tempfile.TemporaryDirectory(prefix="retinue-demo-") as folder:
        starter.furnish(root := Path(folder).resolve(), "UTC")
        starter.set_setting(root, "model", MODEL)
        starter.set_setting(root, "prices", f"{{{MODEL}: {{input: 0, output: 0}}}}")
        starter.set_setting(root, "web", "{port: 0}")
        demo_night.hire(root)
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
    async with throwaway() as app:
        for persona, line in (("secretary", HELLO), ("secretary", LAUNCH), ("keeper", NOTE)):
            await _send_from_dashboard(app, persona, line)
        await serve(app)


async def _send_from_dashboard(app: App, persona: str, line: str) -> None:
    """Send a line as if typed in the dashboard, and wait for its answer or its card."""
    async with terminal(app, persona) as screen:
        screen.place = f"web:{persona}"
        with contextlib.redirect_stdout(None):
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
